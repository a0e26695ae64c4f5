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
@click.option(
    "--system", metavar="NAME", help="Draw from this system alone, named as SYSTEM/FORMAT or SYSTEM."
)
@click.option("--unit", help="Draw from the codes in this unit alone.")
@click.option("--count", default=40, show_default=True, help="Draw this many codes.")
@click.option("--seed", default=0, show_default=True, help="The same seed draws the same sample.")
@click.option(
    "--open",
    "rows",
    type=int,
    multiple=True,
    metavar="ROW",
    help="Explain the code in this row. It may be repeated.",
)
@json_option
@plugin_option
def failures_command(results: str, rows: tuple[int, ...], as_json: bool, **options: Any) -> None:
    """Draw a sample of the codes that scored under 1, or explain one.

    RESULTS is a folder that `eval` or `bench` wrote. The sample gives each code's ROW, which is its line
    in that folder's scores.jsonl. Opening a row shows the source, the code, and each fact that went wrong.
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
    for note in found.notes:
        say(f"note: {note}", note=True)
