"""Choose among features that share a name."""

from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._utils.log import logger, some


def _count_and_sum(block: np.ndarray) -> tuple[Any, Any]:
    return (~np.isnan(block)).sum(axis=0), np.nansum(block, axis=0, dtype=np.float64)


def best_of_each(names: pd.Index, matrix: Any, rank: np.ndarray | None = None) -> np.ndarray:
    """Return the ascending positions of the columns to keep: one for each name, and none for a missing name.

    Among namesakes the lowest `rank` wins, then the fewest missing values, then the highest mean, then the first.
    """
    keep = np.array(names.notna())
    repeated = np.flatnonzero(names.duplicated(keep=False) & keep)
    if len(repeated):
        count, total = Rows(matrix[:, repeated]).sum(_count_and_sum)
        order = repeated[np.lexsort((-total, -count, np.zeros(len(repeated)) if rank is None else rank[repeated]))]
        keep[order[names[order].duplicated()]] = False
        logger.warning(
            "Kept one of each repeated gene (the best identified, then the most complete, then the highest): %s.",
            some(names[repeated].unique()),
        )
    return np.flatnonzero(keep)
