"""Count, without labels, the distinct kinds of cancer in a study."""

import numpy as np

from oncoalign._core.linalg.neighbors import as_sparse, top_k

#: A study with this many groups shows what cancers in general look like.
BROAD = 3.0
#: The broadest study has almost the whole say: a study's weight grows with this power of its breadth.
BREADTH_POWER = 3
#: The graph is drawn on this many components, of at most this many samples.
N_COMPONENTS, MOST_SAMPLES = 30, 600
#: A sample is linked to half the root of the number of samples, within these limits. A smaller group is not seen.
FEWEST_LINKS, MOST_LINKS = 5, 10
#: A group counts as far as a random walk of this many steps stays within it.
N_STEPS = 30


def directions(points: np.ndarray) -> np.ndarray:
    """Scale each row to length one. A row of zeros stays so."""
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-20)


def evenly(n: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced numbers below `n`."""
    return np.arange(min(n, most)) * n // min(n, most)


def say(breadths: np.ndarray) -> np.ndarray:
    """Weigh studies by their breadth."""
    return breadths**BREADTH_POWER


def count_groups(centred: np.ndarray) -> float:
    """Return the number of separate groups: 1 for a continuum however long, and a fraction for a half-merged group.

    It is the trace of a power of the neighbour graph's transition matrix.
    """
    points = centred[evenly(len(centred), MOST_SAMPLES)]
    n_links = int(np.clip(np.sqrt(len(points)) / 2, FEWEST_LINKS, MOST_LINKS))
    if len(points) <= n_links:
        return 1.0
    points = directions(points @ np.linalg.eigh(points.T @ points)[1][:, -N_COMPONENTS:])
    cosines = points @ points.T
    np.fill_diagonal(cosines, -np.inf)
    links = as_sparse(top_k(cosines, n_links), len(points)).toarray()
    links += links.T
    scale = links.sum(axis=1) ** -0.5
    half_walk = np.linalg.matrix_power(links * scale * scale[:, None], N_STEPS // 2)
    return max(float(np.vdot(half_walk, half_walk)), 1.0)
