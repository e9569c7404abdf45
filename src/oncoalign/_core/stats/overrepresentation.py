"""Over-representation of gene sets in many gene lists at once."""

import numpy as np
from scipy.special import gammaln

from oncoalign._core.arrays.blocks import row_slices


def upper_tails(overlaps: np.ndarray, set_sizes: np.ndarray, list_sizes: np.ndarray, population: int) -> np.ndarray:
    """Return the hypergeometric chance of at least each overlap, for lists (rows) by sets (columns).

    Lists of one size share a table of tails, with a row for each distinct size of set.
    """
    log_factorials = gammaln(np.arange(population + 1) + 1)

    def log_choose(n: np.ndarray | int, k: np.ndarray | int) -> np.ndarray:
        inside = np.clip(k, 0, n)
        return np.where(inside == k, log_factorials[n] - log_factorials[inside] - log_factorials[n - inside], -np.inf)

    sizes, size_of = np.unique(set_sizes, return_inverse=True)
    tails = np.empty(overlaps.shape)
    for n in np.unique(list_sizes):
        hits = np.arange(min(n, sizes[-1]) + 1)
        ways = log_choose(sizes[:, None], hits) + log_choose(population - sizes[:, None], n - hits)
        table = np.cumsum(np.exp(ways - log_choose(population, n))[:, ::-1], axis=1)[:, ::-1]
        tails[list_sizes == n] = table[size_of, overlaps[list_sizes == n]]
    return np.minimum(tails, 1)


def adjusted(p_values: np.ndarray, correction: str) -> np.ndarray:
    """Correct each row for its number of tests, by `"fdr"` (Benjamini and Hochberg) or `"bonferroni"`."""
    from scipy.stats import false_discovery_control

    if correction == "bonferroni":
        return np.minimum(p_values * p_values.shape[1], 1)
    result = np.empty_like(p_values)
    for part in row_slices(len(p_values), 8 * p_values.shape[1]):
        result[part] = false_discovery_control(p_values[part], axis=1).reshape(result[part].shape)
    return result
