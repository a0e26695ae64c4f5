"""A folder of results. A run works in `.unfinished/`, and replaces nothing until all is written."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from closurekit._errors import ClosurekitError, InputError
from closurekit._io.files import StrPath, locked, replacing


def output_folder(output: StrPath) -> Path:
    if output == "-" or (Path(output).exists() and not Path(output).is_dir()):
        raise InputError(
            f"{output} is not a folder; the results are several files, so name a folder for them"
        )
    return Path(output)


class Draft:
    """The files of a run that is not finished."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: list[str] = []
        """The files that will be moved out of the draft."""

    def file(self, name: str) -> AbstractContextManager[IO[str]]:
        self.names.append(name)
        return replacing(self.folder / name)


@contextmanager
def drafting(output: StrPath, summary: str) -> Iterator[Draft]:
    """Move the draft's files into `output` if the block ends well. If not, keep what a rerun can use.

    `summary` is the file that shows the folder to be finished.
    """
    target = output_folder(output)
    draft = Draft(target / ".unfinished")
    index = draft.folder / "index"
    try:
        with locked(draft.folder / "lock", output):
            try:
                yield draft
                _publish(draft, target, summary)
                index.unlink(missing_ok=True)
            finally:
                if not index.exists() or not index.stat().st_size:
                    shutil.rmtree(draft.folder, ignore_errors=True)
    except OSError as error:
        raise ClosurekitError(
            f"cannot write the results to {output}: {error.strerror or error}. Earlier results there are "
            "whole, and the same command goes on from where this one stopped"
        ) from error


def _publish(draft: Draft, target: Path, summary: str) -> None:
    if taken := [name for name in draft.names if (target / name).is_dir()]:
        raise InputError(
            f"{target / taken[0]} is a folder, and a result has that name; move it and run again"
        )
    # A folder with a summary holds one run's files, even if the machine stops between two renames.
    (target / summary).unlink(missing_ok=True)
    for name in sorted(draft.names, key=lambda name: name == summary):
        (draft.folder / name).replace(target / name)
