"""`prose`: facts as sentences from fixed templates."""

from collections.abc import Iterator, Sequence

from closurekit.sdk import Fact, Format, Grammar, Measure, Rational, Statement, number_text
from closurekit_grammars import constrained


class Prose(Format):
    name = "prose"
    version = "2"
    extensions = (".prose",)
    grammar = Grammar.from_package(
        "closurekit_grammars",
        "prose.lark",
        keywords=("is", "plus", "minus", "times"),
        labels={
            "_IS": "`is`",
            "PLUS": "`plus`",
            "MINUS": "`minus`",
            "TIMES": "`times`",
            "NEGATIVE": "",
            "OVER": "",
        },
        hints={"": "only fixed templates are read, such as `y is 2 times x plus 3.`"},
    )
    constrained_grammar = constrained("prose")
    guide = (
        "Write each fact as a sentence that uses only names, numbers and the words is, plus, minus and times "
        "(a number times a name). For example:\nx is 2. y is x plus 3. z is 2 times y. w is x plus y."
    )

    def read(self, statement: Statement) -> Iterator[Fact]:
        left, right = statement.parts
        yield left.equals(right)

    def encode(self, facts: Sequence[Fact], *, goal: str | None, measure: Measure) -> str:
        sides = (fact.sides() for fact in facts)
        return " ".join(f"{_words(left, 0)} is {_words(right, constant)}." for left, right, constant in sides)


def _words(terms: dict[str, Rational], constant: Rational) -> str:
    parts = list(terms.items())
    if constant or not parts:
        parts.insert(0 if constant > 0 and parts and parts[0][1] < 0 else len(parts), ("", constant))
    words: list[str] = []
    for name, number in parts:
        if words:
            words.append("minus" if number < 0 else "plus")
            number = max(number, -number)
        if name and number == 1:
            words.append(name)
        else:
            words.append(f"{number_text(number)} times {name}" if name else number_text(number))
    return " ".join(words)
