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
FULLY_CHANGED = 0.02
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
#: The weight of expression's sign, beside 1 for each of methylation's.
EXPRESSION_WEIGHT = 0.5
#: The standard error that all tumors of a group share, which no agreement between the signs can reveal.
COMMON_ERROR = 0.11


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


def own_contrast(betas: np.ndarray) -> float:
    """Return how much tumors differ in the size of what no combination of other tumors explains."""
    step = -(-len(betas) // min(200, max(5, betas.shape[1] // 4)))
    some = betas[np.argsort(betas.sum(axis=1))[::step]]
    gram = some @ some.T
    inverse = np.linalg.inv(gram + 1e-9 * (gram.trace() / len(gram) + 1) * np.eye(len(gram)))
    # Each squared residual, divided by how much noise the other tumors bring into it.
    sizes = np.log(inverse.diagonal() / np.vecdot(inverse, inverse)) / 2
    variance = (np.subtract(*np.quantile(sizes, [0.84, 0.16])) / 2) ** 2
    by_chance = 0.5 / max(some.shape[1] - len(some), 1)
    return float(np.sqrt(max(variance - by_chance, 0)))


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


def _from_expression(standard: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Return each tumor's lack of the genes that fall as `score` rises, which are those of the normal cells."""
    falling = np.minimum(_standard(score) @ standard / len(score), 0)
    return score.mean() + score.std() * _standard(standard @ falling**3)


def _estimate_group(betas: np.ndarray, expression: np.ndarray, has_expression: np.ndarray) -> Estimate:
    expression = _standard(expression) if len(expression) >= SMALLEST_GROUP else expression[:0]
    signs = [_standard(_own_variation(betas - betas.mean(axis=0))), _standard(np.vecdot(betas, betas - 1))]
    score = _standard(signs[0] + signs[1])
    for _ in range(ROUNDS):
        shift, reach = _along_dilution(betas, score)
        signs[2:] = _standard(shift), _standard(reach)
        score = np.mean(signs, axis=0)
        if len(expression):
            part = score[has_expression]
            share = EXPRESSION_WEIGHT / (len(signs) + EXPRESSION_WEIGHT)
            score[has_expression] += share * (_from_expression(expression, part) - part)
        score = _standard(score)
    # Cancers that change no feature fully reach less far than f. So do impure ones, and the interval allows for both.
    reached = reach.mean() + reach.std() * score
    fraction = reached * max(1, PUREST / max(reach.mean() + 2 * reach.std(), 1e-6))
    disagreement = np.var(signs, axis=0, ddof=1)
    of_signs = fraction.var() * (disagreement + disagreement.mean()) / len(signs)
    return Estimate(fraction.clip(0, 1), np.sqrt(COMMON_ERROR**2 + of_signs + ((fraction - reached) / 2) ** 2))


def estimate(betas: np.ndarray, expression: np.ndarray, has_expression: np.ndarray) -> Estimate:
    """Order the tumors of each group by four signs of f, and put them on the scale of the one that has a unit.

    As f grows, so do a tumor's own variation, the share of its betas near 0 or 1, its shift in the direction that the
    cancers share, and its reach: how far its most changed features have gone from n towards 0 or 1. That is f itself.
    `expression` has a row for each tumor that `has_expression` marks.
    """
    result = Estimate(*np.full((2, len(betas)), np.nan))
    row_of = np.cumsum(has_expression) - 1
    for group in separate_groups(betas):
        if own_contrast(part := betas[group]) >= LEAST_CONTRAST:
            has = has_expression[group]
            result.fraction[group], result.error[group] = _estimate_group(part, expression[row_of[group[has]]], has)
    return result
