"""Paired differences between two systems, and whether one may stand in for the other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, log, log1p

import numpy as np

from closurekit._bootstrap import DIFFERENCE, Floats, bounded_estimate, resampled_means, tidy
from closurekit._evaluation.figures.results import Interval, ends
from closurekit._evaluation.figures.system import System
from closurekit._io.schema import Result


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
    """Whether the whole interval lies strictly inside the margin, with enough worlds to tell."""


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """A candidate against a baseline, in one unit, on the same worlds."""

    baseline: str
    candidate: str
    unit: str
    worlds: int
    seed: int
    auc: Difference | None
    mean_score: Difference
    checker_pass_rate: Difference
    pairs: int
    """The pairs of codes that answer the same world and ratio."""
    identical: int
    identical_share: float | None
    substitutable: bool | None
    """Whether both intervals lie inside their margins; None when no margins were declared."""
    notes: tuple[str, ...]


def compare_systems(
    baseline: System,
    candidate: System,
    *,
    seed: int = 0,
    auc_margin: float | None = None,
    pass_margin: float | None = None,
) -> Comparison:
    """Compare two systems that share a unit, a grid and their worlds."""
    before, after = _per_world(baseline), _per_world(candidate)
    gaps = after - before
    draws = resampled_means(gaps, seed=seed) if len(gaps) > 1 else gaps[:0]
    margins = (None, pass_margin, auc_margin)
    score, passed, *areas = map(_difference, before.T, after.T, draws.T, margins)
    auc = areas[0] if areas else None
    pairs, identical = _identical(baseline, candidate)
    tested = auc is not None and auc_margin is not None and pass_margin is not None
    return Comparison(
        baseline=baseline.label,
        candidate=candidate.label,
        unit=baseline.unit,
        worlds=baseline.worlds,
        seed=seed,
        auc=auc,
        mean_score=score,
        checker_pass_rate=passed,
        pairs=pairs,
        identical=identical,
        identical_share=identical / pairs if pairs else None,
        substitutable=bool(auc and auc.within_margin and passed.within_margin) if tested else None,
        notes=(
            *_missing(baseline),
            *_missing(candidate),
            *_too_few("closure-AUC", auc, baseline.worlds),
            *_too_few("checker pass rate", passed, baseline.worlds),
        ),
    )


def _per_world(system: System) -> Floats:
    """Columns: mean score, checker pass rate and, where there is one, closure-AUC."""
    scores = system.by_world("score")
    columns = [scores.mean(axis=1), system.by_world("valid").mean(axis=1), system.area(scores)]
    return np.column_stack([column for column in columns if column is not None])


def _difference(before: Floats, after: Floats, draws: Floats, margin: float | None) -> Difference:
    gap = bounded_estimate((after - before).mean(), draws, len(before), DIFFERENCE)
    interval = ends(gap)
    reach = max(map(abs, interval or (1,)))
    return Difference(
        baseline=tidy(before.mean()),
        candidate=tidy(after.mean()),
        difference=gap.value,
        interval=interval,
        worlds_differing=int(np.count_nonzero((after - before).round(12))),
        margin=margin,
        within_margin=None if margin is None else max(reach, _unseen(len(before))) < margin,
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
        f"{system.label} has no code for {missing:,} of {cells:,} cells, which score 0 and fail the checker"
    )
    return [note] if missing else []


def _too_few(measure: str, gap: Difference | None, worlds: int) -> Iterator[str]:
    if gap is None:
        return
    if gap.margin is not None and gap.margin <= _unseen(worlds):
        needed = floor(log(0.05) / log1p(-gap.margin)) + 1
        yield (
            f"so few worlds cannot rule out a difference of {_unseen(worlds):.3f} in {measure}; "
            f"a margin of {gap.margin:g} needs at least {needed:,}"
        )
