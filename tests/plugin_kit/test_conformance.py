"""The conformance kit passes every built-in, and each check fails on a plugin that is broken on purpose."""

import itertools
import json
import random
import re
import time
from dataclasses import replace

import numpy as np
import pytest

import closurekit
from closurekit import EncodeError, Fact, PluginError, Registry
from closurekit._plugins.registry import KINDS, entries
from closurekit.audit import Game, Intervention
from closurekit.sdk import AFFINE, Encoder, Format, Grammar, Problem, Tokenizer, WorldIntervention, spell
from closurekit.testing import ConformanceError, checks, verify

BUILT_INS = [(kind, name) for kind in KINDS if kind != "tokenizer" for name in entries(None, kind)]
# These hold rows alone, so they refuse the samples of other shapes.
TABLES = {"csv", "jsonl", "markdown"}


def failures(outcomes):
    return [outcome for outcome in outcomes if outcome.status == "failed"]


@pytest.mark.parametrize(("kind", "name"), [*BUILT_INS, ("tokenizer", "bytes")])
@pytest.mark.slow
def test_every_built_in_conforms(kind, name):
    outcomes = verify(name, kind=kind)
    assert failures(outcomes) == []
    if kind == "format" and name != "chat":
        refusals = [outcome for outcome in outcomes if "refuses" in outcome.message]
        assert bool(refusals) == (name in TABLES), refusals


@pytest.mark.parametrize("unit", ["gpt2", "hf:EleutherAI/pythia-70m"])
@pytest.mark.slow
def test_real_vocabularies_conform(hub, unit):
    assert {outcome.status for outcome in verify(unit)} == {"passed"}


def run(plugin, name):
    (check,) = [check for check in checks(plugin) if check.name == name]
    return check()


def failure(plugin, name):
    with pytest.raises(ConformanceError) as caught:
        run(plugin, name)
    return caught.value


class Sound(Format):
    name = "sound"
    grammar = AFFINE.grammar

    def read(self, statement):
        left, right = statement.parts
        yield left.equals(right)

    def encode(self, facts, *, goal, measure):
        return "\n".join(map(str, facts))


def broken(base=Sound, **members):
    return type("Broken", (base,), {"name": "broken", **members})()


def rewriting(change):
    return broken(encode=lambda self, facts, **_: change("\n".join(map(str, facts))))


def test_the_format_that_the_others_break_is_sound():
    assert failures(verify(Sound())) == []


@pytest.mark.parametrize(
    ("members", "check", "says"),
    [
        ({"name": "two words"}, "identity", "one word"),
        ({"version": 2}, "identity", "must be a string"),
        ({"extensions": ".eq"}, "extensions", "a tuple"),
        ({"extensions": ("eq",)}, "extensions", "one dot"),
        ({"examples": ("x = 1", "x = ")}, "valid_examples", "'x = ' is invalid: syntax"),
        ({"encode": Format.encode}, "valid_examples", "set `examples`"),
        ({"grammar": Grammar('start: start "+" start | "x"')}, "no_grammar_conflicts", "Shift/Reduce"),
        ({"grammar": Grammar('start: a | b\na: "x"\nb: "x"')}, "no_grammar_conflicts", "Reduce/Reduce"),
        ({"grammar": Grammar("start: A | B\nA: /[ab]+/\nB: /[bc]+/")}, "no_grammar_conflicts", "Collision"),
        ({"grammar": Grammar("start: missing")}, "no_grammar_conflicts", "missing"),
        ({"encode": lambda self, facts, **_: None}, "round_trip", "must return a str"),
        ({"encode": lambda self, facts, **_: str(facts[0])}, "round_trip", "reads back as"),
        ({"encode": lambda self, facts, **_: 1 / 0}, "round_trip", "raised ZeroDivisionError"),
    ],
)
def test_a_broken_declaration_is_named(members, check, says):
    assert says in failure(broken(**members), check).reason


def test_lost_letter_case_is_found_with_one_name():
    plugin = rewriting(str.lower)
    assert run(plugin, "round_trip") is None
    assert re.fullmatch(r"(E|X|ANS|EQ|VAL|True|Δt) = [01]", failure(plugin, "round_trip_awkward_names").input)


def test_a_lost_sign_is_found_with_the_smallest_number():
    error = failure(rewriting(lambda code: code.replace("= -", "= ")), "round_trip_negatives")
    assert re.fullmatch(r"[xyz] = -(1|[xyz])", error.input)


