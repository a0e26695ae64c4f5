"""What an encoder must offer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from closurekit._affine.facts import Fact
from closurekit._contracts.formats import Format
from closurekit._contracts.worlds import World


@dataclass(frozen=True, kw_only=True)
class Request:
    """A call for one fresh code: one world, in one format, under one allowance."""

    world: World
    facts: tuple[Fact, ...]
    """The world's core facts, decoded."""
    format: Format
    unit: str
    measure: Callable[[str], int]
    """Counts a text in `unit`."""
    ratio: Fraction
    allowance: int
    seed: int = 0
    worlds: Sequence[World] = field(default=(), repr=False)
    """Every world in the run, this one included."""


@dataclass(frozen=True)
class Reply:
    """What came of a request. With `error` set the request failed, and there is no code to score."""

    code: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    """More fields for the code's row, such as why a model stopped."""
    error: str | None = None


class Encoder:
    """Writes codes for worlds. Set `name`, and implement `encode`."""

    name: str
    version: str = "1"
    rule_based: bool = True
    """True for an encoder that needs no model and no options; `bench` runs all such encoders."""

    def encode(self, request: Request) -> str:
        raise NotImplementedError

    def encode_many(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Reply]]:
        """Answer each request, in any order. Override this to batch them or to run them concurrently."""
        for request in requests:
            yield request, Reply(self.encode(request))

    def resolve(self, name: str, **options: Any) -> "Encoder | None":
        """The encoder that `name` asks for, or None. A family such as `vendor:MODEL` overrides this."""
        return self if name == self.name else None

    def settings(self) -> Mapping[str, Any]:
        """All that decides the codes besides name, version and request, as JSON. Never a key."""
        return {}
