"""Models that were trained elsewhere: through the protocol, and as arrays."""

import numpy as np
import pytest

from audit.cases import PLANTED, QUICK, entropy, planted
from closurekit import InputError, audit

CONTRACT = {name: table for name, table in QUICK.items() if name != "stability"} | {"columns": PLANTED}


class Believer:
    """Bets 0.7 that each core bit equals the column that it trusts, and keeps the columns `kept`."""

    unit = "nats"

    def __init__(self, trusted=12, kept=(12,)):
        self.trusted, self.kept = trusted, list(kept)

    def encode(self, inputs):
        return inputs[:, self.kept]

    def log_prob(self, question):
        if self.trusted is None:
            return np.full(question.target.shape, np.log(0.5))
        return np.log(np.where(question.target == question.inputs[:, [self.trusted]], 0.7, 0.3))


def believer(**changes):
    return type("Changed", (Believer,), changes)()


def run(model, **tables):
    contract = CONTRACT | {"interventions": ["flip"]} | tables
    return audit.run(contract, data=planted(0), test_data=planted(1, 4000), model=model).experiments[0]


def test_the_debt_is_the_one_worked_out_by_hand():
    found, agreement = run(Believer()), 0.97 * 0.7 + 0.03 * 0.3
    debt = found.shift("flip").debt_bits
    assert debt.low < (2 * agreement - 1) * np.log2(0.7 / 0.3) < debt.high < debt.low + 0.05
    assert found.iid_probe.value == np.mean(planted(1, 4000)["planted"] == planted(1, 4000)["y"])
    assert found.iid_accuracy is None and not found.stability.axes


@pytest.mark.parametrize(
    ("trusted", "kept", "pattern", "words"),
    [
        (12, [12], "reaches_decision", "the decision leans on it"),
        (12, range(12), "pretext_only", "may still serve the decision"),
        (None, [12], "probe_only", "The decision leans on the shortcut"),
        (None, range(12), "no_reliance", "no reliance"),
        (12, [13], "pretext_only", "next to nothing of the decision"),
    ],
)
def test_the_reading_names_each_pattern(trusted, kept, pattern, words):
    found = run(Believer(trusted, kept))
    assert found.shift("flip").pattern == pattern and words in " ".join(found.reading)


@pytest.mark.parametrize(("trusted", "kept"), [(12, [12]), (12, range(12))])
def test_a_shortcut_that_already_misleads_is_not_called_unused(trusted, kept):
    held_out = planted(1)
    held_out["planted"] = ~held_out["planted"]
    (found,) = audit.run(
        CONTRACT, data=planted(), test_data=held_out, model=Believer(trusted, kept)
    ).experiments
    shift = found.shift("randomise")
    assert shift.debt_bits.high < -0.1 and shift.pattern == "improves" and "misleads" in found.reading[0]


def test_nats_and_bits_give_one_result():
    in_bits = believer(unit="bits", log_prob=lambda self, q: Believer.log_prob(self, q) / np.log(2))
    assert run(in_bits).shift("flip").debt_bits == pytest.approx(run(Believer()).shift("flip").debt_bits)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"unit": None}, "must declare the `unit`"),
        ({"unit": "bits"}, "declares bits, but its probabilities add up to 1 in nats"),
        ({"encode": None}, "no method `encode`"),
        ({"log_prob": lambda self, q: -Believer.log_prob(self, q)}, "not losses, logits or probabilities"),
        ({"log_prob": lambda self, q: Believer.log_prob(self, q).sum(axis=1)}, r"expected \(4000, 12\)"),
        ({"log_prob": lambda self, q: np.full(q.target.shape, -np.inf)}, "probability 0"),
        ({"log_prob": lambda self, q: None}, "must return an array of numbers"),
        ({"encode": lambda self, inputs: inputs.T}, "encode returned the shape"),
        ({"encode": lambda self, inputs: inputs * np.nan}, "NaN"),
    ],
)
def test_a_model_that_breaks_the_protocol_is_told_how(changes, message):
    with pytest.raises(InputError, match=message):
        run(believer(**changes))


