"""Pearson correlation between the rows of two matrices."""

import numpy as np

from oncoalign._core.blocks import BLOCK_BYTES, Rows


def unit_rows(block: np.ndarray) -> np.ndarray:
    """Centre each row and scale it to length one, so that products are correlations. A constant row becomes NaN."""
    centred = block - block.mean(axis=1, keepdims=True)
    norms = np.sqrt(np.vecdot(centred, centred))
    centred /= np.where(norms > 0, norms, np.nan)[:, None]
    return centred


def _correlate(block: np.ndarray, others: np.ndarray) -> np.ndarray:
    return unit_rows(block) @ others.T


def pearson(left: Rows, right: Rows) -> np.ndarray:
    """Correlate every row of `left` with every row of `right`. Only the smaller of the two is held in memory."""
    if len(left) < len(right):
        return np.ascontiguousarray(pearson(right, left).T)
    return left.stack(_correlate, right.stack(unit_rows), block_bytes=4 * BLOCK_BYTES)
