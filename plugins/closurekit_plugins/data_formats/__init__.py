"""The built-in data formats. Each imports its parser on first use."""

from closurekit.sdk import Format, hookimpl
from closurekit_plugins.data_formats.json_formats import JsonLines, PlainJson, PrettyJson
from closurekit_plugins.data_formats.tables import Csv, Markdown
from closurekit_plugins.data_formats.toon import Toon
from closurekit_plugins.data_formats.yaml import Yaml


@hookimpl
def register_formats() -> list[Format]:
    return [PlainJson(), PrettyJson(), JsonLines(), Yaml(), Toon(), Csv(), Markdown()]
