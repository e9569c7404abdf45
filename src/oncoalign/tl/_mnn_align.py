"""Bring tumors and models together, through mutual nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.alignment import mnn
from oncoalign._core.alignment.agreement import agreement
from oncoalign._core.alignment.space import corrected_expression, fit_space
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.pca import pca, weighted_sums
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, missing
from oncoalign._data.expression import Expression, Flavor, check_flavor
from oncoalign._data.store import Step, claim
from oncoalign._data.trust import why_no_verdicts
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger
from oncoalign.tl._cluster import N_PCS, selected_genes
from oncoalign.tl._cpca import Surveyed, fit_cpca

#: Neighbours sought among the tumors and among the models, as in the paper.
K_TUMORS, K_MODELS = 50, 5
#: A new sample counts as measured like a study while it has less outside the space than this share of the study has.
USUAL_SHARE = 0.9


class Alignment(NamedTuple):
    """The aligned matrix, the joint space and its axes, the rows of paired tumors and models, and what else is kept."""

    matrix: Any
    points: np.ndarray
    axes: np.ndarray
    pairs: np.ndarray
    info: dict[str, Any]


@documented
def mnn_align(
    data: Data,
    *,
    flavor: Flavor = None,
    k_tumors: int | None = None,
    k_models: int | None = None,
    n_pcs: int = N_PCS,
    seed: int = 0,
    key_added: str = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Correct expression so that tumors and models can be compared. No label is used.

    By default one model separates cancer biology from normal cells, culture and each study's offset. A study of one
    lineage keeps that lineage, and mutual nearest neighbours show in which directions matching tumors and models
    still differ. The published method removes the contrastive components from all samples, then moves each tumor
    towards the models paired with its neighbours. See :doc:`/methods/alignment`.

    Run :func:`cpca` first. If the data or the flavor has changed since, it is run again with the same parameters.

    Parameters
    ----------
    %(data)s
    %(flavor)s
    k_tumors, k_models
        A tumor and a model are paired if the tumor is among the model's `k_tumors` nearest, and the model among the
        tumor's `k_models` nearest. By default 50 and 5.
    n_pcs
        The number of dimensions of the joint space.
    seed
        As in :func:`cpca`.
    key_added
        The alignment's name, by which later steps take it as `alignment=`. With `"other"` the keys are
        `layers["other"]`, `obsm["X_other"]`, `varm["other_PCs"]`, `obsp["other_mnn_pairs"]` and
        `varm["other_mean_correction"]`.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `layers["aligned"]`
        The corrected expression. By default it is on the rank scale, from about 0 to 10, like log2(TPM + 1).
    `obsm["X_aligned"]`, `varm["aligned_PCs"]`
        The joint space and its axes. By default the product of two samples' rows is their similarity.
    `uns["aligned"]["studies"]`
        By default, each study's size, its number of distinct groups, and its figures in the checks.
    `obsp["mnn_pairs"]`
        1 for each pair, with tumors in rows and models in columns.
    `varm["mean_correction"]`
        For each kind, the mean of model minus tumor over its pairs, on the input's scale.

    Examples
    --------
    %(simulated_example)s
    >>> oa.tl.cpca(mdata)
    >>> oa.tl.mnn_align(mdata)
    >>> mdata["rna"].layers["aligned"].shape == mdata["rna"].shape
    True
    """
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    step = claim(cohort, key_added, mnn_align, locals(), **slots(key_added))
    expression = Expression(cohort, modality)
    check_options(flavor, k_tumors, k_models, n_pcs)
    if not (earlier := expression.params(keys.CPCA)):
        raise missing(keys.CPCA, "uns", [])
    contrast: Surveyed | np.ndarray
    if flavor and earlier.get("flavor") == flavor and expression.is_current(keys.CPCA):
        contrast = np.asarray(expression.adata.varm[keys.CPCS])
    else:  # the default's first step leaves more than is stored, and is cheap
        options = {"groupby": None, **earlier, "flavor": flavor}
        contrast = fit_cpca(expression, **options, keep=key_added == keys.ALIGNED)
    groupby = earlier.get("groupby")
    fit_alignment(expression, step, contrast, groupby, k_tumors=k_tumors, k_models=k_models, n_pcs=n_pcs, seed=seed)
    return cohort.result


def slots(key: str) -> dict[str, list[str]]:
    """Return the names that an alignment writes."""
    pairs, correction = (keys.beside(key, keys.ALIGNED, name) for name in (keys.MNN_PAIRS, keys.MEAN_CORRECTION))
    return {"layers": [key], "obsm": [keys.embedding(key)], "obsp": [pairs], "varm": [f"{key}_PCs", correction]}


def check_options(flavor: Flavor, k_tumors: int | None, k_models: int | None, n_pcs: int) -> None:
    """Refuse settings that the alignment cannot use."""
    check_flavor(flavor)
    check_count("k_tumors", k_tumors)
    check_count("k_models", k_models)
    check_count("n_pcs", n_pcs, 2)


