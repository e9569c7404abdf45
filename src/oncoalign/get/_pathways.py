"""Tables of what lies behind the multi-omic scores: profiles, differential genes, pathways, and one pair's genes."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from oncoalign._core.multiomic.differential import typical_values, up_or_down
from oncoalign._core.multiomic.omics import GISTIC, POOLED, RNA, SCORED
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, missing
from oncoalign._data.gene_sets import GeneSets
from oncoalign._data.multiomic.omics import checked_omic, driver_genes, modality_names, pathway_test, peer_groups
from oncoalign._data.multiomic.pair import explain_pair
from oncoalign._utils.docstrings import documented
from oncoalign.io import read_gene_sets

N_LEADING_GENES = 5
NO_PATHWAY = "(no pathway)"


@documented
def sample_profiles(
    data: Data, tumor: str, modality: str = RNA, *, batch_key: str | None = None, tumor_label: str | None = None
) -> pd.DataFrame:
    """Return a tumor's sample-specific profiles: each component's profile times the tumor's proportion of it.

    Parameters
    ----------
    %(data)s
    tumor
        The tumor's name.
    modality
        A modality that was deconvolved.
    %(kinds)s

    Returns
    -------
    Features by components, as betas or as linear expression. A row's sum is the fitted bulk value.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.deconvolve_methylation(mdata, n_components=3)
    >>> oa.get.sample_profiles(mdata, mdata["meth"].obs_names[0], "meth").shape
    (300, 3)
    """
    cohort = Cohort(data, batch_key, tumor_label, all_tumors_by_default=True)
    proportions, adata = cohort.obsm(keys.PROPORTIONS), cohort.modality(modality)
    if tumor not in proportions.index:
        raise ValueError(f"{tumor!r} is not a deconvolved tumor. Name one that has a row in obsm['proportions'].")
    for key in (keys.RNA_PROFILES, keys.METH_PROFILES):
        if key in adata.varm:
            return cohort.read("varm", key, adata) * proportions.loc[tumor].to_numpy()
    if modality == RNA:
        raise missing(keys.RNA_PROFILES, "varm", list(adata.varm))
    raise ValueError(f"Modality {modality!r} was not deconvolved. Name the one that was, such as 'meth_probes'.")


@documented
def differential_calls(
    data: Data,
    *,
    groupby: str | None = None,
    modalities: Iterable[str] | Mapping[str, str] | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List each sample's differentially expressed, methylated and aberrant genes, by CTDPathSim2.0's rules.

    Tumors are compared with tumors, and models with models. See :doc:`/methods/ctdpathsim`.

    Parameters
    ----------
    %(data)s
    groupby, modalities
        As in :func:`oncoalign.tl.pathway_similarity`.
    %(kinds)s

    Returns
    -------
    One row for each such gene: `sample`, `modality`, `gene` and `direction` (`"up"` or `"down"`). For methylation,
    as in the paper, "up" means farther from a beta of one half than the cohort, on either side.

    Examples
    --------
    >>> import oncoalign as oa
    >>> list(oa.get.differential_calls(oa.datasets.simulate(n_tumors=60, n_models=20, n_genes=300)))
    ['sample', 'modality', 'gene', 'direction']
    """
    cohort = Cohort(data, batch_key, tumor_label)
    omics = {role: checked_omic(cohort, role, name) for role, name in modality_names(cohort, modalities).items()}
    gistic = omics.pop(GISTIC).tumors if GISTIC in omics else None
    if not omics:
        raise ValueError("GISTIC's levels only stand in for copy number. Add 'cna' to `modalities`.")
    genes = pd.Index(np.concatenate([side.genes for omic in omics.values() for side in omic]), dtype=object).unique()
    parts = []
    for role, omic in omics.items():
        for samples, are_tumors in peer_groups(cohort, omic, groupby):
            signs = up_or_down(role, samples, typical_values(role, samples, are_tumors=are_tumors), gistic)
            rows, columns = np.nonzero(signs)
            codes = {
                "sample": (cohort.positions(samples.names)[rows], cohort.names),
                "modality": (np.full(len(rows), SCORED.index(role)), SCORED),
                "gene": (genes.get_indexer(samples.genes)[columns], genes),
                "direction": ((signs[rows, columns] > 0).astype(np.int8), ["down", "up"]),
            }
            parts.append(pd.DataFrame({name: pd.Categorical.from_codes(*pair) for name, pair in codes.items()}))
    return pd.concat(parts, ignore_index=True)


