"""Refuse methylation and copy number that are on another scale than the one due."""

import numpy as np

from oncoalign._core.blocks import Rows
from oncoalign._core.columns import Moments, moments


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
        raise ValueError(
            f"{start} most values are above 0.5, as with copies, linear ratios or log2(ratio + 1). "
            "Convert it with `oa.pp.convert_copy_number`."
        )
    if whole == measured and negative and not beyond_two:
        raise ValueError(
            f"{start} it holds whole numbers from -2 to 2, as GISTIC's calls do. Give log2 ratios, with the calls as "
            "the modality 'gistic', or convert the calls with `oa.pp.convert_copy_number`."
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
