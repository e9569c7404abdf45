"""Clusters within each kind, and the genes that tell them apart."""

import numpy as np
import pandas as pd

from oncoalign._core.linalg import clusters
from oncoalign._core.linalg.pca import pca
from oncoalign._core.stats import anova
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.docstrings import documented

#: The paper's settings.
N_PCS = 70
N_NEIGHBORS = 20
RESOLUTION = 5.0
N_TOP_GENES = 1000


@documented
def cluster_kinds(
    data: Data,
    *,
    n_pcs: int = N_PCS,
    n_neighbors: int = N_NEIGHBORS,
    resolution: float = RESOLUTION,
    backend: clusters.Backend = "igraph",
    seed: int = 0,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Cluster each kind on its own: PCA, a shared-neighbour graph, then Leiden.

    The published :func:`cpca` runs this with the defaults, unless you have run it first.

    Parameters
    ----------
    %(data)s
    n_pcs
        Principal components; fewer are used for a kind with fewer samples.
    n_neighbors
        Neighbours in the graph, the sample itself included. A kind with no more samples is one cluster.
    resolution
        Leiden's resolution. For a small kind it is halved until at most a tenth of the samples are left alone.
    backend
        Which of scanpy's two Leiden libraries to use; `"igraph"` is about ten times faster.
    %(seed)s
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obs["kind_cluster"]`
        Each sample's cluster, such as `"tumor_3"`.

    Examples
    --------
    %(simulated_example)s
    >>> oa.tl.cluster_kinds(mdata, resolution=1)
    >>> mdata.obs["kind_cluster"].iloc[0].startswith("tumor_")
    True
    """
    expression = Expression(Cohort(data, batch_key, tumor_label, copy=copy), modality)
    _cluster_kinds(expression, n_pcs=n_pcs, n_neighbors=n_neighbors, resolution=resolution, backend=backend, seed=seed)
    return expression.cohort.result


def check_clustering(n_neighbors: int, resolution: float, backend: str) -> None:
    """Refuse settings that the clustering cannot use."""
    check_count("n_neighbors", n_neighbors, 2)
    check_choice("backend", backend, ("igraph", "leidenalg"))
    if not 0 < resolution < np.inf:
        raise ValueError(f"`resolution` must be a positive number, not {resolution!r}.")


def _cluster_kinds(
    expression: Expression,
    *,
    n_pcs: int = N_PCS,
    n_neighbors: int = N_NEIGHBORS,
    resolution: float = RESOLUTION,
    backend: clusters.Backend = "igraph",
    seed: int = 0,
) -> None:
    check_count("n_pcs", n_pcs)
    check_clustering(n_neighbors, resolution, backend)
    found = np.empty(len(expression.names), dtype=object)
    for kind in np.unique(expression.kind):
        mask = expression.kind == kind
        scores = pca(expression.rows.subset(mask), n_pcs, seed=seed).scores
        labels = clusters.cluster(scores, k=n_neighbors, resolution=resolution, backend=backend, seed=seed)
        found[mask] = [f"{kind}_{label}" for label in labels]
    params = {"n_pcs": n_pcs, "n_neighbors": n_neighbors, "resolution": resolution, "backend": backend, "seed": seed}
    expression.store(keys.KIND_CLUSTER, params, obs={keys.KIND_CLUSTER: pd.Series(found, index=expression.names)})


def cluster_column(expression: Expression, groupby: str | None, seed: int | None = None) -> str:
    """Return the column of clusters to use. Ours are made now, unless they were made for this data and seed."""
    if groupby is not None:
        return groupby
    last = expression.params(keys.KIND_CLUSTER)
    wanted = last if seed is None else {**last, "seed": seed}
    if wanted != last or not (
        expression.is_current(keys.KIND_CLUSTER) and expression.cohort.has_column(keys.KIND_CLUSTER)
    ):
        _cluster_kinds(expression, **wanted)
    return keys.KIND_CLUSTER


@documented
def select_genes(
    data: Data,
    *,
    n_top: int = N_TOP_GENES,
    groupby: str | None = None,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Select the genes that differ most between clusters, by limma's moderated F with a variance trend.

    The published :func:`mnn_align` finds its neighbours on these genes, and runs this unless you have run it first.

    Parameters
    ----------
    %(data)s
    n_top
        How many genes each kind adds to the union.
    groupby
        An `obs` column of your own clusters. By default those of :func:`cluster_kinds`.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `var["selected"]`
        Whether the gene is among the top of any kind.
    `varm["f_statistic"]`
        F for each gene and kind.

    Examples
    --------
    %(simulated_example)s
    >>> oa.tl.select_genes(mdata, n_top=100)
    >>> bool(100 <= mdata["rna"].var["selected"].sum() <= 200)
    True
    """
    expression = Expression(Cohort(data, batch_key, tumor_label, copy=copy), modality)
    _select_genes(expression, n_top=n_top, groupby=groupby)
    return expression.cohort.result


def _select_genes(expression: Expression, *, n_top: int = N_TOP_GENES, groupby: str | None = None) -> None:
    check_count("n_top", n_top)
    column = cluster_column(expression, groupby)
    f = {k: anova.moderated_f(expression.groups(expression.kind == k, column)[1]) for k in np.unique(expression.kind)}
    expression.store(
        keys.SELECTED,
        {"n_top": n_top, "groupby": groupby},
        needs=[] if groupby else [column],
        var={keys.SELECTED: np.any([anova.top_genes(scores, n_top) for scores in f.values()], axis=0)},
        varm={keys.F_STATISTIC: expression.by_gene(f)},
    )


def selected_genes(expression: Expression, groupby: str | None) -> np.ndarray:
    """Return the numbers of the selected genes, selecting them now unless that was done for this data."""
    if not expression.is_current(keys.SELECTED):
        last = expression.params(keys.SELECTED) or {"groupby": groupby}
        _select_genes(expression, **last)
    return np.flatnonzero(expression.adata.var[keys.SELECTED])
