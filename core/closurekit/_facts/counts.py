"""Counting the facts that survived: each is kept or lost, and true, false or unsupported."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from closurekit._facts.closure import Closure
from closurekit._facts.equations import ALWAYS, Fact, Key
from closurekit._facts.limits import Limits


class Counts(NamedTuple):
    """The source's facts are `kept` or `lost`. The code's are `true`, `false` or `unsupported`."""

    kept: int = 0
    lost: int = 0
    true: int = 0
    false: int = 0
    unsupported: int = 0

    @property
    def recall(self) -> Fraction:
        """The share of the source's facts that were kept. Hedging raises it, so it is never a score."""
        return Fraction(*self._shares()[0])

    @property
    def precision(self) -> Fraction:
        """The share of the code's facts that are true, and 0 if it has none."""
        return Fraction(*self._shares()[1])

    @property
    def fact_score(self) -> Fraction:
        """1 exactly when the code and the source entail each other."""
        return Fraction(*self._shares()[2])

    def _shares(self) -> tuple[tuple[int, int], ...]:
        """The numerator and denominator of recall, precision and the fact score."""
        kept, lost, true, false, unsupported = self
        wrong = false + unsupported
        return (kept, kept + lost or 1), (true, true + wrong or 1), (kept, kept + lost + wrong or 1)


class Sorted(NamedTuple):
    """The counts, and the distinct facts behind them, in the order in which they were stated."""

    counts: Counts
    lost: list[Fact]
    false: list[Fact]
    unsupported: list[Fact]
    compatible: bool
    """Whether all of the code can be true together with the source."""


def sort_facts(reference: Closure, facts: Iterable[Fact], closure: Closure | None = None) -> Sorted:
    """Judge a code's facts against a consistent reference. `closure` is theirs, if it is at hand.

    A fact of the source is kept if it follows from what is left of the code without its false facts, and
    without its unsupported ones too if those cannot all be true with the source. Raises LimitExceeded.
    """
    source = reference._written
    stated = closure._written if closure else {fact._key: fact for fact in facts if fact._key != ALWAYS}
    false: list[Fact] = []
    unsupported: list[Fact] = []
    if new := [key for key in stated if key not in source]:
        truth = reference._judge()
        for key in new:
            if not (answer := truth(key)):
                (unsupported if answer is None else false).append(stated[key])
    clashing = len(unsupported) > 1 and not reference.admits(unsupported)
    aside = false + unsupported if clashing else false

    lost = [] if len(stated) - len(new) == len(source) else [source[k] for k in source if k not in stated]
    # Facts of the source cannot bring back a lost one unless some follow from others.
    if lost and (len(new) > len(aside) or not reference._independent()):
        lost = _not_following(lost, stated, aside, closure, reference._limits)
    true = len(stated) - len(false) - len(unsupported)
    counts = Counts(len(source) - len(lost), len(lost), true, len(false), len(unsupported))
    return Sorted(counts, lost, false, unsupported, not aside)


def _not_following(
    facts: list[Fact], stated: dict[Key, Fact], aside: list[Fact], whole: Closure | None, limits: Limits
) -> list[Fact]:
    """Those of `facts` that do not follow from the stated ones, less those set aside."""
    if whole is not None and whole._consistent and not (aside and whole._symbols):
        truth = whole._judge()
        missing = [fact for fact in facts if not truth(fact._key)]
        if not aside or len(missing) == len(facts):  # What all of the code misses, a part of it misses.
            return missing
    dropped = {fact._key for fact in aside}
    truth = Closure([fact for key, fact in stated.items() if key not in dropped], limits)._judge()
    return [fact for fact in facts if not truth(fact._key)]
