"""The few block operations that every algorithm is written in, for matrices in memory, on disk or in Dask."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from oncoalign._core.arrays.threads import in_threads

#: Small enough to stay in cache and for the allocator to reuse, large enough for efficient matrix products.
BLOCK_BYTES = 2**24
#: For a kernel that is mostly a matrix product, or whose result is as wide as the matrix: those need tall blocks.
PRODUCT_BYTES = 2**26

Kernel = Callable[..., Any]


def is_lazy(matrix: Any) -> bool:
    """Say whether `matrix` is a Dask array, without importing Dask."""
    return hasattr(matrix, "__dask_graph__")


def row_slices(n_rows: int, row_bytes: int, block_bytes: int = BLOCK_BYTES) -> list[slice]:
    """Cut `n_rows` rows into equal blocks of at most about `block_bytes`. No rows give one empty block."""
    n_blocks = max(1, -(-n_rows * row_bytes // block_bytes))
    n_blocks = min(n_blocks + (n_blocks % 2 if n_blocks > 1 else 0), max(n_rows, 1))  # no thread ends alone
    return [slice(i * n_rows // n_blocks, (i + 1) * n_rows // n_blocks) for i in range(n_blocks)]


def add(left: Any, right: Any) -> Any:
    """Add two kernel results: arrays, or tuples of arrays."""
    return tuple(map(add, left, right)) if isinstance(left, tuple) else left + right


def join(parts: Sequence[Any]) -> Any:
    """Concatenate kernel results along their rows: arrays, or tuples of arrays."""
    return tuple(map(join, zip(*parts, strict=True))) if isinstance(parts[0], tuple) else np.concatenate(parts)


class _Mixed:
    """The product of sparse weights and a matrix, as a matrix whose rows can be read."""

    def __init__(self, weights: sparse.csr_array, matrix: np.ndarray) -> None:
        self.weights, self.matrix = weights, matrix
        self.shape, self.dtype = (weights.shape[0], matrix.shape[1]), matrix.dtype

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.weights[rows] @ self.matrix


class Rows:
    """Some rows and columns of a matrix, read a block of rows at a time.

    The matrix may be a NumPy array of any type or order, a sparse matrix, a backed data set or a Dask array. Each
    operation calls `kernel(block, *per_row_slices, *shared)`, where the block is a dense C-ordered array of
    :attr:`dtype`. A kernel must not write to its block, which may be the user's own memory. Kernels run in
    threads, or on Dask's workers, so pass large constants as `shared`, not through a closure.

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

    def _parts(self, block_bytes: int) -> list[slice]:
        return row_slices(len(self), self.matrix.shape[1] * self.dtype.itemsize, block_bytes)

    def _call(self, kernel: Kernel, shared: Sequence[Any], per_row: Sequence[Any], part: slice) -> Any:
        return kernel(self._read(self.rows[part]), *(values[part] for values in per_row), *shared)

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
            from oncoalign._core.arrays import lazy

            return lazy.total(self, kernel, shared, per_row, block_bytes)
        return reduce(add, in_threads(partial(self._call, kernel, shared, per_row), self._parts(block_bytes)))

    def stack(self, kernel: Kernel, *shared: Any, per_row: Sequence[Any] = (), block_bytes: int = BLOCK_BYTES) -> Any:
        """Collect in memory the kernel's results (an array or a tuple of arrays), which have one row for each row."""
        if is_lazy(self.matrix) and len(self):
            from oncoalign._core.arrays import lazy

            return lazy.stack(self, kernel, shared, per_row, block_bytes)
        outputs: list[np.ndarray] = []
        lock = Lock()

        def fill(part: slice) -> bool:
            result = self._call(kernel, shared, per_row, part)
            pieces = result if isinstance(result, tuple) else (result,)
            with lock:
                if not outputs:
                    outputs.extend(np.empty((len(self), *piece.shape[1:]), dtype=piece.dtype) for piece in pieces)
            for output, piece in zip(outputs, pieces, strict=True):
                output[part] = piece
            return isinstance(result, tuple)

        *_, several = in_threads(fill, self._parts(block_bytes))
        return tuple(outputs) if several else outputs[0]

    def transform(
        self, kernel: Kernel, *shared: Any, per_row: Sequence[Any] = (), n_columns: int | None = None, dtype: Any = None
    ) -> Any:
        """Like :meth:`stack`, for a large result, by default of this shape and type. It is lazy if the matrix is."""
        if is_lazy(self.matrix) and len(self):
            from oncoalign._core.arrays import lazy

            return lazy.transform(self, kernel, shared, per_row, n_columns or self.shape[1], dtype or self.dtype)
        return self.stack(kernel, *shared, per_row=per_row)

    def sum_by_column(self, kernel: Kernel, *per_column: np.ndarray, per_row: Sequence[Any] = ()) -> np.ndarray:
        """Like :meth:`sum`, for a kernel that treats each column on its own and gives one column for each.

        A wide Dask matrix that is stored in tiles is then read a band of columns at a time, and never as whole rows.
        """
        bands = [slice(0, self.shape[1])]
        if is_lazy(self.matrix) and self.columns is None:
            from oncoalign._core.arrays import lazy

            bands = lazy.bands(self.matrix)
        sums = []
        for band in bands:
            rows, shared = self.subset(columns=np.arange(band.start, band.stop)), (v[band] for v in per_column)
            sums.append(rows.sum(kernel, *shared, per_row=per_row, block_bytes=PRODUCT_BYTES))
        return np.hstack(sums)

    def mix(self, weights: sparse.csr_array) -> "Rows":
        """Return the rows of `weights @ X`, for sparse weights. They are computed as they are read."""
        weights = weights.astype(self.dtype)
        if is_lazy(self.matrix):
            from oncoalign._core.arrays import lazy

            return Rows(lazy.mix(self.transform(np.asarray), weights))
        return Rows(_Mixed(weights, self.dense()))

    def dense(self) -> np.ndarray:
        """Return these rows in memory. Do not write to the result: it may be a view of the matrix."""
        if isinstance(self.matrix, np.ndarray) and self.columns is None:
            return self._read(self.rows)
        return self.stack(np.asarray)

    def local(self) -> "Rows":
        """Return these rows, read into memory if they are lazy, for a subset that is small and is read many times."""
        return Rows(self.dense()) if is_lazy(self.matrix) else self
