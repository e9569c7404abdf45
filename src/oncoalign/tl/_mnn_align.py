"""Bring tumors and models together, through mutual nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.alignment import mnn
from oncoalign._core.alignment.anchors import Pulls
from oncoalign._core.alignment.contamination import aligned_profiles, fit_contamination
from oncoalign._core.alignment.correction import fit_frame
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.pca import pca, weighted_sums
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, missing
from oncoalign._data.expression import Expression, Flavor, check_flavor
from oncoalign._data.store import Step, claim
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger
from oncoalign.tl._cluster import N_PCS, cluster_column, selected_genes
from oncoalign.tl._cpca import fit_cpca

#: Neighbours sought among the tumors and among the models, by flavor.
NEIGHBORS = {None: (20, 3), "celligner": (50, 5)}


class Alignment(NamedTuple):
    """The aligned matrix, each model kind's pairs (tumors by models), and what else the flavor keeps."""

    matrix: Any
    pairs: list[sparse.csr_array]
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

    By default each kind gets its own shift, estimated from its mutual nearest neighbours among the tumors; genes and
    directions that speak for normal cells are weighed down; and the contrastive scores are regressed out of each
    cluster of tumors. The published method removes the contrastive components from all samples, then moves each
    tumor towards the models paired with its neighbours. See :doc:`/methods/alignment`.

    Run :func:`cpca` first. If the data has changed since, it is run again with the same parameters.

    Parameters
    ----------
    %(data)s
    %(flavor)s
    k_tumors, k_models
        A tumor and a model are paired if the tumor is among the model's `k_tumors` nearest, and the model among the
        tumor's `k_models` nearest. By default 20 and 3; 50 and 5 in the published method.
    n_pcs
        The number of joint principal components.
    %(seed)s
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
        The corrected expression. By default it is centred and weighted, in units near those of log2.
    `obsm["X_aligned"]`, `varm["aligned_PCs"]`
        The joint principal components. By default anchored groups of models are also drawn to their tumors there.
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
    fit_alignment(expression, step, flavor=flavor, k_tumors=k_tumors, k_models=k_models, n_pcs=n_pcs, seed=seed)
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
    *,
    flavor: Flavor,
    k_tumors: int | None,
    k_models: int | None,
    n_pcs: int,
    seed: int,
) -> None:
    """Run :func:`mnn_align` on checked expression."""
    check_options(flavor, k_tumors, k_models, n_pcs)
    k_tumors, k_models = k_tumors or NEIGHBORS[flavor][0], k_models or NEIGHBORS[flavor][1]
    if not expression.params(keys.CPCA):
        raise missing(keys.CPCA, "uns", [])
    if not expression.is_current(keys.CPCA):
        logger.info("cpca: the data has changed, so it is fitted again")
        fit_cpca(expression, **expression.params(keys.CPCA))

    kinds = [np.flatnonzero(expression.kind == kind) for kind in expression.model_kinds]
    if flavor == "celligner":
        matrix, pairs, info = _published(expression, kinds, k_tumors, k_models)
    else:
        matrix, pairs, info = _default(expression, kinds, k_tumors, k_models, seed)
    joint = pca(Rows(matrix), n_pcs, seed=seed)
    if flavor is None:
        info["pulls"] = {}
        for number, (rows, own) in enumerate(zip(kinds, pairs, strict=True), start=1):
            pulls = Pulls.fit(joint.scores[expression.is_tumor], joint.scores[rows], own)
            joint.scores[rows] = pulls.apply(pulls.points)
            info["pulls"][number] = pulls._asdict()

    paired = [
        (expression.tumors.rows[p.row], rows[p.col])
        for rows, p in zip(kinds, map(sparse.coo_array, pairs), strict=True)
    ]
    names = slots(step.key)
    expression.store(
        step,
        {"flavor": flavor, "k_tumors": k_tumors, "k_models": k_models, "n_pcs": n_pcs, "seed": seed},
        {"kinds": [expression.cohort.tumor_label, *expression.model_kinds], **info},
        needs=[keys.CPCA, keys.SELECTED] if flavor else [keys.CPCA],
        layers={step.key: matrix},
        embeddings={keys.embedding(step.key): joint.scores},
        obsp={names["obsp"][0]: _pair_matrix(expression, paired)},
        varm=dict(zip(names["varm"], (joint.components, _mean_corrections(expression, paired)), strict=True)),
    )


def _published(expression: Expression, kinds: list[np.ndarray], k_tumors: int, k_models: int) -> Alignment:
    """Move the tumors onto the commonest kind of model, then each other kind onto the moved tumors."""
    tumors = expression.tumors.rows
    shared = {"genes": selected_genes(expression), "removed": np.asarray(expression.adata.varm[keys.CPCS])}
    matrix, first = mnn.correct(expression.rows, tumors, kinds[0], k_moving=k_tumors, k_fixed=k_models, **shared)
    pairs = [first]
    for rows in kinds[1:]:
        matrix, own = mnn.correct(Rows(matrix), rows, tumors, k_moving=k_models, k_fixed=k_tumors, **shared)
        pairs.append(sparse.csr_array(own.T))
    return Alignment(matrix, pairs, {})


def _default(expression: Expression, kinds: list[np.ndarray], k_tumors: int, k_models: int, seed: int) -> Alignment:
    column = cluster_column(expression, expression.params(keys.CPCA)["groupby"])
    tumors = expression.clustered(expression.is_tumor, column)
    names = [expression.cohort.tumor_label, *expression.model_kinds]
    groups = [expression.groups(expression.kind == name, column)[1] for name in names]
    models = [expression.rows.subset(rows) for rows in kinds]
    cpcs = np.asarray(expression.adata.varm[keys.CPCS])
    frame, pairs = fit_frame(tumors, groups, models, cpcs, k_tumors=k_tumors, k_models=k_models, seed=seed)

    scores = np.asarray(expression.adata.obsm[keys.X_CPCA])
    contamination = fit_contamination(tumors.rows, scores[expression.is_tumor], tumors.labels, frame)
    clusters = np.full(len(scores), -1)
    clusters[expression.is_tumor] = tumors.labels
    per_row = [pd.Index(names).get_indexer(expression.kind), scores, clusters]
    matrix = expression.rows.transform(aligned_profiles, frame, contamination, per_row=per_row)
    info = {"frame": frame._asdict(), "contamination": contamination._asdict(), "clusters": clusters}
    return Alignment(matrix, pairs, info)


def _pair_matrix(expression: Expression, paired: list[tuple[np.ndarray, np.ndarray]]) -> sparse.csr_matrix:
    positions = expression.cohort.positions(expression.names)
    tumors, models = (positions[np.concatenate(side)] for side in zip(*paired, strict=True))
    n = len(expression.cohort.names)
    return sparse.csr_matrix((np.ones(len(tumors), dtype=np.float32), (tumors, models)), shape=(n, n))


def _mean_corrections(expression: Expression, paired: list[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    n = len(expression.names)
    weights = [(np.bincount(m, minlength=n) - np.bincount(t, minlength=n)) / len(t) for t, m in paired]
    means = expression.rows.sum(weighted_sums, per_row=[np.column_stack(weights)])
    return expression.by_gene(dict(zip(expression.model_kinds, means, strict=True)))
