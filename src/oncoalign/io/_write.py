"""Write results so that a failure never destroys an earlier file."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import anndata as ad
import pandas as pd
from anndata import AnnData
from mudata import MuData

from oncoalign._data.cohort import quiet_mudata
from oncoalign._utils.files import replacing
from oncoalign.io._hdf5 import write_hdf5

#: A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
#: Text under one of these names would be a file that its program cannot open.
OTHER_FORMATS = (
    *(".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".arrow", ".json", ".html"),
    *(".h5", ".hdf5", ".h5ad", ".h5mu", ".zarr", ".loom", ".gct", ".pkl", ".pickle", ".rds", ".rdata", ".pdf"),
)


def write(data: MuData | AnnData, path: str | PathLike[str], *, meanwhile: Callable[[], object] | None = None) -> None:
    """Save a MuData or AnnData under a temporary name, then rename it.

    The objects' own `write` methods destroy an existing file when they fail; this leaves it whole.

    Parameters
    ----------
    data
        The object to save.
    path
        A name that ends in `.h5mu` for a MuData, in `.h5ad` for an AnnData, or in `.zarr` for either.
    meanwhile
        Other work, which is called while the disk is busy with a large file. It may read `data`, but must not change
        it. If it fails, nothing is saved.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "cohort.h5mu")
    >>> oa.io.write(oa.datasets.simulate(n_tumors=60, n_models=20, n_genes=300), path)
    >>> path.exists()
    True
    """
    suffix = ".h5mu" if isinstance(data, MuData) else ".h5ad"
    path, meanwhile = Path(path), meanwhile or (lambda: None)
    if path.suffix not in (suffix, ".zarr"):
        raise ValueError(f"Cannot save a {type(data).__name__} as {path.name!r}. End the name in {suffix} or .zarr.")
    if path.is_dir() and any(path.iterdir()) and not any((path / name).exists() for name in ("zarr.json", ".zgroup")):
        raise FileExistsError(f"{path} is a folder that is not a zarr store. Choose another name.")
    with replacing(path) as temporary, quiet_mudata(), ad.settings.override(allow_write_nullable_strings=True):
        if path.suffix == ".zarr":
            data.write_zarr(str(temporary))
            meanwhile()
        else:
            write_hdf5(data, temporary, meanwhile)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def write_table(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Save a table as CSV, or as TSV if the name ends in `.tsv`, under a temporary name that is then renamed.

    Text that a spreadsheet would run as a formula, such as a sample named `=1+1`, gets a leading apostrophe.

    Parameters
    ----------
    table
        The table. Its index is written unless it is a plain row count.
    path
        Where to save it. A name that promises another format, such as `.xlsx` or `.parquet`, is refused.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa, pandas as pd
    >>> path = pathlib.Path(tempfile.mkdtemp(), "ranking.csv")
    >>> oa.io.write_table(pd.DataFrame({"model": ["MCF7", "=1+1"], "rank": [1, 2]}), path)
    >>> path.read_text().split()
    ['model,rank', 'MCF7,1', "'=1+1,2"]
    """
    path = Path(path)
    if path.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"Cannot save a table as {path.name!r}. End the name in .csv or .tsv; Excel opens both.")
    separator = "\t" if ".tsv" in map(str.lower, path.suffixes) else ","
    flat = table if isinstance(table.index, pd.RangeIndex) else table.reset_index(allow_duplicates=True)
    flat = flat.apply(lambda c: c if c.dtype.kind in "biuf" else c.astype(object).map(_as_text)) if len(flat) else flat
    with replacing(path) as temporary:
        flat.rename(columns=_as_text).to_csv(temporary, sep=separator, index=False)
