"""The few block operations that every algorithm is written in, for matrices in memory, on disk or in Dask."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

#: Small enough to stay in cache and for the allocator to reuse, large enough for efficient matrix products.
BLOCK_BYTES = 2**24

Kernel = Callable[..., Any]


def is_lazy(matrix: Any) -> bool:
    """Say whether `matrix` is a Dask array, without importing Dask."""
    return hasattr(matrix, "__dask_graph__")


def row_slices(n_rows: int, row_bytes: int, block_bytes: int = BLOCK_BYTES) -> list[slice]:
    """Cut `n_rows` rows into equal blocks of at most about `block_bytes`. No rows give one empty block."""
    n_blocks = min(max(1, -(-n_rows * row_bytes // block_bytes)), max(n_rows, 1))
    return [slice(i * n_rows // n_blocks, (i + 1) * n_rows // n_blocks) for i in range(n_blocks)]


def add(left: Any, right: Any) -> Any:
    """Add two kernel results: arrays, or tuples of arrays."""
    return tuple(map(add, left, right)) if isinstance(left, tuple) else left + right


def join(parts: Sequence[Any]) -> Any:
    """Concatenate kernel results along their rows: arrays, or tuples of arrays."""
    return tuple(map(join, zip(*parts, strict=True))) if isinstance(parts[0], tuple) else np.concatenate(parts)


class Rows:
    """Some rows and columns of a matrix, read a block of rows at a time.

    The matrix may be a NumPy array of any type or order, a sparse matrix, a backed data set or a Dask array. Each
    operation calls `kernel(block, *per_row_slices, *shared)`, where the block is a dense C-ordered array of
    :attr:`dtype`. A kernel must not write to its block, which may be the user's own memory. For Dask it runs on the
    workers, so pass large constants as `shared`, not through a closure.

    Parameters
    ----------
    matrix
        Samples by features.
    rows
        Ascending row numbers. By default all.
    columns
        Column numbers, in any order. By default all.
    """

    def __init__(self, matrix: Any, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> None:
        self.matrix = matrix.tocsr() if sparse.issparse(matrix) else matrix
        self.rows = np.arange(matrix.shape[0]) if rows is None else rows
        whole = columns is None or np.array_equal(columns, np.arange(matrix.shape[1]))
        self.columns = None if whole else columns
        self.shape = (len(self.rows), matrix.shape[1] if self.columns is None else len(self.columns))
        self.dtype = np.dtype(np.float64 if matrix.dtype == np.float64 else np.float32)

    def __len__(self) -> int:
        return self.shape[0]

    def subset(self, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> "Rows":
        """Narrow to some of these rows and columns, given as masks or numbers (ascending, for rows)."""
        mine = np.arange(self.shape[1]) if self.columns is None else self.columns
        return Rows(
            self.matrix, self.rows if rows is None else self.rows[rows], mine if columns is None else mine[columns]
        )

    def _results(
        self, kernel: Kernel, shared: Sequence[Any], per_row: Sequence[Any], block_bytes: int
    ) -> Iterator[tuple[slice, Any]]:
        for part in row_slices(len(self), self.matrix.shape[1] * self.dtype.itemsize, block_bytes):
            yield part, kernel(self._read(self.rows[part]), *(values[part] for values in per_row), *shared)

    def _read(self, rows: np.ndarray) -> np.ndarray:
        if not len(rows):
            return np.empty((0, self.shape[1]), dtype=self.dtype)
        block = self.matrix[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] + 1 == len(rows) else self.matrix[rows]
        if sparse.issparse(block):
            block = (block if self.columns is None else block[:, self.columns]).toarray()
        elif self.columns is not None:
            block = np.asarray(block).take(self.columns, axis=1)
        return np.ascontiguousarray(block, dtype=self.dtype)

    def sum(self, kernel: Kernel, *shared: Any, per_row: Sequence[Any] = (), block_bytes: int = BLOCK_BYTES) -> Any:
        """Add up the kernel's results (an array or a tuple of arrays) over all blocks."""
        if is_lazy(self.matrix) and len(self):
            from oncoalign._core import lazy

            return lazy.total(self, kernel, shared, per_row, block_bytes)
        total = None
        for _, result in self._results(kernel, shared, per_row, block_bytes):
            total = result if total is None else add(total, result)
        return total

    def stack(self, kernel: Kernel, *shared: Any, per_row: Sequence[Any] = (), block_bytes: int = BLOCK_BYTES) -> Any:
        """Collect in memory the kernel's results (an array or a tuple of arrays), which have one row for each row."""
        if is_lazy(self.matrix) and len(self):
            from oncoalign._core import lazy

            return lazy.stack(self, kernel, shared, per_row, block_bytes)
        outputs: list[np.ndarray] = []
        for part, result in self._results(kernel, shared, per_row, block_bytes):
            pieces = result if isinstance(result, tuple) else (result,)
            outputs = outputs or [np.empty((len(self), *piece.shape[1:]), dtype=piece.dtype) for piece in pieces]
            for output, piece in zip(outputs, pieces, strict=True):
                output[part] = piece
        return tuple(outputs) if isinstance(result, tuple) else outputs[0]

    def transform(self, kernel: Kernel, *shared: Any, per_row: Sequence[Any] = (), n_columns: int | None = None) -> Any:
        """Like :meth:`stack`, for a large result of this :attr:`dtype`: it stays lazy if the matrix is lazy."""
        if is_lazy(self.matrix) and len(self):
            from oncoalign._core import lazy

            return lazy.transform(self, kernel, shared, per_row, n_columns or self.shape[1])
        return self.stack(kernel, *shared, per_row=per_row)

    def mix(self, weights: sparse.csr_array) -> Any:
        """Return `weights @ X` for sparse weights. It stays lazy if the matrix is lazy."""
        weights = weights.astype(self.dtype)
        if is_lazy(self.matrix):
            from oncoalign._core import lazy

            return lazy.mix(self.transform(np.asarray), weights)
        return weights @ self.dense()

    def dense(self) -> np.ndarray:
        """Return these rows in memory. Do not write to the result: it may be a view of the matrix."""
        if isinstance(self.matrix, np.ndarray) and self.columns is None:
            return self._read(self.rows)
        return self.stack(np.asarray)