@documented
def enriched_pathways(
    data: Data,
    gene_sets: GeneSets,
    drivers: Iterable[str] | None = None,
    *,
    groupby: str | None = None,
    correction: Literal["fdr", "bonferroni"] = "fdr",
    alpha: float = 0.05,
    background: int | None = None,
    modality: str = RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Find the pathways that are enriched in each sample's differentially expressed drivers, as CTDPathSim2.0 does.

    Parameters
    ----------
    %(data)s
    gene_sets, drivers, groupby, correction, alpha, background
        As in :func:`oncoalign.tl.pathway_similarity`.
    %(modality)s
    %(kinds)s

    Returns
    -------
    One row for each sample's enriched pathway: `sample`, `pathway`, `overlap`, `size`, the hypergeometric `p_value`,
    and `q_value`, which is adjusted by `correction`.

    Examples
    --------
    %(simulated_example)s
    >>> table = oa.get.enriched_pathways(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> bool(table["q_value"].max() <= 0.05)
    True
    """
    cohort = Cohort(data, batch_key, tumor_label)
    omic = checked_omic(cohort, RNA, modality)
    params = {"correction": correction, "alpha": alpha, "background": background}
    test = pathway_test(read_gene_sets(gene_sets), omic.tumors.genes, driver_genes(drivers, omic.tumors.genes), params)
    parts = []
    for samples, _ in peer_groups(cohort, omic, groupby):
        tested = test.run(samples, typical_values(RNA, samples.only(genes=test.genes)))
        found = rows, columns = np.nonzero(tested.is_enriched)
        table = {"sample": samples.names[rows], "pathway": test.names[columns], "overlap": tested.overlap[found]}
        table |= {"size": test.sizes[columns], "p_value": tested.p_value[found], "q_value": tested.q_value[found]}
        parts.append(pd.DataFrame(table).iloc[np.lexsort([table["p_value"], rows])])
    return pd.concat(parts, ignore_index=True)


@documented
def pair_genes(
    data: Data,
    tumor: str,
    model: str,
    key: str = keys.PATHWAY_SIMILARITY,
    *,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Return the genes behind one pair's multi-omic score.

    Parameters
    ----------
    %(data)s
    tumor, model
        The two samples' names.
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each `modality` and `gene`, with the measured values of the `tumor` and the `model`, by descending
    `contribution`. The contributions add up to the score; in the published flavor, to each modality's correlation.
    A row `"(baseline)"` holds any part that belongs to no gene: see :doc:`/methods/ctdpathsim`.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.pathway_similarity(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> scores = oa.get.similarity(mdata, "pathway_similarity")
    >>> genes = oa.get.pair_genes(mdata, scores.index[0], scores.columns[0])
    >>> bool(abs(genes["contribution"].sum() - scores.iloc[0, 0]) < 1e-3)
    True
    """
    return explain_pair(Cohort(data, batch_key, tumor_label), key, tumor, model)[0]


@documented
def pair_pathways(
    data: Data,
    tumor: str,
    model: str,
    key: str = keys.PATHWAY_SIMILARITY,
    *,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Return the pathways behind one pair's multi-omic score, from the contributions of :func:`pair_genes`.

    Parameters
    ----------
    %(data)s
    tumor, model
        The two samples' names.
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each `pathway`, with its `n_genes`, their `contribution`, its part from each modality, and the
    `leading_genes`. A gene is shared equally among the sets that hold it, so with the last row, `"(no pathway)"`, the
    contributions add up to the score. The order is by descending `strength`: the contribution over the root of
    `n_genes`. In the published flavor the rows are the pathways that are enriched in either sample, each with all of
    its genes' contributions.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate(n_tumors=60, n_models=20, n_genes=300, modalities=["rna"])
    >>> oa.tl.pathway_similarity(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> list(oa.get.pair_pathways(mdata, mdata.obs_names[0], mdata.obs_names[-1]))
    ['pathway', 'n_genes', 'strength', 'contribution', 'rna', 'leading_genes']
    """
    cohort = Cohort(data, batch_key, tumor_label)
    genes, gene_sets = explain_pair(cohort, key, tumor, model)
    by_gene = genes.pivot(index="gene", columns="modality", values="contribution").fillna(0)
    roles = [role for role in POOLED if role in by_gene]
    if cohort.params(key).get("flavor") is None:
        rest = pd.DataFrame({"source": NO_PATHWAY, "target": by_gene.index.difference(gene_sets["target"])})
        gene_sets = pd.concat([gene_sets, rest], ignore_index=True)
        by_gene = by_gene.div(gene_sets["target"].value_counts()[by_gene.index], axis=0)
    members = gene_sets.join(by_gene.assign(contribution=by_gene.sum(axis=1)), on="target", how="inner")
    by_pathway = members.groupby("source")
    table = by_pathway[["contribution", *roles]].sum()
    table.insert(0, "n_genes", by_pathway.size())
    table.insert(1, "strength", table["contribution"] / np.sqrt(table["n_genes"]))
    members["pull"] = members["contribution"] * np.sign(by_pathway["contribution"].transform("sum"))
    leading = members.sort_values("pull", ascending=False).groupby("source").head(N_LEADING_GENES)
    table["leading_genes"] = leading.groupby("source")["target"].agg(", ".join)
    table["strength"] = table["strength"].mask(table.index == NO_PATHWAY)
    return table.sort_values("strength", ascending=False).rename_axis("pathway").reset_index()
