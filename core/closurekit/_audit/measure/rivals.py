"""Predictors to hold a model against: three that lack the structure, and one with room for all of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from closurekit._audit.contract import Contract
from closurekit._audit.data.dataset import Dataset
from closurekit._audit.measure.conditions import discrete, pose, stream, under_policy
from closurekit._audit.measure.row_scores import codelength
from closurekit._errors import PluginError
from closurekit._plugins.contracts.games import Game, Model, Training
from closurekit._plugins.contracts.interventions import Array, Rows

FULL_CONTEXT = "full_context"


def train(game: Game, rows: Rows, shown: Array, training: Training, seeds: Sequence[int]) -> Sequence[Model]:
    models = list(game.train(rows, shown, training, seeds))
    if len(models) != len(seeds):
        raise PluginError(f"the game `{game.name}` trained {len(models)} models for {len(seeds)} seeds")
    return models


def model_seed(seed: int, purpose: str) -> int:
    return int(stream(seed, purpose).integers(2**32))


def baseline_bits(name: str, data: Dataset, game: Game, contract: Contract) -> Array:
    """Train a rival or the full-context predictor, and give its bits on each held-out row."""
    game, rng = game.readout, stream(contract.seed, f"{name} order")
    units = contract.encoder.units, contract.decoder.units
    if name == FULL_CONTEXT:
        width = contract.baselines.full_context_units
        units = max(width, units[0]), max(width, units[1])
    rows, test = (
        _shuffled(part, game, rng) if name == "order_shuffled" else part for part in (data.train, data.test)
    )
    shown, asked = (_shown(name, part, contract.encoder.policy) for part in (rows, test))
    training = contract.training.training(len(shown), *units)
    (model,) = train(game, rows, shown, training, [model_seed(contract.seed, name)])
    question = pose(game, test, asked, asked, contract.seed)
    return codelength(model, question, discrete(test)[list(game.target(test))])


def _shown(name: str, rows: Rows, policy: str) -> Array:
    if name not in ("marginals", "shortcut_alone"):
        return under_policy(rows, policy)
    kept = np.isin(np.arange(len(rows.fill)), rows.shortcut if name == "shortcut_alone" else ())
    return np.where(kept, rows.filled, rows.fill)


def _shuffled(rows: Rows, game: Game, rng: np.random.Generator) -> Rows:
    """Each row with the target columns of its context in an order of its own.

    The targets move along with the inputs, or a masked cell would show up somewhere else. Bits trade
    places with bits, real values with real values, each in its column's own scale, and a categorical
    cell with those that have the same categories.
    """
    movable = sorted(set(rows.target) & set(game.context(rows)) - set(rows.shortcut))
    values = rows.values.copy()
    kinds: dict[tuple[bool, tuple[str, ...]], list[int]] = {(True, ()): [], (False, ()): []}
    for column in movable:
        kinds.setdefault((bool(rows.binary[column]), rows.categories[column]), []).append(column)
    for columns in kinds.values():
        fill, scale, cells = rows.fill[columns], rows.scale[columns], values[:, columns]
        cells -= fill
        cells /= scale
        rng.permuted(cells, axis=1, out=cells)
        cells *= scale
        cells += fill
        values[:, columns] = cells
    return replace(rows, values=values)
