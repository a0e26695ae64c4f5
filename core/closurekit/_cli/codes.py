"""The commands on single codes: check, closure, score, count and convert."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from typing import Any

import click

from closurekit._cli.common import (
    FINDING,
    emit,
    example,
    fail_on_option,
    guard_output,
    json_option,
    limit_option,
    metric_option,
    plugin_option,
    say,
    strict_option,
)
from closurekit._cli.model_options import reader_options
from closurekit._errors import InputError
from closurekit._facts.equations import value_text
from closurekit._facts.limits import Limits
from closurekit._io.files import open_input, replacing
from closurekit._io.schema import SCHEMA_VERSION
from closurekit._plugins.contracts.formats import Format
from closurekit._plugins.lookup import find_format, find_tokenizer, format_for_file
from closurekit._plugins.registry import Registry, entries
from closurekit._scoring import calls as codes
from closurekit._scoring.affine import AFFINE
from closurekit._scoring.decode import as_text
from closurekit._scoring.facts_format import FACTS
from closurekit._scoring.report import Line, diagnostic_lines, explanation_lines, score_lines, validity
from closurekit._scoring.results import CheckResult
from closurekit._scoring.text.report import literal_lines, reading_lines
from closurekit._scoring.text.results import NoReading

format_option = click.option(
    "--format", "-f", metavar="NAME", help="The code's format. [default: by extension]"
)
unit_option = click.option(
    "--unit",
    "-u",
    default="bytes",
    show_default=True,
    metavar="UNIT",
    help="bytes, gpt2, another tiktoken encoding, hf:MODEL or a vocabulary file.",
)


def _read(file: str, limits: Limits) -> bytes:
    """Enough of a file to tell whether it is past the limit, a byte-order mark aside."""
    with open_input(file) as stream:
        chunks = iter(lambda: stream.read(2**20), b"")
        return b"".join(islice(chunks, (limits.size + 3) // 2**20 + 1))


def _format(name: str | None, file: str, registry: Registry, default: Format | None = None) -> Format:
    return format_for_file(file, registry, default) if name is None else find_format(name, registry)


def _reference_format(name: str | None, file: str, registry: Registry) -> Format:
    """Of the later built-ins only `facts` claims a reference, since equations in `a.txt` must stay such."""
    found = _format(name, file, registry, AFFINE)
    later = name is None and found is not FACTS and entries(registry, "format").get(found.name)
    return AFFINE if later and later.gives_way else found


def _print(lines: Iterable[Line], *, note: bool = False) -> None:
    for text, colour in lines:
        say(text, note=note, colour=colour)


def _show_diagnostics(
    file: str, code: bytes, result: CheckResult, limits: Limits, *, note: bool = False
) -> None:
    if result.diagnostics:
        _print(diagnostic_lines(file, as_text(code, limits)[0], result), note=note)


def _valid_code(file: str, format: Format, limits: Limits, as_json: bool) -> bytes:
    """The file's code. An invalid one ends the command, since what is left of it could mislead."""
    code = _read(file, limits)
    result = codes.check(code, format, limits=limits)
    _show_diagnostics(file, code, result, limits, note=True)
    if not result.valid:
        if as_json:
            emit({"file": file} | result.as_json())
        say(f"{file}: {validity(result)}", note=True)
        raise click.exceptions.Exit(FINDING)
    return code


@contextmanager
def _literals_all_the_same(file: str, as_json: bool) -> Iterator[None]:
    """A text that is refused a score is still shown what it added and lost, which needs no reader."""
    try:
        yield
    except NoReading as refusal:
        if as_json:
            emit({"file": file, "schema_version": SCHEMA_VERSION} | refusal.literals.as_json())
        else:
            _print(literal_lines(refusal.literals))
        raise


def _share(_: click.Context, __: click.Parameter, text: str | None) -> Fraction | None:
    try:
        if text is None or (len(text) < 60 and "e" not in text.lower() and 0 <= Fraction(text) <= 1):
            return None if text is None else Fraction(text)
    except (ValueError, ZeroDivisionError):
        pass
    raise click.BadParameter("expected a score from 0 to 1, such as 0.9 or 2/3")


