"""Drop what is missing from an expression table, since the alignment takes no gaps."""

from pathlib import Path
from typing import Any

import numpy as np
from anndata import AnnData

from oncoalign.cli._console import logger
from oncoalign.cli._wording import first_few


def without_gaps(table: AnnData, path: Path) -> AnnData:
    """Drop the samples that lack most genes, and then the genes that any sample lacks. A lazy matrix stays lazy."""
    values = table.X
    if hasattr(values, "map_blocks"):  # Dask cannot sum sparse chunks
        values = values.map_blocks(_dense, meta=np.empty((0, 0), values.dtype))
    if not np.isnan(_sum(values, 0)).any():
        return table
    missing = values != values
    n_unmeasured = np.count_nonzero(_sum(missing, 0) == table.n_obs)
    half = (table.n_vars - n_unmeasured) / 2
    is_empty = _sum(missing, 1) - n_unmeasured > half
    has_gap = _sum(missing[~is_empty], 0) > 0
    if is_empty.all() or np.count_nonzero(~has_gap) < max(half, 1):
        raise ValueError(f"{path}: most genes have missing values. Fill them in, or drop the samples that lack many.")
    dropped = {
        "samples that lack most genes": table.obs_names[is_empty],
        "genes with missing values": table.var_names[has_gap],
    }
    for what, names in dropped.items():
        if len(names):
            logger.warning("%s: dropped %s (%s): %s", path, what, f"{len(names):,}", first_few(names))
    return table[~is_empty][:, ~has_gap].copy()


def _sum(matrix: Any, axis: int) -> np.ndarray:
    return np.asarray(matrix.sum(axis=axis)).ravel()


def _dense(chunk: Any) -> np.ndarray:
    return chunk.toarray() if hasattr(chunk, "toarray") else chunk
