"""Read a matrix of samples and features, in whichever layout it comes."""

import re
from collections.abc import Collection
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data.keys import NAMED_UNIT
from oncoalign._data.namesakes import best_of_each
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.checks import check_choice, check_unique
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.paths import PathName, check_is_data
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.barcodes import is_normal
from oncoalign._vocabulary.identifiers import gene_likeness
from oncoalign._vocabulary.missing import as_text
from oncoalign.io._features import name_features
from oncoalign.io._formats import depmap, firehose, gct, geo, mutations, parquet, passports
from oncoalign.io._formats.gdc import is_single_sample, read_folder, read_single_sample
from oncoalign.io._formats.long import check_not_long, long_columns, read_long
from oncoalign.io._genome import has_segment_columns
from oncoalign.io._non_samples import by_name, by_values
from oncoalign.io._orientation import MARGIN, Axis, evidence_for_rows, gene_axis, identifier_first
from oncoalign.io._text.grid import Grid, keep_in_place, read_grid
from oncoalign.io._text.layout import Layout, open_rows, with_header


def read_matrix(
    path: PathName,
    *,
    genes_in: Axis | None = None,
    labels: Collection[str] = (),
    value: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    sample_sheet: PathName | None = None,
) -> AnnData:
    r"""Read expression, methylation, copy number, mutations or a screen as samples by features.

    The layout is told from the file; :doc:`/getting-data` lists those that are known. Values stay in the file's
    unit: see :func:`oncoalign.pp.convert_expression` and :func:`oncoalign.pp.convert_copy_number`.

    Parameters
    ----------
    path
        A delimited text file or GCT (either may be compressed), a workbook, a parquet or h5ad file, or a folder
        downloaded from the GDC.
    genes_in
        `"rows"` or `"columns"`: where the file has its genes, probes or compounds. Needed only when the identifiers
        do not tell.
    labels
        Columns that describe the rows although they hold numbers. Most annotation, summaries and results of tests
        are recognized without this, by their names or values, and logged. Name the first column too to turn that off.
    value
        The column to read, where a sample has several. By default `"tpm_unstranded"` for STAR counts, and `"LN_IC50"`
        or `"auc"` for a drug screen in long form. For a list of variants, a column of true and false, such as
        `"Hotspot"`, that says which count; by default those that change the protein.
    decimal
        `"."` or `","`. Needed only when every number looks like `1,234`.
    sheet
        The sheet to read, if a workbook has several tables.
    sample_sheet
        The sample sheet of a GDC folder. By default it is looked for in the folder, then beside it.

    Returns
    -------
    An AnnData with float32 `X` and unique names. `var_names` are gene symbols where the file has them, with
    `var["ensembl_id"]` and `var["entrez_id"]` if it has those too. Array probes and RRBS windows keep their own ids,
    and windows get `var["gene"]`. Other label columns go to `var` or `obs`. Of rows that share a symbol, the one with
    the fewest missing values is kept, then the one with the highest mean.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "expression.csv")
    ...     _ = path.write_text("Hugo_Symbol;Entrez_Gene_Id;697;A549\nTP53;7157;4,5;6\nMYC;4609;8;7,25\n")
    ...     oa.io.read_matrix(path).to_df()
          TP53   MYC
    697    4.5  8.00
    A549   6.0  7.25
    """
    check_choice("genes_in", genes_in, (None, "rows", "columns"))
    check_choice("decimal", decimal, (None, ".", ","))
    labels = [labels] if isinstance(labels, str) else labels
    path = Path(path)
    measured = path.name
    if path.is_dir() and (grid := mutations.read_folder(path, value)):
        adata = _assemble(grid, "rows", path, labels)
    elif path.is_dir():
        grid, measured = read_folder(path, Path(sample_sheet) if sample_sheet else None, value)
        adata = _assemble(grid, "rows", path, labels)
    elif path.suffix.lower() == ".h5ad":
        adata = _read_h5ad(path, genes_in)
    elif path.suffix.lower() in (".parquet", ".pq"):
        adata = _assemble(parquet.read(path, labels), genes_in, path, labels)
    else:
        with open_rows(path, sheet) as layout:
            grid, axis, measured = _text_grid(layout, labels, value, decimal)
        adata = _assemble(grid, axis or genes_in, path, labels)
        mutations.merge_zygosity(adata.X, path)
    if len(units := set(re.findall("tpm|[fr]pkm", measured.lower()))) == 1:
        adata.uns[NAMED_UNIT] = units.pop().replace("rpkm", "fpkm")
    if (normal := is_normal(adata.obs)).any():
        logger.warning(
            "%s holds normal tissue: %s. It does not count as tumor.", path, some(adata.obs_names[normal], 3)
        )
    return adata


