"""`encode` and `prompts`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import click

from closurekit._cli.common import FINDING, emit, example, json_option, plugin_option, say
from closurekit._io.files import BadRow, dump_row, read_text, replacing
from closurekit._plugins.contracts.prompts import DEFAULT_PROMPT
from closurekit._plugins.registry import Registry
from closurekit._scoring.allowance import DEFAULT_RATIOS

F = TypeVar("F", bound=Callable[..., Any])

_SHOWN = 10


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def read_template(_: click.Context, __: click.Parameter, file: str | None) -> str | None:
    # Line ends are levelled, so that saving the file on Windows changes no request.
    return None if file is None else read_text(file).replace("\r\n", "\n")


prompt_option = click.option(
    "--prompt",
    metavar="FILE",
    callback=read_template,
    help="Use the template in this file as the prompt. Each world's text replaces {source} in it.",
)
ratios_option = click.option(
    "--ratio",
    "ratios",
    multiple=True,
    help="Limit each code to this share of the size of its world's core text. It may be repeated.  "
    "[default: 0.30, 0.45, 0.60 and 0.80]",
)

# No defaults here: only what was given reaches the encoder, which refuses what it does not take.
model_options = _together(
    click.option("--max-tokens", type=click.IntRange(min=1), help="The cap on a model's response."),
    click.option("--temperature", type=click.FloatRange(min=0), help="A model's sampling temperature."),
    click.option("--base-url", metavar="URL", help="openai: the server, such as http://127.0.0.1:8000/v1."),
    click.option("--reasoning-effort", metavar="LEVEL", help="openai: passed on, such as low or high."),
    click.option("--concurrency", type=click.IntRange(1, 1000), help="openai: requests in flight (8)."),
    click.option("--retries", type=click.IntRange(min=0), help="openai: retries of each request (4)."),
    click.option(
        "--timeout", type=click.FloatRange(min=0), help="openai: seconds to wait for a reply (600)."
    ),
    click.option("--adapter", metavar="DIR", help="hf: an adapter, as `train` saves it."),
    click.option("--batch-size", type=click.IntRange(min=1), help="hf: prompts in each batch."),
    click.option("--device", help="hf: such as cpu or cuda:0."),
)

_request_options = _together(
    click.argument("worlds"),
    click.option("--format", required=True, help="The format to write the codes in."),
    click.option("--unit", default="bytes", show_default=True, help="What allowances are counted in."),
    ratios_option,
    click.option("--seed", default=0, show_default=True, help="Stored in each row and given to the encoder."),
    prompt_option,
)


@click.command(
    "encode",
    epilog=example(
        "closurekit encode worlds.jsonl --encoder best-fit --format ccl-min --unit bytes -o codes.jsonl",
        "closurekit encode worlds.jsonl --encoder openai:my-model --format trace -o codes.jsonl \\",
        "  --base-url http://127.0.0.1:8000/v1",
    ),
)
@click.option("--encoder", required=True, help="Such as oracle, best-fit, openai:MODEL or hf:MODEL.")
@_request_options
@click.option("-o", "--output", required=True, metavar="FILE", help="The codes file to append to.")
@click.option("--system", help="The name to score the codes under.  [default: the encoder's]")
@click.option("--overwrite", is_flag=True, help="Drop this system's rows that other settings made.")
@model_options
@json_option
@plugin_option
def encode_command(worlds: str, ratios: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Write one fresh code for each world and ratio.

    Rows are appended as they finish, and the same command asks only for what is missing.
    A failed request leaves no row, and makes the exit status 1.
    """
    from closurekit._encoding.calls import encode

    result = encode(worlds, ratios=ratios or DEFAULT_RATIOS, output=output, progress=True, **options)
    note_bad_rows(result.bad_rows)
    note_failures([f"world {one.world} at {float(one.ratio):g}: {one.reason}" for one in result.failed])
    note_caps(result.cap_hits, result.caps_ignored)
    if result.dropped:
        say(
            f"rows of this system that were made with other settings, and dropped: {result.dropped}",
            note=True,
        )
    if as_json and output != "-":
        failed = [one._asdict() for one in result.failed]
        emit(asdict(result) | {"failed": failed, "bad_rows": [row._asdict() for row in result.bad_rows]})
    else:
        say(
            f"{result.system} in {result.format}, {result.unit}: {result.written} written, "
            f"{result.kept} already there, {len(result.failed)} failed, {result.empty} empty",
            note=output == "-",
        )
    if result.failed or result.bad_rows:
        raise SystemExit(FINDING)


@click.command(
    "prompts", epilog=example("closurekit prompts worlds.jsonl --format ccl-min --unit gpt2 -o prompts.jsonl")
)
@_request_options
@click.option("--chat", is_flag=True, help="Give each prompt as a list of messages.")
@click.option("-o", "--output", default="-", metavar="FILE", help="[default: standard output]")
@json_option
@plugin_option
def prompts_command(
    worlds: str,
    ratios: tuple[str, ...],
    prompt: str | None,
    output: str,
    as_json: bool,
    registry: Registry,
    **options: Any,
) -> None:
    """Export the requests of `encode`, for your own stack.

    Add your model's text to each row as `code`, and `eval` reads the file.
    """
    from closurekit._encoding.calls import prompts
    from closurekit._encoding.requests import usable_worlds

    usable, bad_rows = usable_worlds(worlds)
    template = DEFAULT_PROMPT if prompt is None else prompt
    rows = prompts(usable, ratios=ratios or DEFAULT_RATIOS, prompt=template, registry=registry, **options)
    with replacing(output) as stream:
        stream.writelines(map(dump_row, rows))
    note_bad_rows(bad_rows)
    if output != "-" and as_json:
        emit({"prompts": len(rows), "bad_rows": [row._asdict() for row in bad_rows]})
    elif output != "-":
        say(f"{len(rows)} prompts in {output}")
    if bad_rows:
        raise SystemExit(FINDING)


def note_bad_rows(bad_rows: Sequence[BadRow]) -> None:
    for row in bad_rows:
        say(f"left out: {row}", note=True)


def note_failures(reasons: Sequence[str]) -> None:
    for reason in reasons[:_SHOWN]:
        say(f"failed: {reason}", note=True)
    if reasons:
        say(f"{len(reasons)} failed and left no row; run the same command to ask for them again", note=True)


def note_caps(hits: int, ignored: int) -> None:
    if hits:
        say(f"warning: the response cap cut off {hits} of the replies; --max-tokens sets it", note=True)
    if ignored:
        say(
            f"warning: the server ignored the response cap in {ignored} of the replies (`cap_ignored`)",
            note=True,
        )
