"""Splitting a plain row into tokens, each of a kind that its neighbours help to decide."""

import re
from collections.abc import Callable
from itertools import islice, pairwise
from typing import NamedTuple

from closurekit._facts.limits import LimitExceeded, active_limits
from closurekit._syntax.maths import words

_HAN = r"\u3040-\u30ff\u4e00-\u9fff"
_NAME = rf"(?:[{_HAN}]++[0-9]*+|[^\W\d{_HAN}](?:[^\W{_HAN}]|[\u0300-\u1fff\u200c\u200d])*+)"
_YEAR = r"(?:19|2[01])[0-9]{2}"
# The expression grammar itself refuses `2027-03-15`. These are the other ways to write a date.
_DATE = rf"(?:[0-9]{{1,2}}(?:-[0-9]{{1,2}}-|/[0-9]{{1,2}}/){_YEAR}|{_YEAR}(?:/[0-9]{{1,2}}){{2}})\b"
_TOKEN = re.compile(
    rf"""(?P<gap>[\s‹]*+)(?:
    (?P<date>{_DATE})
    |(?P<prose>[^\W\d]++'[a-z]{{1,2}}\b)
    |(?P<number>(?:[0-9]++(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++)(?:[,_.][0-9]++)*+(?:[eE][-+]?[0-9]++)?)
    |(?P<word>{_NAME})
    |(?P<other>[<>!:+*/]=|==++|=<|\\[A-Za-z]++|\.\.++|--++)
    |(?P<equals>=)
    |(?P<operator>\*\*|[-+*/^·–⊕])
    |(?P<open>[({{])|(?P<close>[)}}])
    |(?P<edge>[⟦⟧⟪⟫])
    |(?P<stop>[;≈①-⑳]|[.:!](?=[\s⟦⟧⟪⟫)}}]|\Z)|,|(?<!\S)(?:[|\#]|//)(?!\S))
    |(?P<symbol>\S)|\Z)""",
    re.VERBOSE,
)
_LETTER = re.compile(rf"[^\W\d_{_HAN}](?:[0-9]*+|_\w++)")

OPERANDS = frozenset({"number", "letter", "word", "group"})


class Token(NamedTuple):
    """A `letter` is a name such as `x` or `x_1`. A `word` may be a name or English, and `prose` is no name.

    A `group` is an expression in brackets, an `edge` a delimiter, and a `stop` punctuation.
    """

    kind: str
    text: str
    gap: int = 1
    """How many spaces stand before it."""
    in_maths: bool = False
    upright: bool = False
    """Set as text inside LaTeX, or after a thin space, as a unit is."""
    names: frozenset[str] = frozenset()

    @property
    def lower(self) -> str:
        return self.text.lower()


END = Token("stop", "")


def tokens_of(row: str) -> list[Token]:
    """The tokens, between two of `END`, so that each has both neighbours."""
    limits = active_limits.get()
    tokens, in_maths = [END], False
    for match in islice(_TOKEN.finditer(row), limits.symbols + 2):
        if (kind := match.lastgroup or "gap") == "gap":
            continue
        text, gap = match[kind], match["gap"]
        if kind in ("symbol", "date") or "π" in text:
            kind = "other"
        elif kind == "word" and _LETTER.fullmatch(text):
            kind = "letter"
        in_maths = text == "⟦" or (in_maths and text != "⟧")
        names = frozenset({text} if kind in ("letter", "word") else ())
        upright = "‹" in gap or "\u2009" in gap
        tokens.append(Token(kind, text, len(gap.replace("‹", "")), in_maths, upright, names))
    if len(tokens) > limits.symbols + 1:
        raise LimitExceeded(limits, "symbols")
    return [*tokens, END]


def in_context(tokens: list[Token], is_name: Callable[[str], bool]) -> list[Token]:
    """The same tokens, with the kind that each has where it stands."""
    found = [END]
    for token, after in pairwise(tokens[1:]):
        before = found[-1]
        if token.kind == "word":
            is_english = token.lower in _ENGLISH and after.kind != "equals"
            is_english |= _is_ordinal(before, token)
            if (is_english and not is_name(token.text)) or _is_product(token, is_name):
                token = token._replace(kind="prose")
        elif token.text in ("x", "X") and _is_times(before, token, after):
            token = Token("operator", "*")
        elif token.text in ("a", "A", "I") and after.kind == "word" and after.lower not in words.CONTINUING:
            token = token._replace(kind="prose")
        elif token.text in ("-", "–"):
            token = _dash(before, token, after, is_name)
        elif token.text == "—" and after.kind in ("word", "prose", "edge"):
            token = token._replace(kind="stop")
        found.append(token)
    return [*found, END]


_ENGLISH = words.LEADING | words.SUPPOSING | words.CONTINUING | words.ARITHMETIC | {"the"}


def _is_ordinal(number: Token, ending: Token) -> bool:
    """`1st` is one, and `2st` is not."""
    if number.kind != "number" or ending.gap:
        return False
    last = "" if number.text[-2:-1] == "1" else number.text[-1]
    return ending.text == {"1": "st", "2": "nd", "3": "rd"}.get(last, "th")


def _is_product(word: Token, is_name: Callable[[str], bool]) -> bool:
    """Whether it is `xy`, where x and y are names."""
    text = word.text
    return len(text) == 2 and text.islower() and text not in words.UNITS and all(map(is_name, text))


def _is_times(before: Token, token: Token, after: Token) -> bool:
    if before.kind not in ("number", "letter", "word", "close") and before.text != "%":
        return False
    if after.kind == "word" and after.lower in _ENGLISH:
        return False
    spaced = token.gap == 1 == after.gap or (before.kind == "close" and after.kind == "open")
    return spaced and after.kind in ("number", "letter", "word", "open")


def _dash(before: Token, dash: Token, after: Token, is_name: Callable[[str], bool]) -> Token:
    """A minus, unless it may be the hyphen of `T-shirts`, a range, or the dash after a label."""
    pair = (before, after)
    if not dash.gap and not after.gap and before.kind in (*OPERANDS, "prose"):
        hyphen = any(one.kind in ("word", "prose") for one in pair) and after.kind != "open"
        if hyphen and not all(one.kind == "number" or is_name(one.text) for one in pair):
            return dash._replace(kind="other")
        if dash.text == "–" and before.kind == after.kind == "number":
            return dash._replace(kind="other")
    elif (
        dash.gap
        and after.gap
        and (before.kind == "prose" or after.lower in _ENGLISH or after.lower in words.REMARKING)
    ):
        starts_remark = before.kind != "prose" and after.lower in words.REMARKING
        return dash._replace(kind="stop" if starts_remark else "other")
    elif dash.text == "–" and before.kind == "word" != after.kind and not is_name(before.text):
        return dash._replace(kind="other")
    return dash._replace(text="-")
