"""Checks on users' input that several functions share. Each error names the cause and the cure."""

from collections.abc import Collection
from numbers import Integral

import numpy as np
import pandas as pd

from oncoalign._core.blocks import Rows
from oncoalign._log import some

#: 2**32 is more reads than a sample has, so a larger value is not a logarithm.
MAX_LOG2_EXPRESSION = 32.0


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        raise ValueError(f"`{name}` must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse anything but `None` or a whole number of at least `least`."""
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise ValueError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")


def check_unique(names: pd.Index, what: str, where: str) -> None:
    """Refuse repeated names."""
    if not names.is_unique:
        repeated = names[names.duplicated()].unique()
        raise ValueError(
            f"There are duplicate {what} in {where}: {some(repeated)}. Keep one of each, merge them, or rename them."
        )


def check_fits(n_bytes: float, what: str, cure: str) -> None:
    """Refuse, before any work, a result that needs more memory than is free."""
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise MemoryError(f"{what} needs {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {cure}")


def _row_summaries(block: np.ndarray, gaps: bool) -> np.ndarray:
    # The raw bits are summed as integers, which gives the same checksum on any processor.
    # The first part counts twice, so that order matters.
    bits = block.view(np.uint32)
    checksums = bits.sum(axis=1, dtype=np.uint32) + bits[:, : bits.shape[1] // 8].sum(axis=1, dtype=np.uint32)
    lowest, highest = (np.fmin, np.fmax) if gaps else (np.minimum, np.maximum)
    return np.column_stack([lowest.reduce(block, axis=1), highest.reduce(block, axis=1), checksums])


def check_expression(rows: Rows, names: pd.Index, where: str, *, gaps: bool = False) -> np.ndarray:
    """Refuse expression that is not finite, is not on a log scale, or is flat. Return a checksum of each row.

    With `gaps`, NaN is allowed.
    """
    low, high, checksums = rows.stack(_row_summaries, gaps).T
    if (bad := ~(np.isfinite(low) & np.isfinite(high))).any():
        raise ValueError(
            f"The expression of {where} has NaN or infinite values, in {some(names[bad])}. "
            "Drop those genes or samples, or fill the gaps; for zeros, use log2(x + 1) and not log2(x)."
        )
    if (bad := high > MAX_LOG2_EXPRESSION).any():
        raise ValueError(
            f"The expression of {where} reaches {high.max():,.0f} in {some(names[bad], 3)}, so it holds counts or "
            "linear values where log2(x + 1) is due. Convert it with `oa.pp.convert_expression`."
        )
    if rows.shape[1] > 1 and (bad := low == high).any():
        raise ValueError(
            f"The expression of {where} is constant across genes in {some(names[bad])}. Drop those empty samples."
        )
    return checksums
