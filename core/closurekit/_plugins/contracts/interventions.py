"""What an intervention of the audit must offer."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """Examples under audit. Columns are given by their positions, and the arrays are read-only."""

    values: Array
    """Floats, (rows, columns), in the data's own units. A missing cell is NaN."""
    decision: Array
    """The class of the downstream decision, numbered from 0, (rows,)."""
    shortcut: tuple[int, ...]
    target: tuple[int, ...]
    visible: tuple[int, ...]
    """The columns that an encoder may read."""
    binary: Array
    """Whether a column holds only 0 and 1, (columns,)."""
    fill: Array
    """What a hidden cell shows: 0.5 if binary, -1 if categorical, else the training mean, (columns,)."""
    scale: Array
    """The training standard deviation of a real column, and 1 for any other, (columns,)."""
    categories: tuple[tuple[str, ...], ...] = ()
    """Each column's categories, which its cells number from 0. A binary or real column has none."""

    def __post_init__(self) -> None:
        # Before and after share these arrays, so a write in place would change both and hide the debt.
        for name in ("values", "decision", "binary", "fill", "scale"):
            frozen = np.asarray(getattr(self, name)).view()
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)
        object.__setattr__(self, "categories", self.categories or ((),) * len(self.fill))

    @property
    def filled(self) -> Array:
        """The values, with each missing cell shown as a hidden one."""
        missing = np.isnan(self.values)
        return np.where(missing, self.fill, self.values) if missing.any() else self.values

    @property
    def shortcut_values(self) -> Array:
        """A copy of the shortcut's cells, (rows, shortcut columns)."""
        return self.values[:, list(self.shortcut)]

    def with_shortcut(self, cells: Array | float) -> "Rows":
        """The same rows with other cells in the shortcut's columns."""
        values = self.values.copy()
        values[:, list(self.shortcut)] = cells
        return replace(self, values=values)


class Intervention:
    """A way to move the suspected shortcut. Set `name`, and implement `apply`.

    If the subclass is a dataclass, its fields are the options that a contract may set beside the name.
    """

    name: str
    version: str = "1"
    control: bool = False
    """True if it is meant to change nothing. Any other that changes nothing is refused."""

    def apply(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """The same rows, in the same order, usually as `rows.with_shortcut(...)`.

        Take all randomness from `rng`. A result whose target or decision differs is refused.
        """
        raise NotImplementedError
