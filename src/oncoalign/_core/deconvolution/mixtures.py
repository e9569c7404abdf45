"""Factor samples into proportions on the simplex times profiles within bounds, by alternating least squares."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from oncoalign._core.arrays.blocks import Rows, row_slices
from oncoalign._core.arrays.threads import in_threads
from oncoalign._core.linalg.correlation import unit_rows
from oncoalign._core.linalg.pca import pca
from oncoalign._core.linalg.quadratic import in_box, on_simplex
from oncoalign._core.multiomic.differential import linear
from oncoalign._core.stats.moments import filled

#: The share of the samples in each subset of the stability test.
SUBSET_SHARE = 0.8
#: In a larger cohort the stability test reads only this many principal components. With 50, results changed.
MOST_READ_WHOLE, N_AXES = 2000, 80
#: Added to each feature's residual variance, as a share of the mean one, so that no feature takes all the weight.
VARIANCE_FLOOR = 0.1


class Mixture(NamedTuple):
    """Samples by components, components by features, and the residual sum of squares at the start and each round."""

    proportions: np.ndarray
    profiles: np.ndarray
    rss: np.ndarray


def random_proportions(rng: np.random.Generator, n_samples: int, k: int) -> np.ndarray:
    """Draw a start in which most samples are nearly pure."""
    return rng.dirichlet(np.full(k, 1 / k), n_samples)


def fit_proportions(
    betas: np.ndarray, profiles: np.ndarray, weights: np.ndarray | float = 1.0, start: np.ndarray | None = None
) -> np.ndarray:
    """Find each sample's best proportions, with a weight for each feature."""
    weighted = (profiles * weights).T
    return on_simplex(profiles @ weighted, betas @ weighted, start)


def fit_profiles(
    proportions: np.ndarray, products: np.ndarray, known: np.ndarray | None = None, start: np.ndarray | None = None
) -> np.ndarray:
    """Find the best profiles in [0, 1] from `products`, which is `proportions.T @ betas`. The last ones are `known`."""
    known = products[:0] if known is None else known
    n_free = len(products) - len(known)
    gram = proportions[:, :n_free].T @ proportions
    unexplained = products[:n_free] - gram[:, n_free:] @ known
    free = in_box(gram[:, :n_free], unexplained.T, 1.0, None if start is None else start[:n_free].T)
    return np.concatenate([free.T, known])


def alternate(
    betas: np.ndarray, proportions: np.ndarray, *, max_iter: int, tol: float, momentum: float = 0.0, sketch: Any = None
) -> Mixture:
    """Fit profiles to the given proportions, then both in turn, until a round gains at most `tol`.

    With `momentum`, each round starts from profiles carried on in their last direction, which reaches the optimum in
    far fewer rounds. A round that overshoots is followed by a plain one. A `sketch` is multiplied in place of `betas`.
    """
    sketch = betas if sketch is None else sketch
    profiles = ahead = fit_profiles(proportions, proportions.T @ betas)
    rss = [_rss(betas, proportions, profiles)]
    total = float(np.vdot(betas, betas))
    for _ in range(max_iter):
        proportions = fit_proportions(sketch, ahead, start=proportions)
        products = proportions.T @ sketch
        last, profiles = profiles, fit_profiles(proportions, products, start=profiles)
        if tol > 1e-11 * total:  # the expanded square spares a pass, but its round-off would pass for a smaller gain
            rss.append(total + float(np.vdot(profiles, proportions.T @ proportions @ profiles - 2 * products)))
        else:
            rss.append(_rss(betas, proportions, profiles))
        gain = rss[-2] - rss[-1]
        if abs(gain) <= max(tol, 1e-14 * rss[-1]):
            break
        ahead = profiles + momentum * (profiles - last) if gain > 0 else profiles
    return Mixture(proportions, profiles, np.array(rss))


def _rss(betas: np.ndarray, proportions: np.ndarray, profiles: np.ndarray) -> float:
    total = 0.0
    for part in row_slices(len(betas), betas[0].nbytes, 2**19):  # in blocks that stay in cache
        residuals = proportions[part] @ profiles
        residuals -= betas[part]
        total += float(np.vdot(residuals, residuals))
    return total


def correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Correlate the rows of two small matrices. A constant row correlates with nothing."""
    return np.nan_to_num(unit_rows(left) @ unit_rows(right).T)


def match(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair rows with columns, one to one, so that their correlations have the largest sum."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(correlation, maximize=True)


def stability(betas: np.ndarray, k: int, n_subsets: int, seed: int) -> tuple[float, float]:
    """Fit random subsets, and return the lowest correlation of matched proportions, and of matched profiles."""
    from scipy.sparse.linalg import aslinearoperator

    rng = np.random.default_rng([seed, k])
    tol = 1e-7 * betas.var(axis=0).sum() * len(betas)
    starts = []
    for _ in range(n_subsets):
        inside = rng.permutation(len(betas)) < round(SUBSET_SHARE * len(betas))
        starts.append((inside, random_proportions(rng, int(inside.sum()), k)))

    axes = pca(Rows(betas), max(N_AXES, 4 * k), n_iter=2) if len(betas) > MOST_READ_WHOLE else None

    def fit(start: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, Mixture]:
        inside, sketch = start[0], None
        if axes is not None:
            left, right = np.insert(axes.scores[inside], 0, 1, axis=1), np.vstack([axes.mean, axes.components.T])
            sketch = aslinearoperator(left) @ aslinearoperator(right)
        return inside, alternate(betas[inside], start[1], max_iter=800, tol=tol, momentum=0.9, sketch=sketch)

    fits = list(in_threads(fit, starts))
    lowest = []
    for (in_one, one), (in_other, other) in combinations(fits, 2):
        of_profiles = correlations(one.profiles, other.profiles)
        of_proportions = correlations(one.proportions[in_other[in_one]].T, other.proportions[in_one[in_other]].T)
        pairs = match(of_profiles)
        lowest.append((of_proportions[pairs].min(), of_profiles[pairs].min()))
    return tuple(np.min(lowest, axis=0))


def _beta_products(block: np.ndarray, proportions: np.ndarray, means: np.ndarray) -> np.ndarray:
    return (proportions.T.astype(block.dtype) @ filled(block, means)).astype(np.float64)


def methylation_profiles(
    rows: Rows, proportions: np.ndarray, means: np.ndarray, known: np.ndarray | None = None
) -> np.ndarray:
    """Fit the profiles of all features in one pass, with gaps filled by the features' `means`.

    The last profiles are `known`, except in features where that holds NaN. A feature with no mean gets NaN.
    """
    products = rows.sum_by_column(_beta_products, np.nan_to_num(means), per_row=[proportions])
    fixed = np.zeros(len(means), dtype=bool) if known is None else ~np.isnan(known).any(axis=0)
    products[:, ~fixed] = fit_profiles(proportions, products[:, ~fixed])
    if known is not None:
        products[:, fixed] = fit_profiles(proportions, products[:, fixed], known[:, fixed])
    return np.where(np.isnan(means), np.nan, products)


def _linear_products(block: np.ndarray, proportions: np.ndarray) -> np.ndarray:
    return proportions.T @ linear(block)


def expression_profiles(rows: Rows, proportions: np.ndarray) -> np.ndarray:
    """Fit non-negative profiles on the linear scale to log2(x + 1) expression, for all genes in one pass."""
    return in_box(proportions.T @ proportions, rows.sum(_linear_products, per_row=[proportions]).T, np.inf).T
