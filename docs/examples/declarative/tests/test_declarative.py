import pytest

import closurekit
from closurekit.testing import checks


@pytest.mark.parametrize("check", checks("declarative"), ids=str)
def test_conforms(check):
    check()


def test_only_spans_are_facts():
    result = closurekit.check("x = 1, so [[eq y = 2]] and [[var z]]", format="declarative")
    assert [str(fact) for fact in result.facts] == ["y = 2"]
