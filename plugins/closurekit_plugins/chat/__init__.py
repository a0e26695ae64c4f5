"""`chat`: the equations inside a model's free-form answer."""

from closurekit.sdk import Format, hookimpl
from closurekit_plugins.chat.reader import Chat


@hookimpl
def register_formats() -> list[Format]:
    return [Chat()]
