"""`closurekit compare`."""

from typing import Any

import click

from closurekit._cli.common import FINDING, emit, example, json_option, say
from closurekit._scoring.metric import METRICS


def _one_sided(context: click.Context, option: click.Parameter, margin: Any) -> float | bool:
    return click.FLOAT.convert(margin, option, context) if margin else margin is not None


@click.command(
    "compare",
    epilog=example(
        "closurekit compare results best-fit/json best-fit/ccl-min",
        "closurekit compare results old-prompt new-prompt --no-worse-than 0.02",
        "closurekit compare results large-model small-model --auc-margin 0.02 --pass-margin 0.02",
    ),
)
@click.argument("results")
@click.argument("baseline")
@click.argument("candidates", nargs=-1)
@click.option("--unit", help="Compare the systems in this unit alone.")
@click.option(
    "--metric",
    type=click.Choice(METRICS),
    help="Test by closure agreement, or by the counts of facts.  [default: the metric of the results]",
)
@click.option(
    "--auc-margin", type=float, help="A difference in the area of this size or more would matter to you."
)
@click.option(
    "--pass-margin",
    type=float,
    help="A difference in the checker pass rate of this size or more would matter to you.",
)
@click.option(
    "--no-worse-than",
    is_flag=False,
    flag_value="",
    callback=_one_sided,
    metavar="[MARGIN]",
    help="Test only that a candidate is not worse, so that a better one passes. MARGIN, such as 0.02, serves "
    "for each of the two margins that is not given.",
)
@click.option("--seed", default=0, show_default=True, help="The seed sets the intervals' resampling.")
@json_option
def compare_command(
    results: str, baseline: str, candidates: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Compare systems world by world, and test whether one can stand in for another.

    RESULTS is a folder that `eval` or `bench` wrote. Name a system as its table does, SYSTEM/FORMAT, or
    by SYSTEM alone. If you name no candidate, every other system is compared with the baseline.

    A margin is the smallest difference that you care about. With margins, the exit status is 1 unless each
    candidate's intervals for the area and the checker pass rate lie inside them.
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
