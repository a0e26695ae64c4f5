"""`read`."""

from typing import TYPE_CHECKING, Any

import click

from closurekit._cli.common import FINDING, emit, example, json_option, plugin_option, say
from closurekit._cli.encode import model_options, note_caps, note_failures
from closurekit._render.figures import figure
from closurekit._render.terminal import table

if TYPE_CHECKING:
    from closurekit._reading.results import ReadResult, Recovery


@click.command(
    "read",
    epilog=example(
        "closurekit read results --reader openai:my-model --base-url http://127.0.0.1:8000/v1 \\",
        "  --ratio 0.6 --count 50 -o reading",
    ),
)
@click.argument("results")
@click.option("--reader", required=True, help="openai:MODEL, hf:MODEL or a plugin's model.")
@click.option("-o", "--output", required=True, metavar="DIR", help="Keeps the replies and the results.")
@click.option("--system", "systems", multiple=True, help="SYSTEM or SYSTEM/FORMAT. May be repeated.")
@click.option("--unit", help="Only the codes in this unit.")
@click.option("--ratio", "ratios", multiple=True, help="Only the codes for this ratio. May be repeated.")
@click.option(
    "--ask",
    type=click.Choice(["all", "goal"]),
    default="all",
    show_default=True,
    help="Every value that a world determines, or its goal's.",
)
@click.option("--count", type=click.IntRange(min=1), help="Only a sample of this many worlds.")
@click.option("--seed", default=0, show_default=True, help="For the sample, the reader and the intervals.")
@model_options
@json_option
@plugin_option
def read_command(results: str, as_json: bool, **options: Any) -> None:
    """Ask a model for values from the codes that were scored.

    RESULTS is the folder that `eval` or `bench` wrote. The model also reads each source text and the
    oracle's equations, as reference points. The same command asks only for what is missing.
    A failed request is in no mean, and makes the exit status 1.
    """
    from closurekit._reading.calls import read

    result = read(results, progress=True, **options)
    found = [result.source, result.oracle, *result.systems]
    note_failures(result.failures)
    note_caps(sum(one.cap_hits for one in found), sum(one.caps_ignored for one in found))
    if as_json:
        emit(result.as_json())
    else:
        say(_summary(result))
    if result.failures:
        raise SystemExit(FINDING)


def _summary(result: "ReadResult") -> str:
    header = ["text", "unit", "recovery", "complete", "solvable", "agreement", "r", "cap hits", "unanswered"]
    rows = [
        _row("(source text)", result.source),
        _row("(oracle's equations)", result.oracle),
        *(_row(f"{one.system}/{one.format}", one) for one in result.systems),
    ]
    bands = [[one.agreement, one.codes, figure(one.recovery, one.recovery_interval)] for one in result.bands]
    parts = [
        f"{result.reader} asked for {'every value' if result.ask == 'all' else 'the goal'} "
        f"in {result.worlds:,} worlds\nResponse cap: {result.max_tokens or 'not stated'}. "
        f"Reasoning effort: {result.reasoning_effort or 'left to the model'}.",
        table(header, rows, left=2),
        table(["agreement", "codes", "recovery"], bands),
        f"Correlation of agreement and recovery over all codes: "
        f"{figure(result.correlation, result.correlation_interval)}",
        "\n".join(["Brackets hold 95% intervals, from a bootstrap over worlds.", *result.notes]),
    ]
    return "\n\n".join(parts)


def _row(label: str, one: "Recovery") -> list[object]:
    recovery = figure(one.recovery, one.recovery_interval)
    plain = map(figure, (one.complete, one.solvable, one.agreement, one.correlation))
    return [label, one.unit or "-", recovery, *plain, f"{one.cap_hits}/{one.texts}", one.unanswered]
