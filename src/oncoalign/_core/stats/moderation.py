"""limma's empirical Bayes moderation of variances (Smyth 2004), shared by the F test and the t test."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma


class Moderated(NamedTuple):
    """Posterior variances, and the prior that they were drawn towards."""

    variance: np.ndarray
    prior_variance: np.ndarray
    prior_df: float


def moderate(variance: np.ndarray, df: np.ndarray | float, covariate: np.ndarray | None = None) -> Moderated:
    r"""Shrink each gene's residual variance towards a prior fitted to all genes.

    The posterior is :math:`(d_0 s_0^2 + d s^2) / (d_0 + d)`. The prior matches the first two moments of
    :math:`\log s^2`; with a `covariate`, :math:`s_0^2` follows a natural cubic spline of it. Genes without
    residual degrees of freedom get the prior.
    """
    df = np.broadcast_to(np.asarray(df, dtype=float), variance.shape)
    usable = np.isfinite(variance) & (df > 0)
    if usable.sum() < 2:
        return Moderated(variance, np.full(variance.shape, np.nan), 0.0)
    half = df[usable] / 2
    floor = 1e-5 * (np.median(variance[usable]) or 1.0)
    logs = np.log(np.maximum(variance[usable], floor)) - digamma(half) + np.log(half)

    design = np.ones((len(variance), 1)) if covariate is None else _spline_basis(covariate, usable)
    coefficients, _, rank, _ = np.linalg.lstsq(design[usable], logs)
    trend = design @ coefficients
    excess = np.sum((logs - trend[usable]) ** 2) / (len(logs) - rank) - polygamma(1, half).mean()
    if excess <= 0:
        pooled = np.exp(trend) if covariate is not None else np.full(len(trend), variance[usable].mean())
        return Moderated(pooled, pooled, np.inf)
    prior_df = 2 * _inverse_trigamma(excess)
    prior = np.exp(trend + digamma(prior_df / 2) - np.log(prior_df / 2))
    own_df = np.where(usable, df, 0)
    return Moderated((prior_df * prior + own_df * np.where(usable, variance, 0)) / (prior_df + own_df), prior, prior_df)


def _spline_basis(x: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Span the natural cubic splines with up to four knots at equal quantiles of `x[fitted]`."""
    n = int(fitted.sum())
    knots = np.unique(np.quantile(x[fitted], np.linspace(0, 1, 1 + (n >= 3) + (n >= 6) + (n >= 30))))
    if len(knots) < 2:
        return np.ones((len(x), 1))
    x, knots = (x - knots[0]) / np.ptp(knots), (knots - knots[0]) / np.ptp(knots)
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, slopes[:, :-1] - slopes[:, -1:]])


def _inverse_trigamma(value: float) -> float:
    """Solve by Newton's method on the reciprocal, which is nearly linear."""
    x = 0.5 + 1 / value
    for _ in range(50):
        trigamma = polygamma(1, x)
        step = trigamma * (1 - trigamma / value) / polygamma(2, x)
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)
