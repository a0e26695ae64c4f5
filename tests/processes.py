"""Real processes for tests: one command, or a Dask cluster on loopback."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest


def heed_ctrl_c():
    """Pass as `preexec_fn`. A shell's background job ignores SIGINT, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def started(folder, *command):
    with open(folder / "stderr", "a") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", *command], cwd=folder, stdout=log, stderr=log, preexec_fn=heed_ctrl_c
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def eventually(found):
    deadline = time.monotonic() + 120
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@contextmanager
def cluster(folder, size):
    """A Dask scheduler and its workers on loopback: the address, the scheduler, and the workers by id."""
    distributed = pytest.importorskip("distributed")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file = folder / "scheduler.json"
    with ExitStack() as stack:
        command = ["distributed.cli.dask_scheduler", *local, "--port", "0", "--scheduler-file", file]
        scheduler = stack.enter_context(started(folder, *command))
        eventually(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        command = ["distributed.cli.dask_worker", address, *local, "--no-nanny", "--nthreads", "1"]
        workers = [
            stack.enter_context(started(folder, *command, "--local-directory", folder)) for _ in range(size)
        ]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(size, timeout=120)
        yield address, scheduler, {worker.pid: worker for worker in workers}
