"""Mutual nearest neighbour correction (Haghverdi et al. 2018), as Celligner changed it."""

from typing import Any

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import Rows, row_slices
from oncoalign._core.linalg.distances import squared_distances
from oncoalign._core.linalg.neighbors import as_sparse, nearest, top_k
from oncoalign._core.linalg.pca import less_low_rank, times, weighted_sums

#: The tricube bandwidth, in distances to the middle neighbour.
BANDWIDTH = 3


def mutual_pairs(closeness: np.ndarray, k_rows: int, k_columns: int) -> sparse.csr_array:
    """Mark each pair whose row is among its column's `k_rows` closest, and whose column among its row's `k_columns`."""
    n_rows, n_columns = closeness.shape
    by_row = as_sparse(top_k(closeness, k_columns), n_columns)
    by_column = as_sparse(top_k(np.ascontiguousarray(closeness.T), k_rows), n_rows)
    pairs = sparse.csr_array(by_row.multiply(by_column.T))
    if not pairs.nnz:  # the closest pair is mutual, unless ties hide it
        raise ValueError("There are no mutual pairs, as samples are tied. Drop copies of samples, or raise both k.")
    return pairs


def tricube_weights(points: np.ndarray, anchors: np.ndarray, k: int) -> sparse.csr_array:
    """Weight each point's `k` nearest anchors by :math:`(1 - (d / h)^3)^3`, with `h` set by the middle one."""
    indices, distances = nearest(points, anchors, k)
    middle = distances[:, [(distances.shape[1] - 1) // 2]]
    weights = (1 - np.minimum(distances / np.maximum(BANDWIDTH * middle, 1e-8), 1) ** 3) ** 3
    return as_sparse(indices, len(anchors), weights / weights.sum(axis=1, keepdims=True))


def _residuals(block: np.ndarray, removed: np.ndarray, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores = times(block, removed)
    return block.take(genes, axis=1) - scores @ removed[genes].T, scores


def correct(
    rows: Rows,
    moving: np.ndarray,
    fixed: np.ndarray,
    *,
    removed: np.ndarray,
    genes: np.ndarray,
    k_moving: int,
    k_fixed: int,
) -> tuple[Any, sparse.csr_array]:
    """Take some directions out of all samples, then move one set onto another.

    Pairs are found by Euclidean distance on `genes`. Both sets are flattened along the mean difference of the pairs.
    Each moving sample then gains the tricube-weighted mean of the differences of its nearest paired samples.

    Every step is linear, so the result is one sparse mixture of the input's rows, less a low-rank term.

    Parameters
    ----------
    moving, fixed
        Row numbers of the two sets.
    removed
        Orthonormal directions, genes by components.
    k_moving, k_fixed
        How many neighbours are sought in each set. `k_fixed` is also the number smoothed over.

    Returns
    -------
    The corrected matrix, and the pairs, as moving by fixed samples.
    """
    n = len(rows)
    removed = removed.astype(rows.dtype)
    selected, scores = rows.stack(_residuals, removed, genes)
    selected -= selected.mean(axis=0)
    points = selected[moving]
    squares = squared_distances(points, selected[fixed])
    pairs = mutual_pairs(np.negative(squares, out=squares), k_moving, k_fixed)
    del squares  # tumors by models, and the corrected matrix is still to come
    paired = np.flatnonzero(np.diff(pairs.indptr))
    means = sparse.diags_array(1 / pairs[paired].sum(axis=1, dtype=np.float64)) @ pairs[paired]
    differences = means @ as_sparse(fixed[:, None], n) - as_sparse(moving[paired, None], n)

    mean_vector = rows.sum(weighted_sums, per_row=[differences.sum(axis=0)[:, None] / len(paired)])[0]
    mean_vector -= removed @ (mean_vector @ removed)
    direction = (mean_vector / (np.linalg.norm(mean_vector) or 1)).astype(rows.dtype)
    along = rows.stack(times, direction[:, None])[:, 0].astype(np.float64)
    for side in (moving, fixed):
        along[side] -= along[side].mean()
    for part in row_slices(*points.shape):
        points[part] -= np.outer(along[moving[part]].astype(rows.dtype), direction[genes])

    smoothing = as_sparse(moving[:, None], n).T @ tricube_weights(points, points[paired], k_fixed)
    mixture = sparse.csr_array(sparse.eye_array(n) + smoothing @ differences)
    flattening = np.zeros(n)
    flattening[moving] = (mixture @ along)[moving]  # the fixed set itself is returned unflattened
    low_rank = np.column_stack([mixture @ scores, flattening]).astype(rows.dtype)
    matrix = rows.mix(mixture).transform(less_low_rank, np.vstack([removed.T, direction]), per_row=[low_rank])
    return matrix, pairs
