"""From a line of Markdown and LaTeX to plain expression syntax.

Nothing here decides what is an equation; the grammar does. Markup gives way to a space wherever its
removal could join two tokens, and what is not understood is left in place, so the line fails to parse.
Every pattern is anchored or stops at its own next opener, which keeps the work linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
_MARKER = re.compile(
    r"(?:>\s*+)*+(?:#{1,6}\s++)?"
    r"(?:(?:[-*+•◦‣–—]|[0-9]{1,3}[.)-]|\([0-9]{1,3}\)|\(?(?:[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})[.)])\s++)?"
)
# `100- x = 40` and `(a) - b = 2` may be subtractions. They are list items only beside the next or last one.
_DOUBTFUL = re.compile(r"[>\s]*+(?:([0-9]{1,3})-\s|\(([0-9]{1,3}|[A-Za-z])\)\s++[-+*/=]\s)")
_COUNTER = re.compile(r"^[> \t]*+\(?([0-9]{1,3}|[a-hA-H])[.)-][ \t]", re.MULTILINE)
_LABEL = re.compile(r"(?:(?=[^\s:=]*?\w)[^\s:=]++\s++){0,3}(?=[^\s:=]*?\w)[^\s:=]++:\s")
_BOLD = re.compile(r"(?<!\S)\*\*(?=\S)((?:[^*]|\*(?!\*))*+)(?<=\S)\*\*(?![\w(])")
_UNDERSCORED = re.compile(r"(?<!\S)__(?=[^\s_])((?:[^_]|_(?!_))*+)(?<=\S)__(?![\w(])")
_ENDS_IN_OPENER = re.compile(r"(?:^|\$\$|\\\[|\\\{|\\begin\{\w++\*?\}(?:\{[lcr|]*+\})?)\Z")
_OPENS = re.compile(r"\\\[|\\begin\{")
_CLOSES = re.compile(r"\\\]|\\end\{")
_COMMAND_END = r"(?![A-Za-z])"

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\(?:text|textit|textbf|mathrm|mathit|mathbf)\{([^{}]*+)\}", r"\1"),
        (r"\\begin\{array\}\{[lcr|]*+\}|\\(?:begin|end|tag|label)\{[^{}]*+\}", " "),
        (r"\\left\\\{|\\right\.", " "),
        (r"\\(?:left|right|[bB]igg?[lr]?)(?=[()\[\]])", ""),
        (r"\\[()\[\],;:! $]|[$`&]|\\(?:q?quad|displaystyle)" + _COMMAND_END, " "),
        (r"[€£¥₹](?=[0-9])", " "),
        (r"\\(?:cdot|times)" + _COMMAND_END, " * "),
        (r"\\div" + _COMMAND_END, " / "),
        (r"\\_", "_"),
        (r"_\{(\w++)\}(?!\w)", r"_\1"),
        (r"(?<=[0-9])\{,\}(?=[0-9])", ","),
        # Square brackets group a sum. Around anything else they may be an index or a citation.
        (r"\[(?=[^\[\]]*[-+])([^\[\]]*+)\]", r"(\1)"),
    ]
]
_THOUSANDS = re.compile(r"(?<![\w.,])[1-9][0-9]{0,2}+(?:,[0-9]{3})++(?![0-9]|,[0-9])")
_BRACES = re.compile(r"\\[dt]?frac\s*+\{|\\boxed\{|\}\s*+\{|\{|\}(?:\s++(?=\(|[A-Za-z](?![A-Za-z])))?")
MIXED_NUMBER = re.compile(r"(?<![\w.])[0-9]++\\[dt]?frac\{[0-9]++\}\{[0-9]++\}")

_WORD = r"[^\W\d_]{2}"
_IN_WORDS = re.compile(rf"{_WORD}[.,:]?\s++\w|\w,?\s++{_WORD}")
_ONE_WORD = re.compile(rf"{_WORD}[^\W\d_]*+(?:[-'’][^\W\d_]++)*+\.?")


class Candidate(NamedTuple):
    """A line without its list marker and label, and the offset of its first character in the answer."""

    text: str
    at: int


def candidate_lines(answer: str) -> Iterator[Candidate]:
    """The lines that hold an equals sign."""
    counters = set(map(_count, _COUNTER.findall(answer)))
    for parts, at, displayed in _joined_lines(answer):
        text = " ".join(parts)
        if "=" not in text:
            continue
        text = _UNDERSCORED.sub(r"\1", _BOLD.sub(r"\1", text))
        # In displayed maths a leading `- ` is a minus.
        if not displayed and not _is_arithmetic(text, counters) and (marker := _MARKER.match(text)):
            text = text[marker.end() :]
        if label := _LABEL.match(text):
            text = text[label.end() :].lstrip()
        if text[:1] in "*_" and text[:1] == text[-1:]:
            text = text[1:-1]
        yield Candidate(text, at)


def _count(counter: str) -> int:
    """Numbers and letters on one scale, on which neighbours in a list differ by 1."""
    return int(counter) if counter.isdigit() else 1000 + ord(counter)


def _is_arithmetic(text: str, counters: set[int]) -> bool:
    if not (doubtful := _DOUBTFUL.match(text)):
        return False
    count = _count(doubtful[1] or doubtful[2])
    return counters.isdisjoint((count - 1, count + 1))


def _joined_lines(answer: str) -> Iterator[tuple[list[str], int, bool]]:
    """A sum that runs over several lines stays whole: each part alone would be a false equation."""
    parts: list[str] = []
    at, began_displayed, displayed, equated = 0, False, False, False
    for match in _LINE.finditer(answer, answer.startswith("\ufeff")):
        text = match[0].strip()
        if not (parts and _continues(parts[-1], text, displayed, equated)):
            yield parts, at, began_displayed
            parts, began_displayed, equated = [], displayed, False
            at = match.end() - len(match[0].lstrip())
        parts.append(text)
        equated = equated or "=" in text
        if not text:  # a blank line ends a display that was never closed
            displayed = False
        elif depth := len(_OPENS.findall(text)) - len(_CLOSES.findall(text)):
            displayed = depth > 0
        elif text.count("$$") % 2:
            displayed = not displayed
    yield parts, at, began_displayed


def _continues(previous: str, text: str, displayed: bool, equated: bool) -> bool:
    """Whether `text` goes on with the line before. `equated` says that the equals sign has come."""
    if previous.endswith((" +", " *", " /")) or (displayed and previous.endswith(("+", "-"))):
        return True
    rest = text.lstrip("& ").removeprefix("\\quad").lstrip()
    if not equated:
        return displayed and rest.startswith(("+", "-")) and not _ENDS_IN_OPENER.search(previous)
    if "=" in rest:
        return False
    return rest.startswith(("+", "-")) if displayed else rest.startswith("+") and not _IN_WORDS.search(rest)


def rows(line: str) -> list[str]:
    """The rows of a line, which LaTeX ends with two backslashes, with their markup removed."""
    found = []
    for row in line.split("\\\\"):
        for pattern, replacement in _REWRITES:
            row = pattern.sub(replacement, row)
        row = _without_stop(row.strip())
        if row.startswith("\\boxed{") and row.endswith("}"):
            row = row.removeprefix("\\boxed{")[:-1]
        if row:
            found.append(row)
    return found


def _without_stop(text: str) -> str:
    return text[:-1].rstrip() if text.endswith((".", ",", ";")) and not text.endswith("..") else text


def split_remark(row: str) -> tuple[str, str]:
    """The row and the remark in words that ends it, which is in brackets after a space. It may be empty."""
    opener = {")": "(", "]": "["}.get(row[-1:])
    if opener is None:
        return row, ""
    depth = 0
    for start in reversed(range(len(row))):
        depth += (row[start] == row[-1]) - (row[start] == opener)
        if not depth:
            break
    remark = row[start + 1 : -1].strip()
    if depth or not row[:start][-1:].isspace():
        return row, ""
    if _IN_WORDS.search(re.sub(r"\\[A-Za-z]+", "?", remark)) or _ONE_WORD.fullmatch(remark):
        return _without_stop(row[:start].rstrip()), remark
    return row, ""


def plain(row: str) -> str:
    """Spell out fractions, and take the commas out of thousands."""
    opened: list[str] = []

    def bracket(match: re.Match[str]) -> str:
        token = match[0]
        if not token.startswith("}"):
            opened.append("numerator" if "frac" in token else "group")
            return "((" if "frac" in token else "("
        closed = opened.pop() if opened else None
        if token.endswith("{"):
            opened.append("denominator")
            return ")/(" if closed == "numerator" else token
        if closed == "denominator":
            return "))"  # without the space before a letter or a bracket, where LaTeX multiplies
        return token.replace("}", ")") if closed == "group" else token

    return _THOUSANDS.sub(lambda match: match[0].replace(",", ""), _BRACES.sub(bracket, row))
