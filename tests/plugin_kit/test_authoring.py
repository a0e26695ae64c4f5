"""What the SDK offers the author of a format: arithmetic, splitting and positions."""

import re
from fractions import Fraction
from functools import reduce
from operator import mul, sub, truediv

import pytest
from lark import Token

import closurekit
from closurekit.sdk import Expression, Fact, Format, Grammar, Problem, Stated, parse_expression
from closurekit.testing import verify

SMT = r"""
start: statement*
statement: "(" "assert" "(" "=" term term ")" ")" -> equation
    | "(" "declare-const" NAME "Real" ")" -> declaration
?term: NAME | NUMBER | "(" OPERATOR term+ ")" -> call
OPERATOR: /[-+*\/]/
%import expression (NAME, NUMBER)
%ignore /[\r\n]+/
"""


class Smt(Format):
    name = "smt"
    grammar = Grammar(SMT, example="(assert (= y (+ x 3)))")
    examples = ("(declare-const x Real)\n(assert (= x 2)) (assert\n  (= y (+ (* 2 x) (- 3))))",)

    def split(self, text):
        starts = [0, *(found.start() for found in re.finditer(r"\((?:assert|declare-const)\b", text))]
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
            if text[start:end].strip():
                yield start, text[start:end]

    def read(self, statement):
        if statement.kind == "equation":
            left, right = map(self.value, statement.parts)
            yield left.equals(right)

    def value(self, term):
        if isinstance(term, Token):
            return parse_expression(term, term.start_pos)
        operator, *operands = term.children
        values = list(map(self.value, operands))
        if operator == "+":
            return sum(values)
        if operator == "-" and len(values) == 1:
            return -values[0]
        return reduce({"-": sub, "*": mul, "/": truediv}[operator], values)


def test_a_bracketed_format_recovers_and_draws_the_standard_errors():
    code = """(assert (= x 2)) (assert
  (= y (- (* 3 x) (/ 1 2) (- z))))
(assert (= a (+ 1 2
(assert (= b (* x y)))
(assert (= c (/ x (- 1 1))))
(assert (= d 1,000))
(assert (= e 5))"""
    result = closurekit.check(code, Smt())
    assert result.facts == closurekit.check("x = 2; y = 3x - 1/2 + z; e = 5").facts
    assert [(found.code, found.line, found.column) for found in result.diagnostics] == [
        ("syntax", 3, 20),
        ("nonlinear", 4, 19),
        ("division-by-zero", 5, 22),
        ("ambiguous-number", 6, 14),
    ]


@pytest.mark.slow
def test_the_bracketed_format_conforms():
    assert [outcome for outcome in verify(Smt()) if outcome.status == "failed"] == []


def test_the_hint_on_multiplying_is_given_only_where_a_star_could_stand():
    assert "`*`" in closurekit.check("y = 2 x").diagnostics[0].message
    for code, format in [("(assert (= y 2 x))", Smt()), ("y is 2 x", "prose")]:
        assert "`*`" not in closurekit.check(code, format).diagnostics[0].message


def test_expressions_combine_with_each_other_and_with_numbers():
    x, y = parse_expression("x"), parse_expression("2(y + 1)")
    first = 1 + x
    found = (3 - first * 2 + Fraction(1, 2) * y) / 4 - first + 6 / parse_expression("3") + -x
    assert (found.terms, found.constant) == ({"x": Fraction(-5, 2), "y": Fraction(1, 4)}, Fraction(3, 2))
    assert (first.terms, first.constant, x.name) == ({"x": 1}, 1, "x")
    with pytest.raises(TypeError, match="not float"):
        x * 0.1


def test_long_and_shared_sums_stay_cheap():
    assert len(sum(Expression({f"x{index}": 1}) for index in range(20_000)).terms) == 20_000
    total = parse_expression("x")
    for _ in range(2_000):
        total += total
    assert total.terms == {"x": 2**2_000}


@pytest.mark.parametrize(("text", "code", "at"), [("x +", "syntax", 13), ("x*y", "nonlinear", 12)])
def test_parsing_one_expression_raises_at_once_with_its_place(text, code, at):
    with pytest.raises(Problem) as raised:
        parse_expression(text, 10)
    assert (raised.value.code, raised.value.at) == (code, at)


def yielding(*said):
    return type("Yielding", (Format,), {"name": "yielding", "decode": lambda self, text: said})()


@pytest.mark.parametrize(
    ("code", "line", "column", "position"),
    [
        ("a\r\nbcd\n", 2, 3, (2, 3)),
        ("Here:\n```\na\nbcd\n```", 3, 1, (4, 1)),
        ("<think>…</think>abc", 1, 2, (1, 18)),
        ("a\nb", 99, 99, (2, 2)),
    ],
)
def test_a_problem_may_give_a_line(code, line, column, position):
    result = closurekit.check(code, yielding(Problem("odd", "", line=line, column=column)))
    assert [(found.line, found.column) for found in result.diagnostics if found.code == "odd"] == [position]


@pytest.mark.parametrize(
    ("said", "advice"),
    [(Fact({"x": 1}, 2), "yield `Stated(fact, offset)`"), (Stated("x = 2", 0), "a Stated of a str")],
)
def test_yielding_the_wrong_thing_says_what_to_yield(said, advice):
    assert advice in closurekit.check("x", yielding(said)).diagnostics[0].message
