"""A JSON Lines file that grows by whole rows, so that a killed run loses nothing that it finished."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from closurekit._errors import InputError
from closurekit._io.files import StrPath, dump_row, locked, parse_row, read_lines, replacing
from closurekit._io.schema import check_version

_ROW_OPENING = b'{"world": '


def digest(value: object) -> str:
    """A short fingerprint of anything that has a JSON form."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def _torn(line: bytes) -> bool:
    """Whether a line is a row of ours with nothing wrong but a missing end. No other may be dropped."""
    if line.endswith(b"\n") or not line.isascii() or not _ROW_OPENING.startswith(line[: len(_ROW_OPENING)]):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        in_last_token = error.msg != "Extra data" and re.fullmatch(rb"[-+.\w\\]*", line[error.pos :])
        return error.msg.startswith("Unterminated string") or bool(in_last_token)
    except (ValueError, RecursionError):
        pass
    return False


class Journal:
    """Call `rows` to the end before the first `append`. Without a path, rows go to standard output."""

    def __init__(self, path: Path | None, *, sync: bool) -> None:
        self.path = path
        self._sync = sync
        self._torn_bytes = 0
        self._stale: Callable[[dict[str, Any]], object] | None = None
        self._stream: IO[bytes] | None = None

    def rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The rows so far, less a last one that a kill cut short."""
        if self.path is None or not self.path.is_file():
            return
        for number, line in read_lines(self.path):
            try:
                row = parse_row(line)
            except InputError as error:
                if not _torn(line):
                    raise InputError(
                        f"{self.path}:{number}: {error}; mend or delete that line, or write to another file"
                    ) from error
                self._torn_bytes = len(line)
                return
            check_version(row, f"{self.path}:{number}: the row")
            yield number, row

    def replace(self, stale: Callable[[dict[str, Any]], object]) -> None:
        """Drop the stale rows, but only at the first `append`: a run that fails outright destroys nothing."""
        self._stale = stale

    def settle(self) -> None:
        """Drop the stale rows and a torn one now."""
        if self.path is None or self._stream is not None:
            return
        if self._stale and self.path.is_file():
            with replacing(self.path) as stream:
                stream.writelines(dump_row(row) for _, row in self.rows() if not self._stale(row))
            self._torn_bytes = 0
        self._stream = self.path.open("a+b")
        size = self._stream.truncate(self.path.stat().st_size - self._torn_bytes)
        self._stream.seek(max(size - 1, 0))
        if self._stream.read(1) not in (b"", b"\n"):  # an editor may drop the last line end
            self._stream.write(b"\n")

    def append(self, row: Mapping[str, Any]) -> None:
        self.settle()
        if self._stream is None:
            print(dump_row(row), end="", flush=True)
            return
        self._stream.write(dump_row(row).encode())
        self._stream.flush()
        if self._sync:
            os.fsync(self._stream.fileno())

    def close(self) -> None:
        if self._stream is not None:
            self._stream.close()


@contextmanager
def open_journal(path: StrPath, *, sync: bool = True) -> Iterator[Journal]:
    """Hold a journal against other runs. `sync` puts each row on the disk, for rows that cost money."""
    if path == "-":
        yield Journal(None, sync=False)
        return
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path} is not a regular file; name a file, or - for standard output")
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
    with (
        locked(target.with_name(f".{target.name}.lock"), path),
        closing(Journal(target, sync=sync)) as journal,
    ):
        yield journal
