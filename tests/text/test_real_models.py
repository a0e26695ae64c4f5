"""LLMLingua-2 through its own package, and a real local model as a reader."""

import random

import pytest

import closurekit
from closurekit._plugins.lookup import find_encoder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def lingua(hub):
    pytest.importorskip("llmlingua")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tiktoken.encoding_for_model", lambda name: pytest.fail(f"{name} would be downloaded"))
        state = random.getstate()
        encoder = find_encoder("llmlingua-2")
        assert random.getstate() == state
    return encoder


def test_llmlingua_writes_its_longest_text_that_fits_in_one_pass_over_each(lingua, tmp_path, rows):
    worlds, texts, read = closurekit.worlds(3), tmp_path / "texts.jsonl", tmp_path / "read.jsonl"
    passes = []
    with lingua._model._network.register_forward_hook(lambda *_: passes.append(1)):
        closurekit.encode(worlds, encoder=lingua, output=texts)
    assert len(passes) == 3

    world = worlds[-1]
    options = {"force_tokens": list(lingua.force_tokens)}
    every = {lingua._model.shorten(world.source, rate=(step + 0.5) / 100, **options) for step in range(100)}
    for row in rows(texts)[-4:]:
        allowance = int(row["ratio"] * len(world.core))
        assert row["code"] == max((text for text in every if len(text) <= allowance), key=len)

    assert not closurekit.transcribe(worlds, texts, reader="wordings", output=read).failed
    (system,) = closurekit.evaluate(worlds, read).systems
    assert (system.overrun, system.counts.false, system.counts.unsupported) == (0, 0, 0)
    assert all(point.recall <= point.upper_bound for point in system.curve)
    assert system.curve[0].upper_bound < 0.6 < system.curve[-1].recall


def test_our_one_pass_gives_what_the_package_gives_alone(lingua, monkeypatch):
    source, model = closurekit.worlds(1)[0].source, lingua._model
    ours = model.shorten(source, rate=0.5)
    monkeypatch.setattr(model._package, "model", model._network)
    assert model.shorten(source, rate=0.5) == ours != source


def test_a_small_local_model_reads_a_text_and_its_controls(hub, tmp_path, rows):
    pytest.importorskip("peft")
    source = "The rent is 900, and the fee is 35."
    worlds = [closurekit.World(id="w", source=source, core=source, facts=("rent = 900", "fee = 35"))]
    texts, read = [{"world": "w", "code": "The rent is 900."}], tmp_path / "read.jsonl"
    model = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
    result = closurekit.transcribe(worlds, texts, reader=model, output=read, max_tokens=24)
    assert (result.written, result.estimate, result.failed) == (3, True, ())
    text, ceiling, floor = (row["reading"] for row in rows(read))
    assert "= 900" in text and "35" not in text and "35" in ceiling
    assert "900" not in floor and "35" not in floor
    evaluation = closurekit.evaluate(worlds, read)
    assert evaluation.systems[0].label == f"unnamed/text (estimated by {model})"
    assert evaluation.readers[0].ceiling is not None and evaluation.readers[0].floor == 0
