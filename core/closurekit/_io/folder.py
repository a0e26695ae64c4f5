"""A folder of results. A run works in `.unfinished/`, and replaces nothing until all is written."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO

from closurekit._errors import ClosurekitError, InputError
from closurekit._io.files import StrPath, locked, refuse_overwrite, replacing


def output_folder(output: StrPath) -> Path:
    if output == "-" or (Path(output).exists() and not Path(output).is_dir()):
        raise InputError(
            f"{output} is not a folder; the results are several files, so name a folder for them"
        )
    return Path(output)


class Draft:
    """The files of a run that is not finished."""

    def __init__(self, target: Path, summary: str, inputs: Iterable[object]) -> None:
        self.target, self.folder = target, target / ".unfinished"
        self.names: list[str] = []
        """The files that will be moved out of the draft."""
        self._summary, self.inputs = summary, list(inputs)

    def check(self, *names: str) -> None:
        """Refuse results with these names if they would replace an input, or another kind of run's file."""
        for name in names:
            refuse_overwrite(self.target / name, self.inputs, self._summary)

    def add(self, name: str) -> Path:
        """Where to write a result."""
        self.check(name)
        self.names.append(name)
        return self.folder / name

    def file(self, name: str) -> AbstractContextManager[IO[str]]:
        return replacing(self.add(name))


@contextmanager
def drafting(output: StrPath, summary: str, *, inputs: Iterable[object] = ()) -> Iterator[Draft]:
    """Move the draft's files into `output` if the block ends well. If not, keep what a rerun can use.

    `summary` is the file that shows the folder to be finished. No result may replace one of `inputs`.
    That is checked as each is written, so a long run should `check` their names when it starts.
    """
    draft = Draft(output_folder(output), summary, inputs)
    index = draft.folder / "index"
    for given in draft.inputs:
        if isinstance(given, str | PathLike) and draft.folder.resolve() in Path(given).resolve().parents:
            raise InputError(f"{given} is a working file of the run in {output}; write to another folder")
    try:
        with locked(draft.folder / "lock", output):
            try:
                draft.check(summary)
                yield draft
                _publish(draft, summary)
                index.unlink(missing_ok=True)
            finally:
                if not index.exists() or not index.stat().st_size:
                    shutil.rmtree(draft.folder, ignore_errors=True)
    except OSError as error:
        hint = ""
        if isinstance(error, PermissionError) and error.filename:
            hint = f" (is {Path(error.filename).name} open in another program?)"
        raise ClosurekitError(
            f"cannot write the results to {output}: {error.strerror or error}{hint}. Earlier results there "
            "are whole, and the same command goes on from where this one stopped"
        ) from error


def _publish(draft: Draft, summary: str) -> None:
    """Set the earlier files aside, then move the new ones in. If one move fails, all are undone."""
    target, aside = draft.target, draft.target / ".earlier"
    if taken := [name for name in draft.names if (target / name).is_dir()]:
        raise InputError(
            f"{target / taken[0]} is a folder, and a result has that name; move it and run again"
        )
    # The summary goes first and comes last, so a folder that has one holds one run's files even after a kill.
    names = sorted(draft.names, key=lambda name: name == summary)
    earlier = [name for name in reversed(names) if (target / name).exists()]
    for name in earlier:  # Windows refuses even this for a file that is open, before anything has moved
        (target / name).replace(target / name)
    moves = [(target / name, aside / name) for name in earlier]
    moves += [(draft.folder / name, target / name) for name in names]
    aside.mkdir(exist_ok=True)
    with ExitStack() as undo:
        undo.callback(_remove_if_empty, aside)
        for source, destination in moves:
            source.replace(destination)
            undo.callback(destination.replace, source)
        undo.pop_all()
    shutil.rmtree(aside, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
