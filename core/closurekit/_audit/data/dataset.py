"""From tables and the contract's column names to training rows and held-out rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from closurekit._audit.contract import LEAST_ROWS, Columns, OwnData
from closurekit._audit.data.csv_table import CsvTable, tidy_name
from closurekit._audit.data.generators import Mixture
from closurekit._audit.data.labels import classes, unseen_classes
from closurekit._audit.data.tables import ArrayTable, DataTable, read_npz
from closurekit._audit.settings import SettingErrors, hint, shown
from closurekit._errors import InputError
from closurekit._plugins.contracts.interventions import Array, Rows


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    source: str
    names: tuple[str, ...]
    train: Rows
    test: Rows
    mixture: Mixture | None = None
    """What generated the rows, if that is known."""
    notes: tuple[str, ...] = ()

    def named(self, columns: Iterable[int]) -> list[str]:
        return [self.names[column] for column in columns]


class Roles(NamedTuple):
    decision: str
    shortcut: list[str]
    target: list[str]
    visible: list[str]


def open_table(given: Any, argument: str, columns: Columns, data: OwnData) -> DataTable:
    """`given` is a path, or the arrays that a caller passed as `argument`."""
    if not isinstance(given, Path):
        return ArrayTable(argument, given)
    if given.suffix.lower() == ".npz":
        return ArrayTable(str(given), read_npz(given))
    if given.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"cannot tell the format of {given}; expected a name that ends in .csv, .tsv or .npz"
        )
    return CsvTable(given, columns.decision, data.decimal)


def roles(table: DataTable, columns: Columns, errors: SettingErrors) -> Roles | None:
    """The columns that the contract names, or None once its errors are noted."""
    before = len(errors.found)
    tidied = {tidy_name(name): name for name in table.names}

    def select(field: str, patterns: Sequence[str], unless: Iterable[str] = ()) -> list[str]:
        """A pattern passes over the columns in `unless`, and a column's own name does not."""
        spared, chosen = set(unless), []
        for pattern in patterns:
            if pattern in table.names or tidy_name(pattern) in tidied:
                chosen.append(pattern if pattern in table.names else tidied[tidy_name(pattern)])
                continue
            glob = pattern.replace("[", "[[]")
            matches = table.groups.get(pattern) or [name for name in table.names if fnmatchcase(name, glob)]
            if not matches:
                known = hint(pattern, [*table.groups, *table.names])
                errors.add(f"columns.{field}", f"{table.source} has no column {shown(pattern)}; {known}")
            chosen += [name for name in matches if name not in spared]
        return list(dict.fromkeys(chosen))

    decision = select("decision", [columns.decision])
    if len(decision) > 1:
        errors.add("columns.decision", f"names {len(decision)} columns; expected one, of class labels")
    barred = {*decision, *select("ignore", columns.ignore, decision)}
    shortcut = select("shortcut", columns.shortcut, barred)
    target = select("target", ["*"] if columns.target is None else columns.target, [*barred, *shortcut])
    visible = [*shortcut, *target] if columns.visible is None else select("visible", columns.visible, barred)
    if len(errors.found) > before:
        return None
    for field, names in (
        ("shortcut", shortcut),
        ("target", target),
        ("visible", columns.visible and visible),
    ):
        if names == []:
            errors.add(f"columns.{field}", "no column is left for it")
        for name in barred.intersection(names or ()):
            other = "the decision" if name in decision else "ignored"
            errors.add(f"columns.{field}", f"{shown(name)} is also {other}")
    if visible and not set(shortcut) <= set(visible):
        errors.add("columns.visible", "must hold the shortcut; to hide that, set encoder.policy")
    return Roles(decision[0], shortcut, target, visible) if len(errors.found) == before else None


def assemble(tables: Sequence[DataTable], chosen: Roles, data: OwnData, rng: np.random.Generator) -> Dataset:
    """`tables` are the training rows and the held-out ones, or one table to split."""
    used = {*chosen.shortcut, *chosen.target, *chosen.visible}
    names = tuple(name for name in tables[0].names if name in used)
    _check_alike(tables[0], tables[-1], {*names, chosen.decision})
    parts = [table.labels(chosen.decision) for table in tables]
    train, test = _split([len(part) for part in parts], data, rng)
    values = np.concatenate([table.numbers(names) for table in tables])
    first, second = np.split(values, [len(parts[0])])
    if np.array_equal(first, second):
        raise InputError(f"{tables[-1].source} holds the training rows again; expected held-out ones")

    def place(row: int) -> str:
        return tables[0].place(row) if row < len(parts[0]) else tables[1].place(row - len(parts[0]))

    decision = classes(chosen.decision, [label for part in parts for label in part], place)
    for rows, which in ((train, "training"), (test, "held-out")):
        if np.ptp(decision[rows]) == 0:
            raise InputError(f"the decision {shown(chosen.decision)} has only one class in the {which} rows")
    position = {name: column for column, name in enumerate(names)}
    layout: dict[str, Any] = _scales(values, train) | {
        "shortcut": tuple(position[name] for name in chosen.shortcut),
        "target": tuple(position[name] for name in chosen.target),
        "visible": tuple(sorted({position[name] for name in chosen.visible})),
    }
    return Dataset(
        source=" and ".join(dict.fromkeys(Path(table.source).name for table in tables)),
        names=names,
        train=Rows(values=values[train], decision=decision[train], **layout),
        test=Rows(values=values[test], decision=decision[test], **layout),
        notes=(
            *(note for table in tables for note in table.notes),
            *_row_numbers(names, first),
            *unseen_classes(decision[train], decision[test]),
        ),
    )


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


def _row_numbers(names: Sequence[str], values: Array) -> Iterator[str]:
    """In a file that is sorted by class, a column of row numbers gives the decision away."""
    for name, column in zip(names, values.T, strict=True):
        if (np.diff(column) == 1).all():
            yield f"{shown(name)} counts the rows and is used as data. List an id in columns.ignore."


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


def _scales(values: Array, train: Array) -> dict[str, Array]:
    binary, known = ((values == 0) | (values == 1)).all(axis=0), values[train]
    # The deviation of a constant is rounding noise, not 0.
    varies = (np.ptp(known, axis=0) > 0) & (known.std(axis=0) > 0)
    return {
        "binary": binary,
        "fill": np.where(binary, 0.5, known.mean(axis=0)),
        "scale": np.where(varies & ~binary, known.std(axis=0), 1.0),
    }
