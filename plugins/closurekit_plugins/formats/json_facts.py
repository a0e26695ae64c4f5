"""`json`: each fact as an object of coefficients and a constant."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from fractions import Fraction
from typing import Any

from lark import Token

from closurekit.sdk import (
    Expression,
    Fact,
    Format,
    Goal,
    Grammar,
    Measure,
    Problem,
    Rational,
    Stated,
    exact_number,
    normal_name,
    number_text,
    quoted,
)
from closurekit_grammars import constrained

_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_QUOTIENT = re.compile(rf"\s*([-+]?{_DECIMAL})\s*(?:/\s*([-+]?{_DECIMAL})\s*)?")
_FACT = '{"lhs":{"x":1},"rhs":2}'

_Members = dict[str, tuple[Token, Any]]


class Json(Format):
    name = "json"
    version = "2"
    extensions = (".json",)
    grammar = Grammar.from_package(
        "closurekit_grammars",
        "json.lark",
        labels={"STRING": "a string in double quotes", "LITERAL": "`true`, `false`, `null`"},
    )
    constrained_grammar = constrained("json")
    guide = (
        'Write one JSON object. Each fact has "lhs", which maps names to coefficients, and "rhs", the '
        "constant that their sum equals. For x = 2, y = x + 3 and z = 2*y:\n"
        '{"facts":[{"lhs":{"x":1},"rhs":2},{"lhs":{"x":-1,"y":1},"rhs":3},{"lhs":{"y":2,"z":-1},"rhs":0}]}'
    )

    def decode(self, text: str) -> Iterator[Stated | Goal | Problem]:
        root = self.grammar.parse(text)
        if not _is(root, "object"):
            raise _schema(root, f'an object such as {{"facts":[{_FACT}]}}')
        members, repeated = yield from _members(root, ("facts", "goal"))
        if "goal" in members:
            goal = members["goal"][1]
            name = _is(goal, "STRING") and normal_name(_string(goal))
            yield Goal(name) if name else _schema(goal, 'a name in quotes as the "goal"')
        if "facts" not in members:
            yield Problem("schema", 'the key "facts" is missing; expected it to hold an array', _at(root))
        elif not _is(facts := members["facts"][1], "array"):
            yield _schema(facts, 'an array as "facts"')
        elif "facts" not in repeated:
            for fact in facts.children[1:]:
                yield from _fact(fact)

    def encode(self, facts: Sequence[Fact], *, goal: str | None, measure: Measure) -> str:
        # Names need no escapes, and `json.dumps` refuses the longest integers.
        def written(fact: Fact) -> str:
            left = ",".join(f'"{name}":{number_text(number)}' for name, number in fact.terms)
            return f'{{"lhs":{{{left}}},"rhs":{number_text(fact.constant)}}}'

        ending = f',"goal":{json.dumps(goal, ensure_ascii=False)}' if goal else ""
        return f'{{"facts":[{",".join(map(written, facts))}]{ending}}}'


def _fact(node: Any) -> Iterator[Stated | Problem]:
    if not _is(node, "object"):
        yield _schema(node, f"a fact such as {_FACT}")
        return
    members, repeated = yield from _members(node, ("lhs", "rhs"))
    problems = [
        Problem("schema", f'this fact has no "{key}"; expected one such as {_FACT}', _at(node))
        for key in ("lhs", "rhs")
        if key not in members
    ]
    faulty = bool(repeated & {"lhs", "rhs"})
    terms: dict[str, Rational] = {}
    if "lhs" in members and not _is(left := members["lhs"][1], "object"):
        problems.append(_schema(left, 'an object of names and coefficients as "lhs"'))
    elif "lhs" in members:
        coefficients, repeated = yield from _members(left, None)
        faulty = faulty or bool(repeated)
        for name, (key, value) in coefficients.items():
            if normal_name(name) is None:
                message = f"{quoted(key)} is not a name; expected letters, digits and `_`, with no spaces"
                problems.append(Problem("schema", message, _at(key)))
            terms[name] = _number(value, problems)
    constant = _number(members["rhs"][1], problems) if "rhs" in members else 0
    yield from problems
    if not problems and not faulty:
        yield Stated(Expression(terms).equals(Expression({}, constant)), _at(node))


def _members(node: Any, known: tuple[str, ...] | None) -> Generator[Problem, None, tuple[_Members, set[str]]]:
    """An object's members and its repeated keys. Yields a problem for each repeated or unknown key."""
    members: _Members = {}
    repeated = set()
    for key, value in zip(node.children[1::2], node.children[2::2], strict=True):
        name = _string(key)
        name = name if name.isascii() else normal_name(name) or name
        if name in members:
            repeated.add(name)
            yield Problem("duplicate", f"the key {quoted(key)} is repeated; expected it once", _at(key))
        elif known and name not in known:
            message = f'unknown key {quoted(key)}; expected "{known[0]}" or "{known[1]}"'
            yield Problem("schema", message, _at(key))
        members[name] = (key, value)
    return members, repeated


def _number(node: Any, problems: list[Problem]) -> Rational:
    """The node's value. If it has none, the reason is added to `problems`."""
    if _is(node, "NUMBER"):
        return exact_number(node)
    if _is(node, "STRING") and (quotient := _QUOTIENT.fullmatch(_string(node))):
        if bottom := exact_number(quotient[2] or "1"):
            return Fraction(exact_number(quotient[1]), bottom)
        problems.append(
            Problem("division-by-zero", "this divisor is 0; expected any other number", _at(node))
        )
    else:
        problems.append(_schema(node, 'a number, or a string such as "1/3" or "2.5"'))
    return 0


def _is(node: Any, kind: str) -> bool:
    return bool((node.type if isinstance(node, Token) else node.data) == kind)


def _at(node: Any) -> int:
    return int((node if isinstance(node, Token) else node.children[0]).start_pos or 0)


def _string(token: Token) -> str:
    return str(json.loads(token)) if "\\" in token else token[1:-1]


def _schema(node: Any, expected: str) -> Problem:
    found = quoted(node) if isinstance(node, Token) else f"an {node.data}"
    return Problem("schema", f"expected {expected}, found {found}", _at(node))
