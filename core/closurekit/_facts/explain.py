"""Which facts lie behind the counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from closurekit._facts.counts import Sorted
from closurekit._facts.equations import Fact


class Cited(NamedTuple):
    """A fact, and the line that states it."""

    fact: Fact
    line: int | None
    """None for a fact of data, whose path is its place."""


class Unread(NamedTuple):
    """A line of the code on which the format passed over what may be a fact."""

    text: str
    line: int
    reason: str


@dataclass(frozen=True)
class Explanation:
    lost: tuple[Cited, ...]
    """The source's facts that do not follow from the code, once its false facts are set aside."""
    false: tuple[Cited, ...]
    """The code's facts that the source rules out, each taken alone."""
    unsupported: tuple[Cited, ...]
    """The code's facts that the source neither entails nor rules out."""
    passed_over: tuple[Unread, ...] = ()
    """Only a format that reads free text, such as `chat`, passes anything over."""

    def as_json(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            part: [{"fact": str(fact), "line": line} for fact, line in getattr(self, part)]
            for part in ("lost", "false", "unsupported")
        }
        if self.passed_over:
            row["passed_over"] = [unread._asdict() for unread in self.passed_over]
        return row


def explain(found: Sorted, source: Sequence[Cited], stated: Sequence[Cited]) -> Explanation:
    """Cite each fact where it is first stated, which `source` and `stated` tell."""
    in_source, in_code = ({cited.fact: cited for cited in reversed(side)} for side in (source, stated))
    return Explanation(
        tuple(in_source[fact] for fact in found.lost),
        tuple(in_code[fact] for fact in found.false),
        tuple(in_code[fact] for fact in found.unsupported),
    )
