"""Named columns from a CSV file, as spreadsheets and data frames save it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from closurekit._audit.data.cells import tidy_name
from closurekit._audit.data.tables import CELLS_AT_ONCE, Cells, DataTable, check_size
from closurekit._audit.settings import hint, shown
from closurekit._errors import InputError
from closurekit._io.csv_rows import SEPARATORS, CsvRow, CsvText, split_csv
from closurekit._io.files import StrPath, read_text

MAX_CSV_BYTES = 256 * 2**20
MAX_CSV_LINES = 2_000_000


class CsvTable(DataTable):
    """The header is the first row that names the decision, which also settles the delimiter."""

    def __init__(self, path: StrPath, decision: str) -> None:
        self.source, self.groups, self.shapes = str(path), {}, {}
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
        self.lines = np.fromiter((line for line, _ in self._body()), int)
        self.length = len(self.lines)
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

    def blocks(self, names: Sequence[str]) -> Iterator[list[Cells]]:
        rows, step = (cells for _, cells in self.csv.rows()), CELLS_AT_ONCE // len(self.csv.header.cells)
        while block := list(islice(rows, step)):
            columns = list(zip(*block, strict=False))  # a row may end in spare empty cells
            yield [columns[self.positions[name]] for name in names]

    def labels(self, name: str) -> list[str]:
        return [row[self.positions[name]] for _, row in self.csv.rows()]

    def place(self, row: int) -> str:
        return f"{self.source}:{self.lines[row]}"
