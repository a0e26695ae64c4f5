"""Random mixed systems, held to Z3 on consistency, entailment, the closure, the verdict and the counts."""

from fractions import Fraction
from itertools import combinations
from random import Random

import pytest

import closurekit
from closurekit import Closure, Fact

Oracle = pytest.importorskip("z3_oracle", reason="needs z3-solver").Oracle

SYMBOLS = ["x", "y", None]
RELATIONS = ["=", "!=", "!=", "<", ">", "<=", "<=", "<=", ">=", ">=", ">="]


def draw(rng, names, point):
    """A fact that mostly holds at `point`, and often only just, so that edges and implied values abound."""
    shape = rng.random()
    if shape < 0.1:
        return Fact.of(rng.choice(names), rng.choice(SYMBOLS), rng.choice(["=", "!=", "!="]))
    if shape < 0.2:
        return Fact(dict(zip(rng.sample(names, 2), (1, -1), strict=True)), relation=rng.choice(["=", "!="]))
    terms = {
        name: rng.choice([1, 1, -1, -1, 2, -3]) for name in rng.sample(names, rng.choice([1, 1, 2, 2, 3]))
    }
    relation = rng.choice(RELATIONS)
    slack = rng.choice([0, 0, 0, 1, 2, -1]) * (-1 if relation[0] == ">" else 1)
    return Fact(terms, sum(number * point[name] for name, number in terms.items()) + slack, relation=relation)


def system(rng, oracle, names, point, size):
    """Facts that can hold together."""
    facts = []
    for _ in range(size):
        fact = draw(rng, names, point)
        expected = oracle.suppose(facts).admits([fact])
        assert Closure([*facts, fact]).consistent == expected, (facts, fact)
        facts += [fact] * expected
    return facts


def items(oracle, facts, names):
    """The closure, from its definition."""
    oracle.suppose(facts)
    symbols = [Fact.of(name, symbol) for name in names for symbol in SYMBOLS]
    found = {fact for fact in symbols if oracle.truth(fact)}
    at = oracle.numbers([name for name in names if not any(name in fact.names for fact in found)])
    tried = [Fact({name: 1}, at[name]) for name in at]
    tried += [Fact({a: 1, b: -1}, gap) for a, b in combinations(at, 2) for gap in {at[a] - at[b], 0}]
    return {*facts, *found, *(fact for fact in tried if oracle.truth(fact))}


def compare(seed):
    rng, oracle = Random(seed), Oracle()
    names = list("abcdef")[: rng.randint(3, 6)]
    point = {name: rng.randint(0, 2) for name in names}
    source = system(rng, oracle, names, point, rng.randint(2, 12))
    closure = Closure(source)
    oracle.suppose(source)
    for fact in (draw(rng, names, point) for _ in range(12)):
        truth = oracle.truth(fact)
        assert (closure.entails(fact), closure.admits([fact])) == (truth is True, truth is not False), fact
        assert closure._judge()(fact._key) is truth, fact
    theirs = items(oracle, source, names)
    assert set(closure.items()) == theirs
    assert closure.item_count == len(theirs)

    code = rng.sample(sorted(theirs, key=str), rng.randint(1, len(theirs)))
    code += [draw(rng, names, point) for _ in range(rng.choice([0, 1, 1, 3]))]
    result = closurekit.score(
        *("\n".join(map(str, side)) for side in (code, source)), "facts", reference_format="facts"
    )
    assert result.counts == oracle.counts(code, source)
    if not oracle.suppose(code).admits():
        assert result.verdict == "contradictory"
        return
    ours = items(oracle, code, names)
    kept = sum(oracle.truth(item) is True for item in theirs)
    oracle.suppose(source)
    added = sum(oracle.truth(item) is not True for item in ours)
    assert (result.shared, result.union) == (len(ours & theirs), len(ours | theirs))
    assert result.agreement == closure.agreement(Closure(code))
    assert result.entailed_agreement == Fraction(kept, len(theirs) + added)
    if added:
        assert result.verdict == ("invents" if oracle.admits(code) else "distorts")
    else:
        assert result.verdict == (
            "exact" if ours == theirs else "omits" if kept < len(theirs) else "equivalent"
        )
    assert (result.fact_score == 1) == (result.verdict in ("exact", "equivalent"))


@pytest.mark.parametrize(
    "seeds", [range(15), pytest.param(range(15, 200), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_mixed_systems(seeds):
    for seed in seeds:
        compare(seed)
