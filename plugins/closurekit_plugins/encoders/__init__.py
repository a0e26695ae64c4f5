"""The rule encoders: two that show what a format can hold, and four that show what a cheap trick earns."""

from typing import TYPE_CHECKING

from closurekit.sdk import hookimpl

if TYPE_CHECKING:
    from closurekit.sdk import Encoder


@hookimpl
def register_encoders() -> "list[Encoder]":
    from closurekit_plugins.encoders.best_fit import BestFit
    from closurekit_plugins.encoders.rules import Oracle, Shifted, Truncate, ValuesOnly, WrongWorld

    return [Oracle(), BestFit(), ValuesOnly(), Truncate(), WrongWorld(), Shifted()]
