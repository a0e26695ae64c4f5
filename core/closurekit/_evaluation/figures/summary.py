"""From systems' cells to their figures, with intervals from resampling whole worlds."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from closurekit._bootstrap import Estimate, Floats, bounded_estimate, resampled_means, tidy
from closurekit._evaluation.figures.ranking import Measured, order_changes, ranked
from closurekit._evaluation.figures.results import (
    KindRecall,
    MistakeCount,
    OrderChange,
    Point,
    SeedResult,
    SystemResult,
    VerdictCount,
    ends,
)
from closurekit._evaluation.figures.system import System
from closurekit._facts.equations import FACT_KINDS
from closurekit._scoring.metric import METRICS

# The columns of a system's table, which has a row for each world. Each metric's scores at each ratio follow.
_PASSED, _CODES, _UNFAITHFUL, _SCORES = range(4)

_CELLS_AT_ONCE = 2**20


def summarise(
    systems: Sequence[System], *, seed: int, unranked: Collection[str] = ()
) -> tuple[tuple[SystemResult, ...], tuple[OrderChange, ...]]:
    """Each system's figures, ranked within its unit, and the pairs that swap places between units."""
    step = max(1, _CELLS_AT_ONCE // max(one.worlds * (_SCORES + 2 * len(one.ratios)) for one in systems))
    measured = [
        one for at in range(0, len(systems), step) for one in _measured(systems[at : at + step], seed)
    ]
    units = {
        unit: ranked([entry for entry in measured if entry.system.unit == unit], unranked)
        for unit in sorted({system.unit for system in systems})
    }
    changes = [change for pair in combinations(units.values(), 2) for change in order_changes(*pair)]
    return tuple(entry.result for ranking in units.values() for entry in ranking), tuple(changes)


def _measured(systems: Sequence[System], seed: int) -> Iterator[Measured]:
    """Several systems at once, since drawing the resamples takes longer than using them."""
    tables = [_table(system) for system in systems]
    joined = np.hstack(tables)
    draws = resampled_means(joined, seed=seed) if len(joined) > 1 else joined[:0]
    edges = np.cumsum([table.shape[1] for table in tables])[:-1]
    for system, table, own in zip(systems, tables, np.hsplit(draws, edges), strict=True):
        yield Measured(system, _result(system, table.mean(axis=0), own), system.area(_scores(system, own)))


def _table(system: System) -> Floats:
    worlds = system.codes["world"]
    return np.column_stack(
        [
            system.by_world("valid").mean(axis=1),
            np.bincount(worlds, minlength=system.worlds),
            np.bincount(worlds, system.valid_but_unfaithful(), system.worlds),
            *(scores for metric in METRICS if (scores := system.scores(metric)) is not None),
        ]
    )


def _scores(system: System, table: Floats, metric: str | None = None) -> Floats:
    """The columns with the scores under a metric, by default the system's own."""
    start = _SCORES + METRICS.index(metric or system.metric) * len(system.ratios)
    return table[..., start : start + len(system.ratios)]


def _result(system: System, means: Floats, draws: Floats) -> SystemResult:
    scores, drawn_scores, counts = _scores(system, means), _scores(system, draws), system.counts
    closure = _area(system, means, draws, "closure")
    facts = None if counts is None else _area(system, means, draws, "facts")
    auc = closure if system.metric == "closure" else facts
    curve = tuple(_curve(system, means, draws))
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
        curve=curve,
        verdicts=verdicts,
        mistakes=tuple(MistakeCount(kind=kind, facts=n) for kind, n in sorted(system.mistakes.items())),
        seeds=seeds,
        auc_seed_sd=tidy(float(np.std(areas, ddof=1))) if len(areas) > 1 else None,
        metric=system.metric,
        closure_auc=None if closure is None else closure.value,
        closure_auc_interval=ends(closure),
        fact_auc=None if facts is None else facts.value,
        fact_auc_interval=ends(facts),
        mean_fact_score=None if counts is None else tidy(system.filled["fact_score"].sum() / cells),
        counts=counts,
        recall=None if counts is None else tidy(float(counts.recall)),
        precision=None if counts is None else tidy(float(counts.precision)),
        recall_by_kind=tuple(_recall_by_kind(system)),
        absent_ratios=tuple(at.ratio for at in curve if at.missing == system.worlds * len(system.seeds)),
        reader=system.read.reader or None,
        estimate=system.read.estimate,
        upper_bound=_upper_bound(system, system.source_kinds),
        new_literals=system.literals.get("new", 0) if system.read.reader else None,
        gone_literals=system.literals.get("gone", 0) if system.read.reader else None,
    )


def _upper_bound(system: System, kinds: Collection[str]) -> float | None:
    """On the recall of these kinds of fact, over all the texts."""
    if not kinds or system.within_budget("upper_bound") is None:
        return None
    lost = sum(system.out_of_reach_kinds.get(kind, 0) for kind in kinds)
    return tidy(1 - lost / sum(system.source_kinds[kind] for kind in kinds))


def _recall_by_kind(system: System) -> Iterator[KindRecall]:
    for kind in dict.fromkeys([*FACT_KINDS, *sorted(system.source_kinds)]):
        if total := system.source_kinds.get(kind, 0):
            lost = system.lost_kinds.get(kind, 0)
            recall, most = tidy(1 - lost / total), _upper_bound(system, [kind])
            yield KindRecall(kind=kind, kept=total - lost, lost=lost, recall=recall, upper_bound=most)


def _area(system: System, means: Floats, draws: Floats, metric: str) -> Estimate | None:
    value, drawn = (system.area(_scores(system, table, metric)) for table in (means, draws))
    return None if value is None or drawn is None else bounded_estimate(float(value), drawn, system.worlds)


def _unfaithful_rate(means: Floats, draws: Floats, worlds: int) -> Estimate | None:
    if not means[_CODES]:
        return None
    with_codes = draws[draws[:, _CODES] > 0]
    rates = with_codes[:, _UNFAITHFUL] / with_codes[:, _CODES]
    return bounded_estimate(means[_UNFAITHFUL] / means[_CODES], rates, worlds)


def _curve(system: System, means: Floats, draws: Floats) -> Iterator[Point]:
    scores, drawn = _scores(system, means), _scores(system, draws)
    closure, facts = (_scores(system, means, metric) for metric in METRICS)
    passed = system.by_seed("valid").mean(axis=0)
    overrun = system.totals(system.filled["overrun"], "seed").sum(axis=0)
    missing = (system.worlds - system.totals(None, "seed")).sum(axis=0)
    recall, most = map(system.within_budget, ("recall", "upper_bound"))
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
                closure_score=tidy(closure[place]),
                fact_score=tidy(facts[place]) if len(facts) else None,
                recall=None if recall is None else tidy(recall[:, place].mean()),
                upper_bound=None if most is None else tidy(most[:, place].mean()),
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
