"""The closure of a set of facts, held as classes so that its pairs are counted and never listed."""

from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations
from math import gcd

from closurekit._facts.equations import Fact, Key, Rational, divide
from closurekit._facts.limits import DEFAULT_LIMITS, Limits
from closurekit._facts.solver import ONE, Contradiction, Solution, Work, active_work, solve, substitute

Place = tuple[Hashable, Rational]
"""A name's class, and its offset within the class."""

_NO_SOLUTION = Solution({}, {})


def _is_pair(key: Key) -> bool:
    """Whether a fact is a value or a difference, and so is counted through the classes."""
    terms = key[0]
    return len(terms) == 1 or (len(terms) == 2 and terms[0][1] == -terms[1][1])


class Closure:
    """What a set of facts says: each fact as written, and each value and difference that they determine.

    >>> closure = Closure([Fact({"x": 1}, 2), Fact({"y": 1, "x": -1}, 3)])
    >>> closure.item_count, closure.values["y"]
    (3, Fraction(5, 1))

    Contradictory facts have an empty closure. Solving past `limits` raises an InputError.
    """

    __slots__ = ("_consistent", "_facts", "_limits", "_others", "_pairs", "_places", "_solution")

    def __init__(self, facts: Iterable[Fact], limits: Limits = DEFAULT_LIMITS) -> None:
        written = {fact._key: fact for fact in facts}
        written.pop(((), 0), None)
        self._facts = tuple(written.values())
        self._limits = limits
        try:
            self._solution, self._consistent = solve(written, limits), True
        except Contradiction:
            self._solution, self._consistent, written = _NO_SOLUTION, False, {}
        self._others = {key for key in written if not _is_pair(key)}
        self._places = _places(self._solution) if self._solution.forms else {}
        # Known values make one class together with zero.
        known = len(self._solution.values)
        self._pairs = known * (known + 1) // 2
        if self._places:
            self._pairs += _pairs_within(group for group, _ in self._places.values())

    @property
    def facts(self) -> tuple[Fact, ...]:
        """The facts as given, without repeats and tautologies."""
        return self._facts

    @property
    def consistent(self) -> bool:
        return self._consistent

    @property
    def names(self) -> tuple[str, ...]:
        """Every name in the facts, sorted."""
        return tuple(sorted({name for fact in self._facts for name, _ in fact.terms}))

    @property
    def values(self) -> dict[str, Fraction]:
        """A new dict of the names whose value is determined, sorted."""
        return {name: Fraction(value) for name, value in sorted(self._solution.values.items())}

    @property
    def item_count(self) -> int:
        return self._pairs + len(self._others)

    def items(self) -> Iterator[Fact]:
        """List the items: values, differences, then other facts. There are n²/2 for n related names."""
        known = sorted(self._solution.values.items())
        classes: dict[Hashable, list[tuple[str, Rational]]] = {None: known}
        for name, (group, offset) in sorted(self._places.items()):
            classes.setdefault(group, []).append((name, offset))
        for name, value in known:
            yield Fact({name: 1}, value)
        for members in classes.values():
            for (first, high), (second, low) in combinations(members, 2):
                yield Fact({first: 1, second: -1}, high - low)
        yield from (fact for fact in self._facts if fact._key in self._others)

    def entails(self, fact: Fact) -> bool:
        """Whether `fact` follows. Nothing follows from a contradiction, whose closure is empty."""
        return self._consistent and not self._unentailed([fact._key], active_work.get())

    def admits(self, facts: Iterable[Fact]) -> bool:
        """Whether `facts` can all be true together with these."""
        return self._consistent and self._admits(self._unentailed(fact._key for fact in facts))

    def agreement(self, other: "Closure") -> Fraction:
        """Shared items over all items of the two closures; 0 when both are empty."""
        shared = self._shared_pairs(other) + len(self._others & other._others)
        return Fraction(shared, self.item_count + other.item_count - shared or 1)

    def _unentailed(self, keys: Iterable[Key], work: Work | None = None) -> list[Key]:
        """For each fact that does not follow, what it adds, in terms of the free names."""
        work = work or Work(self._limits)
        rows = [row for key in keys if (row := substitute(key, self._solution, work))]
        return [(tuple((n, c) for n, c in row.items() if n), -row.get(ONE, 0)) for row in rows]

    def _admits(self, additions: list[Key]) -> bool:
        try:
            solve(additions, self._limits)
        except Contradiction:
            return False
        return True

    def _shared_pairs(self, other: "Closure") -> int:
        """Two names share a difference when both their classes and the shift of their offsets match."""
        mine, theirs = self._solution.values, other._solution.values
        if not self._places and not other._places:
            return _pairs_within(
                [0, *[value - theirs[name] for name, value in mine.items() if name in theirs]]
            )
        here, there = self._all_places(), other._all_places()
        return _pairs_within(
            (group, there[name][0], offset - there[name][1])
            for name, (group, offset) in here.items()
            if name in there
        )

    def _all_places(self) -> dict[str, Place]:
        return {
            ONE: (None, 0),
            **{n: (None, value) for n, value in self._solution.values.items()},
            **self._places,
        }

    def __repr__(self) -> str:
        return f"<Closure of {len(self._facts)} facts: {self.item_count} items>"


def _places(solution: Solution) -> dict[str, Place]:
    """Undetermined names are in one class when they depend on the free names in the same way."""
    classes: dict[Hashable, int] = {}
    places: dict[str, Place] = {}
    free = {column: ({column: 1}, 1) for row, _ in solution.forms.values() for column in row if column}
    for name, (row, denominator) in (solution.forms | free).items():
        slope = {column: entry for column, entry in row.items() if column}
        scale = gcd(denominator, *slope.values())
        key = (denominator // scale, *sorted((column, entry // scale) for column, entry in slope.items()))
        places[name] = (classes.setdefault(key, len(classes)), divide(row.get(ONE, 0), denominator))
    return places


def _pairs_within(groups: Iterable[Hashable]) -> int:
    """The sum of n(n-1)/2 over the groups: each member pairs with those that came before it."""
    sizes: dict[Hashable, int] = {}
    pairs = 0
    for group in groups:
        before = sizes.get(group, 0)
        sizes[group] = before + 1
        pairs += before
    return pairs
