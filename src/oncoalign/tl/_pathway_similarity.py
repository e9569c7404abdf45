"""Score every tumor against every model on expression, methylation and copy number."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from oncoalign._core.multiomic.omics import RNA
from oncoalign._core.multiomic.published import PublishedScore
from oncoalign._core.multiomic.purified import PurifiedScore, gene_weights
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.gene_sets import GeneSets, membership
from oncoalign._data.multiomic.omics import (
    checked_omic,
    driver_genes,
    modality_names,
    pathway_test,
    stored_proportions,
    tumor_groups,
)
from oncoalign._data.similarities import BYTES_PER_PAIR, to_obsp
from oncoalign._data.store import claim, store
from oncoalign._utils.checks import check_choice, check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, progress
from oncoalign.io import read_gene_sets


@documented
def pathway_similarity(
    data: Data,
    gene_sets: GeneSets,
    drivers: Iterable[str] | None = None,
    *,
    flavor: Literal["ctdpathsim"] | None = None,
    groupby: str | None = None,
    purity: str | None = None,
    modalities: Iterable[str] | Mapping[str, str] | None = None,
    correction: Literal["fdr", "bonferroni"] = "fdr",
    alpha: float = 0.05,
    background: int | None = None,
    key_added: str = keys.PATHWAY_SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Score every tumor against every model, on the modalities that both have.

    By default each tumor's own profile is freed of the effect of its normal cells (if its `purity`
    is known) and correlated with each model's, with more weight on pathway genes and drivers. The
    modalities are then fused by their reliability. A score of 0 is the tumor's average model, and 1 is a standard
    deviation. :func:`oncoalign.get.pair_genes` and :func:`oncoalign.get.pair_pathways` show what lies behind a score.
    See :doc:`/methods/ctdpathsim`.

    Parameters
    ----------
    %(data)s
    gene_sets
        Pathways: a table with `source` and `target` (from :func:`oncoalign.io.read_gene_sets` or decoupler), a mapping
        of names to genes, or the path of a GMT file.
    drivers
        Cancer driver genes. The published flavor tests pathways on these alone, or without them on all genes.
    flavor
        `"ctdpathsim"` is the published CTDPathSim2.0, or 1.0 without copy number: Spearman correlations over each
        pair's differential genes in enriched pathways, on the deconvolved profiles if there is an
        `obsm["proportions"]`. A pair with under three such genes gets no score.
    groupby
        An `obs` column, such as the cancer type. Each group of tumors is scored on its own, against all models.
    purity
        An `obs` column of your own purities, from 0 to 1, for the default flavor. By default the deconvolution's
        `obs["cancer_fraction"]`, if it is there.
    modalities
        Which of `"rna"`, `"meth"`, `"cna"` and `"gistic"` (the tumors' thresholded calls, for the published flavor)
        to use, or a mapping from those to your own names. By default all that are there. An AnnData is expression.
    correction, alpha
        The published flavor's correction for testing many pathways, and the highest corrected p value that counts.
    background
        The published flavor's number of genes in the population. By default that of the genes in any pathway, and
        others do not count.
    %(key_added)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    A copy if `copy=True`, else `None`.

    `obsp[key_added]`
        The scores, tumors by models; read them with :func:`oncoalign.get.similarity`.
    `obsp[key_added + "_rna"]`, `"_meth"`, `"_cna"`
        Each modality's correlations.
    `obsp[key_added + "_mean"]`
        In the published flavor, the mean of the scaled correlations, of which the scores are the z-scores.
    `uns[key_added]`
        The parameters, the gene sets, and what was fitted to each group.

    Examples
    --------
    %(small_example)s
    >>> truth = mdata.uns["simulated"]
    >>> oa.tl.deconvolve_methylation(mdata, reference=truth["reference"])
    >>> oa.tl.pathway_similarity(mdata, gene_sets=truth["gene_sets"], drivers=truth["drivers"])
    >>> oa.get.similarity(mdata, "pathway_similarity").shape
    (60, 20)
    """
    check_choice("flavor", flavor, (None, "ctdpathsim"))
    if flavor and purity:
        raise InputError("The published flavor uses cell proportions, not purities.", "Leave out {}.", "purity")
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    outputs = [key_added, *(keys.per_modality(key_added, part) for part in (keys.RNA, keys.METH, keys.CNA, "mean"))]
    step = claim(cohort, key_added, pathway_similarity, locals(), obsp=outputs)
    cohort.require_both()
    names, groups = modality_names(cohort, modalities), tumor_groups(cohort, groupby)
    shape = (len(cohort.tumors), len(cohort.models))
    check_fits((len(names) + 2) * BYTES_PER_PAIR * shape[0] * shape[1], "This similarity", "Score fewer samples.")
    table = read_gene_sets(gene_sets)[["source", "target"]]
    omics = {role: checked_omic(cohort, role, name) for role, name in names.items()}
    genes = reduce(lambda left, right: left.union(right, sort=False), (omic.tumors.genes for omic in omics.values()))
    drivers = driver_genes(drivers, genes)
    params: dict[str, Any] = {"flavor": flavor, "groupby": groupby, "modalities": names}
    params |= {"correction": correction, "alpha": alpha, "background": background} if flavor else {}

    method: PurifiedScore | PublishedScore
    if flavor is None:
        params["purity"] = column = purity or keys.CANCER_FRACTION
        fractions = _purities(cohort, column) if purity or cohort.has_column(column) else pd.Series(dtype=float)
        needs = cohort.steps.writers("obs", column)
        deconvolved = bool(fractions.notna().any())
        in_pathway = membership(table, genes)[1].getnnz(axis=0) > 0
        method = PurifiedScore(omics, cohort.models, gene_weights(genes, in_pathway, drivers), fractions)
    else:
        if RNA not in omics:
            raise ValueError("The published flavor finds pathways by expression. Add it, or use the default flavor.")
        proportions = stored_proportions(cohort)
        needs, deconvolved = [keys.PROPORTIONS], not proportions.empty
        test = pathway_test(table, omics[RNA].tumors.genes, drivers, params)
        method = PublishedScore(omics, cohort.models, test, proportions)

    blocks: dict[str, np.ndarray] = {}
    fits = {}
    for number, tumors in enumerate(progress(groups.values(), "Scoring groups") if groupby else groups.values()):
        total, parts, fits[str(number)] = method.score(tumors)
        named = {key_added: total} | {keys.per_modality(key_added, name): part for name, part in parts.items()}
        for key, scores in named.items():
            if key not in blocks:
                blocks[key] = np.full(shape, np.nan, dtype=np.float32)
            blocks[key][cohort.tumors.get_indexer(tumors)] = scores
    if flavor and (share := np.isnan(blocks[key_added]).mean()) > 0.5:
        logger.warning("%.0f%% of the pairs have too few genes in enriched pathways for a score.", 100 * share)
    store(
        cohort,
        step,
        params={**params, "deconvolved": deconvolved},
        needs=needs if deconvolved else [],
        reads=names.values(),
        info={"gene_sets": table, "drivers": drivers, "groups": list(groups), "fits": fits},
        obsp={key: to_obsp(cohort, scores, cohort.tumors, cohort.models) for key, scores in blocks.items()},
    )
    return cohort.result


def _purities(cohort: Cohort, column: str) -> pd.Series:
    fractions = cohort.column(column)[cohort.is_tumor].dropna()
    if not pd.api.types.is_numeric_dtype(fractions) or not fractions.between(0, 1).all():
        raise ValueError(f"Column {column!r} must hold numbers from 0 to 1. Mend or drop that column.")
    return fractions.astype(float)
