"""Deconvolve methylation so that the cancer components are known."""

import numpy as np

from oncoalign._core.deconvolution.mixtures import Mixture, correlations, fit_profiles, fit_proportions

#: Added to each feature's residual variance, as a share of the mean one, so that no feature takes all the weight.
VARIANCE_FLOOR = 0.1
#: A learned component is normal if its two signs of impurity have at least this mean correlation.
NORMAL_EVIDENCE = 0.25
#: A cancer component lies at least this share as far from the normal cells as a single one does.
LEAST_DISTANCE = 0.75
MOST_CANCER_COMPONENTS = 3
TUMORS_PER_COMPONENT = 5
#: The fit stops when a round changes the proportions by no more than this, on average.
TOLERANCE = 2e-5


def outside_normal_range(means: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return how far the tumors' mean lies beyond what any mixture of normal cells can give, for each feature."""
    return np.maximum(means - normals.max(axis=0), normals.min(axis=0) - means)


def _distinct_groups(betas: np.ndarray, k: int) -> np.ndarray:
    """Return the means of `k` groups, made by halving the most varied group along its first principal axis."""
    groups = [betas]
    while len(groups) < k:
        group = groups.pop(int(np.argmax([len(group) * (group.var(axis=0).sum() + 1e-9) for group in groups])))
        centred = group - group.mean(axis=0)
        axis = centred[np.argmax(np.vecdot(centred, centred))]
        for _ in range(20):
            axis = (centred @ axis) @ centred
            axis /= np.linalg.norm(axis) or 1.0
        groups += np.array_split(group[np.argsort(centred @ axis, kind="stable")], 2)
    return np.array([group.mean(axis=0) for group in groups])


def _fit_weighted(betas: np.ndarray, start: np.ndarray, normals: np.ndarray, max_iter: int) -> Mixture:
    """Alternate as usual, but weigh each feature by the inverse of its residual variance.

    Where cancers differ from one another, no shared profile fits, and the feature says little about proportions.
    """
    profiles = np.concatenate([start, normals])
    proportions, weights, rss = fit_proportions(betas, profiles), np.ones(betas.shape[1]), []
    total_squares = np.einsum("ij,ij->j", betas, betas)
    for _ in range(max_iter):
        last, proportions = proportions, fit_proportions(betas, profiles, weights, proportions)
        products = proportions.T @ betas
        profiles = fit_profiles(proportions, products, normals, profiles)
        squares = total_squares + (profiles * (proportions.T @ proportions @ profiles - 2 * products)).sum(axis=0)
        weights = 1 / (squares + VARIANCE_FLOOR * squares.mean() + 1e-9)
        rss.append(squares.sum())
        if len(rss) > 1 and np.abs(proportions - last).mean() <= TOLERANCE:
            break
    return Mixture(proportions, profiles, np.array(rss))


def _from_normal(betas: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return each row's distance from the nearest mixture of normal cells."""
    return np.linalg.norm(betas - fit_proportions(betas, normals) @ normals, axis=1)


def with_known_normals(betas: np.ndarray, normals: np.ndarray, k: int | None, max_iter: int) -> tuple[Mixture, int]:
    """Learn `k` cancer components beside fixed normal ones, which come last, and return their number too.

    Without `k`, components are added while all stay far from the normal cells. One that comes close is only making up
    for the reference's errors, and would count normal cells as cancer.
    """
    least_normal = betas[np.argsort(-_from_normal(betas, normals), kind="stable")[: max(k or 1, len(betas) // 2)]]
    best = _fit_weighted(betas, _distinct_groups(least_normal, k or 1), normals, max_iter)
    if k is None:
        least = LEAST_DISTANCE * _from_normal(best.profiles[:1], normals)[0]
        for more in range(2, min(MOST_CANCER_COMPONENTS, len(betas) // TUMORS_PER_COMPONENT) + 1):
            fit = _fit_weighted(betas, _distinct_groups(least_normal, more), normals, max_iter)
            if _from_normal(fit.profiles[:more], normals).min() < least:
                break
            best = fit
    return best, len(best.profiles) - len(normals)


def with_learned_normals(betas: np.ndarray, k: int | None, max_iter: int) -> tuple[Mixture, int]:
    """Learn `k` components, and return them with the normal ones last, and the number of cancer components.

    A tumor with many normal cells shows two signs. Its betas are intermediate, since a clone's alleles are methylated
    or not. And shared profiles fit it well, since normal cells are alike in all patients while each cancer is its own.
    """
    k = k or int(np.clip(len(betas) // TUMORS_PER_COMPONENT, 2, MOST_CANCER_COMPONENTS + 2))
    fit = _fit_weighted(betas, _distinct_groups(betas, k), betas[:0], max_iter)
    misfit = np.linalg.norm(betas - fit.proportions @ fit.profiles, axis=1)
    evidence = correlations(fit.proportions.T, np.array([np.vecdot(betas, 1 - betas), -misfit])).mean(axis=1)
    order = np.argsort(evidence, kind="stable")
    n_cancer = int(np.clip((evidence < NORMAL_EVIDENCE).sum(), 1, k - 1))
    return Mixture(fit.proportions[:, order], fit.profiles[order], fit.rss), n_cancer
