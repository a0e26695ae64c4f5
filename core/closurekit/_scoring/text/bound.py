"""The most that any reader could get from a text that is its source with words deleted."""

from collections.abc import Iterable, Iterator
from datetime import date
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from closurekit._facts.closure import Closure
from closurekit._facts.counts import Sorted, sort_facts
from closurekit._facts.equations import Fact
from closurekit._facts.paths import path_parts
from closurekit._facts.spelling import decimal_text
from closurekit._scoring.text.words import NUMBER_WORDS, words

Mark = frozenset[str]
"""Words or pairs of words, any one of which shows that a name or a part of a value is still there."""


class UpperBound:
    """A fact stands while its names and its literal values do, and it counts with all that follows from it.

    `told` is each fact of the source with the text that tells it: its sentence where that is known, and
    otherwise the whole source. Redundant sentences belong there too, since they can restore a lost fact.
    """

    def __init__(self, reference: Closure, told: Iterable[tuple[Fact, str]]) -> None:
        self._reference = reference
        grams = lru_cache(1)(_grams)
        # What the source itself does not spell, such as `true` or a path's steps, cannot be missed.
        self._needs = [
            (fact, [mark for mark in _marks(fact) if not mark.isdisjoint(grams(text))]) for fact, text in told
        ]

    def of(self, text: str) -> Sorted:
        """The counts of a reader that gets every standing fact right. Raises LimitExceeded."""
        there = _grams(text)
        standing = (fact for fact, marks in self._needs if not any(map(there.isdisjoint, marks)))
        return sort_facts(self._reference, standing)


def _grams(text: str) -> frozenset[str]:
    """Its words and neighbouring pairs of words, and the digits for a number that is spelled out."""
    each = words(text)
    return frozenset([*each, *map(" ".join, pairwise(each)), *filter(None, map(NUMBER_WORDS.get, each))])


def _marks(fact: Fact) -> Iterator[Mark]:
    """A reader is told the names, so one word of a name can be enough. A value is needed whole."""
    for name in fact.names:
        yield frozenset(word for part in path_parts(name) if isinstance(part, str) for word in words(part))
    for literal in literal_values(fact):
        each = words(literal)
        yield from (frozenset([gram]) for gram in [*each, *map(" ".join, pairwise(each))])


def literal_values(fact: Fact) -> list[str]:
    """The texts, dates and numbers of a fact as a person would write them, with no sign in a sum."""
    if len(fact.terms) == 1:
        value = fact.value
        if isinstance(value, str | date):
            return [str(value)]
        return [decimal_text(value)] if type(value) in (int, Fraction) else []
    left, right, constant = fact.sides()
    factors = [number for number in [*left.values(), *right.values()] if abs(number) != 1]
    return [decimal_text(max(number, -number)) for number in [*factors, constant] if number]
