"""`audit encoder` finds the shortcuts that we plant, and none in the oracle."""

import json
import pickle
from dataclasses import replace
from statistics import fmean

import pytest

import closurekit
from closurekit import InputError, PluginError, World, audit_encoder
from closurekit._io.files import read_rows
from closurekit.sdk import Encoder, ModelEncoder, Reply, WorldIntervention

WORLDS = closurekit.worlds(12)
ALL = {"no-op", "names", "order", "wording", "distractors", "redundant"}
KNOWN = {
    name for world in WORLDS for name in closurekit.closure("\n".join(world.facts), format="affine").values
}


def correct(request):
    return request.format.encode(request.facts, goal=None, measure=request.measure)


def effects(audit):
    return {effect.intervention: effect for effect in audit.effects}


class KnowsItsNames(ModelEncoder):
    """Writes nonsense about names that it has not met, and pays 3 bits for each."""

    name = "planted:names"

    def __init__(self, down=lambda request: False):
        self.down, self.asked = down, []

    def encode_many(self, requests):
        for request in reversed(list(requests)):
            self.asked.append(request)
            code = "??" if self.strange(request) else correct(request)
            yield request, Reply(error="the server is down") if self.down(request) else Reply(code)

    def bits_many(self, codes):
        for request, code in codes:
            assert code == correct(request)
            yield int(request.world.id[-2:]) * 100 + 3 * self.strange(request)

    def strange(self, request):
        return len({name for fact in request.facts for name in fact.names} - KNOWN)


@pytest.mark.parametrize("format", ["affine", "ccl-core", "ccl-min", "json", "prose", "trace"])
def test_the_oracle_shows_none(format):
    audit = audit_encoder(WORLDS[:5], encoder="oracle", format=format, ratio=0.3)
    assert audit.agreement == audit.checker_pass_rate == pytest.approx((1, 0.55, 1), abs=0.01)
    assert effects(audit).keys() == ALL
    for effect in audit.effects:
        assert (effect.worlds, effect.debt_bits) == (5, None)
        assert effect.agreement_drop == effect.checker_pass_drop == pytest.approx((0, -0.45, 0.45), abs=0.01)


def test_a_planted_shortcut_shows_under_its_intervention_alone():
    audit = audit_encoder(WORLDS, encoder=KnowsItsNames(), format="ccl-min")
    found = effects(audit)
    names = found.pop("names")
    assert names.agreement_drop == names.checker_pass_drop == pytest.approx((1, 0.56, 1), abs=0.01)
    # Worlds differ by hundreds of bits, but each owes the same, and bits have no bounds to widen that by.
    assert names.debt_bits == (18, None, None)
    assert (names.same_code, found["no-op"].same_code) == (0, 1)
    assert {(one.agreement_drop.value, one.debt_bits.value) for one in found.values()} == {(0, 0)}
    assert pickle.loads(pickle.dumps(audit)) == audit


