"""The default alignment's second step: one space of cancer biology, and each study's place in it.

docs/methods/alignment.md states the model. Each sample is mapped on its own, so the same space places new samples.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from oncoalign._core.alignment.breadth import BROAD, directions, evenly
from oncoalign._core.alignment.contamination import Contamination
from oncoalign._core.alignment.mnn import mutual_pairs
from oncoalign._core.alignment.places import FEW, from_nearest_models, loneness, place_studies, unconfirmed
from oncoalign._core.alignment.studies import NormalCells, Survey, covariance
from oncoalign._core.arrays.blocks import is_lazy
from oncoalign._core.linalg.pca import fix_signs

#: A gene's gap between the sides counts this many times if it is higher in tumors, since normal cells can only add.
HIGHER_IN_TUMORS = 4.0
#: How strongly the directions are shrunk in which tumors differ from their neighbours, and from their paired models.
#: Those in which models differ from their neighbours are shrunk with strength 1.
LOCAL_SHRINKAGE, PAIR_SHRINKAGE = 6.0, 1.5
#: With no broad study, all samples share a part that none of them shows, with up to this many times their variance.
UNSEEN = 8.0
#: What lone tumors borrow from their nearest models is no evidence of a match. They keep this many times as much apart.
KEPT_APART = 1.5


class Space(NamedTuple):
    """A sample `x` of study `s` has the vector `(gene_weights * (x - means[s])) @ basis @ metric + places[s]`."""

    #: Studies by chosen genes.
    means: np.ndarray
    gene_weights: np.ndarray
    #: Chosen genes by dimensions, orthonormal.
    basis: np.ndarray
    metric: np.ndarray
    places: np.ndarray
    #: Chosen genes by contrastive components.
    normal_axes: np.ndarray

    def split(self, deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Split `x - means[s]` into scores in the basis and the square of the rest. Add its contrastive scores."""
        weighted = deviations * self.gene_weights
        scores = weighted @ self.basis
        outside = np.maximum(np.vecdot(weighted, weighted) - np.vecdot(scores, scores), 0)
        return scores, outside, deviations @ self.normal_axes

    def points(self, scores: np.ndarray, outside: np.ndarray, study: np.ndarray) -> np.ndarray:
        """Scale each sample's vector to a length near 1 if it is all biology, and near 0 if it is all noise."""
        vectors = scores @ self.metric + self.places[study]
        return vectors / np.sqrt(np.vecdot(vectors, vectors) + outside + 1e-6)[:, None]


class Fit(NamedTuple):
    """The space, and all samples in it."""

    space: Space
    points: np.ndarray
    #: Each sample's squared distance from its study's mean, and the part of it outside the space.
    squares: np.ndarray
    outside: np.ndarray
    #: For each study of tumors.
    contamination: dict[int, Contamination]
    #: How far each study is taken for a sample of all cancers; these add up to one.
    breadths: np.ndarray
    #: The row numbers of paired tumors and models.
    pairs: np.ndarray
    #: Studies by all genes, and samples by contrastive components: what the model takes for not being cancer.
    offsets: np.ndarray
    excess_normal: np.ndarray


def _gene_weights(survey: Survey) -> np.ndarray:
    """Weigh each gene by the inverse of its noise, which is high where the sides differ and biology cannot say why."""
    typical, sizes = (survey.shares @ survey.variances).mean(), np.bincount(survey.study) * ~survey.is_tumor
    models = np.average(survey.means, axis=0, weights=sizes)
    spreads = np.sqrt(np.average(survey.variances + (survey.means - models) ** 2, axis=0, weights=sizes))
    gaps = survey.means - models
    beyond_models = np.maximum(gaps - 2 * spreads, 0)
    # Only a broad study shows which gaps a difference in lineage could explain.
    gaps = gaps - survey.wide.max() * gaps @ survey.components @ survey.components.T
    squares = np.where(gaps > 0, HIGHER_IN_TUMORS, 1) * gaps**2 + 2 * beyond_models**2
    # Between two broad studies a gap holds no lineage. Beside narrow models, broad tumors have no such advantage.
    noise = survey.side_mean(squares, tumors=True, by_breadth=survey.wide[~survey.is_tumor].max())
    return np.sqrt(typical / (typical + noise)).astype(np.float32)


def _shrinking(nuisance: np.ndarray) -> np.ndarray:
    """Return the map that whitens unit noise plus this nuisance."""
    values, vectors = np.linalg.eigh(nuisance)
    return (vectors / np.sqrt(1 + np.maximum(values, 0))) @ vectors.T


def _pairs(survey: Survey, points: list[np.ndarray], k_tumors: int, k_models: int) -> tuple[np.ndarray, np.ndarray]:
    """Pair each study of models with the tumors. Return the pairs' rows, and the covariance of their differences."""
    tumors, wide = np.flatnonzero(survey.is_tumor), survey.wide
    rows = np.concatenate([survey.studies[number].rows for number in tumors])
    of_tumors = np.vstack([points[number] for number in tumors]).astype(np.float32)
    pairs, nuisances = [], np.zeros((len(points), *[of_tumors.shape[1]] * 2))
    for number in np.flatnonzero(~survey.is_tumor):
        cosines = of_tumors @ points[number].T.astype(np.float32)
        found = sparse.coo_array(mutual_pairs(cosines, k_tumors, k_models))
        pairs.append(np.column_stack([rows[found.row], survey.studies[number].rows[found.col]]))
        # Some pairs are only the least bad, and their difference is biology. So the closest pairs count most.
        weights = np.maximum(cosines[found.row, found.col], 1e-3)
        scatter = covariance((of_tumors[found.row] - points[number][found.col]) * weights[:, None])
        nuisances[number] = min(wide[number], wide[tumors].max()) * scatter / max(np.diag(scatter).mean(), 1e-30)
    return np.concatenate(pairs), survey.side_mean(nuisances, tumors=False)


