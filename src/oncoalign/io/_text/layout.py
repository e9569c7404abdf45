"""Find the header of a table from its first lines."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from oncoalign._vocabulary.headers import FEATURE, IDENTIFYING, SAMPLE, SYMBOL, plain
from oncoalign.io._text.files import NOT_TEXT, WORKBOOKS, open_text, read_worksheet
from oncoalign.io._text.numbers import is_number, is_text

#: Twice the probes of the largest methylation array.
MAX_COLUMNS = 2_000_000
PREVIEW_LINES = 200
PREVIEW_CHARACTERS = 2**18
MAX_PREAMBLE_LINES = 2000
#: Export details that are as wide as the table may take this many rows.
MAX_TITLE_ROWS = 30

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """An open table, and where its data starts."""

    path: Path
    #: `None` for a workbook, whose rows are all in `top`.
    file: TextIO | None
    separator: str
    #: The file's first rows, and the number of lines before each.
    top: list[Row]
    starts: list[int]
    #: Empty if the table has none.
    header: Row
    #: The position in `top` of the first row of data.
    first: int = 0

    @property
    def names(self) -> Row:
        """The header, with a name for each column that has none."""
        return [name or f"column_{i + 1}" for i, name in enumerate(self.header)]

    @property
    def rows(self) -> list[Row]:
        """The first rows of data."""
        rows = self.top[self.first : self.first + PREVIEW_LINES]
        return [row for row in rows if any(row) and not (_is_comment(row) and len(row) == 1)]

    def rest(self) -> TextIO | None:
        """Return the file, placed at its first row of data."""
        if self.file:
            self.file.seek(0)
            for _ in islice(self.file, self.starts[self.first]):
                pass
        return self.file

    def below(self, header: Row, first: int) -> "Layout":
        """Return the table that has this header, and its data from `top[first]` on."""
        if not (table := replace(self, header=header, first=first)).rows:
            raise ValueError(f"{self.path} has a header but no rows of data. Download or save it again.")
        return replace(table, header=_completed(header, table.rows, self.path))


@contextmanager
def open_rows(path: Path, sheet: str | None = None) -> Iterator[Layout]:
    """Open a delimited file or a workbook, with every row as data."""
    if path.suffix.lower() in WORKBOOKS:
        rows = read_worksheet(path, sheet)
        yield Layout(path, None, "\t", rows, list(range(len(rows) + 1)), [])
        return
    with open_text(path) as file:
        lines = _first_lines(file)
        if any("\0" in line for line in lines):
            raise ValueError(f"{path} {NOT_TEXT}")
        separator = _separator(lines)
        if any(line.count(separator) >= MAX_COLUMNS for line in lines):
            raise ValueError(f"{path} is past the limit of {MAX_COLUMNS:,} columns. Transpose it, or save it as .h5ad.")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        parsed = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        yield Layout(path, file, separator, [row for row, _ in parsed], [0, *(n for _, n in parsed)], [])


@contextmanager
def open_table(path: Path, sheet: str | None = None) -> Iterator[Layout]:
    """Open a delimited file or a workbook, and find where its data starts."""
    with open_rows(path, sheet) as layout:
        yield with_header(layout)


def _first_lines(file: TextIO) -> list[str]:
    lines: list[str] = []
    size, spare = 0, 8  # even the widest table shows a few rows
    for line in file:
        lines.append(line)
        size += 0 if line[0] == "!" else max(len(line), PREVIEW_CHARACTERS // PREVIEW_LINES)  # GEO's preamble is free
        spare -= size > PREVIEW_CHARACTERS
        if not spare or len(lines) == MAX_PREAMBLE_LINES:
            break
    return lines


def _separator(lines: list[str]) -> str:
    from clevercsv import Sniffer

    sample = [line[:2000].rstrip("\n") for line in lines if line.strip() and line[0] not in "#!"][:40]
    # Cells between tabs often hold lists with commas or semicolons, unquoted.
    dialect = Sniffer().sniff("\n".join(sample), "\t" if all("\t" in line for line in sample[-3:]) else "\t,;| ")
    return (dialect and dialect.delimiter) or ","


def with_header(layout: Layout) -> Layout:
    """Find the header among the first rows."""
    rows = layout.top[:MAX_PREAMBLE_LINES]
    if max(map(len, rows), default=0) < 2:
        raise ValueError(f"{layout.path} is not a table. Put tabs, commas or semicolons between its columns.")
    at = _header_row(rows)
    if not _is_data(rows[at]):
        return layout.below(rows[at], at + 1)
    commented = at > 0 and len(_trimmed(rows[at - 1])) == len(rows[at]) and rows[at - 1][0].startswith("#")
    return layout.below([rows[at - 1][0].lstrip("# "), *rows[at - 1][1:]] if commented else [], at)


def _is_comment(row: Row) -> bool:
    return bool(row) and (row[0].startswith(("#", "!")) or row[0].lower().startswith("sep="))


def _trimmed(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _header_row(rows: list[Row]) -> int:
    """Return the first row that is as wide as the table, passing over comments, titles and export details."""
    widths = [0 if _is_comment(row) else len(_trimmed(row)) for row in rows]
    counts = Counter(widths)
    usual = max(counts, key=lambda width: (width > 1, width * counts[width]))
    is_blank = [not any(row) for row in rows] + [False]
    # R leaves out the name of the first column, so a header may be one cell short.
    wide = [i for i, width in enumerate(widths) if width >= max(2, usual if is_blank[i + 1] else usual - 1)]
    first = wide[0] if wide else 0
    for i in wide[1:MAX_TITLE_ROWS]:
        corner = plain(rows[i][0])
        is_named = corner in IDENTIFYING or (not corner and is_text(rows[i][widths[i] - 1]))
        is_fuller = widths[i] > widths[first] or (corner in IDENTIFYING and all(rows[i]) and not all(rows[first][1:]))
        if corner in FEATURE or (is_named and (is_fuller or is_blank[i - 1])):
            return first if plain(rows[first][0]) in IDENTIFYING and widths[first] >= usual else i
    return first


def _is_data(row: Row) -> bool:
    """Tell a row of data from a header, whose sample names may be whole numbers too."""
    if not row or not row[0] or plain(row[0]) in IDENTIFYING:
        return False
    numbers = [cell for cell in row[1:] if is_number(cell)]
    if not any(map(is_text, row[1:])):
        return bool(numbers) or len(row) == 2
    return sum(not cell.isdigit() for cell in numbers) > len(row) / 2


def _completed(header: Row, body: list[Row], path: Path) -> Row:
    """Drop empty cells from the header's end, and give R's short header its first cell."""
    named = _trimmed(header)
    is_short = all(len(row) == len(header) + 1 for row in body) and any(len(_trimmed(row)) > len(named) for row in body)
    if not header or not is_short:
        return named
    if plain(header[0]) in (*SYMBOL, *SAMPLE) and all(is_number(row[1]) for row in body) and is_text(body[0][0]):
        raise ValueError(f"The header of {path} has one name fewer than its rows have cells. Name every column.")
    return ["", *named]
