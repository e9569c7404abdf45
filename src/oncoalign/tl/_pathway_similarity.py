"""Score every tumor against every model on expression, methylation, copy number and mutations."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from oncoalign._core.multiomic.omics import POOLED, RNA, SCORED, Omic, comparable
from oncoalign._core.multiomic.pooled import PooledScore, Priors
from oncoalign._core.multiomic.published import PublishedScore
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import FEWEST_GENES, FEWEST_TUMORS, Expression
from oncoalign._data.gene_sets import GeneSets, membership
from oncoalign._data.multiomic.aligned import covers, open_alignment
from oncoalign._data.multiomic.omics import (
    checked_omic,
    driver_genes,
    modality_names,
    open_omic,
    pathway_test,
    stored_proportions,
    tumor_groups,
)
from oncoalign._data.multiomic.priors import Weights, checked_gene_weights, checked_modality_weights, chosen_sets
from oncoalign._data.similarities import BYTES_PER_PAIR, to_obsp
from oncoalign._data.store import Step, claim, store
from oncoalign._data.trust import failure, own_checks
from oncoalign._utils.checks import check_choice, check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, progress
from oncoalign.io import read_gene_sets
from oncoalign.tl._cluster import N_PCS
from oncoalign.tl._cpca import N_COMPS, fit_cpca
from oncoalign.tl._mnn_align import fit_alignment


@documented
def pathway_similarity(
    data: Data,
    gene_sets: GeneSets,
    drivers: Iterable[str] | None = None,
    *,
    flavor: Literal["ctdpathsim"] | None = None,
    pathways: str | Iterable[str] | None = None,
    gene_weights: Weights | None = None,
    modality_weights: Weights | None = None,
    groupby: str | None = None,
    purity: str | None = None,
    modalities: Iterable[str] | Mapping[str, str] | None = None,
    correction: Literal["fdr", "bonferroni"] = "fdr",
    alpha: float = 0.05,
    background: int | None = None,
    alignment: str = keys.ALIGNED,
    key_added: str = keys.PATHWAY_SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Score every tumor against every model, on the modalities that both have.

    By default a pair has a score in each pathway and modality, and the total is their sum. Expression is read through
    the default alignment, and each other modality counts as far as it agrees with expression in this data. The total
    is on the scale of :func:`similarity`, near 0 for unrelated samples, and has verdicts unless you choose pathways or
    weights. :func:`oncoalign.get.pair_pathways` and :func:`oncoalign.get.pair_genes` show what lies behind a score.
    See :doc:`/methods/ctdpathsim`.

    Parameters
    ----------
    %(data)s
    gene_sets
        Pathways: a table with `source` and `target` (from :func:`oncoalign.io.read_gene_sets` or decoupler), a mapping
        of names to genes, or the path of a GMT file.
    drivers
        Cancer driver genes, which count twice. The published flavor tests pathways on these alone, or without them on
        all genes.
    flavor
        `"ctdpathsim"` is the published CTDPathSim2.0, or 1.0 without copy number: Spearman correlations over each
        pair's differential genes in enriched pathways, on the deconvolved profiles if there is an
        `obsm["proportions"]`. A pair with under three such genes gets no score.
    pathways
        The names of some of the gene sets, to compare samples in their genes alone.
    gene_weights
        How many times some genes count, as in `{"ERBB2": 20}`. The others count once.
    modality_weights
        Weights to use in place of the measured ones, as in `{"mut": 1}`. That of expression is 1, and 0 leaves a
        modality out.
    groupby
        An `obs` column, such as the cancer type. Each group of tumors is scored on its own, against all models. The
        default flavor's groups share one alignment.
    purity
        An `obs` column of your own purities, from 0 to 1, for the default flavor. By default the deconvolution's
        `obs["cancer_fraction"]`, if it is there.
    modalities
        Which of `"rna"`, `"meth"`, `"cna"`, `"mut"` (for the default flavor) and `"gistic"` (the tumors' thresholded
        calls, for the published one) to use, or a mapping from those to your own names. By default all that are there.
        An AnnData is expression.
    correction, alpha
        The published flavor's correction for testing many pathways, and the highest corrected p value that counts.
    background
        The published flavor's number of genes in the population. By default that of the genes in any pathway, and
        others do not count.
    alignment
        The default flavor's alignment. If `"aligned"` is absent, out of date or the published one, another is fitted
        and stored as by `oa.tl.align(data, key_added="pathway_aligned")`.
    %(key_added)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    A copy if `copy=True`, else `None`.

    `obsp[key_added]`
        The scores, tumors by models; read them with :func:`oncoalign.get.similarity`.
    `obsp[key_added + "_rna"]`, `"_meth"`, `"_cna"`, `"_mut"`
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
    >>> oa.tl.pathway_similarity(mdata, truth["gene_sets"], pathways="SIM_MESENCHYMAL", key_added="emt")
    >>> len(oa.get.rank_models(mdata, {"lineage": "sim_01"}, key="emt"))
    20
    """
    check_choice("flavor", flavor, (None, "ctdpathsim"))
    if flavor and purity:
        raise InputError("The published flavor uses cell proportions, not purities.", "Leave out {}.", "purity")
    own = {"pathways": pathways, "gene_weights": gene_weights, "modality_weights": modality_weights}
    if (chosen := [name for name, value in own.items() if value is not None]) and flavor:
        raise InputError("The published flavor chooses its own pathways and weights.", "Leave out {}.", chosen[0])
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    outputs = [key_added, *(keys.per_modality(key_added, part) for part in (*POOLED, "mean"))]
    step = claim(cohort, key_added, pathway_similarity, locals(), obsp=outputs)
    cohort.require_both()
    names, groups = modality_names(cohort, modalities, SCORED if flavor else POOLED), tumor_groups(cohort, groupby)
    shape = (len(cohort.tumors), len(cohort.models))
    check_fits((len(names) + 2) * BYTES_PER_PAIR * shape[0] * shape[1], "This similarity", "Score fewer samples.")
    table = chosen_sets(read_gene_sets(gene_sets)[["source", "target"]], pathways)
    omics = {role: checked_omic(cohort, role, name) for role, name in names.items()}
    genes = reduce(lambda left, right: left.union(right, sort=False), (omic.tumors.genes for omic in omics.values()))
    drivers = driver_genes(drivers, genes)
    params: dict[str, Any] = {"flavor": flavor, "groupby": groupby, "modalities": names}
    params |= {"correction": correction, "alpha": alpha, "background": background} if flavor else {}
    info: dict[str, Any] = {"gene_sets": table, "drivers": drivers, "groups": list(groups)}

    method: PooledScore | PublishedScore
    if flavor is None:
        params["purity"] = column = purity or keys.CANCER_FRACTION
        fractions = _purities(cohort, column) if purity or cohort.has_column(column) else pd.Series(dtype=float)
        deconvolved = bool(fractions.notna().any())
        membership(table, genes)  # refuses sets in other identifiers
        shared = comparable(omics)
        weights = checked_gene_weights(gene_weights, genes), checked_modality_weights(modality_weights, shared)
        priors = Priors(table, pathways is not None, genes[:0] if drivers is None else drivers, *weights)
        omics = {
            role: Omic(*(side.only(genes=in_both) for side in omics[role]))
            for role, in_both in shared.items()
            if priors.modality_weights.get(role) != 0 and priors.of(in_both).any()
        }
        if not omics:
            raise ValueError("No gene that counts is measured in tumors and models. Choose other pathways or weights.")
        used = _alignment(cohort, alignment, names[RNA], omics[RNA]) if RNA in omics else None
        needs = cohort.steps.writers("obs", column) * deconvolved + ([used] if used else [])
        if used and len(omics) > 1 and failure(list(own_checks(cohort.uns(used)["studies"]))):
            logger.warning("The alignment of expression fails a check, so another modality leads the score.")
            omics[RNA], used = omics.pop(RNA), None
        if used:
            omics[RNA] = open_omic(cohort, names[RNA], used)
        aligned = open_alignment(cohort, used, whole=priors.restricted) if used else None
        method = PooledScore(omics, cohort.models, priors, fractions, aligned)
        params |= {"alignment": used, "pathways": table["source"].unique().tolist() if priors.restricted else None}
        params["modality_weights"] = priors.modality_weights
        info |= {"in_space": bool(used) and not chosen, "gene_weights": priors.gene_weights.to_frame("weight")}
    else:
        if RNA not in omics:
            raise ValueError("The published flavor finds pathways by expression. Add it, or use the default flavor.")
        proportions = stored_proportions(cohort)
        deconvolved = not proportions.empty
        needs = [keys.PROPORTIONS] * deconvolved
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
        needs=needs,
        reads=names.values(),
        info={**info, "fits": fits},
        obsp={key: to_obsp(cohort, scores, cohort.tumors, cohort.models) for key, scores in blocks.items()},
    )
    return cohort.result


