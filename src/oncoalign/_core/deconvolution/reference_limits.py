"""What a reference of normal cells cannot do as it is: match the tumors' range, and tell alike types apart."""

import numpy as np

from oncoalign._core.deconvolution.mixtures import Mixture, fit_proportions

#: A smaller shift of either end of the range cannot be told from noise.
LEAST_SHIFT = 0.02
#: Two arrays of one cell type differ by about this much (root mean square).
REPLICATE_DIFFERENCE = 0.04
#: A proportion with a larger standard error, which is also most of its spread between tumors, says nothing.
LARGEST_ERROR = 0.02


def measured_range(means: np.ndarray, normals: np.ndarray) -> tuple[float, float]:
    """Return what the tumors, of which these are the `means`, read where the reference reads 0, and how far 1 is.

    A cancer moves some of the lowest and highest features inwards, and a narrower range moves them all. So each end
    is judged by the features there that moved least.
    """
    low, width = 0.0, 1.0
    for _ in range(5):
        expected = (fit_proportions((means[None] - low) / width, normals) @ normals)[0]
        bottom, top = expected <= np.quantile(expected, 0.15), expected >= np.quantile(expected, 0.85)
        ends = np.array([expected[bottom].mean(), expected[top].mean()])
        if ends[1] - ends[0] < 0.5:
            return 0.0, 1.0
        gaps = means - (low + width * expected)
        read = low + width * ends + [np.quantile(gaps[bottom], 0.1), np.quantile(gaps[top], 0.9)]
        width = max(float((read[1] - read[0]) / (ends[1] - ends[0])), 0.5)
        low = float(read[0] - width * ends[0])
    return (low, width) if max(low, 1 - low - width) >= LEAST_SHIFT else (0.0, 1.0)


def inseparable(betas: np.ndarray, fit: Mixture, n_cancer: int) -> list[list[int]]:
    """Group the normal types, numbered from 0, until each group's summed proportion is more than noise."""
    from scipy.sparse.csgraph import connected_components

    normals, shares = fit.profiles[n_cancer:], fit.proportions[:, n_cancer:]
    gram = normals @ normals.T
    distances = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram
    n_groups, numbers = connected_components(distances < REPLICATE_DIFFERENCE**2 * normals.shape[1], directed=False)
    groups = [np.flatnonzero(numbers == number).tolist() for number in range(n_groups)]

    # The covariance of least-squares proportions whose sum is known.
    centring = np.eye(len(normals)) - 1 / len(normals)
    noise = np.mean((betas - fit.proportions @ fit.profiles) ** 2)
    covariance = noise * np.linalg.pinv(centring @ gram @ centring, 1e-10, hermitian=True)
    while len(groups) > 1:
        members = np.array([np.isin(np.arange(len(normals)), group) for group in groups], dtype=float)
        between = members @ covariance @ members.T
        excess = between.diagonal() / np.maximum((shares @ members.T).var(axis=0) / 2, LARGEST_ERROR**2)
        if excess[worst := int(excess.argmax())] <= 1:
            break
        first, second = sorted([worst, int(between[worst].argmin())])
        groups[first] = sorted(groups[first] + groups.pop(second))
    return groups
