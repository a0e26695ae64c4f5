"""Closure-AUC and fact-AUC: the trapezoid area under mean score against ratio, over the ratios' span."""

from collections.abc import Sequence
from fractions import Fraction


def auc_weights(ratios: Sequence[Fraction]) -> tuple[Fraction, ...] | None:
    """What the score at each of these rising ratios counts for. With fewer than two there is no area.

    The weights add up to 1. As the area is a weighted mean, the area of a set of worlds is the
    mean of each world's own, which is what lets a bootstrap resample whole worlds.
    """
    if len(ratios) < 2:
        return None
    before, after = [ratios[0], *ratios[:-1]], [*ratios[1:], ratios[-1]]
    span = ratios[-1] - ratios[0]
    return tuple((high - low) / (2 * span) for low, high in zip(before, after, strict=True))
