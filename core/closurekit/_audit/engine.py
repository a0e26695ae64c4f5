"""Running a prediction contract: on a built-in game, on an outside model, or on arrays from elsewhere."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from closurekit._audit.contract import ArraysContract, Contract
from closurekit._audit.data.tables import as_arrays, read_npz
from closurekit._audit.grid import Trained, run_tasks, tasks_of
from closurekit._audit.measure.arrays import score_arrays
from closurekit._audit.measure.outcomes import Outcomes
from closurekit._audit.measure.rivals import FULL_CONTEXT
from closurekit._audit.measure.row_scores import BITS_IN, RowScores
from closurekit._audit.measure.stability import Place, stability
from closurekit._audit.plans import (
    AuditPlan,
    Given,
    arrays_contract,
    label,
    options_of,
    plan_of,
    sweep_of,
)
from closurekit._audit.report.reading import cautions, reading
from closurekit._audit.results import Audit, Experiment, versions_of
from closurekit._audit.settings import Section, SettingErrors, as_plain, read_toml
from closurekit._bootstrap import tidy
from closurekit._errors import InputError
from closurekit._io.files import StrPath
from closurekit._plugins.contracts.games import Model
from closurekit._plugins.contracts.interventions import Array

_DENSITIES = (
    "Real columns are scored by a density: their bits depend on the columns' units, and a debt does not."
)
_SHARED_COLUMNS = (
    "Any column that two views share helps to tell rows apart, so even noise can show a debt. "
    "The probe says whether the decision suffers."
)


def read_contract(contract: StrPath | Mapping[str, Any]) -> tuple[dict[str, Any], str, Path]:
    """A contract as written, what to call it, and the folder that its paths start from."""
    if isinstance(contract, Mapping):
        return as_plain(contract), "the contract", Path()
    return as_plain(read_toml(contract)), str(contract), Path(contract).parent


def plans_of(
    written: dict[str, Any], subject: str, given: Given
) -> tuple[str | None, list[tuple[Any, AuditPlan]]]:
    """The swept field, and a plan for each of its values."""
    errors = SettingErrors()
    field, variants = sweep_of(written, errors)
    if given.outside_model and field and field.startswith(("training.", "decoder.", "encoder.units")):
        errors.add("sweep.field", "your model is not trained again, so this would change only its rivals")
    plans = [(value, plan_of(variant, given, errors)) for value, variant in variants]
    errors.check(subject)
    return field, [(value, plan) for value, plan in plans if plan]


def audit_plans(
    field: str | None,
    plans: Sequence[tuple[Any, AuditPlan]],
    models: Sequence[Model],
    executor: Executor | None,
    *,
    progress: bool = False,
    keep: Path | None = None,
) -> Audit:
    """Train and score every plan's grid. Outside `models` take its place, and never leave this process."""
    tasks, floors, outside = [], {}, {}
    for _, plan in plans:
        test_set = plan.test_set(plan.cells()[0])
        floors[plan] = test_set.bayes_floor()
        outside[plan] = {Place(number): test_set.score(model) for number, model in enumerate(models, 1)}
        tasks += tasks_of(plan, own_models=not models, floor_known=floors[plan] is not None)
    trained = run_tasks(tasks, executor, progress=progress, keep=keep)
    experiments = []
    for value, plan in plans:
        grid, baselines = trained.get(plan, Trained([], {}))
        scored = {Place(seed, *cell[:2], label(cell.mask) or None): scores for cell, seed, scores in grid}
        if (floor := floors[plan]) is not None:
            baselines = baselines | {"bayes": floor}
        experiments.append(_of_plan(value, plan, outside[plan] or scored, baselines, outside=bool(models)))
    return Audit(sweep=field, experiments=tuple(experiments))


def as_models(given: Any) -> list[Model]:
    """None, one model or a list of them, as a list."""
    models = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if given is not None and not models:
        raise InputError("the list of models is empty")
    for model in models:
        if lacking := [name for name in ("encode", "log_prob") if not callable(getattr(model, name, None))]:
            raise InputError(f"the model has no method `{lacking[0]}`; see closurekit.audit.Model")
        if getattr(model, "unit", None) not in list(BITS_IN):
            raise InputError('the model must declare the `unit` of its log_prob: "nats" or "bits"')
    return models


