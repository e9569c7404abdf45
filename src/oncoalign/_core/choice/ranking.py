"""How sure a ranking of models is, and picking a few models that complement each other."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import row_slices

#: A model can cover only the tumors that count it among this best share of their models.
BEST_SHARE, FEWEST_BEST = 0.05, 3
#: A pick must cover this share of the tumors anew, and this many, so that no model is there for an outlier.
LEAST_SHARE, FEWEST_NEW = 0.02, 3


def among_best(scores: np.ndarray) -> np.ndarray:
    """Mark each row's best few scores. A missing pair is never among them."""
    n_best = min(scores.shape[1], max(FEWEST_BEST, round(BEST_SHARE * scores.shape[1])))
    return scores >= np.partition(np.where(np.isnan(scores), -np.inf, scores), -n_best, axis=1)[:, [-n_best]]


def bootstrap_ranks(
    summed: Callable[[np.ndarray], np.ndarray], shape: tuple[int, int], error: float, n_boot: int, seed: int
) -> np.ndarray:
    """Return the ends of the 95% interval of each column's rank, if the rows are resampled and the columns remeasured.

    `summed` adds up the rows of a table of this `shape` by weights. A new measurement moves a column's mean by a
    normal `error`.
    """
    rng, (n, n_columns) = np.random.default_rng(seed), shape
    ranks = np.empty((n_boot, n_columns), dtype=np.int32)
    for part in row_slices(n_boot, 8 * n):
        draws = rng.integers(n, size=(len(ranks[part]), n))
        counts = np.bincount((draws + n * np.arange(len(draws))[:, None]).ravel(), minlength=draws.size)
        totals = summed(counts.reshape(draws.shape))
        totals += n * error * rng.standard_normal(totals.shape, dtype=np.float32)
        np.put_along_axis(ranks[part], np.argsort(-totals, axis=1), np.arange(1, n_columns + 1), axis=1)
    return np.sort(ranks, axis=0)[np.rint(np.array([0.025, 0.975]) * (n_boot - 1)).astype(int)]


def greedy_panel(
    covers: sparse.csr_array, families: np.ndarray, merit: Callable[[np.ndarray], np.ndarray]
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield columns, one of a family at most, each with a mask of the rows that it is the first to cover.

    Each covers the most rows that are left, until that is too few. Of equals, the one is taken whose `merit` for the
    rows that are left is greatest.
    """
    n = covers.shape[0]
    fewest = max(LEAST_SHARE * n, min(FEWEST_NEW, n / 10), 1)  # among ten tumors or fewer, each counts
    available, uncovered = np.ones(covers.shape[1], dtype=bool), np.ones(n, dtype=bool)
    while (gains := uncovered.astype(np.int32) @ covers * available).max() >= fewest:
        tied = np.flatnonzero(gains == gains.max())
        left = uncovered & (covers[:, tied].sum(axis=1) > 0)
        pick = int(tied[merit(left)[tied].argmax()])
        new = uncovered & covers[:, [pick]].toarray().ravel()
        yield pick, new
        available &= families != families[pick]
        uncovered &= ~new
