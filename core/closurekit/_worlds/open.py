"""Worlds of the kind `open`: relations that leave most values undetermined."""

from collections.abc import Sequence
from random import Random

from closurekit._facts.closure import Closure
from closurekit._facts.equations import Fact
from closurekit._worlds.quantities import Quantity, any_quantities, facts_of, split_of
from closurekit._worlds.sampling import pick, sample, shuffled


def draw_open(size: int, depth: int, split: str, rng: Random) -> list[Quantity]:
    """Quantities that belong to `split`, of which at most a third get a stated value."""
    while True:
        quantities = any_quantities(size, depth, rng)
        stated = [quantities[place] for place in _stated(quantities)]
        # The hidden values play no part in the split, since the same facts hold for many of them.
        shapes = [f"{sorted(one.parents.values())}{abs(one.constant)}" for one in stated]
        if 3 * sum(not one.parents for one in stated) <= size and split_of(shapes) == split:
            return quantities


def open_facts(quantities: Sequence[Quantity], names: Sequence[str]) -> list[Fact]:
    facts = facts_of(quantities, names)
    return [facts[place] for place in _stated(quantities)]


def _stated(quantities: Sequence[Quantity]) -> list[int]:
    """Every relation, and only those values that no relation builds on."""
    used = {parent for quantity in quantities for parent in quantity.parents}
    return [place for place, quantity in enumerate(quantities) if quantity.parents or place not in used]


def implied_facts(facts: Sequence[Fact], count: int, rng: Random) -> list[Fact]:
    """`count` items of the closure: differences that are not yet stated, and then facts said again."""
    implied = set(Closure(facts).items()) - set(facts)
    unstated = sorted((item for item in implied if item.constant > 1), key=lambda item: item.terms)
    chosen = sample(rng, unstated, min(count, len(unstated)))
    told = [Fact(dict(item.terms), item.constant, pick(rng, item.names)) for item in chosen]
    again = shuffled(rng, facts)
    return told + [again[place % len(again)] for place in range(count - len(told))]
