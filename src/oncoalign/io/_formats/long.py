"""Read tables with one measurement to a row: cBioPortal's long form, and drug screens."""

from pathlib import Path

import numpy as np
import pandas as pd

from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign.io._text.columns import numbers_in, read_cells
from oncoalign.io._text.grid import Grid
from oncoalign.io._text.layout import Layout
from oncoalign.io._text.limits import SMALLER

VALUES = (
    "value",
    "expression",
    "tpm",
    "rsemtpm",
    "fpkm",
    "count",
    "counts",
    "lnic50",
    "auc",
    "geneeffect",
    "dependency",
)
COMPOUNDS = ("drugname", "drug", "compound", "name")


def long_columns(header: list[str], value: str | None) -> tuple[str, list[str], str] | None:
    """Return the columns of samples, of features' labels, and of values, if the table has all three."""
    sample = headers.find(header, headers.SAMPLE)
    features = [name for name in header if headers.plain(name) in headers.FEATURE]
    if not features and (compound := headers.find(header, COMPOUNDS)):
        features = [compound]
    column = headers.find(header, [headers.plain(value)] if value else VALUES)
    return (sample, features, column) if sample and features and column else None


def check_not_long(labels: pd.DataFrame, columns: pd.Index, path: Path) -> None:
    """Refuse a table that names both a sample and a feature in each row, but was not recognized as long."""
    names = [headers.find(labels, options) for options in (headers.SAMPLE, (*headers.FEATURE, *COMPOUNDS))]
    if all(name and 1 < labels[name].nunique() <= len(labels) / 2 for name in names):
        raise InputError(
            f"{path} has one measurement to a row.",
            f"Read it from a text file, and give {{}} one of {some(columns)}.",
            "value",
        )


def read_long(layout: Layout, sample: str, features: list[str], value: str, decimal: str | None) -> Grid:
    """Spread a long table, with features in rows. A pair that is absent is NaN."""
    cells = read_cells(layout, [sample, *features, value])
    values = numbers_in(cells[value], layout.path, layout.separator, decimal)
    named = (cells[sample].notna() & cells[features].notna().any(axis=1)).to_numpy()
    if not named.all():
        logger.warning("%s: left out %d rows that name no sample or no feature.", layout.path, (~named).sum())
    cells, values = cells[named], values[named]
    rows = cells.groupby(features, sort=False, dropna=False).ngroup().to_numpy()
    columns, samples = pd.factorize(cells[sample])
    labels = cells[features].iloc[np.unique(rows, return_index=True)[1]]
    check_fits(4 * len(labels) * len(samples), f"Reading {layout.path}", SMALLER)

    pairs = pd.Series(values).groupby(rows * len(samples) + columns)
    if headers.plain(features[0]) not in COMPOUNDS:  # a screen may test a compound twice
        _check_agree(cells[[sample, features[0]]][(pairs.transform("nunique") > 1).to_numpy()], layout.path)
    means = pairs.mean()
    matrix = np.full((len(labels), len(samples)), np.nan, dtype=np.float32)
    matrix.flat[means.index.to_numpy()] = means.to_numpy()
    return Grid(labels, names := pd.Index(samples, dtype=object), matrix, pd.DataFrame(index=names))


def _check_agree(clashing: pd.DataFrame, path: Path) -> None:
    if len(clashing):
        raise ValueError(
            f"{path} gives different values for {some(list(clashing.iloc[0]))}. Keep one row of each pair."
        )
