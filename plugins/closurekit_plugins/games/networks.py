"""Small tanh networks and their gradients, many at a time.

Every array has a leading axis of models: inputs are (models, rows, columns), a layer's weights
(models, inputs, outputs). One NumPy call then serves all models, which is where the speed comes from.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from closurekit.audit import Array, Rows, Training
from closurekit_plugins.games.slots import Slots

Weights: TypeAlias = dict[str, Array]

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Scaling:
    """Takes some columns to the networks' units, in which a hidden or missing cell is 0."""

    fill: Array
    scale: Array
    slots: Slots

    @classmethod
    def of(cls, rows: Rows, columns: Sequence[int]) -> "Scaling":
        return cls(rows.fill[list(columns)], rows.scale[list(columns)], Slots(rows, columns))

    def __call__(self, cells: Array) -> Array:
        centred: Array = cells - self.fill
        centred /= self.scale
        centred[np.isnan(centred)] = 0
        return centred


def centre(rows: Rows, values: Array) -> Array:
    """A whole table in the networks' units, ready for training."""
    return np.ascontiguousarray(Scaling.of(rows, range(len(rows.fill)))(values), dtype=np.float32)


def in_blocks(work: Callable[..., Array], slots: int, *tables: Array) -> Array:
    """Apply `work` to a stretch of rows at a time, so that no long table is ever widened whole."""
    step = max(_CELLS_AT_ONCE // slots, 1)
    starts = range(0, len(tables[0]), step)
    return np.concatenate([work(*(table[start : start + step] for table in tables)) for start in starts])


def new_layer(name: str, inputs: int, outputs: int, training: Training, rng: np.random.Generator) -> Weights:
    scale = training.weight_scale or 0.5 * inputs**-0.5
    return {name: rng.normal(0, scale, (inputs, outputs)), f"{name} bias": np.zeros((1, outputs))}


def new_decoder(name: str, outputs: int, training: Training, rng: np.random.Generator) -> Weights:
    if not training.decoder_units:
        return new_layer(name, training.encoder_units, outputs, training, rng)
    hidden = new_layer(f"{name} hidden", training.encoder_units, training.decoder_units, training, rng)
    return hidden | new_layer(name, training.decoder_units, outputs, training, rng)


def linear(weights: Weights, name: str, inputs: Array) -> Array:
    outputs: Array = inputs @ weights[name]
    bias = weights[f"{name} bias"]
    # Broadcasting would run one short loop for each row.
    outputs += bias.repeat(inputs.shape[1], axis=1) if bias.ndim == 3 else bias
    return outputs


def squash(weights: Weights, name: str, inputs: Array) -> Array:
    outputs = linear(weights, name, inputs)
    np.tanh(outputs, out=outputs)
    return outputs


def linear_gradients(name: str, inputs: Array, slope: Array) -> Weights:
    """`slope` is the loss's derivative by the layer's outputs, here and below."""
    ones = np.ones((1, slope.shape[-2]), slope.dtype)  # a product sums short rows faster than `sum`
    return {name: inputs.mT @ slope, f"{name} bias": ones @ slope}


def squash_gradients(name: str, inputs: Array, outputs: Array, slope: Array) -> Weights:
    return linear_gradients(name, inputs, slope * (1 - outputs * outputs))


def decode(weights: Weights, name: str, code: Array) -> tuple[Array, Array]:
    """The decoder's outputs, and what its last layer read."""
    hidden = squash(weights, f"{name} hidden", code) if f"{name} hidden" in weights else code
    return linear(weights, name, hidden), hidden


def decoder_gradients(
    weights: Weights, name: str, code: Array, hidden: Array, slope: Array
) -> tuple[Weights, Array]:
    """The decoder's gradients, and the loss's derivative by `code`."""
    gradients = linear_gradients(name, hidden, slope)
    slope = slope @ np.ascontiguousarray(weights[name].mT)
    if f"{name} hidden" in weights:
        slope *= 1 - hidden * hidden
        gradients |= linear_gradients(f"{name} hidden", code, slope)
        slope = slope @ np.ascontiguousarray(weights[f"{name} hidden"].mT)
    return gradients, slope


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    logs: Array = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return logs


@dataclass(frozen=True)
class Network:
    """One trained model. Its weights have no axis of models."""

    weights: Weights
    scaling: Scaling
    unit = "nats"

    def encode(self, inputs: Array) -> Array:
        def code(cells: Array) -> Array:
            return squash(self.weights, "encoder", self.scaling.slots.read(self.scaling(cells)))

        return in_blocks(code, self.scaling.slots.width * math.prod(inputs.shape[1:-1]), inputs)
