"""From tables and the contract's column names to training rows and held-out rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from closurekit._audit.contract import LEAST_ROWS, OwnData
from closurekit._audit.data.columns import Column, read_columns
from closurekit._audit.data.csv_table import CsvTable
from closurekit._audit.data.generators import Mixture
from closurekit._audit.data.labels import classes, has_label, unseen_classes
from closurekit._audit.data.roles import Roles
from closurekit._audit.data.tables import ArrayTable, DataTable, check_size, place_in, read_npz, read_parquet
from closurekit._audit.data.uses import column_notes, column_uses, refuse_problems, row_numbers
from closurekit._audit.results import ColumnUse
from closurekit._audit.settings import shown
from closurekit._errors import InputError
from closurekit._plugins.contracts.interventions import Array, Rows


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    source: str
    names: tuple[str, ...]
    train: Rows
    test: Rows
    classes: tuple[str, ...]
    columns: tuple[ColumnUse, ...]
    """What was decided for each, those set aside included."""
    held_out: Array
    """Each held-out row's place in its table, from 0."""
    coded: tuple[str, ...]
    """The columns whose numbers were taken for the codes of categories."""
    mixture: Mixture | None = None
    """What generated the rows, if that is known."""
    notes: tuple[str, ...] = ()

    def named(self, columns: Iterable[int]) -> list[str]:
        return [self.names[column] for column in columns]


def open_table(given: Any, argument: str, decision: str) -> DataTable:
    """`given` is a path, or the arrays that a caller passed as `argument`."""
    if not isinstance(given, Path):
        return ArrayTable(argument, given)
    if reader := {".npz": read_npz, ".parquet": read_parquet}.get(given.suffix.lower()):
        return ArrayTable(str(given), reader(given))
    if given.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"cannot tell the format of {given}; expected a name that ends in .csv, .tsv, .npz or .parquet"
        )
    return CsvTable(given, decision)


def assemble(
    tables: Sequence[DataTable],
    chosen: Roles,
    data: OwnData,
    rng: np.random.Generator,
    unfit: Callable[[str, Array], str | None] | None = None,
    *,
    codes: bool = False,
) -> Dataset:
    """`tables` are the training rows and the held-out ones, or one table to split.

    `unfit` may give a reason to set aside a column that could be read, from its name and its cells.
    With `codes`, a column of a few different whole numbers is read as categories.
    """
    used = {*chosen.shortcut, *chosen.target, *chosen.visible}
    names, first = [name for name in tables[0].names if name in used], tables[0].length
    _check_alike(tables[0], tables[-1], {*names, chosen.decision})
    labels = [label for table in tables for label in table.labels(chosen.decision)]
    labelled = np.flatnonzero(has_label(labels))
    sizes = [len(part) for part in np.split(labelled, np.searchsorted(labelled, [first] * (len(tables) - 1)))]
    if labels and not len(labelled):
        raise InputError(f"the decision {shown(chosen.decision)} is missing in every row")
    train, test = (labelled[part] for part in _split(sizes, data, rng))
    values, columns = read_columns(tables, names, chosen.categorical, data.decimal, codes)
    for column, cells in zip(columns, values.T, strict=True):
        if not (column.set_aside or column.problem):
            column.set_aside = _unfit(column, cells, train, unfit)
        if column.set_aside and column.name in chosen.shortcut:
            column.problem = f"the shortcut {shown(column.name)} cannot be used: it holds {column.set_aside}"
    uses, problems = column_uses(columns, values, labelled), [column.problem for column in columns]
    decision = np.zeros(len(labels), int)
    try:
        given = [labels[row] for row in labelled]
        decision[labelled], named = classes(
            chosen.decision, given, lambda row: place_in(tables, labelled[row])
        )
    except InputError as error:
        problems.append(str(error))
    refuse_problems(list(filter(None, problems)), uses, columns)
    for rows, which in ((train, "training"), (test, "held-out")):
        if np.ptp(decision[rows]) == 0:
            raise InputError(f"the decision {shown(chosen.decision)} has only one class in the {which} rows")
    kept = [place for place, column in enumerate(columns) if not column.set_aside]
    if 2 * first == len(values) and all(
        np.array_equal(values[:first, place], values[first:, place], equal_nan=True) for place in kept or [0]
    ):
        raise InputError(f"{tables[-1].source} holds the training rows again; expected held-out ones")
    counters = row_numbers(
        {names[place]: values[:first, place] for place in kept if not columns[place].categories}
    )
    notes = (
        *(note for table in tables for note in table.notes),
        *counters,
        *unseen_classes(decision[train], decision[test]),
        *column_notes(uses, columns, len(labels) - len(labelled)),
    )
    training, held_out = (values[np.ix_(rows, np.array(kept, int))] for rows in (train, test))
    del values  # or a large table would be held twice from here on
    layout = _layout([columns[place] for place in kept], chosen, training, uses)
    return Dataset(
        source=" and ".join(dict.fromkeys(Path(table.source).name for table in tables)),
        names=tuple(names[place] for place in kept),
        train=Rows(values=training, decision=decision[train], **layout),
        test=Rows(values=held_out, decision=decision[test], **layout),
        classes=named,
        columns=uses,
        held_out=test - first * (len(tables) - 1),
        coded=tuple(column.name for column in columns if column.coded),
        notes=notes,
    )


