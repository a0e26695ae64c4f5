"""The arithmetic of a world, before it has names or words."""

from collections.abc import Sequence
from hashlib import sha256
from random import Random
from typing import NamedTuple

from closurekit._facts.equations import Fact
from closurekit._worlds.sampling import pick

SPLITS = ("train", "dev", "test")

_LARGEST = 999
_VALUES, _OFFSETS, _FACTORS = range(2, 41), range(2, 13), range(2, 6)
_LINKS = ("more", "more", "fewer", "fewer", "multiple", "multiple", "multiple", "sum", "sum")


class Quantity(NamedTuple):
    """A multiple of each of some earlier quantities, plus a constant."""

    parents: dict[int, int]
    constant: int
    value: int
    depth: int


def draw_quantities(size: int, depth: int, split: str, rng: Random) -> list[Quantity]:
    """Quantities that belong to `split`. The first `depth + 1` form a chain, and no chain is longer."""
    while True:
        quantities = any_quantities(size, depth, rng)
        if split_of([quantity.value for quantity in quantities]) == split:
            return quantities


def any_quantities(size: int, depth: int, rng: Random) -> list[Quantity]:
    quantities = [_given(rng)]
    while len(quantities) < size:
        quantities.append(_next(quantities, depth, rng))
    return quantities


def split_of(values: Sequence[int] | Sequence[str]) -> str:
    """The one split that may hold a world with these values.

    Names, wordings, seeds and options play no part, so not even a renamed copy can reach another split.
    """
    digest = sha256(" ".join(map(str, sorted(values))).encode()).digest()
    return SPLITS[int.from_bytes(digest) % len(SPLITS)]


def facts_of(quantities: Sequence[Quantity], names: Sequence[str]) -> list[Fact]:
    return [
        Fact({name: 1, **{names[place]: -factor for place, factor in parents.items()}}, constant, name)
        for name, (parents, constant, _, _) in zip(names, quantities, strict=True)
    ]


def _given(rng: Random) -> Quantity:
    value = pick(rng, _VALUES)
    return Quantity({}, value, value, 0)


def _next(earlier: list[Quantity], depth: int, rng: Random) -> Quantity:
    shallow = [place for place, quantity in enumerate(earlier) if quantity.depth < depth]
    in_chain = len(earlier) <= depth
    if not in_chain and (not shallow or rng.random() < 0.45):
        return _given(rng)
    while True:  # an offset in one direction or the other is always in range
        parent = len(earlier) - 1 if in_chain else pick(rng, shallow)
        parents, constant = _link(parent, shallow, rng)
        value = constant + sum(factor * earlier[place].value for place, factor in parents.items())
        # Asking for 2 or more keeps every noun plural.
        if 2 <= value <= _LARGEST:
            return Quantity(parents, constant, value, 1 + max(earlier[place].depth for place in parents))


def _link(parent: int, shallow: list[int], rng: Random) -> tuple[dict[int, int], int]:
    kind = pick(rng, _LINKS)
    if kind == "sum" and len(shallow) > 1:
        return {parent: 1, pick(rng, [place for place in shallow if place != parent]): 1}, 0
    if kind in ("more", "fewer"):
        return {parent: 1}, pick(rng, _OFFSETS) * (1 if kind == "more" else -1)
    return {parent: pick(rng, _FACTORS)}, 0
