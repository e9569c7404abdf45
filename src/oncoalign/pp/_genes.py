"""Bring genes to HGNC's approved symbols."""

import re
from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.namesakes import best_of_each
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.checks import check_choice
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.paths import PathName
from oncoalign._vocabulary.genes import gene_ids
from oncoalign._vocabulary.headers import HGNC_COLUMNS
from oncoalign._vocabulary.identifiers import PROBES, id_system
from oncoalign.io import read_hgnc

#: The ways to an approved symbol, surest first: a column of ours, and the HGNC column that it is looked up in.
ROUTES = (
    ("ensembl_id", "ensembl_gene_id"),
    ("entrez_id", "entrez_id"),
    ("symbol", "hgnc_id"),
    ("symbol", "symbol"),
    ("symbol", "prev_symbol"),
    ("symbol", "alias_symbol"),
)
#: The locus groups that each filter keeps.
FILTERS = {"celligner": r"(?!non-coding RNA|pseudogene)", "protein_coding": r"protein-coding"}


def map_genes(
    data: Table,
    hgnc: pd.DataFrame | PathName | None = None,
    *,
    keep: Literal["all", "celligner", "protein_coding"] = "all",
) -> AnnData:
    """Rename genes to approved symbols, so that tables with different identifiers meet.

    A gene is looked up by its Ensembl id (without the version), its Entrez id, its approved symbol, a previous symbol
    and an alias, in that order, whatever the letter case. Ids come from the name, as in `TSPAN6 (7105)`, or from `var`.
    An old symbol or alias that could mean two genes is not used. If several genes reach one symbol, the one that came
    by the earliest of those routes is kept, then the one with the fewest missing values, then the one with the highest
    mean. Values are never summed or changed.

    Parameters
    ----------
    data
        Samples by genes, as an AnnData or DataFrame. It is not changed.
    hgnc
        HGNC's table, from :func:`oncoalign.datasets.hgnc` or :func:`oncoalign.io.read_hgnc`, or its path. Without it,
        the symbols that the data already has are used, and old ones stay old.
    keep
        `"all"` keeps every gene that has a symbol, known to HGNC or not. `"celligner"` is the paper's filter: genes
        that HGNC knows, less non-coding RNAs and pseudogenes. `"protein_coding"` is stricter. The filters need `hgnc`.

    Returns
    -------
    A new AnnData, with the former names in `var["input_name"]`.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> hgnc = pd.DataFrame({"symbol": ["CXCL8", "TP53"], "prev_symbol": ["IL8", None], "entrez_id": [3576, 7157]})
    >>> table = pd.DataFrame({"IL8": [1.0], "P53 (7157)": [2.0]}, index=["A549"])
    >>> list(oa.pp.map_genes(table, hgnc).var_names)
    ['CXCL8', 'TP53']
    """
    check_choice("keep", keep, ("all", *FILTERS))
    adata = as_anndata(data, "The table")
    if id_system(adata.var_names) == PROBES:
        raise InputError("The table holds array probes, not genes.", "First use {}.", "oa.pp.probes_to_genes")
    ids = gene_ids(adata.var_names.to_series(name="_index"), adata.var.drop(columns="input_name", errors="ignore"))
    table = _hgnc_table(hgnc, keep)
    approved, route = _look_up(ids, table)
    if keep == "all":
        symbols = approved.where(approved.notna(), ids["symbol"].map(_usual_case, na_action="ignore"))
    else:
        symbols = approved.where(
            approved.isin(table["symbol"][table["locus_group"].str.match(FILTERS[keep], na=False)])
        )
    if not symbols.count() or (hgnc is None and symbols.count() < len(symbols) / 10):
        cure = "Give HGNC's table to {}." if hgnc is None else "Check that they are human genes, in the columns."
        raise InputError(
            f"No symbols were found for the table's genes, such as {some(adata.var_names, 3)}.", cure, "hgnc"
        )
    if len(lost := adata.var_names[symbols.isna().to_numpy()]):
        logger.warning("Dropped genes that have no symbol or fail the filter %r: %s.", keep, some(lost))

    kept = best_of_each(pd.Index(symbols), adata.X, route)
    result = adata[:, kept].copy()
    var = result.var.assign(input_name=result.var_names)
    result.var_names = text_index(symbols.iloc[kept]).rename(None)
    result.var = storable(var.set_axis(result.var_names))
    return result


def _usual_case(symbol: str) -> str:
    return re.sub(r"^(C[\dXY]+)ORF", r"\1orf", symbol.strip().upper())


def _hgnc_table(hgnc: pd.DataFrame | PathName | None, keep: str) -> pd.DataFrame:
    table = read_hgnc(hgnc) if isinstance(hgnc, str | PathLike) else hgnc
    if table is None:
        table = pd.DataFrame(columns=["symbol"])
    if "symbol" not in table:
        raise InputError("The HGNC table has no column 'symbol'.", "Read it with {}.", "oa.io.read_hgnc")
    table = table.reindex(columns=list(HGNC_COLUMNS)).astype(object)
    if keep != "all" and not table["locus_group"].count():
        raise InputError(f"The filter {keep!r} needs an HGNC table with locus groups.", "Give one to {}.", "hgnc")
    return table


def _look_up(ids: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """Return each gene's approved symbol, or NaN, and the number of the route that gave it."""
    approved = np.full(len(ids), np.nan, dtype=object)
    route = np.full(len(ids), len(ROUTES))
    is_open = np.ones(len(ids), dtype=bool)
    for number, (ours, theirs) in enumerate(ROUTES):
        meanings: dict[str, set[str]] = {}
        for symbol, keys in table[["symbol", theirs]].dropna().to_numpy():
            for key in str(keys).removesuffix(".0").upper().split("|"):
                meanings.setdefault(key, set()).add(symbol)
        for i, key in ids[ours][is_open].dropna().items():
            found = meanings.get(key.strip().upper(), ())
            if len(found) == 1:
                approved[i], route[i] = next(iter(found)), number
            # A previous symbol of two genes must not go on to be taken for the alias of a third.
            is_open[i] = not found or (len(found) > 1 and ours != "symbol")
    return pd.Series(approved, dtype=object), route
