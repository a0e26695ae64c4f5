"""Predicting cells: a Bernoulli for a binary column, a Gaussian for a real one."""

from dataclasses import dataclass, replace

import numpy as np

from closurekit.audit import Array, Question, Rows, Training
from closurekit_plugins.games import networks
from closurekit_plugins.games.descent import Batch, Objective
from closurekit_plugins.games.networks import Network, Scaling, Weights

LEAST_VARIANCE = 0.01
"""As a share of a column's own variance. Without it a perfect fit would earn infinitely many bits."""


class CellObjective(Objective):
    """Log-loss over the counted cells. A batch is (inputs, centred targets, 1 where counted)."""

    def __init__(self, inputs: int, binary: Array, *, frozen: bool = False) -> None:
        self.inputs, self.binary, self.frozen = inputs, binary, frozen
        self.all_binary = bool(binary.all())

    def initial(self, training: Training, rng: np.random.Generator) -> Weights:
        encoder = networks.new_layer("encoder", self.inputs, training.encoder_units, training, rng)
        return encoder | networks.new_decoder("decoder", len(self.binary), training, rng)

    def gradients(self, weights: Weights, batch: Batch) -> Weights:
        inputs, targets, counted = batch
        code = networks.squash(weights, "encoder", inputs)
        outputs, hidden = networks.decode(weights, "decoder", code)
        slope = self._expected(outputs)
        slope -= targets
        slope *= counted
        gradients, slope = networks.decoder_gradients(weights, "decoder", code, hidden, slope)
        if not self.frozen:
            gradients |= networks.squash_gradients("encoder", inputs, code, slope)
        flat = counted.reshape(len(counted), -1)
        cells = np.maximum(np.vecdot(flat, flat), 1)[:, None, None]
        return {name: gradient / cells for name, gradient in gradients.items()}

    def _expected(self, outputs: Array) -> Array:
        """Each cell's centred mean. For a bit, sigmoid(x) - 1/2 is tanh(x/2)/2, which cannot overflow."""
        bits: Array = np.multiply(outputs, 0.5, out=outputs if self.all_binary else None)
        np.tanh(bits, out=bits)
        bits *= 0.5
        return bits if self.all_binary else np.where(self.binary, bits, outputs)


@dataclass(frozen=True)
class CellModel(Network):
    target: Scaling
    binary: Array
    variance: Array
    """Of a real column around its prediction, in the networks' units."""

    def outputs(self, question: Question) -> Array:
        return networks.decode(self.weights, "decoder", self.encode(question.inputs))[0]

    def log_prob(self, question: Question) -> Array:
        outputs = self.outputs(question)
        bernoulli = question.target * outputs - np.logaddexp(0, outputs)
        misses = (self.target(question.target) - outputs) ** 2 / self.variance
        gaussian = -0.5 * (misses + np.log(2 * np.pi * self.variance)) - np.log(self.target.scale)
        logs: Array = np.where(self.binary, bernoulli, gaussian)
        return logs

    def correct(self, question: Question) -> Array:
        hits: Array = (self.outputs(question) > 0) == (question.target > 0.5)
        return np.where(self.binary, hits, np.nan)


def sample(rows: Rows, shown: Array, rng: np.random.Generator) -> tuple[Rows, Array, Array]:
    """Enough training rows to fit a variance on, as the first arguments of `Game.ask`."""
    some = rng.permutation(len(shown))[:4096]
    return replace(rows, values=rows.values[some], decision=rows.decision[some]), shown[some], shown[some]


def cell_model(
    weights: Weights, rows: Rows, context: tuple[int, ...], target: tuple[int, ...], practice: Question
) -> CellModel:
    """A trained network, with each real column's variance fitted to its errors on `practice`."""
    scalings = Scaling.of(rows, context), Scaling.of(rows, target)
    model = CellModel(weights, *scalings, rows.binary[list(target)], np.ones(len(target)))
    cells = model.target(practice.target)
    counted = np.ones(cells.shape) if practice.counted is None else practice.counted
    with np.errstate(all="ignore"):
        errors = ((cells - model.outputs(practice)) ** 2 * counted).sum(axis=0)
    variance = np.maximum((errors + 1) / (counted.sum(axis=0) + 1), LEAST_VARIANCE)
    # A column of counts is known only to its smallest step. Without that allowance, a column that is
    # nearly always 0 would charge thousands of bits for one stray value, and drown the debt in noise.
    gaps = np.diff(np.sort(cells, axis=0), axis=0)
    step = np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    variance = np.maximum(variance, np.where(np.isfinite(step), step**2 / 12, 1))
    return replace(model, variance=variance)
