"""`closurekit compare`."""

from typing import Any

import click

from closurekit._cli.common import FINDING, emit, example, json_option, say


@click.command(
    "compare",
    epilog=example(
        "closurekit compare results best-fit/json best-fit/ccl-min",
        "closurekit compare results large-model small-model --auc-margin 0.02 --pass-margin 0.02",
    ),
)
@click.argument("results")
@click.argument("baseline")
@click.argument("candidates", nargs=-1)
@click.option("--unit", help="Only this unit.")
@click.option("--auc-margin", type=float, help="The difference in closure-AUC that would matter.")
@click.option("--pass-margin", type=float, help="The difference in checker pass rate that would matter.")
@click.option("--seed", default=0, show_default=True, help="For the bootstrap.")
@json_option
def compare_command(
    results: str, baseline: str, candidates: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Compare systems world by world, and test whether one can stand in for another.

    RESULTS is a folder that `eval` or `bench` wrote. Name a system as SYSTEM/FORMAT, or SYSTEM;
    with no candidates, all the others are compared with the baseline. With both margins, a
    candidate whose intervals are not inside them makes the exit status 1.
    """
    from closurekit._evaluation.compare import compare
    from closurekit._evaluation.report.text import comparisons_text

    comparisons = compare(results, baseline, candidates, **options)
    if as_json:
        for comparison in comparisons:
            emit(comparison.as_json())
    else:
        say(comparisons_text(comparisons))
    if any(comparison.substitutable is False for comparison in comparisons):
        raise SystemExit(FINDING)
