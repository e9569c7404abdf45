"""Stack matrices whose columns differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oncoalign._core.arrays.blocks import Rows, is_lazy


def _pick(chunk: Any, columns: np.ndarray, dtype: np.dtype) -> np.ndarray:
    block = Rows(chunk).dense()
    if not np.array_equal(columns, np.arange(block.shape[1])):
        block = block.take(columns, axis=1)
        block[:, columns < 0] = np.nan
    return block.astype(dtype, copy=False)


def _pick_into(block: np.ndarray, out: np.ndarray, columns: np.ndarray) -> int:
    out[:] = _pick(block, columns, out.dtype)
    return len(block)


def concatenate(matrices: Sequence[Any], columns: Sequence[np.ndarray]) -> Any:
    """Stack the given columns of each matrix, with NaN for column -1. The result is lazy if any matrix is."""
    dtype = np.dtype(np.float64 if all(matrix.dtype == np.float64 for matrix in matrices) else np.float32)
    width = len(columns[0])
    if any(map(is_lazy, matrices)):
        import dask.array as da

        from oncoalign._core.arrays.lazy import whole_rows

        meta = np.empty((0, 0), dtype=dtype)
        parts = []
        for matrix, picked in zip(matrices, columns, strict=True):
            chunked = matrix if is_lazy(matrix) else da.from_array(Rows(matrix).dense().copy(), (1000, -1), name=False)
            if isinstance(chunked._meta, np.ndarray) and np.array_equal(picked, np.arange(matrix.shape[1])):
                parts.append(chunked.astype(dtype))
                continue
            chunked = whole_rows(chunked)
            parts.append(chunked.map_blocks(_pick, picked, dtype, chunks=(chunked.chunks[0], width), meta=meta))
        return da.concatenate(parts)
    out = np.empty((sum(matrix.shape[0] for matrix in matrices), width), dtype=dtype)
    start = 0
    for matrix, picked in zip(matrices, columns, strict=True):
        start += Rows(matrix).sum(_pick_into, picked, per_row=[out[start:]])
    return out
