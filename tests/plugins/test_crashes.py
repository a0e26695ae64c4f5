"""A crash in any kind of plugin names its file and line, and --debug shows the traceback."""

import os
import subprocess
import sys
from importlib.resources import files

import pytest

import closurekit
from closurekit._plugins.registry import failures
from closurekit.sdk import Format, hookimpl

pytestmark = pytest.mark.usefixtures("worlds_file")

PLUGIN = """from fractions import Fraction
from closurekit import sdk
def fail(*_, **__):
    return Fraction("no number")
{imports}
@sdk.hookimpl
def register_{kind}s():
    return [type("Mine", ({base},), dict(name="mine", {method}=fail))()]
"""
GAME = "from closurekit_plugins.games.reconstruct import Reconstruct"
CRASH = "ValueError: Invalid literal for Fraction: 'no number' (mine.py, line 4)"


def write(folder, kind, base, method, imports=""):
    (folder / "mine.py").write_text(PLUGIN.format(kind=kind, base=base, method=method, imports=imports))
    (folder / "a.eq").write_text("x = 1")


@pytest.mark.parametrize(
    ("kind", "base", "method", "command"),
    [
        ("format", "sdk.Format", "decode", "check a.eq --format mine"),
        ("format", "sdk.Format", "encode", "convert a.eq --to mine"),
        ("tokenizer", "sdk.Tokenizer", "count", "count a.eq --unit mine"),
        ("tokenizer", "sdk.Tokenizer", "resolve", "count a.eq --unit mine"),
        ("encoder", "sdk.Encoder", "encode", "encode worlds.jsonl --encoder mine --format affine -o c.jsonl"),
    ],
)
def test_a_crash_names_the_last_line_that_ran_in_the_plugin(cli, tmp_path, kind, base, method, command):
    write(tmp_path, kind, base, method)
    plain = cli(*command.split(), "--plugin", "mine.py")
    assert plain.exit_code and CRASH in plain.output and "Traceback" not in plain.output
    debugged = cli(*command.split(), "--plugin", "mine.py", "--debug")
    assert 'mine.py", line 4, in fail' in debugged.stderr
    assert debugged.exit_code == plain.exit_code and "CLOSUREKIT_DEBUG" not in os.environ


@pytest.mark.parametrize("method", ["context", "ask", "train"])
def test_a_game_that_crashes_is_placed_too(cli, tmp_path, method):
    write(tmp_path, "game", "Reconstruct", method, GAME)
    contract = (files("closurekit._audit") / "contract.toml").read_text()
    (tmp_path / "c.toml").write_text(contract.replace('"reconstruct"', '"mine"'))
    done = cli("audit", "run", "c.toml", "--plugin", "mine.py", "-o", "out")
    assert (done.exit_code, CRASH in done.stderr) == (2, True), done.stderr


def test_a_crash_on_import_is_placed_and_debugged(cli, tmp_path):
    (tmp_path / "mine.py").write_text("\nraise KeyError(1)")
    done = cli("--debug", "--plugin", "mine.py", "plugins", "list")
    assert "KeyError: 1 (mine.py, line 2)" in done.stderr and "Traceback" in done.stderr


@pytest.mark.slow
def test_debug_reaches_worker_processes(tmp_path):
    write(tmp_path, "format", "sdk.Format", "decode")
    (tmp_path / "c.jsonl").write_text('{"world": "w1", "format": "mine", "code": "x"}\n')
    command = "closurekit eval worlds.jsonl c.jsonl --plugin mine.py --jobs 2 --debug -o run"
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert 'mine.py", line 4, in fail' in done.stderr


class Hooks:
    @hookimpl
    def register_formats(self):
        return []


@pytest.mark.parametrize("named", [Format, Hooks, Format()])
def test_an_entry_point_that_names_a_class_is_told_to_name_the_module(named):
    registry = closurekit.Registry([named])
    closurekit.check("x = 1", registry=registry)
    ((_, reason),) = failures(registry)
    assert "name the module instead" in reason
