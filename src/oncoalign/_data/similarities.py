"""A tumors-by-models block of scores, to and from its sparse form in `obsp`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.choice.scores import Products, Scores, with_nan
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._utils.checks import check_fits
from oncoalign._utils.memo import once

#: A float32 score, its column index, and the dense block that it is made from.
BYTES_PER_PAIR = 13


def to_obsp(cohort: Cohort, scores: np.ndarray, tumors: pd.Index, models: pd.Index) -> sparse.csr_matrix:
    """Place a block among all samples. NaN becomes an absent entry and a zero is kept. May share `scores`' memory."""
    rows, columns = cohort.positions(tumors), cohort.positions(models)
    if (np.diff(rows) < 0).any() or (np.diff(columns) < 0).any():
        scores = scores[np.ix_(np.argsort(rows), np.argsort(columns))]
        rows, columns = np.sort(rows), np.sort(columns)
    n = len(cohort.names)
    index_type = np.int32 if scores.size < 2**31 else np.int64
    indices = np.broadcast_to(columns.astype(index_type), scores.shape)
    counts = np.zeros(n + 1, dtype=index_type)
    if (absent := np.isnan(scores)).any():
        values, indices = scores[~absent], indices[~absent]
        counts[rows + 1] = len(columns) - absent.sum(axis=1)
    else:
        values, indices = scores.ravel(), indices.flatten()
        counts[rows + 1] = len(columns)
    return sparse.csr_matrix((values, indices, np.cumsum(counts, dtype=index_type)), shape=(n, n))


def stored_pairs(cohort: Cohort, key: str) -> sparse.csr_matrix:
    """Return the stored scores as a sparse block of all tumors by all models."""
    matrix = cohort.read("obsp", key)
    cohort.require_both()
    if not sparse.issparse(matrix):
        block = np.asarray(matrix)[np.ix_(cohort.is_tumor, ~cohort.is_tumor)]
        present = np.nonzero(~np.isnan(block))
        return sparse.csr_matrix((block[present], present), shape=block.shape)
    return sparse.csr_matrix(matrix)[cohort.is_tumor][:, ~cohort.is_tumor]


def from_obsp(cohort: Cohort, key: str) -> pd.DataFrame:
    """Return the stored scores as a new frame of all tumors by all models, with NaN for absent pairs."""
    shape = (len(cohort.tumors), len(cohort.models))
    check_fits(4 * shape[0] * shape[1], f"The table of {key!r}", "Subset the data to the samples of interest.")
    scores = _whole_block(cohort, key, shape)
    scores = with_nan(stored_pairs(cohort, key)) if scores is None else scores.copy()
    return pd.DataFrame(scores, index=cohort.tumors, columns=cohort.models, copy=False)


def row_blocks(cohort: Cohort, key: str, *, of_models: bool) -> Callable[[], Iterator[np.ndarray]]:
    """Return a function that yields the scores a few tumors or models at a time, so that thinned ones stay small."""
    whole = _whole_block(cohort, key, (len(cohort.tumors), len(cohort.models)))
    scores: Any = stored_pairs(cohort, key) if whole is None else whole
    if of_models:
        scores = scores.T.tocsr() if whole is None else scores.T
    dense = with_nan if whole is None else np.ascontiguousarray
    return lambda: (dense(scores[part]) for part in row_slices(scores.shape[0], 4 * scores.shape[1]))


def read_scores(cohort: Cohort, key: str) -> Scores | Products:
    """Return the scores for ranking, with no copy of a whole table and no dense form of a thinned one.

    The pairs that thinning dropped follow from the aligned points, where the similarity is their product.
    """
    if cohort.params(key).get("keep") and cohort.uns(key).get("in_space"):
        cohort.read("obsp", key)  # refuses a stale one
        points = np.asarray(cohort.read("obsm", keys.embedding(cohort.alignment_of(key))))
        return Products(points[cohort.is_tumor], points[~cohort.is_tumor])
    whole = _whole_block(cohort, key, (len(cohort.tumors), len(cohort.models)))
    if whole is not None and not np.isnan(once(cohort.data.obsp[key], "sum", whole.sum)):
        return Scores(whole)
    pairs = stored_pairs(cohort, key).tocoo()
    kept, dtype = ~np.isnan(pairs.data), np.result_type(pairs.dtype, np.float32)
    return Scores(sparse.csr_matrix((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), pairs.shape, dtype))


def _whole_block(cohort: Cohort, key: str, shape: tuple[int, int]) -> np.ndarray | None:
    """Read the usual case, in which every pair and nothing else is stored, without a copy."""
    matrix, models = cohort.read("obsp", key), np.flatnonzero(~cohort.is_tumor).astype(np.int32)
    if (
        sparse.issparse(matrix)
        and matrix.format == "csr"
        and matrix.dtype.kind == "f"
        and matrix.nnz > 0
        and np.array_equal(np.diff(matrix.indptr), cohort.is_tumor * shape[1])
        and once(matrix, models.tobytes(), lambda: (matrix.indices.reshape(shape) == models).all())
    ):
        return np.asarray(matrix.data).reshape(shape)
    return None
