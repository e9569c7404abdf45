"""Regress the tumors' normal cells out, cluster by cluster, with the contrastive scores as their measure."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from oncoalign._core.alignment.correction import Frame
from oncoalign._core.arrays.blocks import BLOCK_BYTES, Rows

#: The ridge penalty, in tumors: it keeps a small cluster from fitting noise.
RIDGE = 5.0


class Contamination(NamedTuple):
    """Each cluster's mean contrastive scores, and how its profiles change with each score."""

    centres: np.ndarray
    #: One row for each cluster and score, in that order.
    slopes: np.ndarray

    def remove(self, profiles: np.ndarray, scores: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Bring each tumor, in place, to the contamination that is typical of its cluster. Cluster -1 is left alone."""
        if (clusters >= 0).any():
            profiles -= _design(scores, clusters, self.centres) @ self.slopes
        return profiles


def _design(scores: np.ndarray, clusters: np.ndarray, centres: np.ndarray) -> sparse.csr_array:
    """Put each sample's centred scores in its cluster's columns."""
    n, k = scores.shape
    rows = np.flatnonzero(clusters >= 0)
    values = (scores[rows] - centres[clusters[rows]]).ravel()
    columns = (clusters[rows, None] * k + np.arange(k)).ravel()
    return sparse.csr_array((values, (np.repeat(rows, k), columns)), shape=(n, centres.size))


def _cross_products(
    block: np.ndarray, scores: np.ndarray, clusters: np.ndarray, frame: Frame, centres: np.ndarray
) -> np.ndarray:
    return _design(scores, clusters, centres).T.tocsr() @ frame.finish(frame.deviations(block, 0), 0)


def fit_contamination(tumors: Rows, scores: np.ndarray, clusters: np.ndarray, frame: Frame) -> Contamination:
    """Fit a ridge regression of the profiles on the scores within each cluster, in one pass."""
    k = scores.shape[1]
    members = [scores[clusters == cluster].astype(np.float64) for cluster in range(clusters.max() + 1)]
    centres = np.array([own.mean(axis=0) for own in members])
    scatters = np.array([(own - centre).T @ (own - centre) for own, centre in zip(members, centres, strict=True)])
    variances = np.diag(scatters.sum(axis=0)) / len(scores)
    penalty = RIDGE * np.diag(np.maximum(variances, 1e-3 * variances.max() + 1e-6))  # a few tumors span fewer scores
    centres = centres.astype(tumors.dtype)
    cross = tumors.sum(_cross_products, frame, centres, per_row=[scores, clusters], block_bytes=2 * BLOCK_BYTES)
    slopes = np.linalg.inv(scatters + penalty).astype(tumors.dtype) @ cross.reshape(len(members), k, -1)
    return Contamination(centres, slopes.reshape(centres.size, -1))


def aligned_profiles(
    block: np.ndarray,
    kinds: np.ndarray,
    scores: np.ndarray,
    clusters: np.ndarray,
    frame: Frame,
    contamination: Contamination,
) -> np.ndarray:
    """Kernel for the whole default correction of a block of samples."""
    return contamination.remove(frame.profiles(block, kinds), scores, clusters)
