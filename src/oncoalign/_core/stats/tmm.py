"""edgeR's normalization of counts: the trimmed mean of M-values (Robinson and Oshlack 2010) and log-CPM."""

from functools import partial

import numpy as np

from oncoalign._core.arrays.blocks import Rows

#: The shares of genes trimmed on each side, by log ratio and by abundance.
RATIO_TRIM, ABUNDANCE_TRIM = 0.3, 0.05

#: The kernels hold several float64 temporaries of a block, which should stay in cache together.
BLOCK_BYTES = 2**19


def tmm_factors(counts: Rows, sizes: np.ndarray) -> np.ndarray:
    """Return each sample's factor for its library size. Their geometric mean is one."""
    quartiles = counts.stack(partial(np.quantile, q=0.75, axis=1)) / sizes
    if np.median(quartiles) > 0:
        typical = np.argmin(np.abs(quartiles - quartiles.mean()))
    else:
        typical = np.argmax(counts.stack(_root_sums))
    reference = counts.subset(np.array([typical])).dense()[0].astype(float)
    seen = reference > 0
    logs = counts.subset(columns=seen).stack(_trimmed_mean, reference[seen], per_row=[sizes], block_bytes=BLOCK_BYTES)
    return np.exp2(logs - logs.mean())


def log_cpm(counts: Rows, sizes: np.ndarray, prior_count: float) -> np.ndarray:
    """Return log2 counts per million, with a prior count that is proportional to each library's size."""
    priors = prior_count * sizes / sizes.mean()
    return counts.transform(_log_scaled, per_row=[priors, 1e6 / (sizes + 2 * priors)])


def _log_scaled(block: np.ndarray, priors: np.ndarray, scales: np.ndarray) -> np.ndarray:
    result = block + priors[:, None].astype(block.dtype)
    result *= scales[:, None].astype(block.dtype)
    return np.log2(result, out=result)


def _root_sums(block: np.ndarray) -> np.ndarray:
    return np.sqrt(block).sum(axis=1)


def _trimmed_mean(block: np.ndarray, sizes: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Average each row's central log ratios to the reference, weighted by their inverse binomial variances."""
    counts = np.where(block > 0, block, np.nan).astype(float, copy=False)
    shares, reference_shares = counts / sizes[:, None], reference / reference.sum()
    ratios = np.log2(shares / reference_shares)
    n = np.count_nonzero(block, axis=1)
    kept = _central(ratios, n, RATIO_TRIM) & _central(np.log2(shares) + np.log2(reference_shares), n, ABUNDANCE_TRIM)
    variances = (1 - shares) / counts + (1 - reference_shares) / reference
    weights = np.divide(1, variances, out=np.zeros_like(variances), where=kept & (variances > 0))
    totals = weights.sum(axis=1)
    return np.vecdot(weights, np.where(kept, ratios, 0)) / np.where(totals > 0, totals, 1)


def _central(values: np.ndarray, n: np.ndarray, trim: float) -> np.ndarray:
    """Mark the values whose rank among a row's `n` numbers is not trimmed. Tied values share their mean rank."""
    first = np.floor(n * trim).astype(int)[:, None]
    last = np.maximum(n[:, None] - 1 - first, 0)
    ordered = np.sort(values, axis=1)
    low, high = np.take_along_axis(ordered, first, axis=1), np.take_along_axis(ordered, last, axis=1)

    def mean_rank(edge: np.ndarray) -> np.ndarray:
        return ((values < edge).sum(axis=1, keepdims=True) + (values <= edge).sum(axis=1, keepdims=True) - 1) / 2

    low = np.where(mean_rank(low) >= first, low, np.nextafter(low, np.inf))
    high = np.where(mean_rank(high) <= last, high, np.nextafter(high, -np.inf))
    return (values >= low) & (values <= high)
