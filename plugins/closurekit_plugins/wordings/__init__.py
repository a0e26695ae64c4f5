"""The reader `wordings`, which needs no model: it knows every sentence of the world generator."""

from typing import TYPE_CHECKING

from closurekit.sdk import hookimpl

if TYPE_CHECKING:
    from closurekit.sdk import Reader


@hookimpl
def register_readers() -> "list[Reader]":
    from closurekit_plugins.wordings.reader import Wordings

    return [Wordings()]
