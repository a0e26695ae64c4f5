"""The `closurekit` command. A subcommand's module is imported only when it runs."""

import errno
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from closurekit._cli.common import PLUGIN_FILE, example, say
from closurekit._errors import ClosurekitError
from closurekit._render.terminal import printable

# Each command is the attribute `<name>_command` of its module.
_MODULES = {
    "check": "codes",
    "closure": "codes",
    "score": "codes",
    "count": "codes",
    "convert": "codes",
    "grammar": "grammar",
    "worlds": "worlds",
    "encode": "encode",
    "prompts": "encode",
    "eval": "evaluate",
    "bench": "evaluate",
    "failures": "failures",
    "compare": "compare",
    "train": "train",
    "read": "read",
    "audit": "audit",
    "plugins": "plugins",
}


class CouldNotRun(click.ClickException):
    exit_code = 2


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}", note=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"closurekit._cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except ClosurekitError as error:
            raise CouldNotRun(printable(str(error))) from error
        except KeyboardInterrupt as error:
            raise CouldNotRun("interrupted") from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly when a reader such as `head` leaves
                raise
            place = f"{error.filename}: " if error.filename else ""
            raise CouldNotRun(printable(f"{place}{error.strerror or error}")) from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=example("closurekit score answer.trace --reference world.eq --budget 80 --explain"),
)
@click.version_option(package_name="closurekit")
@click.option(
    "--plugin", multiple=True, type=PLUGIN_FILE, metavar="FILE.py", help="Load a plugin from a file."
)
@click.pass_context
def main(context: click.Context, plugin: tuple[Path, ...]) -> None:
    """What survived compression? Check compact codes, score them exactly, and audit representations.

    Exit status: 0 done, 1 a finding, 2 could not run. A file named - is standard input.
    """
    context.meta["closurekit.plugins"] = tuple(file.resolve() for file in plugin)