def _of_plan(
    value: Any,
    plan: AuditPlan,
    scored: Mapping[Place, RowScores],
    baselines: Mapping[str, Array],
    *,
    outside: bool,
) -> Experiment:
    contract, data, game, interventions = plan.contract, plan.data, plan.game(), plan.interventions()
    test_set = plan.test_set(plan.cells()[0])
    picks = test_set.conditions[0].question.target.ndim == 3
    settings: dict[str, Any] = _settings(contract) | {
        "game": options_of(game),
        "interventions": [options_of(how) for how in interventions.values()],
    }
    settings["training"]["epochs"] = contract.training.training(len(data.train.values), 1, 0).epochs
    if outside:
        del settings["stability"]
    notes = list(data.notes)
    if not (picks or test_set.binary.all()):
        notes.append(_DENSITIES)
    if game.two_views:
        notes.append(_SHARED_COLUMNS)
    return _experiment(
        contract,
        scored,
        baselines,
        {name: how.control for name, how in interventions.items()},
        data.test.decision,
        value=value,
        contract=as_plain(settings),
        versions=versions_of(game, interventions.values()),
        source=data.source,
        shortcut=tuple(data.named(data.test.shortcut)),
        train_rows=len(data.train.values),
        probe_labels=len(test_set.labelled),
        bits_per="pick" if picks else "cell",
        own_loss=None if outside else game.own_loss,
        notes=tuple(notes),
    )


def audit_arrays(written: dict[str, Any], subject: str, given: Given) -> Audit:
    """Each file, or each mapping passed as `data`, is one model's arrays for the same rows."""
    errors = SettingErrors()
    contract = arrays_contract(written, errors)
    if contract and bool(contract.arrays.files) == (given.data is not None):
        errors.add("arrays.files", "give either these or `data`, and not both")
    if given.outside_model or given.test_data is not None:
        errors.add("arrays", "hold a model's results already, so neither `model` nor `test_data` applies")
    errors.check(subject)
    assert contract is not None
    files = [given.folder / file for file in contract.arrays.files]
    passed = given.data if isinstance(given.data, list | tuple) else [given.data]
    every = [score_arrays(str(file), read_npz(file), contract) for file in files] or [
        score_arrays("data", as_arrays("data", arrays), contract) for arrays in passed or [{}]
    ]
    first = every[0]
    for number, other in enumerate(every, 1):
        same = np.array_equal(other.decision, first.decision) and np.array_equal(
            other.scores.counted, first.scores.counted
        )
        if not same or other.scores.bits.shape != first.scores.bits.shape or other.labels != first.labels:
            raise InputError(
                f"the arrays of models 1 and {number} differ in their rows, masks, labels or control"
            )
    name = contract.arrays.intervention
    controls = {"control" if name != "control" else "no-op": True} if len(first.scores.bits) == 3 else {}
    full = [other.full_context for other in every if other.full_context is not None]
    experiment = _experiment(
        contract,
        {Place(number): other.scores for number, other in enumerate(every, 1)},
        {FULL_CONTEXT: np.mean(full, axis=0)} if full else {},
        controls | {name: False},
        first.decision,
        value=None,
        contract=_settings(contract),
        versions=versions_of(),
        source=", ".join(file.name for file in files) or "data",
        shortcut=(),
        train_rows=None,
        probe_labels=first.labels,
        bits_per="row" if (first.scores.counted == 1).all() else "cell",
        own_loss=None,
        notes=tuple(dict.fromkeys(note for other in every for note in other.notes)),
    )
    return Audit(sweep=None, experiments=(experiment,))


def _settings(contract: Contract | ArraysContract) -> dict[str, Any]:
    parts = vars(contract).items()
    return {name: part.model_dump(mode="json") if isinstance(part, Section) else part for name, part in parts}


def _experiment(
    terms: Contract | ArraysContract,
    scored: Mapping[Place, RowScores],
    baselines: Mapping[str, Array],
    controls: Mapping[str, bool],
    decision: Array,
    **described: Any,
) -> Experiment:
    """`controls` says of each intervention, in the order of the conditions, whether it is one."""
    own = [place[1:] == next(iter(scored))[1:] for place in scored]
    models = [scores for scores, mine in zip(scored.values(), own, strict=True) if mine]
    outcomes = Outcomes(models, baselines, terms.scoring, terms.seed)
    conditions = {name: condition for condition, name in enumerate(controls, 1)}
    grid = stability(
        scored, {name: condition for name, condition in conditions.items() if not controls[name]}
    )
    floor = next((name for name in ("bayes", FULL_CONTEXT) if name in baselines), None)
    experiment = Experiment(
        **described,
        **outcomes.before(),
        **outcomes.floor(floor),
        test_rows=len(decision),
        probe_chance=tidy(np.bincount(decision).max() / len(decision)),
        shifts=tuple(
            outcomes.shift(condition, name, controls[name]) for name, condition in conditions.items()
        ),
        rivals=tuple(outcomes.rival(name) for name in baselines if name != floor),
        collapsed=all(model.collapsed for model, mine in zip(grid.models, own, strict=True) if mine),
        stability=grid,
    )
    words = tuple(reading(experiment, terms.scoring))
    return replace(experiment, reading=words, notes=(*cautions(experiment), *experiment.notes))
