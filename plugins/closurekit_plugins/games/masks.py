"""Which cells a game hides."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from closurekit.audit import Array, Rows
from closurekit_plugins.games.descent import Streams

Count: TypeAlias = Annotated[int, Field(ge=1, le=4096)]


def coins(probability: float, shape: tuple[int, int], streams: Streams) -> Array:
    """Booleans, (models, *shape), true with `probability` to the nearest 1/65536."""
    size = shape[0] * shape[1]
    # Four coins from each 64 random bits: drawing floats would take a quarter of a training step.
    words = np.array([rng.bit_generator.random_raw(-(-size // 4)) for rng in streams])
    tosses = words.view(np.uint16)[:, :size] < round(probability * 65536)
    return tosses.reshape(len(streams), *shape)


@dataclass(frozen=True, kw_only=True)
class Masking:
    """The options of every game that masks."""

    mask_rate: Annotated[float, Field(gt=0, le=1)] = 0.5
    mask: Literal["positions", "spans"] = "positions"
    span: Count = 4


class Masks:
    """Hides target cells at random. Other columns always show, and unseen targets never do."""

    def __init__(self, options: Masking, rows: Rows) -> None:
        self.options, self.target = options, list(rows.target)
        self.width = rows.values.shape[1]
        self.spared = sorted(set(range(self.width)) - set(rows.target))
        self.unseen = sorted(set(rows.target) - set(rows.visible))

    def draw(self, count: int, streams: Streams) -> Array:
        """(models, count, all columns)."""
        if self.options.mask == "spans":
            masked = np.zeros((len(streams), count, self.width), bool)
            masked[..., self.target] = self._spans(count, streams)
        else:
            masked = coins(self.options.mask_rate, (count, self.width), streams)
            masked[..., self.spared] = False
        if self.unseen:
            masked[..., self.unseen] = True
        return masked

    def _spans(self, count: int, streams: Streams) -> Array:
        """Blocks of `span` cells, cut from a random start so that every cell has the same probability."""
        span, cells = self.options.span, len(self.target)
        starts = np.stack([rng.integers(span, size=(count, 1)) for rng in streams])
        blocks = coins(self.options.mask_rate, (count, cells // span + 2), streams)
        return np.take_along_axis(blocks, (starts + np.arange(cells)) // span, axis=-1)