def test_stored_outcomes_give_the_reported_drop_under_one_allowance(tmp_path):
    audit = audit_encoder(
        WORLDS, encoder="truncate", format="trace", ratio=0.5, interventions="wording", output=tmp_path
    )
    rows = [row for _, row in read_rows(tmp_path / "outcomes.jsonl")]
    before, after = rows[:12], rows[12:]
    assert [row["allowance"] for row in after] == [len(world.core) // 2 for world in WORLDS]
    assert all(old["source"] != new["source"] for old, new in zip(before, after, strict=True))
    assert audit.effects[0].agreement_drop.value == 0

    audit = audit_encoder(
        WORLDS, encoder="truncate", format="trace", ratio=0.5, interventions="order", output=tmp_path
    )
    scores = [
        closurekit.score(row["code"], "\n".join(row["facts"]), format="trace").agreement
        for _, row in read_rows(tmp_path / "outcomes.jsonl")
    ]
    drop = audit.effects[0].agreement_drop
    assert drop.value == pytest.approx(fmean(scores[:12]) - fmean(scores[12:]))
    assert drop.low < drop.value < drop.high
    assert json.loads((tmp_path / "effects.json").read_text()) == audit.as_json()


def test_a_failed_request_is_left_out_and_asked_for_again(tmp_path):
    options = {"format": "trace", "interventions": ["no-op", "order"], "output": tmp_path}
    flaky = KnowsItsNames(lambda request: request.world == WORLDS[3])
    audit = audit_encoder(WORLDS, encoder=flaky, **options)
    assert (audit.worlds, audit.failed, audit.agreement.value) == (11, 2, 1)
    for effect in audit.effects:
        assert (effect.worlds, effect.agreement_drop.value) == (11, 0)
        assert effect.left_out == ((WORLDS[3].id, "the server is down"),)

    with (tmp_path / "replies.jsonl").open("a") as stream:
        stream.write('{"world": "te')
    mended = KnowsItsNames()
    resumed = audit_encoder(WORLDS, encoder=mended, **options)
    assert [request.world for request in mended.asked] == [WORLDS[3]] * 2
    assert resumed == audit_encoder(WORLDS, encoder=KnowsItsNames(), **(options | {"output": None}))


@pytest.mark.parametrize("change", [{"seed": 1}, {"ratio": 0.5}, {"format": "json"}, {"prompt": "{source}"}])
def test_changed_settings_reuse_no_reply(change, tmp_path):
    options = {"format": "trace", "interventions": ["order"], "output": tmp_path}
    audit_encoder(WORLDS[:2], encoder=KnowsItsNames(), **options)
    again, options = KnowsItsNames(), options | change
    again.prompt = options.pop("prompt", again.prompt)
    audit_encoder(WORLDS[:2], encoder=again, **options)
    assert len(again.asked) == 4


def test_an_encoder_that_writes_nothing_is_an_error():
    with pytest.raises(PluginError, match="the server is down"):
        audit_encoder(WORLDS, encoder=KnowsItsNames(lambda request: True), format="trace")


@pytest.mark.parametrize("bits", [[], [float("nan")], [float("inf")]])
def test_bits_that_are_no_numbers_are_an_error(bits):
    class Broken(KnowsItsNames):
        def bits_many(self, codes):
            return iter(bits)

    with pytest.raises(PluginError, match="gave no bits"):
        audit_encoder(WORLDS[:1], encoder=Broken(), format="trace")


def test_an_intervention_that_changes_the_facts_stops_the_audit_before_any_request():
    class Forgets(WorldIntervention):
        name = "forgets"

        def apply(self, world, rng):
            return replace(world, facts=world.facts[1:]), {}

    encoder = KnowsItsNames()
    with pytest.raises(PluginError, match="another closure"):
        audit_encoder(WORLDS, encoder=encoder, format="trace", interventions=[Forgets()])
    assert not encoder.asked


def test_what_was_not_measured_is_never_zero():
    own = World(id="mine", source="It is 2.", core="It is 2.", facts=("x = 2",))
    (effect,) = audit_encoder([own], encoder="oracle", format="trace", interventions="wording").effects
    assert (effect.worlds, effect.agreement_drop, effect.same_code) == (0, None, None)
    assert effect.left_out[0].world == "mine"


def test_a_format_that_cannot_be_written_has_drops_but_no_debt():
    class Chats(KnowsItsNames):
        def encode_many(self, requests):
            return ((request, Reply("\n".join(request.world.facts))) for request in requests)

    audit = audit_encoder(WORLDS[:2], encoder=Chats(), format="chat", interventions="order")
    assert (audit.agreement.value, audit.bits, audit.effects[0].debt_worlds) == (1, None, 0)


@pytest.mark.parametrize("change", [{"interventions": []}, {"ratio": -1}, {"output": "-"}, {"adapter": "a"}])
def test_bad_options_are_refused(change):
    with pytest.raises(InputError):
        audit_encoder(
            WORLDS, encoder=Encoder() if "adapter" in change else "oracle", format="trace", **change
        )


def test_a_local_model_owes_nothing_for_no_change(model, trained, splits):
    options = {"adapter": trained.adapter, "max_tokens": 3, "interventions": ["no-op", "names"]}
    audit = audit_encoder(splits["dev"], encoder=f"hf:{model}", format="ccl-min", **options)
    assert audit.effects[0].debt_bits.value == 0
    assert audit.effects[1].debt_bits.value != 0
    assert audit.cap_hits == 12


def test_the_command_prints_the_calls_numbers_and_flags_bad_rows(cli, tmp_path):
    closurekit.worlds(12, output="w.jsonl")
    command = ["audit", "encoder", "w.jsonl", "--encoder", "truncate", "--format", "trace", "--ratio", 0.5]
    expected = audit_encoder(WORLDS, encoder="truncate", format="trace", ratio=0.5, interventions="order")
    done = cli(*command, "--intervention", "order", "--json")
    assert (done.exit_code, json.loads(done.stdout)) == (0, expected.as_json())

    with (tmp_path / "w.jsonl").open("a") as stream:
        stream.write("no row\n")
    done = cli(*command, "--intervention", "order")
    assert done.exit_code == 1
    assert "w.jsonl:13" in done.stderr
    assert "{:.3f} [{:.3f}, {:.3f}]".format(*expected.effects[0].agreement_drop) in done.stdout
    assert "noise" not in done.stdout
    control = cli(*command, "--intervention", "no-op").stdout
    assert "the brackets are no noise of the encoder" in control and "The control `no-op`" in control
