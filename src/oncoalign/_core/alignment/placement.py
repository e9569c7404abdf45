"""Place new samples in a frozen space. Every row is handled on its own."""

from typing import NamedTuple

import numpy as np

from oncoalign._core.alignment.agreement import level_agreement
from oncoalign._core.alignment.breadth import directions
from oncoalign._core.alignment.contamination import Contamination
from oncoalign._core.alignment.scale import on_rank_scale_with_gaps
from oncoalign._core.alignment.space import Space
from oncoalign._core.linalg.neighbors import nearest
from oncoalign._core.stats.moments import filled

#: Stand in for the number of a sample's kind: nothing is known, or only that it is a model.
UNKNOWN, NEW_MODEL = -1, -2
#: A new sample's position on the UMAP comes from this many neighbours, of those this close to the central one.
UMAP_NEIGHBORS, UMAP_RADIUS = 10, 1.5


class Frozen(NamedTuple):
    """A space with one study for each kind, the tumors first."""

    space: Space
    contamination: Contamination
    #: The typical level of all genes, and where the space's genes stand among them.
    levels: np.ndarray
    genes: np.ndarray
    #: For each kind, a typical sample's distance from the mean, and the square outside the space that few exceed.
    radii: np.ndarray
    most_outside: np.ndarray


class Placed(NamedTuple):
    """One row for each new sample."""

    kinds: np.ndarray
    #: The distance from the kind's mean, over that of a typical sample of the kind.
    remoteness: np.ndarray
    #: The share of the genes that were measured, and their correlation with the typical levels.
    coverage: np.ndarray
    agreement: np.ndarray
    points: np.ndarray


def place(block: np.ndarray, declared: np.ndarray, columns: np.ndarray, frozen: Frozen) -> tuple[np.ndarray, ...]:
    """Kernel that gives the fields of :class:`Placed`.

    Parameters
    ----------
    block
        Expression, with NaN for a missing value.
    declared
        The number of each sample's kind, which is always followed.
    columns
        Where the block's genes stand among all.
    """
    space, values = frozen.space, np.full((len(block), len(frozen.levels)), np.nan, dtype=np.float32)
    values[:, columns] = block
    values = on_rank_scale_with_gaps(values, frozen.levels)
    coverage = 1 - np.isnan(values).mean(axis=1)
    agreement = level_agreement(filled(values - frozen.levels.mean(), 0.0), frozen.levels[None])[:, 0] / coverage
    values = values.take(frozen.genes, axis=1)

    # Scaled up by the share that was measured, a sum over the measured genes estimates the sum over all.
    seen = (~np.isnan(values)).astype(np.float32)
    shares = [np.maximum(seen @ axes**2, 1e-3) for axes in (space.basis, space.normal_axes)]
    of_weight = np.maximum(seen @ space.gene_weights**2 / (space.gene_weights**2).sum(), 1e-3)
    parts = [space.split(filled(values - mean, 0.0)) for mean in space.means]
    scores, outside, normal = (np.array(part) for part in zip(*parts, strict=True))
    distances = np.sqrt((np.vecdot(scores, scores) + outside) / of_weight)
    scores, outside, normal = scores / shares[0], outside / of_weight, normal / shares[1]

    # A sample that has no more outside the space than a study's own samples was measured like them.
    is_like = outside <= frozen.most_outside[:, None]
    nearest_model = 1 + outside[1:].argmin(axis=0)
    by_offset = is_like.any(axis=0) & (is_like[0] != is_like[1:].any(axis=0))
    is_tumor = np.where(
        by_offset, is_like[0], _has_normal_cells(normal[nearest_model, np.arange(len(block))], normal[0])
    )
    kinds = np.where(declared >= 0, declared, np.where(is_tumor & (declared == UNKNOWN), 0, nearest_model))

    # What any other sample has beyond that is its study's offset: no noise, and no measure of its normal cells.
    own = kinds, np.arange(len(block))
    points = space.points(scores[own], np.minimum(outside[own], frozen.most_outside[kinds]), kinds)
    if (usual := (kinds == 0) & is_like[0]).any():
        points[usual] = frozen.contamination.remove(points[usual], normal[0, usual])[0]
    return kinds, distances[own] / frozen.radii[kinds], coverage, agreement, points


def _has_normal_cells(from_models: np.ndarray, from_tumors: np.ndarray) -> np.ndarray:
    """Say which samples lie nearer to tumors than to models in their contrastive scores."""
    return np.vecdot(from_tumors, from_tumors) < np.vecdot(from_models, from_models)


def umap_positions(points: np.ndarray, known_points: np.ndarray, known_layout: np.ndarray) -> np.ndarray:
    """Average the positions of each point's neighbours, on one island only: between islands lies empty space."""
    indices, _ = nearest(directions(points), directions(known_points), UMAP_NEIGHBORS)
    around = known_layout[indices]
    weights = 1 / np.arange(1, indices.shape[1] + 1)
    apart = np.linalg.norm(around[:, :, None] - around[:, None], axis=-1)
    central = (apart @ weights).argmin(axis=1)
    kept = weights * (apart[np.arange(len(points)), central] <= UMAP_RADIUS)
    return (np.einsum("nk,nkd->nd", kept, around) / kept.sum(axis=1, keepdims=True)).astype(np.float32)
