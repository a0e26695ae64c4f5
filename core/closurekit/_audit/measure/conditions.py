"""Asking the same rows the same questions, before and after each intervention."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from closurekit._audit.contract import EncoderSettings, Probing
from closurekit._audit.data.dataset import Dataset
from closurekit._audit.measure import probe, row_scores
from closurekit._audit.measure.representation import cka, counted_gap, outline, spread
from closurekit._audit.measure.row_scores import RowScores
from closurekit._audit.settings import shown
from closurekit._errors import InputError, PluginError
from closurekit._plugins.contracts.games import Game, Model, Question
from closurekit._plugins.contracts.interventions import Array, Intervention, Rows


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Each purpose has its own randomness, so that adding an intervention or a model changes no other."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode(errors="replace"))])


def under_policy(rows: Rows, policy: str) -> Array:
    """The values that a policy lets the encoder see."""
    hidden = policy == "counterfactual_mask"
    return (rows.with_shortcut(rows.fill[list(rows.shortcut)]) if hidden else rows).values


def pose(game: Game, rows: Rows, first: Array, second: Array, seed: int) -> Question:
    """One seed gives the same masks and negatives, whatever is shown."""
    question = game.ask(rows, first, second, stream(seed, "questions"))
    if not row_scores.counted_cells(question).any():
        raise InputError("the game asks about no cell of the held-out rows; raise its mask rate")
    return question


def intervene(data: Dataset, game: Game, label: str, how: Intervention, rng: np.random.Generator) -> Rows:
    """The held-out rows after an intervention, which is refused if it moves the target or the decision."""
    rows = data.test
    moved = how.apply(rows, rng)
    refused = f"the intervention {shown(label)} is refused:"
    if not isinstance(moved, Rows) or moved.values.shape != rows.values.shape:
        raise InputError(f"{refused} it must return Rows of the same shape")
    if not np.isfinite(moved.values).all():
        raise InputError(f"{refused} it writes NaN or infinity")
    if not np.array_equal(moved.decision, rows.decision):
        raise InputError(f"{refused} it changes the decision")
    changed = (moved.values != rows.values).any(axis=0)
    if touched := data.named(column for column in game.target(rows) if changed[column]):
        raise InputError(f"{refused} it changes the target column {shown(touched[0])}")
    if how.control and changed.any():
        raise InputError(f"{refused} it is a control, and changes the data")
    if not how.control and not changed[list(game.context(rows))].any():
        raise InputError(
            f"{refused} it changes nothing that the encoder reads, so it could find no debt. Is the shortcut "
            "constant, outside the game's context, or too few columns for this intervention?"
        )
    return replace(rows, values=moved.values)


class Condition(NamedTuple):
    question: Question
    unmasked: Array
    """What the probe's encoder reads."""


class TestSet:
    """The questions for one game and policy. The first condition is before any intervention."""

    def __init__(
        self,
        data: Dataset,
        game: Game,
        interventions: Mapping[str, Intervention],
        encoder: EncoderSettings,
        probing: Probing,
        seed: int,
    ) -> None:
        self.data, self.game, self.encoder, self.probing, self.seed = data, game, encoder, probing, seed
        self.context, self.target = list(game.context(data.test)), list(game.target(data.test))
        self.binary = data.test.binary[self.target]
        self.conditions = [self._condition(data.test, data.test)]
        for label, how in interventions.items():
            self.conditions.append(self._after(label, how))
        count = probe.label_count(probing, len(data.train.values))
        self.labelled = stream(seed, "labels").permutation(len(data.train.values))[:count]

    def _after(self, label: str, how: Intervention) -> Condition:
        rng = stream(self.seed, f"intervention {label}")
        first = second = intervene(self.data, self.game, label, how, rng)
        if self.game.two_views:
            second = intervene(self.data, self.game, label, how, rng)
            # The same change in both views would leave them agreeing, and hide the reliance.
            second = self.data.test if np.array_equal(first.values, second.values) else second
        condition = self._condition(first, second)
        for part in ("masked", "counted") if self.game.two_views else ("masked", "counted", "target"):
            if not np.array_equal(
                getattr(condition.question, part), getattr(self.conditions[0].question, part)
            ):
                raise PluginError(
                    f"the game {shown(self.game.name)} asks with another `{part}` after {shown(label)}; "
                    "it must take targets from `rows` and randomness from `rng`"
                )
        return condition

    def _condition(self, first: Rows, second: Rows) -> Condition:
        views = [under_policy(rows, self.encoder.policy) for rows in (first, second)]
        return Condition(
            pose(self.game, self.data.test, views[0], views[1], self.seed), self._unmasked(first)
        )

    def _unmasked(self, rows: Rows) -> Array:
        inside = self.encoder.boundary == "includes_policy"
        return (under_policy(rows, self.encoder.policy) if inside else rows.values)[:, self.context]

    def score(self, model: Model) -> RowScores:
        train, questions = self.data.train, [condition.question for condition in self.conditions]
        bits = [row_scores.codelength(model, question, self.binary) for question in questions]
        row_scores.check_unit(model, questions[0], self.binary)
        right, judged = zip(*(row_scores.accuracy(model, question) for question in questions), strict=True)
        training_code = row_scores.encode(model, self._unmasked(train)[self.labelled])
        reader = probe.fit(training_code, train.decision[self.labelled], self.probing)
        codes = [row_scores.encode(model, condition.unmasked) for condition in self.conditions]
        outlines = [outline(code) for code in codes]
        return RowScores(
            bits=np.array(bits),
            counted=row_scores.counted_cells(questions[0]).sum(axis=1),
            right=np.array(right),
            judged=judged[0],
            own_loss=np.array([_own_loss(model, question) for question in questions]),
            target_spread=np.array(_target_spread(model, questions[0])),
            probe=np.array([reader.right(code, self.data.test.decision) for code in codes]),
            likeness=np.array([cka(outlines[0], other) for other in outlines], float),
            code=codes[0].astype(np.float32),
            sufficiency_gap=np.array(self._sufficiency_gap(model, questions[0]), float),
        )

    def _sufficiency_gap(self, model: Model, question: Question) -> float | None:
        if question.target.ndim == 3:
            return None
        code = row_scores.encode(model, question.inputs)
        return counted_gap(question.target, row_scores.counted_cells(question), question.inputs, code)

    def bayes_floor(self) -> Array | None:
        """Each row's bits under the true distribution, if that is known and the game only hides cells."""
        question, values, source = self.conditions[0].question, self.data.test.values, self.data.mixture
        if source is None or not np.array_equal(question.target, values[:, self.target]):
            return None
        if not ((question.inputs == values[:, self.context]) | (question.inputs == 0.5)).all():
            return None
        ones = source.predict(self.data.named(self.context), question.inputs, self.data.named(self.target))
        log_prob = np.log2(np.where(question.target == 1, ones, 1 - ones))
        return row_scores.to_bits(
            log_prob, row_scores.counted_cells(question), True, "bits", "the Bayes floor"
        )


def _own_loss(model: Model, question: Question) -> Array:
    rows = len(question.inputs)
    if not hasattr(model, "own_loss"):
        return np.full(rows, np.nan)
    return row_scores.output(model, "own_loss", row_scores.own_copy(question), (rows, 1))[:, 0]


def _target_spread(model: Model, question: Question) -> float:
    if not hasattr(model, "own_target"):
        return np.nan
    return spread(row_scores.output(model, "own_target", row_scores.own_copy(question)))
