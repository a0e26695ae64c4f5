"""From systems' cells to their figures, with intervals from resampling whole worlds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from closurekit._bootstrap import DIFFERENCE, Estimate, Floats, bounded_estimate, resampled_means, tidy
from closurekit._evaluation.figures.results import (
    MistakeCount,
    OrderChange,
    Point,
    SeedResult,
    SystemResult,
    VerdictCount,
    ends,
)
from closurekit._evaluation.figures.system import System

# The columns of a system's table, which has a row for each world. The scores at each ratio follow.
_PASSED, _CODES, _UNFAITHFUL, _SCORES = range(4)

_CELLS_AT_ONCE = 2**20


class _Measured(NamedTuple):
    system: System
    result: SystemResult
    areas: Floats | None
    """Closure-AUC in each resample."""


def summarise(
    systems: Sequence[System], *, seed: int
) -> tuple[tuple[SystemResult, ...], tuple[OrderChange, ...]]:
    """Each system's figures, ranked within its unit, and the pairs that swap places between units."""
    step = max(1, _CELLS_AT_ONCE // max(one.worlds * (_SCORES + len(one.ratios)) for one in systems))
    measured = [
        one for at in range(0, len(systems), step) for one in _measured(systems[at : at + step], seed)
    ]
    units = {
        unit: _ranked([entry for entry in measured if entry.system.unit == unit])
        for unit in sorted({system.unit for system in systems})
    }
    changes = [change for pair in combinations(units.values(), 2) for change in _order_changes(*pair)]
    return tuple(entry.result for ranking in units.values() for entry in ranking), tuple(changes)


def _measured(systems: Sequence[System], seed: int) -> Iterator[_Measured]:
    """Several systems at once, since drawing the resamples takes longer than using them."""
    tables = [_table(system) for system in systems]
    joined = np.hstack(tables)
    draws = resampled_means(joined, seed=seed) if len(joined) > 1 else joined[:0]
    edges = np.cumsum([table.shape[1] for table in tables])[:-1]
    for system, table, own in zip(systems, tables, np.hsplit(draws, edges), strict=True):
        yield _Measured(system, _result(system, table.mean(axis=0), own), system.area(own[:, _SCORES:]))


def _table(system: System) -> Floats:
    worlds = system.codes["world"]
    return np.column_stack(
        [
            system.by_world("valid").mean(axis=1),
            np.bincount(worlds, minlength=system.worlds),
            np.bincount(worlds, system.valid_but_unfaithful(), system.worlds),
            system.by_world("score"),
        ]
    )


def _result(system: System, means: Floats, draws: Floats) -> SystemResult:
    scores, drawn_scores = means[_SCORES:], draws[:, _SCORES:]
    auc = _area(system, scores, drawn_scores)
    score = bounded_estimate(scores.mean(), drawn_scores.mean(axis=1), system.worlds)
    passed = bounded_estimate(means[_PASSED], draws[:, _PASSED], system.worlds)
    unfaithful = _unfaithful_rate(means, draws, len(np.unique(system.codes["world"])))
    cells = system.worlds * len(system.ratios) * len(system.seeds)
    verdicts, seeds = _verdicts(system), _seeds(system)
    areas = [seed.auc for seed in seeds if seed.auc is not None]
    return SystemResult(
        system=system.name,
        format=system.format,
        unit=system.unit,
        recount=system.recount,
        auc=None if auc is None else auc.value,
        auc_interval=ends(auc),
        mean_score=score.value,
        mean_score_interval=ends(score),
        mean_agreement=tidy(system.filled["agreement"].sum() / cells),
        checker_pass_rate=passed.value,
        checker_pass_rate_interval=ends(passed),
        valid_but_unfaithful=int(system.valid_but_unfaithful().sum()),
        valid_but_unfaithful_rate=None if unfaithful is None else unfaithful.value,
        valid_but_unfaithful_rate_interval=ends(unfaithful),
        cells=cells,
        codes=len(system.codes["world"]),
        missing=cells - len(system.filled["world"]),
        overrun=int(system.filled["overrun"].sum()),
        unscored=sum(count.valid + count.invalid for count in verdicts if count.verdict == "unscored"),
        curve=tuple(_curve(system, scores, drawn_scores)),
        verdicts=verdicts,
        mistakes=tuple(MistakeCount(kind=kind, facts=n) for kind, n in sorted(system.mistakes.items())),
        seeds=seeds,
        auc_seed_sd=tidy(float(np.std(areas, ddof=1))) if len(areas) > 1 else None,
    )


def _area(system: System, scores: Floats, drawn: Floats) -> Estimate | None:
    value, draws = system.area(scores), system.area(drawn)
    return None if value is None or draws is None else bounded_estimate(float(value), draws, system.worlds)


def _unfaithful_rate(means: Floats, draws: Floats, worlds: int) -> Estimate | None:
    if not means[_CODES]:
        return None
    with_codes = draws[draws[:, _CODES] > 0]
    rates = with_codes[:, _UNFAITHFUL] / with_codes[:, _CODES]
    return bounded_estimate(means[_UNFAITHFUL] / means[_CODES], rates, worlds)


def _curve(system: System, scores: Floats, drawn: Floats) -> Iterator[Point]:
    passed = system.by_seed("valid").mean(axis=0)
    overrun = system.totals(system.filled["overrun"], "seed").sum(axis=0)
    missing = (system.worlds - system.totals(None, "seed")).sum(axis=0)
    for place, ratio in enumerate(system.ratios):
        if ratio is not None:
            score = bounded_estimate(scores[place], drawn[:, place], system.worlds)
            yield Point(
                ratio=float(ratio),
                score=score.value,
                score_interval=ends(score),
                checker_pass_rate=tidy(passed[place]),
                overrun=int(overrun[place]),
                missing=int(missing[place]),
            )


def _verdicts(system: System) -> tuple[VerdictCount, ...]:
    places = system.codes["verdict"].astype(np.int64) * 2 + system.codes["valid"]
    counts = np.bincount(places, minlength=2 * len(system.verdicts)).reshape(-1, 2).tolist()
    return tuple(
        VerdictCount(verdict=verdict, valid=valid, invalid=invalid)
        for verdict, (invalid, valid) in zip(system.verdicts, counts, strict=True)
    )


def _seeds(system: System) -> tuple[SeedResult, ...]:
    scores, passed = system.by_seed("score"), system.by_seed("valid")
    areas = system.area(scores)
    return tuple(
        SeedResult(
            seed=seed,
            auc=None if areas is None else tidy(areas[place]),
            mean_score=tidy(scores[place].mean()),
            checker_pass_rate=tidy(passed[place].mean()),
        )
        for place, seed in enumerate(system.seeds)
    )


def _ranked(unit: list[_Measured]) -> list[_Measured]:
    """Best first. A system's budget-free codes go under its budgeted ones, and have no rank."""
    budgeted = {entry.system.label for entry in unit if entry.system.budgeted}
    free = {entry.system.label: entry.result for entry in unit if not entry.system.budgeted}
    areas = [entry.result.auc for entry in unit if entry.result.auc is not None]
    ranking = []
    for entry in unit:
        system, result = entry.system, entry.result
        if system.budgeted:
            rank = None if result.auc is None else 1 + sum(area > result.auc for area in areas)
            result = replace(result, rank=rank, unbudgeted=free.get(system.label))
        if system.budgeted or system.label not in budgeted:
            ranking.append(entry._replace(result=result))
    return sorted(ranking, key=_place)


def _place(entry: _Measured) -> tuple[bool, int, float, str]:
    result = entry.result
    return not entry.system.budgeted, result.rank or 0, -result.mean_score, result.label


def _order_changes(here: list[_Measured], there: list[_Measured]) -> Iterator[OrderChange]:
    others = {entry.result.label: entry for entry in there}
    for first, second in combinations([entry for entry in here if entry.result.label in others], 2):
        elsewhere = others[first.result.label], others[second.result.label]
        if (elsewhere[0].result.rank or 0) <= (elsewhere[1].result.rank or 0):
            continue
        lead, deficit = _gap(first, second), _gap(*elsewhere)
        if lead and deficit and lead.value > 0 > deficit.value:
            yield OrderChange(
                first=first.result.label,
                second=second.result.label,
                ahead_in=first.system.unit,
                behind_in=there[0].system.unit,
                lead=lead.value,
                lead_interval=ends(lead),
                deficit=deficit.value,
                deficit_interval=ends(deficit),
                clear=(lead.low or 0) > 0 > (deficit.high or 0),
            )


def _gap(first: _Measured, second: _Measured) -> Estimate | None:
    if first.result.auc is None or second.result.auc is None or first.areas is None or second.areas is None:
        return None
    gap = first.result.auc - second.result.auc
    return bounded_estimate(gap, first.areas - second.areas, first.system.worlds, DIFFERENCE)
