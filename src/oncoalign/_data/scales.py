"""Refuse expression, methylation and copy number that are on another scale than the one due."""

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.moments import Moments, moments
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some

#: 2**32 is more reads than a sample has, so a larger value is not a logarithm.
MAX_LOG2_EXPRESSION = 32.0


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
        raise InputError(
            f"The expression of {where} reaches {high.max():,.0f} in {some(names[bad], 3)}, so it holds counts or "
            "linear values where log2(x + 1) is due.",
            "Convert it with {}.",
            "oa.pp.convert_expression",
        )
    if rows.shape[1] > 1 and (bad := low == high).any():
        raise ValueError(
            f"The expression of {where} is constant across genes in {some(names[bad])}. Drop those empty samples."
        )
    return checksums


def checked_betas(rows: Rows, where: str) -> Moments:
    """Refuse methylation outside [0, 1], and return the columns' moments, which the same pass gives."""
    summary = moments(rows)
    start = f"The methylation of {where} must be beta values between 0 and 1, but has"
    if summary.below_zero:
        raise ValueError(f"{start} negative values. If they are M-values, convert them with beta = 2**M / (1 + 2**M).")
    if summary.above_one:
        raise ValueError(f"{start} values above 1. If they are percentages, divide them by 100.")
    return summary


def _row_counts(block: np.ndarray) -> np.ndarray:
    tests = (~np.isnan(block), block < 0, block > 0.5, np.abs(block) > 2, block == np.rint(block), np.abs(block) > 30)
    return np.array([np.count_nonzero(test) for test in tests])


def check_copy_number(rows: Rows, where: str) -> None:
    """Refuse copy number that is not log2 ratios, which are fractions on both sides of zero."""
    measured, negative, high, beyond_two, whole, huge = rows.sum(_row_counts)
    start = f"The copy number of {where} must be log2 ratios, where 0 is neutral, but"
    if high > measured / 2 and negative < measured / 20:
        raise InputError(
            f"{start} most values are above 0.5, as with copies, linear ratios or log2(ratio + 1).",
            "Convert it with {}.",
            "oa.pp.convert_copy_number",
        )
    if whole == measured and negative and not beyond_two:
        raise InputError(
            f"{start} it holds whole numbers from -2 to 2, as GISTIC's calls do.",
            "Give log2 ratios, with the calls as the modality 'gistic', or convert the calls with {}.",
            "oa.pp.convert_copy_number",
        )
    if huge:
        raise ValueError(f"{start} it has infinite values, or values beyond ±30. Set those to NaN, or clip them.")


def _not_calls(block: np.ndarray) -> np.ndarray:
    return np.count_nonzero((np.abs(block) > 2) | (np.abs(block - np.rint(block)) > 0), keepdims=True)


def check_gistic(rows: Rows, where: str) -> None:
    """Refuse anything but GISTIC's thresholded calls."""
    if rows.sum(_not_calls).any():
        raise ValueError(
            f"{where} must hold GISTIC's calls, whole numbers from -2 to 2. Use its all_thresholded.by_genes table."
        )
