"""The joint map and its clusters."""

import pandas as pd

from oncoalign._core.linalg import clusters
from oncoalign._core.linalg.pca import pca
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression
from oncoalign._data.storable import text_index
from oncoalign._data.store import store
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign.tl._cluster import N_NEIGHBORS, N_PCS, RESOLUTION, check_clustering


@documented
def umap(
    data: Data,
    *,
    aligned: bool = True,
    n_neighbors: int = 10,
    min_dist: float = 0.5,
    seed: int = 0,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Lay out tumors and models together in two dimensions, with the paper's settings.

    Parameters
    ----------
    %(data)s
    aligned
        `False` lays out the uncorrected expression, for the picture before alignment.
    n_neighbors, min_dist
        UMAP's parameters.
    %(seed)s
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obsm["X_umap"]`
        The map of `obsm["X_aligned"]`. A sample without expression has NaN.
    `obsm["X_umap_unaligned"]`, `obsm["X_unaligned"]`
        With `aligned=False`: the map, and the principal components that it was made from.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate()
    >>> oa.tl.align(mdata)
    >>> oa.tl.umap(mdata)
    >>> mdata.obsm["X_umap"].shape
    (750, 2)
    """
    from oncoalign._core.linalg.umap import umap as lay_out

    check_count("n_neighbors", n_neighbors, 2)
    if not 0 <= min_dist <= 1:
        raise ValueError(f"`min_dist` must lie between 0 and 1, not {min_dist!r}.")
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    if aligned:
        points = cohort.obsm(keys.X_ALIGNED).loc[cohort.modality(modality).obs_names].to_numpy()
        key, name, embeddings = keys.UMAP, keys.X_UMAP, {}
    else:
        points = pca(Expression(cohort, modality).rows, N_PCS, seed=seed).scores
        key, name, embeddings = keys.UMAP_UNALIGNED, keys.X_UMAP_UNALIGNED, {keys.X_UNALIGNED: points}
    embeddings[name] = lay_out(points, n_neighbors=n_neighbors, min_dist=min_dist, seed=seed)
    params = {"n_neighbors": n_neighbors, "min_dist": min_dist, "seed": seed}
    store(cohort, key, params=params, needs=[keys.ALIGNED] * aligned, modality=modality, embeddings=embeddings)
    return cohort.result


@documented
def leiden(
    data: Data,
    *,
    n_neighbors: int = N_NEIGHBORS,
    resolution: float = RESOLUTION,
    backend: clusters.Backend = "igraph",
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Cluster tumors and models together, on the shared-neighbour graph of `obsm["X_aligned"]`.

    Parameters
    ----------
    %(data)s
    n_neighbors, resolution, backend
        As in :func:`cluster_kinds`; the defaults are the paper's.
    %(seed)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obs["leiden"]`
        The clusters, numbered from the largest.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate()
    >>> oa.tl.align(mdata)
    >>> oa.tl.leiden(mdata)
    >>> mdata.obs["leiden"].value_counts().index[0]
    '0'
    """
    check_clustering(n_neighbors, resolution, backend)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    points = cohort.obsm(keys.X_ALIGNED)
    codes = clusters.cluster(points.to_numpy(), k=n_neighbors, resolution=resolution, backend=backend, seed=seed)
    found = pd.Series(pd.Categorical.from_codes(codes, text_index(range(codes.max() + 1))), index=points.index)
    params = {"n_neighbors": n_neighbors, "resolution": resolution, "backend": backend, "seed": seed}
    store(cohort, keys.LEIDEN, params=params, needs=[keys.ALIGNED], obs={keys.LEIDEN: found})
    return cohort.result
