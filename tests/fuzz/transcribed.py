"""Fuzz the file that `transcribe` resumes from and `eval` scores, and a text with its literals and bound."""

from contextlib import suppress
from pathlib import Path

from harness import instrumented, run, scratch_file

STORED = Path(__file__).parents[1] / "fixtures" / "transcribed"

with instrumented():
    from closurekit import InputError, evaluate, load_worlds, score, transcribe

    WORLDS, READ = load_worlds(STORED / "worlds.jsonl"), scratch_file("read.jsonl")
    OPTIONS = {"reader": "wordings", "output": READ}


def target(data):
    text, world = data.decode(errors="replace"), WORLDS[0]
    for source in world.source, text:
        found = score(text, world.facts, format="text", source=source, reading="").text
        assert source != text or (found.literals, found.upper_bound) == (((), ()), 1)
    READ.write_bytes(data)
    with suppress(InputError):
        evaluate(WORLDS, READ)
    try:
        transcribe(WORLDS, STORED / "texts.jsonl", **OPTIONS)
    except InputError:
        assert READ.read_bytes() == data
    else:
        assert transcribe(WORLDS, STORED / "texts.jsonl", **OPTIONS).asked == 0


if __name__ == "__main__":
    rows = (STORED / "read.jsonl").read_bytes()
    words = ["null", "[]", "{}", "true", "\\ud800", '"control"', '"reader"', "2027-03-15", "1,200", "T - 17"]
    run(target, [rows, rows[:-40], WORLDS[0].source.encode()], words=words)
