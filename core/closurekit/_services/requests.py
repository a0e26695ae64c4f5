"""From worlds to an encoder's requests, and from its replies to the rows of a codes file."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from closurekit._affine.facts import Fact
from closurekit._budgets.allowance import DEFAULT_RATIOS, Ratio, allowance, exact_ratio
from closurekit._codes.reference import read_reference
from closurekit._contracts.encoders import Encoder, Reply, Request
from closurekit._contracts.formats import Format
from closurekit._contracts.tokenizers import Tokenizer
from closurekit._contracts.worlds import World
from closurekit._errors import InputError


def core_facts(world: World) -> tuple[Fact, ...]:
    try:
        return tuple(read_reference(world.facts).facts)
    except InputError as error:
        raise InputError(f"world {world.id}: {error}") from error


def requests_for(
    worlds: Sequence[World],
    format: Format,
    tokenizer: Tokenizer,
    ratios: Iterable[Ratio] = DEFAULT_RATIOS,
    seed: int = 0,
) -> Iterator[Request]:
    """One request for each world at each distinct ratio, world by world."""
    grid = list(dict.fromkeys(map(exact_ratio, ratios)))
    for world in worlds:
        facts, core_size = core_facts(world), tokenizer.count(world.core)
        for ratio in grid:
            yield Request(
                world=world,
                facts=facts,
                format=format,
                unit=tokenizer.name,
                measure=tokenizer.count,
                ratio=ratio,
                allowance=allowance(ratio, core_size),
                seed=seed,
                worlds=worlds,
            )


def stored_ratio(ratio: Fraction) -> float | str:
    """A ratio as JSON that reads back exactly: 0.6, but "1/3"."""
    return float(ratio) if Fraction(str(float(ratio))) == ratio else str(ratio)


def cell_row(request: Request) -> dict[str, Any]:
    """The fields that place a request's code in an evaluation."""
    return {
        "world": request.world.id,
        "format": request.format.name,
        "unit": request.unit,
        "ratio": stored_ratio(request.ratio),
        "seed": request.seed,
    }


def code_row(request: Request, reply: Reply, encoder: Encoder, system: str | None = None) -> dict[str, Any]:
    """A row of a codes file. `system` defaults to the encoder's name. A failed request has no row."""
    if reply.error is not None:
        raise InputError(f"{encoder.name} wrote no code for world {request.world.id}: {reply.error}")
    row = {
        "world": request.world.id,
        "system": system or encoder.name,
        **cell_row(request),
        "code": reply.code,
    }
    return row | {key: value for key, value in reply.details.items() if key not in row}