def test_a_model_cannot_spoil_the_rows_by_writing_into_them():
    def log_prob(self, question):
        answer = Believer.log_prob(self, question)
        question.inputs[:] = question.target[:] = 0
        return answer

    assert run(believer(log_prob=log_prob)) == run(Believer())


def test_the_control_exposes_dropout():
    rng = np.random.default_rng(0)
    noisy = believer(
        log_prob=lambda self, q: Believer.log_prob(self, q) * rng.uniform(0.5, 1, q.target.shape)
    )
    assert "not deterministic" in run(noisy).notes[0]


def test_an_outside_model_needs_held_out_rows_and_takes_no_grid():
    with pytest.raises(InputError, match=r"(?s)may have seen any of these rows.*pass a list of models"):
        audit.run(CONTRACT | {"stability": {"seeds": 2}}, data=planted(), model=Believer())


def test_several_models_give_the_stability_outcome():
    found = run([Believer(), Believer(None, [13])])
    (axis,) = found.stability.axes
    assert "not stable: 1 of the 2 models" in found.reading[-1]
    assert axis.levels == 2 and axis.mean_cka < 0.01 and axis.spreads[1].low == 0 < axis.spreads[1].high


def test_a_constant_representation_has_collapsed_and_a_small_one_has_not():
    assert run(believer(encode=lambda self, inputs: np.ones((len(inputs), 2)))).collapsed
    small = run(believer(encode=lambda self, inputs: inputs[:, [12]] * 1e-6))
    assert not small.collapsed and small.iid_probe == run(Believer()).iid_probe


def test_a_discrete_code_that_drops_the_cue_has_the_gap_of_the_horizon_table():
    model = believer(encode=lambda self, inputs: inputs[:, 1:])
    model.trusted = None
    contract = {name: table for name, table in CONTRACT.items() if name != "columns"} | {
        "data": {"generator": "horizon", "test_rows": 20_000},
        "game": {"name": "future", "horizon": 6},
    }
    (found,) = audit.run(contract, model=model).experiments
    assert found.sufficiency_gap_bits == pytest.approx(1 - entropy(0.8), abs=0.015)
    assert found.readout_gap_bits.value == pytest.approx(1 - entropy(0.8), abs=0.015)


def arrays(rows=400, seed=0, **changes):
    """A model that pays 1 bit before and 3 after, with a code that the intervention turns round."""
    decision = np.arange(rows) % 2
    code = decision[:, None] + np.random.default_rng(seed).normal(0, 0.1, (rows, 3))
    logs = np.full(rows, np.log(0.5))
    given = {"decision": decision, "z_before": code, "z_after": 1 - code}
    given |= {"log_prob_before": logs, "log_prob_after": 3 * logs} | changes
    return {name: array for name, array in given.items() if array is not None}


def run_arrays(data, **settings):
    contract = {"arrays": {"unit": "nats"} | settings, "scoring": {"resamples": 400}, "probe": {"steps": 10}}
    return audit.run(contract, data=data).experiments[0]


def test_arrays_give_the_outcomes():
    found = run_arrays(arrays())
    (shift,) = found.shifts
    assert (found.iid_bits.value, shift.debt_bits.value) == pytest.approx((1, 2))
    assert (found.iid_probe.value, shift.shifted_probe.value, shift.pattern) == (1, 0, "reaches_decision")
    assert (found.probe_labels, found.test_rows) == (200, 200)
    assert "no control" in found.notes[0] and "target was not checked" in found.notes[1]
    assert run_arrays(arrays(), unit="bits").iid_bits.value == pytest.approx(np.log(2))


@pytest.mark.parametrize("shape", [(400, 3), (400, 5, 3), (400, 3, 5)])
def test_a_whole_log_softmax_is_refused_unless_counted_picks_the_true_class(shape):
    axis = shape.index(3)
    chances = np.random.default_rng(0).uniform(1, 2, shape)
    logs = np.log(chances / chances.sum(axis=axis, keepdims=True))
    whole = arrays(log_prob_before=logs, log_prob_after=logs - 1)
    with pytest.raises(InputError, match=f"along axis {axis}, so it holds every class"):
        run_arrays(whole)
    found = run_arrays(whole | {"counted": np.indices(shape)[axis] == 0})
    assert found.shifts[0].debt_bits.value == pytest.approx(1 / np.log(2))


