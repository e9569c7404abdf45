"""Refuse expression, methylation and copy number that are on another scale than the one due."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.moments import Moments, moments
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some

#: 2**32 is more reads than a sample has, so a larger value is not a logarithm.
MAX_LOG2_EXPRESSION = 32.0
#: Where `scanpy.pp.log1p` leaves its note in `uns`.
LOG1P = "log1p"


def log_base(adata: AnnData) -> float | None:
    """Return the base in which scanpy took the logarithm, if it did. A base of `None` is e, and is not saved."""
    note = adata.uns.get(LOG1P)
    return float(note.get("base") or np.e) if isinstance(note, Mapping) else None


def in_log2(adata: AnnData, where: str) -> AnnData:
    """Return expression that scanpy left in another base as a new AnnData in base 2, and any other as it is."""
    if (base := log_base(adata)) in (None, 2):
        return adata
    logger.warning("%s is a logarithm in base %.3g, as uns['log1p'] says, and is converted to base 2.", where, base)
    rows = Rows(adata.X)
    return AnnData(rows.transform(np.multiply, rows.dtype.type(np.log2(base))), obs=adata.obs, var=adata.var)


def _row_summaries(block: np.ndarray, gaps: bool) -> np.ndarray:
    # The raw bits are summed as integers, which gives the same checksum on any processor.
    # The first part counts twice, so that order matters.
    bits = block.view(np.uint32)
    checksums = bits.sum(axis=1, dtype=np.uint32) + bits[:, : bits.shape[1] // 8].sum(axis=1, dtype=np.uint32)
    lowest, highest = (np.fmin, np.fmax) if gaps else (np.minimum, np.maximum)
    return np.column_stack([lowest.reduce(block, axis=1), highest.reduce(block, axis=1), checksums])


def _has_finite(block: np.ndarray) -> np.ndarray:
    return np.isfinite(block).any(axis=1)


def _count_gaps(block: np.ndarray, allowed: bool) -> np.ndarray:
    return (np.isinf(block) if allowed else ~np.isfinite(block)).sum(axis=0)


def check_expression(rows: Rows, names: pd.Index, genes: pd.Index, where: str, *, gaps: bool = False) -> np.ndarray:
    """Refuse expression that is not finite, is not on a log scale, or is flat. Return a checksum of each row.

    With `gaps`, NaN is allowed.
    """
    low, high, checksums = rows.stack(_row_summaries, gaps).T
    if (bad := ~(np.isfinite(low) & np.isfinite(high))).any():
        # A sample that lacks every gene would put all of them on the list.
        partly = bad & rows.stack(_has_finite)
        at_fault = genes[rows.subset(partly).sum(_count_gaps, gaps) > 0] if partly.any() else []
        parts = {f"the genes {some(at_fault)} of": names[partly], "every gene of": names[bad & ~partly]}
        places = ", and in ".join(f"{what} {some(samples, 3)}" for what, samples in parts.items() if len(samples))
        raise ValueError(
            f"The expression of {where} has NaN or infinite values, in {places}. "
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


def _not_flags(block: np.ndarray) -> np.ndarray:
    return np.count_nonzero((block != 0) & (block != 1) & ~np.isnan(block), keepdims=True)


def check_mutations(rows: Rows, where: str) -> None:
    """Refuse anything but 0, 1 and NaN."""
    if rows.sum(_not_flags).any():
        raise InputError(
            f"The mutations of {where} must be 1 where a gene is mutated, 0 where it is not, and missing where it was "
            "not sequenced, but there are other values.",
            "Turn counts of mutations into 0 and 1, or give the MAF file itself.",
        )
