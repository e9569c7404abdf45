"""Call a label from a sample's similarities to labelled samples, and say how sure the call is."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oncoalign._core.linalg.neighbors import top_k

#: The standard deviation of the default similarity in a pan-cancer cohort. Other similarities are scaled to it.
TYPICAL_SPREAD = 0.09
#: A sample whose best class scores less resembles none of the labelled samples.
UNMATCHED_BELOW = 0.2
#: A class gains this much for each e-fold of its size, which settles near-ties for the commoner one.
SIZE_BONUS = 0.005
#: The log-odds that a call is right: an intercept, then one weight for each column of :func:`evidence`.
#: Fitted by benchmarks/confidence.py.
LOG_ODDS = (-4.85, 2.5, 2.1, 30.0)


class Calls(NamedTuple):
    """Each sample's class, the chance that it is right, and whether the sample resembles no class."""

    classes: np.ndarray
    confidence: np.ndarray
    unmatched: np.ndarray


def vote_shares(scores: np.ndarray, classes: np.ndarray, k: int) -> np.ndarray:
    """Return each class's share of each row's `k` highest scores. NaN does not vote."""
    nearest = top_k(np.fmax(scores, -np.inf), k)
    votes = np.zeros((len(scores), classes.max() + 1))
    cast = ~np.isnan(np.take_along_axis(scores, nearest, axis=1))
    np.add.at(votes, (np.arange(len(scores))[:, None], classes[nearest]), cast)
    return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)


def class_scores(scores: np.ndarray, classes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Average each row's best √n scores in each class of n samples.

    A fixed number of neighbours favours large classes, and the mean of all favours uniform ones.
    """
    result = np.empty((len(scores), len(sizes)))
    for label, size in enumerate(sizes):
        own = scores[:, classes == label]
        k = max(1, round(size**0.5))
        result[:, label] = np.partition(own, size - k, axis=1)[:, -k:].mean(axis=1)
    return result


def evidence(scores: np.ndarray, classes: np.ndarray, k: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's best class, and three signs that it is right.

    They are its score, its share of the vote, and the standard deviation of all the row's scores, which is high for a
    sample with a strong identity. `noise` is the part of it that chance gives, and is not counted.
    """
    sizes, absent = np.bincount(classes), np.isnan(scores)
    filled = np.where(absent, np.nanmin(scores, axis=1, keepdims=True, initial=0), scores) if absent.any() else scores
    by_class = class_scores(filled, classes, sizes)
    best, rows = (by_class + SIZE_BONUS * np.log(sizes)).argmax(axis=1), np.arange(len(scores))
    # The vote of a class that holds nearly all samples says nothing.
    prior = sizes[best] / sizes.sum()
    vote = (1 - prior) * vote_shares(scores, classes, k)[rows, best] + prior / 2
    return best, np.column_stack([by_class[rows, best], vote, np.sqrt(np.maximum(filled.var(axis=1) - noise**2, 0))])


def call(scores: np.ndarray, classes: np.ndarray, *, k: int, by_vote: bool, noise: float = 0.0) -> Calls:
    """Classify each row of `scores`, whose columns have the given classes, numbered from 0.

    The scores are on the default similarity's scale. With `by_vote`, the call is the commonest class among the `k`
    nearest, the lowest number winning a tie, and its share is the confidence.
    """
    best, signs = evidence(scores, classes, k, noise)
    unmatched = signs[:, 0] < max(UNMATCHED_BELOW, 3 * noise)
    if by_vote:
        shares = vote_shares(scores, classes, k)
        return Calls(shares.argmax(axis=1), shares.max(axis=1), unmatched)
    return Calls(best, expit(LOG_ODDS[0] + signs @ LOG_ODDS[1:]), unmatched)
