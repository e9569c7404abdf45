"""Contrastive PCA of tumors against models."""

import numpy as np

from oncoalign._core.alignment.cpca import contrastive_pca
from oncoalign._core.linalg.pca import times
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression, Flavor, check_flavor
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign.tl._cluster import cluster_column

N_COMPS = 4
MOST_COMPS = 50


@documented
def cpca(
    data: Data,
    *,
    flavor: Flavor = None,
    n_comps: int = N_COMPS,
    groupby: str | None = None,
    seed: int = 0,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    r"""Find the directions in which tumors vary and models do not, such as their immune and stromal content.

    They are the eigenvectors of :math:`C_\mathrm{tumor} - C_\mathrm{model}` with the highest signed eigenvalues,
    where each :math:`C` is the covariance of genes within clusters. No genes-by-genes matrix is formed.

    Parameters
    ----------
    %(data)s
    flavor
        Both flavors find the same directions. They differ in what :func:`mnn_align` does with them.
    n_comps
        The number of contrastive components, at most 50.
    groupby
        An `obs` column of your own clusters. By default those of :func:`cluster_kinds`, which is run if need be.
    %(seed)s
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
    fit_cpca(expression, flavor=flavor, n_comps=n_comps, groupby=groupby, seed=seed)
    return expression.cohort.result


def fit_cpca(expression: Expression, *, flavor: Flavor, n_comps: int, groupby: str | None, seed: int) -> None:
    """Run :func:`cpca` on checked expression."""
    check_flavor(flavor)
    check_count("n_comps", n_comps)
    if n_comps > (most := min(MOST_COMPS, len(expression.genes) // 2)):
        raise ValueError(f"`n_comps` can be at most {most} here, not {n_comps}. The paper uses {N_COMPS}.")
    column = cluster_column(expression, groupby, seed)
    tumors, models = (expression.clustered(mask, column) for mask in (expression.is_tumor, ~expression.is_tumor))
    values, vectors = contrastive_pca(tumors, models, n_comps, seed=seed)
    vectors = np.ascontiguousarray(vectors, dtype=expression.rows.dtype)
    expression.store(
        keys.CPCA,
        {"flavor": flavor, "n_comps": n_comps, "groupby": groupby, "seed": seed},
        {"eigenvalues": values},
        needs=[] if groupby else [column],
        embeddings={keys.X_CPCA: expression.rows.stack(times, vectors)},
        varm={keys.CPCS: vectors},
    )
