"""One scale for every platform: a value becomes ten times the square of its quantile within its sample.

The square gives about the shape of log2(TPM + 1), and keeps the noisy order of silent genes from counting.
"""

import numpy as np

from oncoalign._core.arrays.blocks import row_slices

TOP = 10.0
#: The variance of every sample across its genes, ties aside.
VARIANCE = TOP**2 * 4 / 45
#: A sample's range is cut into this many steps, and values on one step are tied. Counting is far faster than sorting.
N_STEPS = 1024
#: The temporaries of this many bytes of input stay in the cache.
CACHE_BYTES = 2**18


def _quantiles(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's step, numbered through all rows, and the quantile of the middle of each step."""
    low, high = block.min(axis=1, keepdims=True), block.max(axis=1, keepdims=True)
    scaled = block - low
    scaled *= (N_STEPS - 1) / np.maximum(high - low, 1e-20)
    steps = np.rint(scaled, out=scaled).astype(np.intp)
    steps += N_STEPS * np.arange(len(block))[:, None]
    counts = np.bincount(steps.ravel(), minlength=len(block) * N_STEPS).reshape(-1, N_STEPS)
    return steps, (counts.cumsum(axis=1) - counts / 2) / block.shape[1]


def on_rank_scale(block: np.ndarray) -> np.ndarray:
    """Kernel that puts samples without gaps on the scale, in single precision."""
    result = np.empty(block.shape, dtype=np.float32)
    for part in row_slices(len(block), 4 * block.shape[1], CACHE_BYTES):
        steps, quantiles = _quantiles(block[part])
        (TOP * quantiles**2).astype(np.float32).take(steps, out=result[part], mode="clip")
    return result


def on_rank_scale_with_gaps(block: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Put samples on the scale as if all genes were there. NaN stays NaN.

    The genes that a table lacks are often the low ones, which would shift all others down. So a sample's genes share
    out among them the quantiles that their typical `levels` have among all genes.
    """
    usual = np.empty(len(levels))
    usual[np.argsort(levels, kind="stable")] = (np.arange(len(levels)) + 0.5) / len(levels)
    result = np.full(block.shape, np.nan, dtype=np.float32)
    for values, scaled in zip(block, result, strict=True):
        seen = np.flatnonzero(~np.isnan(values))
        steps, quantiles = _quantiles(values[None, seen])
        shared_out = np.interp(quantiles[0], (np.arange(len(seen)) + 0.5) / len(seen), np.sort(usual[seen]))
        scaled[seen] = (TOP * shared_out**2)[steps[0]]
    return result
