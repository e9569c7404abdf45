"""Euclidean distances between every row of one matrix and every row of another, in the matrices' own precision."""

import numpy as np


def squared_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the squares, which round-off can leave a little below zero."""
    squares = left @ right.T
    squares *= -2
    squares += np.vecdot(left, left)[:, None]
    squares += np.vecdot(right, right)
    return squares


def distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the distances. A row with NaN is at NaN from all others."""
    squares = squared_distances(left, right)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
