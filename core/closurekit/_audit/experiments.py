"""From models' scores on the held-out rows to one experiment, however those scores were made."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from closurekit._audit.contract import Scoring
from closurekit._audit.measure.groups import HeldOut, flipped_rows, groups
from closurekit._audit.measure.outcomes import Outcomes
from closurekit._audit.measure.rivals import FULL_CONTEXT
from closurekit._audit.measure.row_scores import RowScores
from closurekit._audit.measure.stability import Place, stability
from closurekit._audit.report.reading import cautions, reading
from closurekit._audit.results import Experiment
from closurekit._audit.settings import Section
from closurekit._bootstrap import tidy
from closurekit._plugins.contracts.interventions import Array


def settings_of(contract: object) -> dict[str, Any]:
    parts = vars(contract).items()
    return {name: part.model_dump(mode="json") if isinstance(part, Section) else part for name, part in parts}


def experiment_of(
    scored: Mapping[Place, RowScores],
    baselines: Mapping[str, Array],
    controls: Mapping[str, bool],
    held: HeldOut,
    scoring: Scoring,
    seed: int,
    **described: Any,
) -> Experiment:
    """`controls` says of each intervention, in the order of the conditions, whether it is one."""
    own = [place[1:] == next(iter(scored))[1:] for place in scored]
    models = [scores for scores, mine in zip(scored.values(), own, strict=True) if mine]
    outcomes = Outcomes(models, baselines, scoring, seed, described["debt_of"])
    conditions = {name: condition for condition, name in enumerate(controls, 1)}
    moving = {name: condition for name, condition in conditions.items() if not controls[name]}
    grid = stability(scored, moving)
    floor = next((name for name in ("bayes", FULL_CONTEXT) if name in baselines), None)
    experiment = Experiment(
        **described,
        **outcomes.before(),
        **outcomes.floor(floor),
        test_rows=len(held.decision),
        probe_chance=tidy(np.bincount(held.decision).max() / len(held.decision)),
        shifts=tuple(
            outcomes.shift(condition, name, controls[name]) for name, condition in conditions.items()
        ),
        rivals=tuple(outcomes.rival(name) for name in baselines if name != floor),
        collapsed=all(model.collapsed for model, mine in zip(grid.models, own, strict=True) if mine),
        stability=grid,
        groups=groups(held, models, moving),
        flipped=tuple(flipped_rows(held, models[0], moving)),
    )
    words = tuple(reading(experiment, scoring))
    return replace(experiment, reading=words, notes=(*cautions(experiment), *experiment.notes))
