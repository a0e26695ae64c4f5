"""Doing tasks in order, and taking over those that a stopped run had finished."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from closurekit._io.executors import ordered_map

Task = TypeVar("Task")

_ENTRY = 64 + 1 + 64 + 1 + 16 + 1  # two hashes and a length


def resumed_map(
    work: Callable[[Task], bytes],
    tasks: Iterable[tuple[str, Task]],
    executor: Executor | None,
    file: Path,
    on_resume: Callable[[], object] = tuple,
) -> Iterator[bytes]:
    """Each task's result, which is appended to `file`. A task comes with a text of all that decides it.

    An index beside the file holds a hash of that text and a hash of the result. A rerun takes over the
    leading results for which both still hold, so no crash can leave one that is wrongly trusted, and
    nothing needs to be synced on the way. `on_resume` is called after the last result that was taken over.
    """
    keyed = ((hashlib.sha256(ascii(text).encode()).hexdigest(), task) for text, task in tasks)
    with open(file, "a+b") as results, open(file.with_name("index"), "a+b") as index:
        ends, left = (results.seek(0), index.seek(0)), []
        for key, task in keyed:
            size = (entry := index.read(_ENTRY))[-17:-1]
            result = results.read(min(int(size), file.stat().st_size)) if size.isdigit() else b""
            if entry != _entry(key, result):
                left = [(key, task)]
                break
            ends = (results.tell(), index.tell())
            yield result
        if any(ends):
            on_resume()
        for stream, end in zip((results, index), ends, strict=True):
            stream.truncate(stream.seek(end))
        for key, result in ordered_map(partial(_keyed, work), chain(left, keyed), executor):
            for stream, data in ((results, result), (index, _entry(key, result))):
                stream.write(data)
                stream.flush()
            yield result
        os.fsync(results.fileno())


def _keyed(work: Callable[[Task], bytes], task: tuple[str, Task]) -> tuple[str, bytes]:
    return task[0], work(task[1])


def _entry(key: str, result: bytes) -> bytes:
    return f"{key} {hashlib.sha256(result).hexdigest()} {len(result):016}\n".encode()
