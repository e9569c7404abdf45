"""The cancer fraction without a reference, from how normal cells dilute each cancer's own methylation.

A tumor is x = n + f (c - n): normal cells n that all patients share, and a fraction f of a cancer c that is its own.
"""

from typing import NamedTuple

import numpy as np

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.deconvolution.mixtures import VARIANCE_FLOOR
from oncoalign._core.linalg.pca import pca

#: What a tumor does not share with others is its residual after this many principal components, or one for 15 tumors.
SHARED_COMPONENTS = 5
#: At this share of the features, a cancer has moved as far from the normal cells as a beta can.
FULLY_CHANGED = 0.04
#: The mean and the standard deviation of the fractions from which the normal cells are first extrapolated.
TYPICAL = (0.6, 0.18)
#: The purest tumors of a group, two standard deviations above its mean, are taken to hold at least this much cancer.
PUREST = 0.85
ROUNDS = 3
#: A gap of this many standard deviations along a principal axis parts two tissues or batches, since f has no gaps.
GAP = 0.6
SMALLEST_GROUP = 15
#: If the tumors' own variation differs by less than this (in logs), it is the noise of measurement.
LEAST_CONTRAST = 0.05
#: The error variance of expression's sign, where the fractions have a variance of 1.
EXPRESSION_VARIANCE = 0.5
#: The standard error that all tumors of a group share, which no agreement between the signs can reveal.
COMMON_ERROR = 0.1
#: With this many tumors, not knowing the normal cells well doubles its square.
FEW_TUMORS = 15


class Estimate(NamedTuple):
    """Each tumor's cancer fraction and its standard error. Both are NaN where the data cannot tell."""

    fraction: np.ndarray
    error: np.ndarray


def _standard(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)


def separate_groups(betas: np.ndarray) -> list[np.ndarray]:
    """Return the row numbers of groups that a gap separates. Each has normal cells of its own."""
    n = len(betas)
    strays = n // 100
    if n >= 2 * SMALLEST_GROUP:
        for scores in pca(Rows(betas), 3, n_iter=2).scores.T:
            inner = np.sort(scores)[SMALLEST_GROUP - 1 : n - SMALLEST_GROUP + 1]
            gaps = inner[1 + strays :] - inner[: -1 - strays]
            if gaps.max() > GAP * scores.std() > 0:
                below = scores < inner[gaps.argmax()] + gaps.max() / 2
                sides = np.flatnonzero(below), np.flatnonzero(~below)
                return [side[group] for side in sides for group in separate_groups(betas[side])]
    return [np.arange(n)]


def have_own_changes(betas: np.ndarray) -> bool:
    """Say whether what no combination of other tumors explains differs in size between tumors, as noise does not."""
    step = -(-len(betas) // min(200, max(5, betas.shape[1] // 4)))
    some = betas[np.argsort(betas.sum(axis=1))[::step]]
    gram = some @ some.T
    inverse = np.linalg.inv(gram + 1e-9 * (gram.trace() / len(gram) + 1) * np.eye(len(gram)))
    # Each squared residual, divided by how much noise the other tumors bring into it.
    sizes = np.log(inverse.diagonal() / np.vecdot(inverse, inverse)) / 2
    variance = (np.subtract(*np.quantile(sizes, [0.84, 0.16])) / 2) ** 2
    by_chance = 0.5 / max(some.shape[1] - len(some), 1)
    return bool(variance - by_chance >= LEAST_CONTRAST**2)


def _own_variation(centred: np.ndarray) -> np.ndarray:
    scores = pca(Rows(centred), min(SHARED_COMPONENTS, 1 + len(centred) // 15), n_iter=2).scores
    squares = np.vecdot(centred, centred) - np.vecdot(scores, scores)
    leverage = 1 / len(centred) + (scores**2 / (scores**2).sum(axis=0)).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0) / np.maximum(1 - leverage, 1e-6))


def _along_dilution(betas: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Regress each feature on the fractions that `score` implies. Return each tumor's shared shift, and its reach."""
    fraction = np.clip(TYPICAL[0] + TYPICAL[1] * score, 0.05, 1)
    weights = 1 / (fraction**2 + 0.05)  # a cancer's own variation grows with its fraction
    weights /= weights.sum()
    offsets, means = fraction - weights @ fraction, weights @ betas
    spread = weights @ offsets**2 or 1.0
    slopes = (weights * offsets) @ betas / spread
    variances = np.maximum(np.einsum("i,ij,ij->j", weights, betas, betas) - means**2 - slopes**2 * spread, 0)
    shift = betas @ (slopes / (variances + VARIANCE_FLOOR * variances.mean() + 1e-12))

    normal = np.clip(means - slopes * (weights @ fraction), 0.02, 0.98)
    moved = (betas - normal) / ((normal < 0.5) - normal)
    place = moved.shape[1] - 1 - int(FULLY_CHANGED * moved.shape[1])
    moved.partition(place, axis=1)
    return shift, moved[:, place]


def _from_expression(expression: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Return each tumor's lack of the 100 genes that fall most as `score` rises: those of the normal cells."""
    falling = np.argsort(_standard(score).astype(expression.dtype) @ _standard(expression), kind="stable")[:100]
    linear = np.exp2(expression[:, falling])
    return score.mean() - score.std() * _standard(np.sqrt(linear / linear.mean(axis=0)).mean(axis=1))


def _estimate_group(betas: np.ndarray, expression: np.ndarray, has_expression: np.ndarray) -> Estimate:
    signs = [_standard(_own_variation(betas - betas.mean(axis=0))), _standard(np.vecdot(betas, betas - 1))]
    score = _standard(signs[0] + signs[1])
    for _ in range(ROUNDS):
        shift, reach = _along_dilution(betas, score)
        signs[2:] = _standard(shift), _standard(reach)
        score = _standard(np.mean(signs, axis=0))
    disagreement = np.var(signs, axis=0, ddof=1)
    variance = (disagreement + disagreement.mean()) / (2 * len(signs))
    if len(expression) >= SMALLEST_GROUP:
        part, share = score[has_expression], (variance / (variance + EXPRESSION_VARIANCE))[has_expression]
        score[has_expression] += share * (_from_expression(expression, part) - part)
    # Cancers that change no feature fully reach less far than f. So do impure ones, and the interval allows for both.
    reached = reach.mean() + reach.std() * score
    fraction = reached * max(1, PUREST / max(reach.mean() + 2 * reach.std(), 1e-6))
    common = COMMON_ERROR**2 * (1 + FEW_TUMORS / len(betas)) + ((fraction - reached) / 2) ** 2
    return Estimate(fraction.clip(0, 1), np.sqrt(common + 2 * fraction.var() * variance))


def estimate(betas: np.ndarray, expression: np.ndarray, has_expression: np.ndarray) -> Estimate:
    """Order the tumors of each group by four signs of f, and put them on the scale of the one that has a unit.

    As f grows, so do a tumor's own variation, the share of its betas near 0 or 1, its shift in the direction that the
    cancers share, and its reach: how far its most changed features have gone from n towards 0 or 1. That is f itself.
    `expression` has a row for each tumor that `has_expression` marks.
    """
    result = Estimate(*np.full((2, len(betas)), np.nan))
    row_of = np.cumsum(has_expression) - 1
    for group in separate_groups(betas):
        if have_own_changes(part := betas[group]):
            has = has_expression[group]
            result.fraction[group], result.error[group] = _estimate_group(part, expression[row_of[group[has]]], has)
    return result
