"""Fuzz the reader of a results folder. An input's first byte picks the file that the rest replaces."""

import json
from contextlib import suppress
from pathlib import Path

from harness import instrumented, run, scratch_file

with instrumented():
    from closurekit import InputError, compare, failures
    from closurekit._evaluation.report.text import comparisons_text, failure_text, sample_text

V1 = Path(__file__).parents[1] / "fixtures" / "v1" / "eval"
FOLDER = scratch_file("summary.json").parent
FILES = {name: (V1 / name).read_bytes() for name in ("scores.jsonl", "summary.json", "scored-worlds.jsonl")}
summary = json.loads(FILES["summary.json"])
# The keys that are read, so that no mutation is spent on the others.
FILES["summary.json"] = json.dumps(
    {key: summary[key] for key in ("schema_version", "settings", "scored", "worlds")}
).encode()
WORDS = ["null", "true", "NaN", "Infinity", "-1", "1e99", "9" * 30, '"1/3"', '""', "[]", "{}", "\\ud800"]


def target(data):
    for place, (name, whole) in enumerate(FILES.items()):
        (FOLDER / name).write_bytes(data[1:] if data and data[0] % len(FILES) == place else whole)
    try:
        found = failures(FOLDER, count=8)
    except InputError:
        return
    json.dumps(found.as_json(), allow_nan=False)
    sample_text(found), list(map(failure_text, found.sample))
    with suppress(InputError):
        comparisons = compare(FOLDER, "s", auc_margin=0.5, pass_margin=0.5)
        json.dumps([one.as_json() for one in comparisons], allow_nan=False)
        comparisons_text(comparisons)


run(
    target,
    [bytes([place]) + whole for place, whole in enumerate(FILES.values())],
    words=WORDS,
    max_length=8192,
)
