"""Measure the evidence that a modality and its genes carry, and add up the modalities' scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np

#: A modality's weight, beside expression's 1, is this many times its agreement with expression, within these limits.
GAIN, LEAST_WEIGHT, MOST_WEIGHT = 2.0, 0.1, 1.0
#: Agreement counts from this many standard errors of chance.
BEYOND_CHANCE = 2
#: What a gene counts beside its evidence, so that an event that expression does not show counts too.
ANY_GENE = 0.25
#: Keeps the order of the pairs that have only a modality which agrees with nothing.
LEAST_SLOPE = 0.01


def tracking(profiles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return, for each gene, the direction in the alignment's space that it follows, as long as it follows it well."""
    if len(points) < 2:
        return np.zeros((profiles.shape[1], points.shape[1]), dtype=np.float32)
    centred, deviations = points - points.mean(axis=0), profiles - profiles.mean(axis=0)
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->j", deviations, deviations)), 1e-20)
    return deviations.T @ centred / lengths[:, None] / max(float(np.linalg.norm(centred)), 1e-6)


def gene_evidence(in_tumors: np.ndarray, in_models: np.ndarray) -> np.ndarray:
    """Weigh each gene by how far it follows the same direction in tumors and in models; by 1 on average."""
    alike = np.maximum(np.vecdot(in_tumors, in_models), 0)
    return ANY_GENE + alike / max(alike.mean(), 1e-6)


def agreement(one: np.ndarray, other: np.ndarray) -> float:
    """Correlate two blocks of scores in what is specific to pairs, and keep what shuffled samples would not give."""
    if min(one.shape) < 4:
        return 0.0
    one, other = (x - x.mean(axis=0) - x.mean(axis=1, keepdims=True) + x.mean() for x in (one, other))
    if (product := float(np.vdot(one, other))) <= 1e-12:
        return 0.0
    # The product's variance over all orders of one block's rows, and over all of its columns.
    by_chance = max(np.square(a @ b.T).sum() / (len(a) - 1) for a, b in ((one, other), (one.T, other.T)))
    correlation = product / (np.linalg.norm(one) * np.linalg.norm(other))
    return float(correlation * max(1 - BEYOND_CHANCE**2 * by_chance / product**2, 0))


def weight_of(agreement: float) -> float:
    """Return the weight of a modality that agrees this well with the leading one."""
    return min(max(GAIN * agreement, LEAST_WEIGHT), MOST_WEIGHT)


def factors(fits: Mapping[str, Any], lead: str, present: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return what each modality's score is multiplied by, for pairs that have the modalities marked in `present`.

    Given the leading modality's score, the total is expected to equal it, whichever others are there. Without it, the
    total is the score that the others predict for it, which is near 0 unless they agree well with it.
    """
    has_lead, divisor, result = present[lead], 0, {}
    for role, fit in fits.items():
        slope, weight = np.float32(fit["slope"]), np.float32(fit["weight"]) * present[role]
        divisor += weight * np.where(has_lead, slope, np.float32(1))
        result[role] = weight * np.where(has_lead, np.float32(1), slope) * float(fits[lead]["spread"] / fit["spread"])
    return {role: factor / np.where(divisor > 0, divisor, np.float32(np.nan)) for role, factor in result.items()}
