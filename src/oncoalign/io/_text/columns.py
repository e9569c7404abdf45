"""Read a narrow table, such as a sample sheet or a list of segments, as text."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from oncoalign._utils.checks import check_fits, check_unique
from oncoalign._utils.log import some
from oncoalign._vocabulary.headers import FOOTER, find
from oncoalign._vocabulary.missing import as_text
from oncoalign.io._text.layout import Layout
from oncoalign.io._text.limits import SMALLER
from oncoalign.io._text.numbers import decimal_mark, to_numbers


def read_cells(layout: Layout, columns: Collection[str] | None = None) -> pd.DataFrame:
    """Read all columns, or the named ones, without the empty rows."""
    width = max(len(layout.header), *map(len, layout.rows))
    names = dict(enumerate(layout.names or map(str, range(width))))
    used = None if columns is None else [i for i, name in names.items() if name in columns]
    try:
        if file := layout.rest():
            cells = pd.read_csv(
                file,
                sep=layout.separator,
                names=range(width),
                usecols=used,
                dtype=str,
                na_filter=False,
                skipinitialspace=True,
            )
        else:
            cells = pd.DataFrame(layout.top[layout.first :])[used or slice(None)]
    except pd.errors.ParserError as error:
        raise ValueError(
            f"{layout.path} has an open quote, or a row with more cells than its header (counting from line "
            f"{layout.starts[layout.first] + 1}: {str(error).strip()}). Correct that row."
        ) from error
    check_fits(120 * cells.size, f"Reading {layout.path}", SMALLER)
    cells = cells.apply(as_text).dropna(how="all").reset_index(drop=True)
    if len(cells) and re.fullmatch(FOOTER, str(cells.iloc[-1, 0]), re.IGNORECASE):
        cells = cells.iloc[:-1].copy()
    for i in [i for i in cells if i not in names]:
        if len(stray := cells.pop(i).dropna()):
            raise ValueError(
                f"{layout.path} has a row with more cells than its header: {some(stray, 3)} stand in no column. "
                "Name every column, and put quotes around cells that hold the separator."
            )
    spacers = [i for i, name in enumerate(layout.header) if not name and i in cells and not cells[i].count()]
    cells = cells.drop(columns=spacers if columns is None else []).rename(columns=names)
    check_unique(cells.columns, "column names", str(layout.path))
    return cells


def read_columns(layout: Layout, wanted: Mapping[str, Iterable[str]], what: str) -> pd.DataFrame:
    """Read the columns that go by any of the given names, under the keys of `wanted`."""
    found = {key: require(layout, names, key, what) for key, names in wanted.items()}
    cells = read_cells(layout, set(found.values()))
    return pd.DataFrame({key: cells[name] for key, name in found.items()})


def require(layout: Layout, names: Iterable[str], key: str, what: str) -> str:
    """Return the column that goes by one of `names`, or say that the file is not `what`."""
    if (column := find(layout.names, names)) is None:
        raise ValueError(
            f"{layout.path} is not {what}: it has no column for {key!r}. Its columns are {some(layout.header, 8)}; "
            f"name the right one {key!r}."
        )
    return column


def numbers_in(column: pd.Series, path: Path, separator: str, decimal: str | None = None) -> np.ndarray:
    """Convert a column of text to float64."""
    decimal = decimal or decimal_mark(column.dropna().iloc[:10_000], separator, path)
    cells = pa.array(column.to_numpy(dtype=object), pa.string(), from_pandas=True)
    return to_numbers(cells, decimal, np.float64, lambda i: f"data row {i + 1}, column {column.name!r} of {path}")
