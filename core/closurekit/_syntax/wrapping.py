"""Finding the code inside a model's answer.

Most codes have no wrapping, so the patterns are compiled on first use, through the cache of `re`.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from closurekit._syntax.diagnostics import Problem, quoted

_THINKING = {
    **{
        f"<{tag}>": f"</{tag}>"
        for tag in ("think", "thinking", "thought", "reasoning", "scratchpad", "seed:think")
    },
    r"\[THINK\]": r"\[/THINK\]",
    "◁think▷": "◁/think▷",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<\|START_THINKING\|>": r"<\|END_THINKING\|>",
    r"<\|channel>thought": r"<channel\|>",
    r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)": (
        r"<\|channel\|>final(?: ?<\|constrain\|>\w*+)?<\|message\|>"
    ),
}
"""What opens thinking, and what closes it. The prompt may hold the opener, so a closer counts alone."""

_OPENER = "(?ai)" + "|".join(f"({opener})" for opener in _THINKING)
_CLOSER = "(?ai)" + "|".join(f"({closer})" for closer in _THINKING.values())
_ANSWER = r"(?ai)<(/?)(?:final_)?answer>|<\|(?:begin|start|(end))_(?:of_solution|response)\|>"
_END_OF_TURN = r"<\|(?:im_end|eot_id|end_of_text|end|return)\|>|<end_of_turn>"
_SPECIAL_TOKEN = r"<[|｜][\w▁]++[|｜]>|<(?:/s|eos|pad|end_of_turn|turn\|)>"
_STRING = r'"(?:[^"\\\r\n]|\\[^\r\n])*+("?)'

_FENCE = r"(?P<indent>(?:\A|(?<=[\r\n]))[ \t\xa0\u2007\u202f]*+)?(?P<ticks>`{3,}+)"
_TAG = r"[^\W\d][\w+#./-]*+"
# All that may follow an opening fence on its line and be no code: a tag, more words, `title="a"`.
_INFO = rf'[^\S\r\n]*+({_TAG})?(?:[ \t]++{_TAG}(?:="[^"\r\n]*+")?)*+[^\S\r\n]*+(?=[\r\n]|\Z)'
_COMMON_TAGS = frozenset({"text", "txt", "plain", "plaintext", "json", "python", "math", "latex"})
_MOST_FENCES = 10_000


def unwrap(
    text: str, *, fences: bool = True, strings: bool = False, name: str = "", extensions: Iterable[str] = ()
) -> tuple[int, int, list[Problem]]:
    """The start and end of what is to be decoded, and a warning for each wrapping that was set aside.

    `name` and `extensions` are the format's: a fence whose tag is one of them is preferred to the first.
    `strings` says that the format has double-quoted strings, inside which a marker is part of a value.
    """
    if not (
        ("<" in text and ">" in text and re.search(r"<[/|｜A-Za-z]", text))
        or "```" in text
        or "THINK]" in text
        or "think▷" in text
        or text.startswith("analysis")
    ):
        return 0, len(text), []
    code = _Span(text, strings)
    code.drop_thinking()
    code.drop_end_tokens()
    code.enter_answer(only_with_equation=not fences)
    if fences:
        names = (name, *name.split("-"), *extensions)
        code.enter_fence({tag.lstrip(".").lower() for tag in names if tag})
    return code.start, code.end, code.warnings


class _Block(NamedTuple):
    tag: str
    opens_line: bool
    at: int
    start: int
    end: int


class _Span:
    """The part of an answer that may still be the code. Each step narrows it."""

    def __init__(self, text: str, strings: bool) -> None:
        self.start, self.end = 0, len(text)
        self.warnings: list[Problem] = []
        self._given = self._text = text
        self._strings = strings

    def _narrow(self, start: int, end: int, what: str, at: int) -> None:
        self.start, self.end = start, end
        message = f"{what}, but all of the text is charged; expected the code alone"
        self.warnings.append(Problem("wrapped", message, at))

    def _search(self, pattern: str, start: int) -> re.Match[str] | None:
        return re.compile(pattern).search(self._text, start, self.end)

    def _first_word(self, start: int) -> int:
        return found.start() if (found := self._search(r"\S", start)) else self.end

    def drop_thinking(self) -> None:
        closers, start, closing = list(_THINKING.values()), 0, None
        if self._text.startswith("analysis") and (closing := self._search("assistantfinal", 0)):
            start = closing.end()  # gpt-oss's channels, decoded without their special tokens
        # Thinking is not in the format, so a quotation mark in it opens no string.
        while opening := re.compile(_OPENER).match(self._text, self._first_word(start)):
            if not (closing := self._search("(?ai)" + closers[(opening.lastindex or 1) - 1], opening.end())):
                what = f"{quoted(opening[0])} never closes, so nothing is decoded"
                self._narrow(self.end, self.end, what, opening.start())
                return
            start = closing.end()
        if self._strings:
            self._text = self._given[:start] + re.sub(_STRING, _blanked, self._given[start:])
        if not closing and (closing := self._search(_CLOSER, 0)):
            opening = self._search(_OPENER, 0)
            if opening and opening.start() < closing.start() and self._first_word(closing.end()) == self.end:
                what = f"everything from {quoted(opening[0])} on is set aside"
                self._narrow(0, opening.start(), what, opening.start())
                return
        if closing:
            what = f"everything up to {quoted(closing[0])} is set aside"
            self._narrow(closing.end(), self.end, what, closing.start())

    def drop_end_tokens(self) -> None:
        end, token = self.end, None
        # What a model writes past the end of its turn is no part of its answer.
        if not self._strings and (token := self._search(_END_OF_TURN, self._first_word(self.start) + 1)):
            end = token.start()
        trailing = re.compile(rf"({_SPECIAL_TOKEN})\s*+")
        while (at := self._text.rfind("<", self.start, end)) >= 0:
            if not (found := trailing.fullmatch(self._text, at, end)):
                break
            end, token = at, found
        # Published scores count `<|endoftext|>`, straight after a code, as a fault in its last statement.
        if token and not token[0].startswith("<|endoftext|>"):
            self._narrow(self.start, end, f"the end token {quoted(token[0].strip())} is dropped", end)

    def enter_answer(self, *, only_with_equation: bool) -> None:
        """Take the last answer. A format that reads free text keeps the working around a bare result."""
        opening = closing = None
        for tag in re.compile(_ANSWER).finditer(self._text, self.start, self.end):
            if not (tag[1] or tag[2]):
                opening, closing = tag, None
            elif not closing:
                closing = tag
        start, end = opening.end() if opening else self.start, closing.start() if closing else self.end
        if (found := opening or closing) and not (only_with_equation and "=" not in self._text[start:end]):
            self._narrow(start, end, f"only what {quoted(found[0])} marks is decoded", found.start())

    def enter_fence(self, tags: Collection[str]) -> None:
        offset, rest = self.start, self._text[self.start : self.end]
        if "```" not in rest:
            return
        fences = list(islice(re.finditer(_FENCE, rest), _MOST_FENCES))
        if blocks := list(self._blocks(rest, fences, tags)):
            block = min(blocks, key=lambda block: (block.tag not in tags, not block.opens_line))
            which = "first fenced block" if block is blocks[0] else "fenced block that starts here"
            what = f"only the {which} is decoded"
            self._narrow(offset + block.start, offset + block.end, what, offset + block.at)
        elif fences[0]["indent"] is not None or (
            len(fences) == 1 and not (self._strings and rest[fences[0].end() :].strip())
        ):
            at = offset + fences[0].start("ticks")
            self._narrow(offset, offset + fences[0].start(), "this lone fence is dropped", at)

    def _blocks(self, text: str, fences: list[re.Match[str]], tags: Collection[str]) -> Iterator[_Block]:
        """Each fenced block. Backticks within a line open one only where the line shows that they do."""
        following = pairwise([*fences, None])
        for opening, closing in following:
            assert opening
            opens_line = opening["indent"] is not None
            tag, start = _tag(text, opening.end(), tags)
            alone = text[start : start + 1] in "\r\n"
            inline = closing is not None and not re.search(r"[\r\n]", text[start : closing.end()])
            if not (opens_line or tag in tags or (alone and closing) or (inline and not self._strings)):
                continue
            while closing and not inline and not self._closes(text, opening, closing):
                _, closing = next(following)
            end = max(start, closing.start()) if closing else len(text)
            next(following, None)
            body = text[start:end].strip()
            if (body or closing) and not (inline and re.fullmatch(r"[\w-]*", body)):  # "as ```json```"
                yield _Block(tag, opens_line, opening.start("ticks"), start, end)

    def _closes(self, text: str, opening: re.Match[str], fence: re.Match[str]) -> bool:
        if len(fence["ticks"]) < len(opening["ticks"]) and fence["indent"] is None:
            return False
        # In a format with text for values, backticks in the middle of a line are part of one.
        ends_line = re.compile(r"[ \t]*+(?:[\r\n]|\Z)").match(text, fence.end())
        return not self._strings or fence["indent"] is not None or ends_line is not None


def _tag(text: str, start: int, tags: Collection[str]) -> tuple[str, int]:
    """The tag of the fence that ends at `start`, and where its code begins, which may be on its line."""
    if info := re.compile(_INFO).match(text, start):
        return (info[1] or "").lower(), info.end()
    word = re.compile(rf'({_TAG})(?=[ \t]++[\w{{\["]|[{{\[])').match(text, start)
    if word and ((tag := word[1].lower()) in tags or tag in _COMMON_TAGS):
        return tag, word.end()
    return "", start


def _blanked(string: re.Match[str]) -> str:
    return f'"{"_" * (len(string[0]) - 2)}"' if string[1] else string[0]
