"""What an intervention of the audit promises: it moves the shortcut, and never what is predicted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest import SkipTest

import numpy as np

from closurekit._errors import InputError
from closurekit._plugin_kit.conformance.check import cuts, hold, require, require_change
from closurekit._plugins.contracts.interventions import Intervention, Rows


def _tables() -> list[Rows]:
    """A cause, a target and a shortcut, which is one binary column, three of them, or two real ones."""
    rng, count = np.random.default_rng(0), 24
    tables = []
    for shortcut in [
        rng.integers(2, size=(count, 1)),
        rng.integers(2, size=(count, 3)),
        rng.normal(size=(count, 2)),
    ]:
        cause = rng.integers(2, size=count)
        values = np.column_stack([cause, cause, shortcut]).astype(float).round(2)
        binary = np.asarray(np.isin(values, (0, 1)).all(axis=0))
        columns = tuple(range(2, values.shape[1]))
        fill, scale = np.where(binary, 0.5, values.mean(axis=0)), np.where(binary, 1.0, values.std(axis=0))
        tables.append(
            Rows(
                values=values,
                decision=cause,
                shortcut=columns,
                target=(1,),
                visible=(0, *columns),
                binary=binary,
                fill=fill,
                scale=scale,
            )
        )
    return tables


def _fewer(rows: Rows) -> Iterator[Rows]:
    for cut in cuts(range(len(rows.values))):
        if len(values := np.delete(rows.values, cut, axis=0)) > 1:
            yield replace(rows, values=values, decision=np.delete(rows.decision, cut))


def _shown(rows: Rows) -> str:
    return f"{rows.values.tolist()}, with the target in column 1 and the shortcut from column 2"


def _applied(intervention: Intervention, rows: Rows) -> Rows | None:
    """None where it refuses the data, as it may."""
    with suppress(InputError):
        after = intervention.apply(rows, np.random.default_rng(0))
        require(isinstance(after, Rows), f"`apply` returned a {type(after).__name__}, not Rows")
        return after
    return None


def keeps_the_shape(intervention: Intervention) -> None:
    def fault(rows: Rows) -> str | None:
        after = _applied(intervention, rows) or rows
        if after.values.shape != rows.values.shape:
            return f"the shape {rows.values.shape} became {after.values.shape}"
        if (after.shortcut, after.target, after.visible) != (rows.shortcut, rows.target, rows.visible):
            return "the columns have other roles than before"
        return None if np.isfinite(after.values).all() else "a cell became NaN or infinite"

    hold(fault, _tables(), _fewer, _shown)


def keeps_the_target(intervention: Intervention) -> None:
    def fault(rows: Rows) -> str | None:
        after, target = _applied(intervention, rows) or rows, list(rows.target)
        if not np.array_equal(after.values[:, target], rows.values[:, target]):
            return "the target changed, so a worse prediction would be no sign of a shortcut"
        return None if np.array_equal(after.decision, rows.decision) else "the decision changed"

    hold(fault, _tables(), _fewer, _shown)


def changes_something_unless_a_control(intervention: Intervention) -> None:
    results = [(rows, _applied(intervention, rows)) for rows in _tables()]
    changes = [not np.array_equal(rows.values, after.values) for rows, after in results if after]
    if not changes:
        raise SkipTest("it refuses the sample data")
    require_change(any(changes), control=intervention.control, what="cell")


def outputs(intervention: Intervention) -> Iterator[tuple[str, Callable[[], object]]]:
    def cells(rows: Rows) -> object:
        return (_applied(intervention, rows) or rows).values.tolist()

    tables = [part for rows in _tables() for part in (rows, *list(_fewer(rows))[:1])]
    return ((_shown(rows), partial(cells, rows)) for rows in tables)


CHECKS = (keeps_the_shape, keeps_the_target, changes_something_unless_a_control)
