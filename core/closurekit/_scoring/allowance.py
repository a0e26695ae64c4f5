"""Ratios and allowances, in exact arithmetic."""

import re
from collections.abc import Iterable
from fractions import Fraction
from operator import index
from typing import TypeAlias

from closurekit._errors import InputError

Ratio: TypeAlias = Fraction | float | str

DEFAULT_RATIOS = (Fraction(30, 100), Fraction(45, 100), Fraction(60, 100), Fraction(80, 100))

_RATIO = re.compile(r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?|[0-9]+/0*[1-9][0-9]*")


def exact_ratio(ratio: object) -> Fraction:
    """A ratio as the person wrote it: the float 0.29 is 29/100, not the binary number nearest to it."""
    text = str(ratio).strip()
    if len(text) > 60 or not _RATIO.fullmatch(text) or not Fraction(text):
        raise InputError(f"a ratio is a number above 0, such as 0.6 or 3/5, not {text[:60]!r}")
    return Fraction(text)


def checked_budget(budget: int) -> int:
    if isinstance(budget, bool) or not hasattr(budget, "__index__") or budget < 0:
        raise InputError(f"a budget is a whole number from 0, not {budget!r}; for a share, give a ratio")
    return index(budget)


def allowance(ratio: Fraction, core_size: int) -> int:
    """floor(ratio * core_size)."""
    return ratio.numerator * core_size // ratio.denominator


def doubt_about(ratios: Iterable[Fraction]) -> str | None:
    """A question, if a ratio is so large that it was probably meant as a percentage or as a factor."""
    if not (large := sorted(ratio for ratio in ratios if ratio > 2)):
        return None
    ratio = float(large[0])
    return (
        f"A ratio of {ratio:g} allows a code {ratio:g} times the size of its source, since a ratio is a "
        f"share of that size. Did you mean {ratio / 100 if ratio >= 10 else 1 / ratio:.3g}?"
    )
