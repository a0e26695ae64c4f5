"""Whether a plugin gives the same output again: later, in other threads, and in another process."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

from closurekit._plugin_kit.conformance.check import ConformanceError, raised

Outputs: TypeAlias = Callable[[Any], Iterable[tuple[str, Callable[[], object]]]]
"""For a plugin, pairs of an input as it is shown and the call that gives its output."""

_Table: TypeAlias = list[tuple[str, str]]


def _table(outputs: Outputs, plugin: object) -> _Table:
    def result(call: Callable[[], object]) -> str:
        try:
            return repr(call())
        except Exception as error:  # other checks report it; here it only has to recur
            return raised(error)

    return [(shown, result(call)) for shown, call in outputs(plugin)]


def _compare(tables: list[_Table], advice: str) -> None:
    first, *others = tables
    differences = [
        (shown, one, two)
        for other in others
        for (shown, one), (again, two) in zip(first, other, strict=False)
        if shown == again and one != two
    ]
    if differences:
        shown, one, two = min(differences, key=lambda difference: len(difference[0]))
        same = next((at for at, (a, b) in enumerate(zip(one, two, strict=False)) if a != b), 0)
        start = max(0, same - 40)
        one, two = ("..." * bool(start) + text[start : start + 120] for text in (one, two))
        raise ConformanceError(f"it gave {one} and then {two}; {advice}", shown)


def deterministic(outputs: Outputs, plugin: object) -> None:
    tables = [_table(outputs, plugin) for _ in range(3)]
    _compare(tables, "keep no state between calls, and use no clock and no unseeded randomness")


def thread_safe(outputs: Outputs, plugin: object) -> None:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # or each thread would finish before the next began
    try:
        with ThreadPoolExecutor(3) as pool:
            tables = list(pool.map(_table, [outputs] * 3, [plugin] * 3))
    finally:
        sys.setswitchinterval(interval)
    _compare([_table(outputs, plugin), *tables], "threads share one instance, so keep no state on it")


def same_in_any_process(outputs: Outputs, plugin: object, load: Callable[[], object]) -> None:
    """Workers load the plugin afresh, and hash strings differently. `load` must pickle."""
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((outputs, load)),
        env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
    )
    if child.returncode:
        reason = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ConformanceError(f"a new process could not run it: {reason}")
    theirs = json.loads(child.stdout.splitlines()[-1])
    _compare([_table(outputs, plugin), theirs], "the order of a set and `hash` differ between processes")


if __name__ == "__main__":
    _outputs, _load = pickle.load(sys.stdin.buffer)  # from `same_in_any_process`, never from a file
    print("\n" + json.dumps(_table(_outputs, _load())))