def fit_alignment(
    expression: Expression,
    step: Step,
    contrast: Surveyed | np.ndarray,
    groupby: str | None,
    *,
    k_tumors: int | None,
    k_models: int | None,
    n_pcs: int,
    seed: int,
) -> None:
    """Run :func:`mnn_align` on checked expression, in the flavor of what `fit_cpca` returned."""
    k_tumors, k_models = k_tumors or K_TUMORS, k_models or K_MODELS
    if isinstance(contrast, Surveyed):
        flavor, found = None, _default(expression, contrast, k_tumors, k_models, n_pcs)
    else:
        genes = selected_genes(expression, groupby)
        flavor, found = "celligner", _published(expression, contrast, genes, k_tumors, k_models, n_pcs, seed)
    names, n = slots(step.key), len(expression.cohort.names)
    pairs = tuple(expression.cohort.positions(expression.names)[found.pairs.T])
    expression.store(
        step,
        {"flavor": flavor, "k_tumors": k_tumors, "k_models": k_models, "n_pcs": n_pcs, "seed": seed},
        {"kinds": [expression.cohort.tumor_label, *expression.model_kinds], **found.info},
        needs=[keys.CPCA] * (step.key == keys.ALIGNED) + [keys.SELECTED] * bool(flavor),
        layers={step.key: found.matrix},
        embeddings={keys.embedding(step.key): found.points},
        obsp={names["obsp"][0]: sparse.csr_matrix((np.ones(len(found.pairs), dtype=np.float32), pairs), shape=(n, n))},
        varm=dict(zip(names["varm"], (found.axes, _mean_corrections(expression, found.pairs)), strict=True)),
    )
    if not flavor and (refusal := why_no_verdicts(found.info["studies"])):
        logger.warning(refusal)


def _published(
    expression: Expression, cpcs: np.ndarray, genes: np.ndarray, k_tumors: int, k_models: int, n_pcs: int, seed: int
) -> Alignment:
    """Move the tumors onto the commonest kind of model, then each other kind onto the moved tumors."""
    tumors, shared = expression.tumors.rows, {"genes": genes, "removed": cpcs}
    first, *others = (np.flatnonzero(expression.kind == kind) for kind in expression.model_kinds)
    matrix, found = mnn.correct(expression.rows, tumors, first, k_moving=k_tumors, k_fixed=k_models, **shared)
    pairs = [(tumors[found.nonzero()[0]], first[found.nonzero()[1]])]
    for rows in others:
        matrix, found = mnn.correct(Rows(matrix), rows, tumors, k_moving=k_models, k_fixed=k_tumors, **shared)
        pairs.append((tumors[found.nonzero()[1]], rows[found.nonzero()[0]]))
    joint = pca(Rows(matrix), n_pcs, seed=seed)
    return Alignment(matrix, joint.scores, joint.components, np.hstack(pairs).T, {})


def _default(expression: Expression, surveyed: Surveyed, k_tumors: int, k_models: int, n_pcs: int) -> Alignment:
    survey, studies, normal = surveyed
    fit = fit_space(survey, normal, n_pcs, k_tumors, k_models)
    levels, covariation = agreement(survey)
    squares, outside = (pd.Series(values).groupby(survey.study) for values in (fit.squares, fit.outside))
    studies = studies.assign(
        is_tumor=survey.is_tumor,
        n_groups=survey.n_groups,
        breadth=fit.breadths,
        level_agreement=levels,
        covariation=covariation,
        # A study of a few samples shows little of its spread, and borrows that of all.
        radius=np.sqrt(np.maximum(squares.median(), (1 - survey.weights) * np.median(fit.squares)) + 1e-6),
        most_outside=np.maximum(outside.quantile(USUAL_SHARE), (1 - survey.weights) * np.median(fit.outside)),
    )
    axes = np.zeros((len(expression.genes), fit.points.shape[1]), dtype=np.float32)
    axes[survey.genes] = fit.space.gene_weights[:, None] * fit.space.basis @ fit.space.metric
    info = {
        "studies": studies,
        "genes": expression.genes,
        "levels": (fit.breadths @ survey.all_means).astype(np.float32),
        "chosen": survey.genes,
        "space": fit.space._asdict(),
        "contamination": fit.contamination[studies.loc[survey.is_tumor, "breadth"].idxmax()]._asdict(),
    }
    return Alignment(corrected_expression(survey, normal, fit), fit.points, axes, fit.pairs, info)


def _mean_corrections(expression: Expression, pairs: np.ndarray) -> pd.DataFrame:
    weights = np.zeros((len(expression.names), len(expression.model_kinds)))
    for column, kind in zip(weights.T, expression.model_kinds, strict=True):
        own = pairs[expression.kind[pairs[:, 1]] == kind]
        np.add.at(column, own, np.broadcast_to([-1 / len(own), 1 / len(own)], own.shape))
    used = np.flatnonzero(weights.any(axis=1))
    means = expression.rows.subset(used).sum(weighted_sums, per_row=[weights[used]])
    return expression.by_gene(dict(zip(expression.model_kinds, means, strict=True)))
