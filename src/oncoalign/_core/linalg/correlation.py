"""Pearson correlation, or the plain product, between the rows of two matrices."""

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import PRODUCT_BYTES, Rows
from oncoalign._core.linalg.neighbors import top_k


def unit_rows(block: np.ndarray) -> np.ndarray:
    """Centre each row and scale it to length one, so that products are correlations. A constant row becomes NaN."""
    centred = block - block.mean(axis=1, keepdims=True)
    norms = np.sqrt(np.vecdot(centred, centred))
    centred /= np.where(norms > 0, norms, np.nan)[:, None]
    return centred


def unit_rows_or_zero(block: np.ndarray) -> np.ndarray:
    """Like :func:`unit_rows`, but a constant row correlates with nothing."""
    unit = unit_rows(block)
    unit[np.isnan(unit[:, 0])] = 0
    return unit


def _correlate(block: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Correlate with unit rows. Those sum to zero, so the block itself needs no centred copy."""
    squares = np.vecdot(block, block)
    spreads = squares - block.sum(axis=1) ** 2 / block.shape[1]
    if (spreads <= 1e-2 * squares).any():  # the difference has lost its digits
        return unit_rows(block) @ others.T
    products = block @ others.T
    products /= np.sqrt(spreads)[:, None]
    return products


def pearson(left: Rows, right: Rows) -> np.ndarray:
    """Correlate every row of `left` with every row of `right`. Only the smaller of the two is held in memory."""
    if len(left) < len(right):
        return np.ascontiguousarray(pearson(right, left).T)
    return left.stack(_correlate, right.stack(unit_rows), block_bytes=2 * PRODUCT_BYTES)


class _Leaders:
    """For each sample held in memory, its `k` best matches in the blocks seen so far. Adding two merges them."""

    def __init__(self, scores: np.ndarray, numbers: np.ndarray, k: int) -> None:
        best = top_k(scores, k)
        self.scores, self.k = np.take_along_axis(scores, best, axis=1), k
        self.numbers = np.take_along_axis(np.broadcast_to(numbers, scores.shape), best, axis=1)

    def __add__(self, other: "_Leaders") -> "_Leaders":
        return _Leaders(np.hstack([self.scores, other.scores]), np.hstack([self.numbers, other.numbers]), self.k)


def _best(
    block: np.ndarray, numbers: np.ndarray, others: np.ndarray, k: int, correlate: bool
) -> tuple[list[_Leaders], _Leaders]:
    scores = np.nan_to_num(_correlate(block, others) if correlate else block @ others.T, nan=-2, copy=False)
    own = _Leaders(scores, np.arange(len(others), dtype=np.int32), k)
    return [own], _Leaders(np.ascontiguousarray(scores.T), numbers, k)


def best_pairs(left: Rows, right: Rows, k: int, *, correlate: bool) -> sparse.coo_array:
    """Keep the correlations, or else the products, that are among the `k` best of either of their samples."""
    if len(left) < len(right):
        return best_pairs(right, left, k, correlate=correlate).T
    per_row = [np.arange(len(left), dtype=np.int32)]
    others = right.stack(unit_rows) if correlate else right.dense()
    # With few columns it is the block of scores that must stay small.
    block_bytes = int(PRODUCT_BYTES * min(1, left.shape[1] / len(right)))
    parts, held = left.sum(_best, others, k, correlate, per_row=per_row, block_bytes=block_bytes)
    columns = np.concatenate([part.numbers for part in parts])
    from_left = np.arange(len(left))[:, None] * len(right) + columns
    from_right = held.numbers.astype(np.int64) * len(right) + np.arange(len(right))[:, None]
    pairs, first = np.unique(np.concatenate([from_left.ravel(), from_right.ravel()]), return_index=True)
    values = np.concatenate([part.scores.ravel() for part in (*parts, held)])[first]
    defined = values > -2
    return sparse.coo_array((values[defined], np.divmod(pairs[defined], len(right))), shape=(len(left), len(right)))
