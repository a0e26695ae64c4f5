"""`ccl-core`: facts in typed groups."""

from collections.abc import Iterator, Sequence

from closurekit.sdk import Fact, Format, Goal, Grammar, Measure, Problem, Rational, Statement, spell
from closurekit_grammars import constrained

_SHAPES = {
    "VAL": "a name and a constant, as in `x:2`",
    "OFF": "a name and one name plus a constant, as in `y:x+3`",
    "MUL": "a name and a multiple of one name, as in `z:2*y`",
    "SUM": "a name and a sum of names, as in `w:x+y`",
}


def _kinds(terms: dict[str, Rational], constant: Rational) -> list[str]:
    """The groups that may hold `name: terms + constant`, the narrowest first."""
    ones = all(number == 1 for number in terms.values())
    fits = {
        "VAL": not terms,
        "OFF": len(terms) == 1 and ones,
        "MUL": len(terms) == 1 and not constant,
        "SUM": len(terms) > 1 and ones and not constant,
        "LIN": True,
    }
    return [kind for kind, fit in fits.items() if fit]


class CclCore(Format):
    name = "ccl-core"
    version = "2"
    extensions = (".ccl",)
    grammar = Grammar.from_package(
        "closurekit_grammars",
        "ccl-core.lark",
        keywords=("val", "off", "mul", "sum", "lin", "goal"),
        example="OFF={y:x+3,v:x-1}",
        labels={"KIND": "a kind (`VAL`, `OFF`, `MUL`, `SUM`, `LIN`)"},
        hints={r"\{[^{}]*=": "an entry has `:` between its sides, as in `OFF={y:x+3}`"},
    )
    constrained_grammar = constrained("ccl-core")
    guide = (
        "Write one group on each line. An entry left:right means left = right. VAL holds values, OFF a name "
        "plus a constant, MUL a multiple of a name, SUM a sum of names, and LIN any other linear fact. "
        "For example:\nVAL={x:2,v:7}\nOFF={y:x+3}\nMUL={z:2*y}\nSUM={w:x+y}"
    )

    def read(self, statement: Statement) -> Iterator[Fact | Goal | Problem]:
        first, *entries = statement.parts
        if statement.kind == "goal":
            if "goal" in statement.notes:
                yield statement.problem("duplicate", "GOAL is given twice; keep one")
            yield Goal(statement.notes.setdefault("goal", first))
        kind = first.upper()
        for entry in entries:
            left, right = entry.children
            try:
                yield left.equals(right)
            except Problem as problem:
                yield problem
                continue
            kinds = _kinds(right.terms, right.constant) if left.name else ["LIN"]
            if kind not in kinds:
                message = f"{kind} takes {_SHAPES[kind]}; move this entry to {kinds[0]}"
                yield statement.problem("wrong-kind", message, left)

    def encode(self, facts: Sequence[Fact], *, goal: str | None, measure: Measure) -> str:
        groups: dict[str, list[str]] = {kind: [] for kind in (*_SHAPES, "LIN")}
        for fact in facts:
            kind, entry = _entry(fact)
            groups[kind].append(entry)
        lines = [f"{kind}={{{','.join(entries)}}}" for kind, entries in groups.items() if entries]
        return "\n".join([*lines, f"GOAL={goal}"] if goal else lines)


def _entry(fact: Fact) -> tuple[str, str]:
    """A typed entry if solving for some name gives one; the writer's own subject is tried first."""
    # Only a name with the smallest coefficient, or the one whose sign stands alone, can give a tidy entry.
    by_sign = sorted(fact.terms, key=lambda term: -term[1])
    names = [name for name, _ in sorted(by_sign[:1] + by_sign[-1:], key=lambda term: abs(term[1]))]
    for name in [fact.subject, *names] if fact.subject else names:
        terms, constant = fact.solved_for(name)
        if (kind := _kinds(terms, constant)[0]) != "LIN":
            return kind, f"{name}:{spell(terms, constant, compact=True)}"
    left, right, constant = fact.sides()
    return "LIN", f"{spell(left, compact=True)}:{spell(right, constant, compact=True)}"
