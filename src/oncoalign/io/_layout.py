"""Find the separator and the header of a table from its first lines."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from oncoalign._vocabulary.headers import FEATURE, IDENTIFYING, SAMPLE, SYMBOL, plain
from oncoalign.io._numbers import is_number, is_text
from oncoalign.io._open import WORKBOOKS, open_text, workbook_as_text

MAX_LINE_CHARACTERS = 2**25
PREVIEW_LINES = 200
PREVIEW_CHARACTERS = 2**18
#: Export details that are as wide as the table may take this many rows.
MAX_TITLE_ROWS = 30

Row = list[str]


@dataclass
class Layout:
    """An open table, with `file` placed at its first row of data."""

    path: Path
    file: TextIO
    separator: str
    above: list[Row]
    #: Empty if the table has none.
    header: Row
    #: The first rows of data.
    rows: list[Row]
    first_line: int

    @property
    def names(self) -> Row:
        """The header, with a name for each column that has none."""
        return [name or f"column_{i + 1}" for i, name in enumerate(self.header)]


@contextmanager
def open_table(path: Path, sheet: str | None = None) -> Iterator[Layout]:
    """Open a delimited file or a workbook, and find where its data starts."""
    with workbook_as_text(path, sheet) if path.suffix.lower() in WORKBOOKS else open_text(path) as file:
        lines = _first_lines(file, path)
        separator, rows, starts = _split(lines, path)
        at = _header_row(rows)
        above = rows[:at]
        if _is_data(rows[at]):
            commented = at > 0 and len(_trimmed(rows[at - 1])) == len(rows[at]) and rows[at - 1][0].startswith("#")
            header = [rows[at - 1][0].lstrip("# "), *rows[at - 1][1:]] if commented else []
        else:
            header, at = rows[at], at + 1
        body = [row for row in rows[at:] if any(row)]
        if not body:
            raise ValueError(f"{path} has a header but no rows of data. Download or save it again.")
        file.seek(0)
        for _ in islice(file, starts[at]):
            pass
        yield Layout(path, file, separator, above, _completed(header, body, path), body, starts[at] + 1)


def _first_lines(file: TextIO, path: Path) -> list[str]:
    lines: list[str] = []
    size, spare = 0, 5  # even the widest table shows a few rows
    while spare and len(lines) < PREVIEW_LINES and (line := file.readline(MAX_LINE_CHARACTERS)):
        if len(line) == MAX_LINE_CHARACTERS:
            raise ValueError(
                f"{path} has a line past the limit of {MAX_LINE_CHARACTERS:,} characters. If it is a table, "
                "transpose it or save it as .h5ad."
            )
        lines.append(line)
        size += len(line)
        spare -= size > PREVIEW_CHARACTERS
    return lines


def _parse(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows, and the number of lines before each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num)
    except csv.Error:  # a wide line is one oversized field under the wrong separator
        return [], [0]
    return rows, starts


def _split(lines: list[str], path: Path) -> tuple[str, list[Row], list[int]]:
    """Choose the separator that cuts the most rows into the same number of cells."""
    for separators in ("\t;,", "| "):
        parsed = {mark: _parse(lines, mark) for mark in separators if any(mark in line for line in lines)}
        agreeing = {
            mark: max(Counter(len(row) for row in rows if len(row) > 1 and not _is_comment(row)).values(), default=0)
            for mark, (rows, _) in parsed.items()
        }
        if any(agreeing.values()):
            best = max(agreeing, key=agreeing.__getitem__)
            return best, *parsed[best]
    raise ValueError(f"{path} is not a table: it needs two or more columns, between tabs, commas or semicolons.")


def _is_comment(row: Row) -> bool:
    return bool(row) and (row[0].startswith("#") or row[0].lower().startswith("sep="))


def _trimmed(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _header_row(rows: list[Row]) -> int:
    """Return the first row that is as wide as the table, passing over comments, titles and export details."""
    if rows[0][:1] in (["#1.2"], ["#1.3"]):  # GCT, whose second row gives the table's size
        return next((i for i, row in enumerate(rows) if any(row) and not row[0].isdigit() and i), 0)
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
        if corner in FEATURE or (is_named and (widths[i] > widths[first] or is_blank[i - 1])):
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
