"""Where each study lies in the space of cancer biology, and how much of that place is in doubt."""

import numpy as np

from oncoalign._core.alignment.breadth import BROAD, directions, evenly, say
from oncoalign._core.alignment.studies import Survey, covariance
from oncoalign._core.linalg.neighbors import nearest

#: Tumors' usual share of normal cells lies about this many of its standard deviations from none.
USUAL_NORMAL = 2.0
#: This many samples of a study are enough for a median or a mean.
FEW = 200


def place_studies(
    survey: Survey, means: np.ndarray, scatters: list[np.ndarray], normal: np.ndarray, leak: float
) -> tuple[np.ndarray, np.ndarray]:
    """Split the studies' means into biology and offset. Return the posterior mean of the first, and the breadths.

    A study's biology varies like the samples of broad studies do, the less the broader it is itself. Its offset has
    the variance `leak` in every direction, and that of tumors also the covariance `normal`.
    """
    spreads = np.array([np.trace(scatter) for scatter in scatters])
    breadths = say(np.maximum(survey.n_groups * spreads / spreads.max(), 0.1))
    biology = np.tensordot(breadths / breadths.sum(), scatters, 1)
    priors = biology / breadths[:, None, None]
    precisions = np.linalg.inv(priors + leak * np.eye(len(normal)) + survey.is_tumor[:, None, None] * normal)
    centre = np.linalg.solve(precisions.sum(axis=0), np.einsum("sij,sj->i", precisions, means))
    gains, gaps = priors @ precisions, means - centre
    offsets = gaps - np.einsum("sij,sj->si", gains, gaps)
    # Studies of one side share their normal cells or their culture, which the broadest shows if it is broad.
    for side in (survey.is_tumor, ~survey.is_tumor):
        broadest = np.argmax(breadths * side)
        gaps[side & (np.arange(len(side)) != broadest)] -= survey.wide[broadest] * offsets[broadest]
    return np.einsum("sij,sj->si", gains, gaps), breadths / breadths.sum()


def loneness(survey: Survey) -> float:
    """Return 1 if no study of tumors is broad and one of models is, and 0 if that is clearly not so."""
    tumors, models = (survey.n_groups[side].max() for side in (survey.is_tumor, ~survey.is_tumor))
    return float(np.clip(BROAD - tumors, 0, 1) * np.clip(models - BROAD, 0, 1))


def from_nearest_models(
    survey: Survey,
    weights: np.ndarray,
    scores: list[np.ndarray],
    means: np.ndarray,
    places: np.ndarray,
    local: np.ndarray,
    leak: float,
    k: int,
) -> np.ndarray:
    """Return how far each study of tumors moves if it is expected near its nearest models, not near the origin.

    With no broad tumors to show it, normal cells and the lack of culture pass for a step towards the cancers that look
    least cultured, such as leukemias. But no cancer lies part of the way there. `scores` and `means` are each study's
    samples and mean in the basis.
    """
    broadest, moves = np.argmax(survey.n_groups * ~survey.is_tumor), np.zeros_like(places)
    models = survey.studies[broadest].centred * weights
    biology, offset = covariance(scores[broadest]), leak * np.eye(len(local)) + USUAL_NORMAL**2 * local
    for number in np.flatnonzero(survey.is_tumor):
        gap = (survey.means[number] - survey.means[broadest]) * weights
        tumors = survey.studies[number].centred
        matched = nearest(tumors[evenly(len(tumors), FEW)] * weights + gap, models, k)[0]
        expected = scores[broadest][matched.ravel()].mean(axis=0)
        place = expected + biology @ np.linalg.solve(biology + offset, means[number] - means[broadest] - expected)
        move = places[broadest] + place - places[number]
        # The nearest models favour one subtype, so they have no say along the study's own main axis of subtypes.
        axis = np.linalg.eigh(covariance(scores[number]) - local)[1][:, -1]
        moves[number] = move - axis * (axis @ move)
    return moves


def unconfirmed(survey: Survey, vectors: list[np.ndarray], places: np.ndarray, k: int) -> np.ndarray:
    """Return how much of each study's place the nearest tumors of the broadest study do not share.

    The space was not taught a lineage that the broad tumors lack, and sees only what it has in common with others: of
    gliomas, that they are neural. As much again is taken to lie outside. `vectors` are each study's samples.
    """
    broadest, lengths = np.argmax(survey.n_groups * survey.is_tumor), np.zeros(len(places))
    known, their_directions = vectors[broadest], directions(vectors[broadest])
    for number in np.setdiff1d(np.flatnonzero(survey.is_tumor), broadest):
        tumors = vectors[number][evenly(len(vectors[number]), FEW)]
        matched = nearest(directions(tumors), their_directions, k)[0]
        shared = directions(known[matched.ravel()].mean(axis=0, keepdims=True))[0]
        lengths[number] = np.linalg.norm(places[number] - shared * (shared @ places[number]))
    return lengths
