"""What a prediction game, and a model that plays one, must offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from closurekit._plugins.contracts.interventions import Array, Rows


@dataclass(frozen=True, eq=False, kw_only=True)
class Question:
    """What a model is shown and what it must predict, in the data's own units."""

    inputs: Array
    """(rows, context columns), with `Rows.fill` in the hidden and the missing cells."""
    target: Array
    """(rows, target columns), or in a contrastive game (rows, candidates, columns), the true one first."""
    masked: Array | None = None
    """Which cells of `inputs` the game hid."""
    counted: Array | None = None
    """Which cells of `target` the loss applies to, or which picks, (rows, 1). None means all."""


class Encoding(Protocol):
    """The least that a model must offer."""

    def encode(self, inputs: Array) -> Array: ...


class Model(Protocol):
    """A trained model, in any framework. Its methods must be deterministic.

    Only `encode` is required. Without `log_prob` and its `unit`, the debt is the probe's own extra bits.
    It may also have `correct(question)`, true where its best guess is right and NaN where that has no
    meaning, and `own_loss(question)`, one number a row, if it was trained on something other than log-loss.
    If it makes its own targets, `own_target(question)` gives them, (rows, units), to be checked for collapse.
    """

    @property
    def unit(self) -> str:
        """Of `log_prob`: "nats" for natural logarithms, "bits" for base 2."""

    def encode(self, inputs: Array) -> Array:
        """The representation, (rows, units). This is where the encoder ends."""

    def log_prob(self, question: Question) -> Array:
        """The log-probability of each target cell, or in a contrastive game of each row's true candidate."""


@dataclass(frozen=True, kw_only=True)
class Training:
    """The capacities and the schedule that a contract asks for."""

    encoder_units: int
    decoder_units: int
    """The width of the decoder's hidden layer; 0 makes it linear."""
    epochs: int
    batch: int
    rate: float
    optimizer: Literal["sgd", "adam"]
    weight_scale: float | None = None
    """The standard deviation of the first weights. None leaves it to the game."""
    weight_decay: float = 0.0


class Game:
    """A pretext task. Set `name`, and implement `ask` and `train`.

    If the subclass is a dataclass, its fields are the options that a contract may set under `[game]`.
    Inputs always come from `shown` and targets from `rows`, so that hiding or moving a column of the
    inputs cannot touch what is predicted.
    """

    name: str
    version: str = "1"
    own_loss: str | None = None
    """The name of the training loss, if that is not log-loss."""
    two_views: bool = False
    """True if a question's target is made from `second`, and so may change with an intervention."""
    mixed_columns: bool = False
    """True if it handles categorical columns and missing cells. Otherwise such data is refused."""

    @property
    def readout(self) -> "Game":
        """The game that rivals play: this one, or one that asks the same and is trained on log-loss."""
        return self

    def context(self, rows: Rows) -> tuple[int, ...]:
        """The columns of `Question.inputs`. Raise InputError if the data does not suit the game."""
        return rows.visible

    def target(self, rows: Rows) -> tuple[int, ...]:
        """The columns that are predicted, which no intervention may change."""
        return rows.target

    def ask(self, rows: Rows, shown: Array, second: Array, rng: np.random.Generator) -> Question:
        """Pose the game on held-out rows. `second` is what another view shows, for games that have two.

        What is drawn from `rng` must not depend on `shown` or `second`: before and after get the same masks.
        """
        raise NotImplementedError

    def train(self, rows: Rows, shown: Array, training: Training, seeds: Sequence[int]) -> Sequence[Model]:
        """One model for each seed. A model must not depend on which other seeds are trained with it."""
        raise NotImplementedError
