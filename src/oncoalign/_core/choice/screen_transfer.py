"""Predict a screen for tumors from their most similar screened models."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.choice.verdict import relative_distances
from oncoalign._core.linalg.neighbors import as_sparse, nearest, top_k
from oncoalign._utils.verdict_limits import FAIR

#: A mean of fewer models adds more noise than it explains.
FEWEST_AVERAGED = 25


class Transferred(NamedTuple):
    """Tumors by features. The interval is the prediction plus and minus the margin."""

    prediction: np.ndarray
    margin: np.ndarray
    n_effective: np.ndarray


def default_k(n_models: int) -> int:
    """Return how many of `n_models` screened models a tumor draws on."""
    return max(FEWEST_AVERAGED, _n_neighbors(n_models))


def _n_neighbors(n_models: int) -> int:
    return int(np.ceil(2 * np.sqrt(n_models)))


def local_distances(scores: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Judge each tumor's scores by what it shares with its nearest fellow, since no model can match what is its own."""
    points = np.nan_to_num(points).astype(np.float32)
    return relative_distances(scores, points[nearest(points, points, min(2, len(points)))[0]].mean(axis=1))


def near_models(scores: np.ndarray, distances: np.ndarray | float) -> np.ndarray:
    """Mark each tumor's most similar models, if their relative distance in the aligned space is at least fair.

    Where that distance is NaN, the similarity must be no low outlier (Tukey's fence) among all tumors' best matches.
    """
    top = np.take_along_axis(scores, top_k(scores, _n_neighbors(scores.shape[1])), axis=1)
    low, high = np.quantile(top[np.isfinite(top[:, 0]), 0], [0.25, 0.75])
    return (scores >= top[:, -1:]) & np.where(
        np.isnan(distances), scores >= low - 1.5 * (high - low), distances <= FAIR
    )


def transfer(scores: np.ndarray, values: np.ndarray, is_near: np.ndarray, k: int, level: float) -> Transferred:
    """Average `values` (models by features, with gaps) over each tumor's `k` nearest models. Absent scores are `-inf`.

    The whole screen joins in as one more model of full weight, which steadies the mean and the variance of few models.
    """
    neighbors = top_k(scores, k + 1)
    similarities = np.take_along_axis(scores, neighbors, axis=1)
    weights = _tapered(similarities).astype(np.float32)
    near = weights * np.take_along_axis(is_near, neighbors, axis=1)

    observed = np.isfinite(values)
    counts = observed.sum(axis=0)
    mean = np.nansum(values, axis=0, dtype=float) / np.maximum(counts, 1)
    centred = np.where(observed, values - mean, 0).astype(np.float32, order="C")
    squares = centred**2
    variance = (squares.sum(axis=0) / np.where(counts > 1, counts - 1, np.nan)).astype(np.float32)
    # What depends only on the gaps is computed once for each pattern of gaps; large screens have few.
    packed = np.ascontiguousarray(np.packbits(observed, axis=0).T)
    _, first, pattern = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    measured = np.ascontiguousarray(observed[:, first], dtype=np.float32)
    grid = np.geomspace(1, k + 1, 200)
    quantiles = stdtrit(grid, (1 + level) / 2)

    result = Transferred(*(np.empty((len(scores), values.shape[1]), dtype=np.float32) for _ in Transferred._fields))
    for part in row_slices(len(scores), 4 * values.shape[1]):
        w, w2, w_near = (as_sparse(neighbors[part], len(values), x[part]) for x in (weights, weights**2, near))
        total, total_squared = w @ measured, w2 @ measured
        n = (total + 1) ** 2 / (total_squared + 1)
        share = np.where(w_near @ measured > 0, 1 / (total + 1), np.nan)[:, pattern]
        widening = np.interp(n - 1, grid, quantiles) * np.sqrt((n + 1) / np.maximum(n - 1, 1))
        shift = w @ centred * share
        result.prediction[part] = shift + mean.astype(np.float32)
        spread = np.sqrt(np.maximum((w @ squares + variance) * share - shift**2, 0))
        result.margin[part] = spread * widening.astype(np.float32)[:, pattern]
        result.n_effective[part] = (total**2 / np.where(total > 0, total_squared, 1))[:, pattern]
    return result


def _tapered(similarities: np.ndarray) -> np.ndarray:
    """Weigh sorted similarities from 1 for the best to 0 for the last, so that their scale does not matter."""
    present = np.isfinite(similarities)
    filled = np.where(present, similarities, 0)
    last = np.take_along_axis(filled, np.maximum(present.sum(axis=1, keepdims=True) - 1, 0), axis=1)
    span = filled[:, :1] - last
    return np.divide(filled - last, span, out=np.ones_like(filled), where=span > 0) * present
