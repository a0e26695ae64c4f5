"""`closurekit check` on a small file, as a whole process, against importing its three libraries."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import medians, report

CODES = {"a.eq": "x = 2\ny = x + 3\n", "a.trace": "GIVEN:\nx := 2\nEQ[e1]: y = x + 3\n"}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        peer = partial(run, [sys.executable, "-c", "import lark, click, pluggy"])
        for file, code in CODES.items():
            Path(folder, file).write_text(code)
            ours = partial(run, [Path(sys.executable).with_name("closurekit"), "check", file])
            we, they = medians(ours, peer, rounds=21)
            detail = f"{we * 1e3:.0f} ms against {they * 1e3:.0f} ms"
            report(f"check {file}, times the bare imports", we / they, detail, at_most=2)
