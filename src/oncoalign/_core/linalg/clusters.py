"""Leiden clusters of a shared-nearest-neighbour graph, weighted and pruned as in Seurat."""

import random
from itertools import chain
from typing import Literal

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import join, row_slices
from oncoalign._core.arrays.threads import in_threads
from oncoalign._core.linalg.neighbors import as_sparse, neighbor_graph

Backend = Literal["igraph", "leidenalg"]

PRUNE_BELOW = 1 / 15
#: A resolution that leaves a larger share of the samples alone is too high for their number.
MOST_SINGLETONS = 0.1


def shared_neighbor_graph(points: np.ndarray, k: int, *, seed: int = 0) -> sparse.coo_array:
    """Weight each pair by the Jaccard index of their `k` nearest neighbours. Returns the strict upper triangle."""
    indices, _ = neighbor_graph(points, k, seed=seed)
    neighbors = as_sparse(indices, len(points))
    owners = neighbors.T.tocsr()

    def edges(part: slice) -> tuple[np.ndarray, ...]:
        shared = (neighbors[part] @ owners).tocoo()
        rows, weights = shared.row + part.start, shared.data.astype(np.float64) / (2 * indices.shape[1] - shared.data)
        keep = (rows < shared.col) & (weights >= PRUNE_BELOW)
        return weights[keep], rows[keep], shared.col[keep]

    weights, *ends = join(list(in_threads(edges, row_slices(len(points), 32 * k**2))))
    return sparse.coo_array((weights, tuple(ends)), shape=neighbors.shape)


def leiden(graph: sparse.coo_array, resolution: float, *, backend: Backend = "igraph", seed: int = 0) -> np.ndarray:
    """Maximise modularity on an upper-triangular graph, and return each node's community."""
    import igraph

    edges = chain.from_iterable(
        zip(graph.row[part].tolist(), graph.col[part].tolist(), strict=True) for part in row_slices(graph.nnz, 100)
    )
    network, weights = igraph.Graph(n=graph.shape[0], edges=edges), graph.data.tolist()
    if backend == "leidenalg":
        import leidenalg

        method = leidenalg.RBConfigurationVertexPartition
        found = leidenalg.find_partition(network, method, weights=weights, resolution_parameter=resolution, seed=seed)
        return np.asarray(found.membership)
    igraph.set_random_number_generator(random.Random(seed))
    try:
        found = network.community_leiden("modularity", weights=weights, resolution=resolution, n_iterations=2)
    finally:
        igraph.set_random_number_generator(random)
    return np.asarray(found.membership)


def cluster(points: np.ndarray, *, k: int, resolution: float, backend: Backend = "igraph", seed: int = 0) -> np.ndarray:
    """Return each point's cluster, numbered from the largest.

    In a small set a high resolution leaves most samples alone, so it is halved until few are. Those few join the
    cluster that they are best connected to.
    """
    if len(points) <= k or not points.size:
        return np.zeros(len(points), dtype=np.intp)
    graph = shared_neighbor_graph(points, k, seed=seed)
    while True:
        labels = leiden(graph, resolution, backend=backend, seed=seed)
        sizes = np.bincount(labels)
        alone = sizes[labels] == 1
        if alone.mean() <= MOST_SINGLETONS or resolution < 0.1:
            break
        resolution /= 2
    if alone.any():
        links = ((graph + graph.T).tocsr()[alone] @ as_sparse(labels[:, None], len(sizes))).toarray()
        labels[alone] = np.where(sizes > 1, links / sizes, -1).argmax(axis=1)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