@click.command(
    "check", epilog=example("closurekit check answer.trace", "closurekit check - --format ccl-min")
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@format_option
@strict_option
@limit_option
@plugin_option
@json_option
def check_command(
    files: tuple[str, ...],
    format: str | None,
    strict: bool,
    limits: Limits,
    registry: Registry,
    as_json: bool,
) -> None:
    """Check codes' grammar, consistency and claims.

    A valid code may still be untrue to its source: `score` tells. Exits with 1 if a code is invalid.
    """
    status = 0
    for file in files:
        try:
            code = _read(file, limits)
            result = codes.check(code, _format(format, file, registry), strict=strict, limits=limits)
        except InputError as error:
            say(f"Error: {error}", note=True)
            status = 2
            continue
        if as_json:
            emit({"file": file} | result.as_json())
        else:
            _show_diagnostics(file, code, result, limits)
            _print([Line(f"{file}: {validity(result)}", "green" if result.valid else "red")])
        status = max(status, 0 if result.valid else FINDING)
    raise click.exceptions.Exit(status)


@click.command("closure", epilog=example("closurekit closure world.eq"))
@click.argument("file")
@format_option
@click.option(
    "--max-items",
    type=click.IntRange(0, 10**12),
    default=100_000,
    show_default=True,
    metavar="N",
    help="List at most N items. The count is always exact.",
)
@limit_option
@plugin_option
@json_option
def closure_command(
    file: str, format: str | None, max_items: int, limits: Limits, registry: Registry, as_json: bool
) -> None:
    """List a code's facts, and the values and differences that they determine."""
    found = _format(format, file, registry)
    closure = codes.closure(_valid_code(file, found, limits, as_json), found, limits=limits)
    items = map(str, islice(closure.items(), max_items))
    truncated = closure.item_count > max_items
    values = {fact.names[0]: value_text(fact) for fact in closure._value_facts()}
    if as_json:
        row = {
            "item_count": closure.item_count,
            "values": values,
            "items": list(items),
            "truncated": truncated,
        }
        emit({"file": file, "schema_version": SCHEMA_VERSION} | row)
    else:
        for item in items:
            say(item)
        known = f"{len(values)} of {len(closure.names)}"
        say(f"# items: {closure.item_count}; names with a value: {known}")
    if truncated:
        say(f"only the first {max_items:,} items are listed; --max-items lists more", note=True)


@click.command(
    "score",
    epilog=example(
        "closurekit score answer.trace --reference world.eq --budget 80 --explain",
        "closurekit score answer.cclm --reference world.eq --unit gpt2 --core-text world.txt --ratio 0.6",
    ),
)
@click.argument("file", metavar="CODE")
@click.option("--reference", "-r", required=True, metavar="FILE", help="The source's facts.")
@format_option
@click.option("--reference-format", metavar="NAME", help="[default: by extension, or else affine]")
@unit_option
@click.option("--budget", type=click.IntRange(0), metavar="N", help="The allowance, in the unit.")
@click.option("--core-text", metavar="FILE", help="The source text, without its redundant sentences.")
@click.option("--ratio", metavar="R", help="The allowance as a share of the core text, such as 0.6.")
@click.option("--align", is_flag=True, help="Rename the code's names onto the reference's first.")
@click.option("--explain", is_flag=True, help="List the facts that are lost, false or unsupported.")
@metric_option
@fail_on_option
@click.option("--min", "least", callback=_share, metavar="X", help="Exit with 1 if the score is under X.")
@strict_option
@limit_option
@plugin_option
@json_option
@click.option(
    "--reader",
    metavar="NAME",
    help="For free text, take its facts with this reader: openai:MODEL, hf:MODEL or wordings.",
)
@click.option("--reading", metavar="FILE", help="For free text, score these facts, which you read from it.")
@click.option(
    "--source",
    metavar="FILE",
    help="For free text, the text that was compressed.  [default: the reference as it is written]",
)
@reader_options
def score_command(
    file: str,
    reference: str,
    format: str | None,
    reference_format: str | None,
    least: Fraction | None,
    fail_on: tuple[str, ...],
    limits: Limits,
    registry: Registry,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare a code's facts and their consequences with the source's, and charge it against a budget.

    Exits with 1 if the code is invalid, if its score is under --min, or if --fail-on finds a fact.
    """
    texts = {key: options.pop(key) for key in ("core_text", "reading", "source")}
    if [file, reference, *texts.values()].count("-") > 1:
        raise click.UsageError("only one file can come from standard input")
    code = _read(file, limits)
    options |= {key: _read(path, limits) for key, path in texts.items() if path is not None}
    with _literals_all_the_same(file, as_json):
        result = codes.score(
            code,
            _read(reference, limits),
            _format(format, file, registry),
            reference_format=_reference_format(reference_format, reference, registry),
            limits=limits,
            registry=registry,
            **options,
        )
    if as_json:
        emit({"file": file} | result.as_json())
    else:
        if result.text is not None:  # its lines are those that diagnostics and explanations cite
            file, code = texts["reading"] or "the reading", result.text.reading.encode(errors="replace")
        _show_diagnostics(file, code, result, limits)
        _print([*score_lines(result), *reading_lines(result)])
        if options["explain"]:
            _print(explanation_lines(result.explanation, file, reference))
    if least is not None and result.score < least:
        say(f"the score is under the minimum of {least}", note=True)
    if failed := [f"{count:,} {kind}" for kind in fail_on if (count := getattr(result.counts, kind))]:
        say(f"--fail-on found facts: {', '.join(failed)}", note=True)
    if failed or not result.valid or result.score < (least or 0):
        raise click.exceptions.Exit(FINDING)


@click.command("count", epilog=example("closurekit count answer.trace --unit gpt2"))
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@unit_option
@limit_option
@plugin_option
@json_option
def count_command(
    files: tuple[str, ...], unit: str, limits: Limits, registry: Registry, as_json: bool
) -> None:
    """Count texts exactly, in bytes or tokens."""
    tokenizer = find_tokenizer(unit, registry)
    for file in files:
        text = _read(file, limits)
        try:
            size = codes.count(text, tokenizer, limits=limits)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
        if as_json:
            row = {"unit": tokenizer.name, "unit_version": tokenizer.version, "size": size}
            emit({"file": file, "schema_version": SCHEMA_VERSION} | row)
        else:
            say(f"{size} {tokenizer.name} {file}")


@click.command("convert", epilog=example("closurekit convert world.eq --to ccl-min -o world.cclm"))
@click.argument("file")
@click.option("--to", "-t", required=True, metavar="FORMAT", help="The format to write.")
@format_option
@click.option("--goal", metavar="NAME", help="The name that the code asks about. [default: the code's own]")
@unit_option
@click.option("--output", "-o", metavar="FILE", help="Write the code to a file.")
@limit_option
@plugin_option
@json_option
def convert_command(
    file: str,
    format: str | None,
    output: str | None,
    limits: Limits,
    registry: Registry,
    as_json: bool,
    **options: Any,
) -> None:
    """Write a code's facts in another format, as briefly in the unit as that format can.

    A file or a pipe gets the code with no final line break, since that would be charged.
    """
    found = _format(format, file, registry)
    code = codes.convert(
        _valid_code(file, found, limits, as_json), found, limits=limits, registry=registry, **options
    )
    if output not in (None, "-"):
        guard_output(output, file)
        with replacing(output) as stream:
            stream.write(code)
    elif not as_json and sys.stdout.isatty():
        say(code)
    elif not as_json:
        click.echo(code.encode(), nl=False)
    if as_json:
        emit({"file": file, "schema_version": SCHEMA_VERSION, "format": options["to"], "code": code})
