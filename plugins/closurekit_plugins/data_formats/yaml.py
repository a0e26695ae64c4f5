"""YAML 1.2. The library only parses and emits events, so no tag can build an object or run anything."""

import io
import re
from collections.abc import Iterator
from typing import Any

from closurekit.sdk import DataFormat, Problem, json_text, quoted

_TAG = "tag:yaml.org,2002:"

# The core schema, from section 10.3.2 of the specification.
_PLAIN = (
    r"(?P<null>~|null|Null|NULL|)|(?P<bool>true|True|TRUE|false|False|FALSE)"
    r"|(?P<int>[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]+)?"
    r"|(?P<infinite>[-+]?\.(?:inf|Inf|INF)|\.nan|\.NaN|\.NAN))"
)


class Yaml(DataFormat):
    name = "yaml"
    extensions = (".yaml", ".yml")
    guide = (
        "Write YAML 1.2. Put a text in quotes if it looks like a number, true, false or null, "
        "or holds `: ` or ` #`. For example:\n"
        "team: core\nusers:\n- id: 1\n  name: Ana\n  zip: '02134'\n- id: 2\n  name: Bo\n  zip: null"
    )

    def load(self, text: str) -> Any:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            return _Builder(self, iter(YAML(typ="safe", pure=True).parse(text))).documents()
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
            at = mark.index if mark else getattr(error, "position", 0)
            raise Problem("syntax", f"{reason[:200]}; expected valid YAML", at) from error
        except (AssertionError, OverflowError) as error:  # `%YAML 1.3`, and an escape such as \UFFFFFFFF
            raise Problem("syntax", f"{str(error)[:200]}; expected valid YAML 1.2") from error

    def dump(self, tree: Any) -> str:
        from ruamel.yaml import YAML, events
        from ruamel.yaml.tag import Tag

        text_tag = Tag(suffix=f"{_TAG}str")

        def node(value: Any) -> Iterator[Any]:
            if isinstance(value, dict):
                yield events.MappingStartEvent(None, None, True, flow_style=False)
                yield from (event for pair in value.items() for part in pair for event in node(part))
                yield events.MappingEndEvent()
            elif isinstance(value, list):
                yield events.SequenceStartEvent(None, None, True, flow_style=False)
                yield from (event for element in value for event in node(element))
                yield events.SequenceEndEvent()
            elif isinstance(value, str):
                bare = value != "<<" and not re.fullmatch(_PLAIN, value)
                style = '"' if not value.isprintable() else None if bare else "'"
                yield events.ScalarEvent(None, text_tag, (bare, True, True), value, style=style)
            else:
                yield events.ScalarEvent(None, None, (True, False, True), json_text(value))

        yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
        yaml.width = 2**62
        start = events.StreamStartEvent(), events.DocumentStartEvent()
        yaml.emit([*start, *node(tree), events.DocumentEndEvent(), events.StreamEndEvent()], stream)
        return stream.getvalue().removesuffix("\n...\n").removesuffix("\n")


class _Builder:
    """Builds a tree from events. An alias shares its anchor's node, and the SDK counts the copies."""

    def __init__(self, format: DataFormat, events: Iterator[Any]) -> None:
        self._format, self._events = format, events
        self._anchors: dict[str, Any] = {}
        self._values = 0

    def documents(self) -> Any:
        found = []
        for event in self._events:
            if _kind(event) == "DocumentStart":
                self._anchors.clear()
                root = next(self._events)
                if root.start_mark.index != root.end_mark.index or _kind(root) != "Scalar":
                    found.append(self._node(root, 1))
        if not found:
            raise Problem("syntax", "there are only comments or empty documents; expected YAML data")
        return found[0] if len(found) == 1 else found

    def _node(self, event: Any, depth: int) -> Any:
        kind, at = _kind(event), event.start_mark.index
        if kind == "Alias":
            self._count(1, at)
            if event.anchor not in self._anchors:
                raise Problem(
                    "syntax", f"the alias {quoted('*' + event.anchor)} has no finished anchor before it", at
                )
            return self._anchors[event.anchor]
        tag = event.tag and str(event.tag)
        known = ("str", "null", "bool", "int", "float", "timestamp") if kind == "Scalar" else ("map", "seq")
        if tag not in (None, "!", *(_TAG + name for name in known)):
            message = f"the tag {quoted(tag.replace(_TAG, '!!'))} is not read; expected plain data"
            raise Problem("syntax", message, at)
        if kind == "Scalar":
            self._count(1, at)
            node = self._scalar(event, tag)
        else:
            self._format.require("depth", depth, at)
            children = iter(lambda: _unless_end(next(self._events)), None)
            if kind == "SequenceStart":
                node = [self._node(child, depth + 1) for child in children]
            else:
                node = self._mapping(children, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _count(self, values: int, at: int) -> None:
        self._values += values
        self._format.require("statements", self._values, at)

    def _mapping(self, keys: Iterator[Any], depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in keys:
            at = event.start_mark.index
            key = self._node(event, depth + 1)
            self._values -= 1  # a key is no value
            if isinstance(key, dict | list):
                raise Problem("syntax", "a key is a list or an object; expected a text", at)
            key = event.value if _kind(event) == "Scalar" else key if isinstance(key, str) else json_text(key)
            value = self._node(next(self._events), depth + 1)
            if key == "<<" and not getattr(event, "style", None):
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise Problem(
                            "syntax", "`<<` merges a value; expected objects, or `<<` in quotes", at
                        )
                    self._count(len(other), at)
                    merged.update((name, field) for name, field in other.items() if name not in merged)
            elif key in own:
                self._format.fields([(key, own[key]), (key, value)], at)
            else:
                own[key] = value
        return merged | own if merged else own

    def _scalar(self, event: Any, tag: str | None) -> Any:
        text, at = event.value, event.start_mark.index
        if tag in ("!", f"{_TAG}str", f"{_TAG}timestamp") or (event.style and not tag):
            return text
        found = re.fullmatch(_PLAIN, text)
        kind = found and found.lastgroup
        if tag and tag != f"{_TAG}{kind}" and (tag, kind) != (f"{_TAG}float", "int"):
            raise Problem(
                "syntax", f"{quoted(text)} does not fit its tag; expected a {tag.removeprefix(_TAG)}", at
            )
        if not found:
            return text
        if found["infinite"]:
            raise Problem(
                "wrong-type", f"{quoted(text)} is no exact number; put it in quotes, or write null", at
            )
        if kind in ("null", "bool"):
            return None if kind == "null" else text.lower() == "true"
        if text.startswith(("0o", "0x")):
            self._format.require("written_digits", len(text), at)
            return int(text, 0)
        return self._format.number(text)


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")


def _unless_end(event: Any) -> Any:
    return None if _kind(event).endswith("End") else event
