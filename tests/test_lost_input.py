"""No command destroys its input, or the results of another kind of run."""

import gzip
import json
import os
from pathlib import Path

import pytest

from closurekit import ClosurekitError, InputError
from closurekit._io.folder import drafting

WORLDS = [{"id": f"w{n}", "source": "." * 100, "facts": [f"x = {n}"]} for n in range(2)]
CODES = [{"world": f"w{n}", "format": "affine", "code": f"x = {n}"} for n in range(2)]


def save(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".unfinished" not in path.parts}


@pytest.mark.parametrize(
    "command",
    [
        "prompts w --format affine -o w",
        "prompts w --format affine -o out/../w",
        "prompts link --format affine -o w",
        "prompts w --format affine --prompt template -o template",
        "encode w --encoder oracle --format affine -o w",
        "convert a.eq --to json -o a.eq",
        "convert --data w.jsonl --to yaml -o w.jsonl",
        "worlds --from w.jsonl -o w.jsonl",
        "eval out/scored-worlds.jsonl c -o out",
        "eval w out/unusable.jsonl -o out",
        "audit encoder out/outcomes.jsonl --encoder oracle --format affine -o out",
    ],
)
def test_an_output_that_is_an_input_is_refused(cli, command):
    for name in "w", "w.jsonl", "out/scored-worlds.jsonl", "out/outcomes.jsonl":
        save(name, WORLDS)
    for name in "c", "out/unusable.jsonl":
        save(name, CODES)
    os.link("w", "link")
    Path("template").write_text("Shorten {source}")
    Path("a.eq").write_text("x = 1  # a remark")
    before = contents()
    result = cli(*command.split())
    assert result.exit_code == 2 and "is an input of this command" in result.stderr
    assert contents() == before


def test_a_folder_is_scored_again_in_place_only_if_no_row_is_lost(cli):
    save("w", WORLDS), save("fewer", WORLDS[:1]), save("c", CODES)
    assert cli("eval", "w", "c", "-o", "out").exit_code == 0
    before = contents("out")
    result = cli("eval", "fewer", "out/scores.jsonl", "-o", "out")
    assert result.exit_code == 2 and "leave rows out (1," in result.stderr
    assert contents("out") == before


@pytest.mark.parametrize(
    "command",
    [
        "eval w c -o audit",
        "audit lab --csv audit/grid.csv",
        "worlds --count 1 -o audit/grid.csv",
        "prompts w --format affine -o audit/audit.json",
    ],
)
def test_the_results_of_another_kind_of_run_are_kept(cli, command):
    save("w", WORLDS), save("c", CODES)
    for name in "audit.json", "report.html", "grid.csv":
        save(f"audit/{name}", [name])
    before = contents()
    result = cli(*command.split())
    assert result.exit_code == 2 and "belongs to the results of `audit run`" in result.stderr
    assert contents() == before


@pytest.mark.parametrize(
    "command", ["prompts w --format affine", "worlds --count 1", "convert a.eq --to json"]
)
def test_a_file_of_codes_is_kept_and_a_commands_own_output_is_not(cli, command):
    save("w", WORLDS), save("c", CODES)
    Path("a.eq").write_text("x = 1")
    before = contents()
    result = cli(*command.split(), "-o", "c")
    assert result.exit_code == 2 and "holds codes" in result.stderr
    assert contents() == before
    assert [cli(*command.split(), "-o", "own").exit_code for _ in range(2)] == [0, 0]


def test_a_stopped_runs_working_file_is_not_read_and_replaced_at_once(tmp_path):
    save(file := tmp_path / ".unfinished" / "scores.jsonl", CODES)
    with pytest.raises(InputError, match="working file"), drafting(tmp_path, "summary.json", inputs=[file]):
        pass
    assert file.exists()


@pytest.mark.parametrize("failing", range(9))
def test_a_move_that_is_refused_leaves_earlier_results_whole(tmp_path, monkeypatch, failing):
    def run(text):
        with drafting(tmp_path, "summary.json") as draft:
            for name in "a.csv", "summary.json", "b.csv":
                draft.add(name).write_text(text)

    run("old")
    before, calls, replace = contents(tmp_path), iter(range(99)), os.replace

    def refusing(source, destination):
        if next(calls) == failing:
            raise PermissionError(13, "Permission denied", str(source))
        replace(source, destination)

    monkeypatch.setattr(os, "replace", refusing)
    with pytest.raises(ClosurekitError, match="open in another program"):
        run("new")
    assert contents(tmp_path) == before
    run("new")
    assert contents(tmp_path) == dict.fromkeys(before, b"new")


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (gzip.compress(b"{}\n", mtime=0), "is compressed with gzip"),
        (b"world,format,code\r\nw0,affine,x = 0\r\n", "looks like a CSV table"),
        (b'\xef\xbb\xbf;"world";"code"\n0;w0;x = 0\n', "looks like a CSV table"),
        (b"PK\x03\x04\x14\x00", "Excel workbook"),
    ],
)
def test_a_file_of_another_kind_is_named(cli, data, named):
    save("w", WORLDS)
    Path("c").write_bytes(data)
    result = cli("eval", "w", "c", "-o", "out")
    assert result.exit_code == 2 and named in result.stderr
