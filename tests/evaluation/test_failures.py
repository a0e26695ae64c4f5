import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from closurekit import InputError, compare, evaluate, failures
from evaluation.runs import PAPER_CODES, PAPER_WORLDS, full, holds, load, part, row, save, simple_worlds

V1 = Path(__file__).parents[1] / "fixtures" / "v1" / "eval"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Rows come in fours: right, an overrun, invalid, and valid but partial."""
    writers = (full, lambda n: full(n).ljust(51), lambda n: part(n) + "; ?", part)
    codes = [row(f"w{n}", writers[n % 4](n), 0.5, system="ab"[n >= 80]) for n in range(100)]
    folder = tmp_path_factory.mktemp("results")
    evaluate(simple_worlds(100), codes, output=folder)
    return folder


def drawn(results, **options):
    return [one.row for one in failures(results, **options).sample]


def test_the_sample_is_forty_failing_codes_with_their_counts(results):
    found = failures(results)
    kinds = Counter((one.row - 1) % 4 for one in found.sample)
    assert (found.codes, found.failing, len({one.row for one in found.sample}), kinds[0]) == (100, 75, 40, 0)
    assert (found.valid, found.overrun) == (kinds[1] + kinds[3], kinds[1])


def test_a_seed_fixes_the_sample_and_a_larger_count_extends_it(results):
    assert drawn(results, seed=1) == drawn(results, seed=1) != drawn(results, seed=2)
    assert set(drawn(results, count=5)) < set(drawn(results))
    assert drawn(results, system="b") == [number for number in range(81, 101) if number % 4 != 1]


def test_opening_a_code(cli):
    cli("eval", save("w", PAPER_WORLDS), save("c", PAPER_CODES), "-o", "out")
    assert (
        "4 of 5. In a sample of 4 (seed 0), 3 passed the checker and 1 overran."
        in cli("failures", "out").stdout
    )
    shown = cli("failures", "out", "--open", 3).stdout
    assert (
        "valid, distorts, agreement 0.200, score 0.200; size 16 in bytes, allowance 80 (ratio 0.8)" in shown
    )
    assert shown.endswith(
        "Code\n  x = 2; y = x + 4\n\nLost\n  y = x + 3\n\nFalse\n  line 1: y = x + 4\n\n"
        "Error kinds\n  changed-constant: y = x + 3 became y = x + 4\n"
    )
    opened = json.loads(cli("failures", "out", "--open", 5, "--json").stdout)
    assert opened["diagnostics"][0]["code"] == "syntax"
    assert opened["mistakes"] == [{"kind": "omitted", "source": "b = 2*a", "fact": None}]
    assert "has rows 1 to 5" in cli("failures", "out", "--open", 6).stderr


def test_an_aligned_run_is_explained_after_renaming(tmp_path):
    evaluate(simple_worlds(1), [row("w0", "p = 0")], align=True, output=tmp_path)
    (found,) = failures(tmp_path).sample
    assert found.renamed == (("p", "x"),)
    assert [str(cited.fact) for cited in found.explanation.lost] == ["y = x + 3"]


def test_a_run_with_no_failure(cli):
    cli("eval", save("w", simple_worlds(1)), save("c", [row("w0", full(0))]), "-o", "out")
    assert cli("failures", "out").stdout == "Failing codes (a score under 1): 0 of 1.\n"


def edited(tmp_path, name, old, new):
    folder = shutil.copytree(V1, tmp_path / "copy")
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
    return folder


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ('"affine"', '"gone"', "no format called `gone`"),
        ("y = x + 4", "y = x + 3", "reads this code differently"),
    ],
)
def test_a_code_that_cannot_be_read_as_before_keeps_its_figures(tmp_path, old, new, note):
    (found,) = failures(edited(tmp_path, "scores.jsonl", old, new), rows=[3]).sample
    assert (found.score, found.explanation) == (0.2, None)
    assert note in found.note


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("summary.json", '"schema_version": 1', '"schema_version": 2', "upgrade closurekit"),
        ("summary.json", '"settings"', '"setting"', "summary.json is not as `eval` wrote it"),
        ("summary.json", '"scored": 8', '"scored": 9', "holds 8 scores"),
        ("scores.jsonl", '"distorts"', '"odd"', "scores.jsonl:3 is not as"),
        ("scores.jsonl", '"score": 0.2,', '"score": NaN,', "scores.jsonl:3 is not as"),
        ("scores.jsonl", '"score": 0.2,', '"score": 0.9,', "scores.jsonl:3 is not as"),
        ("scores.jsonl", '"system": "s"', '"system": 5', "scores.jsonl:1 is not as"),
        ("scores.jsonl", '"severity"', '"level"', "scores.jsonl:5 is not as"),
        ("scores.jsonl", '"ratio": 0.58', '"ratio": 0.8', "two scores for one cell"),
    ],
)
def test_damaged_results_are_refused(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        failures(edited(tmp_path, name, old, new))


def test_a_folder_that_holds_no_results(tmp_path):
    with pytest.raises(InputError, match="expected the folder of a finished"):
        failures(tmp_path)


def test_version_1_results_are_read_whole(tmp_path):
    found = failures(V1)
    assert [(one.row, one.verdict, one.note) for one in found.sample] == [
        (2, "exact", None),
        (3, "distorts", None),
        (4, "equivalent", None),
        (5, "omits", None),
        (7, "omits", None),
    ]
    assert compare(V1, "s", "t")[0].auc.baseline == pytest.approx(0.192875 / 0.51)
    # Today's files still hold all that those did.
    evaluate(
        V1 / "scored-worlds.jsonl", [V1 / "scores.jsonl", save(tmp_path / "bad", ["?"])], output=tmp_path
    )
    old, new = (json.loads((folder / "summary.json").read_text()) for folder in (V1, tmp_path))
    assert new.keys() >= old.keys()
    assert holds(new["systems"], old["systems"])
    for name in ("scores.jsonl", "unusable.jsonl"):
        assert all(
            now.keys() >= then.keys()
            for then, now in zip(load(V1 / name), load(tmp_path / name), strict=True)
        )
    for name in ("summary.csv", "curves.csv", "scores.csv"):
        then, now = ((folder / name).read_text().splitlines() for folder in (V1, tmp_path))
        assert now[0].startswith(then[0]) and len(now) == len(then)