def in_floats(self, facts, **_):
    def number(value):
        return f"{float(value):.17f}"

    return "\n".join(
        f"{spell(left)} = {spell(right)} + {number(constant)}"
        for left, right, constant in map(Fact.sides, facts)
    )


def test_floats_are_found_in_fractions_and_in_long_numbers():
    assert re.fullmatch(r"[xyz] = -?\d/\d+", failure(broken(encode=in_floats), "round_trip_fractions").input)
    assert "reads back as" in failure(broken(encode=in_floats), "round_trip_long_numbers").reason


def test_a_refusal_is_allowed_and_reported_but_not_for_everything():
    def ascii_only(code):
        if not code.isascii():
            raise EncodeError("ASCII only")
        return code

    assert "it refuses" in run(rewriting(ascii_only), "round_trip_awkward_names")
    assert "every sample" in failure(rewriting(lambda code: ascii_only("é")), "round_trip").reason


def test_a_crash_on_a_damaged_code_is_shrunk():
    def read(self, statement):
        left, right = statement.parts
        if not right.terms:
            1 / right.constant
        yield left.equals(right)

    error = failure(broken(read=read), "never_raises")
    assert "ZeroDivisionError" in error.reason
    assert re.fullmatch(r"'\w=0'", error.input)


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_position_outside_the_code_is_found(shift):
    def decode(self, text):
        yield from Format.decode(self, text)
        if "(" in text:
            yield Problem("syntax", "no brackets", len(text) + 1 if shift > 0 else -1)

    assert failure(broken(decode=decode), "positions_in_range").input == "'('"


@pytest.mark.parametrize("pattern", [r"[0-9]+\.?[0-9]*!", r"(?:[a-z]+)+!"], ids=["polynomial", "exponential"])
def test_a_pattern_that_backtracks_is_found(pattern):
    def decode(self, text):
        for word in text.split():
            re.match(pattern, word)
        return Format.decode(self, text)

    assert "a long run of" in failure(broken(decode=decode), "linear_time").input


def test_a_loop_over_all_earlier_statements_is_found():
    def read(self, statement):
        (fact,) = Sound.read(self, statement)
        earlier = statement.notes.setdefault("facts", [])
        if str(fact) not in map(str, earlier):
            earlier.append(fact)
            yield fact

    assert "decoding many facts" in failure(broken(read=read), "linear_time").input


def test_time_spent_waiting_is_not_held_against_a_format():
    """A busy machine stalls a long run more often than a short one, as this does."""

    def decode(self, text):
        time.sleep(0.06 if 8_000 < len(text) < 8_200 else 0)
        return ()

    assert run(broken(decode=decode, encode=Format.encode, examples=("x",)), "linear_time") is None


def test_state_kept_between_codes_is_found():
    calls = itertools.count()
    error = failure(rewriting(lambda code: f"{code} # {next(calls)}"), "deterministic")
    assert "keep no state" in error.reason
    assert ";" not in error.input


def test_state_kept_on_the_instance_is_found_by_threads():
    def decode(self, text):
        self.text = text
        time.sleep(0.0002)
        return Format.decode(self, self.text)

    assert run(broken(decode=decode), "deterministic") is None
    assert "threads share one instance" in failure(broken(decode=decode), "thread_safe").reason


@pytest.mark.parametrize(
    ("grammar", "check", "says"),
    [
        ("start: /[a-z]+ = [0-9]+/", "constraint_admits_encoder", "does not admit"),
        ("start: /[a-z]+ ==? [0-9]+/", "constraint_admits_no_syntax_error", "it is admitted, and draws"),
        ("start: /(?<=a)b/", "constraint_admits_encoder", "llguidance refuses"),
    ],
)
def test_a_constrained_grammar_is_held_to_both_bounds(grammar, check, says):
    pytest.importorskip("llguidance")
    assert says in failure(broken(constrained_grammar=grammar), check).reason


@pytest.mark.parametrize(
    ("count", "check", "input"),
    [
        (lambda text: len(text) / 4, "whole_counts", "''"),
        (lambda text: -text.count("🍎"), "whole_counts", "'🍎'"),
        (lambda text: len(text) + 1, "nothing_added", None),
        (lambda text: min(len(text), 512), "nothing_cut", None),
        (lambda text: len(text.replace("<|endoftext|>", "!")), "special_tokens_are_text", "'<|endoftext|>'"),
        (lambda text: sum(text.count("?", at) + 1 for at in range(len(text))), "linear_time", ...),
        (lambda text: random.getrandbits(40), "deterministic", "' '"),
    ],
)
def test_a_broken_tokenizer_is_found(count, check, input):
    error = failure(broken(Tokenizer, count=staticmethod(count)), check)
    assert input is ... or error.input == input


