"""Fuzz the reader of audit.json."""

import json
from contextlib import suppress
from pathlib import Path

from harness import instrumented, run, scratch_file

with instrumented():
    from closurekit import InputError
    from closurekit._audit.results import load

STORED = json.loads((Path(__file__).parents[1] / "fixtures" / "v1" / "audit" / "audit.json").read_text())
FILE = scratch_file("audit.json")


def target(data):
    FILE.write_bytes(data)
    with suppress(InputError):
        json.dumps(load(FILE).as_json())


sample = json.dumps(STORED | {"experiments": STORED["experiments"][:1]}).encode()
run(
    target,
    [sample],
    words=["null", "[]", "{}", "NaN", "1e999", "true", '"\\ud800"', "[" * 400],
    max_length=8192,
)
