"""The worlds of a run. One with a bad reference is in no mean, so all are solved before any code."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import islice
from typing import IO, NamedTuple

from closurekit._errors import InputError
from closurekit._evaluation.worker import Job, check_references
from closurekit._io.executors import ordered_map
from closurekit._io.files import BadRow, StrPath, dump_row
from closurekit._plugins.contracts.worlds import World
from closurekit._worlds.files import generator_version, read_worlds, world_from_row, world_row

_PER_TASK = 250


class Worlds(NamedTuple):
    usable: Mapping[str, World]
    """Without their extra fields, which can take most of a run's memory."""
    digest: str
    generators: list[str]
    warnings: Mapping[str, str]
    """By world, for those whose facts drew a warning."""


def store_worlds(
    source: StrPath | Iterable[World],
    stream: IO[str],
    job: Job,
    executor: Executor | None,
    leave_out: Callable[[BadRow], None],
) -> Worlds:
    """Write the usable worlds to `stream`, and hand each other row to `leave_out`."""
    usable, digest, generators = {}, hashlib.sha256(), set()
    warnings: dict[str, str] = {}
    for entry in _checked(source, job, executor, warnings):
        if isinstance(entry, BadRow):
            leave_out(entry)
            continue
        line = dump_row(world_row(entry))
        stream.write(line)
        digest.update(line.encode())
        generators.add(generator_version(entry))
        usable[entry.id] = replace(entry, extra={})
    return Worlds(usable, digest.hexdigest(), sorted(filter(None, generators)), warnings)


def _checked(
    source: StrPath | Iterable[World], job: Job, executor: Executor | None, warnings: dict[str, str]
) -> Iterator[World | BadRow]:
    if isinstance(source, str | os.PathLike):
        file, entries = str(source), read_worlds(source)
    else:
        file, entries = "<worlds>", _numbered(source)
    sent: deque[list[tuple[int, World] | BadRow]] = deque()

    def tasks() -> Iterator[tuple[Job, list[tuple[str, tuple[str, ...]]]]]:
        while chunk := list(islice(entries, _PER_TASK)):
            sent.append(chunk)
            yield job, [(one[1].id, one[1].facts) for one in chunk if not isinstance(one, BadRow)]

    for faults, warned in ordered_map(check_references, tasks(), executor, ahead=16):
        warnings.update(warned)
        for entry in sent.popleft():
            if isinstance(entry, BadRow):
                yield entry
            elif (world := entry[1]).id in faults:
                yield BadRow(file, entry[0], f"world {world.id[:60]!r}: {faults[world.id]}")
            else:
                yield world


def _numbered(worlds: Iterable[World]) -> Iterator[tuple[int, World] | BadRow]:
    """Worlds given in Python, under the same rules as those of a file."""
    seen = set()
    for place, given in enumerate(worlds, 1):
        if not isinstance(given, World | Mapping):
            raise InputError("worlds is the path of a worlds file, or a list of closurekit.World")
        try:
            world = world_from_row(world_row(given) if isinstance(given, World) else given)
            if world.id in seen:
                raise InputError(f"the id {world.id[:60]!r} is already used")
        except InputError as error:
            yield BadRow("<worlds>", place, str(error))
        else:
            seen.add(world.id)
            yield place, world
