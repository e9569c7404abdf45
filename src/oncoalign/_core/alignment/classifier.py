"""Call a label from a sample's similarities to labelled samples, and say how sure the call is."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oncoalign._core.linalg.neighbors import top_k
from oncoalign._utils.verdict_limits import FAIR, LEAST_SIMILARITY

#: The standard deviation of the default similarity in a pan-cancer cohort. Other similarities are scaled to it.
TYPICAL_SPREAD = 0.13
#: A sample whose best class scores less would be a fair model of no tumors.
UNMATCHED_BELOW = LEAST_SIMILARITY / FAIR
#: What a class that no labelled sample has is taken to score. It is the rival of a lone class.
ABSENT_CLASS = 0.2
#: The log-odds that a call is right: an intercept, then one weight for each column of :func:`evidence`.
#: Fitted by benchmarks/accuracy/constants.py.
LOG_ODDS = (-3.4, 10.6, 22.1)


class Calls(NamedTuple):
    """Each sample's class, the chance that it is right, and whether the sample resembles no class."""

    classes: np.ndarray
    confidence: np.ndarray
    unmatched: np.ndarray

    def trusting(self, trusted: np.ndarray | bool) -> "Calls":
        """Keep the confidence of the trusted samples only."""
        return Calls(self.classes, self.confidence * trusted, self.unmatched | np.logical_not(trusted))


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


def evidence(scores: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's best class, its score, and two signs that it is right.

    They are its lead over the second class, and the standard deviation of all the row's scores, which is high for a
    sample with a strong identity.
    """
    sizes, absent = np.bincount(classes), np.isnan(scores)
    filled = np.where(absent, np.nanmin(scores, axis=1, keepdims=True, initial=0), scores) if absent.any() else scores
    by_class = class_scores(filled, classes, sizes)
    ordered = np.sort(by_class, axis=1)
    lead = ordered[:, -1] - ordered[:, :-1].max(axis=1, initial=ABSENT_CLASS)
    return by_class.argmax(axis=1), ordered[:, -1], np.column_stack([lead, filled.std(axis=1)])


class Scale(NamedTuple):
    """The mean and spread of a similarity, and whether its own values say that a sample matches nothing."""

    centre: float = 0.0
    spread: float = TYPICAL_SPREAD
    is_absolute: bool = True


def call(
    scores: np.ndarray, classes: np.ndarray, scale: Scale, *, k: int, by_vote: bool, doubt: np.ndarray | float = 1.0
) -> Calls:
    """Classify each row of `scores`, whose columns have the given classes, numbered from 0.

    With `by_vote`, the call is the commonest class among the `k` nearest, the lowest number winning a tie, and its
    share is the confidence. Otherwise the odds of being right are divided by `doubt`.
    """
    gain = TYPICAL_SPREAD / scale.spread
    best, score, signs = evidence((scores - scale.centre) * gain, classes)
    unmatched = (score / gain + scale.centre if scale.is_absolute else score) < UNMATCHED_BELOW
    if by_vote:
        shares = vote_shares(scores, classes, k)
        return Calls(shares.argmax(axis=1), shares.max(axis=1), unmatched)
    return Calls(best, expit(LOG_ODDS[0] + signs @ LOG_ODDS[1:] - np.log(doubt)), unmatched)
