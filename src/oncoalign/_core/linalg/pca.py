"""Principal components by randomized subspace iteration (Halko, Martinsson and Tropp 2011)."""

from typing import NamedTuple

import numpy as np

from oncoalign._core.arrays.blocks import PRODUCT_BYTES, Rows

#: Extra vectors carried along, which make the last components accurate.
OVERSAMPLING = 10


class PCA(NamedTuple):
    """Scores are `(x - mean) @ components`; `components` is genes by components."""

    scores: np.ndarray
    components: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


def orthonormal(vectors: np.ndarray, floor: float = 0.0) -> np.ndarray:
    """Return a float64 orthonormal basis of the columns, without directions that are round-off or below `floor`."""
    vectors = vectors.astype(np.float64, copy=False)
    lengths, rotation = np.linalg.eigh(vectors.T @ vectors)
    keep = lengths > max(floor**2, 1e-13 * lengths.max(initial=0))
    return vectors @ (rotation[:, keep] / np.sqrt(lengths[keep]))


def fix_signs(vectors: np.ndarray) -> np.ndarray:
    """Return the signs that make each column's largest entry positive."""
    return np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])


def weighted_sums(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Kernel for `weights.T @ X`."""
    return weights.T.astype(block.dtype) @ block


def times(block: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Kernel for `X @ vectors`."""
    return (vectors.T @ block.T).T


def less_low_rank(block: np.ndarray, scores: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Kernel for `X - scores @ directions`."""
    return block - (scores @ directions).astype(block.dtype, copy=False)


def _power(block: np.ndarray, vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return (vectors.T @ block.T - centre[:, None]) @ block


def pca(rows: Rows, n_comps: int, *, n_iter: int = 1, seed: int = 0) -> PCA:
    """Find up to `n_comps` components in `n_iter + 2` passes. The matrix is never centred or copied."""
    n = len(rows)
    start = np.random.default_rng(seed).standard_normal((n, min(n_comps + OVERSAMPLING, *rows.shape)))
    # Weights that sum to zero centre the matrix; one more column of them gives its mean.
    weights = np.column_stack([start - start.mean(axis=0), np.full(n, 1 / n)])
    sums = rows.sum(weighted_sums, per_row=[weights], block_bytes=PRODUCT_BYTES)
    mean, basis = sums[-1].astype(np.float64), orthonormal(sums[:-1].T)
    for _ in range(n_iter if n > start.shape[1] else 0):
        constants = basis.astype(rows.dtype), (mean @ basis).astype(rows.dtype)
        basis = orthonormal(rows.sum(_power, *constants, block_bytes=PRODUCT_BYTES).T)
    scores = rows.stack(times, basis.astype(rows.dtype), block_bytes=PRODUCT_BYTES) - mean @ basis
    squares, rotation = np.linalg.eigh(scores.T @ scores)
    top = np.argsort(-squares)[: min(n_comps, n - 1)]
    components = basis @ rotation[:, top]
    signs = fix_signs(components)
    return PCA(
        (scores @ (rotation[:, top] * signs)).astype(rows.dtype),
        (components * signs).astype(rows.dtype),
        mean,
        np.maximum(squares[top], 0) / max(n - 1, 1),
    )
