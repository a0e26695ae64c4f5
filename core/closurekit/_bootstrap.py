"""A seeded percentile bootstrap over whole rows, such as worlds."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closurekit._errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Bounds: TypeAlias = tuple[float, float]

SHARE, DIFFERENCE = (0.0, 1.0), (-1.0, 1.0)
"""The bounds of a score or a rate, and of the difference of two."""

RESAMPLES = 2000
CONFIDENCE = 0.95

_DRAWS_AT_ONCE = 2**18


class Estimate(NamedTuple):
    """A value with its interval. The ends are None where there is too little data for one."""

    value: float
    low: float | None
    high: float | None


def seeded(seed: int) -> np.random.RandomState:
    """NumPy's older generator, whose stream is frozen, so that published figures outlast an upgrade."""
    if type(seed) is not int or not 0 <= seed < 2**32:
        raise InputError(f"a seed is a whole number from 0 to {2**32 - 1}, not {seed!r}")
    return np.random.RandomState(seed)


def resampled_means(values: ArrayLike, *, seed: int = 0, resamples: int = RESAMPLES) -> Floats:
    """The means of resampled rows: (rows,) gives (resamples,), and (rows, k) gives (resamples, k).

    The draws depend only on the seed and the number of rows. All columns, and all calls with one
    seed, are therefore paired: the difference of two results is the bootstrap of the difference.
    """
    table = np.asarray(values, dtype=np.float64)
    rows, random = len(table), seeded(seed)
    step = max(1, _DRAWS_AT_ONCE // rows)
    means = []
    for start in range(0, resamples, step):
        draws = random.randint(rows, size=(min(step, resamples - start), rows), dtype=np.int32)
        places = draws + rows * np.arange(len(draws))[:, None]
        weights = np.bincount(places.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)
        means.append(weights @ table / rows)
    return np.concatenate(means)


def tidy(value: float) -> float:
    """Drop the last bits, which depend on the order of a sum and so on the machine."""
    return round(float(value), 12) + 0.0


def estimate(value: float, resampled: ArrayLike, *, confidence: float = CONFIDENCE) -> Estimate:
    """`value` with the central share of its resamples. A resample that is NaN is passed over."""
    draws = np.asarray(resampled, dtype=np.float64)
    draws = draws[~np.isnan(draws)]
    if not len(draws):
        return Estimate(tidy(value), None, None)
    low, high = np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Estimate(tidy(value), tidy(low), tidy(high))


def bounded_estimate(value: float, resampled: ArrayLike, rows: int, bounds: Bounds = SHARE) -> Estimate:
    """`value` with an interval that allows for rows of a kind that the sample happens to lack.

    Resampling cannot draw a failure that it never saw. So each resample is given one more row, at the
    lower bound in half of them and at the upper in the rest. The share that this row takes is spread
    as the gap below the least of `rows` uniform draws is, which is Beta(1, rows). Where each row is 0 or 1,
    the result is close to the mid-p form of the Clopper-Pearson interval.
    """
    draws = np.asarray(resampled, dtype=np.float64)
    if not len(draws) or rows < 2 or bounds[0] == bounds[1]:
        return Estimate(tidy(value), None, None)
    places = np.arange(len(draws))
    share = 1 - ((places // 2 * 2 + 1) / (len(draws) + 1)) ** (1 / rows)
    return estimate(value, draws + share * (np.take(bounds, places % 2) - draws))


def mean_interval(values: ArrayLike, *, seed: int = 0, bounds: Bounds | None = SHARE) -> Estimate:
    """The mean of one value per row, with its interval. Without `bounds`, the values' own range stands in."""
    column = np.asarray(values, dtype=np.float64)
    if not len(column):
        raise InputError("there is no value to take the mean of")
    draws = resampled_means(column, seed=seed)
    return bounded_estimate(column.mean(), draws, len(column), bounds or (column.min(), column.max()))
