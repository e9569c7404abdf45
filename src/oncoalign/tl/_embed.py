"""The joint map and its clusters."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.alignment.breadth import directions
from oncoalign._core.linalg import clusters
from oncoalign._core.linalg.neighbors import as_sparse, neighbor_graph, top_k
from oncoalign._core.linalg.pca import pca
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression
from oncoalign._data.storable import text_index
from oncoalign._data.store import claim, store
from oncoalign._data.trust import has_space
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.verdict_limits import CLOSE_MATCH
from oncoalign.tl._cluster import N_NEIGHBORS, N_PCS, RESOLUTION, check_clustering

#: On the map a model is also drawn to its most similar tumors, if they are a close match.
N_LINKS = 3


@documented
def umap(
    data: Data,
    *,
    aligned: bool = True,
    n_neighbors: int = 10,
    min_dist: float = 0.5,
    seed: int = 0,
    alignment: str = keys.ALIGNED,
    key_added: str | None = None,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Lay out tumors and models together in two dimensions, with the paper's settings.

    After the default alignment a model is also drawn to the three tumors that it matches best, if it matches them
    well. That serves only the picture, and is not in the stored graph.

    Parameters
    ----------
    %(data)s
    aligned
        `False` lays out the uncorrected expression, for the picture before alignment.
    n_neighbors, min_dist
        UMAP's parameters.
    %(seed)s
    %(alignment)s
    key_added
        The map's key in `obsm`. scanpy then finds its graph with `neighbors_key="<key_added>_neighbors"`.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obsm["X_umap"]`
        The map of `obsm["X_aligned"]`. A sample without expression has NaN.
    `obsp["distances"]`, `obsp["connectivities"]`, `uns["neighbors"]` of the modality
        Its neighbour graph, as scanpy stores one.
    `obsm["X_umap_unaligned"]`, `obsm["X_unaligned"]`
        With `aligned=False`: the map, and the principal components that it was made from.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.umap(mdata)
    >>> mdata.obsm["X_umap"].shape
    (750, 2)
    """
    from oncoalign._core.linalg.umap import fuzzy_graph
    from oncoalign._core.linalg.umap import umap as lay_out

    check_count("n_neighbors", n_neighbors, 2)
    if not 0 <= min_dist <= 1:
        raise ValueError(f"`min_dist` must lie between 0 and 1, not {min_dist!r}.")
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    usual, name = (keys.UMAP, keys.X_UMAP) if aligned else (keys.UMAP_UNALIGNED, keys.X_UMAP_UNALIGNED)
    key = usual if key_added is None else key_added
    name = name if key == usual else key
    space, record, *graphs = (
        keys.beside(key, usual, n) for n in (keys.X_UNALIGNED, "neighbors", "distances", "connectivities")
    )
    slots = {"obsm": [name], "obsp": graphs, "uns": [record]} if aligned else {"obsm": [name, space]}
    step = claim(cohort, key, umap, locals(), **slots)
    if aligned:
        space = keys.embedding(alignment)
        points = _for_neighbors(cohort, alignment).loc[cohort.modality(modality).obs_names].to_numpy()
    else:
        points = pca(Expression(cohort, modality).rows, N_PCS, n_iter=1, seed=seed).scores
    indices, distances = neighbor_graph(points, n_neighbors, seed=seed)
    graph = fuzzy_graph(indices, distances)
    in_space = aligned and has_space(cohort.data.uns.get(alignment, {}))
    drawn = graph.maximum(_links(cohort, space, cohort.modality(modality).obs_names)) if in_space else graph
    layout = lay_out(points, drawn, min_dist=min_dist, seed=seed)
    params = {"n_neighbors": n_neighbors, "min_dist": min_dist, "seed": seed}
    save = partial(
        store, cohort, step, params=params | {"alignment": alignment if aligned else None}, modality=modality
    )
    if not aligned:
        save(reads=[modality], embeddings={name: layout, space: points})
        return cohort.result
    # scanpy counts a sample among its own neighbours, but leaves it out of the matrix.
    others = np.argsort(indices == np.arange(len(points))[:, None], axis=1, kind="stable")[:, :-1]
    nearest = as_sparse(np.take_along_axis(indices, others, 1), len(points), np.take_along_axis(distances, others, 1))
    metric = "cosine" if in_space else "euclidean"
    settings = {"n_neighbors": indices.shape[1], "method": "umap", "metric": metric, "use_rep": space}
    save(
        needs=cohort.steps.writers("obsm", space),
        embeddings={name: layout},
        graphs={graphs[0]: sparse.csr_matrix(nearest), graphs[1]: sparse.csr_matrix(graph, dtype=np.float32)},
        uns={record: {"distances_key": graphs[0], "connectivities_key": graphs[1], "params": settings}},
    )
    return cohort.result


@documented
def leiden(
    data: Data,
    *,
    n_neighbors: int = N_NEIGHBORS,
    resolution: float = RESOLUTION,
    backend: clusters.Backend = "igraph",
    seed: int = 0,
    alignment: str = keys.ALIGNED,
    key_added: str = keys.LEIDEN,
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
    %(alignment)s
    %(key_added)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obs["leiden"]`
        The clusters, numbered from the largest.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.leiden(mdata)
    >>> mdata.obs["leiden"].value_counts().index[0]
    '0'
    """
    check_clustering(n_neighbors, resolution, backend)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    step = claim(cohort, key_added, leiden, locals(), obs=[key_added])
    space = keys.embedding(alignment)
    found = joint_clusters(cohort, alignment, n_neighbors, resolution, backend, seed)
    params = {
        "n_neighbors": n_neighbors,
        "resolution": resolution,
        "backend": backend,
        "seed": seed,
        "alignment": alignment,
    }
    store(cohort, step, params=params, needs=cohort.steps.writers("obsm", space), obs={key_added: found})
    return cohort.result


def joint_clusters(
    cohort: Cohort,
    alignment: str,
    n_neighbors: int = N_NEIGHBORS,
    resolution: float = RESOLUTION,
    backend: clusters.Backend = "igraph",
    seed: int = 0,
) -> pd.Series:
    """Return the clusters of :func:`leiden`."""
    points = _for_neighbors(cohort, alignment)
    codes = clusters.cluster(points.to_numpy(), k=n_neighbors, resolution=resolution, backend=backend, seed=seed)
    return pd.Series(pd.Categorical.from_codes(codes, text_index(range(codes.max() + 1))), index=points.index)


def _links(cohort: Cohort, space: str, names: pd.Index) -> sparse.csr_array:
    """Link models to the tumors that they match. Their nearest neighbours are other models, however good the match."""
    points, is_tumor = cohort.obsm(space).loc[names].to_numpy(), names.isin(cohort.tumors)
    scores = points[~is_tumor] @ points[is_tumor].T
    best = top_k(scores, N_LINKS)
    models, places = np.nonzero(np.take_along_axis(scores, best, 1) >= CLOSE_MATCH)
    ends = np.flatnonzero(~is_tumor)[models], np.flatnonzero(is_tumor)[best[models, places]]
    links = sparse.csr_array((np.ones(len(models)), ends), shape=(len(names), len(names)))
    return links + links.T


def _for_neighbors(cohort: Cohort, alignment: str) -> pd.DataFrame:
    """Return the joint space. In the default one a short row is a noisy sample, and would be everyone's neighbour."""
    points = cohort.obsm(keys.embedding(alignment))
    in_space = has_space(cohort.data.uns.get(alignment, {}))
    return pd.DataFrame(directions(points.to_numpy()), points.index) if in_space else points
