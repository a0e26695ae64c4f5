"""`audit lab`, `audit init` and `audit run`, and the group that holds them."""

from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, get_args

import click

from closurekit._audit.measure.lab import LabSettings
from closurekit._cli.audit_encoder import encoder_command
from closurekit._cli.common import FINDING, emit, example, json_option, plugin_option, say
from closurekit._errors import InputError
from closurekit._io.files import replacing


@click.group("audit", epilog=example("closurekit audit lab", "closurekit audit run contract.toml -o audit"))
def audit_command() -> None:
    """Move a suspected shortcut, and measure what breaks."""


audit_command.add_command(encoder_command)


def _lab_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, field in reversed(LabSettings.model_fields.items()):
        kind = (
            click.Choice(get_args(field.annotation))
            if isinstance(field.default, str)
            else type(field.default)
        )
        flag = "--" + name.replace("_", "-")
        option = click.option(
            flag, type=kind, default=field.default, show_default=True, help=field.description
        )
        command = option(command)
    return command


@audit_command.command("lab", epilog=example("closurekit audit lab --seed 7 --corrected --csv lab.csv"))
@_lab_options
@click.option(
    "--corrected", is_flag=True, help="Add the procedure that pairs rows and keeps the policy in the probe."
)
@click.option(
    "--csv", "csv_file", metavar="FILE", help="Write the table there too; - prints it as CSV instead."
)
@json_option
def lab_command(csv_file: str | None, as_json: bool, **settings: Any) -> None:
    """Run the reference experiment: one shortcut, left visible or masked, and then flipped.

    Losses are in bits per masked core bit, each beside its Bayes floor.
    """
    from closurekit._audit.reference import lab
    from closurekit._audit.report.tables import lab_text, write_lab_csv

    if as_json and csv_file == "-":
        raise click.UsageError("--json and --csv - would both print; give --csv a file")
    result = lab(**settings)
    if csv_file is not None:
        with replacing(csv_file) as stream:
            write_lab_csv(stream, result)
    if as_json:
        emit(result.as_json())
    elif csv_file != "-":
        say(lab_text(result))


@audit_command.command("init", epilog=example("closurekit audit init contract.toml"))
@click.argument("file", default="contract.toml")
@click.option("--arrays", is_flag=True, help="For a model that ran elsewhere and saved its arrays.")
@click.option("--force", is_flag=True, help="Replace a file that exists.")
@json_option
def init_command(file: str, arrays: bool, force: bool, as_json: bool) -> None:
    """Write a commented prediction contract to FILE (contract.toml; - prints it)."""
    if file != "-" and Path(file).exists() and not force:
        raise InputError(f"{file} exists; choose another name, or give --force")
    template = resources.files("closurekit._audit") / ("arrays.toml" if arrays else "contract.toml")
    text = template.read_text("utf-8")
    if file != "-" or not as_json:
        with replacing(file) as stream:
            stream.write(text)
    if as_json:
        emit({"file": file, "contract": text})
    elif file != "-":
        say(f"Wrote {file}. Edit it, then: closurekit audit run {file} -o audit", note=True)


@audit_command.command(
    "run",
    epilog=example(
        "closurekit audit run contract.toml -o audit",
        "closurekit audit run contract.toml --jobs 4 --max-debt 0.05",
    ),
)
@click.argument("contract")
@click.option(
    "-o", "--output", metavar="DIR", help="Write JSON, CSV and report.html there; a stopped run resumes."
)
@click.option("--max-debt", type=float, metavar="BITS", help="Exit with 1 if a debt is larger.")
@click.option(
    "--jobs", type=click.IntRange(min=1), default=1, show_default=True, help="Processes to train on."
)
@click.option("--scheduler", metavar="ADDRESS", help="Train on the Dask cluster there.")
@plugin_option
@json_option
def run_command(contract: str, max_debt: float | None, as_json: bool, **options: Any) -> None:
    """Run the prediction contract CONTRACT, and report the four outcomes."""
    from closurekit._audit.calls import run
    from closurekit._audit.report.tables import audit_text

    if max_debt is not None and not max_debt >= 0:
        raise click.BadParameter("expected 0 or more bits", param_hint="--max-debt")
    result = run(contract, progress=True, **options)
    if as_json:
        emit(result.as_json())
    else:
        say(audit_text(result))
    if options["output"] is not None:
        say(f"Wrote {Path(options['output'], 'report.html')}", note=True)
    debt = max(shift.debt_bits.value for experiment in result.experiments for shift in experiment.shifts)
    if max_debt is not None and debt > max_debt:
        say(f"A debt of {debt:.3g} bits is over --max-debt {max_debt:g}", note=True)
        click.get_current_context().exit(FINDING)
