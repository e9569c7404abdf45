"""Prepare methylation: fill gaps, average probes or windows by gene, and convert to M-values."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.multiomic.differential import logit2
from oncoalign._core.stats.moments import filled, group_means
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.probes import by_site, site_names
from oncoalign._data.scales import checked_betas
from oncoalign._data.storable import text_index
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers

PROMOTER_REGIONS = ("tss1500", "tss200", "5utr")
PROBES_ON_27K = 27_578


@documented
def impute_betas(data: Table, *, max_missing: float = 0.5) -> AnnData:
    """Drop the features that many samples lack, and fill the other gaps with the feature's mean.

    Parameters
    ----------
    data
        Betas, samples by features. It is not changed, and a Dask array stays lazy.
    max_missing
        The largest share of the samples that may lack a feature.

    Returns
    -------
    A new AnnData without NaN.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> betas = pd.DataFrame({"cg1": [0.25, None, 0.75], "cg2": [None, None, 0.1]}, index=["a", "b", "c"])
    >>> oa.pp.impute_betas(betas).X.tolist()
    [[0.25], [0.5], [0.75]]
    """
    if not 0 <= max_missing <= 1:
        raise ValueError(f"`max_missing` is a share of the samples, between 0 and 1, not {max_missing!r}.")
    adata = as_anndata(data, "The methylation table")
    summary = checked_betas(Rows(adata.X), "the table")
    kept = np.flatnonzero(((adata.n_obs - summary.n_measured) / adata.n_obs <= max_missing) & (summary.n_measured > 0))
    if not len(kept):
        raise ValueError("Every feature is missing in too many samples. Drop empty samples, or raise `max_missing`.")
    logger.info("impute_betas: kept %s of %s features.", f"{len(kept):,}", f"{adata.n_vars:,}")
    return _like(adata, Rows(adata.X, columns=kept).transform(filled, summary.mean[kept]), adata.var.iloc[kept])


def m_values(data: Table) -> AnnData:
    """Convert betas to M-values, log2(beta / (1 - beta)). Betas are kept a millionth away from 0 and 1.

    Parameters
    ----------
    data
        Betas, samples by features. It is not changed, and a Dask array stays lazy.

    Returns
    -------
    A new AnnData. The other functions of this package take betas, not this.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> oa.pp.m_values(pd.DataFrame({"cg1": [0.2, 0.5]}, index=["a", "b"])).X.round(6).tolist()
    [[-2.0], [0.0]]
    """
    adata = as_anndata(data, "The methylation table")
    checked_betas(Rows(adata.X), "the table")
    return _like(adata, Rows(adata.X).transform(logit2), adata.var)


def probes_to_genes(data: Table, manifest: pd.DataFrame, *, promoters_only: bool | None = None) -> AnnData:
    """Average an array's probes by gene: the promoter probes of 450K and EPIC, and all probes of 27K.

    A probe counts once for each gene in whose promoter (TSS1500, TSS200 or 5'UTR) it lies. Gaps are skipped.
    EPICv2's probes meet the older arrays' whichever side has the suffix, and its replicates are averaged first.

    Parameters
    ----------
    data
        Betas, samples by probes. It is not changed, and a Dask array stays lazy.
    manifest
        A table with one row for each `probe`, `gene` (or `symbol`) and `region`, as from
        :func:`oncoalign.io.read_manifest`.
    promoters_only
        Whether to leave out the other probes. By default yes, unless the manifest has no regions, or is the 27K
        array's, which is told by its having between 20,000 and 27,578 probes.

    Returns
    -------
    A new AnnData of samples by genes, with `var["n_features"]`.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> betas = pd.DataFrame({"cg1": [0.25], "cg2": [0.75], "cg3": [1.0]}, index=["a"])
    >>> manifest = pd.DataFrame({"probe": betas.columns, "gene": "MLH1", "region": ["TSS200", "5'UTR", "Body"]})
    >>> oa.pp.probes_to_genes(betas, manifest).X.tolist()
    [[0.5]]
    """
    if not isinstance(manifest, pd.DataFrame):
        raise TypeError(f"`manifest` must be a table from `oa.io.read_manifest`, not {type(manifest).__name__}.")
    probe, gene = headers.find(manifest, (*headers.PROBE, "id")), headers.find(manifest, headers.SYMBOL)
    region = headers.find(manifest, ["region"])
    if not (probe and gene) or (promoters_only and not region):
        raise InputError(
            f"The manifest has the columns {some(manifest.columns)}, where 'probe', 'gene' and 'region' are due.",
            "Read it with {}.",
            "oa.io.read_manifest",
        )
    if promoters_only is None:
        promoters_only = region is not None and not 20_000 <= manifest[probe].nunique() <= PROBES_ON_27K
    if promoters_only:
        promoters = [name for name in manifest[region].unique() if headers.plain(name) in PROMOTER_REGIONS]
        manifest = manifest[manifest[region].isin(promoters)]
    cure = "Give the manifest of this array." + " Only probes in promoters count." * promoters_only
    return _by_gene(
        by_site(as_anndata(data, "The methylation table")), site_names(manifest[probe]), manifest[gene], cure
    )


def windows_to_genes(data: Table, genes: str | pd.Series = "gene") -> AnnData:
    """Average bisulfite sequencing (RRBS) windows by gene. Gaps are skipped.

    Parameters
    ----------
    data
        Betas, samples by windows, as :func:`oncoalign.io.read_matrix` gives for CCLE's files. It is not changed.
    genes
        The `var` column that holds each window's gene, or a Series of genes indexed by window.

    Returns
    -------
    A new AnnData of samples by genes, with `var["n_features"]`.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> betas = pd.DataFrame({"w1": [0.25], "w2": [0.75]}, index=["A549"])
    >>> oa.pp.windows_to_genes(betas, pd.Series({"w1": "MLH1", "w2": "MLH1"})).X.tolist()
    [[0.5]]
    """
    adata = as_anndata(data, "The methylation table")
    if isinstance(genes, str):
        if genes not in adata.var:
            raise ValueError(
                f"There is no var[{genes!r}] to say which gene each window belongs to. Read the file with "
                "`oa.io.read_matrix`, or give `genes=` a Series of genes indexed by window."
            )
        genes = adata.var[genes]
    return _by_gene(adata, genes.index, genes, "Index the genes by the table's window names.")


def _by_gene(adata: AnnData, features: Any, genes: Any, cure: str) -> AnnData:
    pairs = pd.DataFrame({"column": adata.var_names.get_indexer(features), "gene": np.asarray(genes, dtype=object)})
    pairs = pairs[(pairs["column"] >= 0) & (pairs["gene"].fillna("") != "")].drop_duplicates()
    if pairs.empty:
        raise ValueError(f"None of the table's features ({some(adata.var_names, 3)}) has a gene. {cure}")
    checked_betas(Rows(adata.X), "the table")
    groups, names = pd.factorize(pairs["gene"].astype(str), sort=True)
    var = pd.DataFrame({"n_features": np.bincount(groups)}, index=text_index(names).rename(None))
    return _like(adata, group_means(Rows(adata.X), groups, pairs["column"].to_numpy()), var)


def _like(adata: AnnData, values: Any, var: pd.DataFrame) -> AnnData:
    return AnnData(values, obs=adata.obs.copy(), var=var.copy())
