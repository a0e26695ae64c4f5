"""One table with a header: CSV, and Markdown's pipe table."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from closurekit.sdk import DataFormat, Problem, read_csv

Row = tuple[int, list[str]]
"""Where a row starts in the text, and its cells."""

_SAMPLED = 20

_DOTTED = "Name a field inside an object by its path, as in `user.name`, and leave a cell empty for null."


class _Table(DataFormat):
    typed = False
    rows_only = True

    def _records(self, header: Row, rows: Iterator[Row]) -> list[dict[str, str]]:
        at, names = header
        columns = self.fields(((name, place) for place, name in enumerate(names) if name.strip()), at)
        unnamed = [place for place, name in enumerate(names) if not name.strip()]
        records: list[dict[str, str]] = []
        # Spreadsheets pad every row alike. One longer row has a stray separator, which shifts its cells.
        top = list(islice(rows, _SAMPLED))
        width = min((len(cells) for _, cells in top if len(cells) >= len(names)), default=len(names))
        for start, cells in chain(top, rows):
            if not len(names) <= len(cells) <= width or any(map(str.strip, cells[len(names) :])):
                message = (
                    f"this row has {len(cells):,} cell{'s' * (len(cells) > 1)} and the header {len(names):,}"
                )
                cause = "" if records else ", and the header on the first line"
                self.report(Problem("ragged", f"{message}; expected a cell for each column{cause}", start))
                continue
            # pandas and R number the rows in an unnamed column. Anything else there would be missed.
            if unnamed and any(cells[place].strip() and not cells[place].isdigit() for place in unnamed):
                self.report(
                    Problem("wrapped", "a column with no name is left out; expected a name for each", at)
                )
                unnamed = []
            records.append({name: cells[place] for name, place in columns.items()})
            self.require("statements", len(records) * len(columns), start)
        return records


class Csv(_Table):
    name = "csv"
    extensions = (".csv", ".tsv")
    guide = (
        "Write CSV: a header line, then one line for each row, with a cell for each column. Put a cell in "
        f"double quotes if it holds a comma, a quote or a line break, and double its quotes. {_DOTTED} "
        'For example:\nid,name,zip\n1,Ana,02134\n2,"Bo, Jr",'
    )

    def load(self, text: str) -> Any:
        rows = read_csv(text)
        if (header := next(rows, None)) is None:
            return []
        if text[: header[0]].strip(" \t\r\n,;"):
            self.report(
                Problem("wrapped", "what stands above the header is left out; expected the table alone")
            )
        return self._records(header, rows)

    def dump(self, tree: Any) -> str:
        # Any separator in the header could be taken for the table's, and so could one in a lone column.
        anywhere = r'[,;\t"\r\n]|^[\s\ufeff]'
        special = anywhere if len(tree[0]) == 1 else r'[,"\r\n]|^\s'

        def line(cells: Iterable[str], special: str) -> str:
            return ",".join('"' + c.replace('"', '""') + '"' if re.search(special, c) else c for c in cells)

        return "\n".join([line(tree[0], anywhere), *(line(row.values(), special) for row in tree)])


class Markdown(_Table):
    name = "markdown"
    data_extensions = (".md",)
    guide = (
        "Write one Markdown table, with a cell for each column in every row. Write a `|` inside a cell as "
        f"`\\|`. {_DOTTED} For example:\n"
        "| id | name | zip |\n|---|---|---|\n| 1 | Ana | 02134 |\n| 2 | Bo | |"
    )

    def load(self, text: str) -> Any:
        lines = re.finditer(r"([^\r\n]*+)(?:\r\n?|\n|\Z)", text)
        header = next(lines)
        for line in lines:
            if (
                "|" in header[1]
                and "|" in line[1]
                and all(re.fullmatch(":?-+:?", c) for c in _cells(line[1]))
            ):
                break
            header = line
        else:
            raise Problem("syntax", "there is no table; expected a header row, then a row such as |---|---|")
        end = len(text)

        def rows() -> Iterator[Row]:
            nonlocal end
            for line in lines:
                if "|" not in line[1]:
                    end = line.start()
                    return
                if any(cells := _cells(line[1])):
                    yield line.start(), list(map(_unescaped, cells))

        records = self._records((header.start(), list(map(_unescaped, _cells(header[1])))), rows())
        if (before := text[: header.start()].strip()) or text[end:].strip():
            message = (
                "only the first table is read, and the text around it is left out; expected the table alone"
            )
            self.report(Problem("wrapped", message, 0 if before else end))
        return records

    def dump(self, tree: Any) -> str:
        lines = [
            f"| {' | '.join(map(_escaped, cells))} |" for cells in [tree[0], *(row.values() for row in tree)]
        ]
        return "\n".join([lines[0], "|---" * len(tree[0]) + "|", *lines[1:]])


_ENTITY = r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|([A-Za-z][A-Za-z0-9]{1,31}));"


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip(" \t").removeprefix("|"))
    return [cell.strip(" \t") for cell in (cells if cells[-1] else cells[:-1] or [""])]


def _unescaped(cell: str) -> str:
    def character(entity: re.Match[str]) -> str:
        if entity[3]:
            from html.entities import html5

            return html5.get(f"{entity[3]};", entity[0])
        point = int(entity[1]) if entity[1] else int(entity[2], 16)
        return chr(point) if point < 0x110000 else entity[0]

    cell = cell.replace("\\|", "|")
    return re.sub(_ENTITY, character, cell) if "&" in cell else cell


def _escaped(cell: str) -> str:
    special = rf"(?={_ENTITY})&|[\r\n]|\A[ \t]|[ \t]\Z"
    return re.sub(special, lambda found: f"&#{ord(found[0])};", cell).replace("|", "\\|")
