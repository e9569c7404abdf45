"""Preranked gene set enrichment, and the alignment's per-gene results to run it on."""

from typing import Literal

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.gene_sets import GeneSets, membership
from oncoalign._utils.checks import check_choice, check_count, check_unique
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger, some
from oncoalign.io import read_gene_sets


@documented
def gene_statistic(
    data: Data,
    result: Literal["cpc", "correction"],
    which: int | str | None = None,
    *,
    alignment: str = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.Series:
    """Return a cPC's loadings or the mean correction vector, by gene, for :func:`oncoalign.get.gsea`.

    Parameters
    ----------
    %(data)s
    result
        `"cpc"` for the loadings of a contrastive component, whose overall sign means nothing. `"correction"` for the
        mean of model minus tumor over the mutual pairs, which is negative for genes that are higher in tumors.
    which
        The component's number, counted from 1, or the kind of model. By default the first.
    %(alignment)s
    %(modality)s
    %(kinds)s

    Returns
    -------
    One value for each gene.

    Examples
    --------
    %(aligned_example)s
    >>> oa.get.gene_statistic(mdata, "cpc", 2).name
    'cPC2'
    """
    check_choice("result", result, ("cpc", "correction"))
    cohort = Cohort(data, batch_key, tumor_label)
    adata = cohort.modality(modality)
    if result == "cpc" and alignment != keys.ALIGNED:
        raise ValueError(
            "An alignment made with `key_added` keeps no contrastive components. Run `oa.tl.cpca` with the same "
            "settings, and leave out `alignment`."
        )
    key = keys.CPCS if result == "cpc" else keys.beside(alignment, keys.ALIGNED, keys.MEAN_CORRECTION)
    table = cohort.read("varm", key, adata)
    if result == "cpc":
        table = pd.DataFrame(np.asarray(table), index=adata.var_names, columns=range(1, table.shape[1] + 1))
    elif alignment in data.uns:  # a stored column's name cannot hold the slash that a kind's may
        table = table.set_axis(list(data.uns[alignment]["kinds"][1:]), axis=1)
    if table.empty:
        raise ValueError(f"varm[{key!r}] is empty: the alignment found no {result} in this cohort.")
    which = table.columns[0] if which is None else which
    check_choice("which", which, list(table.columns))
    return table[which].astype(float).rename(f"cPC{which}" if result == "cpc" else f"{which} minus tumor")


@documented
def gsea(
    statistic: pd.Series,
    gene_sets: GeneSets,
    *,
    min_size: int = 3,
    max_size: int | None = 300,
    n_permutations: int = 100_000,
    seed: int = 0,
) -> pd.DataFrame:
    """Test which gene sets gather at either end of a ranking, by preranked GSEA as fgsea computes it.

    Parameters
    ----------
    statistic
        One signed value for each gene, such as :func:`oncoalign.get.gene_statistic` or the `effect` column of
        :func:`oncoalign.get.differential`. Genes with NaN are left out; ties are ranked by name.
    gene_sets
        A table as from :func:`oncoalign.io.read_gene_sets`, a mapping of names to genes, or the path of a GMT file.
    min_size, max_size
        Test the sets with this many ranked genes. `max_size=None` sets no limit.
    n_permutations
        The number of random sets of each size. The smallest p-value is about `2 / n_permutations`.
    %(seed)s

    Returns
    -------
    One row for each set, most significant first: `size`, `es` (the enrichment score, positive at the high end), `nes`
    (the same over the mean of random sets), `p_value`, `q_value` (Benjamini-Hochberg) and `leading_edge` (its genes,
    joined by commas, the most extreme first).

    Examples
    --------
    >>> import oncoalign as oa, pandas as pd
    >>> statistic = pd.Series(range(10, -10, -1), index=list("abcdefghijklmnopqrst"))
    >>> table = oa.get.gsea(statistic, {"early": list("abcm")})
    >>> table.loc["early", "leading_edge"]
    'a,b,c'
    """
    from scipy.stats import false_discovery_control

    from oncoalign._core.stats.gsea import enrichment

    for name, count in {"min_size": min_size, "max_size": max_size, "n_permutations": n_permutations}.items():
        check_count(name, count)
    ranking = _ranking(statistic)
    names, members = membership(read_gene_sets(gene_sets), ranking.index)
    members = members.sorted_indices()
    sizes = np.diff(members.indptr)
    tested = np.flatnonzero((sizes >= min_size) & (sizes <= (max_size or np.inf)) & (sizes < len(ranking)))
    if not len(tested):
        raise ValueError(
            f"No gene set has between {min_size} and {max_size or 'all'} of the ranked genes, which are "
            f"{some(ranking.index, 3)}. Use the same identifiers in both, or change `min_size` and `max_size`."
        )
    logger.info("gsea: %d of %d sets are within the size limits.", len(tested), len(sizes))
    sets = np.split(members.indices, members.indptr[1:-1])
    found = enrichment(ranking.abs().to_numpy(copy=True), [sets[i] for i in tested], n_permutations, seed)
    genes = ranking.index.to_numpy(dtype=object)
    table = pd.DataFrame(
        {
            "size": sizes[tested],
            "es": found.score,
            "nes": found.normalized,
            "p_value": found.p_value,
            "q_value": false_discovery_control(found.p_value),
            "leading_edge": [",".join(genes[edge]) for edge in found.leading_edges],
        },
        index=names[tested].rename("gene_set"),
    )
    # Sets that no random set reached share a q-value, and differ in p only by how many random sets had their sign.
    return table.iloc[np.lexsort((-np.abs(found.normalized), table["q_value"]))]


def _ranking(statistic: pd.Series) -> pd.Series:
    if not isinstance(statistic, pd.Series) or not pd.api.types.is_numeric_dtype(statistic):
        raise TypeError("`statistic` must be a Series of numbers indexed by gene, such as `table['effect']`.")
    ranking = statistic.dropna().astype(float).rename(index=str)
    check_unique(ranking.index, "genes", "the statistic")
    if (bad := np.isinf(ranking)).any():
        raise ValueError(f"The statistic is infinite for {some(ranking.index[bad])}. Clip it to finite values.")
    if ranking.nunique() < 2:
        raise ValueError("The statistic is the same for every gene, so it ranks nothing. Give one that varies.")
    return ranking.sort_index().sort_values(ascending=False, kind="stable")
