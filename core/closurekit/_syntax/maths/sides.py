"""Gathering a row's tokens into expressions, each of which may be one side of an equation."""

import re
from collections.abc import Callable
from typing import NamedTuple

from closurekit._facts.limits import active_limits
from closurekit._syntax.maths import words
from closurekit._syntax.maths.tokens import OPERANDS, Token

_SIGNS = ("+", "-")


class Side(NamedTuple):
    """The longest expression that starts at one token. `end` is the index of the token after it."""

    start: int
    end: int
    text: str
    names: frozenset[str]


class Sides:
    """A row's tokens, with each expression in brackets made one token, and the expressions among them."""

    def __init__(self, tokens: list[Token], is_name: Callable[[str], bool]) -> None:
        self._is_name = is_name
        self.tokens: list[Token] = []
        self._group(tokens)
        self.starting: dict[int, Side] = {}
        self.ending: dict[int, Side] = {}
        place = 1
        while place < len(self.tokens):
            side = self._expression(place)
            if side.text:
                self.starting[place] = self.ending[side.end] = side
            place = max(side.end, place + 1)

    def _group(self, tokens: list[Token]) -> None:
        kept, opened, deepest = self.tokens, [], active_limits.get().depth
        failed = 0  # what holds a bracket that is no expression is none either, and is not read again
        for token in tokens:
            kept.append(token)
            if token.kind == "open":
                opened.append(len(kept) - 1)
            elif token.kind == "close" and opened:
                first = kept[start := opened.pop()]
                inner = self._expression(start + 1) if failed < start and len(opened) <= deepest else None
                if inner and inner.text and inner.end == len(kept) - 1:
                    # Braces come from a fraction, which no one writes as a remark.
                    in_maths = first.in_maths or first.text == "{"
                    kept[start:] = [
                        Token("group", f"({inner.text})", first.gap, in_maths, False, inner.names)
                    ]
                else:
                    failed = start

    def _expression(self, start: int) -> Side:
        """Its text is empty if there is none. The last token is no operand, so the scan stays inside."""
        tokens, parts, names = self.tokens, list[str](), set[str]()
        place, end, complete, joint = start, start, 0, ""
        while True:
            while tokens[place].text in _SIGNS and tokens[place].kind == "operator":
                joint += tokens[place].text
                place += 1
            if (token := tokens[place]).kind not in OPERANDS:
                return Side(start, end if complete else place, "".join(parts), frozenset(names))
            text, place = token.text, place + 1
            if token.kind == "number" and tokens[place].text == "%" and self._is_factor(place, joint):
                text, place = f"({text}/100)", place + 1
            parts += (joint, text)
            names |= token.names
            end, complete, after = place, 1, tokens[place]
            if after.kind == "operator" and not self._starts_anew(place):
                # The spaces keep `2027 - 3 - 15` apart from the date `2027-3-15`.
                is_spaced = after.text == "-" and (after.gap or tokens[place + 1].gap)
                joint, place = " - " if is_spaced else after.text, place + 1
            elif tokens[place - 1].text == "%" and after.text == "of":
                joint, place = "*", place + 1
            elif self._multiplies(start, place, bool(names)):
                joint = "*"
            else:
                return Side(start, end, "".join(parts), frozenset(names))

    def _is_factor(self, sign: int, joint: str) -> bool:
        """Whether a percentage multiplies. `r = 5%` may mean 5, and `x + 5%` a twentieth more."""
        after, before = self.tokens[sign + 1], self.tokens[max(0, sign - 3)]
        multiplies = after.text in ("*", "·", "of") or after.kind in ("letter", "group")
        return multiplies or joint in ("*", "/", "·") or (before.text == "1" and after.kind == "close")

    def _starts_anew(self, place: int) -> bool:
        """Whether the sign belongs to what follows it, as in `rearranged -2x = 4`."""
        before, sign, after = self.tokens[place - 1 : place + 2]
        apart = sign.text == "-" and sign.gap > 0 and not after.gap
        return apart and before.kind == "word" and not self._is_name(before.text)

    def _multiplies(self, start: int, place: int, has_names: bool) -> bool:
        """Whether the token multiplies the one before it, though no sign says so."""
        before, token = self.tokens[place - 1 : place + 1]
        if token.kind not in ("letter", "word", "group") or token.gap > 1 + 2 * token.upright:
            return False
        if before.kind not in ("number", "group") and before.text != "%":
            return False
        after = self.tokens[place + 1]
        in_unit = after.text in ("/", "^")
        goes_on = after.kind in ("operator", "equals", "close")
        if token.kind == "group":
            is_remark = bool(token.gap) and not goes_on and self.tokens[start - 1].kind == "equals"
            return not is_remark or (token.in_maths and bool(re.search("[-+*/]", token.text)))
        if token.gap and not goes_on and not has_names and token.text == self.tokens[max(0, start - 2)].text:
            return False  # `y = 5 y` counts in y
        if token.kind == "word":
            if token.gap or token.lower in words.UNITS:
                return (not token.gap or (token.in_maths and not token.upright)) and self._is_name(token.text)
            is_last = not goes_on and not has_names and self.tokens[max(0, start - 2)].kind == "letter"
            return not (token.upright and is_last) or self._is_name(token.text)
        if token.text not in words.UNIT_LETTERS:
            return True
        if token.upright:
            return False
        # `d = 140 m` has a unit, where `3 m + 2 n = 8` and `k = 2m` have a name.
        ends_value = self.tokens[start - 1].kind == "equals" and not has_names and (in_unit or not goes_on)
        return not token.gap or token.in_maths or not ends_value
