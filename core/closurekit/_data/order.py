"""Pairing the elements of two lists as a text diff pairs lines: equal ones first, then the rest in order."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeAlias

from closurekit._data.cells import dotted, spelled, token
from closurekit._data.trees import Tree
from closurekit._facts.limits import LimitExceeded, Limits

Pairs: TypeAlias = list[tuple[int, int]]
Fields: TypeAlias = dict[Hashable, Hashable]
"""An element by field. One that is no object has the one field None."""

_EXACT = 25_000**2
"""The largest product of two lengths for which the most pairs are found without anchoring first."""
_BITS_IN_A_STEP = 256


class Pairer:
    """Pairs the lists of one code. With `loose`, a side has no types, so cells count as what they spell."""

    def __init__(self, limits: Limits, loose: bool) -> None:
        self._limits, self._loose, self._steps = limits, loose, 0

    def pair(self, source: Sequence[Tree], code: Sequence[Tree]) -> Pairs:
        """Places in the source and in the code, both rising."""
        if len(source) == len(code) == 1:
            return [(0, 0)]
        ours, theirs = list(map(self._fields, source)), list(map(self._fields, code))
        everything = range(len(ours)), range(len(theirs))
        rows = partial(self._equal, ours, theirs)
        equal = rows(*everything)
        if len({frozenset(row) for row in ours}) > 1:
            # A row equals any that only adds fields to it, so its own copy wins if that costs no pair.
            copies = self._equal(_whole(ours), _whole(theirs), *everything)
            equal = max(_filled(copies, *everything, rows), equal, key=len)
        return _filled(equal, *everything, lambda left, right: list(zip(left, right, strict=False)))

    def _fields(self, element: Tree) -> Fields:
        if not element or type(element) is not dict:
            return {None: self._frozen(element)}
        cells = dotted(element).items()
        return {key: self._frozen(node) for key, node in cells if not (self._loose and node in (None, ""))}

    def _frozen(self, node: Tree) -> Hashable:
        if node and type(node) is dict:
            return frozenset((key, self._frozen(child)) for key, child in node.items())
        if node and type(node) is list:
            return None, *map(self._frozen, node)
        return token(spelled(node, self._limits) if self._loose and type(node) is str else node)

    def _equal(self, ours: list[Fields], theirs: list[Fields], left: range, right: range) -> Pairs:
        """The most pairs of equal elements that keep both orders."""
        ends: Pairs = []
        while left and right and _alike(ours[left[0]], theirs[right[0]]):
            ends.append((left[0], right[0]))
            left, right = left[1:], right[1:]
        while left and right and _alike(ours[left[-1]], theirs[right[-1]]):
            ends.append((left[-1], right[-1]))
            left, right = left[:-1], right[:-1]
        search = partial(self._longest, ours, theirs)
        anchors = _anchors(ours, theirs, left, right) if len(left) * len(right) > _EXACT else []
        return sorted(ends + _filled(anchors, left, right, search))

    def _longest(self, ours: list[Fields], theirs: list[Fields], left: range, right: range) -> Pairs:
        """Hyyrö's longest common subsequence: each row of the usual table is the bits of one integer."""
        self._steps += len(left) * sum(len(theirs[place]) + 1 for place in right) // _BITS_IN_A_STEP
        if self._steps > self._limits.work:
            raise LimitExceeded(self._limits, "work")
        full = (1 << len(left)) - 1
        table = [full]
        for equal in _masks([ours[place] for place in left], [theirs[place] for place in right]):
            taken = table[-1] & equal
            table.append(((table[-1] + taken) | (table[-1] - taken)) & full)

        def longest(i: int, j: int) -> int:
            return i - (table[j] & ((1 << i) - 1)).bit_count()

        pairs: Pairs = []
        i, j = len(left), len(right)
        wanted = longest(i, j)
        while len(pairs) < wanted:
            rest = wanted - len(pairs)
            if _alike(ours[left[i - 1]], theirs[right[j - 1]]):
                i, j = i - 1, j - 1
                pairs.append((left[i], right[j]))
            elif longest(i - 1, j - 1) == rest:  # a changed element stays opposite what it replaced
                i, j = i - 1, j - 1
            elif table[j] >> (i - 1) & 1:
                i -= 1
            else:
                j -= 1
        return pairs[::-1]


def _alike(one: Fields, other: Fields) -> bool:
    """Whether they have a field in common, and agree on all such."""
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[field] == other[field] for field in shared)


def _whole(rows: list[Fields]) -> list[Fields]:
    return [{None: frozenset(row.items())} for row in rows]


def _masks(ours: list[Fields], theirs: list[Fields]) -> Iterator[int]:
    """For each of their elements, a bit for each of ours that is `_alike`."""
    places: dict[Hashable, list[int]] = {}
    for place, row in enumerate(ours):
        for field, value in row.items():
            places.setdefault((field,), []).append(place)
            places.setdefault((field, value), []).append(place)
    common: dict[Hashable, int] = {}  # keeping the masks of rare values too would take memory for nothing

    def mask(key: Hashable) -> int:
        if key in common:
            return common[key]
        bits = sum(1 << place for place in places.get(key, ()))
        return common.setdefault(key, bits) if len(places.get(key, ())) > 4 else bits

    for row in theirs:
        agree = differ = 0
        for field, value in row.items():
            equal = mask((field, value))
            agree |= equal
            differ |= mask((field,)) ^ equal
        yield agree & ~differ


def _anchors(ours: list[Fields], theirs: list[Fields], left: range, right: range) -> Pairs:
    """As in a patience diff: the longest rising run of the elements that occur once on each side."""
    sides = [(ours, left), (theirs, right)]
    shared = set.intersection(*({field for at in span for field in rows[at]} for rows, span in sides))
    once = []
    for rows, span in sides:
        marks = [frozenset(item for item in rows[at].items() if item[0] in shared) for at in span]
        counts = Counter(marks)
        once.append({mark: at for mark, at in zip(marks, span, strict=True) if mark and counts[mark] == 1})
    tops: Pairs = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((once[0][mark], at) for mark, at in once[1].items() if mark in once[0]):
        pile = bisect_left(tops, pair)
        before[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    run = tops[-1:]
    while run and (previous := before[run[-1]]):
        run.append(previous)
    return run[::-1]


def _filled(pairs: Pairs, left: range, right: range, fill: Callable[[range, range], Pairs]) -> Pairs:
    """The pairs, with those that `fill` makes of each stretch between two of them."""
    filled: Pairs = []
    for (i, j), (p, q) in pairwise([(left.start - 1, right.start - 1), *pairs, (left.stop, right.stop)]):
        if p - i > 1 and q - j > 1:
            filled += fill(range(i + 1, p), range(j + 1, q))
        filled.append((p, q))
    return filled[:-1]
