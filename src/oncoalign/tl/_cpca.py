"""Contrastive PCA of tumors against models."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.alignment.breadth import directions
from oncoalign._core.alignment.cpca import contrastive_pca
from oncoalign._core.alignment.studies import NormalCells, Survey, find_normal_cells
from oncoalign._core.linalg.pca import times
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression, Flavor, check_flavor
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign.tl._cluster import cluster_column

N_COMPS = 4
MOST_COMPS = 50


class Surveyed(NamedTuple):
    """What the default flavor's first step hands to its second."""

    survey: Survey
    studies: pd.DataFrame
    normal: NormalCells


@documented
def cpca(
    data: Data,
    *,
    flavor: Flavor = None,
    n_comps: int = N_COMPS,
    groupby: str | None = None,
    study_key: str | None = None,
    seed: int = 0,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    r"""Find the directions in which tumors vary and models do not, such as their immune and stromal content.

    They are the eigenvectors of :math:`C_\mathrm{tumor} - C_\mathrm{model}` with the highest signed eigenvalues,
    where each :math:`C` is the covariance of genes among similar samples. No genes-by-genes matrix is formed.

    Parameters
    ----------
    %(data)s
    flavor
        By default a sample is compared with its nearest neighbours in its own study, on the rank scale. `"celligner"`
        is the published method, which compares it with its cluster from :func:`cluster_kinds`.
    n_comps
        The number of contrastive components, at most 50.
    groupby
        An `obs` column of your own clusters, to use in place of those neighbours or clusters.
    study_key
        The `obs` column that names each sample's study: samples that were prepared and measured alike, and so share
        an offset. By default `"study"`, if it is there; otherwise each kind is one study. Not for `"celligner"`.
    seed
        Seed of the published method. The default's result is the same for every seed, and every order of the samples.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obsm["X_cpca"]`
        Each sample's scores.
    `varm["cPCs"]`
        The loadings.
    `uns["cpca"]["eigenvalues"]`
        At least ten eigenvalues, highest first.

    Examples
    --------
    %(simulated_example)s
    >>> oa.tl.cpca(mdata)
    >>> mdata["rna"].varm["cPCs"].shape
    (2000, 4)
    """
    expression = Expression(Cohort(data, batch_key, tumor_label, copy=copy), modality)
    fit_cpca(expression, flavor=flavor, n_comps=n_comps, groupby=groupby, study_key=study_key, seed=seed)
    return expression.cohort.result


def fit_cpca(
    expression: Expression,
    *,
    flavor: Flavor,
    n_comps: int,
    groupby: str | None,
    study_key: str | None = None,
    seed: int,
    keep: bool = True,
) -> Surveyed | np.ndarray:
    """Run :func:`cpca` on checked expression, and return what the next step needs. Only with `keep` is it stored."""
    check_flavor(flavor)
    check_count("n_comps", n_comps)
    if n_comps > (most := min(MOST_COMPS, len(expression.genes) // 2)):
        raise ValueError(f"`n_comps` can be at most {most} here, not {n_comps}. The paper uses {N_COMPS}.")
    found: Any
    if flavor is None:
        survey, studies = expression.survey(study_key, groupby)
        normal, needs = find_normal_cells(survey, n_comps), []
        found, values = Surveyed(survey, studies, normal), normal.eigenvalues
        vectors, scored = np.ascontiguousarray(directions(normal.slopes).T), survey.scaled.subset(columns=survey.genes)
        axes = normal.axes
    else:
        column = cluster_column(expression, groupby, seed)
        tumors, models = (expression.clustered(mask, column) for mask in (expression.is_tumor, ~expression.is_tumor))
        values, vectors = contrastive_pca(tumors, models, n_comps, seed=seed)
        found = axes = vectors = np.ascontiguousarray(vectors, dtype=expression.rows.dtype)
        scored, needs = expression.rows, [] if groupby else [column]
    if keep:
        expression.store(
            keys.CPCA,
            {"flavor": flavor, "n_comps": n_comps, "groupby": groupby, "study_key": study_key, "seed": seed},
            {"eigenvalues": values},
            needs=needs,
            embeddings={keys.X_CPCA: scored.stack(times, axes)},
            varm={keys.CPCS: vectors},
        )
    return found
