"""The error kinds of the `facts` language."""

import pytest

import closurekit
from closurekit._facts.classify import classify

SOURCE = """
id = "007"; qty = 12; price = 19.99; views = 1234; ok = false; note = null; due = 2027-03-15
owner = "Ana"; backup = "Bo"; state != "closed"; port != 80
1 <= cost; cost <= 450; review < launch; total = parts + labour; copy = qty + 1
"""
SUPERSEDED = 'cost <= 500; cost <= 400; owner = "Cy"'


def facts(text):
    return closurekit.check(text, "facts").facts


@pytest.mark.parametrize(
    ("meant", "said", "kind"),
    [
        ('owner = "Ana"', 'owner = "Bo"', "changed-value"),
        ("ok = false", "ok = true", "changed-value"),
        ("qty = 12", "qty = 13", "changed-value"),
        ("qty = 12", "qty = null", "changed-value"),
        ("price = 19.99", "price = 19.98", "changed-value"),
        ("due = 2027-03-15", "due = 2027-03-10", "changed-value"),
        ("cost <= 450", "cost = 460", "changed-value"),
        ('id = "007"', "id = 7", "changed-type"),
        ("qty = 12", 'qty = "12"', "changed-type"),
        ("ok = false", 'ok = "False"', "changed-type"),
        ("note = null", 'note = "null"', "changed-type"),
        ("price = 19.99", "price = 20", "rounded-number"),
        ("price = 19.99", "price = 19.9", "rounded-number"),
        ("views = 1234", "views = 1200", "rounded-number"),
        ("cost <= 450", "cost <= 600", "loosened-bound"),
        ("review < launch", "review <= launch", "loosened-bound"),
        ("views = 1234", "views > 1000", "loosened-bound"),
        ("cost <= 450", "cost < 450", "tightened-bound"),
        ("cost <= 450", "cost = 450", "tightened-bound"),
        ("1 <= cost", "cost >= 2", "tightened-bound"),
        ('state != "closed"', 'state = "closed"', "dropped-negation"),
        ("port != 80", "port = 80", "dropped-negation"),
        ("review < launch", "launch < review", "reversed-order"),
        ("cost <= 450", "cost > 450", "reversed-direction"),
        ('owner = "Ana"', 'owner = "Cy"', "stale"),
        ("cost <= 450", "cost <= 500", "stale"),
        ("cost <= 450", "cost <= 400", "stale"),
        ('backup = "Bo"', 'deputy = "Bo"', "substituted-entity"),
        ("total = parts + labour", "total = parts + labour + 1", "changed-constant"),
    ],
)
def test_one_change_is_one_mistake_of_its_kind(meant, said, kind):
    code = facts(SOURCE.replace(meant, said))
    found = classify(closurekit.closure(SOURCE, "facts"), code, facts(SUPERSEDED))
    assert found == ((kind, *facts(said), *facts(meant)),)


def test_a_superseded_fact_that_is_true_and_displaces_nothing_is_no_mistake():
    assert not classify(closurekit.closure(SOURCE, "facts"), facts(f"{SOURCE}cost <= 500"), facts(SUPERSEDED))


def test_equations_keep_their_own_kinds():
    (found,) = classify(closurekit.closure("price = 19.99"), closurekit.check("price = 20").facts)
    assert found.kind == "changed-constant"
