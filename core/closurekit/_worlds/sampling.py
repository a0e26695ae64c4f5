"""Random choices made from `random()` alone, the one method whose stream Python promises to keep."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


def pick(rng: Random, options: Sequence[T]) -> T:
    return options[int(rng.random() * len(options))]


def sample(rng: Random, options: Iterable[T], count: int) -> list[T]:
    """`count` of the options, none twice, in random order."""
    pool = list(options)
    return [pool.pop(int(rng.random() * len(pool))) for _ in range(count)]


def shuffled(rng: Random, items: Sequence[T]) -> list[T]:
    return sample(rng, items, len(items))
