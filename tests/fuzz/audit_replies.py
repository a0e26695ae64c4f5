"""Fuzz the replies that `audit encoder` resumes from."""

from pathlib import Path

from harness import instrumented, run, scratch_file

STORED = Path(__file__).parents[1] / "fixtures" / "v1" / "training" / "audit"
REPLIES = scratch_file("replies.jsonl")

with instrumented():
    from closurekit import InputError, audit_encoder, load_worlds

    WORLDS = load_worlds(STORED / "worlds.jsonl")[:1]
    OPTIONS = {"encoder": "truncate", "format": "ccl-min", "ratio": 0.3, "interventions": ["order"]}
    audit_encoder(WORLDS, **OPTIONS)


def target(data):
    REPLIES.write_bytes(data)
    try:
        audit = audit_encoder(WORLDS, output=REPLIES.parent, **OPTIONS)
    except InputError:
        assert REPLIES.read_bytes() == data
    else:
        assert audit.effects[0].worlds == 1


if __name__ == "__main__":
    stored = (STORED / "replies.jsonl").read_bytes()
    run(
        target,
        [stored, stored[:-40]],
        words=["null", "NaN", "[]", "true", "\\ud800", "\r\n", '"error"', '"code"'],
    )
