"""Mutual nearest neighbours as anchors: they tell a difference in lineage mix from one in culture and platform."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from oncoalign._core.alignment.mnn import mutual_pairs
from oncoalign._core.linalg.neighbors import as_sparse, top_k

#: Rounds of finding anchors and moving the two sides. Many more let a few samples attract all anchors.
N_ROUNDS = 3
#: On the map, a pair pulls not at all up to the first correlation, and fully from the second.
WEAK, STRONG = 0.15, 0.4
#: A model on the map follows this many nearest models.
N_FOLLOWED = 10


class Anchored(NamedTuple):
    """What the anchors say of one kind of model."""

    #: Tumors by models, with their correlations.
    pairs: sparse.coo_array
    model_move: np.ndarray
    tumor_move: np.ndarray
    #: The uncentred correlation of the anchors, and how much it exceeds that of all pairs.
    closeness: float
    lead: float


def _mean_of(rows: np.ndarray, picks: np.ndarray) -> np.ndarray:
    return (np.bincount(picks, minlength=len(rows)) / len(picks)).astype(rows.dtype) @ rows


def find_anchors(
    tumors: np.ndarray,
    models: np.ndarray,
    *,
    uncentred: np.ndarray,
    difference: np.ndarray,
    trust: float,
    k_tumors: int,
    k_models: int,
) -> Anchored:
    """Find how far each side, centred on its own mean, must move so that matching samples meet.

    Centring takes out culture and platform, but also the difference in lineage mix. That is put back: the models
    move by the mean of the anchored tumors, and the tumors by the mean of the anchored models.

    Parameters
    ----------
    uncentred
        Correlations of whole profiles. Their anchors give the tumors' move, which decides what models all tumors like.
        They would bias the models' move, since a few tumors correlate best with every model.
    difference, trust
        The models' mean less the tumors', and the weight of the anchors against it: a few models cannot be centred.
    """
    products, tumor_squares, model_squares = tumors @ models.T, np.vecdot(tumors, tumors), np.vecdot(models, models)

    def cosines(tumor_move: np.ndarray, model_move: np.ndarray) -> np.ndarray:
        moves = np.column_stack([tumor_move, model_move])
        t, m, both = tumors @ moves, models @ moves, moves.T @ moves
        result = products + t[:, [1]] + (m[:, 0] + both[0, 1])
        result /= np.sqrt(np.maximum(tumor_squares + 2 * t[:, 0] + both[0, 0], 1e-20))[:, None]
        result /= np.sqrt(np.maximum(model_squares + 2 * m[:, 1] + both[1, 1], 1e-20))
        return result

    tumor_move, model_move = np.zeros_like(difference), (1 - trust) * difference
    for _ in range(N_ROUNDS):
        pairs = mutual_pairs(cosines(tumor_move, model_move), k_tumors, k_models).tocoo()
        tumor_move = _mean_of(models, pairs.col)
        model_move = trust * _mean_of(tumors, pairs.row) + (1 - trust) * difference
    final = cosines(tumor_move, model_move)
    pairs = mutual_pairs(final, k_tumors, k_models).tocoo()
    pairs.data = final[pairs.row, pairs.col]
    whole = mutual_pairs(uncentred, k_tumors, k_models).tocoo()
    best = float(uncentred[whole.row, whole.col].mean())
    return Anchored(pairs, model_move, _mean_of(models, whole.col), best, best - float(uncentred.mean()))


class Pulls(NamedTuple):
    """Where one kind's models lie before the local correction, and how far each is from its anchored tumors."""

    points: np.ndarray
    vectors: np.ndarray

    @classmethod
    def fit(cls, tumors: np.ndarray, models: np.ndarray, pairs: sparse.csr_array) -> "Pulls":
        """Average each model's differences from its anchors. A weak pair counts little, and no pair gives zero."""
        weights = sparse.csr_array(pairs.T, copy=True)
        counts = np.maximum(np.diff(weights.indptr), 1)[:, None]
        weights.data = np.clip((weights.data - WEAK) / (STRONG - WEAK), 0, 1)
        vectors = (weights @ tumors - weights.sum(axis=1)[:, None] * models) / counts
        return cls(models, vectors.astype(models.dtype))

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Move each point by the mean vector of the models that it resembles. Unanchored groups stay apart."""
        closeness = _directions(points) @ _directions(self.points).T
        followed = top_k(closeness, N_FOLLOWED)
        weights = np.maximum(np.take_along_axis(closeness, followed, axis=1), 0) ** 2
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
        return points + as_sparse(followed, len(self.points), weights) @ self.vectors


def _directions(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-20)
