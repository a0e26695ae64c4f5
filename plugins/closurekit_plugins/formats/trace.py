"""`trace`: bindings and labelled equations, with claims that the checker holds them to."""

from collections.abc import Iterator, Sequence
from typing import Any

from closurekit.sdk import (
    Closure,
    Expression,
    Fact,
    Format,
    Goal,
    Grammar,
    Measure,
    Problem,
    Statement,
    number_text,
    quoted,
    spell,
)
from closurekit_grammars import constrained


class Trace(Format):
    name = "trace"
    version = "2"
    extensions = (".trace",)
    grammar = Grammar.from_package(
        "closurekit_grammars",
        "trace.lark",
        keywords=("given", "goal", "ans", "arith", "eq", "check", "value"),
        example="EQ[e1]: y = x + 3",
        labels={
            "_GIVEN": "`GIVEN:`",
            "_GOAL": "`GOAL:`",
            "_ANS": "`ANS:`",
            "_EQ": "`EQ[`",
            "_CHECK": "`CHECK[`",
            "_ARITH": "`arith:`",
            "DIGITS": "digits",
        },
        hints={
            r"(?i)^check(?!.*arith.*==)": "a check looks like `CHECK[c1]: arith: e1.value == 5`",
            r"(?i)^(given\s*:\s*)?\w+\s*=": "a value is bound with `:=`, and an equation follows `EQ[e1]:`",
            r"(?i)^goal\s*:(?!=)": "the goal is one name, as in `GOAL: z`",
            r"(?i)^ans\s*:(?!=)": "the answer is a number alone, as in `ANS: 12`",
            r":=[^=,;]*[,;][^=]*:=": "put each binding on a line of its own",
            r"^\w+\s*:=[^=]*$(?<=[-+*/=\s])": "it may have been cut off; a binding looks like `x := 2`",
        },
    )
    constrained_grammar = constrained("trace")
    guide = (
        "After a line GIVEN:, bind each known value with `name := number`. Write every other fact as a "
        "labelled linear equation. GOAL, CHECK and ANS are optional. For example:\n"
        "GIVEN:\nx := 2\nEQ[e1]: y = x + 3\nEQ[e2]: z = 2*y"
    )

    def read(self, statement: Statement) -> Iterator[Fact | Goal | Problem]:
        parts, notes = statement.parts, statement.notes
        _refuse_stray_values(statement)
        if statement.kind == "binding":
            name, _, value = parts
            yield Expression({str(name): 1}).equals(value)
            if value.terms:
                message = f"`:=` binds a constant; write this fact as {quoted(f'EQ[label]: {name} = ...')}"
                yield statement.problem("wrong-kind", message, value)
        elif statement.kind == "equation":
            label, left, sign, right = parts
            yield left.equals(right)
            notes.setdefault("sides", {}).setdefault(f"{label}.value", left)
            yield from _once(statement, f"the label {quoted(label)}", label)
            if sign == ":=":
                yield statement.problem(
                    "wrong-kind", "expected `=` in an EQ line; `:=` is for bindings", sign
                )
        elif statement.kind == "check":
            yield from _once(statement, f"the label {quoted(parts[0])}", parts[0])
            notes.setdefault("claims", []).append(statement)
        elif statement.kind != "heading":
            yield from _once(statement, "GOAL" if statement.kind == "goal" else "ANS")
            notes.setdefault("claims", []).append(statement)
            if statement.kind == "goal":
                notes.setdefault("goal", str(parts[0]))
                yield Goal(parts[0])

    def check(self, notes: dict[Any, Any], closure: Closure) -> Iterator[Problem]:
        if closure.consistent and "claims" in notes:
            judge = _Judge(closure, notes.get("sides", {}), notes.get("goal"))
            for claim in notes["claims"]:
                yield from getattr(judge, claim.kind)(claim)

    def encode(self, facts: Sequence[Fact], *, goal: str | None, measure: Measure) -> str:
        given = [str(fact).replace("=", ":=") for fact in facts if len(fact.terms) == 1]
        equations = [fact for fact in facts if len(fact.terms) != 1]
        lines = ["GIVEN:", *given] if given else []
        closure = Closure(facts if goal else ())
        if goal in closure.names:
            lines.append(f"GOAL: {goal}")
        lines += [f"EQ[e{label}]: {fact}" for label, fact in enumerate(equations, 1)]
        if goal and (value := closure.values.get(goal)) is not None:
            sides = [f"e{label}.value" for label, fact in enumerate(equations, 1) if fact.subject == goal]
            answer = number_text(value)
            lines += [f"CHECK[c1]: arith: {sides[-1] if sides else goal} == {answer}", f"ANS: {answer}"]
        return "\n".join(lines)


