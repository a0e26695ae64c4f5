"""The contract's test vectors."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import closurekit

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_vector(case):
    result = closurekit.score(case["code"], case["reference"], case["format"])
    assert {found.code for found in result.diagnostics} == set(case["diagnostics"])
    assert (result.valid, result.verdict) == (case["valid"], case["verdict"])
    assert (result.shared, result.union) == (case["shared"], case["union"])
    assert result.agreement == Fraction(case["shared"], case["union"])
    assert result.entailed_agreement == Fraction(case["entailed_agreement"])
    assert closurekit.check(case["code"], case["format"]).diagnostics == result.diagnostics
