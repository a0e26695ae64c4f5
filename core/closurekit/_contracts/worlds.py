"""A world, and the plugins that act on one: encoders and world interventions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any



@dataclass(frozen=True, kw_only=True)
class World:
    """A source text with the facts that it states: one row of a worlds file."""

    id: str
    source: str
    facts: tuple[str, ...]
    """The core facts, in the `affine` language."""
    core: str
    """The source without its redundant sentences. Allowances are shares of its size."""
    goal: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The row's other fields."""
