"""Training an experiment's models and baselines, here or on any executor, and resuming after a stop."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from tqdm import tqdm

from closurekit._audit.measure.conditions import under_policy
from closurekit._audit.measure.rivals import FULL_CONTEXT, baseline_bits, model_seed, train
from closurekit._audit.measure.row_scores import Marks
from closurekit._audit.plans import Cell, Plan
from closurekit._audit.results import versions_of
from closurekit._io.executors import ordered_map
from closurekit._plugins.contracts.games import Model
from closurekit._plugins.contracts.interventions import Array

STACK = 16
"""How many seeds train as one stack. It is fixed, so that where the work runs changes no result."""

Arrays: TypeAlias = dict[str, Array]


class Task(NamedTuple):
    """Some seeds of one cell, or one baseline."""

    plan: Plan
    cell: Cell | None = None
    seeds: Sequence[int] = (0,)
    baseline: str = ""


class Trained(NamedTuple):
    models: list[tuple[Cell, int, Marks]]
    """Each with its seed's number, from 1."""
    baselines: dict[str, Array]


def train_cell(plan: Plan, cell: Cell, seeds: Sequence[int]) -> Sequence[Model]:
    contract, rows = plan.contract, plan.data.train
    training = contract.training.training(len(rows.values), contract.encoder.units, cell.decoder_units)
    numbers = [model_seed(contract.seed, f"model {seed}") for seed in seeds]
    return train(plan.game(cell.mask), rows, under_policy(rows, cell.policy), training, numbers)


def work(task: Task) -> Arrays:
    """A baseline's bits, or each field of Marks with a first axis of seeds."""
    plan = task.plan
    if task.cell is None:
        return {"bits": baseline_bits(task.baseline, plan.data, plan.game(), plan.contract)}
    marked = list(map(plan.exam(task.cell).mark, train_cell(plan, task.cell, task.seeds)))
    return {name: np.stack([getattr(marks, name) for marks in marked]) for name in vars(marked[0])}


def tasks_of(plan: Plan, *, own_models: bool, floor_known: bool) -> list[Task]:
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
) -> dict[Plan, Trained]:
    """With `keep`, each finished task is saved there, and a later run of the same task reads it."""
    trained = {task.plan: Trained([], {}) for task in tasks}
    pause = 0.1 if sys.stderr.isatty() else 10  # a log gets a line now and then
    total = sum(len(task.seeds) for task in tasks)
    with tqdm(
        total=total, unit=" models", disable=not progress, mininterval=pause, delay=pause, leave=False
    ) as bar:
        for task, arrays in zip(tasks, _results(tasks, executor, keep), strict=True):
            if task.cell is None:
                trained[task.plan].baselines[task.baseline] = arrays["bits"]
            else:
                for place, seed in enumerate(task.seeds):
                    marks = Marks(**{name: array[place] for name, array in arrays.items()})
                    trained[task.plan].models.append((task.cell, seed, marks))
            bar.update(len(task.seeds))
    return trained


def forget(keep: Path) -> None:
    """Remove what was saved for resuming."""
    for file in [*keep.glob("*.npz"), *keep.glob("*.tmp")]:
        file.unlink()
    with suppress(OSError):
        keep.rmdir()


def _results(tasks: Sequence[Task], executor: Executor | None, keep: Path | None) -> Iterator[Arrays]:
    prints = {plan: _fingerprint(plan) for plan in {task.plan for task in tasks}} if keep else {}
    files = [keep and keep / f"{_digest(prints[task.plan], repr(task[1:]))}.npz" for task in tasks]
    saved = [_read(file) if file else None for file in files]
    left = [task for task, arrays in zip(tasks, saved, strict=True) if not arrays]
    with closing(ordered_map(work, left, executor)) as fresh:
        for file, arrays in zip(files, saved, strict=True):
            yield arrays or _save(file, next(fresh))


def _fingerprint(plan: Plan) -> str:
    """All that a task's result depends on."""
    parts = [part for rows in (plan.data.train, plan.data.test) for part in (rows.values, rows.decision)]
    contents = [hashlib.sha256(np.ascontiguousarray(part).data).hexdigest() for part in parts]
    versions = versions_of(plan.game(), plan.interventions().values())
    return _digest(repr(plan.contract), repr(plan.data.names), repr(versions), *contents)


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:32]


def _read(file: Path) -> Arrays | None:
    try:
        with open(file, "rb") as stream, np.load(stream, allow_pickle=False) as archive:
            return dict(archive)
    except Exception:  # whatever is wrong with it, the task is simply done again
        return None


def _save(file: Path | None, arrays: Arrays) -> Arrays:
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(draft := file.with_suffix(".tmp"), "wb") as stream:
            np.savez(stream, **arrays)  # type: ignore[arg-type]
        draft.replace(file)
    return arrays
