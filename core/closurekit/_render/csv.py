"""CSV that a spreadsheet cannot mistake for formulas."""

import csv
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import IO

from closurekit._render.terminal import printable

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def write_csv(stream: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table to a stream opened with `newline=""`. Numbers stay numbers, and None is empty."""
    write = csv_writer(stream, header)
    for row in rows:
        write(row)


def csv_writer(stream: IO[str], header: Sequence[str]) -> Callable[[Sequence[object]], None]:
    """Write the header, and return what writes one row."""
    # Quoting all text keeps it in one cell where a spreadsheet also splits at `;` or a tab.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    return lambda row: writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Fraction):
        return float(value)
    text = printable(str(value))
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
