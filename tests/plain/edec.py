"""EDec (Onuchic et al. 2016), as CTDPathSim2.0 uses it. Matrices are samples by features, or components by features."""

from itertools import combinations

import numpy as np
from scipy import stats
from scipy.optimize import lsq_linear, nnls


def markers(betas, cell_types, n, max_p=1e-5):
    """Return the numbers of the features that best tell each type from the rest."""
    types = list(dict.fromkeys(cell_types))
    each_end = int(np.ceil(n / (2 * len(types))))
    taken, best_p = set(), np.ones(betas.shape[1])
    for name in types:
        own, rest = betas[cell_types == name], betas[cell_types != name]
        p = stats.ttest_ind(own, rest, equal_var=False).pvalue
        ordered = [j for j in np.argsort(own.mean(axis=0) - rest.mean(axis=0)) if p[j] <= max_p and j not in taken]
        taken |= {*ordered[:each_end], *ordered[-each_end:]}
        best_p = np.minimum(best_p, p)
    return sorted(sorted(taken, key=lambda j: best_p[j])[:n])


def proportions(betas, profiles):
    """Solve least squares on the simplex, by trying every set of components that a sample could hold."""
    k = len(profiles)
    best, errors = np.zeros((len(betas), k)), np.full(len(betas), np.inf)
    for size in range(1, k + 1):
        for first, *others in combinations(range(k), size):
            trial = np.zeros_like(best)
            trial[:, others] = np.linalg.lstsq((profiles[others] - profiles[first]).T, (betas - profiles[first]).T)[0].T
            trial[:, first] = 1 - trial.sum(axis=1)
            error = ((betas - trial @ profiles) ** 2).sum(axis=1)
            better = (trial >= 0).all(axis=1) & (error < errors)
            best[better], errors[better] = trial[better], error[better]
    return best


def methylation_profiles(betas, shares):
    """Fit profiles from 0 to 1. The rounding keeps those at a bound tied."""
    return np.array([lsq_linear(shares, column, (0, 1), method="bvls").x for column in betas.T]).T.round(12)


def expression_profiles(linear, shares):
    return np.array([nnls(shares, column)[0] for column in linear.T]).T


def deconvolve(betas, shares, max_rounds=2000):
    """Alternate from the given proportions. Return proportions, profiles and each round's residual sum of squares."""
    profiles = methylation_profiles(betas, shares)
    rss = [((betas - shares @ profiles) ** 2).sum()]
    for _ in range(max_rounds):
        shares = proportions(betas, profiles)
        profiles = methylation_profiles(betas, shares)
        rss.append(((betas - shares @ profiles) ** 2).sum())
        if rss[-2] - rss[-1] <= 1e-10:
            break
    return shares, profiles, rss