def _split(block: np.ndarray, study: np.ndarray, genes: np.ndarray, space: Space) -> tuple[np.ndarray, ...]:
    return space.split(block.take(genes, axis=1) - space.means[study])


def fit_space(survey: Survey, normal: NormalCells, n_dims: int, k_tumors: int, k_models: int) -> Fit:
    """Fit the space, and put all samples in it."""
    weights = _gene_weights(survey)
    unseen = UNSEEN * max(BROAD - survey.n_groups.max(), 0) / (BROAD - 1)
    lone = loneness(survey)
    beside_broad = np.clip(survey.n_groups[survey.is_tumor].max() - BROAD + 1, 0, 1) * (survey.is_tumor.sum() > 1)
    # The last dimension then holds what was not seen. And a space as large as the cohort would hold all of its noise.
    has_last = bool(unseen or lone or beside_broad)
    basis = survey.principal_axes(weights, max(min(n_dims - has_last, len(survey.study) // 2), 2))
    axes = weights[:, None] * basis
    scores = [own.centred @ axes for own in survey.studies]
    local = [covariance(own.local_residuals(z)) for own, z in zip(survey.studies, scores, strict=True)]
    among_tumors = survey.side_mean(local, tumors=True)

    # What the space leaves of the differences between studies is offset, and as much again lies in each dimension.
    differences = (survey.means - survey.means.mean(axis=0)) * weights
    means = differences @ basis
    leak = (differences - means @ basis.T).var(axis=0, ddof=1).mean() + 1e-6 * np.trace(among_tumors)
    places, breadths = place_studies(survey, means, [covariance(z) for z in scores], among_tumors, leak)
    if lone:
        moves = lone * from_nearest_models(survey, weights, scores, means, places, among_tumors, leak, k_models)
        places = places + moves
    # The origin is the median, where the marker of a lineage is off, since most lineages lack it.
    medians = [np.median(own.centred[evenly(len(own.rows), FEW)], axis=0) for own in survey.studies]
    origin = breadths @ medians @ axes

    patterns = survey.wide[:, None, None] * local
    nuisance = LOCAL_SHRINKAGE * survey.side_mean(patterns, tumors=True) / np.diag(among_tumors).mean()
    nuisance += survey.side_mean(patterns, tumors=False) / max(
        np.diag(survey.side_mean(local, tumors=False)).mean(), 1e-9
    )
    metric = _shrinking(nuisance)
    vectors = [z + place - origin for z, place in zip(scores, places, strict=True)]
    pairs, nuisance = _pairs(survey, [directions(v @ metric) for v in vectors], k_tumors, k_models)
    metric = metric @ _shrinking(PAIR_SHRINKAGE * nuisance)
    metric /= np.median(np.linalg.svdvals(metric))
    scatter = np.tensordot(survey.shares, [covariance(v @ metric) for v in vectors], 1)
    metric = metric @ np.linalg.eigh(scatter)[1][:, ::-1]
    metric *= fix_signs(axes @ metric)

    placed = (places - origin) @ metric
    if has_last:
        last = KEPT_APART * np.linalg.norm(moves @ metric, axis=1) if lone else np.sqrt(unseen * np.trace(scatter))
        if beside_broad:
            last = np.hypot(last, beside_broad * unconfirmed(survey, [v @ metric for v in vectors], placed, k_models))
        placed = np.column_stack([placed, np.broadcast_to(last, len(placed))])
        metric = np.pad(metric, ((0, 0), (0, 1)))
    parts = survey.means, weights, basis, metric, placed, normal.axes
    space = Space(*(part.astype(np.float32) for part in parts))
    in_basis, outside, normal_scores = survey.scaled.stack(_split, survey.genes, space, per_row=[survey.study])
    points, excess, contamination = space.points(in_basis, outside, survey.study), np.zeros_like(normal_scores), {}
    for number in np.flatnonzero(survey.is_tumor):
        known, own = survey.studies[number].rows, survey.study == number
        contamination[int(number)] = fitted = Contamination.of(points[known], normal_scores[known])
        points[own], excess[own] = fitted.remove(points[own], normal_scores[own])

    offsets = survey.all_means - places.astype(np.float32) @ survey.loadings(scores)
    offsets -= breadths @ offsets
    return Fit(
        space, points, np.vecdot(in_basis, in_basis) + outside, outside, contamination, breadths, pairs, offsets, excess
    )


def _corrected(
    block: np.ndarray, study: np.ndarray, excess: np.ndarray, offsets: np.ndarray, slopes: np.ndarray, in_place: bool
) -> Any:
    result = np.subtract(block, offsets[study], out=block if in_place else None)
    result -= excess @ slopes
    return 0 if in_place else result


def corrected_expression(survey: Survey, normal: NormalCells, fit: Fit) -> Any:
    """Take each study's offset, and each tumor's excess of normal cells, out of all genes. This uses up the survey."""
    rows, per_row = survey.scaled, [survey.study, fit.excess_normal]
    if is_lazy(rows.matrix):
        return rows.transform(_corrected, fit.offsets, normal.slopes, False, per_row=per_row)
    rows.sum(_corrected, fit.offsets, normal.slopes, True, per_row=per_row)
    return rows.matrix
