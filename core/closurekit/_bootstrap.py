"""A seeded percentile bootstrap over whole rows, such as worlds."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closurekit._errors import InputError

Floats: TypeAlias = NDArray[np.float64]

RESAMPLES = 2000
CONFIDENCE = 0.95

_DRAWS_AT_ONCE = 2**20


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
        weights = np.array([np.bincount(draw, minlength=rows) for draw in draws], dtype=np.float64)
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


def mean_interval(
    values: ArrayLike, *, seed: int = 0, resamples: int = RESAMPLES, confidence: float = CONFIDENCE
) -> Estimate:
    """The mean of one value per row, with its interval."""
    column = np.asarray(values, dtype=np.float64)
    if not len(column):
        raise InputError("there is no value to take the mean of")
    draws = resampled_means(column, seed=seed, resamples=resamples) if len(column) > 1 else ()
    return estimate(column.mean(), draws, confidence=confidence)


def paired_difference(
    first: ArrayLike,
    second: ArrayLike,
    *,
    seed: int = 0,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
) -> Estimate:
    """The mean of `first - second`, where both give one value for each of the same rows."""
    differences = np.asarray(first, dtype=np.float64) - np.asarray(second, dtype=np.float64)
    return mean_interval(differences, seed=seed, resamples=resamples, confidence=confidence)
