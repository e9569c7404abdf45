"""Place new samples on a frozen map. Every row is handled on its own."""

from typing import NamedTuple

import numpy as np

from oncoalign._core.alignment.anchors import Pulls
from oncoalign._core.alignment.contamination import Contamination
from oncoalign._core.alignment.correction import Frame
from oncoalign._core.linalg.neighbors import nearest

#: A sample that lies this many typical distances from its kind's mean was measured in another way.
REMOTE = 2.0
#: A new sample's position on the UMAP comes from this many neighbours, of those this close to the central one.
UMAP_NEIGHBORS, UMAP_RADIUS = 10, 1.5


class Map(NamedTuple):
    """A fitted alignment, and its samples in low rank: a profile is about `mean + scores @ basis.T`."""

    frame: Frame
    contamination: Contamination
    cpcs: np.ndarray
    mean: np.ndarray
    basis: np.ndarray
    pcs: np.ndarray
    pulls: dict[int, Pulls]
    #: The tumors' principal components, and their clusters.
    tumor_points: np.ndarray
    tumor_clusters: np.ndarray


class Placed(NamedTuple):
    """For each new sample: the correction used, its distance from that kind, its share of genes, and its place."""

    kinds: np.ndarray
    remoteness: np.ndarray
    coverage: np.ndarray
    points: np.ndarray
    #: The unit profile's products with the map's mean and basis.
    products: np.ndarray


def place(
    block: np.ndarray, hints: np.ndarray, columns: np.ndarray, fitted: Map, allowed: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Kernel that gives the fields of :class:`Placed`.

    Parameters
    ----------
    block
        Expression, with NaN for a missing value.
    hints
        Each sample's stated kind, or -1. It is followed unless the sample is remote from it.
    columns
        Where the block's genes stand among the map's.
    allowed
        The kinds whose correction may be used.
    """
    frame = fitted.frame
    values = np.full((len(block), frame.means.shape[1]), np.nan, dtype=frame.means.dtype)
    values[:, columns] = block
    observed = ~np.isnan(values)
    importance = frame.gains[0] ** 2
    share = np.maximum(observed @ importance / importance.sum(), 1e-6)

    def deviations(rows: np.ndarray | slice, kind: int) -> np.ndarray:
        return np.where(observed[rows], frame.deviations(values[rows], kind), 0)

    distances = np.full((len(block), len(frame.radii)), np.inf)
    for kind in allowed:
        distances[:, kind] = np.linalg.norm(deviations(slice(None), kind), axis=1) / np.sqrt(share)
    everyone = np.arange(len(block))
    remoteness = distances / frame.radii
    closest = (distances / frame.gains.sum(axis=1)).argmin(axis=1)  # on one scale for all kinds
    kinds = np.where((hints >= 0) & (remoteness[everyone, hints] <= REMOTE), hints, closest)

    profiles = np.empty_like(values)
    points = np.empty((len(block), fitted.pcs.shape[1]), dtype=values.dtype)
    for kind in np.unique(kinds):
        rows = kinds == kind
        # Scaled up, the observed genes estimate any product over all genes without bias, but lengthen the profile.
        scaled = deviations(rows, kind) / share[rows, None]
        own = frame.finish(scaled, kind, noise=np.vecdot(scaled, scaled) * (1 - share[rows]))
        if kind == 0:
            seen = np.where(observed[rows], values[rows] - frame.means[0], 0) / share[rows, None]
            clusters = fitted.tumor_clusters[nearest((own - fitted.mean) @ fitted.pcs, fitted.tumor_points, 1)[0][:, 0]]
            own = fitted.contamination.remove(own, (seen + frame.means[0]) @ fitted.cpcs, clusters)
        profiles[rows], points[rows] = own, (own - fitted.mean) @ fitted.pcs
        if kind:
            points[rows] = fitted.pulls[kind].apply(points[rows])
    products = np.column_stack([profiles @ fitted.mean, profiles @ fitted.basis]) / frame.radii[0]
    return kinds, remoteness[everyone, kinds], observed.mean(axis=1), points, products


def umap_positions(points: np.ndarray, known_points: np.ndarray, known_layout: np.ndarray) -> np.ndarray:
    """Average the positions of each point's neighbours, on one island only: between islands lies empty space."""
    indices, _ = nearest(points, known_points, UMAP_NEIGHBORS)
    around = known_layout[indices]
    weights = 1 / np.arange(1, indices.shape[1] + 1)
    apart = np.linalg.norm(around[:, :, None] - around[:, None], axis=-1)
    central = (apart @ weights).argmin(axis=1)
    kept = weights * (apart[np.arange(len(points)), central] <= UMAP_RADIUS)
    return (np.einsum("nk,nkd->nd", kept, around) / kept.sum(axis=1, keepdims=True)).astype(np.float32)
