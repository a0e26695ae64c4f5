"""How much of a reference's closure a code keeps, and the verdict on it."""

from fractions import Fraction
from typing import NamedTuple

from closurekit._facts.closure import Closure

VERDICTS = ("unscored", "empty", "contradictory", "exact", "equivalent", "distorts", "invents", "omits")
"""In order: a code gets the first that applies."""

_NONE, _ALL = Fraction(0), Fraction(1)


class Agreement(NamedTuple):
    shared: int
    union: int
    agreement: Fraction
    entailed_agreement: Fraction
    verdict: str


def agree(reference: Closure, code: Closure | None) -> Agreement:
    """Compare a code with a consistent reference that has facts. None is a code that was not solved."""
    wanted = reference.item_count
    if code is None or not code.item_count:
        verdict = "unscored" if code is None else "empty" if code.consistent else "contradictory"
        return Agreement(0, wanted, _NONE, _NONE, verdict)

    pairs = reference._shared_pairs(code)
    shared = pairs + len(reference._others & code._others)
    union = wanted + code.item_count - shared
    if shared == union:
        return Agreement(shared, union, _ALL, _ALL, "exact")

    # A value or a difference is entailed exactly when it is in the closure; other facts must be tried.
    kept = wanted - (reference._pairs - pairs) - len(code._unentailed(reference._others - code._others))
    added = code._pairs - pairs + len(reference._unentailed(code._others - reference._others))
    if not added:
        verdict = "equivalent" if kept == wanted else "omits"
    else:
        verdict = "invents" if reference.admits(code.facts) else "distorts"
    return Agreement(shared, union, Fraction(shared, union), Fraction(kept, wanted + added), verdict)
