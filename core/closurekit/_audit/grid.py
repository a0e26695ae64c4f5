"""Training an experiment's models and baselines, here or on any executor, and resuming after a stop."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import Executor
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from closurekit._audit.measure.conditions import under_policy
from closurekit._audit.measure.rivals import FULL_CONTEXT, baseline_bits, model_seed, train
from closurekit._audit.measure.row_scores import RowScores
from closurekit._audit.plans import AuditPlan, Cell
from closurekit._audit.results import versions_of
from closurekit._io.executors import ordered_map
from closurekit._io.progress import progress_bar
from closurekit._io.resume import resumed_map
from closurekit._plugins.contracts.games import Model
from closurekit._plugins.contracts.interventions import Array
from closurekit._plugins.crashes import blamed
from closurekit._plugins.lookup import source_digest

STACK = 16
"""How many seeds train as one stack. It is fixed, so that where the work runs changes no result."""


class Task(NamedTuple):
    """Some seeds of one cell, or one baseline."""

    plan: AuditPlan
    cell: Cell | None = None
    seeds: Sequence[int] = (0,)
    baseline: str = ""


class Trained(NamedTuple):
    models: list[tuple[Cell, int, RowScores]]
    """Each with its seed's number, from 1."""
    baselines: dict[str, Array]


def train_cell(plan: AuditPlan, cell: Cell, seeds: Sequence[int]) -> Sequence[Model]:
    contract, rows = plan.contract, plan.data.train
    training = contract.training.training(len(rows.values), contract.encoder.units, cell.decoder_units)
    numbers = [model_seed(contract.seed, f"model {seed}") for seed in seeds]
    return train(plan.game(cell.mask), rows, under_policy(rows, cell.policy), training, numbers)


@blamed("a game, model or intervention")
def work(task: Task) -> bytes:
    """An archive of a baseline's bits, or of each field of RowScores with a first axis of seeds."""
    plan, archive = task.plan, BytesIO()
    if task.cell is None:
        np.savez(archive, bits=baseline_bits(task.baseline, plan.data, plan.game(), plan.contract))
    else:
        models = train_cell(plan, task.cell, task.seeds)
        scored = plan.test_set(task.cell).score(models)
        fields: dict[str, Any] = {
            name: np.stack([getattr(one, name) for one in scored]) for name in vars(scored[0])
        }
        np.savez(archive, **fields)
    return archive.getvalue()


def tasks_of(plan: AuditPlan, *, own_models: bool, floor_known: bool) -> list[Task]:
    seeds, baselines = range(1, plan.contract.stability.seeds + 1), plan.contract.baselines
    stacks = [seeds[start : start + STACK] for start in range(0, len(seeds), STACK)]
    tasks = [Task(plan, cell, stack) for cell in plan.cells() for stack in stacks] if own_models else []
    names = [
        *dict.fromkeys(baselines.rivals),
        *[FULL_CONTEXT] * (baselines.full_context_units and not floor_known),
    ]
    return tasks + [Task(plan, baseline=name) for name in names]


def run_tasks(
    tasks: Sequence[Task], executor: Executor | None, *, progress: bool, keep: Path | None
) -> dict[AuditPlan, Trained]:
    """With `keep`, each finished task is saved in that file, and a later run of the same tasks reads it."""
    trained = {task.plan: Trained([], {}) for task in tasks}
    if keep:
        prints = {plan: _fingerprint(plan) for plan in trained}
        archives = resumed_map(work, ((prints[t.plan] + repr(t[1:]), t) for t in tasks), executor, keep)
    else:
        archives = ordered_map(work, tasks, executor)
    with progress_bar(total=sum(len(task.seeds) for task in tasks), unit="models", shown=progress) as bar:
        for task, archive in zip(tasks, archives, strict=True):
            arrays = dict(np.load(BytesIO(archive), allow_pickle=False))
            if task.cell is None:
                trained[task.plan].baselines[task.baseline] = arrays["bits"]
            else:
                for place, seed in enumerate(task.seeds):
                    scores = RowScores(**{name: array[place] for name, array in arrays.items()})
                    trained[task.plan].models.append((task.cell, seed, scores))
            bar.update(len(task.seeds))
    return trained


def _fingerprint(plan: AuditPlan) -> str:
    """All that a task's result depends on."""
    parts = [part for rows in (plan.data.train, plan.data.test) for part in (rows.values, rows.decision)]
    contents = [hashlib.sha256(np.ascontiguousarray(part).data).hexdigest() for part in parts]
    versions = versions_of(plan.game(), plan.interventions().values())
    sources = list(map(source_digest, [plan.game(), *plan.interventions().values()]))
    return repr((plan.contract, plan.data.names, plan.data.test.categories, versions, sources, contents))
