"""CTDPathSim2.0's rules for differential genes. Each gives 1 for up, -1 for down and 0 otherwise, also for NaN."""

import numpy as np

FOLD_CHANGE = 4
#: Stands in for an expression of zero in a ratio.
NO_EXPRESSION = 1e-11
BETA_MARGIN = 1e-6
LEAST_MEAN_RATIO = 0.5
#: In log2 ratios: twice or half the neutral copy number.
HIGH_LEVEL = 1


def linear(expression: np.ndarray) -> np.ndarray:
    """Undo log2(x + 1). Values below zero, which arrays can give, count as no expression."""
    return np.exp2(np.maximum(expression, 0)) - 1


def logit2(betas: np.ndarray) -> np.ndarray:
    """Convert betas to M-values."""
    return np.log2(np.maximum(betas, BETA_MARGIN) / np.maximum(1 - betas, BETA_MARGIN))


def beyond(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Call the values at or above `high`, and at or below `low`."""
    return (values >= high).view(np.int8) - (values <= low).view(np.int8)


def expression_calls(expression: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """Compare log2(x + 1) expression with the cohort's linear medians."""
    medians = np.maximum(medians, NO_EXPRESSION).astype(expression.dtype)
    return beyond(np.maximum(linear(expression), NO_EXPRESSION), medians / FOLD_CHANGE, medians * FOLD_CHANGE)


def methylation_calls(betas: np.ndarray, medians: np.ndarray) -> np.ndarray:
    """Compare the size of the M-values with that of the cohort's medians. "Up" is farther from a beta of one half."""
    sizes = np.abs(medians).astype(betas.dtype)
    return beyond(np.abs(logit2(betas)), sizes / FOLD_CHANGE, sizes * FOLD_CHANGE)


def model_copy_number_calls(ratios: np.ndarray, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Compare log2 ratios with the mean of the other models, in genes whose mean linear ratio is at least one half."""
    from_others = (ratios - means) * (counts / np.where(counts > 1, counts - 1, np.nan))
    return beyond(from_others, -HIGH_LEVEL, HIGH_LEVEL) * (np.exp2(means) >= LEAST_MEAN_RATIO)
