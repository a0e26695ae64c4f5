"""Six ways to move the shortcut's columns and nothing else."""

from dataclasses import dataclass

import numpy as np

from closurekit.audit import Intervention, Rows


class NoOp(Intervention):
    """Leave everything as it is."""

    name = "noop"
    control = True

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        return rows


class Flip(Intervention):
    """Exchange 0 and 1, and mirror a real column within its range."""

    name = "flip"

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        cells = rows.shortcut_values
        ends = np.where(rows.binary[list(rows.shortcut)], 1.0, cells.min(axis=0) + cells.max(axis=0))
        return rows.with_shortcut(ends - cells)


class Randomise(Intervention):
    """Draw each cell anew from the values of its column."""

    name = "randomise"

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        cells = rows.shortcut_values
        donors = rng.integers(len(cells), size=cells.shape)
        return rows.with_shortcut(np.take_along_axis(cells, donors, axis=0))


@dataclass(frozen=True, kw_only=True)
class Constant(Intervention):
    """Set every cell to `value`."""

    name = "constant"
    value: float = 0.0

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        return rows.with_shortcut(self.value)


class Swap(Intervention):
    """Give each row the whole shortcut of another, so that a pattern over several columns stays intact."""

    name = "swap"

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        cells = rows.shortcut_values
        circle = rng.permutation(len(cells))
        cells[circle] = cells[np.roll(circle, 1)]
        return rows.with_shortcut(cells)


class Shuffle(Intervention):
    """Shuffle the order of the shortcut's columns within each row."""

    name = "shuffle"

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        return rows.with_shortcut(rng.permuted(rows.shortcut_values, axis=1))
