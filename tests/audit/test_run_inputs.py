"""Models with no log-probability, on inputs of any type, and the interventions for texts and images."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.feature_extraction.text import HashingVectorizer

from closurekit import InputError, audit

LABELS = ["spam", "ham"] * 100
TEXTS = [
    f"note {n} {'[web]' if (label == 'spam') == bool(n % 19) else '[app]'}" for n, label in enumerate(LABELS)
]
SWAP = audit.swap_marker("[web]", "[app]")


def encode(texts):
    return [["[web]" in text, len(text)] for text in texts]


def run(encode=encode, inputs=TEXTS, labels=LABELS, intervene=SWAP, **options):
    return audit.run_inputs(encode, inputs, labels, intervene, scoring={"resamples": 100}, **options)


def test_a_marker_that_decides_is_called_that(tmp_path):
    result = run(shortcut=[text[-5:] for text in TEXTS], output=tmp_path)
    (found,) = result.experiments
    shift = found.shift("swap_marker")
    assert found.iid_probe.value > 0.9 and shift.shifted_probe.value == pytest.approx(
        1 - found.iid_probe.value
    )
    assert shift.pattern == "reaches_decision" and found.shift("control").debt_bits == (0, 0, 0)
    assert "the probe's own loss rises" in found.reading[0] and "leans on it" in found.reading[0]
    worst = next(group for group in found.groups if group.worst)
    assert (worst.decision, worst.shortcut) in [("spam", "[app]"), ("ham", "[web]")]
    assert all((row.before, row.after) == (TEXTS[row.row], SWAP(TEXTS[row.row])) for row in found.flipped)
    assert audit.load(tmp_path / "audit.json") == result
    page = Path(tmp_path, "report.html").read_text("utf-8")
    assert "extra bits" in page and "worst: 0.000" in page and found.flipped[0].after in page


def test_the_debt_is_the_probes_own_extra_bits():
    """The probe learns the marker's true odds, 9 to 1, so a swap costs (0.9 - 0.1) * log2(9) bits."""
    labels = np.arange(200) % 2
    marks = labels ^ (np.arange(200) < 20)
    apart = {"train_inputs": marks, "train_labels": labels, "probe": {"l2": 0}}
    (found,) = run(lambda batch: batch, marks, labels, lambda mark: 1 - mark, **apart).experiments
    assert (found.debt_of, found.bits_per, found.test_rows) == ("probe", "label", 200)
    assert found.shift("intervention").debt_bits.value == pytest.approx(0.8 * np.log2(9), abs=1e-3)
    arrays = {"z_before": marks, "z_after": 1 - marks, "decision": labels, "z_train": marks}
    contract = {"arrays": {}, "probe": {"l2": 0}, "scoring": {"resamples": 100}}
    (saved,) = audit.run(contract, data=arrays | {"decision_train": labels}).experiments
    assert saved.shifts[-1] == found.shifts[-1] and saved.debt_of == "probe"


def test_batches_change_no_result():
    sizes = []

    def watched(texts):
        sizes.append(len(texts))
        return encode(texts)

    assert run(watched, batch_size=30).experiments[0].shifts == run().experiments[0].shifts
    assert sizes == [30, 30, 30, 10] * 4


def test_an_encoder_that_ignores_the_change_shows_no_reliance_and_a_noisy_one_is_noted():
    (found,) = run(
        intervene={"order": audit.shuffle_words(), "tail": lambda t: t.replace("1", "7")}
    ).experiments
    assert [shift.pattern for shift in found.shifts] == ["no_reliance"] * 3
    assert any(note.startswith("`tail` left") for note in found.notes)
    rng = np.random.default_rng(0)
    (noisy,) = run(lambda texts: encode(texts) + rng.normal(0, 0.1, (len(texts), 2))).experiments
    assert "not deterministic" in " ".join(noisy.notes)


def test_an_intervention_that_writes_in_place_leaves_the_inputs_whole():
    def wipe(image):
        image[0, 0] = 0
        return image

    images = np.zeros((200, 5, 5))
    images[::2, 0, 0] = 1
    (found,) = run(lambda batch: batch[:, 0], images, intervene=wipe).experiments
    assert found.shift("wipe").probe_falls and images.sum() == 100 and found.flipped[0].before is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": LABELS[1:]}, "expected one for each of 200 inputs"),
        ({"labels": [None, *LABELS[1:]]}, r"labels\[0\]: .* is missing"),
        ({"inputs": "one text"}, "must be a list or an array"),
        ({"inputs": TEXTS[:30], "labels": LABELS[:30]}, "too few inputs"),
        ({"intervene": audit.swap_marker("x", "y")}, "changes no input"),
        ({"intervene": lambda text: None}, "returned None"),
        ({"intervene": "swap"}, "must be a function"),
        ({"encode": lambda texts: np.ones((1, 3))}, r"expected \(64, units\)"),
        ({"encode": lambda texts: np.ones((len(texts), len(texts)))}, "pool a sequence"),
        ({"encode": lambda texts: np.full((len(texts), 2), np.nan)}, "NaN"),
        ({"encode": HashingVectorizer(n_features=8).transform}, "gave a csr_.* make a sparse matrix dense"),
        ({"train_inputs": TEXTS}, "give both"),
        ({"batch_size": 0, "probe": {"lables": 5}}, "2 mistakes"),
    ],
)
def test_a_mistake_gets_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        run(**changes)


def test_the_interventions_for_text():
    assert audit.add_marker("Re: ", at_start=True)("hello") == "Re: hello"
    assert audit.swap_marker("a.", "a.b", "c")("a.b a. c ab") == "c a.b a. ab"
    assert audit.swap_marker(" [x]", "")("one [x]") == "one"
    text = "one two three four five six"
    shuffled = audit.shuffle_words()(text)
    assert sorted(shuffled.split()) == sorted(text.split())
    assert text != shuffled == audit.shuffle_words()(text) != audit.shuffle_words(seed=1)(text)
    with pytest.raises(InputError, match="two or more different"):
        audit.swap_marker("a", "a")


@pytest.mark.parametrize("mode", ["array", "RGB", "L", "1"])
def test_the_interventions_for_images(mode):
    def image(value, size=(10, 6)):
        made = Image.new("RGB" if mode == "array" else mode, size, value)
        return np.array(made) if mode == "array" else made

    def lit(changed):
        assert type(changed) is type(black)
        return np.asarray(changed).reshape(6, 10, -1).all(axis=2)

    black, expected = image("black"), np.zeros((6, 10), bool)
    expected[1:3, 4:7] = True
    assert (lit(audit.paste_patch(image("white", (3, 2)), top=1, left=4)(black)) == expected).all()
    expected[:] = True
    expected[2:4, 2:8] = False
    assert (lit(audit.swap_border([image("white")], width=2)(black)) == expected).all()
    assert not lit(black).any()
    with pytest.raises(InputError, match="does not fit"):
        audit.paste_patch(image("white", (3, 2)), left=8)(black)
    with pytest.raises(InputError, match="of one shape"):
        audit.swap_border([image("white", (8, 8))])(black)
