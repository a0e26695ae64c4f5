"""What programs rely on in `check` and `score`."""

import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

import closurekit

SOURCE = "x = 2; y = x + 3"


def test_results_are_exact_immutable_and_pickle():
    result = closurekit.score("a = 2; b = a + 4; ?", SOURCE, align=True, explain=True)
    assert {type(result.agreement), type(result.entailed_agreement), type(result.score)} == {Fraction}
    again = pickle.loads(pickle.dumps(result))
    assert again == result and hash(again) == hash(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.score = 1


def test_threads_get_the_same_results():
    def job(number):
        limits = closurekit.Limits(depth=1 + number % 2)
        return closurekit.score(f"x=2;y=((@+{number % 5}));z=", SOURCE, "ccl-min", limits=limits)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(job, range(400))) == list(map(job, range(400)))


@pytest.mark.parametrize("reference", ["", "x = 1; x = 2", "x = 1; y =", [], [1], None])
def test_a_bad_reference_is_the_callers_error(reference):
    with pytest.raises(closurekit.InputError, match="reference"):
        closurekit.score("x = 1", reference)


@pytest.mark.parametrize("options", [{"budget": 0.6}, {"budget": -1}, {"budget": True}, {"ratio": 0.6}])
def test_a_budget_that_could_be_misread_is_refused(options):
    with pytest.raises(closurekit.InputError, match="budget"):
        closurekit.score("x = 1", SOURCE, **options)


def test_padding_with_consequences_cannot_raise_entailed_agreement():
    source = f"{SOURCE}; z = 2*y"
    plain, padded = (closurekit.score(code, source) for code in (SOURCE, f"{SOURCE}; x + y = 7; 2x + y = 9"))
    assert padded.entailed_agreement == plain.entailed_agreement < 1