def test_a_target_padded_with_nan_has_not_changed():
    target = np.array([[1, 0], [0, np.nan]] * 200)
    padded = run_arrays(arrays(target_before=target, target_after=target.copy()))
    assert padded.iid_bits == run_arrays(arrays()).iid_bits


def test_optional_arrays():
    plain, cells = arrays(), np.log([[0.5, 0.25], [0.125, np.nan]] * 200)
    target = np.column_stack([np.arange(400) // 2 % 2] * 2)
    extra = {
        "log_prob_before": cells, "log_prob_control": cells, "log_prob_after": 2 * cells,
        "log_prob_full_context": cells / 2, "counted": ~np.isnan(cells),
        "correct_before": np.ones((400, 2)), "correct_after": np.zeros((400, 2)),
        "target_before": target, "target_after": target, "context": np.arange(400) % 4,
        "z_train": plain["decision"][:50], "decision_train": plain["decision"][:50].astype(str),
    } | dict.fromkeys(["z_before", "z_control", "z_after"], plain["decision"])  # fmt: skip
    found = run_arrays(plain | extra, intervention="blur")
    assert (found.test_rows, found.probe_labels) == (400, 50)
    assert len(found.notes) == 1 and "z_after equals z_before" in found.notes[0]
    assert (found.iid_bits.value, found.readout_gap_bits.value) == pytest.approx((2, 1))
    assert found.sufficiency_gap_bits == pytest.approx(1) and found.shift("control").debt_bits == (0, 0, 0)
    assert (found.iid_accuracy.value, found.shift("blur").shifted_accuracy.value) == (1, 0)


def test_intervals_are_paired_and_cover_the_truth():
    covered = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        before = -5 - rng.exponential(10, 400)
        data = arrays(log_prob_before=before, log_prob_after=before - rng.normal(0.1, 0.5, 400))
        debt = run_arrays(data, unit="bits").shifts[0].debt_bits
        assert debt.high - debt.low < 0.2  # unpaired, it would be about 4
        covered += debt.low <= 0.1 <= debt.high
    assert 89 <= covered <= 99


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"z_after": None, "z_aftr": np.ones(400)}, "(?s)did you mean `z_after`.*`z_after`: is required"),
        ({"z_after": np.ones((399, 3))}, "ragged"),
        ({"z_after": np.ones((400, 2))}, "has the shape"),
        ({"z_after": np.full((400, 3), np.nan)}, r"row 0 \(from 0\): `z_after` is NaN"),
        ({"log_prob_after": np.ones(400)}, "not losses"),
        ({"decision": np.zeros(400)}, "only one class"),
        ({"decision": np.eye(2)[np.arange(400) % 2]}, "one label a row"),
        ({"decision_after": np.zeros(400)}, "refused: it changes the decision"),
        ({"target_before": np.zeros(400), "target_after": np.ones(400)}, "refused: it changes the target"),
        ({"decision_after": np.zeros(400, "i1,i1")}, "`decision_after` holds void16 values"),
        ({"target_before": np.zeros(400, "M8[D]"), "target_after": np.zeros(400)}, "holds datetime64"),
        ({"target_before": np.zeros(400), "target_after": np.full(400, "a")}, "it changes the target"),
        ({"z_control": np.ones((400, 3))}, "required beside"),
        ({"counted": np.zeros(400)}, "no cell"),
        ({"rows": 30}, "too few rows"),
    ],
)
def test_unusable_arrays_get_their_cause(changes, message):
    with pytest.raises(InputError, match=message):
        run_arrays(arrays(**changes))


def test_arrays_need_their_unit_and_the_same_rows():
    with pytest.raises(InputError, match=r"arrays\.unit: is required"):
        audit.run({"arrays": {}}, data=arrays())
    assert run_arrays([arrays(), arrays(seed=1)]).stability.axes[0].mean_cka > 0.9
    with pytest.raises(InputError, match="models 1 and 2 differ"):
        run_arrays([arrays(), arrays(rows=402)])
