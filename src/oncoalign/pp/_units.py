"""Convert expression to log2(x + 1), and copy number to log2 ratios."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.arrays.blocks import Rows
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.keys import NAMED_UNIT
from oncoalign._data.scales import LOG1P, MAX_LOG2_EXPRESSION, log_base
from oncoalign._utils.checks import check_choice
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers

CONVERTED_FROM = "converted_from"
EXPRESSION_UNITS = ("log2", "tpm", "fpkm", "counts", "linear", "toil", "log1p")
COPY_NUMBER_SCALES = ("log2_ratio", "ratio", "log2_ratio_plus_1", "copies", "gistic")

#: The most that a sample's values add up to. FPKM of ten million would need transcripts of a hundred bases.
MOST_SUM = {"tpm": 1.02e6, "fpkm": 1e7}
#: Toil's matrices are log2(TPM + 0.001).
TOIL_OFFSET = 0.001
#: A full deletion has a ratio of zero, which has no logarithm.
LOWEST_RATIO = 2.0**-5
#: Means and medians are judged from about this many values.
N_JUDGED = 200_000


class _Summary(NamedTuple):
    low: float
    high: float
    mean: float
    median: float
    is_whole: bool
    sums: np.ndarray


def _row_summaries(block: np.ndarray, step: int) -> tuple[np.ndarray, ...]:
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    has_fraction = any((np.abs(row - np.rint(row)) > 0).any() for row in block)
    sums = block.sum(axis=1, dtype=float)
    sums[np.isnan(sums)] = np.nansum(block[np.isnan(sums)], axis=1, dtype=float)
    return low, high, np.full(len(block), not has_fraction), sums, block[:, ::step]


def _summarize(adata: AnnData) -> _Summary:
    step = max(1, adata.n_obs * adata.n_vars // N_JUDGED)
    with np.errstate(invalid="ignore"):
        low, high, is_whole, sums, spread = Rows(adata.X).stack(_row_summaries, step)
    if np.isnan(high).all():
        raise ValueError("The table holds only missing values. Check that the right file was read.")
    if (infinite := np.isinf(low) | np.isinf(high)).any():
        raise ValueError(
            f"There are infinite values in {some(adata.obs_names[infinite])}, as a logarithm of zero gives. "
            "Correct them, or mark them as missing."
        )
    mean, median = float(np.nanmean(spread)), float(np.nanmedian(spread))
    return _Summary(np.nanmin(low), np.nanmax(high), mean, median, bool(is_whole.all()), sums)


def _with_values(adata: AnnData, values: Any, converted_from: str) -> AnnData:
    uns = {key: deepcopy(entry) for key, entry in adata.uns.items() if key not in (NAMED_UNIT, LOG1P)}
    return AnnData(values, obs=adata.obs.copy(), var=adata.var.copy(), uns={**uns, CONVERTED_FROM: converted_from})


def convert_expression(
    data: Table,
    unit: Literal["log2", "tpm", "fpkm", "counts", "linear", "toil", "log1p"] | None = None,
    *,
    lengths: pd.Series | Mapping[str, float] | None = None,
) -> AnnData:
    """Convert expression to log2(x + 1), where x is TPM if the unit allows.

    Convert before dropping genes, since counts and FPKM are scaled by each sample's total.

    Parameters
    ----------
    data
        Samples by genes, as an AnnData or DataFrame. It is not changed.
    unit
        What the values are. `"log2"` stays as it is. `"tpm"`, and `"linear"` for any other normalized values, get
        log2(x + 1). `"fpkm"` (or RPKM) and `"counts"` are first scaled to a million in each sample. `"toil"` is
        Xena's log2(TPM + 0.001). `"log1p"` is ln(x + 1), or in the base that scanpy noted in `uns["log1p"]`.
        By default the unit is told from the values, and an error asks for it if they do not
        tell.
    lengths
        Gene lengths by gene name, to turn counts into TPM. By default `var["length"]`, as featureCounts writes it.
        Without lengths, counts become counts per million.

    Returns
    -------
    A new AnnData with the input's `obs` and `var`, and the input's unit in `uns["converted_from"]`.
    Data that is already log2 is returned itself.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> tpm = pd.DataFrame({"TP53": [15.0], "MYC": [255.0]}, index=["A549"])
    >>> oa.pp.convert_expression(tpm, "tpm").X.tolist()
    [[4.0, 8.0]]
    """
    check_choice("unit", unit, (None, *EXPRESSION_UNITS))
    adata = as_anndata(data, "The expression table")
    summary = _summarize(adata)
    told = unit or _tell_unit(summary, adata)
    if told in ("log2", "toil", "log1p") and summary.high > MAX_LOG2_EXPRESSION:
        raise InputError(f"The values reach {summary.high:,.0f}, so they are not {told!r}.", "Correct {}.", "unit")
    if told not in ("log2", "toil") and summary.low < 0:
        raise InputError(f"The values go down to {summary.low:.3g}, so they are not {told!r}.", "Correct {}.", "unit")
    if lengths is not None and told != "counts":
        raise ValueError(f"`lengths` is for counts, and the values are {told!r}. Leave it out.")
    logger.info("The expression values are %r.", told)
    if told == "log2":
        return _with_values(adata, adata.X, told) if LOG1P in adata.uns else adata
    rows = Rows(adata.X)
    if told == "log1p":
        return _with_values(adata, rows.transform(np.multiply, rows.dtype.type(np.log2(log_base(adata) or np.e))), told)
    if told == "toil":
        return _with_values(adata, rows.transform(_from_toil), told)
    if told in ("tpm", "linear"):
        return _with_values(adata, rows.transform(_log2p1), told)
    if (empty := summary.sums == 0).any():
        raise ValueError(f"There are no reads in {some(adata.obs_names[empty])}. Drop those samples.")
    weights = 1 / _lengths(adata, lengths) if told == "counts" else np.ones(adata.n_vars)
    return _with_values(adata, rows.transform(_log_per_million, weights.astype(rows.dtype)), told)


def _tell_unit(summary: _Summary, adata: AnnData) -> str:
    start = f"Cannot tell the unit of expression: the values ({summary.low:.3g} to {summary.high:.3g})"
    if abs(summary.low - np.log2(TOIL_OFFSET)) < 0.01 and summary.high <= MAX_LOG2_EXPRESSION:
        return "toil"
    if summary.high <= MAX_LOG2_EXPRESSION:
        if summary.low >= 0 and (log_base(adata) or _adds_up_as_natural_log(adata)):
            return "log1p"
        # Centred values, such as z-scores, have lost each gene's level.
        if summary.low >= 0 or summary.mean > 0.5:
            return "log2"
        cure = "Give the uncentred values, or pass {} to use these."
        raise InputError(f"{start} look centred, like z-scores or log ratios.", cure, "unit", "log2")
    if summary.low < 0:
        raise ValueError(f"{start} are neither logarithms nor abundances, like z-scores. Give uncentred values.")
    if np.allclose(summary.sums, 1e6, rtol=0.02):
        return "tpm"
    if summary.is_whole:
        return "counts"
    # The name counts only if the values bear it out: part of a TPM table adds up to less than a million, never more.
    if (named := adata.uns.get(NAMED_UNIT)) and summary.sums.max() < MOST_SUM[named]:
        return named
    cure = "Give {} one of 'tpm', 'fpkm', 'counts' or 'linear'."
    raise InputError(f"{start} are linear, but do not add up to a million.", cure, "unit")


def _adds_up_as_natural_log(adata: AnnData) -> bool:
    """Say whether the first samples, taken for ln(x + 1), each add up to a total that people normalize to."""
    sums = np.nansum(np.expm1(Rows(adata.X, np.arange(min(adata.n_obs, 20))).dense().astype(float)), axis=1)
    return len(sums) > 1 and any(np.allclose(sums, total, rtol=0.005) for total in (1e4, 1e6))


def _lengths(adata: AnnData, lengths: pd.Series | Mapping[str, float] | None) -> np.ndarray:
    if lengths is None:
        if (column := headers.find(adata.var, headers.LENGTH)) is None:
            logger.warning("Without gene lengths, the counts become counts per million. A column 'Length' gives TPM.")
            return np.ones(adata.n_vars)
        lengths = adata.var[column].astype(object)
    values = pd.to_numeric(pd.Series(lengths).reindex(adata.var_names), errors="coerce").to_numpy(dtype=float)
    if (bad := ~(values > 0)).any():
        raise ValueError(f"There is no positive length for {some(adata.var_names[bad])}. Add it, or drop those genes.")
    return values


def _log2p1(block: np.ndarray) -> np.ndarray:
    return np.log2(block + 1)


def _from_toil(block: np.ndarray) -> np.ndarray:
    return _log2p1(np.maximum(np.exp2(block) - TOIL_OFFSET, 0))


def _log_per_million(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rates = block * weights
    rates *= 1e6 / np.nansum(rates, axis=1, keepdims=True, dtype=float)
    return _log2p1(rates)


def convert_copy_number(
    data: Table, scale: Literal["log2_ratio", "ratio", "log2_ratio_plus_1", "copies", "gistic"] | None = None
) -> AnnData:
    """Convert copy number to log2 ratios, where 0 is neutral. Converted values stop at -5.

    Parameters
    ----------
    data
        Samples by genes, as an AnnData or DataFrame. It is not changed.
    scale
        What the values are. `"log2_ratio"` stays as it is. `"ratio"` and `"log2_ratio_plus_1"` are both neutral at 1,
        so they are always asked for. `"copies"` are divided by each sample's median, which stands for its ploidy.
        `"gistic"` calls of -2 to 2 are read as 0 to 4 copies of a diploid genome, which keeps their order but is no
        measurement. By default the scale is told from the values, and an error asks for it if they do not tell.

    Returns
    -------
    A new AnnData with the input's `obs` and `var`, and the input's unit in `uns["converted_from"]`.
    Data that already holds log2 ratios is returned itself.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> ratios = pd.DataFrame({"TP53": [0.5], "MYC": [4.0]}, index=["A549"])
    >>> oa.pp.convert_copy_number(ratios, "ratio").X.tolist()
    [[-1.0, 2.0]]
    """
    check_choice("scale", scale, (None, *COPY_NUMBER_SCALES))
    adata = as_anndata(data, "The copy number table")
    summary = _summarize(adata)
    told = scale or _tell_scale(summary)
    logger.info("The copy number values are %r.", told)
    if told == "log2_ratio":
        return adata
    if not (_are_calls(summary) if told == "gistic" else summary.low >= 0):
        raise InputError(
            f"The values run from {summary.low:.3g} to {summary.high:.3g}, so they are not {told!r}.",
            "Correct {}.",
            "scale",
        )
    return _with_values(adata, Rows(adata.X).transform(_log2_ratio, told), told)


def _are_calls(summary: _Summary) -> bool:
    return summary.is_whole and summary.low >= -2 and summary.high <= 2


def _tell_scale(summary: _Summary) -> str:
    if _are_calls(summary) and (summary.low < 0 or summary.median == 0):
        return "gistic"
    if abs(summary.median) < 0.5 and (summary.low < 0 or abs(summary.median) < 0.2):
        return "log2_ratio"
    if summary.is_whole and summary.low >= 0 and summary.median >= 2:
        return "copies"
    raise InputError(
        f"Cannot tell the scale of copy number, whose median is {summary.median:.3g}.",
        "Give {} one of 'ratio' (DepMap's OmicsCNGene and segments), 'log2_ratio_plus_1' (CCLE_gene_cn, "
        "PortalOmicsCNGeneLog2), 'copies' or 'log2_ratio'.",
        "scale",
    )


def _log2_ratio(block: np.ndarray, scale: str) -> np.ndarray:
    if scale == "log2_ratio_plus_1":
        block = np.exp2(block) - 1
    elif scale == "copies":
        block = block / np.maximum(np.nanmedian(block, axis=1, keepdims=True), 1)
    elif scale == "gistic":
        block = block / 2 + 1
    return np.log2(np.maximum(block, LOWEST_RATIO))
