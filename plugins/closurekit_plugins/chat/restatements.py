"""Finding the values that an answer gives again, rounded or in another unit. They contradict nothing."""

import re
from fractions import Fraction
from math import trunc
from typing import NamedTuple

from closurekit.sdk import Closure, Expression, Fact, exact_number

_DECIMAL = re.compile(r"[0-9]*\.[0-9]+")
_CONVERSIONS = (60, 100, 1000, 3600)

_MOST_LINKS = 500
_MOST_SOLVES = 20
"""Past either of these an answer is taken as it stands, since each value that is accepted costs a solve."""


class Link(NamedTuple):
    """Two neighbouring sides of a chain, and the fact that they are equal."""

    fact: Fact
    left: Expression
    right: Expression
    written: str
    """The right side as text."""
    unit: str
    at: int


def restatements(links: list[Link]) -> dict[int, str]:
    """The index of each link that only restates what the others give, and in what way."""
    suspects = {
        place: link
        for place, link in enumerate(links)
        if not link.right.mentions and (link.unit or "." in link.written)
    }
    if not suspects or len(links) > _MOST_LINKS or Closure(link.fact for link in links).consistent:
        return {}
    facts = [link.fact for place, link in enumerate(links) if place not in suspects]
    found: dict[int, str] = {}
    rounded: set[Fraction] = set()
    units: dict[str | None, str] = {}
    closure, most = Closure(facts), len(facts) + _MOST_SOLVES
    for place, link in suspects.items():
        if not closure.consistent or len(facts) > most:
            break
        stated, exact = Fraction(link.right.constant), _value(link.left, closure)
        first_unit = (
            units.setdefault(link.left.name, link.unit) if link.unit and link.left.name else link.unit
        )
        if exact is not None and exact != stated:
            # What is worked out from a rounded value is rounded too.
            used = {stated, *map(_number, _DECIMAL.findall(link.written))}
            if _rounds(exact, link.written) or rounded & used:
                rounded.add(stated)
                found[place] = "it rounds a value that the other equations give exactly"
            elif link.unit and (first_unit != link.unit or _converts(exact, stated)):
                found[place] = "it gives a value again in another unit"
        if place not in found and exact != stated:
            facts.append(link.fact)
            closure = Closure(facts)
    return found


def _value(side: Expression, closure: Closure) -> Fraction | None:
    values = closure.values
    if not side.terms.keys() <= values.keys():
        return None
    return sum((values[name] * factor for name, factor in side.terms.items()), Fraction(side.constant))


def _number(decimal: str) -> Fraction:
    return Fraction(exact_number(decimal))


def _rounds(exact: Fraction, written: str) -> bool:
    """Whether `written` is a decimal that rounding or cutting off `exact` gives."""
    if not _DECIMAL.fullmatch(written.removeprefix("-")):
        return False
    scale: int = 10 ** len(written.partition(".")[2])
    digits = _number(written) * scale
    return abs(exact * scale - digits) <= Fraction(1, 2) or trunc(exact * scale) == digits


def _converts(exact: Fraction, stated: Fraction) -> bool:
    return any(stated == exact * factor or exact == stated * factor for factor in _CONVERSIONS)
