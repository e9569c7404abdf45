"""Stream a wide table of numbers into one float32 array, keeping its label columns apart.

A CSV parser pays for each column in each block, which dominates at tens of thousands of columns. So the labels are cut
from each line, and pyarrow parses a block's numbers as one long column: the cost is the same in both orientations.
"""

import csv
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary.headers import PATIENT, SAMPLE, is_label, plain
from oncoalign.io._text.layout import Layout, Row
from oncoalign.io._text.limits import SMALLER
from oncoalign.io._text.numbers import decimal_mark, is_fraction, is_number, is_text, to_numbers

BLOCK_CHARACTERS = 2**22
MAX_CELL_LINES = 20
#: What taking a row's name apart needs.
BYTES_PER_NAME = 600


@dataclass
class Grid:
    """A table as it stands in its file, whichever way round that is."""

    #: One row of text for each row of `values`.
    labels: pd.DataFrame
    columns: pd.Index
    values: np.ndarray
    #: Given if the format says that the columns are samples, and what it says about them.
    obs: pd.DataFrame | None = None


def read_grid(layout: Layout, labels: Collection[str], decimal: str | None) -> Grid:
    """Read the rest of an open table. `labels` names label columns beyond those that are recognized."""
    header, rows = layout.header, layout.rows
    label_at = _label_columns(layout, labels)
    value_at = sorted(set(range(len(header))) - set(label_at))
    columns = pd.Index([header[i] for i in value_at], dtype=object)
    preview = (row[i] for row in rows for i in value_at if i < len(row))
    decimal = decimal or decimal_mark(islice(preview, 50_000), layout.separator, layout.path)
    _check_size(layout, len(columns))

    texts: list[Row] = []
    numbers = bytearray()  # grows in place, so the rows need not be counted first
    with ThreadPoolExecutor(1) as pool:  # pyarrow parses one block while the next is cut
        parsing: deque[Future[np.ndarray]] = deque()
        for block in _blocks(layout, label_at):
            line_numbers, row_labels, cells = zip(*block, strict=True)
            texts += row_labels
            check_fits(BYTES_PER_NAME * len(texts), f"Naming the rows of {layout.path}", SMALLER)
            parsing.append(pool.submit(_parse, cells, decimal, columns, line_numbers, layout))
            if len(parsing) > 2:
                numbers += parsing.popleft().result().data
        for future in parsing:
            numbers += future.result().data
    values = np.frombuffer(numbers, dtype=np.float32).reshape(len(texts), len(columns))
    frame = pd.DataFrame(texts, columns=pd.Index(layout.names)[label_at], dtype=object)
    is_spacer = (frame == "").all().to_numpy() & [not header[i] and len(label_at) > 1 for i in label_at]
    return Grid(frame.loc[:, ~(frame.columns.duplicated() | is_spacer)], columns, values)


def _label_columns(layout: Layout, extra: Collection[str]) -> list[int]:
    """Find the columns that describe the rows: those with a known name, and those with text and no numbers."""
    header, rows = layout.header, layout.rows
    if unknown := [name for name in extra if name not in (*header, *layout.names)]:
        raise InputError(f"{layout.path} has no column {some(unknown)}.", "Give {} names from its header.", "labels")
    found = []
    for i, name in enumerate(header):
        cells = [row[i] for row in rows if i < len(row)]
        if name in extra:
            found.append(i)
        elif is_label(name):
            if plain(name) not in SAMPLE + PATIENT or not any(map(is_fraction, cells)):  # a sample may be named "model"
                found.append(i)
        elif _are_chromosomes(cells) or (not any(map(is_number, cells)) and (not name or any(map(is_text, cells)))):
            if name and i > len(found):
                logger.warning("%s: column %r holds text, so it is kept as annotation.", layout.path, name)
            found.append(i)
        elif i and not name:
            raise ValueError(f"Column {i + 1} of {layout.path} holds numbers but has no name. Name it, or delete it.")
    if 0 not in found and _first_is_label(header[0], [row[0] for row in rows], found, layout):
        found.insert(0, 0)
    if len(found) == len(header):
        raise InputError(f"{layout.path} holds no numbers.", "Give a sample sheet to {}.", "oa.io.read_samples")
    return found


def _are_chromosomes(cells: Row) -> bool:
    return ("X" in cells or "Y" in cells) and all(cell in ("X", "Y", "M", "MT") or cell.isdecimal() for cell in cells)


def _first_is_label(name: str, cells: Row, others: list[int], layout: Layout) -> bool:
    """Decide on a first column with numbers in it: names such as 697, Entrez ids, a row count, or values."""
    if any(map(is_text, cells)):
        return True
    if any(map(is_fraction, cells)):
        if not (name and others):
            raise ValueError(f"{layout.path} does not name its rows. Put genes or samples in its first column.")
        return False
    if name and others and others[0] > 1:
        raise InputError(
            f"The first column of {layout.path}, {name!r}, could hold ids or values.",
            "For ids, pass {}; for values, move the column of names to the front.",
            "labels",
            name,
        )
    return True


