"""How long `eval --format chat --align` takes on each BeyondX file of free-form answers.

Run: python tests/benchmarks/chat_time.py FOLDER, where FOLDER holds worlds.jsonl and the *-chat.jsonl files.
The peer is the same command without `--align`.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import medians, report


def evaluate(answers, *flags):
    with tempfile.TemporaryDirectory() as output:
        command = ["eval", answers.with_name("worlds.jsonl"), answers, "--format", "chat", "-o", output]
        subprocess.run(
            [sys.executable, "-m", "closurekit", *command, *flags], check=True, capture_output=True
        )


if __name__ == "__main__":
    for answers in sorted(Path(sys.argv[1]).glob("*-chat.jsonl")):
        aligned, plain = medians(partial(evaluate, answers, "--align"), partial(evaluate, answers), rounds=3)
        report(f"seconds for {answers.name}", aligned, f"{aligned / plain:.1f} times the peer", at_most=30)
