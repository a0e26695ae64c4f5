"""Fuzz the codes file that `encode` resumes from, and the prompt template."""

from contextlib import suppress
from pathlib import Path

from harness import instrumented, run, scratch_file

with instrumented():
    from closurekit import InputError, World, encode, prompts

    SOURCE = "x is 2, and y is 3 more than x."
    WORLDS = [World(id="w1", source=SOURCE, core=SOURCE, facts=("x = 2", "y = x + 3"), goal="y")]
    CODES = scratch_file("codes.jsonl")
    OPTIONS = {"encoder": "oracle", "format": "affine", "ratios": [0.6], "output": CODES}
    encode(WORLDS, **OPTIONS)

STORED = (Path(__file__).parents[1] / "fixtures" / "v1" / "models" / "codes.jsonl").read_bytes()


def target(data):
    with suppress(InputError):
        prompts(WORLDS, format="affine", ratios=[1], prompt=data.decode(errors="replace"))
    for overwrite in (False, True):
        CODES.write_bytes(data)
        try:
            encode(WORLDS, overwrite=overwrite, **OPTIONS)
        except InputError:
            assert CODES.read_bytes() == data
        else:
            assert encode(WORLDS, **OPTIONS).kept == 1


if __name__ == "__main__":
    words = ["null", "NaN", "[]", "{}", "true", "1e999", "\\ud800", "\r\n", "\ufeff", "{source}", '"cap_hit"']
    run(target, [STORED, STORED[:-40], b"{source} in {allowance} {unit}"], words=words)
