"""CSV that a spreadsheet cannot mistake for formulas."""

import csv
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from typing import IO

from closurekit._render.terminal import printable

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_PLAIN = frozenset({int, float, bool, type(None)})


def write_csv(stream: IO[str], header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Write a table to a stream opened with `newline=""`. Numbers stay numbers, and None is empty."""
    # Quoting all text keeps it in one cell where a spreadsheet also splits at `;` or a tab.
    csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [cell if type(cell) in _PLAIN else _cell(cell) for cell in row]
        for row in (rows if header is None else chain([header], rows))
    )


def _cell(value: object) -> object:
    if not isinstance(value, str) and isinstance(value, int | float | Fraction):
        return float(value) if isinstance(value, Fraction) else value
    text = printable(str(value))
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
