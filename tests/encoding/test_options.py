"""Options that a plugin's encoder declares, from the command line and from Python."""

import json
from pathlib import Path

import pytest

import closurekit

PLUGIN = """
from closurekit.sdk import Encoder, ModelEncoder, Reply, hookimpl

class First(Encoder):
    name = "first"
    options = ("keep", "backwards", "share", "kind")
    keep, backwards, share, kind = 1, False, 1.0, "plain"

    def encode(self, request):
        return request.write(request.facts[:: -1 if self.backwards else 1][: self.keep])

class Fixed(ModelEncoder):
    name = "fixed:MODEL"
    options = ("says",)

    def open(self, model, says=None):
        opened = Fixed()
        opened.name, opened.says = f"fixed:{model}", says
        return opened

    def answer_many(self, prompts):
        return ((prompt, Reply(repr(self.says))) for prompt in prompts)

@hookimpl
def register_encoders():
    return [First(), Fixed()]
"""


@pytest.fixture
def run(cli, worlds_file):
    Path("mine.py").write_text(PLUGIN)
    common = "encode worlds.jsonl --plugin mine.py --format affine --ratio 1 -o codes.jsonl --encoder"
    return lambda encoder, *pairs: cli(*common.split(), encoder, *(f"--option={pair}" for pair in pairs))


def test_options_reach_a_copy_of_the_encoder_and_are_recorded(run, rows):
    assert run("first", "backwards=True", "share=1", 'kind="3"').exit_code == 0
    assert rows()[0]["code"] == "y = x + 3"
    assert rows()[0]["settings"].items() >= {"keep": 1, "backwards": True, "share": 1.0, "kind": "3"}.items()
    assert "2 already there" in run("first", "backwards=true", "keep=1", 'kind="3"').stdout
    assert "backwards was True and is now False" in run("first", 'kind="3"').stderr


def test_python_callers_give_keywords(run, rows):
    options = {"format": "affine", "ratios": [1], "registry": closurekit.Registry(["mine.py"])}
    closurekit.encode("worlds.jsonl", encoder="first", output="codes.jsonl", keep=2, **options)
    assert closurekit.score(rows()[0]["code"], "x = 2; y = 5").verdict == "exact"


@pytest.mark.parametrize(
    ("text", "value"), [("3", 3), ("007", "007"), ("a=b", "a=b"), ("", ""), ("NaN", "NaN"), ("[1]", [1])]
)
def test_a_value_is_json_or_else_text(run, rows, text, value):
    run("fixed:m", f"says={text}")
    assert rows()[0]["code"] == repr(value)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (["kep=2"], "no use for kep; it takes keep, backwards"),
        (["keep=two"], "is a whole number, not 'two'"),
        (["backwards=no"], "is true or false"),
        (["kind=3.10"], "is text"),
        (["keep"], "expected KEY=VALUE"),
        (["keep=1", "keep=2"], "given twice"),
        (["seed=1"], "belongs to the command"),
        (["name=x"], "belongs to the command"),
    ],
)
def test_a_wrong_option_is_named(run, pairs, message):
    result = run("first", *pairs)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.slow
def test_read_and_audit_encoder_take_options_too(run, cli, rows):
    audit = "audit encoder worlds.jsonl --encoder first --format affine --intervention no-op --json"
    done = cli(*audit.split(), "--plugin", "mine.py", "--option", "keep=2")
    assert json.loads(done.stdout)["settings"]["keep"] == 2
    run("first")
    closurekit.evaluate("worlds.jsonl", "codes.jsonl", output="results")
    cli("read", "results", "--plugin", "mine.py", "--reader", "fixed:m", "--option", "says=7", "-o", "out")
    assert {row["answer"] for row in rows("out/replies.jsonl")} == {"7"}
