"""What the shell offers for a value. Left to click, it would offer nothing, not even the names of files."""

import click
from click.shell_completion import CompletionItem

from closurekit._plugins.registry import entries

_KINDS = {
    "--format": "format",
    "--reference-format": "format",
    "--data-format": "format",
    "--to": "format",
    "--unit": "tokenizer",
    "--encoder": "encoder",
}


class _Completed(click.types.StringParamType):
    """Text that completes to the installed plugins of one kind, or else to a path."""

    def __init__(self, kind: str | None) -> None:
        self._kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        # A family such as `hf:MODEL` or `<file>` is a pattern, which nobody should type as it stands.
        names = (
            [
                name
                for name in entries(None, self._kind)
                if not name.endswith(("MODEL", "FUNCTION", "PROGRAM", ">"))
            ]
            if self._kind
            else []
        )
        found = [CompletionItem(name) for name in names if name.startswith(incomplete)]
        return found or [CompletionItem(incomplete, type="file")]


def add_completions(command: click.Command) -> None:
    for parameter in command.params:
        if parameter.type is click.STRING:
            kind = next((_KINDS[flag] for flag in parameter.opts if flag in _KINDS), None)
            parameter.type = _Completed(kind)
    for inner in getattr(command, "commands", {}).values():
        add_completions(inner)
