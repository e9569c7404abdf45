"""Rank models by their scores for a set of tumors, and pick a few that complement each other."""

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import row_slices

#: A model can cover only the tumors that count it among this best share of their models.
BEST_SHARE, FEWEST_BEST = 0.05, 3


def fill_gaps(scores: np.ndarray) -> np.ndarray:
    """Count a missing pair as its tumor's lowest score. Every tumor must have one."""
    if not (gaps := np.isnan(scores)).any():
        return scores
    return np.where(gaps, np.nanmin(scores, axis=1, keepdims=True), scores)


def mean_scores(scores: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Average the masked `rows` in their `groups`, numbered from 0. The scores are copied only if they have gaps."""
    sizes = np.bincount(groups)
    weights = (1 / sizes[groups]).astype(scores.dtype)
    averaging = sparse.csr_array((weights, (groups, np.flatnonzero(rows))), shape=(len(sizes), len(scores)))
    means = averaging @ scores
    return averaging[:, rows] @ fill_gaps(scores[rows]) if np.isnan(means).any() else means


def among_best(scores: np.ndarray) -> np.ndarray:
    """Mark each row's best few scores. A missing pair is never among them."""
    n_best = min(scores.shape[1], max(FEWEST_BEST, round(BEST_SHARE * scores.shape[1])))
    return scores >= np.partition(fill_gaps(scores), -n_best, axis=1)[:, [-n_best]]


def bootstrap_ranks(scores: np.ndarray, error: float, n_boot: int, seed: int) -> np.ndarray:
    """Return the ends of the 95% interval of each column's rank, if the rows are resampled and the columns remeasured.

    A new measurement moves a column's mean by a normal `error`.
    """
    rng, n = np.random.default_rng(seed), len(scores)
    centred = scores - scores.mean()  # keeps the digits that tell close models apart
    ranks = np.empty((n_boot, scores.shape[1]), dtype=np.int32)
    for part in row_slices(n_boot, 8 * n):
        draws = rng.integers(n, size=(len(ranks[part]), n))
        counts = np.bincount((draws + n * np.arange(len(draws))[:, None]).ravel(), minlength=draws.size)
        totals = counts.reshape(draws.shape).astype(scores.dtype) @ centred
        totals += n * error * rng.standard_normal(totals.shape, dtype=np.float32)
        np.put_along_axis(ranks[part], np.argsort(-totals, axis=1), np.arange(1, scores.shape[1] + 1), axis=1)
    return np.quantile(ranks, [0.025, 0.975], axis=0, method="nearest")


def greedy_panel(scores: np.ndarray, covers: np.ndarray, families: np.ndarray, k: int) -> list[int]:
    """Pick up to `k` columns, one of a family at most, each covering the most rows that are not yet covered.

    Among equals, the pick is the one that most raises the rows' best scores.
    """
    chosen: list[int] = []
    available = np.ones(scores.shape[1], dtype=bool)
    uncovered = np.ones(len(scores), dtype=bool)
    gains = covers.sum(axis=0)
    best = scores.min(axis=1)
    while len(chosen) < k and available.any():
        tied = np.flatnonzero(available & (gains == gains[available].max()))
        totals = np.maximum(scores.take(tied, axis=1), best[:, None]).sum(axis=0, dtype=np.float64)
        pick = int(tied[totals.argmax()])
        chosen.append(pick)
        available &= families != families[pick]
        gains -= covers[uncovered & covers[:, pick]].sum(axis=0)
        uncovered &= ~covers[:, pick]
        best = np.maximum(best, scores[:, pick])
    return chosen
