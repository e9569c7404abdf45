"""Read files that hold one sample each, and a folder of them from the GDC."""

from pathlib import Path

import numpy as np
import pandas as pd

from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, progress, some
from oncoalign._vocabulary import headers
from oncoalign.io._samples import read_sheet
from oncoalign.io._text.columns import numbers_in, read_cells, require
from oncoalign.io._text.grid import Grid
from oncoalign.io._text.layout import Layout, open_table
from oncoalign.io._text.limits import SMALLER

#: The column to read from STAR's and RSEM's files, and the GDC's older betas and gene-level copy number.
MEASUREMENTS = ("tpmunstranded", "tpm", "betavalue", "copynumber")
KEPT_LABELS = ("genename", "genetype", "genesymbol")


def is_single_sample(layout: Layout) -> bool:
    """Say whether a table's columns are measurements of one sample, which the file does not name."""
    return headers.find(layout.header, MEASUREMENTS) is not None if layout.header else {*map(len, layout.rows)} == {2}


def read_single_sample(layout: Layout, value: str | None, decimal: str | None = None) -> Grid:
    """Read one sample. Its column is named after the measurement."""
    if layout.header:
        wanted = [headers.plain(value)] if value else MEASUREMENTS
        column = require(layout, wanted, value or "tpm", "a file of one sample")
        labels = [layout.names[0], *(name for name in layout.header[1:] if headers.plain(name) in KEPT_LABELS)]
        cells = read_cells(layout, [*labels, column])
    else:
        column = "value"
        cells = read_cells(layout).set_axis(["feature", column], axis=1)
    values = numbers_in(cells.pop(column), layout.path, layout.separator, decimal).astype(np.float32)
    return Grid(cells, pd.Index([column]), values[:, None])


def _find_sheet(folder: Path) -> Path:
    for place in (folder, folder.resolve().parent):
        sheets = sorted(
            path for path in place.iterdir() if "samplesheet" in headers.plain(path.name) and path.is_file()
        )
        if len(sheets) == 1:
            return sheets[0]
        if sheets:
            raise InputError(f"{place} has several sample sheets: {some(sheets)}.", "Name one with {}.", "sample_sheet")
    raise InputError(
        f"{folder} is a folder without a GDC sample sheet, and GDC's files do not name their samples.",
        "Download gdc_sample_sheet.tsv from the cart and put it in the folder, or name it with {}.",
        "sample_sheet",
    )


def _pick(namesakes: list[Path], file_id: str) -> Path | None:
    """Choose among files of one name: the GDC puts each in a folder named by its id."""
    if own := [path for path in namesakes if path.parent.name == file_id]:
        return own[0]
    if len(namesakes) > 1:
        raise ValueError(
            f"Several files have one name: {some(namesakes, 3)}. Keep each in a folder named by its File ID."
        )
    return namesakes[0] if namesakes else None


def _listed_files(folder: Path, sheet_path: Path) -> tuple[pd.DataFrame, list[Path]]:
    """Return the sheet's rows for the files that are here, one for each sample, and those files."""
    sheet = read_sheet(sheet_path)
    if (name := headers.find(sheet, ["filename"])) is None:
        raise ValueError(f"{sheet_path} has no column 'File Name'. Give the sample sheet from the GDC's cart.")
    present: dict[str, list[Path]] = {}
    for path in folder.rglob("*"):
        present.setdefault(path.name.removesuffix(".gz"), []).append(path)
    ids = sheet[headers.find(sheet, ["fileid"]) or name]
    found = [
        _pick(present.get(str(file).removesuffix(".gz"), []), id_) for file, id_ in zip(sheet[name], ids, strict=True)
    ]
    paths = pd.Series(found, index=sheet.index, dtype=object)
    if paths.isna().all():
        raise FileNotFoundError(f"{folder} holds none of the files in {sheet_path}. Unpack the download there.")
    if kind := headers.find(sheet, ["datatype"]):
        kinds = sheet[kind][paths.notna()].unique()
        if len(kinds) > 1:
            raise ValueError(f"{folder} mixes {some(kinds)}. Give each type of data a folder of its own.")
        sheet, paths = sheet[sheet[kind] == kinds[0]], paths[sheet[kind] == kinds[0]]
    if paths.isna().any():
        logger.warning("%s lacks files that its sample sheet lists: %s.", folder, some(sheet[name][paths.isna()]))
    sheet, paths = sheet[paths.notna()], paths.dropna()
    if not paths.is_unique:
        raise ValueError(
            f"{sheet_path} lists {paths[paths.duplicated()].iloc[0]} twice. Check the sheet, and the download."
        )
    if (repeated := sheet.index.duplicated()).any():
        logger.warning("Several files are of one sample; the first listed is read: %s.", some(sheet.index[repeated]))
    return sheet[~repeated], list(paths[~repeated])


def read_folder(folder: Path, sheet_path: Path | None, value: str | None) -> tuple[Grid, str]:
    """Return the files as one table with features in rows, and the measurement's name."""
    sheet, paths = _listed_files(folder, sheet_path or _find_sheet(folder))
    grids = (_read_file(path, value) for path in progress(paths, "Reading"))
    first = next(grids)
    check_fits(4 * len(paths) * len(first.values), f"Reading {folder}", SMALLER)
    values = np.empty((len(first.values), len(paths)), dtype=np.float32)
    values[:, :1] = first.values
    ids = pd.Index(first.labels.iloc[:, 0])
    for i, grid in enumerate(grids, start=1):
        own = pd.Index(grid.labels.iloc[:, 0])
        if own.equals(ids):
            values[:, i] = grid.values[:, 0]
        elif len(own) == len(ids) and own.is_unique and ids.isin(own).all():
            values[:, i] = grid.values[own.get_indexer(ids), 0]
        else:
            raise ValueError(
                f"{paths[i]} has other genes or probes ({len(own):,}) than {paths[0]} ({len(ids):,}). Download it "
                "again if it is cut short; give each platform a folder of its own."
            )
    return Grid(first.labels, sheet.index, values, sheet), first.columns[0]


def _read_file(path: Path, value: str | None) -> Grid:
    with open_table(path) as layout:
        return read_single_sample(layout, value)
