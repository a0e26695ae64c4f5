"""Finding data inside a model's answer, where a fence or a thinking marker may also be part of a value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from closurekit._data.cells import typed_by_column
from closurekit._data.formats import DataFormat, has_errors, parse
from closurekit._data.sources import fact_of, leaves
from closurekit._data.trees import Data, Tree, is_leaf, rooted
from closurekit._facts.limits import LimitExceeded, Limits
from closurekit._syntax.diagnostics import Problem
from closurekit._syntax.statements import Stated
from closurekit._syntax.wrapping import unwrap

_WITHIN_A_LINE = r"(?<=[^\r\n`])(?:`{3,}|<|\[(?=/?THINK)|◁)"
_OPENING_THOUGHT = r"(?s)\s*+[<\[◁].*?[<\[◁][/|]"


class Found(NamedTuple):
    """A code's tree, if it has one, and its problems, placed in the whole answer."""

    data: Data | None
    problems: list[Problem]


def find_data(text: str, format: DataFormat, limits: Limits, source: Tree = None) -> Found:
    """Read the widest part of an answer whose markers are all inside values. Raises LimitExceeded."""

    def span(text: str) -> tuple[int, int, list[Problem]]:
        return unwrap(text, strings=True, name=format.name, extensions=format.extensions)

    def read(start: int, end: int, warnings: list[Problem]) -> Found:
        try:
            data, problems = parse(text[start:end], format, limits)
        except LimitExceeded as limit:
            limit.at += start
            raise
        return Found(data, [*warnings, *(problem.moved(start) for problem in problems)])

    narrowest = span(text)
    if not narrowest[2]:
        return read(*narrowest)
    # Unquoted values hide no marker from `unwrap`, but their markers seldom open a line.
    thought = re.match(_OPENING_THOUGHT, text)
    head = thought.end() if thought else 0
    wider = span(text[:head] + re.sub(_WITHIN_A_LINE, lambda mark: "_" * len(mark[0]), text[head:]))
    in_keys = None
    for start, end, warnings in {one[:2]: one for one in [(0, len(text), []), wider]}.values():
        if (start, end) == narrowest[:2]:
            break
        found = read(start, end, warnings)
        if found.data is None or is_leaf(tree := found.data.tree):
            continue
        marked = {is_key for is_key, string in _strings(tree) if _has_marker(string)}
        if marked == {False} or (marked and _keys(tree) <= _keys(source)):
            return found
        if (marked or len(found.problems) == len(warnings)) and not has_errors(found.problems):
            if not marked:  # the markers are in comments
                return found
            in_keys = found
    found = read(*narrowest)
    return in_keys if in_keys and found.data is None and found.problems[len(narrowest[2]) :] else found


def stated(text: str, format: DataFormat, limits: Limits) -> Iterator[Stated | Problem]:
    """All that a code says by itself. Cells get types by column, as a source's do."""
    data, problems = find_data(text, format, limits)
    yield from problems
    if data is not None:
        tree = data.tree if format.typed else typed_by_column(data.tree, limits)
        for path, leaf in leaves(rooted(tree), (), (), {}):
            if format.typed or leaf is not None:
                yield Stated(fact_of(path, leaf), 0)


def _has_marker(string: str) -> bool:
    return "```" in string or bool(unwrap(string)[2])


def _strings(node: Tree) -> Iterator[tuple[bool, str]]:
    """Each text in a tree, and whether it is a key."""
    if type(node) is str:
        yield False, node
    elif type(node) is dict:
        yield from ((True, key) for key in node)
    for child in node.values() if type(node) is dict else node if type(node) is list else ():
        yield from _strings(child)


def _keys(tree: Tree) -> set[str]:
    """The markers' own keys, in the parts that dots join into a header."""
    return {part for is_key, key in _strings(tree) if is_key for part in key.split(".") if _has_marker(part)}
