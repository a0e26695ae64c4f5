"""What a reader should know before quoting an evaluation's figures."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from closurekit._evaluation.figures.results import SystemResult
from closurekit._evaluation.plan import Plan
from closurekit._evaluation.tally import Tally
from closurekit._evaluation.worlds import Worlds


def notes_on(
    systems: Sequence[SystemResult], tally: Tally, plan: Plan, known: Worlds, remarks: Mapping[str, int]
) -> Iterator[str]:
    if warned := known.warnings:
        world, warning = next(iter(warned.items()))
        yield f"Worlds whose facts drew a warning: {len(warned):,}. In {world[:60]!r}, {warning}."
    if plan.align:
        yield "Names were aligned before scoring, which hides swapped entities."
    if any(system.recount for system in systems):
        yield "A recount holds codes written with no budget against every allowance. Their writer saw none."
    elif plan.recount:
        yield "Nothing was recounted, since every code has a ratio."
    if any(not system.curve for system in systems):
        yield "Codes with no ratio have no closure-AUC. --recount holds them against every allowance."
    if gaps := [system for system in systems if system.missing]:
        yield (
            f"Cells with no code, which score 0 and fail the checker: {sum(one.missing for one in gaps):,}. "
            "Each system needs a code for every world, at every ratio of its unit, under each of its seeds. "
            "If requests failed, run `encode` again."
        )
    if unscored := sum(system.unscored for system in systems):
        yield f"Unscored codes (past a limit, not text, or a plugin failed), counted as 0: {unscored:,}."
    if off_grid := tally.off_grid():
        yield f"Codes at other ratios than --ratio, which are scored but are in no mean: {off_grid:,}."
    for unit in sorted({system.unit for system in systems if system.curve}):
        grid = tally.grid(unit)
        if len(grid) == 1:
            yield f"There is one ratio in {unit}, and closure-AUC needs two."
        for low, high in pairwise(grid):
            if (high - low) * 10**6 < high:
                yield f"{float(low)} and {float(high)} are two ratios in {unit}. Round them if they are one."
    for remark, count in remarks.items():
        yield f"{remark[0].upper()}{remark[1:]}: {count:,}."
