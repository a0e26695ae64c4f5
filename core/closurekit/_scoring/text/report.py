"""What `score` tells a person about a free text, besides what it tells of any code."""

from collections.abc import Iterator

from closurekit._scoring.report import Line, decimal
from closurekit._scoring.results import ScoreResult
from closurekit._scoring.text.results import Literals, control_warning

_LISTED = 12


def literal_lines(literals: Literals) -> Iterator[Line]:
    for title, listed, where in (
        ("new", literals.new, "the source never had"),
        ("gone", literals.gone, "the text lacks"),
    ):
        more = f" and {len(listed) - _LISTED:,} more" if len(listed) > _LISTED else ""
        shown = f"{'; '.join(one[:40] for one in listed[:_LISTED])}{more}" or "none"
        yield Line(f"{title:10} numbers, dates and ids that {where}: {shown}", "yellow" if listed else None)


def reading_lines(result: ScoreResult) -> Iterator[Line]:
    """Who read the text, how far that can be trusted, and what needs no reader."""
    if (text := result.text) is None:
        return
    kind = "an estimate" if text.estimate else "a lower bound"
    yield Line(f"reader     {text.reader}; the figures above are of its reading, and so {kind}")
    recall = f"{'about' if text.estimate else 'at least'} {decimal(result.recall)}"
    most = "" if text.upper_bound is None else f", and at most {decimal(text.upper_bound)} without guessing"
    yield Line(f"recall     {recall}{most}")
    if text.floor is None:
        yield Line("controls   none, since the reading was made elsewhere")
    else:
        ceiling = "unknown without --source" if text.ceiling is None else decimal(text.ceiling)
        yield Line(
            f"controls   ceiling {ceiling} (the uncompressed source); floor {decimal(text.floor)} (no text)"
        )
    yield from literal_lines(text.literals)
    if warning := control_warning(text.reader, text.ceiling, text.floor):
        yield Line(f"note: {warning}", "yellow")
