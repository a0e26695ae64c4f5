"""`audit encoder`."""

from typing import TYPE_CHECKING, Any

import click

from closurekit._cli.common import FINDING, emit, example, json_option, plugin_option, say
from closurekit._cli.encode import model_options, note_bad_rows, read_template
from closurekit._render.figures import interval
from closurekit._render.terminal import table

if TYPE_CHECKING:
    from closurekit._encoder_audit.results import EncoderAudit


@click.command(
    "encoder",
    epilog=example(
        "closurekit audit encoder test.jsonl --encoder oracle --format ccl-min",
        "closurekit audit encoder test.jsonl --encoder hf:EleutherAI/pythia-70m --adapter adapter \\",
        "  --format ccl-min -o audit",
    ),
)
@click.argument("worlds")
@click.option("--encoder", required=True, help="Such as oracle, openai:MODEL or hf:MODEL.")
@click.option("--format", required=True, help="The format to write the codes in.")
@click.option("--unit", default="bytes", show_default=True, help="What allowances are counted in.")
@click.option("--ratio", default="0.8", show_default=True, help="Sets each world's allowance, once.")
@click.option(
    "--intervention",
    "interventions",
    multiple=True,
    help="May be repeated.  [default: all that are installed]",
)
@click.option("--seed", default=0, show_default=True, help="For interventions, the encoder and intervals.")
@click.option("-o", "--output", metavar="DIR", help="Keep every text and code here, and resume from them.")
@click.option("--prompt", metavar="FILE", callback=read_template, help="A template that replaces our prompt.")
@model_options
@json_option
@plugin_option
def encoder_command(worlds: str, interventions: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Change what should not matter in each world, and measure what the encoder loses.

    Reports the paired drop in agreement and in checker pass rate and, for a local model, the shortcut
    debt: the extra bits that it pays for the correct code. Exit status 1 means that rows were unusable
    or requests failed.
    """
    from closurekit._encoder_audit.calls import audit_encoder

    audit = audit_encoder(worlds, interventions=interventions or None, progress=True, **options)
    note_bad_rows(audit.bad_rows)
    for effect in audit.effects:
        if effect.left_out:
            world, reason = effect.left_out[0]
            count = len(effect.left_out)
            say(f"{effect.intervention}: {count} worlds left out, such as {world}: {reason}", note=True)
    if audit.cap_hits:
        say(f"warning: the response cap cut off {audit.cap_hits} replies; --max-tokens sets it", note=True)
    if as_json:
        emit(audit.as_json())
    else:
        say(_summary(audit))
    if audit.bad_rows or audit.failed:
        raise SystemExit(FINDING)


def _summary(audit: "EncoderAudit") -> str:
    bits = "" if audit.bits is None else f", {audit.bits.value:.1f} bits for the correct code"
    header = ["intervention", "worlds", "same code", "agreement drop", "pass rate drop", "debt in bits"]
    rows = [
        [
            effect.intervention,
            effect.worlds,
            "-" if effect.same_code is None else f"{effect.same_code:.0%}",
            interval(effect.agreement_drop),
            interval(effect.checker_pass_drop),
            interval(effect.debt_bits, ".1f"),
        ]
        for effect in audit.effects
    ]
    return (
        f"{audit.encoder} in {audit.format}, at {float(audit.ratio):g} of the core in {audit.unit}\n"
        f"As told, {audit.worlds} worlds: agreement {audit.agreement.value:.3f}, "
        f"checker pass rate {audit.checker_pass_rate.value:.3f}{bits}\n\n{table(header, rows)}\n\n"
        "Positive is worse. Brackets hold 95% intervals, from a paired bootstrap over worlds."
        + ("\nDebt needs a model that gives probabilities, such as hf:MODEL." if audit.bits is None else "")
    )