def _unfit(
    column: Column, cells: Array, train: Array, unfit: Callable[[str, Array], str | None] | None
) -> str | None:
    if np.isnan(cells[train]).all():
        return "no value in the training rows"
    return unfit(column.name, cells) if unfit else None


def _layout(
    columns: Sequence[Column], chosen: Roles, training: Array, uses: Sequence[ColumnUse]
) -> dict[str, Any]:
    """The fields that the training rows and the held-out ones share."""
    position = {column.name: place for place, column in enumerate(columns)}
    shortcut, target, visible = (
        tuple(position[name] for name in names if name in position)
        for names in (chosen.shortcut, chosen.target, chosen.visible)
    )
    if not target:
        reasons = "; ".join(f"{shown(use.name)} holds {use.reason}" for use in uses[:12] if use.reason)
        raise InputError(f"no column is left to predict, since {reasons}")
    check_size("the table, with a column for each category,", 0, sum(len(c.categories) or 1 for c in columns))
    kinds = np.array([use.kind for use in uses if use.kind != "set_aside"])
    gaps = np.isnan(training).any()
    mean, deviation = (
        (np.nanmean(training, 0), np.nanstd(training, 0)) if gaps else (training.mean(0), training.std(0))
    )
    # The deviation of a constant is rounding noise, not 0.
    varies = (np.fmax.reduce(training) > np.fmin.reduce(training)) & (deviation > 0)
    return {
        "shortcut": shortcut,
        "target": target,
        "visible": tuple(sorted(visible)),
        "binary": kinds == "binary",
        "fill": np.select([kinds == "binary", kinds == "categorical"], [0.5, -1], mean),
        "scale": np.where(varies & (kinds == "real"), deviation, 1.0),
        "categories": tuple(column.categories for column in columns),
    }


def _check_alike(train: DataTable, test: DataTable, used: set[str]) -> None:
    if missing := used - set(test.names):
        raise InputError(f"{test.source} lacks the column {shown(min(missing))} of {train.source}")
    for name, shape in train.shapes.items():
        other = test.shapes.get(name, shape)
        # Flattened, equal sizes line up unless two layouts disagree, as channels first and last do.
        differs = math.prod(other) != math.prod(shape) or (len(other) == len(shape) and other != shape)
        if differs and used.intersection(train.groups.get(name, ())):
            raise InputError(
                f"a row of {shown(name)} has the shape {shape} in {train.source} and {other} in {test.source}"
            )


def _split(sizes: Sequence[int], data: OwnData, rng: np.random.Generator) -> tuple[Array, Array]:
    if len(sizes) == 1:
        order = rng.permutation(sizes[0])
        held = data.test_rows or round(data.test_share * sizes[0])
        train, test = order[held:], order[:held]
    else:
        train, test = np.arange(sizes[0]), sizes[0] + np.sort(rng.permutation(sizes[1])[: data.test_rows])
    if min(len(train), len(test)) < LEAST_ROWS:
        raise InputError(
            f"too few rows: {len(train)} to train on and {len(test)} held out, where each needs {LEAST_ROWS}"
        )
    return train, test
