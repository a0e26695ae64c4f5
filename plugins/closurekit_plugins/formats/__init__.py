"""The built-in formats."""

from closurekit.sdk import AFFINE, FACTS, Format, hookimpl
from closurekit_plugins.formats.ccl_core import CclCore
from closurekit_plugins.formats.ccl_min import CclMin
from closurekit_plugins.formats.json_facts import Json
from closurekit_plugins.formats.prose import Prose
from closurekit_plugins.formats.trace import Trace


@hookimpl
def register_formats() -> list[Format]:
    return [AFFINE, FACTS, CclCore(), CclMin(), Json(), Prose(), Trace()]
