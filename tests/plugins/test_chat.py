"""The `chat` format, on lines that models write and on published answers."""

import json
from collections import Counter

import pytest

import closurekit


def facts(code):
    return list(closurekit.check(code, format="chat").facts)


@pytest.mark.parametrize(
    ("answer", "meaning"),
    [
        ("a = b = 5", "a = b; b = 5"),
        ("x = 10/3 = 3.33", "x = 10/3"),
        ("x = $5,100", "x = 5100"),
        (r"x = \$1,234,567.50.", "x = 1234567.5"),
        ("x = -€5", "x = -5"),
        (r"\( x_{1} = \frac{a}{2} \cdot 3 \)", "x_1 = 3a/2"),
        (r"\[ x = 2 \times y \div 4 \]", "x = y/2"),
        (r"$y = 6/\frac{1}{2}$", "y = 12"),
        (r"\frac{\frac{x}{2}}{3} = 1", "x = 6"),
        (r"x = \frac{1}{2} y", "x = y/2"),
        (r"2\left(x + 1\right) = 4", "x = 1"),
        (r"\boxed{\text{cost} = 5}", "cost = 5"),
        ("x = 2[y + 1]", "x = 2y + 2"),
        ("- x = 5", "x = 5"),
        ("-x = 5", "x = -5"),
        ("1. x = 5\n2) y = 6\n3- z = 7\n(4) w = 8\n* v = 9", "x = 5; y = 6; z = 7; w = 8; v = 9"),
        ("100- x = 40", "x = 60"),
        ("(x) - y = 2\n(2) + z = 5", "x - y = 2; z = 3"),
        ("(1) - x = 2\n(2) y = 5", "x = -2; y = 5"),
        ("__x + y = 10__", "x + y = 10"),
        ("$$\na + b\n+ c\n- d = 10\n$$", "a + b + c - d = 10"),
        ("x = a\n+ b\n+ c", "x = a + b + c"),
        ("So: \\[\n- x = 2\n\\]", "x = -2"),
        ("1 - x = 5", "x = -4"),
        ("The total cost is: x = 5.", "x = 5"),
        ("- **Equation (1):** `x = 5`", "x = 5"),
        ("**x = 5**.", "x = 5"),
        ("x + y = 5 (total number of coins).", "x + y = 5"),
        ("x = 5 (since 2 + 3 = 5)", "x = 5"),
        ("x = 5 (approx.)", "x = 5"),
        ("x = boys\nboys + girls = 3", "x = boys; boys + girls = 3"),
        ("x = y", "x = y"),
        ("x = 2 +\n3", "x = 5"),
        ("\\[\n- x = 2\n- y\n\\]", "-x = 2 - y"),
        ("\\begin{align*}\nx &= 1 \\\\ y &= 2\n\\end{align*}", "x = 1; y = 2"),
        ("```\nx = 1\n```\nAnd then:\ny = 2", "x = 1; y = 2"),
        ("<think>\nx = 1\n</think>\ny = 2", "y = 2"),
        ("\ufeffx\xa0=\t1.\r\nसेब = 2 × x\r\n", "x = 1; सेब = 2x"),
    ],
)
def test_an_equation_is_read(answer, meaning):
    assert facts(answer) == list(closurekit.check(meaning).facts)
    assert closurekit.check(answer, format="chat").valid


@pytest.mark.parametrize(
    "line",
    [
        "So x = 5.",
        "x = 5 is wrong",
        "x = 5 apples",
        "Let x = 5",
        "x = number of boys",
        "x = boys",
        "x = boys\nx = boys",
        "h = half-dollars",
        "x:y = 9",
        "It follows from the above: x = 5",
        "x = 2 (y + 1)",
        "x = 2 (cost + tax)",
        "x = 2 (z)",
        "x = 2, y = 3",
        "x = 5%",
        "x = 0.333...",
        "x <= 5",
        "x != 5",
        "2 + 2 = 5",
        "\\begin{aligned}\n& 2a + 3b \\\\\n& + 4c = 10\n\\end{aligned}",
        r"x = 5 \text{ apples}",
        r"x = \sqrt{4}",
        r"x = 2\,000",
        r"x = \frac{1}{2",
    ],
)
def test_prose_is_passed_over_without_error(line):
    result = closurekit.check(f"{line}\n\nq = 1", format="chat")
    assert ([str(fact) for fact in result.facts], result.diagnostics) == (["q = 1"], ())


def test_a_bracketed_word_that_is_a_name_is_no_remark():
    assert facts("x = 2 (cost)\ncost = 3") == facts("cost = 3")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("b/g = 9/4", "nonlinear"),
        ("x = 2 = y^2", "nonlinear"),
        ("x = 1/0", "division-by-zero"),
        ("x = 2,5", "ambiguous-number"),
        ("x = 0,500", "ambiguous-number"),
        (r"x = 2\frac{1}{2}", "ambiguous-number"),
    ],
)
def test_an_equation_that_is_no_fact_draws_an_error_on_its_line(line, code):
    result = closurekit.check(f"q = 1\n  - {line}", format="chat")
    assert [(found.code, found.line, found.column) for found in result.diagnostics] == [(code, 2, 3)]
    assert [str(fact) for fact in result.facts] == ["q = 1"]


def test_the_score_command_shows_the_renaming(cli, tmp_path):
    (tmp_path / "answer.md").write_text("Let b be the boys.\n\n- b + g = 10\n- g = b + 2\n")
    (tmp_path / "world.eq").write_text("x + y = 10; y = x + 2")
    row = json.loads(cli("score", "answer.md", "--reference", "world.eq", "--align", "--json").stdout)
    assert (row["verdict"], row["unaligned_agreement"]) == ("exact", 0)
    assert row["alignment"] == {"mapping": {"b": "x", "g": "y"}, "exhaustive": True}


@pytest.mark.parametrize(
    ("system", "verdicts"),
    [
        ("gpt4-chat", "exact=415 equivalent=11 omits=7 invents=2 distorts=15 contradictory=9"),
        ("gpt3-chat", "exact=387 equivalent=3 omits=8 invents=1 distorts=24 contradictory=19 empty=17"),
    ],
)
@pytest.mark.slow
def test_published_answers_give_the_table_in_the_docs(cli, tmp_path, shared_data, system, verdicts):
    files = [shared_data / "beyondx" / f"{name}.jsonl" for name in ("worlds", system)]
    assert cli("eval", *files, "--format", "chat", "--align", "-o", "run").exit_code == 0
    rows = map(json.loads, (tmp_path / "run" / "scores.jsonl").read_text().splitlines())
    counts = Counter(row["verdict"] for row in rows)
    assert {f"{verdict}={count}" for verdict, count in counts.items()} == set(verdicts.split())