@pytest.mark.parametrize(
    ("members", "check"),
    [
        ({"encode": lambda self, request: None}, "well_formed_codes"),
        ({"encode": lambda self, request: request.world.source}, "well_formed_codes"),
        ({"encode": lambda self, request: "", "settings": lambda self: {"a": {1}}}, "well_formed_codes"),
        ({"encode_many": lambda self, requests: iter(())}, "answers_each_request"),
        ({"encode": lambda self, request: f"x = {random.random()}"}, "deterministic"),
    ],
)
def test_a_broken_encoder_is_found(members, check):
    assert failure(broken(Encoder, **members), check).reason


@pytest.mark.parametrize(
    ("apply", "check", "says"),
    [
        (lambda rows: rows.values, "keeps_the_shape", "not Rows"),
        (lambda rows: replace(rows, values=rows.values[1:]), "keeps_the_shape", "(2, 3) became (1, 3)"),
        (lambda rows: rows.with_shortcut(np.nan), "keeps_the_shape", "NaN"),
        (lambda rows: rows.values.fill(0), "keeps_the_shape", "read-only"),
        (lambda rows: replace(rows, values=1 - rows.values), "keeps_the_target", "the target changed"),
        (lambda rows: replace(rows, decision=1 - rows.decision), "keeps_the_target", "the decision changed"),
        (lambda rows: rows, "changes_something_unless_a_control", "changed no cell"),
        (lambda rows: rows.with_shortcut(random.random()), "deterministic", "unseeded randomness"),
    ],
)
def test_a_broken_intervention_is_found(apply, check, says):
    assert says in failure(broken(Intervention, apply=lambda self, rows, rng: apply(rows)), check).reason


def test_a_control_must_change_nothing():
    plugin = broken(Intervention, control=True, apply=lambda self, rows, rng: rows.with_shortcut(0.0))
    assert "marked as a `control`" in failure(plugin, "changes_something_unless_a_control").reason


@pytest.mark.parametrize(
    ("apply", "check", "says"),
    [
        (lambda world: replace(world, facts=world.facts[:2]), "keeps_the_facts", "another closure"),
        (lambda world: replace(world, goal="other"), "keeps_the_facts", "moved the goal"),
        (lambda world: world.extra.update(seen=True) or world, "leaves_its_input", "wrote into"),
        (lambda world: world, "changes_something_unless_a_control", "changed no source"),
        (lambda world: replace(world, source=str(random.random())), "deterministic", "unseeded randomness"),
    ],
)
def test_a_broken_world_intervention_is_found(apply, check, says):
    plugin = broken(WorldIntervention, apply=lambda self, world, rng: (apply(world), {}))
    assert says in failure(plugin, check).reason


def test_a_game_must_implement_its_methods():
    assert failure(broken(Game), "asks_and_trains").reason == "implement `ask`"


IN_SET_ORDER = """
from closurekit.sdk import AFFINE, hookimpl

class Unordered(type(AFFINE)):
    name, extensions, constrained_grammar = "unordered", (), ""

    def encode(self, facts, *, goal, measure):
        return ";".join({str(fact) for fact in facts})

@hookimpl
def register_formats():
    return [Unordered()]
"""


def test_the_command_reports_an_order_that_depends_on_the_process(cli, tmp_path):
    (tmp_path / "unordered.py").write_text(IN_SET_ORDER)
    result = cli("plugins", "verify", "unordered", "--plugin", "unordered.py")
    assert result.exit_code == 1
    assert re.search(r"FAILED   same_in_any_process\n.*order of a set.*\n +input: .+;", result.stdout)
    assert re.search(r"\d+ passed, 1 failed, \d+ skipped\n\Z", result.stdout)


def test_the_command_prints_one_object_for_each_check(cli):
    result = cli("plugins", "verify", "bytes", "--json")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert [row["check"] for row in rows] == list(map(str, checks("bytes")))
    assert {(row["kind"], row["plugin"], row["status"]) for row in rows} == {("tokenizer", "bytes", "passed")}


def test_what_cannot_be_verified_is_refused(cli):
    result = cli("plugins", "verify", "absent")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "no plugin called `absent`" in result.stderr
    with pytest.raises(PluginError, match="no format called `bytes`"):
        checks("bytes", kind="format", registry=Registry())
    with pytest.raises(PluginError, match="follows no contract"):
        checks(Sound)
    with pytest.raises(closurekit.InputError, match="a kind is one of"):
        checks("bytes", kind="unit")
