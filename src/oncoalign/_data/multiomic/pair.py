"""Explain one pair's stored score, from what was fitted to its cohort."""

import numpy as np
import pandas as pd

from oncoalign._core.multiomic import pooled, published
from oncoalign._core.multiomic.omics import GISTIC, POOLED, RNA, Omic
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.multiomic.aligned import open_alignment
from oncoalign._data.multiomic.omics import ALL, open_omic, pathway_test, stored_proportions
from oncoalign._data.similarities import stored_pairs
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some


def explain_pair(cohort: Cohort, key: str, tumor: str, model: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the genes' contributions, and the gene sets that bear on this pair.

    Only the two samples are read, so that the answer holds after the data was subset.
    """
    stored = cohort.uns(key)
    if "fits" not in stored:
        raise ValueError(f"{key!r} is not a result of `oa.tl.pathway_similarity`. Give the key of one.")
    for name, kind, names in ((tumor, "tumor", cohort.tumors), (model, "model", cohort.models)):
        if name not in names:
            raise ValueError(f"No {kind} is named {name!r}. Give a tumor, then a model; the {kind}s are {some(names)}.")
    params, pair = stored["params"], pd.Index([tumor, model])
    roles = [role for role in POOLED if _has_score(cohort, keys.per_modality(key, role), tumor, model)]
    if not roles:
        raise ValueError(f"{tumor!r} and {model!r} have no score, since they share no modality or too few genes.")
    group = ALL if params.get("groupby") is None else cohort.labels(params["groupby"])[tumor]
    fit = stored["fits"][str(list(stored["groups"]).index(group))]

    def of_pair(name: str, layer: str | None = None) -> Omic:
        return Omic(*(side.only(pair) for side in open_omic(cohort, name, layer)))

    opened = {role: of_pair(name) for role, name in params["modalities"].items()}
    omics, gene_sets = {role: opened[role] for role in roles}, stored["gene_sets"].astype(object)

    if params.get("flavor") is None:
        if "lead" not in fit:
            cause = f"{key!r} was computed by an earlier version, whose scores cannot be split over genes any more."
            raise InputError(cause, "Run {} again.", keys.MADE_BY[keys.PATHWAY_SIMILARITY])
        aligned, scored = None, dict(omics)
        if RNA in roles and (alignment := params.get("alignment")):
            aligned = open_alignment(cohort, alignment, whole=params.get("pathways") is not None)
            scored[RNA] = of_pair(params["modalities"][RNA], alignment)
        tables = pooled.explain(scored, fit, gene_sets, aligned, omics)
    else:
        test = pathway_test(gene_sets, opened[RNA].tumors.genes, stored.get("drivers"), params)
        enriched = published.pair_pathways(opened[RNA], fit, test)
        gistic = opened[GISTIC].tumors if GISTIC in opened else None
        tables = published.explain(omics, fit, test, enriched, stored_proportions(cohort), gistic)
        in_either = np.concatenate([mask.to_numpy(dtype=bool) for mask in enriched]).any(axis=0)
        gene_sets = gene_sets[gene_sets["source"].isin(test.names[in_either])]
    genes = pd.concat(tables, names=["modality", "gene"]).reset_index()
    return genes.sort_values("contribution", ascending=False, ignore_index=True), gene_sets


def _has_score(cohort: Cohort, key: str, tumor: str, model: str) -> bool:
    if key not in cohort.data.obsp:
        return False
    return cohort.models.get_loc(model) in stored_pairs(cohort, key)[cohort.tumors.get_loc(tumor)].indices
