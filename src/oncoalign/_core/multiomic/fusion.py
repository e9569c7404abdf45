"""Correlate tumors with models once their normal cells are out, and fuse the scores of several modalities."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.anova import summarize

#: With fewer known fractions than this, their effect on a gene cannot be told from the tumors' own differences.
FEWEST_FRACTIONS = 10
#: Dilution is undone most of the way, and only so far, since undoing it also raises the noise.
UNDILUTION = 0.75
MOST_DILUTION = 0.3
LEAST_RELIABILITY = 0.05
#: A modality has its full weight once its scores correlate this well with another's, and this share of it at least.
FULL_AGREEMENT = 0.1
LEAST_SUPPORT = 0.1


class NormalEffect(NamedTuple):
    """What normal cells do to a cohort's profiles."""

    #: Each gene's slope on the share of normal cells, and its correlation with that share.
    slopes: np.ndarray
    correlations: np.ndarray
    #: Each tumor's share less the mean one, and the factor that makes up for the dilution of its cancer.
    excess: np.ndarray
    gains: np.ndarray


def normal_effect(profiles: np.ndarray, cancer_fractions: np.ndarray) -> NormalEffect:
    """Regress each gene on the share of normal cells. A tumor whose share is NaN gets the one its profile predicts."""
    known = ~np.isnan(cancer_fractions)
    excess = np.zeros(len(profiles), dtype=profiles.dtype)
    if known.sum() < FEWEST_FRACTIONS or np.ptp(cancer_fractions[known]) < 1e-3:
        return NormalEffect(np.zeros_like(profiles[0]), np.zeros_like(profiles[0]), excess, excess + 1)
    usual = float(cancer_fractions[known].mean())
    excess[known] = usual - cancer_fractions[known]
    slopes = excess @ profiles / (excess @ excess)
    spreads = np.sqrt(summarize(Rows(profiles)).within / len(profiles))
    correlations = np.clip(slopes * excess[known].std() / np.where(spreads > 0, spreads, np.inf), -1, 1)
    along = profiles @ slopes
    along -= along[known].mean()
    excess[~known] = along[~known] * (along @ excess) / (along[known] @ along[known] or 1)
    gains = np.maximum(1 - excess / usual, MOST_DILUTION) ** -UNDILUTION
    return NormalEffect(slopes, correlations, excess, gains)


def reliability(correlations: np.ndarray, tumors: np.ndarray, models: np.ndarray) -> float:
    """Return the share of what is specific to pairs in the correlations that independent noise would not give."""
    if min(correlations.shape) < 3:
        return 1.0
    specific = correlations - correlations.mean(axis=0)
    observed = float(specific.var(axis=1).mean())
    by_chance = float(summarize(Rows(tumors)).within @ summarize(Rows(models)).within) / correlations.size
    return max(1 - by_chance / observed, LEAST_RELIABILITY) if observed > 0 else LEAST_RELIABILITY


def agreement(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Correlate standardised scores between modalities, over the pairs that have both. Disagreement counts as 0."""
    matrix = np.eye(len(scores))
    for i, j in combinations(range(len(scores)), 2):
        products = scores[i] * scores[j]
        both = ~np.isnan(products)
        matrix[i, j] = matrix[j, i] = np.clip(products[both].mean(), 0, 1) if both.any() else 0
    return matrix


def support(between: np.ndarray, reliabilities: np.ndarray) -> np.ndarray:
    """Discount the modalities that agree with no other. If no two agree, the first that is not noise is trusted."""
    shares = np.clip(((between - np.eye(len(between))).max(axis=1) / FULL_AGREEMENT) ** 2, LEAST_SUPPORT, 1)
    if shares.max() < 1:
        shares[np.argmax(reliabilities >= reliabilities.max() / 2)] = 1
    return shares


def spread_of_sum(present: Sequence[np.ndarray], weights: np.ndarray, between: np.ndarray) -> np.ndarray:
    """Return the standard deviation of the weighted sum of the modalities that are present; NaN if none is."""
    n = len(weights)
    kept = weights * (np.arange(2**n)[:, None] >> np.arange(n) & 1)
    by_pattern = np.sqrt(np.vecdot(kept @ between, kept)).astype(np.float32)
    by_pattern[0] = np.nan
    return by_pattern[sum(np.asarray(mask, dtype=np.uint8) << number for number, mask in enumerate(present))]
