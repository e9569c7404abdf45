"""Measure, without labels, whether each study looks like expression of the same genes as the other side's."""

import numpy as np

from oncoalign._core.alignment.breadth import evenly
from oncoalign._core.alignment.scale import VARIANCE
from oncoalign._core.alignment.studies import Survey

#: The samples of a study that are compared, and the fewest in which genes can be seen to vary together.
MOST_SAMPLES, FEWEST_SAMPLES = 200, 10


def level_agreement(profiles: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Correlate samples on the rank scale across genes. For studies' means, that is their average pair's."""
    others = others - others.mean(axis=1, keepdims=True)
    return profiles @ others.T / (others.shape[1] * VARIANCE)


def agreement(survey: Survey) -> tuple[np.ndarray, np.ndarray]:
    """Compare each study with the study of the other side that suits it best.

    Returns
    -------
    The agreement in which genes are high, and how many times more than by chance the same genes vary together. The
    second is the inner product of two covariance matrices over that of their diagonals, and NaN for a small study.
    """
    opposed = survey.is_tumor[:, None] != survey.is_tumor
    together = np.full(opposed.shape, np.nan)
    thinned = [own.centred[evenly(len(own.rows), MOST_SAMPLES)] for own in survey.studies]
    variances = [np.einsum("ij,ij->j", values, values) / len(values) for values in thinned]
    for one, other in zip(*np.nonzero(np.triu(opposed)), strict=True):
        if min(len(thinned[one]), len(thinned[other])) >= FEWEST_SAMPLES:
            by_chance = max(variances[one] @ variances[other], 1e-20)
            together[one, other] = together[other, one] = np.mean((thinned[one] @ thinned[other].T) ** 2) / by_chance
    levels = np.where(opposed, level_agreement(survey.all_means, survey.all_means), -1)
    return levels.max(axis=1), np.fmax.reduce(together, axis=1)
