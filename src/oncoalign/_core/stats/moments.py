"""Summaries of each column of a matrix that may hold NaN."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import PRODUCT_BYTES, Rows, row_slices

ROUND_OFF = 1e-6


class Moments(NamedTuple):
    """Each column's number of measured values, and their mean and variance (NaN if there are none)."""

    n_measured: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    #: Whether any value of the matrix lies there.
    below_zero: bool
    above_one: bool


def filled(block: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    """Replace NaN with each column's value. A block without NaN is returned itself."""
    gaps = np.isnan(block)
    return np.where(gaps, np.asarray(values, dtype=block.dtype), block) if gaps.any() else block


def power_sums(block: np.ndarray, members: sparse.csr_array | None = None) -> np.ndarray:
    """Return the column sums, of all rows or of each group (a column of `members`), then the sums of squares."""
    sums = block.sum(axis=0) if members is None else members.T @ block
    return np.vstack([sums, np.einsum("ij,ij->j", block, block)], dtype=np.float64)


def _measured_sums(block: np.ndarray) -> np.ndarray:
    known, count = block, np.full(block.shape[1], len(block))
    if np.isnan(low := block.min(initial=0)):
        known, count = filled(block, 0.0), count - np.isnan(block).sum(axis=0)
        low = known.min()
    outside = np.broadcast_to([[low < -ROUND_OFF], [known.max(initial=0) > 1 + ROUND_OFF]], (2, len(count)))
    return np.vstack([count, power_sums(known), outside])


def moments(rows: Rows) -> Moments:
    """Summarise the columns in one pass."""
    count, total, squares, below_zero, above_one = rows.sum_by_column(_measured_sums)
    divisor = np.where(count > 0, count, np.nan)
    mean = total / divisor
    with np.errstate(invalid="ignore"):  # infinite values are for the caller to refuse
        variance = np.maximum(squares / divisor - mean**2, 0)
    return Moments(count, mean, variance, bool(below_zero.any()), bool(above_one.any()))


def middle_values(rows: Rows) -> np.ndarray:
    """Return each column's two middle values, as two rows. On any monotone scale, their mean is the median."""
    middle = np.empty((2, rows.shape[1]))
    for part in row_slices(rows.shape[1], len(rows) * rows.dtype.itemsize, 2 * PRODUCT_BYTES):
        ordered = rows.subset(columns=np.arange(part.start, part.stop)).dense().T.copy()
        ordered.sort(axis=1)  # NaN goes last
        count = len(rows) - np.isnan(ordered).sum(axis=1)
        middle[:, part] = np.take_along_axis(ordered, np.column_stack([(count - 1) // 2, count // 2]), axis=1).T
    return middle


def _group_means(block: np.ndarray, members: sparse.csr_array) -> np.ndarray:
    gaps = np.isnan(block.T)
    counts = members @ ~gaps if gaps.any() else members.sum(axis=1)[:, None]
    return (members @ filled(block, 0.0).T / np.where(counts > 0, counts, np.nan)).T.astype(block.dtype)


def group_means(rows: Rows, groups: np.ndarray, columns: np.ndarray) -> Any:
    """Average each row's measured values by group, where `columns[i]` belongs to `groups[i]`. Lazy input stays lazy."""
    shape = (groups.max() + 1, rows.shape[1])
    members = sparse.csr_array((np.ones(len(groups), dtype=np.float32), (groups, columns)), shape=shape)
    return rows.transform(_group_means, members, n_columns=shape[0])
