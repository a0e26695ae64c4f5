"""What can be said of a representation from its values alone."""

import numpy as np
from numpy.typing import ArrayLike

from closurekit._audit.data.tables import as_arrays, check_lengths, finite
from closurekit._errors import InputError
from closurekit._plugins.contracts.interventions import Array

ROWS_PER_VALUE = 50
"""With fewer, counting overstates how much a variable tells."""


def linear_cka(first: ArrayLike, second: ArrayLike) -> float | None:
    """How alike two representations of the same rows are, from 0 to 1. None if either is constant.

    Rotating or rescaling one changes nothing (Kornblith, Norouzi, Lee and Hinton 2019).
    """
    arrays = _checked({"first": first, "second": second})
    one, other = (finite("linear_cka", name, array) for name, array in arrays.items())
    return cka(outline(one), outline(other))


def outline(code: Array) -> Array:
    """A representation, centred and scaled so that its covariance matrix has norm 1. Zeros if constant."""
    flat = code.reshape(len(code), -1).astype(float)
    flat = np.where(np.ptp(flat, axis=0) > 0, flat - flat.mean(axis=0), 0)
    flat /= np.abs(flat).max(initial=0) or 1
    gram = flat.T @ flat if len(flat) > flat.shape[1] else flat @ flat.T
    scaled: Array = flat / (np.sqrt(np.linalg.norm(gram)) or 1)
    return scaled


def cka(one: Array, other: Array) -> float | None:
    """Of two outlines."""
    if not (one.any() and other.any()):
        return None
    wide = one.shape[1] * other.shape[1] > len(one) ** 2
    return min(float(np.vdot(one @ one.T, other @ other.T) if wide else np.square(one.T @ other).sum()), 1.0)


def effective_rank(code: Array) -> float:
    """How many directions share the variance: the eigenvalues' squared sum over their sum of squares."""
    return float(np.square(outline(code)).sum() ** 2)


def spread(code: Array) -> float:
    """How far rows lie from their mean, per unit, as a root mean square."""
    return float(np.sqrt(code.var(axis=0, dtype=float).mean()))


def sufficiency_gap(
    target: ArrayLike, context: ArrayLike, code: ArrayLike, *, weights: ArrayLike | None = None
) -> float:
    """H(target | code) - H(target | context) in bits: what a discrete representation dropped.

    Each argument has one value or one vector for each row, and `code` must be a function of `context`.
    The result is exact for the distribution that the rows make up, with `weights` as their probabilities.
    """
    given = {"target": target, "context": context, "code": code}
    arrays = _checked(given if weights is None else given | {"weights": weights})
    mass = finite("sufficiency_gap", "weights", arrays.get("weights", np.ones(len(arrays["code"]))))
    if mass.ndim != 1 or (mass < 0).any() or not mass.any():
        raise InputError("sufficiency_gap: expected one weight for each row, none negative and not all 0")
    targets, contexts, codes = (_groups(arrays[name]) for name in given)
    if _pairs(contexts, codes).max() > contexts.max():
        raise InputError("sufficiency_gap: one context has two codes; the encoder must be deterministic")
    return max(_left(targets, codes, mass) - _left(targets, contexts, mass), 0.0)


def counted_gap(target: Array, counted: Array, context: Array, code: Array) -> float | None:
    """The sufficiency gap per counted cell, or None if values repeat too seldom for counting to show it."""
    contexts = _groups(context)
    if (contexts.max() + 1) * ROWS_PER_VALUE > 2 * len(context):
        return None
    # The same context may give codes that differ in the last bits, by its place in a batch.
    codes = _groups(code)[np.unique(contexts, return_index=True)[1]][contexts]
    gaps = 0.0
    for cells, mass in zip(target.T, counted.T, strict=True):
        targets = _groups(cells)
        if (contexts.max() + 1) * targets.max() * ROWS_PER_VALUE > mass.sum():
            return None
        if mass.any():
            gaps += mass.sum() * (_left(targets, codes, mass) - _left(targets, contexts, mass))
    return max(float(gaps / counted.sum()), 0.0)


def _checked(given: dict[str, ArrayLike]) -> dict[str, Array]:
    arrays = as_arrays("the arguments", given)
    check_lengths("the arguments", arrays)
    if not all(array.size for array in arrays.values()):
        raise InputError("the arguments: an array is empty")
    return arrays


def _groups(values: Array) -> Array:
    """Equal rows get equal numbers, counted from 0."""
    flat = values.reshape(len(values), -1)
    return np.unique(flat.astype(str) if flat.dtype.hasobject else flat, axis=0, return_inverse=True)[
        1
    ].ravel()


def _pairs(first: Array, second: Array) -> Array:
    pairs: Array = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    return pairs


def _left(target: Array, known: Array, mass: Array) -> float:
    """H(target | known) in bits."""

    def entropy(groups: Array) -> float:
        chances = np.bincount(groups, mass) / mass.sum()
        return float(-(chances[chances > 0] * np.log2(chances[chances > 0])).sum())

    return entropy(_pairs(known, target)) - entropy(known)
