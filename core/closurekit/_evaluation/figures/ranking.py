"""The order of the systems within a unit, and the pairs that change places between two units."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations
from math import inf
from typing import NamedTuple

from closurekit._bootstrap import DIFFERENCE, Estimate, Floats, bounded_estimate
from closurekit._evaluation.figures.results import OrderChange, SystemResult, ends
from closurekit._evaluation.figures.system import System, comparable, system_label


class Measured(NamedTuple):
    system: System
    result: SystemResult
    areas: Floats | None
    """The area in each resample."""


def ranked(unit: list[Measured], unranked: Collection[str]) -> list[Measured]:
    """Best first. A system's budget-free codes go under its budgeted ones, and have no rank."""
    readers = sorted({entry.system.read.reader for entry in unit})
    if len(list(filter(None, readers))) > 1:  # two readers' figures are on two scales
        groups = ([entry for entry in unit if entry.system.read.reader == reader] for reader in readers)
        return [entry for group in groups for entry in ranked(group, unranked)]
    budgeted = {entry.system.label for entry in unit if entry.system.budgeted}
    free = {entry.system.label: entry.result for entry in unit if not entry.system.budgeted}
    areas = {
        one.label: one.auc
        for _, one, _ in unit
        if one.auc is not None and system_label(one.system, one.format, one.recount) not in unranked
    }
    ranking = []
    for entry in unit:
        system, result = entry.system, entry.result
        if system.budgeted:
            own = areas.get(system.label)
            rank = None if own is None else 1 + sum(area > own for area in areas.values())
            result = replace(result, rank=rank, unbudgeted=free.get(system.label))
        if system.budgeted or system.label not in budgeted:
            ranking.append(entry._replace(result=result))
    return sorted(ranking, key=_place)


def _place(entry: Measured) -> tuple[bool, float, float, str]:
    result = entry.result
    return not entry.system.budgeted, result.rank or inf, -result.mean_score, result.label


def order_changes(here: list[Measured], there: list[Measured]) -> Iterator[OrderChange]:
    others = {entry.result.label: entry for entry in there if entry.result.rank}
    for first, second in combinations([entry for entry in here if entry.result.label in others], 2):
        elsewhere = others[first.result.label], others[second.result.label]
        if not comparable(first.system, second.system):
            continue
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


def _gap(first: Measured, second: Measured) -> Estimate | None:
    if first.result.auc is None or second.result.auc is None or first.areas is None or second.areas is None:
        return None
    gap = first.result.auc - second.result.auc
    return bounded_estimate(gap, first.areas - second.areas, first.system.worlds, DIFFERENCE)
