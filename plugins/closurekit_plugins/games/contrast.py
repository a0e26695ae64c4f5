"""What the two contrastive games share: picking the true candidate, which comes first."""

from dataclasses import dataclass

import numpy as np

from closurekit import InputError
from closurekit.audit import Array, Question, Training
from closurekit_plugins.games.networks import Network, log_softmax

MAX_CANDIDATE_CELLS = 30_000_000


def check_room(rows: int, negatives: int, columns: int) -> None:
    if rows * (negatives + 1) * columns > MAX_CANDIDATE_CELLS:
        raise InputError(
            f"{rows:,} held-out rows of {columns:,} columns with {negatives} negatives each are over "
            f"the limit of {MAX_CANDIDATE_CELLS:,} cells; lower game.negatives or data.test_rows"
        )


def key_units(training: Training) -> int:
    """The width of the space in which candidates are compared. The encoder stays the bottleneck."""
    return max(training.encoder_units, 4)


def others(own: Array, among: Array | int, count: int, rng: np.random.Generator) -> Array:
    """For each place in `own`, `count` other places below `among`, (places, count)."""
    sizes = np.reshape(among, (-1, 1))
    hops = 1 + (rng.random((len(own), count)) * (sizes - 1)).astype(int)
    places: Array = (own[:, None] + hops) % sizes
    return places


@dataclass(frozen=True)
class Picker(Network):
    def scores(self, question: Question) -> Array:
        """(rows, candidates)."""
        raise NotImplementedError

    def log_prob(self, question: Question) -> Array:
        return log_softmax(self.scores(question))[:, 0]

    def correct(self, question: Question) -> Array:
        """Equal candidates share the credit, or coming first would win every tie."""
        scores = self.scores(question)
        best = scores >= scores.max(axis=1, keepdims=True) - 1e-9
        credit: Array = best[:, 0] / best.sum(axis=1)
        return credit
