"""`closurekit failures`."""

from typing import Any

import click

from closurekit._cli.common import emit, example, json_option, plugin_option, say
from closurekit._io.schema import SCHEMA_VERSION


@click.command(
    "failures",
    epilog=example(
        "closurekit failures results --system my-model/trace", "closurekit failures results --open 17"
    ),
)
@click.argument("results")
@click.option("--system", metavar="NAME", help="Only this SYSTEM/FORMAT, or SYSTEM.")
@click.option("--unit", help="Only this unit.")
@click.option("--count", default=40, show_default=True, help="The size of the sample.")
@click.option("--seed", default=0, show_default=True, help="The same seed draws the same sample.")
@click.option(
    "--open", "rows", type=int, multiple=True, metavar="ROW", help="Explain this code. May be repeated."
)
@json_option
@plugin_option
def failures_command(results: str, rows: tuple[int, ...], as_json: bool, **options: Any) -> None:
    """Draw a sample of the codes that scored under 1, or explain one.

    RESULTS is a folder that `eval` or `bench` wrote. A ROW is a line of its scores.jsonl.
    """
    from closurekit._evaluation.failures import failures
    from closurekit._evaluation.report.text import failure_text, sample_text

    found = failures(results, rows=rows or None, **options)
    if rows and as_json:
        for one in found.sample:
            emit({"schema_version": SCHEMA_VERSION, **one.as_json()})
    elif rows:
        say("\n\n\n".join(map(failure_text, found.sample)))
    elif as_json:
        emit(found.as_json())
    else:
        say(sample_text(found))
        if found.sample:
            say(f"\nTo see why one failed, add --open {found.sample[0].row}", note=True)
