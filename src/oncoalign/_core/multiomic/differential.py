"""CTDPathSim2.0's rules for differential genes. Each gives 1 for up, -1 for down and 0 otherwise, also for NaN."""

import numpy as np
import pandas as pd

from oncoalign._core.multiomic.omics import CNA, RNA, Measured
from oncoalign._core.stats.moments import middle_values, moments

FOLD_CHANGE = 4
#: Stands in for an expression of zero in a ratio.
NO_EXPRESSION = 1e-11
BETA_MARGIN = 1e-6
LEAST_MEAN_RATIO = 0.5
#: In log2 ratios: twice or half the neutral copy number.
HIGH_LEVEL = 1
GISTIC_HIGH_LEVEL = 2


def linear(expression: np.ndarray) -> np.ndarray:
    """Undo log2(x + 1). Values below zero, which arrays can give, count as no expression."""
    return np.exp2(np.maximum(expression, 0)) - 1


def logit2(betas: np.ndarray) -> np.ndarray:
    """Convert betas to M-values."""
    return np.log2(np.maximum(betas, BETA_MARGIN) / np.maximum(1 - betas, BETA_MARGIN))


def _beyond(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Mark the values at or above `high`, and at or below `low`."""
    return (values >= high).view(np.int8) - (values <= low).view(np.int8)


def _by_expression(expression: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """Compare log2(x + 1) expression with the cohort's linear medians."""
    medians = np.maximum(medians, NO_EXPRESSION).astype(expression.dtype)
    return _beyond(np.maximum(linear(expression), NO_EXPRESSION), medians / FOLD_CHANGE, medians * FOLD_CHANGE)


def _by_methylation(betas: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """Compare the size of the M-values with that of the cohort's medians. "Up" is farther from a beta of one half."""
    sizes = np.abs(medians).astype(betas.dtype)
    return _beyond(np.abs(logit2(betas)), sizes / FOLD_CHANGE, sizes * FOLD_CHANGE)


def _by_other_models(ratios: np.ndarray, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Compare log2 ratios with the mean of the other models, in genes whose mean linear ratio is at least one half."""
    from_others = (ratios - means) * (counts / np.where(counts > 1, counts - 1, np.nan))
    return _beyond(from_others, -HIGH_LEVEL, HIGH_LEVEL) * (np.exp2(means) >= LEAST_MEAN_RATIO)


def _by_gistic(levels: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(levels), otherwise, _beyond(levels, -GISTIC_HIGH_LEVEL, GISTIC_HIGH_LEVEL))


def typical_values(role: str, samples: Measured, *, are_tumors: bool = False) -> pd.DataFrame:
    """Return, by gene, what a cohort's samples are compared with. Tumors' copy number is compared with nothing."""
    columns = {}
    if role != CNA:
        columns["median"] = (linear if role == RNA else logit2)(middle_values(samples.rows)).mean(axis=0)
    elif not are_tumors:
        summary = moments(samples.rows)
        columns = {"mean": summary.mean, "count": summary.n_measured}
    return pd.DataFrame(columns, index=samples.genes)


def up_or_down(role: str, samples: Measured, typical: pd.DataFrame, gistic: Measured | None = None) -> np.ndarray:
    """Apply the modality's rule to each sample. For copy number, GISTIC's levels count wherever there are any."""
    typical = typical.loc[samples.genes]
    if role != CNA:
        return samples.rows.stack(_by_expression if role == RNA else _by_methylation, typical["median"].to_numpy())
    if "mean" in typical:
        return samples.rows.stack(_by_other_models, *typical[["mean", "count"]].to_numpy().T)
    signs = samples.rows.stack(_beyond, -HIGH_LEVEL, HIGH_LEVEL)
    if gistic is not None:
        gistic = gistic.only(samples.names, gistic.genes[gistic.genes.isin(samples.genes)])
        place = np.ix_(samples.names.get_indexer(gistic.names), samples.genes.get_indexer(gistic.genes))
        signs[place] = gistic.rows.stack(_by_gistic, per_row=[signs[place]])
    return signs
