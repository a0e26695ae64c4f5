"""A worker's solved references."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from closurekit._facts.closure import Closure
from closurekit._facts.equations import Fact
from closurekit._facts.limits import Limits
from closurekit._plugins.contracts.worlds import World
from closurekit._scoring.decode import Decoded, decode
from closurekit._scoring.reference import language_format, world_reference

# A solved fact takes about 750 bytes, and every worker keeps its own.
_FACTS_KEPT = 80_000


@dataclass(frozen=True, slots=True)
class Reference:
    """All that scoring needs of one world."""

    decoded: Decoded
    closure: Closure
    superseded: tuple[Fact, ...]
    kinds: dict[str, int]
    """How many of the facts are of each kind."""
    warning: str | None
    core_sizes: dict[str, int] = field(default_factory=dict)
    """By unit, as they are measured."""
    unspelled: set[str] = field(default_factory=set)
    """The units that cannot spell all of the core."""


def solved(world: World, limits: Limits, *, strict: bool = False) -> Reference:
    """Raises InputError for a reference that cannot be used."""
    warnings: list[str] = []
    decoded = world_reference(world, limits, strict=strict, warn=warnings.append)
    assert decoded.closure is not None
    superseded = []
    listed = world.extra.get("superseded") or []
    for text in listed if isinstance(listed, list | tuple) else [listed]:
        facts = decode(str(text), language_format(world.language), limits=limits).facts
        if not facts and world.language == "facts":  # elsewhere it may be a field of the user's own
            warnings.append(f"`superseded` holds {str(text)[:60]!r}, which is no fact and was passed over")
        superseded += facts
    kinds = dict(Counter(fact.kind for fact in decoded.closure.facts))
    return Reference(decoded, decoded.closure, tuple(superseded), kinds, next(iter(warnings), None))


class References:
    """Keeps the first references for the whole run, and of those that would fill the memory, the latest."""

    def __init__(self, limits: Limits, *, strict: bool) -> None:
        self._kept: dict[str, Reference] = {}
        self._room = _FACTS_KEPT
        self._latest = lru_cache(256)(lambda world: solved(world, limits, strict=strict))

    def get(self, world: World) -> Reference:
        if reference := self._kept.get(world.id):
            return reference
        reference = self._latest(world)
        if self._room > 0:
            self._kept[world.id] = reference
            self._room -= len(reference.decoded.facts) + len(reference.superseded)
        return reference
