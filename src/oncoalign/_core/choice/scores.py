"""A similarity of tumors by models in which pairs may be missing. One that was thinned stays sparse."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import row_slices

#: With a greater share of the pairs than this, a dense table is about as small, and faster.
DENSE_FROM = 0.5


class Scores:
    """The scores of tumors (rows) for models (columns). In a mean, a missing pair counts as its tumor's lowest score.

    Parameters
    ----------
    stored
        All pairs as an array, which is not written to, or the pairs that have a score as a sparse matrix.
    """

    def __init__(self, stored: np.ndarray | sparse.csr_matrix) -> None:
        self.shape: tuple[int, int] = stored.shape
        self.stored: Any = stored
        #: A score is its tumor's floor plus its excess, so a missing pair has no excess.
        self.excess: Any = stored
        self.floor = np.zeros(self.shape[0])
        self.scored = np.ones(self.shape[0], dtype=bool)
        self.values: np.ndarray = stored if isinstance(stored, np.ndarray) else stored.data
        if not isinstance(stored, np.ndarray):
            counts = np.diff(stored.indptr)
            self.scored = counts > 0
            self.floor[self.scored] = np.minimum.reduceat(stored.data, stored.indptr[:-1][self.scored])
            excess = stored.data - np.repeat(self.floor.astype(stored.dtype), counts)
            self.excess = sparse.csr_array((excess, stored.indices, stored.indptr), shape=self.shape)
            if stored.nnz > DENSE_FROM * self.shape[0] * self.shape[1]:
                self.excess = self.excess.toarray()

    def means(self, rows: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """Average the masked `rows` in their `groups`, numbered from 0. By default they are one group."""
        positions = np.flatnonzero(rows)
        groups = np.zeros(len(positions), dtype=int) if groups is None else groups
        sizes = np.bincount(groups)
        totals = np.zeros((len(sizes), self.shape[1]))
        for part in row_slices(len(positions), 8 * self.excess.size // max(self.shape[0], 1)):
            member = groups[part]
            adding = sparse.csr_array(
                (np.ones(len(member)), (member, np.arange(len(member)))), shape=(len(sizes), len(member))
            )
            totals += adding @ self.excess[positions[part]]
        return (totals + np.bincount(groups, self.floor[positions])[:, None]) / sizes[:, None]

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """Count each model's pairs with the masked rows."""
        if isinstance(self.stored, np.ndarray):
            return np.full(self.shape[1], rows.sum())
        return np.bincount(self.stored[rows].indices, minlength=self.shape[1])

    def summing(self, rows: np.ndarray, columns: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function that adds up these rows by weights, to within a constant that all columns share."""
        block = self.excess[rows][:, columns]
        centred = block if sparse.issparse(block) else block - block.mean()  # keeps the digits that tell models apart
        return lambda weights: weights.astype(block.dtype) @ centred

    def blocks(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield a few of the masked rows at a time: their positions, and their scores with NaN for missing pairs."""
        positions = np.flatnonzero(rows)
        for part in row_slices(len(positions), 32 * self.shape[1]):
            block = self.stored[positions[part]][:, columns]
            yield positions[part], block if isinstance(block, np.ndarray) else with_nan(block)


class Products:
    """The same, for scores that are the products of two sets of points. All are known, and none is stored."""

    def __init__(self, tumors: np.ndarray, models: np.ndarray) -> None:
        self.scored, self.placed = (~np.isnan(points[:, 0]) for points in (tumors, models))
        self.tumors, self.models = tumors, np.nan_to_num(models)
        self.floor = np.zeros(len(tumors))
        few = (
            points[kept][:: 1 + kept.sum() // 500] for points, kept in ((tumors, self.scored), (models, self.placed))
        )
        self.values = np.inner(*few)

    def means(self, rows: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """See :meth:`Scores.means`."""
        return Scores(self.tumors).means(rows, groups) @ self.models.T

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """See :meth:`Scores.counts`."""
        return self.placed * rows.sum()

    def summing(self, rows: np.ndarray, columns: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """See :meth:`Scores.summing`."""
        tumors, models = self.tumors[rows], self.models[columns]
        return lambda weights: weights.astype(tumors.dtype) @ tumors @ models.T

    def blocks(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """See :meth:`Scores.blocks`."""
        positions, models = np.flatnonzero(rows), self.models[columns]
        for part in row_slices(len(positions), 32 * len(columns)):
            yield positions[part], np.where(self.placed[columns], self.tumors[positions[part]] @ models.T, np.nan)


def with_nan(block: sparse.csr_matrix) -> np.ndarray:
    """Make stored pairs dense, with NaN for the others."""
    scores = np.full(block.shape, np.nan, dtype=np.result_type(block.dtype, np.float32))
    scores[np.repeat(np.arange(block.shape[0], dtype=np.int32), np.diff(block.indptr)), block.indices] = block.data
    return scores