def _check_size(layout: Layout, n_columns: int) -> None:
    """Refuse a file that cannot fit, even if later lines are twice as long as the first ones."""
    line_length = max(sum(map(len, row)) + len(row) for row in layout.rows)
    check_fits(4 * n_columns * layout.path.stat().st_size / (2 * line_length), f"Reading {layout.path}", SMALLER)


def _cut(line: str, separator: str, n_cells: int) -> Row:
    """Split off at least `n_cells` cells, and all quoted ones. The last item holds the others, one to a line."""
    cells: Row = []
    if (quote := line.rfind('"')) >= 0:
        end = line.find(separator, quote)
        cells = next(csv.reader([line if end < 0 else line[:end]], delimiter=separator, skipinitialspace=True))
        if end < 0:
            return cells
        line = line[end + 1 :]
    cells += line.split(separator, max(n_cells - len(cells), 0))
    cells[-1] = cells[-1].replace(separator, "\n")
    return cells


def _rows(layout: Layout, n_cells: int) -> Iterator[Row]:
    """Yield each line from the first of the data on, as `_cut` does. A blank line or a comment gives no cells."""
    separator, blank = layout.separator, f'{layout.separator} \t\n"'
    if not (file := layout.rest()):
        yield from (row.copy() if any(row) else [] for row in layout.top[layout.first :])
    for line in file or ():
        if not line.lstrip(blank) or (line[0] in "#!`" and separator not in line):
            yield []
        else:
            parts = [line.removesuffix("\n")]
            if (
                '"' in line and line.count('"') % 2 and f'{separator}"' in separator + line
            ):  # a quoted cell goes on in the next lines
                for more in islice(file or (), MAX_CELL_LINES):
                    parts.append(more.removesuffix("\n"))
                    if more.count('"') % 2:
                        break
            line = " ".join(parts)
            yield _cut(" ".join(line.split()) if separator == " " else line, separator, n_cells)
            yield from [[]] * (len(parts) - 1)


def _blocks(layout: Layout, label_at: list[int]) -> Iterator[list[tuple[int, Row, str]]]:
    """Yield lists of rows, each as its line number, its labels, and its other cells, one to a line."""
    width, size, block = len(layout.header), 0, []
    for number, cells in enumerate(_rows(layout, label_at[-1] + 1), layout.starts[layout.first] + 1):
        if not cells:
            continue
        if (n_cells := len(cells) + cells[-1].count("\n")) != width:
            cells = [*cells[:-1], *cells[-1].split("\n")]
            if n_cells < width or "".join(cells[width:]).strip():
                raise ValueError(
                    f"Line {number} of {layout.path} has {n_cells} cells, but the header has {width}: "
                    f"{some(cells, 3)}. Correct or delete the line; if it is the last, the file may be cut short."
                )
            del cells[width:]
        row_labels = [cells.pop(i).strip() for i in reversed(label_at)][::-1]
        block.append((number, row_labels, text := "\n".join(cells)))
        if (size := size + len(text) + 50) > BLOCK_CHARACTERS:
            yield block
            size, block = 0, []
    if block:
        yield block


def _parse(
    rows: tuple[str, ...], decimal: str, columns: pd.Index, lines: tuple[int, ...], layout: Layout
) -> np.ndarray:
    text = pa.py_buffer("\n".join((*rows, "")).replace("\x1f", "?").encode())

    def read(dtype: pa.DataType) -> pa.ChunkedArray:
        return arrow_csv.read_csv(
            text,
            arrow_csv.ReadOptions(column_names=["cell"], block_size=2**18),
            arrow_csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types={"cell": dtype}, decimal_point=decimal),
        )["cell"]

    def locate(position: int) -> str:
        row, column = divmod(position, len(columns))
        return f"line {lines[row]}, column {columns[column]!r} of {layout.path}"

    try:
        return read(pa.float32()).to_numpy()
    except pa.ArrowInvalid:  # a padded or unusual missing value, or a mistake
        return to_numbers(read(pa.string()).combine_chunks(), decimal, np.float32, locate)


def keep_in_place(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return ascending `rows` and `columns` of a C-ordered array, in its own memory, which is overwritten."""
    if (len(rows), len(columns)) == values.shape:
        return values
    kept = values.reshape(-1)[: len(rows) * len(columns)].reshape(len(rows), len(columns))
    for part in row_slices(len(rows), 4 * values.shape[1]):
        kept[part] = values[rows[part]].take(columns, axis=1)
    return kept
