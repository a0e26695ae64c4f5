"""The synthetic data sets, whose Bayes floor is known.

Each is a mixture: a row draws a hidden state, and then every bit on its own. One sampler and one
posterior therefore serve both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from closurekit._audit.contract import Horizon, RegimeBits
from closurekit._audit.data.tables import check_size
from closurekit._plugins.contracts.interventions import Array

DECISION = "regime"


@dataclass(frozen=True, eq=False)
class Mixture:
    names: tuple[str, ...]
    weights: Array
    """(states,)."""
    regimes: Array
    """(states,)."""
    chances: Array
    """That a bit is 1, (states, columns)."""

    def sample(self, rows: int, rng: np.random.Generator) -> dict[str, Array]:
        check_size("the generated data", rows * len(self.names))
        states = rng.choice(len(self.weights), size=rows, p=self.weights)
        bits = rng.random((rows, len(self.names))) < self.chances[states]
        return dict(zip(self.names, bits.T, strict=True)) | {DECISION: self.regimes[states]}

    def predict(self, context: Sequence[str], inputs: Array, target: Sequence[str]) -> Array:
        """Each target bit's probability of 1, given those `inputs` that are 0 or 1. Others are hidden."""
        chances = self.chances[:, [self.names.index(name) for name in context]]
        logs = _log(self.weights) + (inputs == 1) @ _log(chances).T + (inputs == 0) @ _log(1 - chances).T
        posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        predicted: Array = posterior @ self.chances[:, [self.names.index(name) for name in target]]
        for place, name in enumerate(target):
            if name in context:
                seen = inputs[:, context.index(name)]
                predicted[:, place] = np.where(np.isin(seen, (0, 1)), seen, predicted[:, place])
        return predicted


def _log(chances: Array) -> Array:
    """Finite at 0, since a matrix product would make NaN of 0 times infinity."""
    logs: Array = np.log(np.maximum(chances, 1e-300))
    return logs


def mixture(data: RegimeBits | Horizon) -> Mixture:
    if isinstance(data, RegimeBits):
        return regime_bits(data.core_bits, data.core_chance, data.shortcut_agreement)
    weights, regimes, chances = [], [], []
    for regime, *start in product((0, 1), repeat=5):
        repeats = [data.repeat_chance if a == b else 1 - data.repeat_chance for a, b in pairwise(start)]
        later = [regime or step % 2 for step in range(data.steps - 4)]
        weights.append(math.prod(repeats) / 4)
        regimes.append(regime)
        chances.append([data.cue_agreement if regime else 1 - data.cue_agreement, *start, *later])
    names = ("cue", *(f"x{step + 1}" for step in range(data.steps)))
    return Mixture(names, np.array(weights), np.array(regimes), np.array(chances))


def regime_bits(core_bits: int, core_chance: float, shortcut_agreement: float) -> Mixture:
    names = (*(f"x{bit + 1}" for bit in range(core_bits)), "shortcut")
    high = np.array([core_chance] * core_bits + [shortcut_agreement])
    return Mixture(names, np.array([0.5, 0.5]), np.array([0, 1]), np.stack([1 - high, high]))


def masked_bit_floor(core_bits: int, core_chance: float, agreement: float, mask_rate: float) -> float:
    """The entropy in bits of a masked core bit of `regime_bits`, given the shortcut and the unmasked bits.

    It is exact: the bits that show matter only through the lead of ones over zeros.
    """
    one, zero = (1 - mask_rate) * core_chance, (1 - mask_rate) * (1 - core_chance)
    leads = np.ones(1)
    for _ in range(core_bits - 1):
        leads = np.convolve(leads, [zero, mask_rate, one])
    high = np.outer(leads, [1 - agreement, agreement]) / 2
    low = high[::-1, ::-1]
    ones = high * core_chance + low * (1 - core_chance)
    zeros = high * (1 - core_chance) + low * core_chance
    nats = (high + low) * _log(high + low) - ones * _log(ones) - zeros * _log(zeros)
    return float(nats.sum() / math.log(2))
