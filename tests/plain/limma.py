"""limma's moderated F and t (Smyth 2004). Matrices are samples by genes, without gaps."""

import numpy as np
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import digamma, polygamma


def residuals(design, values):
    return values - design @ np.linalg.lstsq(design, values)[0]


def indicators(labels):
    return (np.asarray(labels)[:, None] == np.unique(labels)).astype(float)


def moderated_variances(values, design, trend):
    """Return each gene's posterior variance, and the degrees of freedom of all."""
    df = len(values) - np.linalg.matrix_rank(design)
    variances = (residuals(design, values) ** 2).sum(axis=0) / df
    logs = np.log(variances) - digamma(df / 2) + np.log(df / 2)
    means = values.mean(axis=0)
    if trend:
        basis = CubicSpline(np.quantile(means, [0, 1 / 3, 2 / 3, 1]), np.eye(4), bc_type="natural")(means)
    else:
        basis = np.ones((len(means), 1))
    scatter = residuals(basis, logs)
    excess = scatter @ scatter / (len(logs) - basis.shape[1]) - polygamma(1, df / 2)
    prior_df = brentq(lambda d: polygamma(1, d / 2) - excess, 1e-3, 1e6)
    prior = np.exp(logs - scatter + digamma(prior_df / 2) - np.log(prior_df / 2))
    return (prior_df * prior + df * variances) / (prior_df + df), prior_df + df


def moderated_f(values, groups, trend=True):
    design = indicators(groups)
    fitted = values - residuals(design, values)
    between = ((fitted - values.mean(axis=0)) ** 2).sum(axis=0) / (design.shape[1] - 1)
    return between / moderated_variances(values, design, trend)[0]


def moderated_t(values, in_group, strata, trend=True):
    """Return the effect of being in the group, within strata, with its t and p."""
    design = np.column_stack([in_group, indicators(strata)])
    effects = np.linalg.lstsq(design, values)[0][0]
    variances, df = moderated_variances(values, design, trend)
    t = effects / np.sqrt(variances * np.linalg.inv(design.T @ design)[0, 0])
    return effects, t, 2 * stats.t.sf(np.abs(t), df)
