"""The contract's cases for data."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

import closurekit

LINES = Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("numbers", [float, Decimal])
@pytest.mark.parametrize("line", LINES, ids=lambda line: json.loads(line)["name"])
def test_case(line, numbers):
    case = json.loads(line, parse_float=numbers)
    result = closurekit.score(case["code"], data=case["data"], format=case["format"], key=case["key"])
    assert result.counts._asdict() == case["counts"]
    assert (result.verdict, result.valid, result.metric) == (case["verdict"], case["valid"], "facts")
