"""UMAP (McInnes, Healy and Melville 2018) of a neighbour graph.

umap-learn gives the same kind of map, but on a fresh install its import alone compiles for half a minute.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import curve_fit

from oncoalign._core.linalg.neighbors import as_sparse
from oncoalign._utils.compiled import kernel

NEGATIVE_SAMPLES = 5
#: Forces are looked up by the leading bits of the squared distance, which fix it to 1%. A power is ten times slower.
DROPPED_BITS, NO_SIGN = 17, 2**31 - 1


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


def _forces(min_dist: float) -> np.ndarray:
    """Tabulate the pull along an edge and the push from a stranger, for each squared distance in single precision."""
    x = np.linspace(0, 3, 300)
    (a, b), _ = curve_fit(lambda x, a, b: 1 / (1 + a * x ** (2 * b)), x, np.minimum(np.exp(min_dist - x), 1))
    middles = (2 * np.arange(2 ** (31 - DROPPED_BITS), dtype=np.int32) + 1) << (DROPPED_BITS - 1)
    square = np.clip(middles, *np.array([1e-12, 1e12], np.float32).view(np.int32)).view(np.float32).astype(np.float64)
    power = a * square**b
    return (2 * b * np.array([-power / square, 1 / (0.001 + square)]) / (1 + power)).astype(np.float32)


@kernel(fastmath=True, nogil=True)
def _epoch(
    layout: np.ndarray, heads: np.ndarray, tails: np.ndarray, strangers: np.ndarray, forces: np.ndarray, rate: float
) -> None:
    """Pull the ends of each edge together, and push its head away from some random points."""
    limit, step = np.float32(4), np.float32(rate)
    for turn in range(len(strangers) + 1):  # the outer loop, so that one move seldom waits for the one before
        others, table = (tails, forces[0]) if turn == 0 else (strangers[turn - 1], forces[1])
        for edge in range(len(heads)):
            i, j = heads[edge], others[edge]
            dx, dy = layout[i, 0] - layout[j, 0], layout[i, 1] - layout[j, 1]
            force = table[(np.float32(dx * dx + dy * dy).view(np.uint32) & NO_SIGN) >> DROPPED_BITS]
            dx, dy = step * min(max(force * dx, -limit), limit), step * min(max(force * dy, -limit), limit)
            layout[i, 0] += dx
            layout[i, 1] += dy
            if turn == 0:
                layout[j, 0] -= dx
                layout[j, 1] -= dy


def umap(points: np.ndarray, graph: sparse.csr_array, *, min_dist: float, seed: int = 0) -> np.ndarray:
    """Lay out principal components in two dimensions, starting from the first two. `graph` is their fuzzy graph."""
    n, rng, edges = len(points), np.random.default_rng(seed), graph.tocoo()
    layout = np.array(points[:, :2], dtype=np.float64, order="C")
    layout = 10 * (layout - layout.min(axis=0)) / np.ptp(layout, axis=0) + rng.normal(scale=1e-4, size=(n, 2))
    layout, forces, order = layout.astype(np.float32), _forces(min_dist), rng.permutation(edges.nnz)
    heads, tails, weights = edges.row[order].astype(np.uint32), edges.col[order].astype(np.uint32), edges.data[order]
    n_epochs, visits = 500 if n <= 10_000 else 200, np.zeros(edges.nnz)
    pool = rng.integers(n, size=(NEGATIVE_SAMPLES + 1) * edges.nnz + n_epochs, dtype=np.uint32)
    for epoch, start in enumerate(rng.permutation(edges.nnz + n_epochs)[:n_epochs]):
        before, visits = visits, np.floor((epoch + 1) * weights)
        due = np.flatnonzero(visits > before)
        strangers = pool[start : start + NEGATIVE_SAMPLES * len(due)].reshape(NEGATIVE_SAMPLES, -1)
        _epoch(layout, heads[due], tails[due], strangers, forces, 1 - epoch / n_epochs)
    return layout