def _alignment(cohort: Cohort, asked: str, modality: str, omic: Omic) -> str | None:
    """Name the alignment to use, after fitting one if need be. There is none for too few tumors or genes."""
    if covers(cohort, asked, modality):
        return asked
    if asked != keys.ALIGNED:
        cause = f"{asked!r} is not a current default alignment of modality {modality!r}."
        raise InputError(cause, "Run {} first.", f"oa.tl.align(data, key_added={asked!r})")
    if not covers(cohort, own := keys.PATHWAY_ALIGNED, modality):
        if len(omic.tumors.names) < FEWEST_TUMORS or len(omic.tumors.genes) < FEWEST_GENES:
            return None
        expression, step = Expression(cohort, modality), Step(own, keys.MADE_BY[own])
        contrast = fit_cpca(expression, flavor=None, n_comps=N_COMPS, groupby=None, seed=0, keep=False)
        fit_alignment(expression, step, contrast, None, k_tumors=None, k_models=None, n_pcs=N_PCS, seed=0)
    return own


def _purities(cohort: Cohort, column: str) -> pd.Series:
    fractions = cohort.column(column)[cohort.is_tumor].dropna()
    if not pd.api.types.is_numeric_dtype(fractions) or not fractions.between(0, 1).all():
        raise ValueError(f"Column {column!r} must hold numbers from 0 to 1. Mend or drop that column.")
    return fractions.astype(float)
