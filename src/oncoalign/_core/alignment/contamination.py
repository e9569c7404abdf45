"""Bring each tumor to the share of normal cells that is usual among tumors like it."""

from typing import NamedTuple

import numpy as np

from oncoalign._core.alignment.breadth import directions, evenly
from oncoalign._core.arrays.blocks import join, row_slices
from oncoalign._core.arrays.threads import in_threads

MOST_TUMORS = 1000
#: Another tumor's weight falls by a factor of e for each tenth of cosine that it lacks.
SHARPNESS = 10.0


def _polar(points: np.ndarray) -> np.ndarray:
    """Return each point's direction, and then the logarithm of its length."""
    return np.column_stack([directions(points), np.log(np.linalg.norm(points, axis=1) + 1e-6)])


class Contamination(NamedTuple):
    """Some tumors of one study, as points and as scores on the contrastive components."""

    points: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, scores: np.ndarray) -> "Contamination":
        """Keep an even spread of the tumors."""
        kept = evenly(len(points), MOST_TUMORS)
        return cls(points[kept], scores[kept])

    def remove(self, points: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the corrected points, and how far each tumor's scores were from the usual ones.

        Normal cells differ by tissue, and dilute each cancer's own direction. So each tumor gets a regression of its
        own, of points on scores, among the tumors that resemble it.
        """
        n, k = self.scores.shape
        spreads = np.maximum(self.scores.std(axis=0), 1e-3)
        known, alike = np.hstack([self.scores / spreads, _polar(self.points)]), directions(self.points).T
        described = _polar(points)
        moments = np.hstack([known, (known[:, :k, None] * known[:, None]).reshape(n, -1)])

        def correct(part: slice) -> tuple[np.ndarray, np.ndarray]:
            weights = np.exp(np.float32(SHARPNESS) * (described[part, :-1] @ alike - 1))
            weights /= weights.sum(axis=1, keepdims=True)
            means, products = np.split(weights @ moments, [known.shape[1]], axis=1)
            covariances = products.reshape(len(means), k, -1) - means[:, :k, None] * means[:, None]
            # The ridge is worth one tumor, which keeps a sparse neighbourhood from fitting noise.
            ridge = np.vecdot(weights, weights)[:, None, None] * np.eye(k, dtype=np.float32)
            excess = scores[part] / spreads - means[:, :k]
            amounts = np.linalg.solve(covariances[:, :, :k] + ridge, excess[:, :, None])
            moved = described[part] - (amounts * covariances[:, :, k:]).sum(axis=1)
            return directions(moved[:, :-1]) * np.exp(np.minimum(moved[:, -1:], 0)), excess * spreads

        return join(list(in_threads(correct, row_slices(len(points), 16 * n))))
