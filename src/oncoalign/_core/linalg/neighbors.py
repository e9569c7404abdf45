"""Nearest neighbours by blocked matrix products."""

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import join, row_slices
from oncoalign._core.arrays.threads import in_threads
from oncoalign._utils.compiled import provide_cache

#: From this many points on, pynndescent is faster than the exact search, even with the seconds that it takes to load.
APPROXIMATE_FROM = 75_000


def top_k(scores: np.ndarray, k: int) -> np.ndarray:
    """Return the columns of each row's `k` highest scores, best first. NaN is not allowed; use `-inf`."""
    n_rows, n = scores.shape
    k = min(k, n)
    depth = int(np.sqrt(n / max(k, 1)))
    columns = None
    if depth >= 4:
        # The best k lie in the k groups with the highest maxima, and a maximum costs far less than a partition.
        width = n // depth
        groups = top_k(scores[:, : depth * width].reshape(n_rows, depth, width).max(axis=1), k)
        members = (groups[:, :, None] + width * np.arange(depth)).reshape(n_rows, k * depth)
        columns = np.hstack([members, np.broadcast_to(np.arange(depth * width, n), (n_rows, n - depth * width))])
        scores = np.take_along_axis(scores, columns, axis=1)
    best = np.argpartition(scores, scores.shape[1] - k, axis=1)[:, scores.shape[1] - k :]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1), axis=1)
    return best if columns is None else np.take_along_axis(columns, best, axis=1)


def nearest(queries: np.ndarray, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row numbers of each query's `k` nearest points, nearest first, and their Euclidean distances."""
    centre = points.mean(axis=0)
    points = points - centre
    # With one more column, a product gives q.p - |p|^2 / 2, which is highest for the nearest point.
    points = np.column_stack([points, -0.5 * np.vecdot(points, points)])

    def search(part: slice) -> tuple[np.ndarray, np.ndarray]:
        block = queries[part] - centre
        closeness = np.column_stack([block, np.ones(len(block), dtype=block.dtype)]) @ points.T
        indices = top_k(closeness, k)
        squares = np.vecdot(block, block)[:, None] - 2 * np.take_along_axis(closeness, indices, axis=1)
        return indices, np.sqrt(np.maximum(squares, 0))

    return join(list(in_threads(search, row_slices(len(queries), max(points.shape) * points.itemsize))))


def neighbor_graph(points: np.ndarray, k: int, *, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Like :func:`nearest`, within one set, where a point is its own neighbour. Approximate for very many points."""
    return nearest(points, points, k) if len(points) < APPROXIMATE_FROM else approximate_graph(points, k, seed=seed)


def approximate_graph(points: np.ndarray, k: int, *, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Find each point's neighbours with pynndescent."""
    provide_cache()
    from pynndescent import NNDescent

    indices, distances = NNDescent(points, n_neighbors=max(k, 20), random_state=seed).neighbor_graph
    return indices[:, :k], distances[:, :k]


def as_sparse(indices: np.ndarray, n_columns: int, values: np.ndarray | None = None) -> sparse.csr_array:
    """Turn each row's list of columns into a sparse matrix of `values`, or of ones."""
    data = np.ones(indices.size, dtype=np.float32) if values is None else values.flatten()
    pointers = np.arange(len(indices) + 1) * indices.shape[1]
    return sparse.csr_array((data, indices.flatten(), pointers), shape=(len(indices), n_columns))
