"""The tables and sentences that the terminal and the page share."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from closurekit._evaluation.failures import Failure, FailureSample
from closurekit._evaluation.figures.results import Evaluation, OrderChange, SystemResult
from closurekit._render.figures import counted, figure

# Of the rule encoders, this one shows what a format can hold; the others show what a trick earns.
_RANKS_FORMATS = "best-fit"


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    left: int = 1
    """How many columns hold text. The rest hold numbers."""


def every_result(evaluation: Evaluation) -> Iterator[SystemResult]:
    """Each system, followed by its codes with no ratio where it has both kinds."""
    for result in evaluation.systems:
        yield from filter(None, (result, result.unbudgeted))


def by_unit(evaluation: Evaluation) -> dict[str, list[SystemResult]]:
    return {unit: list(results) for unit, results in groupby(every_result(evaluation), lambda one: one.unit)}


def name_in(result: SystemResult, unit: Sequence[SystemResult]) -> str:
    """A system's label, which says so if it has no budget and others in the table have one."""
    return result.label + " (no budget)" * (not result.curve and any(other.curve for other in unit))


def ranking(unit: Sequence[SystemResult]) -> Table:
    has_auc = any(one.auc is not None for one in unit)
    has_mean = any(one.auc is None for one in unit)
    has_spread = any(one.auc_seed_sd is not None for one in unit)
    columns = {
        "#": has_auc and [one.rank or "-" for one in unit],
        "system/format": [name_in(one, unit) for one in unit],
        "closure-AUC": has_auc and [figure(one.auc, one.auc_interval) for one in unit],
        "seed SD": has_spread and [figure(one.auc_seed_sd) for one in unit],
        "mean score": has_mean and [figure(one.mean_score, one.mean_score_interval) for one in unit],
        "checker pass": [figure(one.checker_pass_rate, spec=".1%") for one in unit],
        "valid but unfaithful": [figure(one.valid_but_unfaithful_rate, spec=".1%") for one in unit],
        "overrun": [f"{one.overrun:,}" for one in unit],
        "missing": [f"{one.missing:,}" for one in unit],
        "unscored": [f"{one.unscored:,}" for one in unit],
    }
    shown = {name: column for name, column in columns.items() if isinstance(column, list)}
    return Table(list(shown), list(zip(*shown.values(), strict=True)), 1 + has_auc)


def format_ranking(unit: Sequence[SystemResult]) -> Table:
    """Closure-AUC with a row for each format and a column for each encoder. The first column ranks."""
    results = {(one.format, one.system): one for one in unit}
    first, *others = sorted({one.system for one in unit}, key=lambda name: (name != _RANKS_FORMATS, name))
    leading = {one.format: one for one in unit if one.system == first}
    rows = []
    for format in dict.fromkeys([*leading, *(one.format for one in unit)]):
        lead = leading.get(format)
        place = 1 + sum((one.rank or 0) < (lead.rank or 0) for one in leading.values()) if lead else "-"
        rest = [results[format, name].auc if (format, name) in results else None for name in others]
        rows.append([place, format, figure(lead.auc, lead.auc_interval) if lead else "-", *map(figure, rest)])
    return Table(["#", "format", first, *others], rows, 2)


def order_changes(evaluation: Evaluation, limit: int) -> list[str]:
    """The pairs that swap places with the unit. Two formats under one encoder come first."""
    writers = {one.label: one.system for one in evaluation.systems}

    def interest(change: OrderChange) -> tuple[bool, ...]:
        writer = writers[change.first]
        return writer != writers[change.second], writer != _RANKS_FORMATS, not change.clear

    lines = [
        f"{change.first} leads {change.second} by {change.lead:.3f} in {change.ahead_in}, and trails it by "
        f"{-change.deficit:.3f} in {change.behind_in}" + " (an interval holds 0)" * (not change.clear)
        for change in sorted(evaluation.order_changes, key=interest)[:limit]
    ]
    rest = len(evaluation.order_changes) - len(lines)
    return lines + [f"and {counted(rest, 'more pair')}, in summary.json"] * bool(rest)


def sample_line(found: FailureSample) -> str:
    total = f"Failing codes (a score under 1): {found.failing:,} of {found.codes:,}."
    drawn = f"In a sample of {len(found.sample):,} (seed {found.seed})"
    return (
        f"{total} {drawn}, {found.valid:,} passed the checker and {found.overrun:,} overran."
        if found.sample
        else total
    )


def size_line(failure: Failure) -> str:
    if failure.size is None:
        return "not counted"
    if failure.allowance is None:
        return f"size {failure.size:,} in {failure.unit}, no budget"
    return f"size {failure.size:,} in {failure.unit}, allowance {failure.allowance:,} (ratio {failure.ratio})"


def changes(failure: Failure) -> list[str]:
    """What became of each fact that the code got wrong. Those it left out are already listed as lost."""
    return [
        f"{one.kind}: " + (f"{one.source} became " if one.source else "") + str(one.fact)
        for one in failure.mistakes
        if one.fact
    ]
