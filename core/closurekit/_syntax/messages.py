"""Turning a failed parse into a sentence that a person can act on."""

import re
import unicodedata
from collections.abc import Mapping

from lark import Lark
from lark.lexer import PatternStr

from closurekit._syntax.diagnostics import Problem, quoted
from closurekit._syntax.tables import END, Stuck, Tables

_LABELS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "SIGN": "an operator",
    "PRODUCT": "an operator",
    "TOUCHING_NAME": "",
    "_TOUCHING_OPEN": "",
}

# (what the text before the fault ends in, what the rest starts with, advice). The first match is given.
_HINTS = [
    (r"[0-9]\s+", r"[0-9]{3}\b", "write a number without spaces"),
    (r"^\s*(?:[0-9]+\.|\([0-9]+\))\s+", r"[^\W\d]", "leave out list numbers"),
    (r"^\s*[0-9]+", r"\)", "leave out list numbers"),
    (r"[0-9)]\s+", r"[^\W\d]|\(", "to multiply, write `*`; leave out units and remarks"),
    (r"[0-9]\.", r"[^\W\d]|\(", "to multiply, write `*`"),
    (r"\w", r"\(", "to multiply, write `*`; there are no functions"),
    (r"=.*", r"=", "a statement has one `=`, so write each equation on its own"),
    (r"", r"[$%]", "write plain numbers, without currency or per cent signs"),
    (r"", r"\\", "write plain arithmetic, not LaTeX"),
    (r"", r"[<>]|!=", "only equations can be stated"),
]

_STRING = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')

_STRAYS = {
    "\0": "the file may be UTF-16, so save it as UTF-8",
    "\ufeff": "it is a byte-order mark, so read the file as `utf-8-sig`, or remove it",
    "\ufffd": "the text was damaged by reading it in the wrong encoding",
    **dict.fromkeys("–—‐‑", "for a minus, write `-`"),
    **dict.fromkeys("“”‘’", 'word processors put it in place of `"`'),
    **dict.fromkeys("²³", "write a number's power with `^`; a name's is not affine"),
}


class Messages:
    """The words for one grammar's syntax errors."""

    def __init__(self, example: str, labels: Mapping[str, str], hints: Mapping[str, str]) -> None:
        self._example = example
        self._labels = _LABELS | dict(labels)
        self._hints = dict(hints)

    @staticmethod
    def stray(char: str, at: int, where: str = "") -> Problem:
        """The problem with a character that has no place in the language."""
        title = f"U+{ord(char):04X} {unicodedata.name(char, 'control character')}"
        shown = f"`{char}` ({title})" if char.isprintable() else title
        advice = _STRAYS.get(char, "expected names, ASCII digits and `+ - * /`")
        return Problem("syntax", f"{shown} {where or 'is not allowed here'}; {advice}", at)

    def problem(self, stuck: Stuck, text: str, tables: Tables, *, whole: bool) -> Problem:
        ended = stuck.at == len(text)
        at = len(text.rstrip()) if ended else stuck.at
        if not ended and text[at] in _STRAYS:
            return self.stray(text[at], at)
        end = "the end of the code" if whole else "the end of the statement"
        accepted = tables.accepted(stuck.states)
        expected = self._expected(accepted, tables.lark, end)
        message = f"expected {expected}, found {end if ended else _found(text, at)}"
        advice = self._advice(text, at, ended, any(name.endswith("PRODUCT") for name in accepted))
        return Problem("syntax", "; ".join(filter(None, [message, advice])), at)

    def _expected(self, accepted: set[str], parser: Lark, end: str) -> str:
        names = {name.removeprefix("_expression__").removeprefix("expression__"): name for name in accepted}
        if "NUMBER" in names:  # here a sign starts an operand, and is no operator
            names.pop("SIGN", None)
        labels = {self._label(short, parser, name) for short, name in names.items() if name != END} - {""}
        *most, last = sorted(labels, key=lambda label: (label[0] == "`", label)) + [end] * (END in names)
        return f"{', '.join(most)} or {last}" if most else last

    def _label(self, short: str, parser: Lark, name: str) -> str:
        pattern = parser.get_terminal(name).pattern
        for key in (short, f"_{short}"):
            if key in self._labels:
                return self._labels[key]
        if isinstance(pattern, PatternStr):
            return f"`{pattern.value}`" if pattern.value.strip() else "a line break or space"
        if name.startswith("__"):
            return f"text that matches /{pattern.value}/"
        return short.strip("_").replace("_", " ").lower()

    def _advice(self, text: str, at: int, ended: bool, may_multiply: bool) -> str:
        before, rest = text[max(0, at - 200) : at], text[at : at + 200]
        for pattern, advice in self._hints.items():
            if re.search(pattern, text[:200]):
                return advice
        example = self._example and f"a statement looks like `{self._example}`"
        if ended or rest.rstrip() == "-":
            return "; ".join(filter(None, ["it may have been cut off", example]))
        for left, right, advice in _HINTS if self._example else ():
            if "`*`" in advice and not may_multiply:  # the grammar has no `*` here, or none at all
                continue
            if re.match(right, rest) and re.search(f"(?:{left})\\Z", before):
                return advice
        return example


def _found(text: str, at: int) -> str:
    char = text[at]
    if not char.isprintable():
        return f"U+{ord(char):04X} {unicodedata.name(char, 'control character')}"
    if char == '"' and not _STRING.match(text, at):
        return "a string that never closes, or that holds a line break, a tab or an unknown escape"
    word = re.match(r"\w+|==|:=|\*\*", text[at : at + 80])
    return quoted(word.group() if word else char)
