"""limma's moderated t test of one predictor, adjusted for covariates, for every feature at once."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from oncoalign._core.arrays.blocks import Rows, row_slices
from oncoalign._core.stats.moderation import moderate

#: A direction that keeps less than this share of its sum of squares is taken for a combination of the others.
ALIASED = 1e-9


class Effects(NamedTuple):
    """One value for each feature. The effect and its test are NaN where the observed samples cannot give them."""

    effect: np.ndarray
    mean: np.ndarray
    t: np.ndarray
    p_value: np.ndarray
    n_samples: np.ndarray


def moderated_t(values: Rows, predictor: np.ndarray, covariates: np.ndarray, *, trend: bool) -> Effects:
    """Fit each feature on its finite values, by least squares with an intercept, and test the predictor."""
    design = np.column_stack([np.ones(len(predictor)), covariates, predictor])
    products, squares, n = values.sum(_sums, per_row=[design])
    effect, precision, explained, rank = fits = _solve((design.T @ design)[None], products)
    if len(gappy := np.flatnonzero(n < len(values))):
        observed = np.isfinite(values.subset(columns=gappy).dense()).T
        outer = np.einsum("ij,ik->ijk", design, design).reshape(len(design), -1)
        for part in row_slices(len(gappy), outer[0].nbytes):
            grams = (observed[part] @ outer).reshape(-1, design.shape[1], design.shape[1])
            fits[:, gappy[part]] = _solve(grams, products[gappy[part]])

    df = n - rank
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = products[:, 0] / n
        moderated = moderate(np.maximum(squares - explained, 0) / df, df, mean if trend else None)
        t = effect * np.sqrt(precision / moderated.variance)
    return Effects(effect, mean, t, 2 * stdtr(np.minimum(df + moderated.prior_df, df.sum()), -np.abs(t)), n)


def _sums(block: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    observed = np.isfinite(block)
    filled = block.astype(float)
    filled[~observed] = 0
    return filled.T @ design, np.einsum("ij,ij->j", filled, filled), np.count_nonzero(observed, axis=0)


def _solve(grams: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Solve the normal equations for the last column, after projecting the others out of it.

    There is one Gram matrix for all features, or one for each. The rows of the result are the effect, its unscaled
    precision, the explained sum of squares and the rank of the design.
    """
    eigenvalues, vectors = np.linalg.eigh(grams[:, :-1, :-1])
    spanned = eigenvalues > ALIASED * eigenvalues[:, -1:]
    whiten = vectors / np.sqrt(np.where(spanned, eigenvalues, np.inf))[:, None, :]
    predictor, response = (grams[:, -1:, :-1] @ whiten)[:, 0], (products[:, None, :-1] @ whiten)[:, 0]
    precision = grams[:, -1, -1] - np.vecdot(predictor, predictor)
    estimable = precision > ALIASED * grams[:, -1, -1]
    effect = (products[:, -1] - np.vecdot(predictor, response)) / np.where(estimable, precision, np.nan)
    explained = np.vecdot(response, response) + np.where(estimable, effect**2 * precision, 0)
    return np.array(np.broadcast_arrays(effect, precision, explained, spanned.sum(axis=1) + estimable))
