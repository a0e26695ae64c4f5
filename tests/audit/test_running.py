"""Where the grid runs: here, in threads or processes, on a cluster, or again after a stop."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from closurekit import InputError, Registry, audit
from closurekit._io.folder import drafting
from evaluation.test_running import cluster, eventually, readers, started, waiting_process

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these tests send POSIX signals")

RUN = ["closurekit", "audit", "run", "c.toml", "--plugin", "watched_game.py", "-o", "out"]
CONTRACT = """
game = "watched"
interventions = ["flip", "randomise"]
data = {generator = "regime_bits", train_rows = 1000, test_rows = 300}
training = {epochs = 5}
stability = {seeds = 2, decoder_units = [2, 4], policies = ["counterfactual_mask"]}
"""
TASKS = 6 + 3


def prepare(folder):
    shutil.copy(Path(__file__).with_name("watched_game.py"), folder)
    (folder / "c.toml").write_text(CONTRACT)
    return folder


def files(folder):
    return {file.name: file.read_bytes() for file in (folder / "out").iterdir()}


def run_here(folder, **options):
    audit.run(
        folder / "c.toml", output=folder / "out", registry=Registry([folder / "watched_game.py"]), **options
    )
    return files(folder)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return run_here(prepare(tmp_path_factory.mktemp("local")))


@pytest.fixture
def folder(tmp_path):
    return prepare(tmp_path)


def test_any_executor_writes_the_same_bytes(folder, local):
    with ThreadPoolExecutor(3) as pool:
        assert run_here(folder, executor=pool) == local
    assert sorted(local) == ["audit.json", "grid.csv", "outcomes.csv", "report.html"]


@pytest.mark.slow
def test_processes_write_the_same_bytes(folder, local):
    assert run_here(folder, jobs=2) == local
    assert str(os.getpid()) not in readers(folder)


@pytest.mark.slow
def test_dask_with_a_worker_killed_mid_run_writes_the_same_bytes(folder, local):
    (folder / "armed").touch()
    with cluster(folder, 2) as (address, _, workers), started(folder, *RUN, "--scheduler", address) as run:
        workers[waiting_process(folder)].kill()
        assert run.wait(120) == 0, (folder / "stderr").read_text()
    assert files(folder) == local
    trainers = readers(folder)
    assert set(trainers) == set(map(str, workers)) and len(trainers) > TASKS


@pytest.mark.slow
def test_a_killed_run_resumes_and_reuses_only_what_still_holds(folder, local, tmp_path_factory):
    (folder / "armed").touch()
    with started(folder, *RUN):
        waiting_process(folder)
        eventually(lambda: (folder / "out/.unfinished/index").read_text().count("\n") == 4)
    readers(folder)
    other = shutil.copytree(folder, tmp_path_factory.mktemp("other") / "copy")
    (other / "c.toml").write_text(CONTRACT.replace("epochs = 5", "epochs = 4"))
    run_here(other)
    assert len(readers(other)) == TASKS
    edited = shutil.copytree(folder, tmp_path_factory.mktemp("edited") / "copy")
    with open(edited / "watched_game.py", "a") as plugin:
        plugin.write("# edited\n")
    run_here(edited)
    assert len(readers(edited)) == TASKS
    saved = folder / "out/.unfinished/models"
    saved.write_bytes(saved.read_bytes()[:-1])
    assert run_here(folder) == local
    assert len(readers(folder)) == TASKS - 3


@pytest.mark.slow
def test_a_long_run_shows_progress_on_standard_error(folder, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    (folder / "c.toml").write_text(CONTRACT.replace("epochs = 5", "epochs = 60"))
    audit.run(folder / "c.toml", registry=Registry([folder / "watched_game.py"]), progress=True)
    printed = capsys.readouterr()
    assert "/15 [" in printed.err and not printed.out


def test_two_runs_cannot_share_a_folder(folder):
    with pytest.raises(InputError, match="another run is writing"), drafting(folder / "out", "audit.json"):
        run_here(folder)
