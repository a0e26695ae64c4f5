"""The folder that results go in. A run works in `.unfinished/`, and replaces nothing until all is written."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from closurekit._errors import ClosurekitError, InputError
from closurekit._io.files import StrPath

SCORES, SUMMARY, WORLDS, UNUSABLE = "scores.jsonl", "summary.json", "scored-worlds.jsonl", "unusable.jsonl"

_ENTRY = 64 + 1 + 64 + 1 + 16 + 1  # two hashes and a length


class Journal:
    """Scored batches in input order, each under a hash of all that decided it and a hash of its rows.

    A rerun takes over the leading batches for which both still hold, so no crash can leave a row
    that is wrongly trusted, and nothing needs to be synced on the way.
    """

    def __init__(self, scores: IO[bytes], index: IO[bytes]) -> None:
        self._scores, self._index = scores, index
        self._kept = (0, 0)
        scores.seek(0)
        index.seek(0)

    def reuse(self, key: str) -> bytes | None:
        """The next batch's rows, if an earlier run left them whole."""
        entry = self._index.read(_ENTRY)
        size = entry[-17:-1]
        if not size.isdigit() or int(size) > os.fstat(self._scores.fileno()).st_size:
            return None
        rows = self._scores.read(int(size))
        if entry != _entry(key, rows):
            return None
        self._kept = (self._scores.tell(), self._index.tell())
        return rows

    def drop_the_rest(self) -> None:
        for stream, end in zip((self._scores, self._index), self._kept, strict=True):
            stream.seek(end)
            stream.truncate()

    def append(self, key: str, rows: bytes) -> None:
        for stream, data in ((self._scores, rows), (self._index, _entry(key, rows))):
            stream.write(data)
            stream.flush()


def _entry(key: str, rows: bytes) -> bytes:
    return f"{key} {hashlib.sha256(rows).hexdigest()} {len(rows):016}\n".encode()


class Draft:
    """The files of a run that is not finished."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names = [SCORES]

    @contextmanager
    def journal(self) -> Iterator[Journal]:
        with open(self.folder / SCORES, "a+b") as scores, open(self.folder / "index", "a+b") as index:
            yield Journal(scores, index)
            os.fsync(scores.fileno())

    @contextmanager
    def file(self, name: str) -> Iterator[IO[str]]:
        with open(self.folder / name, "w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        self.names.append(name)


@contextmanager
def drafting(output: StrPath) -> Iterator[Draft]:
    """Move the draft's files into `output` if the block ends well. If not, keep what a rerun can use."""
    target = Path(output)
    if output == "-" or (target.exists() and not target.is_dir()):
        raise InputError(
            f"{output} is not a folder; the results are several files, so name a folder for them"
        )
    draft = Draft(target / ".unfinished")
    scores = draft.folder / SCORES
    try:
        draft.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(draft.folder / "lock", timeout=0):
            try:
                yield draft
                _publish(draft, target)
            finally:
                if not scores.exists() or not scores.stat().st_size:
                    shutil.rmtree(draft.folder, ignore_errors=True)
    except Timeout as error:
        raise ClosurekitError(
            f"another run is writing to {output}; wait for it, or name another folder"
        ) from error
    except OSError as error:
        raise ClosurekitError(
            f"cannot write the results to {output}: {error.strerror or error}. Earlier results there are "
            "whole, and the same command goes on from where this one stopped"
        ) from error


def _publish(draft: Draft, target: Path) -> None:
    if taken := [name for name in draft.names if (target / name).is_dir()]:
        raise InputError(
            f"{target / taken[0]} is a folder, and a result has that name; move it and run again"
        )
    # A folder with a summary holds one run's files, even if the machine stops between two renames.
    (target / SUMMARY).unlink(missing_ok=True)
    for name in sorted(draft.names, key=lambda name: name == SUMMARY):
        (draft.folder / name).replace(target / name)
