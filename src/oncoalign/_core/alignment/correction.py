"""The default alignment: one frame of reference for tumors and every kind of model.

Each sample is mapped on its own, so the same frame places new samples. docs/methods/alignment.md gives the reasons.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from oncoalign._core.alignment.anchors import Anchored, find_anchors
from oncoalign._core.alignment.cpca import Clustered
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.correlation import unit_rows
from oncoalign._core.linalg.pca import orthonormal, pca, times
from oncoalign._core.stats.anova import Groups

#: The frame is fitted on at most this many samples of each kind, so its cost does not grow with the cohort.
MOST_SAMPLES = 2000
#: Directions of within-cluster variation among tumors that are shrunk.
N_SHRUNK = 20
#: How strongly a gene is discounted for varying less in models than in tumors, and for being higher in tumors.
SPREAD_DISCOUNT, EXCESS_DISCOUNT = 1.0, 0.5
#: A kind's own variances, and its own mean, are trusted by half when it has this many samples besides the first.
HALF_TRUST = 5
#: The share of the tumors' offset that is kept. More favours lineage over subtype when tumors are of one lineage.
TUMOR_OFFSET = 0.6


class Frame(NamedTuple):
    """The map `unit(shrink((x - means[k]) * gains[k]) + offsets[k])` for a sample of kind `k`; tumors are kind 0."""

    means: np.ndarray
    gains: np.ndarray
    offsets: np.ndarray
    #: Orthonormal columns, and the share of each that is taken out.
    directions: np.ndarray
    shrinkage: np.ndarray
    #: The typical length of each kind's weighted deviation from its mean.
    radii: np.ndarray

    def deviations(self, block: np.ndarray, kind: int) -> np.ndarray:
        """Return weighted deviations from the kind's mean."""
        deviations = block - self.means[kind]
        deviations *= self.gains[kind]
        return deviations

    def shrink(self, deviations: np.ndarray) -> np.ndarray:
        """Shrink along the directions, in place."""
        deviations -= (times(deviations, self.directions) * self.shrinkage) @ self.directions.T
        return deviations

    def finish(self, deviations: np.ndarray, kind: int, noise: np.ndarray | float = 0.0) -> np.ndarray:
        """Turn deviations into profiles, in place, each as long as a typical tumor's deviation.

        `noise` is a part of each squared length that is not counted.
        """
        profiles = self.shrink(deviations)
        profiles += self.offsets[kind]
        squares = np.vecdot(profiles, profiles)
        profiles *= (self.radii[0] / np.sqrt(np.maximum(squares - noise, squares / 4 + 1e-20)))[:, None]
        return profiles

    def profiles(self, block: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """Map samples of any kinds."""
        if kinds.min() == kinds.max():
            return self.finish(self.deviations(block, kinds[0]), kinds[0])
        profiles = np.empty_like(block)
        for kind in np.unique(kinds):
            profiles[kinds == kind] = self.profiles(block[kinds == kind], kinds[kinds == kind])
        return profiles


def _trust(n_samples: int) -> float:
    return (n_samples - 1) ** 2 / ((n_samples - 1) ** 2 + HALF_TRUST**2)


def _spread(variance: np.ndarray) -> np.ndarray:
    """Return standard deviations with a floor, so that a gene that hardly varies gets no extreme ratio."""
    varies = variance > 1e-12
    return np.sqrt(variance + (np.median(variance[varies]) if varies.any() else 1))


def _residual(values: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Take out what a straight line in `level` explains."""
    values, level = values - values.mean(), level - level.mean()
    return values - level * (values @ level / (level @ level or 1))


def _range_ratio(tumors: Groups, models: Groups) -> float:
    """Compare the models' range of expression with the tumors'. It is bounded, as centred data has no such range."""
    return float(np.clip((models.mean.std() + 1e-6) / (tumors.mean.std() + 1e-6), 1 / 3, 3))


def _gene_weights(tumors: Groups, models: Groups) -> tuple[np.ndarray, float]:
    """Weigh genes down where they speak for the tumors' normal cells. Also return the models' scale."""
    trust, tumor_variance = _trust(models.sizes.sum()), tumors.variance
    expected = tumor_variance * _range_ratio(tumors, models) ** 2
    ratio = _spread(trust * models.variance + (1 - trust) * expected) / _spread(tumor_variance)
    scale = float(np.median(ratio))
    excess = _residual(tumors.mean, models.mean)
    excess = np.maximum(excess, 0) / max(excess.std(), 1e-3)
    return np.minimum(ratio / scale, 1) ** SPREAD_DISCOUNT * np.exp(-EXCESS_DISCOUNT * excess), scale


def _mean_difference(tumors: Groups, models: Groups) -> np.ndarray:
    """Return the models' mean less the tumors', without the part that depends on the level of expression."""
    on_tumor_scale = models.mean / _range_ratio(tumors, models)
    return _residual(on_tumor_scale - tumors.mean, on_tumor_scale + tumors.mean)


def _residuals(
    block: np.ndarray, labels: np.ndarray, means: np.ndarray, weights: np.ndarray, removed: np.ndarray
) -> np.ndarray:
    residuals = block - means[labels]
    residuals *= weights
    residuals -= times(residuals, removed) @ removed.T
    return residuals


def _shrunk_directions(
    tumors: Clustered, weights: np.ndarray, mean: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Find the main directions of variation within clusters, and the shrinkage that makes each as small as the last.

    Three directions come before them and are taken out whole. One makes products correlations; the others are a
    sample's overall level and its contrast.
    """
    removed = np.column_stack([np.ones(len(weights)), weights, weights * mean])
    removed = orthonormal(removed / (np.linalg.norm(removed, axis=0) + 1e-2), floor=1e-2).astype(weights.dtype)
    means = tumors.means.astype(weights.dtype)
    residuals = tumors.rows.stack(_residuals, means, weights, removed, per_row=[tumors.labels])
    found = pca(Rows(residuals), min(N_SHRUNK, min(residuals.shape) // 5), seed=seed)
    keep = found.variance > 1e-6 * found.variance.max(initial=0)
    variance = found.variance[keep]
    shrinkage = 1 - np.sqrt(variance.min(initial=np.inf) / variance)
    return np.hstack([removed, found.components[:, keep]]), np.concatenate([np.ones(removed.shape[1]), shrinkage])


def _cancer_part(block: np.ndarray, cpcs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weigh down the normal cells' signal in whole profiles, and scale them so that products are correlations."""
    block = block - block.mean(axis=1, keepdims=True)
    block -= times(block, cpcs) @ cpcs.T
    block *= weights
    return unit_rows(block)


def _uncentred(block: np.ndarray, others: np.ndarray, cpcs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _cancer_part(block, cpcs, weights) @ others.T


def _centred(block: np.ndarray, frame: Frame, kind: int) -> np.ndarray:
    return frame.shrink(frame.deviations(block, kind))


def _offsets(kinds: Sequence[Anchored], shares: np.ndarray) -> np.ndarray:
    """Place the tumors, then each kind so that its anchors meet them.

    The tumors' offset spans the way from the average model to the anchors. A kind whose anchors match worse than the
    best kind's is set back along it in proportion, or every kind would seem to match equally well.
    """
    pulls = TUMOR_OFFSET * np.array([kind.tumor_move for kind in kinds])
    closeness = np.array([kind.closeness for kind in kinds])
    lead = max(shares @ [kind.lead for kind in kinds], 1e-6)
    reach = np.maximum(1 - (closeness.max() - closeness) / lead, -1)
    tumors = shares @ pulls
    return np.vstack([tumors, [kind.model_move for kind in kinds] - pulls + np.outer(reach, tumors)])


def _draw(n: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.permutation(n)[:MOST_SAMPLES])


def fit_frame(
    tumors: Clustered,
    groups: Sequence[Groups],
    models: Sequence[Rows],
    cpcs: np.ndarray,
    *,
    k_tumors: int,
    k_models: int,
    seed: int,
) -> tuple[Frame, list[sparse.csr_array]]:
    """Fit the frame, and find each kind of model's anchors among the tumors.

    Parameters
    ----------
    tumors
        The tumors, in their clusters.
    groups
        The summaries of the tumors, then of each kind of model.
    models
        The samples of each kind of model.
    cpcs
        The contrastive components.
    """
    dtype, rng = tumors.rows.dtype, np.random.default_rng(seed)
    shares = np.array([len(rows) for rows in models]) / sum(map(len, models))
    own_weights, scales = zip(*(_gene_weights(groups[0], summary) for summary in groups[1:]), strict=True)
    weights = (shares @ np.array(own_weights)).astype(dtype)

    drawn = _draw(len(tumors.rows), rng)
    sample = tumors.rows.subset(drawn).local()
    directions, shrinkage = _shrunk_directions(
        Clustered(sample, tumors.labels[drawn], tumors.means), weights, groups[0].mean, seed
    )
    frame = Frame(
        means=np.array([summary.mean for summary in groups], dtype=dtype),
        gains=(weights / np.array([1, *scales])[:, None]).astype(dtype),
        offsets=np.zeros((len(groups), len(weights)), dtype=dtype),
        directions=directions.astype(dtype),
        shrinkage=shrinkage.astype(dtype),
        radii=np.empty(len(groups), dtype=dtype),
    )
    frame.radii[:] = [np.sqrt(gain**2 @ s.variance) for gain, s in zip(frame.gains, groups, strict=True)]
    if not frame.radii[0] > 0:
        raise ValueError("All tumors have the same expression, so there is nothing to align. Check the input.")
    centred = sample.stack(_centred, frame, 0)

    anchors, found = [], []
    for kind, rows in enumerate(models, start=1):
        own = _draw(len(rows), rng)
        measured = rows.subset(own).local()
        uncentred = sample.stack(_uncentred, measured.stack(_cancer_part, cpcs, weights), cpcs, weights)
        difference = (_mean_difference(groups[0], groups[kind]) * weights).astype(dtype)
        anchored = find_anchors(
            centred,
            measured.stack(_centred, frame, kind),
            uncentred=uncentred,
            difference=frame.shrink(difference[None])[0],
            trust=_trust(len(rows)),
            k_tumors=k_tumors,
            k_models=k_models,
        )
        pairs, shape = anchored.pairs, (len(tumors.rows), len(rows))
        anchors.append(sparse.csr_array((pairs.data, (drawn[pairs.row], own[pairs.col])), shape))
        found.append(anchored)
        frame.radii[kind] = frame.radii[0] + _trust(len(rows)) * (frame.radii[kind] - frame.radii[0])
    frame.offsets[:] = _offsets(found, shares)
    return frame, anchors