def _text_grid(
    layout: Layout, labels: Collection[str], value: str | None, decimal: str | None
) -> tuple[Grid, Axis | None, str]:
    """Return the table, where its features are if the layout says so, and the name that may mention its unit."""
    path = layout.path
    for source in (geo, gct, passports):
        if grid := source.read(layout, labels, decimal):
            return grid, "rows", path.name
    layout = with_header(layout)
    if grid := firehose.read(layout, labels, decimal):
        return grid, "rows", path.name
    if grid := mutations.read(layout, value):
        return grid, "rows", ""
    if has_segment_columns(layout.header):
        raise InputError(
            f"{path} holds segments, which must first be brought to genes.", "Give it to {}.", "oa.io.read_segments"
        )
    if columns := long_columns(layout.header, value):
        return read_long(layout, *columns, decimal), "rows", columns[2]
    if is_single_sample(layout):
        grid = read_single_sample(layout, value, decimal)
        return Grid(grid.labels, pd.Index([path.name.partition(".")[0]]), grid.values), "rows", grid.columns[0]
    if not layout.header:
        raise ValueError(
            f"{path} seems to have no header: it starts with {some(layout.rows[0], 4)}. Add a row of names; if those "
            "are the names, head the first column 'gene' or 'sample_id'."
        )
    if value:
        raise InputError(
            f"{path} has no column {value!r} beside one of samples and one of features.", "Check {}.", "value"
        )
    return read_grid(layout, labels, decimal), None, path.name


def _read_h5ad(path: Path, genes_in: Axis | None) -> AnnData:
    check_is_data(path)
    try:
        adata = ad.read_h5ad(path)
    except OSError as error:
        raise ValueError(f"{path} is not a readable h5ad file ({error}). Download or save it again.") from error
    if adata.X is None:
        raise ValueError(f"{path} has no matrix in `.X`. Put the measured values there.")
    # The format itself says that rows are samples, so only strong evidence overrules it.
    rows_are_genes = evidence_for_rows(adata.obs_names.to_frame(name=""), adata.var_names) > 3 * MARGIN
    if genes_in == "rows" or (genes_in is None and rows_are_genes):
        adata = adata.T
    check_unique(adata.obs_names, "sample names", str(path))
    adata.X = adata.X.astype(np.float32, copy=False)
    named = name_features(pd.concat([adata.var_names.to_series(name="_index"), adata.var], axis=1))
    keep = best_of_each(named.index, adata.X)
    adata = adata if len(keep) == adata.n_vars else adata[:, keep].copy()
    added = named[named.columns.difference(adata.var.columns)].iloc[keep]
    adata.var = pd.concat([adata.var.set_axis(added.index), storable(added)], axis=1).set_axis(text_index(added.index))
    return adata


def _assemble(grid: Grid, genes_in: Axis | None, path: Path, named: Collection[str]) -> AnnData:
    """Name the samples and features, drop what is neither, and put samples in rows, all without a second matrix."""
    labels = identifier_first(grid.labels)
    check_not_long(labels, grid.columns, path)
    header = pd.DataFrame({"name": grid.columns})
    if (genes_in or gene_axis(labels, grid.columns, path)) == "rows":
        var, obs = name_features(labels), header.set_index("name") if grid.obs is None else grid.obs
        is_sample = np.ones(len(obs), dtype=bool)
        if grid.obs is None:
            is_sample = _are_samples(obs.index, grid.values, is_sample, labels.columns[0], named, path)
            var = var.assign(**{name: grid.values[:, i].copy() for i, name in enumerate(obs.index) if not is_sample[i]})
        values = keep_in_place(grid.values, np.arange(len(var)), np.flatnonzero(is_sample))
        obs, keep = obs[is_sample], best_of_each(var.index, values.T)
        matrix = keep_in_place(values, keep, np.arange(len(obs))).T
    else:
        if genes_in is None and labels.shape[1] > len(header) and gene_likeness(grid.columns) < MARGIN:
            raise InputError(f"{path} is mostly text, like a sample sheet.", "Give it to {}.", "oa.io.read_samples")
        name = headers.find(labels, headers.SAMPLE[:2]) or labels.columns[0]
        names = labels[name].fillna("")
        is_sample = np.array(
            depmap.is_default(labels) & ~names.str.fullmatch(f"|{headers.FOOTER}", case=False), dtype=bool
        )
        is_sample = _are_samples(pd.Index(names), grid.values.T, is_sample, name, named, path)
        var, obs = name_features(header), labels[is_sample].set_index(name)
        obs = obs.apply(as_text) if obs.size else obs
        values = keep_in_place(grid.values, np.flatnonzero(is_sample), np.arange(len(var)))
        keep = best_of_each(var.index, values) if len(obs) else np.arange(len(var))
        matrix = keep_in_place(values, np.arange(len(obs)), keep)
        labels = labels[[name]]
    if n_unnamed := (labels.fillna("") == "").all(axis=1).sum():
        logger.warning("%s: left out %d rows without a name.", path, n_unnamed)
    if 0 in matrix.shape:
        raise ValueError(f"{path} has no named rows of numbers. Put genes or samples in its first column.")
    check_unique(obs.index, "sample names", str(path))
    return AnnData(matrix, obs=storable(obs.rename_axis(None)), var=storable(var.iloc[keep]))


def _are_samples(
    names: pd.Index, values: np.ndarray, candidates: np.ndarray, identifier: str, named: Collection[str], path: Path
) -> np.ndarray:
    """Flag the `candidates` among the columns of `values` that are samples, and say which are not."""
    if identifier in named:
        return candidates
    others = candidates & by_name(names)
    if not (candidates & ~others).any() and candidates.any():
        raise ValueError(f"{path} holds statistics ({some(names[others])}), and no samples. Give the samples' values.")
    others |= by_values(values, candidates & ~others)
    if others.any():
        cause = f"{path} has annotation or statistics that are no samples: {some(names[others], 20)}."
        logger.warning(InputError(cause, "To keep them as samples, pass {}.", "labels", identifier))
    return candidates & ~others