def _refuse_stray_values(statement: Statement) -> None:
    """Raise unless every expression is affine and `.value` stands only in a CHECK's expressions."""
    for part in statement.parts:
        is_expression = isinstance(part, Expression)
        names = part.mentions if is_expression else [part]
        if "." in statement.text and not (is_expression and statement.kind == "check"):
            for name in names:
                if "." in name:
                    message = f"{quoted(name)} belongs only in a CHECK's comparison; expected a plain name"
                    raise statement.problem("syntax", message, part)


def _once(statement: Statement, what: str, label: Any = None) -> Iterator[Problem]:
    seen = statement.notes.setdefault("seen", set())
    key = what if label is None else ("label", str(label))
    if key in seen:
        advice = "keep one" if label is None else "give each EQ and CHECK a label of its own"
        yield statement.problem("duplicate", f"{what} is used twice; {advice}", label)
    seen.add(key)


class _Judge:
    """Holds each claim to the facts. There is one method for each kind of statement that is a claim."""

    def __init__(self, closure: Closure, sides: dict[str, Expression], goal: str | None) -> None:
        self._closure = closure
        self._names = set(closure.names)
        self._values = closure.values
        self._sides = sides
        self._goal = goal

    def goal(self, claim: Statement) -> Iterator[Problem]:
        yield from self._undefined(claim, claim.parts[0], [claim.parts[0]])

    def check(self, claim: Statement) -> Iterator[Problem]:
        _, *sides = claim.parts
        undefined = [problem for side in sides for problem in self._undefined(claim, side, side.mentions)]
        yield from undefined
        if not undefined:
            left, right = (
                side.substituted({name: self._sides[_lowered(name)] for name in side.mentions if "." in name})
                for side in sides
            )
            if not self._closure.entails(left.equals(right)):
                message = f"the facts do not entail this check: {self._worth(left)} and {self._worth(right)}"
                yield claim.problem("check-failed", f"{message}; correct the check or the facts", sides[0])

    def answer(self, claim: Statement) -> Iterator[Problem]:
        (answer,) = claim.parts
        if self._goal is None:
            yield claim.problem("undefined", "this ANS has no GOAL; add a line such as `GOAL: z`")
        elif undefined := list(self._undefined(claim, answer, answer.mentions)):
            yield from undefined
        elif self._goal in self._names and not self._closure.entails(
            Expression({self._goal: 1}).equals(answer)
        ):
            message = f"the facts do not entail this answer: {self._worth(Expression({self._goal: 1}))}"
            yield claim.problem("wrong-answer", f"{message}; correct the answer or the facts", answer)

    def _undefined(self, claim: Statement, part: Any, names: Sequence[str]) -> Iterator[Problem]:
        for name in names:
            if "." not in name and name not in self._names:
                yield claim.problem(
                    "undefined", f"no fact holds {quoted(name)}; expected a name in use", part
                )
            elif "." in name and _lowered(name) not in self._sides:
                label = name.partition(".")[0]
                advice = (
                    "it is a name, so drop `.value`" if label in self._names else "expected an EQ's label"
                )
                yield claim.problem("undefined", f"no equation is labelled {quoted(label)}; {advice}", part)

    def _worth(self, side: Expression) -> str:
        text, terms = quoted(spell(side.terms, side.constant)), side.terms
        if not terms:
            return f"the claim is {text}"
        if len(terms) > 20 or not terms.keys() <= self._values.keys():
            return f"{text} has no such value" if len(terms) > 1 else f"{text} is not determined"
        total = side.constant + sum(number * self._values[name] for name, number in terms.items())
        return f"{text} is {quoted(number_text(total))}"


def _lowered(value: str) -> str:
    return f"{value.partition('.')[0]}.value"
