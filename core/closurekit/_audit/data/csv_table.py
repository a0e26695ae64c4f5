"""Named columns from a CSV file, as spreadsheets and data frames save it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from closurekit._audit.data.tables import LARGEST, DataTable, check_size, not_finite
from closurekit._audit.settings import hint, shown
from closurekit._errors import InputError
from closurekit._io.csv_rows import SEPARATORS, CsvRow, CsvText, split_csv
from closurekit._io.files import StrPath, read_text
from closurekit._plugins.contracts.interventions import Array

MAX_CSV_BYTES = 64 * 2**20
MAX_CSV_LINES = 2_000_000
_WORDS = {"true": 1.0, "false": 0.0}


def tidy_name(name: str) -> str:
    """Names that look the same are the same."""
    return " ".join(unicodedata.normalize("NFC", name).split())


class CsvTable(DataTable):
    """The header is the first row that names the decision, which also settles the delimiter."""

    def __init__(self, path: StrPath, decision: str, decimal: str = ".") -> None:
        self.source, self.decimal, self.groups, self.shapes = str(path), decimal, {}, {}
        text = read_text(path, MAX_CSV_BYTES)
        if max(map(text.count, "\r\n")) > MAX_CSV_LINES:
            raise InputError(
                f"{path} is over the limit of {MAX_CSV_LINES:,} lines; audit a sample of its rows"
            )
        self.csv = self._split(text, tidy_name(decision))
        start, header = self.csv.header
        check_size(self.source, text.count(self.csv.separator), len(header))
        named = [(place, tidy_name(name)) for place, name in self.csv.named]
        if twice := [name for name, count in Counter(name for _, name in named).items() if count > 1]:
            raise InputError(f"{path}:{start}: two columns are named {shown(twice[0])}")
        self.positions = {name: place for place, name in named}
        self.names = tuple(self.positions)
        self.lines = [line for line, _ in self._body()]
        if len(self.names) < len(header):
            self.notes = (f"{len(header) - len(self.names)} unnamed column(s) of {path} were left out.",)

    def _split(self, text: str, decision: str) -> CsvText:
        widest: list[str] = []

        def names_decision(cells: list[str]) -> bool:
            nonlocal widest
            check_size(self.source, 0, len(cells))
            names = list(filter(None, map(tidy_name, cells)))
            widest = max(widest, names, key=len)
            return decision in names and len(names) > 1

        found = split_csv(
            text, self.source, is_header=names_decision, separators=SEPARATORS + "|", skip_spaces=True
        )
        if found:
            return found
        if not widest:
            raise InputError(f"{self.source} is empty")
        raise InputError(
            f"{self.source} has no header with the decision column {shown(decision)}; "
            + hint(decision, widest)
        )

    def _body(self) -> Iterator[CsvRow]:
        for row in self.csv.rows():
            if self.csv.is_ragged(row):
                raise InputError(
                    f"{self.source}:{row.line}: the rows are ragged: this one has {len(row.cells)} cells, "
                    f"and the header {len(self.csv.header.cells)}"
                )
            yield row

    def numbers(self, names: Sequence[str]) -> Array:
        positions = [self.positions[name] for name in names]
        values = np.empty((len(self.lines), len(names)))
        quick = float if self.decimal == "." else self._number
        for index, (line, row) in enumerate(self._body()):
            try:
                values[index] = [quick(row[position]) for position in positions]
            except ValueError:
                values[index] = [self._cell(line, name, row[self.positions[name]]) for name in names]
        if not (fine := np.abs(values) <= LARGEST).all():
            bad, column = divmod(int(np.argmin(fine)), len(names))
            raise InputError(f"{self.place(bad)}: {shown(names[column])} {not_finite(values[bad, column])}")
        return values

    def _number(self, cell: str) -> float:
        text = cell.strip().replace("−", "-")
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        if self.decimal == "," and "." in text:
            raise ValueError(text)
        return float(text.replace(self.decimal, "."))

    def _cell(self, line: int, name: str, cell: str) -> float:
        try:
            return self._number(cell)
        except ValueError as error:
            if not cell.strip():
                fault = "is empty; fill it in or drop the row"
            elif re.fullmatch(r"[-+−]?[0-9., \xa0]+", cell.strip()):
                other = "," if self.decimal == "." else "."
                fault = (
                    f'is {shown(cell)}. If `{other}` is the decimal mark, set data.decimal = "{other}"; '
                    "and save numbers without a mark between thousands"
                )
            else:
                fault = f"is {shown(cell)}, not a number; mend it, or list the column in columns.ignore"
            raise InputError(f"{self.source}:{line}: {shown(name)} {fault}") from error

    def labels(self, name: str) -> list[str]:
        return [row[self.positions[name]] for _, row in self._body()]

    def place(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"
