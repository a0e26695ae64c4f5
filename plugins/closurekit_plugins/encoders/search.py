"""A good subset of the facts of a world that is too large to try them all."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from heapq import heapify, heappop, heappush
from typing import TypeAlias

from closurekit.sdk import Closure, Fact

Subset: TypeAlias = tuple[int, ...]
"""Places in the world's facts, ascending."""

STEPS = 6_000
"""How many facts the climb may handle, summed over the subsets that it tries."""


def worth_of(facts: Sequence[Fact], metric: str, subset: Subset) -> int:
    """A subset says only what the world does, so its items, or the facts that follow, decide its score."""
    closure = Closure(facts[place] for place in subset)
    if metric == "closure":
        return closure.item_count
    # A fact with a name that the subset lacks cannot follow from it.
    names, chosen = set(closure.names), set(subset)
    others = (
        fact for place, fact in enumerate(facts) if place not in chosen and names.issuperset(fact.names)
    )
    return len(subset) + sum(map(closure.entails, others))


def search(facts: Sequence[Fact], size: Callable[[Subset], float], allowance: float, metric: str) -> Subset:
    """Start from as much as fits of a few promising orders, then add or swap facts while that helps."""
    worth = partial(worth_of, facts, metric)

    def start(order: Sequence[int]) -> Subset:
        count = bisect_right(
            range(1, len(order) + 1), allowance, key=lambda n: size(tuple(sorted(order[:n])))
        )
        return tuple(sorted(order[:count]))

    costs = [size((place,)) for place in range(len(facts))]
    grounded = _grounded_order(facts, costs)
    cheapest = sorted(range(len(facts)), key=costs.__getitem__)
    best = max(map(start, (grounded, cheapest, range(len(facts)))), key=worth)

    # At equal worth a shorter code is a step forward too, as it may make room for another fact.
    record, steps, moves = (worth(best), -size(best)), STEPS, _moves(best, grounded)
    while steps > 0 and (subset := next(moves, None)):
        steps -= len(subset)
        if size(subset) <= allowance and (result := (worth(subset), -size(subset))) > record:
            best, record, moves = subset, result, _moves(subset, grounded)
    return best


def _grounded_order(facts: Sequence[Fact], costs: Sequence[float]) -> list[int]:
    """Always the cheapest fact with the fewest new names, so that each tends to determine one more value."""
    unknown = [len(fact.terms) for fact in facts]
    holders = defaultdict(list)
    for place, fact in enumerate(facts):
        for name in fact.names:
            holders[name].append(place)
    queue = [(unknown[place], costs[place], place) for place in range(len(facts))]
    heapify(queue)
    order: dict[int, None] = {}
    while queue:
        *_, place = heappop(queue)
        if place not in order:
            order[place] = None
            for other in (other for name in facts[place].names for other in holders.pop(name, ())):
                unknown[other] -= 1
                heappush(queue, (unknown[other], costs[other], other))
    return list(order)


def _moves(subset: Subset, order: list[int]) -> Iterator[Subset]:
    """The subset with one fact added, then with one swapped, the most promising first."""
    kept = set(subset)
    inside, outside = [p for p in reversed(order) if p in kept], [p for p in order if p not in kept]
    for added in outside:
        yield tuple(sorted({*kept, added}))
    for dropped in inside:
        for added in outside:
            yield tuple(sorted({*kept, added} - {dropped}))
