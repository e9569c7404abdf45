"""Accept gene sets in any of the usual forms, and lay them over the measured genes."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._data.storable import text_index
from oncoalign._utils.checks import check_unique
from oncoalign._utils.compiled import provide_cache
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some
from oncoalign._vocabulary.identifiers import id_system

GeneSets: TypeAlias = pd.DataFrame | Mapping[str, Iterable[str]] | str | PathLike[str]

COLUMNS = ["source", "target"]


def gene_set_table(gene_sets: GeneSets) -> pd.DataFrame:
    """Turn a decoupler table or a mapping of names to genes into unique `source`, `target` rows.

    A table keeps its other columns, such as `weight`. A path must first go through `io.read_gene_sets`.
    """
    if isinstance(gene_sets, Mapping):
        if texts := [name for name, genes in gene_sets.items() if isinstance(genes, str)]:
            raise TypeError(f"The gene sets {some(texts)} are single strings. Give each set as a list of genes.")
        gene_sets = pd.DataFrame([(name, gene) for name, genes in gene_sets.items() for gene in genes], columns=COLUMNS)
    if not isinstance(gene_sets, pd.DataFrame):
        raise TypeError(
            "`gene_sets` must be a table with `source` and `target`, a mapping of names to genes, or the path of a "
            f"GMT file, not {type(gene_sets).__name__}."
        )
    if not set(COLUMNS) <= set(gene_sets.columns):
        raise ValueError(
            f"The gene set table has the columns {some(gene_sets.columns)}. Name the sets' column 'source' and the "
            "genes' column 'target', as `oa.io.read_gene_sets` does."
        )
    table = gene_sets.dropna(subset=COLUMNS).astype(dict.fromkeys(COLUMNS, str))
    if table.empty:
        raise ValueError("The gene sets are empty. Read some with `oa.io.read_gene_sets`.")
    return table.drop_duplicates(COLUMNS, ignore_index=True)


def membership(gene_sets: GeneSets, genes: Iterable[str]) -> tuple[pd.Index, sparse.csr_matrix]:
    """Return the sets' names, and a float32 matrix of sets by `genes` that is 1 where a set has a gene.

    Sets keep the order in which they first occur. A set with none of the genes stays, as an empty row.
    """
    table, measured = gene_set_table(gene_sets), text_index(list(genes))
    check_unique(measured, "genes", "the data")
    members = text_index(table["target"].unique())
    theirs, ours = id_system(members), id_system(measured)
    shared = members.isin(measured).sum()
    # Tables that mix systems share a few stray names, which would pass for a result.
    if not shared or (theirs != ours and shared < min(len(members), len(measured)) / 2):
        raise InputError(
            f"The gene sets and the data share {shared or 'no'} genes. The sets use {theirs} ({some(members, 3)}), and "
            f"the data has {ours} ({some(measured, 3)}).",
            "Use sets with the data's identifiers, or convert the data to symbols with {}.",
            "oa.pp.map_genes",
        )
    rows, names = pd.factorize(table["source"])
    columns = measured.get_indexer(table["target"])
    found = columns >= 0
    ones = np.ones(found.sum(), dtype=np.float32)
    matrix = sparse.csr_matrix((ones, (rows[found], columns[found])), shape=(len(names), len(measured)))
    return text_index(names).rename(None), matrix


def linear_activities(values: pd.DataFrame, net: pd.DataFrame, min_genes: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the t values of decoupler's univariate linear model for each row and set, and their adjusted p-values."""
    provide_cache()
    import decoupler as dc

    names, members = membership(net, values.columns)
    sizes = pd.Series(members.getnnz(axis=1), names)
    if sizes.max() < min_genes:
        raise ValueError(f"No gene set has {min_genes} measured genes. Lower `min_genes`, or use larger sets.")
    # Without weights, a set of all genes has nothing to stand out from.
    flat = sizes.index[(sizes == values.shape[1]) & ("weight" not in net)]
    scores = q_values = values.iloc[:, :0]
    if (sizes.drop(flat) >= min_genes).any():
        scores, q_values = dc.mt.ulm(values, net[~net["source"].isin(flat)], tmin=min_genes, empty=False)
    return scores.assign(**dict.fromkeys(flat, 0.0)), q_values.assign(**dict.fromkeys(flat, 1.0))
