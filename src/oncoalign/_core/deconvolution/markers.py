"""Choose the features that tell reference cell types apart."""

import numpy as np
from scipy.special import stdtr


def one_against_rest(values: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's difference in means from all other samples, and Welch's p value, as classes by features.

    `classes` numbers the rows from 0. Where one side has a single sample there is no test, and p is 0, so that the
    difference alone decides.
    """
    differences = np.empty((classes.max() + 1, values.shape[1]))
    p_values = np.zeros_like(differences)
    for number in range(len(differences)):
        sides = values[classes == number], values[classes != number]
        differences[number] = sides[0].mean(axis=0) - sides[1].mean(axis=0)
        if min(map(len, sides)) > 1:
            errors = [side.var(axis=0, ddof=1) / len(side) + 1e-100 for side in sides]
            spread = errors[0] + errors[1]
            freedom = spread**2 / sum(error**2 / (len(side) - 1) for error, side in zip(errors, sides, strict=True))
            p_values[number] = 2 * stdtr(freedom, -np.abs(differences[number]) / np.sqrt(spread))
    return differences, p_values


def choose_markers(values: np.ndarray, classes: np.ndarray, n_markers: int, max_p: float) -> np.ndarray:
    """Take, class by class, the significant features with the highest and the lowest differences."""
    differences, p_values = one_against_rest(values, classes)
    each_end = -(-n_markers // (2 * len(differences)))
    taken = np.zeros(values.shape[1], dtype=bool)
    for difference, p_value in zip(differences, p_values, strict=True):
        candidates = np.flatnonzero((p_value <= max_p) & ~taken)
        candidates = candidates[np.argsort(difference[candidates], kind="stable")]
        taken[candidates[:each_end]] = taken[candidates[-each_end:]] = True
    markers = np.flatnonzero(taken)
    return np.sort(markers[np.argsort(p_values[:, markers].min(axis=0), kind="stable")[:n_markers]])
