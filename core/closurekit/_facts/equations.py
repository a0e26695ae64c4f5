"""Facts: affine equations over exact rationals, held in one normal form."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from math import gcd, lcm
from typing import TypeAlias

from closurekit._errors import InputError

Rational: TypeAlias = int | Fraction
Terms: TypeAlias = tuple[tuple[str, int], ...]
Key: TypeAlias = tuple[Terms, int]


def divide(top: Rational, bottom: Rational) -> Rational:
    """The exact quotient, as an int whenever it is whole."""
    whole, rest = divmod(top, bottom)
    return Fraction(top, bottom) if rest else whole


def number_text(number: Rational) -> str:
    """`7` or `-7/2`, at any length: `str` refuses an integer of over 4,300 digits, Decimal does not."""
    top = str(Decimal(number.numerator))
    return top if number.denominator == 1 else f"{top}/{Decimal(number.denominator)}"


class Fact:
    """The equation `c1*x1 + … + cn*xn = constant`. Multiples of one equation are equal facts.

    >>> Fact({"x": 2}, 4) == Fact({"x": 1}, 2)
    True
    >>> str(Fact({"y": 1, "x": -1}, 3, subject="y"))
    'y = x + 3'

    `subject` is the name that the writer put alone on the left. It guides spelling, never equality.
    """

    __slots__ = ("_key", "_subject")

    def __init__(self, terms: Mapping[str, Rational], constant: Rational = 0, subject: str | None = None):
        numbers: Mapping[str, int] = terms  # type: ignore[assignment]
        try:
            scale = gcd(constant, *numbers.values())  # type: ignore[arg-type]
        except TypeError:  # gcd takes integers alone
            numbers, constant = _whole(terms, constant)
            scale = gcd(constant, *numbers.values())
        pairs = sorted(numbers.items())
        if 0 in numbers.values():
            pairs = [pair for pair in pairs if pair[1]]
        if constant < 0 or (not constant and pairs and pairs[0][1] < 0):
            scale = -scale
        if scale and scale != 1:
            pairs = [(name, number // scale) for name, number in pairs]
            constant //= scale
        self._key: Key = (tuple(pairs), constant)  # type: ignore[assignment]
        self._subject = subject if subject is not None and numbers.get(subject) else None

    @property
    def terms(self) -> Terms:
        """(name, coefficient) in name order: integers that share no factor with the constant."""
        return self._key[0]

    @property
    def constant(self) -> int:
        """The right side, never negative. Where it is 0, the first coefficient is positive."""
        return self._key[1]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._key[0])

    @property
    def subject(self) -> str | None:
        return self._subject

    def solved_for(self, name: str) -> tuple[dict[str, Rational], Rational]:
        """The terms and the constant on the right of `name = …`, added names first."""
        own = dict(self.terms)[name]
        others = [(other, divide(-number, own)) for other, number in self.terms if other != name]
        return dict(sorted(others, key=lambda term: term[1] < 0)), divide(self.constant, own)

    def sides(self) -> tuple[dict[str, Rational], dict[str, Rational], Rational]:
        """A natural way to write the fact: the left terms, the right terms and the right constant."""
        subject = self.terms[0][0] if len(self.terms) == 1 else self._subject
        if subject is None:
            return dict(sorted(self.terms, key=lambda term: term[1] < 0)), {}, self.constant
        return {subject: 1}, *self.solved_for(subject)

    def renamed(self, names: Mapping[str, str]) -> "Fact":
        """The fact with names replaced. Names that become one have their coefficients added."""
        terms: dict[str, int] = {}
        for name, number in self.terms:
            new = names.get(name, name)
            terms[new] = terms.get(new, 0) + number
        return Fact(terms, self.constant, self._subject and names.get(self._subject, self._subject))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fact) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        left, right, constant = self.sides()
        return f"{spell(left)} = {spell(right, constant)}"

    def __repr__(self) -> str:
        return f"<Fact {self}>"


def _whole(terms: Mapping[str, Rational], constant: Rational) -> tuple[dict[str, int], int]:
    numbers = [constant, *terms.values()]
    if not all(isinstance(number, int | Fraction) for number in numbers):
        raise InputError("a fact takes int and Fraction numbers only; a float is not exact")
    scale = lcm(*(number.denominator for number in numbers))
    whole = [number.numerator * (scale // number.denominator) for number in numbers]
    return dict(zip(terms, whole[1:], strict=True)), whole[0]


def spell(terms: Mapping[str, Rational], constant: Rational = 0, *, compact: bool = False) -> str:
    """Write a sum in the shared expression syntax: `2*x - y + 3`, or `2*x-y+3` when compact."""
    parts = [
        (number < 0, name if abs(number) == 1 else f"{number_text(number).lstrip('-')}*{name}")
        for name, number in terms.items()
    ]
    if constant or not parts:
        place = 0 if constant > 0 and parts and parts[0][0] else len(parts)  # `5 - x`, not `-x + 5`
        parts.insert(place, (constant < 0, number_text(constant).lstrip("-")))
    plus, minus = ("+", "-") if compact else (" + ", " - ")
    (negative, first), *rest = parts
    return "-" * negative + first + "".join((minus if sign else plus) + text for sign, text in rest)
