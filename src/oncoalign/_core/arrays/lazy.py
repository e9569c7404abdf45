"""The block operations for a Dask array: each task runs the in-memory operation on one chunk of rows."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
from scipy import sparse

from oncoalign._core.arrays.blocks import BLOCK_BYTES, Kernel, Rows, add, join

#: The most that one task reads. A worker holds a few such chunks at once.
CHUNK_BYTES = 2**27


def whole_rows(matrix: da.Array) -> da.Array:
    """Rechunk so that each chunk holds whole rows and is at most `CHUNK_BYTES`."""
    most = max(1, CHUNK_BYTES // (matrix.shape[1] * matrix.dtype.itemsize))
    heights = [min(most, size - start) for size in matrix.chunks[0] for start in range(0, size, most)]
    return matrix.rechunk((tuple(heights), -1))


def bands(matrix: da.Array) -> list[slice]:
    """Group the chunks' columns so that one chunk of rows within a group is at most about `CHUNK_BYTES`."""
    most = CHUNK_BYTES // (max(matrix.chunks[0]) * matrix.dtype.itemsize)
    edges = np.cumsum([0, *matrix.chunks[1]])
    kept = [*edges[: -1 : max(1, most // max(matrix.chunks[1]))], edges[-1]]
    return [slice(int(start), int(stop)) for start, stop in pairwise(kept)]


def _narrowed(rows: Rows) -> tuple[da.Array, np.ndarray | None]:
    """Where the columns are chunked too, drop the unwanted ones before whole rows are put together."""
    if rows.columns is None or len(rows.matrix.chunks[1]) == 1 or not len(rows.columns):
        return rows.matrix, rows.columns
    wanted, order = np.unique(rows.columns, return_inverse=True)
    contiguous = wanted[-1] - wanted[0] + 1 == len(wanted)
    return rows.matrix[:, slice(wanted[0], wanted[-1] + 1) if contiguous else wanted], order


def _on_chunk(
    operation: str,
    chunk: Any,
    rows: np.ndarray,
    columns: np.ndarray | None,
    job: tuple[Kernel, Sequence[Any], int],
    per_row: Sequence[Any],
) -> Any:
    kernel, shared, block_bytes = job
    return getattr(Rows(chunk, rows, columns), operation)(kernel, *shared, per_row=per_row, block_bytes=block_bytes)


def _tasks(
    operation: str, rows: Rows, kernel: Kernel, shared: Sequence[Any], per_row: Sequence[Any], block_bytes: int
) -> list[tuple[Any, int]]:
    """Make one task for each chunk that holds any of the rows, and give its number of rows."""
    matrix, columns = _narrowed(rows)
    matrix = whole_rows(matrix)
    job = dask.delayed((kernel, tuple(shared), block_bytes), traverse=False)
    starts = np.cumsum([0, *matrix.chunks[0]])
    cuts = np.searchsorted(rows.rows, starts)
    tasks = []
    for chunk, start, first, last in zip(matrix.to_delayed()[:, 0], starts, cuts, cuts[1:], strict=False):
        if last > first:
            mine = dask.delayed([values[first:last] for values in per_row], traverse=False)
            task = dask.delayed(_on_chunk)(operation, chunk, rows.rows[first:last] - start, columns, job, mine)
            tasks.append((task, int(last - first)))
    return tasks


def _compute(*tasks: Any) -> tuple[Any, ...]:
    with warnings.catch_warnings():
        # Constants travel in the graph on purpose: scattered data would be lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        return dask.compute(*tasks)


def total(rows: Rows, kernel: Kernel, shared: Sequence[Any], per_row: Sequence[Any], block_bytes: int) -> Any:
    """Sum on the workers, in a fixed tree, so that the result does not depend on scheduling."""
    level = [task for task, _ in _tasks("sum", rows, kernel, shared, per_row, block_bytes)]
    while len(level) > 1:
        paired = [dask.delayed(add)(left, right) for left, right in zip(level[::2], level[1::2], strict=False)]
        level = paired + level[2 * len(paired) :]
    return _compute(level[0])[0]


def stack(rows: Rows, kernel: Kernel, shared: Sequence[Any], per_row: Sequence[Any], block_bytes: int) -> Any:
    """Bring each chunk's results to the client."""
    return join(_compute(*(task for task, _ in _tasks("stack", rows, kernel, shared, per_row, block_bytes))))


def transform(
    rows: Rows, kernel: Kernel, shared: Sequence[Any], per_row: Sequence[Any], n_columns: int, dtype: Any
) -> da.Array:
    """Return the kernel's results as a Dask array."""
    tasks = _tasks("stack", rows, kernel, shared, per_row, BLOCK_BYTES)
    meta = np.empty((0, 0), dtype=dtype)
    return da.concatenate([da.from_delayed(task, (n, n_columns), meta=meta) for task, n in tasks])


def _mixed_chunk(chunk: np.ndarray, own: np.ndarray, *from_others: np.ndarray) -> np.ndarray:
    result = np.hstack(from_others)
    result += own[:, None] * chunk
    return result


def mix(matrix: da.Array, weights: sparse.csr_array) -> da.Array:
    """Return `weights @ matrix`, where each row draws on itself and on a limited set of others.

    Only that set moves between workers, in bands of columns. Rechunking the whole matrix would exhaust their memory.
    """
    own = weights.diagonal()
    others = sparse.csr_array(weights - sparse.diags_array(own))
    drawn_on = np.unique(others.indices)
    others, tall = others[:, drawn_on], Rows(matrix, drawn_on).transform(np.asarray)
    tall = tall.rechunk((-1, max(1, CHUNK_BYTES // (2 * len(drawn_on) * matrix.dtype.itemsize))), method="tasks")
    chunks, columns = matrix.to_delayed()[:, 0], tall.to_delayed()[0]
    mixed = []
    for chunk, (start, stop) in zip(chunks, pairwise(np.cumsum([0, *matrix.chunks[0]])), strict=True):
        mine = dask.delayed(others[start:stop], traverse=False)
        task = dask.delayed(_mixed_chunk)(chunk, own[start:stop], *(mine @ band for band in columns))
        mixed.append(da.from_delayed(task, (stop - start, matrix.shape[1]), meta=np.empty((0, 0), matrix.dtype)))
    return da.concatenate(mixed)
