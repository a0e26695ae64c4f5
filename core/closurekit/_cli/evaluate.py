"""`eval` and `bench`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from closurekit._cli.common import (
    FINDING,
    emit,
    example,
    json_option,
    limit_option,
    plugin_option,
    say,
    strict_option,
)

if TYPE_CHECKING:
    from closurekit._evaluation.figures.results import Evaluation

_SHOWN = 20

_output_option = click.option(
    "-o", "--output", required=True, metavar="DIR", help="The folder for the results."
)
_scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")


@click.command(
    "eval",
    epilog=example(
        "closurekit eval worlds.jsonl codes.jsonl -o results",
        "closurekit eval worlds.jsonl answers.jsonl --format chat --align -o results",
    ),
)
@click.argument("worlds")
@click.argument("codes", nargs=-1, required=True)
@_output_option
@click.option("--format", help="The format of rows that name none.")
@click.option(
    "--unit",
    "units",
    multiple=True,
    help="The unit of rows that name none. May be repeated.  [default: bytes]",
)
@click.option(
    "--ratio",
    "ratios",
    multiple=True,
    help="A ratio of the grid. May be repeated.  [default: those in the rows]",
)
@click.option("--recount", is_flag=True, help="Hold codes with no ratio against every allowance.")
@click.option("--align", is_flag=True, help="Rename each code's names onto its source's first.")
@strict_option
@click.option("--seed", default=0, show_default=True, help="For the bootstrap and the report's sample.")
@click.option("--jobs", type=click.IntRange(min=1), default=1, show_default=True, help="Worker processes.")
@_scheduler_option
@limit_option
@json_option
@plugin_option
def eval_command(worlds: str, codes: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Score saved codes, and write tables and a report.

    A row that cannot be used is reported and left out, and makes the exit status 1.
    If a run is cut off, the same command resumes it.
    """
    from closurekit._evaluation.evaluate import evaluate

    _show(evaluate(worlds, codes, output=output, progress=True, **options), output, as_json)


@click.command(
    "bench",
    epilog=example("closurekit bench -o results", "closurekit bench --count 50 --unit bytes -o results"),
)
@_output_option
@click.option("--count", default=200, show_default=True, help="How many test worlds.")
@click.option("--seed", default=0, show_default=True, help="For the worlds and the bootstrap.")
@click.option("--unit", "units", multiple=True, help="May be repeated.  [default: bytes and gpt2]")
@click.option("--format", "formats", multiple=True, help="May be repeated.  [default: all that can encode]")
@click.option(
    "--encoder", "encoders", multiple=True, help="May be repeated.  [default: all that need no model]"
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Worker processes.  [default: up to 4, by cores and --count]"
)
@_scheduler_option
@json_option
@plugin_option
def bench_command(output: str, count: int, jobs: int | None, as_json: bool, **options: Any) -> None:
    """Rank the installed formats on generated worlds, with no model."""
    from closurekit._evaluation.bench import bench

    if jobs is None:  # a worker takes as long to start as some worlds take to score
        jobs = 1 if options["scheduler"] is not None else max(1, min(4, os.cpu_count() or 1, count // 20))
    _show(
        bench(count=count, output=output, jobs=jobs, progress=True, **options),
        output,
        as_json,
        by_format=True,
    )


def _show(evaluation: "Evaluation", output: str, as_json: bool, *, by_format: bool = False) -> None:
    from closurekit._evaluation.report.text import evaluation_text

    for row in evaluation.unusable_rows[:_SHOWN]:
        say(f"left out: {row}", note=True)
    if as_json:
        emit(evaluation.as_json())
    else:
        say(evaluation_text(evaluation, by_format=by_format) + "\n")
    for note in evaluation.notes:
        say(f"note: {note}", note=True)
    if evaluation.unusable:
        say(
            f"Rows left out: {evaluation.unusable:,}, all listed in {Path(output, 'unusable.jsonl')}",
            note=True,
        )
    say(f"Report: {Path(output, 'report.html')}", note=True)
    if evaluation.unusable:
        raise SystemExit(FINDING)
