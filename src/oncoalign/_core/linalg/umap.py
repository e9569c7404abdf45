"""UMAP (McInnes, Healy and Melville 2018) of a neighbour graph.

umap-learn gives the same kind of map, but on a fresh install its import alone compiles for half a minute.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import curve_fit

from oncoalign._core.linalg.neighbors import as_sparse, neighbor_graph
from oncoalign._utils.compiled import kernel

NEGATIVE_SAMPLES = 5


def fuzzy_graph(indices: np.ndarray, distances: np.ndarray) -> sparse.csr_array:
    """Weight each point's neighbours so that they sum to log2(k), and take the fuzzy union of both directions."""
    n, k = indices.shape
    others = indices != np.arange(n)[:, None]
    nearest = np.where(others & (distances > 0), distances, distances.max()).min(axis=1, keepdims=True)
    gaps = np.where(others, np.maximum(distances - nearest, 0), np.inf)
    low = np.maximum(1e-3 * distances.mean(axis=1, keepdims=True, dtype=np.float64), 1e-12)
    high = 1e6 * low
    for _ in range(24):
        width = np.sqrt(low * high)
        too_wide = np.exp(-gaps / width).sum(axis=1, keepdims=True) > np.log2(k)
        low, high = np.where(too_wide, low, width), np.where(too_wide, width, high)
    directed = as_sparse(indices, n, np.exp(-gaps / width))
    return sparse.csr_array(directed + directed.T - directed.multiply(directed.T))


@kernel(fastmath=True, nogil=True)
def _epoch(
    layout: np.ndarray, heads: np.ndarray, tails: np.ndarray, strangers: np.ndarray, a: float, b: float, rate: float
) -> None:
    """Pull the ends of each edge together, and push its head away from some random points."""
    for edge in range(len(heads)):
        i = heads[edge]
        for step in range(strangers.shape[1] + 1):
            j = tails[edge] if step == 0 else strangers[edge, step - 1]
            dx, dy = layout[i, 0] - layout[j, 0], layout[i, 1] - layout[j, 1]
            square = dx * dx + dy * dy
            if square == 0:
                continue
            power = a * square**b
            force = -2 * b * power / square if step == 0 else 2 * b / (0.001 + square)
            force /= 1 + power
            dx, dy = rate * min(max(force * dx, -4.0), 4.0), rate * min(max(force * dy, -4.0), 4.0)
            layout[i, 0] += dx
            layout[i, 1] += dy
            if step == 0:
                layout[j, 0] -= dx
                layout[j, 1] -= dy


def umap(
    points: np.ndarray, *, n_neighbors: int, min_dist: float, seed: int = 0, graph: sparse.csr_array | None = None
) -> np.ndarray:
    """Lay out principal components in two dimensions, starting from the first two. `graph` is their fuzzy graph."""
    n, rng = len(points), np.random.default_rng(seed)
    edges = (fuzzy_graph(*neighbor_graph(points, n_neighbors, seed=seed)) if graph is None else graph).tocoo()
    x = np.linspace(0, 3, 300)
    (a, b), _ = curve_fit(lambda x, a, b: 1 / (1 + a * x ** (2 * b)), x, np.minimum(np.exp(min_dist - x), 1))
    layout = np.array(points[:, :2], dtype=np.float64, order="C")
    layout = 10 * (layout - layout.min(axis=0)) / np.ptp(layout, axis=0) + rng.normal(scale=1e-4, size=(n, 2))
    heads, tails = edges.row.astype(np.int32), edges.col.astype(np.int32)
    n_epochs = 500 if n <= 10_000 else 200
    for epoch in range(n_epochs):
        due = np.flatnonzero(np.floor((epoch + 1) * edges.data) > np.floor(epoch * edges.data))
        strangers = rng.integers(n, size=(len(due), NEGATIVE_SAMPLES), dtype=np.int32)
        _epoch(layout, heads[due], tails[due], strangers, a, b, 1 - epoch / n_epochs)
    return layout.astype(np.float32)
