"""Which facts lie behind a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from closurekit._facts.closure import Closure
from closurekit._facts.equations import Fact
from closurekit._facts.solver import Work


class Cited(NamedTuple):
    """A fact, and the line that states it."""

    fact: Fact
    line: int


@dataclass(frozen=True)
class Explanation:
    lost: tuple[Cited, ...]
    """The source's facts that the code does not entail; if it contradicts itself, that it does not state."""
    false: tuple[Cited, ...]
    """The code's facts that the source rules out, each taken alone."""
    unsupported: tuple[Cited, ...]
    """The code's facts that the source neither entails nor rules out."""

    def as_json(self) -> dict[str, Any]:
        return {
            part: [{"fact": str(fact), "line": line} for fact, line in cited]
            for part, cited in vars(self).items()
        }


def explain(
    reference: Closure, source: Sequence[Cited], code: Closure, stated: Sequence[Cited]
) -> Explanation:
    """Sort the facts of both sides, which `source` and `stated` give with their lines."""
    work = Work(code._limits)
    written = set(code.facts)
    lost = [
        cited
        for cited in source
        if cited.fact not in written and (not code.consistent or code._unentailed([cited.fact._key], work))
    ]
    false: list[Cited] = []
    unsupported: list[Cited] = []
    work = Work(reference._limits)
    for cited in stated:
        for terms, _ in reference._unentailed([cited.fact._key], work):
            (unsupported if terms else false).append(cited)
    return Explanation(tuple(lost), tuple(false), tuple(unsupported))
