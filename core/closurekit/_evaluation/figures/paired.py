"""Paired differences between two systems, and whether one may stand in for the other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, log, log1p
from typing import NamedTuple

import numpy as np

from closurekit._bootstrap import DIFFERENCE, Floats, bounded_estimate, resampled_means, tidy
from closurekit._evaluation.figures.results import Interval, ends
from closurekit._evaluation.figures.system import AREAS, System
from closurekit._io.schema import Result

_MEAN, _PASSED = "mean score", "checker pass rate"
_BOUNDS = ("recall", "upper_bound")


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One measure of two systems. `difference` is the candidate's value minus the baseline's."""

    baseline: float
    candidate: float
    difference: float
    interval: Interval
    worlds_differing: int
    margin: float | None
    within_margin: bool | None
    """Whether the whole interval lies strictly inside the margin, or if one-sided above its negative."""


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """A candidate against a baseline, in one unit, on the same worlds."""

    baseline: str
    candidate: str
    unit: str
    worlds: int
    seed: int
    auc: Difference | None
    """The area under `metric`, and so `closure_auc` or `fact_auc`."""
    mean_score: Difference
    checker_pass_rate: Difference
    pairs: int
    """The pairs of codes that answer the same world and ratio."""
    identical: int
    identical_share: float | None
    substitutable: bool | None
    """Whether both intervals lie inside their margins; None when no margins were declared."""
    notes: tuple[str, ...]
    """Those on this pair, and then what `eval` said of the whole run."""
    metric: str = "closure"
    closure_auc: Difference | None = None
    fact_auc: Difference | None = None
    one_sided: bool = False
    """True if the test asks only that the candidate be no worse."""
    recall: Difference | None = None
    """Between two systems of free text, the mean recall of their readings, and of their upper bounds."""
    upper_bound: Difference | None = None


class _Margin(NamedTuple):
    size: float | None
    one_sided: bool

    def holds(self, interval: Interval, worlds: int) -> bool | None:
        if self.size is None:
            return None
        low, high = interval or (-1, 1)
        return max(-low, 0 if self.one_sided else high, _unseen(worlds)) < self.size


def compare_systems(
    baseline: System,
    candidate: System,
    *,
    seed: int = 0,
    auc_margin: float | None = None,
    pass_margin: float | None = None,
    one_sided: bool = False,
) -> Comparison:
    """Compare two systems that share a unit, a grid and their worlds.

    `auc_margin` is for the area, or for the mean score where there is none.
    """
    before, after = _per_world(baseline), _per_world(candidate)
    before = {name: values for name, values in before.items() if name in after}
    gaps = np.column_stack([after[name] - before[name] for name in before])
    draws = resampled_means(gaps, seed=seed) if len(gaps) > 1 else gaps[:0]
    headline = AREAS[baseline.metric] if baseline.weights else _MEAN
    margins = {headline: auc_margin, _PASSED: pass_margin}
    found = {
        name: _difference(before[name], after[name], drawn, _Margin(margins.get(name), one_sided))
        for name, drawn in zip(before, draws.T, strict=True)
    }
    pairs, identical = _identical(baseline, candidate)
    tested = auc_margin is not None and pass_margin is not None
    return Comparison(
        baseline=baseline.label,
        candidate=candidate.label,
        unit=baseline.unit,
        worlds=baseline.worlds,
        seed=seed,
        auc=found.get(AREAS[baseline.metric]),
        mean_score=found[_MEAN],
        checker_pass_rate=found[_PASSED],
        pairs=pairs,
        identical=identical,
        identical_share=identical / pairs if pairs else None,
        substitutable=all(found[name].within_margin for name in margins) if tested else None,
        notes=(
            *_missing(baseline),
            *_missing(candidate),
            *(note for name in margins for note in _too_few(name, margins[name], baseline.worlds)),
        ),
        metric=baseline.metric,
        closure_auc=found.get(AREAS["closure"]),
        fact_auc=found.get(AREAS["facts"]),
        one_sided=one_sided,
        recall=found.get("recall"),
        upper_bound=found.get("upper_bound"),
    )


def _per_world(system: System) -> dict[str, Floats]:
    """Each measure that the system has, with a value for each world."""
    measures = {_MEAN: system.by_world("score").mean(axis=1), _PASSED: system.by_world("valid").mean(axis=1)}
    for metric, name in AREAS.items():
        if (scores := system.scores(metric)) is not None and (areas := system.area(scores)) is not None:
            measures[name] = areas
    bounds = {name: system.within_budget(name) for name in _BOUNDS}
    return measures | {name: values.mean(axis=1) for name, values in bounds.items() if values is not None}


def _difference(before: Floats, after: Floats, draws: Floats, margin: _Margin) -> Difference:
    gap = bounded_estimate((after - before).mean(), draws, len(before), DIFFERENCE)
    return Difference(
        baseline=tidy(before.mean()),
        candidate=tidy(after.mean()),
        difference=gap.value,
        interval=ends(gap),
        worlds_differing=int(np.count_nonzero((after - before).round(12))),
        margin=margin.size,
        within_margin=margin.holds(ends(gap), len(before)),
    )


def _unseen(worlds: int) -> float:
    """The largest share of differing worlds that one sample in 20 would miss altogether.

    The interval allows for such a difference, so this many worlds cannot show a margin under it.
    """
    return float(1 - 0.05 ** (1 / worlds))


def _identical(baseline: System, candidate: System) -> tuple[int, int]:
    """The pairs of codes, and those that are the same text.

    Two systems run under the same seeds are paired seed by seed. Otherwise no seed has a natural
    partner, and each code is paired with all the other system's codes for its world and ratio.
    """
    cell = ["world", "ratio", "seed"] if baseline.seeds == candidate.seeds else ["world", "ratio"]
    if baseline.recount and candidate.recount:  # one code at every ratio is still one output
        cell.remove("ratio")

    def matches(keys: list[str]) -> int:
        sides = (system.filled if "ratio" in cell else system.codes for system in (baseline, candidate))
        ours, theirs = (Counter(zip(*(side[key].tolist() for key in keys), strict=True)) for side in sides)
        return sum(count * theirs[key] for key, count in ours.items())

    return matches(cell), matches([*cell, "digest"])


def _missing(system: System) -> list[str]:
    cells = system.worlds * len(system.ratios) * len(system.seeds)
    missing = cells - len(system.filled["world"])
    note = (
        f"{system.label} has no code for {missing:,} of {cells:,} cells, which score 0 and fail the checker."
    )
    return [note] if missing else []


def _too_few(measure: str, margin: float | None, worlds: int) -> Iterator[str]:
    if margin is not None and margin <= _unseen(worlds):
        needed = floor(log(0.05) / log1p(-margin)) + 1
        yield (
            f"So few worlds cannot rule out a difference of {_unseen(worlds):.3f} in {measure}; "
            f"a margin of {margin:g} needs at least {needed:,}."
        )
