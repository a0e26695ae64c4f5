"""Named columns from a CSV file, as spreadsheets and data frames save it."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from closurekit._audit.data.tables import LARGEST, DataTable, check_size, not_finite
from closurekit._audit.settings import hint, shown
from closurekit._errors import InputError
from closurekit._io.files import StrPath, read_text
from closurekit._plugins.contracts.interventions import Array

MAX_CSV_BYTES = 64 * 2**20
MAX_CSV_LINES = 2_000_000
MAX_LINE = 2**21
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_WORDS = {"true": 1.0, "false": 0.0}


def tidy_name(name: str) -> str:
    """Names that look the same are the same."""
    return " ".join(unicodedata.normalize("NFC", name).split())


class CsvTable(DataTable):
    """The header is the first row that names the decision, which also settles the delimiter."""

    def __init__(self, path: StrPath, decision: str, decimal: str = ".") -> None:
        self.source, self.decimal, self.groups, self.shapes = str(path), decimal, {}, {}
        self.text = read_text(path, MAX_CSV_BYTES)
        if max(map(self.text.count, "\r\n")) > MAX_CSV_LINES:
            raise InputError(
                f"{path} is over the limit of {MAX_CSV_LINES:,} lines; audit a sample of its rows"
            )
        self.delimiter, self.start, header = self._header(tidy_name(decision))
        check_size(self.source, self.text.count(self.delimiter), len(header))
        if twice := [name for name, count in Counter(header).items() if name and count > 1]:
            raise InputError(f"{path}:{self.start}: two columns are named {shown(twice[0])}")
        self.positions = {name: place for place, name in enumerate(header) if name}
        self.names, self.width = tuple(self.positions), len(header)
        self.lines = [line for line, _ in self._body()]
        if len(self.names) < len(header):
            self.notes = (f"{len(header) - len(self.names)} unnamed column(s) of {path} were left out.",)

    def _records(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not blank, each with the line that it ends on."""
        reader = csv.reader(self._text_lines(), delimiter=delimiter, skipinitialspace=True)
        try:
            yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
        except csv.Error as error:
            raise InputError(f"{self.source}:{reader.line_num}: {error}; is a quote left open?") from error

    def _text_lines(self) -> Iterator[str]:
        for number, line in enumerate(_LINE.finditer(self.text), 1):
            if line.end() - line.start() > MAX_LINE:
                raise InputError(
                    f"{self.source}:{number}: the line is over the limit of {MAX_LINE:,} characters"
                )
            yield line[0]

    def _header(self, decision: str) -> tuple[str, int, list[str]]:
        widest: list[str] = []
        for delimiter in sorted(_DELIMITERS, key=self.text[:MAX_LINE].count, reverse=True):
            for line, row in islice(self._records(delimiter), _HEADER_WITHIN):
                check_size(self.source, 0, len(row))
                names = [tidy_name(cell) for cell in row]
                if decision in names and sum(map(bool, names)) > 1:
                    while not names[-1]:
                        names.pop()
                    return delimiter, line, names
                widest = max(widest, list(filter(None, names)), key=len)
        if not widest:
            raise InputError(f"{self.source} is empty")
        raise InputError(
            f"{self.source} has no header with the decision column {shown(decision)}; "
            + hint(decision, widest)
        )

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        for line, row in self._records(self.delimiter):
            if line <= self.start:
                continue
            if len(row) < self.width or any(map(str.strip, row[self.width :])):
                raise InputError(
                    f"{self.source}:{line}: the rows are ragged: this one has {len(row)} cells, "
                    f"and the header {self.width}"
                )
            yield line, row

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
