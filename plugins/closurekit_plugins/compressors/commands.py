"""`command:PROGRAM ARGUMENTS`: any program that reads standard input, as a compressor."""

import hashlib
import math
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from closurekit import InputError, PluginError
from closurekit.sdk import Compressor, Encoder, Request

_SHELL_SIGNS = frozenset({"|", "||", "&&", ";", "<", ">", ">>"})


class Command(Compressor):
    """Runs once for each request, from an argument list and never through a shell."""

    name = "command:PROGRAM"
    rule_based = False
    options = ("timeout",)
    timeout = 600.0
    arguments: tuple[str, ...] = ()

    def resolve(self, name: str, **options: Any) -> Encoder | None:
        if not name.startswith("command:"):
            return None
        chosen = copy(super().resolve(self.name, **options))
        assert isinstance(chosen, Command)
        if not 0 <= chosen.timeout < math.inf:
            raise InputError(f"timeout is a number of seconds from 0, not {chosen.timeout!r}")
        chosen.name, chosen.arguments = name, _arguments(name)
        return chosen

    def settings(self) -> Mapping[str, Any]:
        """The arguments, and a digest of the files among them: a run does not resume across an edit."""
        files = hashlib.sha256()
        for path in filter(os.path.isfile, self.arguments):
            with Path(path).open("rb") as stream:
                files.update(hashlib.file_digest(stream, "sha256").digest())
        return {"arguments": list(self.arguments), "files": files.hexdigest()[:20]}

    def encode(self, request: Request) -> str:
        values = {"allowance": str(request.allowance), "unit": request.unit, "seed": str(request.seed)}
        filled = [re.sub(r"\{(\w+)\}", lambda at: values.get(at[1], at[0]), one) for one in self.arguments]
        program = self.arguments[0]
        try:
            done = subprocess.run(
                filled,
                input=request.world.source.encode(),
                capture_output=True,
                timeout=self.timeout or None,
                env=os.environ | {f"CLOSUREKIT_{key.upper()}": value for key, value in values.items()},
            )
        except subprocess.TimeoutExpired:
            raise PluginError(f"{program} took over {self.timeout:g} s; --timeout allows longer") from None
        if done.returncode:
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
            raise PluginError(f"{program} exited with status {done.returncode}: {last or 'no message'}")
        try:
            text = done.stdout.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise PluginError(f"{program} wrote bytes that are not UTF-8, at byte {error.start}") from None
        # The line end that `print` adds is no part of the text, and would be charged.
        return text.removesuffix("\n").removesuffix("\r")


def _arguments(name: str) -> tuple[str, ...]:
    try:
        arguments = shlex.split(name.removeprefix("command:"))
    except ValueError as error:
        raise InputError(f"cannot split `{name}` into arguments: {error}") from error
    if not arguments or shutil.which(arguments[0]) is None:
        raise InputError(
            f"`{name}` names no program that can be run; write one as in 'command:python shorten.py', "
            "and ./ before one in this folder"
        )
    if signs := _SHELL_SIGNS.intersection(name.split()).intersection(arguments):
        raise InputError(f"`{name}` holds `{min(signs)}`, but no shell runs it; put the steps in a script")
    return tuple(arguments)
