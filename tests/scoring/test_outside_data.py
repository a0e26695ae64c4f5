"""Published systems, JSONTestSuite and real small models' codes."""

import json
from fractions import Fraction

import pytest

import closurekit


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_systems_give_their_published_answers(shared_data):
    linear, mawps = (rows(shared_data / "systems" / name) for name in ("linear2d.jsonl", "mawps.jsonl"))
    assert len(linear) + len(mawps) == 3170
    for row in linear:
        values = closurekit.closure("\n".join(row["facts"])).values
        assert values[row["goal"]] == Fraction(str(row["solutions"][0])), row
    for row in mawps:
        values = closurekit.closure("\n".join(row["facts"])).values
        assert {Fraction(str(solution)) for solution in row["solutions"]} <= set(values.values()), row


def test_json_test_suite(shared_data):
    files = sorted((shared_data / "jsontestsuite").glob("[yn]_*"))
    assert len(files) == 281
    for file in files:
        drawn = {found.code for found in closurekit.check(file.read_bytes(), "json").diagnostics}
        assert "plugin-failed" not in drawn, file.name
        if file.name.startswith("y_"):
            assert not drawn & {"syntax", "encoding"}, file.name
        else:
            assert drawn & {"syntax", "encoding", "limit"}, file.name


def test_every_small_model_code_gets_a_result(shared_data):
    codes = rows(shared_data / "small-models.jsonl")
    assert len(codes) == 67
    for row in codes:
        result = closurekit.score(row["code"], row["facts"], row["format"])
        assert result.verdict != "unscored"
        assert result.valid or result.diagnostics[0].code != "empty", row["id"]


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (0, "`:=` is for bindings"),
        (7, "a statement has one `=`"),
        (9, "drop `.value`"),
        (14, "may have been cut off"),
        (15, "expected `==`, found `=`"),
        (17, "contradicts the facts before it"),
        (25, "may have been cut off"),
        (26, "a string that never closes"),
        (28, 'has no "rhs"'),
        (33, "may have been cut off"),
        (59, "its names cancel"),
    ],
)
def test_messages_name_the_cause(shared_data, index, cause):
    row = rows(shared_data / "small-models.jsonl")[index]
    assert any(cause in found.message for found in closurekit.check(row["code"], row["format"]).diagnostics)
