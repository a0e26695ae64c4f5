"""How a network reads and predicts a categorical cell: through one slot for each category."""

from collections.abc import Sequence

import numpy as np

from closurekit.audit import Array, Rows

NEUTRAL = 0.5
"""What a network reads in a hidden cell. A binary column is read as 0 and 1, on either side of it."""


class Slots:
    """The inputs or outputs for some columns: one for each plain column, and then the categories.

    Cells come centred, so a hidden one is 0 and categories count from 1. Tables stay one cell to a column,
    and only a batch is widened.
    """

    def __init__(self, rows: Rows, columns: Sequence[int]) -> None:
        sizes = np.array([len(rows.categories[column]) for column in columns], int)
        self.plain, self.categorical = np.flatnonzero(sizes == 0), np.flatnonzero(sizes)
        self.sizes = sizes[self.categorical]
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.first = len(self.plain)
        """The first slot that stands for a category."""
        self.cell = np.concatenate([self.plain, self.categorical.repeat(self.sizes)])
        """The cell that each slot belongs to."""
        self.number = np.arange(self.sizes.sum()) - self.starts.repeat(self.sizes) + 1
        self.width, self.mixed = len(self.cell), bool(sizes.any())
        # An offset in hundreds of unlit slots would saturate the units within a few steps.
        self.neutral = np.where(np.arange(self.width) < self.first, NEUTRAL, 0).astype(np.float32)

    def repeated(self, cells: Array) -> Array:
        """Each cell's value in all of its slots."""
        return cells.take(self.cell, axis=-1) if self.mixed else cells

    def one_hot(self, cells: Array) -> Array:
        """A hidden categorical cell lights no slot."""
        wide = self.repeated(cells)
        if self.mixed:
            wide[..., self.first :] = wide[..., self.first :] == self.number
        return wide

    def read(self, cells: Array) -> Array:
        """An encoder's inputs."""
        inputs: Array = self.one_hot(cells) + (self.neutral if self.mixed else NEUTRAL)
        return inputs

    def of(self, cells: Sequence[int]) -> Array:
        """Where the slots of some cells lie here, in the order that they would have on their own."""
        order = np.argsort(self.cell, kind="stable")
        own = np.split(order, np.flatnonzero(np.diff(self.cell[order])) + 1)
        return np.concatenate(sorted((own[cell] for cell in cells), key=lambda slots: slots[0] >= self.first))

    def log_softmax(self, outputs: Array) -> Array:
        """The log-probability of each category within its cell, (..., categories)."""
        logs: Array = outputs[..., self.first :]
        logs = logs - np.maximum.reduceat(logs, self.starts, axis=-1).repeat(self.sizes, axis=-1)
        logs -= np.log(np.add.reduceat(np.exp(logs), self.starts, axis=-1)).repeat(self.sizes, axis=-1)
        return logs
