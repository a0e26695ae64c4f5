import tomllib

from closurekit import EncodeError
from closurekit.sdk import DataFormat, hookimpl, json_text


class Toml(DataFormat):
    name = "toml"
    extensions = (".toml",)
    guide = 'Write TOML, as in: users = [{id = 1, name = "Ana"}]'

    def load(self, text):
        return tomllib.loads(text, parse_float=self.number)

    def dump(self, tree):
        return "\n".join(pairs(tree if isinstance(tree, dict) else {"rows": tree}))


def pairs(table):
    for key, node in table.items():
        yield f"{key if key.isascii() and key.isalnum() else value(key)} = {value(node)}"


def value(node):
    if node is None:
        raise EncodeError("TOML has no null")
    if isinstance(node, dict):
        return "{" + ", ".join(pairs(node)) + "}"
    if isinstance(node, list):
        return "[" + ", ".join(map(value, node)) + "]"
    return json_text(node).replace("\x7f", "\\u007f")


@hookimpl
def register_formats():
    return [Toml()]
