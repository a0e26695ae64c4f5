"""Exact numbers, and how numbers and sums are written."""

from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import log
from typing import TypeAlias

from closurekit._facts.values import LAST_DAY

Rational: TypeAlias = int | Fraction


def number_text(number: Rational) -> str:
    """`7` or `-7/2`, at any length: `str` refuses an integer of over 4,300 digits, Decimal does not."""
    top = str(Decimal(number.numerator))
    return top if number.denominator == 1 else f"{top}/{Decimal(number.denominator)}"


def decimal_places(number: Rational) -> int | None:
    """How many digits the number has after the point, or None if they never end."""
    twos = (number.denominator & -number.denominator).bit_length() - 1
    fives = round(log(number.denominator >> twos, 5))
    return max(twos, fives) if 5**fives << twos == number.denominator else None


def decimal_text(number: Rational) -> str:
    """`19.99` where the digits end, and `1/3` where they do not."""
    if not (places := decimal_places(number)):
        return number_text(number)
    digits = number_text(abs(number.numerator) * 10**places // number.denominator).zfill(places + 1)
    return f"{'-' * (number < 0)}{digits[:-places]}.{digits[-places:]}"


def date_text(number: Rational) -> str:
    """The date of a day number. Any other number is written as a number."""
    if number.denominator == 1 and 1 <= number <= LAST_DAY:
        return date.fromordinal(number.numerator).isoformat()
    return decimal_text(number)


def spell(terms: Mapping[str, Rational], constant: Rational = 0, *, compact: bool = False) -> str:
    """Write a sum in the shared expression syntax: `2*x - y + 3`, or `2*x-y+3` when compact."""
    return sum_text(terms, constant, number_text, number_text, compact)


def sum_text(
    terms: Mapping[str, Rational],
    constant: Rational,
    factor_text: Callable[[Rational], str],
    constant_text: Callable[[Rational], str],
    compact: bool = False,
) -> str:
    parts = [
        (number < 0, name if abs(number) == 1 else f"{factor_text(max(number, -number))}*{name}")
        for name, number in terms.items()
    ]
    if constant or not parts:
        place = 0 if constant > 0 and parts and parts[0][0] else len(parts)  # `5 - x`, not `-x + 5`
        parts.insert(place, (constant < 0, constant_text(max(constant, -constant))))
    plus, minus = ("+", "-") if compact else (" + ", " - ")
    (negative, first), *rest = parts
    return "-" * negative + first + "".join((minus if sign else plus) + text for sign, text in rest)
