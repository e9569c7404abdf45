"""Read sample sheets."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from oncoalign._data.storable import text_index
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.paths import PathName
from oncoalign._vocabulary import headers
from oncoalign.io._formats import geo
from oncoalign.io._formats.clinical import standard_columns
from oncoalign.io._orientation import without_row_count
from oncoalign.io._text.columns import numbers_in, read_cells
from oncoalign.io._text.layout import Layout, open_rows, with_header


def read_samples(path: PathName, *, index: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    r"""Read a sample sheet: DepMap's, CCLE's, Cell Model Passports', Treehouse's, Xena's, GEO's, the GDC's or your own.

    Parameters
    ----------
    path
        A delimited text file, which may be compressed, or a workbook.
    index
        The column of sample names. By default one with a usual name, such as `ModelID` or `sample`, or else the first
        whose values all differ.
    sheet
        The sheet to read, if a workbook has several tables.

    Returns
    -------
    The sheet, indexed by sample, with all of its other columns. Names and ids stay text. Where the sheet tells them,
    `lineage`, `subtype` and `patient` are added, and `kind` if it lists organoids or xenografts. Diseases and their
    codes are brought to one vocabulary, so that DepMap's `Bowel` meets TCGA's `COAD` as `colorectal`; one that is in
    doubt gets no lineage, and is logged. A sheet's own `lineage` keeps its own words.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "Model.csv")
    >>> _ = path.write_text("ModelID,OncotreeCode\nACH-000019,BRCA\n")
    >>> oa.io.read_samples(path).loc["ACH-000019", "lineage"]
    'breast'
    """
    samples = read_sheet(Path(path), index, sheet)
    if headers.find(samples, ["filename"]):  # the GDC lists files, of which a sample may have several
        samples = samples[~samples.index.duplicated()]
    if len(repeated := samples.index[samples.index.duplicated()].unique()):
        raise InputError(
            f"There are duplicate sample names in column {samples.index.name!r} of {path}: {some(repeated)}.",
            "Keep one row of each, or name another column with {}.",
            "index",
        )
    return samples


def read_sheet(path: Path, index: str | None = None, sheet: str | None = None) -> pd.DataFrame:
    """Read a sheet whose sample names may repeat."""
    with open_rows(path, sheet) as layout:
        if (series := geo.samples(layout)) is not None:
            cells = series.reset_index(names="geo_accession")
        elif (layout := with_header(layout)).header:
            cells = without_row_count(read_cells(layout)).drop_duplicates()
        else:
            raise ValueError(f"{path} seems to have no header. Add a row that names its columns.")
    if index is not None and index not in cells:
        raise InputError(f"{path} has no column {index!r}.", f"Give {{}} one of {some(cells.columns, 20)}.", "index")
    index = index or _index_column(cells)
    names = cells[index]
    if ccle := headers.find(cells, ["ccleid"]):  # some CCLE lines have no DepMap id
        names = names.where(names.notna(), cells[ccle])
    if names.isna().all():
        raise InputError(
            f"Column {index!r} of {path} is empty.", "Fill in the sample names, or name their column with {}.", "index"
        )
    if names.isna().any():
        logger.warning("%s: left out %d rows with nothing in column %r.", path, names.isna().sum(), index)
    cells = cells[names.notna()].set_axis(text_index(names.dropna()))
    standard = standard_columns(cells, path)
    cells = cells.drop(columns=index)
    typed = {name: _typed(column, layout) for name, column in cells.items()}
    return pd.DataFrame({**typed, **standard}, index=cells.index)


def _index_column(cells: pd.DataFrame) -> str:
    distinct = [str(name) for name, column in cells.items() if column.count() and column.dropna().is_unique]
    # A column with gaps would cost rows, except in CCLE's sheet, where the CCLE name fills them.
    complete = distinct if headers.find(cells, ["ccleid"]) else [n for n in distinct if cells[n].notna().all()]
    return (
        headers.find(complete, headers.SAMPLE)
        or headers.find(complete, ("id", "name"))
        or headers.find(distinct, headers.SAMPLE)
        or headers.find(cells, headers.SAMPLE[:8])
        or headers.find(distinct, ("id", "name", *headers.PATIENT))
        or next(iter(distinct), cells.columns[0])
    )


def _typed(column: pd.Series, layout: Layout) -> pd.Series:
    """Convert a column of numbers, unless they are names or ids."""
    name = headers.plain(column.name)
    is_name = name in headers.IDENTIFYING or name.endswith(("id", "name", "code"))
    if not is_name and not column.str.match(r"0\d", na=False).any():
        with suppress(ValueError):
            return pd.Series(numbers_in(column, layout.path, layout.separator), index=column.index)
    return column
