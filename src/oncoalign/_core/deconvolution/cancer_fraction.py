"""Deconvolve methylation so that the cancer components are known."""

from typing import cast

import numpy as np

from oncoalign._core.alignment.breadth import evenly
from oncoalign._core.deconvolution.mixtures import VARIANCE_FLOOR, Mixture, fit_profiles, fit_proportions
from oncoalign._core.linalg.quadratic import on_simplex

#: In its most changed hundredth of the features, a cancer's beta differs from any normal mixture's by at least this.
LEAST_CHANGE = 0.4
#: With a reference, a fraction's standard error is this share of the tumor's misfit over its cancer's distance.
ERROR_PER_MISFIT = 0.3
#: A cancer component lies at least this share as far from the normal cells as a single one does.
LEAST_DISTANCE = 0.75
MOST_CANCER_COMPONENTS = 3
TUMORS_PER_COMPONENT = 5
#: In a larger cohort, this many tumors settle the number of components and their start.
MOST_SEARCHED = 2000
#: The fit stops when a round changes the proportions by no more than this, on average.
TOLERANCE = 2e-5
#: Each round starts from profiles that are carried on by this share of their last step, which saves rounds.
MOMENTUM = 0.7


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
    profiles = ahead = np.concatenate([start, normals])
    proportions, weights, rss = fit_proportions(betas, profiles), np.ones(betas.shape[1]), []
    total_squares = np.einsum("ij,ij->j", betas, betas)
    for _ in range(max_iter):
        last, proportions = proportions, fit_proportions(betas, ahead, weights, proportions)
        products = proportions.T @ betas
        before, profiles = profiles, fit_profiles(proportions, products, normals, profiles)
        ahead = profiles + MOMENTUM * (profiles - before)
        squares = total_squares + (profiles * (proportions.T @ proportions @ profiles - 2 * products)).sum(axis=0)
        weights = 1 / (squares + VARIANCE_FLOOR * squares.mean() + 1e-9)
        rss.append(squares.sum())
        if len(rss) > 1 and np.abs(proportions - last).mean() <= TOLERANCE:
            break
    return Mixture(proportions, profiles, np.array(rss))


def _beyond_normal(betas: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return each row less the nearest mixture of normal cells."""
    return betas - fit_proportions(betas, normals) @ normals


def _from_normal(betas: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return np.linalg.norm(_beyond_normal(betas, normals), axis=1)


def _moved_out(betas: np.ndarray, fit: Mixture, normals: np.ndarray) -> Mixture:
    """Move components that are too near the normal cells outwards until they are cancers, so that less is needed."""
    cancers = fit.profiles[: -len(normals)]
    beyond = _beyond_normal(cancers, normals)
    change = np.quantile(np.abs(beyond), 0.99, axis=1, keepdims=True)
    if (change >= LEAST_CHANGE).all():
        return fit
    # The nearer one is, the farther it goes: up to twice the least change, which is that of a typical cancer.
    moved = cancers + 2 * beyond * np.maximum(LEAST_CHANGE / np.maximum(change, 1e-6) - 1, 0)
    profiles = np.concatenate([np.where(change > 1e-6, moved, cancers < 0.5), normals])
    return Mixture(fit_proportions(betas, profiles), profiles.clip(0, 1), fit.rss)


def with_known_normals(betas: np.ndarray, normals: np.ndarray, k: int | None, max_iter: int) -> Mixture:
    """Learn `k` cancer components beside fixed normal ones, which come last.

    Without `k`, components are added while all stay far from the normal cells. One that comes close is only making up
    for the reference's errors, and would count normal cells as cancer.
    """
    order = np.argsort(-_from_normal(betas, normals), kind="stable")
    if len(betas) <= MOST_SEARCHED:
        return _moved_out(betas, _search(betas, order, normals, k, max_iter), normals)
    start = _search(betas[order[evenly(len(order), MOST_SEARCHED)]], np.arange(MOST_SEARCHED), normals, k, max_iter)
    return _moved_out(betas, _fit_weighted(betas, start.profiles[: -len(normals)], normals, max_iter), normals)


def _search(betas: np.ndarray, order: np.ndarray, normals: np.ndarray, k: int | None, max_iter: int) -> Mixture:
    """Fit from the least normal half of the tumors, which come first in `order`."""
    least_normal = betas[order[: max(k or 1, len(betas) // 2)]]
    best = _fit_weighted(betas, _distinct_groups(least_normal, k or 1), normals, max_iter)
    if k is None:
        least = LEAST_DISTANCE * _from_normal(best.profiles[:1], normals)[0]
        for more in range(2, _most_components(len(betas)) + 1):
            fit = _fit_weighted(betas, _distinct_groups(least_normal, more), normals, max_iter)
            if _from_normal(fit.profiles[:more], normals).min() < least:
                break
            best = fit
    return best


def standard_errors(betas: np.ndarray, fit: Mixture, n_cancer: int) -> np.ndarray:
    """Return the error of each cancer fraction beside fixed normal cells: some of a misfit may be cancer, or not."""
    misfit = np.linalg.norm(betas - fit.proportions @ fit.profiles, axis=1)
    distance = _from_normal(fit.profiles[:n_cancer], fit.profiles[n_cancer:]).mean()
    return ERROR_PER_MISFIT * misfit / max(distance, 1e-6)


def _most_components(n_tumors: int) -> int:
    return int(np.clip(n_tumors // TUMORS_PER_COMPONENT, 1, MOST_CANCER_COMPONENTS))


def with_known_fractions(betas: np.ndarray, fractions: np.ndarray, k: int | None, max_iter: int) -> Mixture:
    """Learn `k` components: those that share each tumor's cancer fraction, and last the normal one."""
    n_cancer, share = k - 1 if k else _most_components(len(betas)), fractions[:, None]
    shares = fit_proportions(betas, _distinct_groups(betas, n_cancer))
    total, profiles, rss = np.vdot(betas, betas), None, []
    for _ in range(max_iter):
        proportions = np.hstack([share * shares, 1 - share])
        products = proportions.T @ betas
        profiles = fit_profiles(proportions, products, start=profiles)
        rss.append(total + np.vdot(profiles, proportions.T @ proportions @ profiles - 2 * products))
        if len(rss) > 1 and rss[-2] - rss[-1] <= TOLERANCE * rss[-1]:
            break
        cancers, normal = profiles[:-1], profiles[-1]
        of_cancer = (betas @ cancers.T - (1 - share) * (cancers @ normal)) / np.maximum(share, 1e-3)
        shares = on_simplex(cancers @ cancers.T, of_cancer, shares)
    return Mixture(proportions, cast(np.ndarray, profiles), np.array(rss))


def unnamed(betas: np.ndarray, k: int | None, max_iter: int) -> Mixture:
    """Learn `k` components, of which none is known to be the cancer."""
    start = _distinct_groups(betas, k or _most_components(len(betas)) + 1)
    return _fit_weighted(betas, start, betas[:0], max_iter)
