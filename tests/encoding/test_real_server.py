"""`encode`, `eval` and `read` against `transformers serve` on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest

pytestmark = pytest.mark.usefixtures("server", "worlds_file")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}


@pytest.fixture
def base_url(hub, tmp_path):
    for module in ("transformers", "torch", "fastapi", "uvicorn"):
        pytest.importorskip(module, reason='needs "transformers[serving]" and torch')
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL, "--dtype", "float32"]
    log = tmp_path / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            stdout=output,
            stderr=output,
            env=os.environ | QUIET | {"OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
    try:
        wait_until_up(process, port, log)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        # The group, since the server runs its model in a process of its own.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until_up(process, port, log):
    deadline = time.monotonic() + 600
    while f"running on http://127.0.0.1:{port}" not in log.read_text():
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.5)


@pytest.mark.slow
def test_a_real_model_writes_codes_and_reads_them(base_url, cli, rows):
    model = [f"openai:{MODEL}", "--base-url", base_url, "--max-tokens", 12, "--temperature", 0, "--json"]
    encode = [
        "encode",
        "worlds.jsonl",
        "--format",
        "affine",
        "--ratio",
        0.8,
        "-o",
        "codes.jsonl",
        "--encoder",
    ]
    result = cli(*encode, *model)
    assert (result.exit_code, len(rows())) == (0, 2), result.stderr
    for row in rows():
        assert row["code"].strip()
        assert 0 < row["completion_tokens"] <= 12
        assert row["cap_hit"] == (row["completion_tokens"] == 12)
        assert "cap_ignored" not in row
    assert json.loads(cli(*encode, *model).stdout)["kept"] == 2

    assert cli("eval", "worlds.jsonl", "codes.jsonl", "-o", "results").exit_code == 0
    assert [row["size"] for row in rows("results/scores.jsonl")] == [
        len(row["code"].encode()) for row in rows()
    ]

    result = cli("read", "results", "--count", 1, "-o", "reading", "--reader", *model)
    assert result.exit_code == 0, result.stderr
    found, replies = json.loads(result.stdout), rows("reading/replies.jsonl")
    groups = [found["source"], found["oracle"], *found["systems"]]
    assert ([group["texts"] for group in groups], found["max_tokens"]) == ([1, 1, 1], 12)
    assert sum(group["cap_hits"] for group in groups) == sum(row["cap_hit"] for row in replies) > 0
    (world,) = {row["world"] for row in replies}
    assert any(
        row["code"] in reply["question"] for row in rows() if row["world"] == world for reply in replies
    )
