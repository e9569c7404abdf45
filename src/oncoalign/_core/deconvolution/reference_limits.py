"""What a reference of normal cells cannot do as it is: match the tumors' range, and tell alike types apart."""

import numpy as np

from oncoalign._core.deconvolution.mixtures import VARIANCE_FLOOR, Mixture, fit_proportions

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
        order, n_each = np.argsort(expected), max(5, len(expected) // 30)
        bottom, top = order[:n_each], order[-n_each:]
        ends = np.array([expected[bottom].mean(), expected[top].mean()])
        if ends[1] - ends[0] < 0.5:
            return 0.0, 1.0
        gaps = means - (low + width * expected)
        read = low + width * ends + [np.quantile(gaps[bottom], 0.1), np.quantile(gaps[top], 0.9)]
        width = max(float((read[1] - read[0]) / (ends[1] - ends[0])), 0.5)
        low = float(read[0] - width * ends[0])
    return (low, width) if max(low, 1 - low - width) >= LEAST_SHIFT else (0.0, 1.0)


def inseparable(betas: np.ndarray, fit: Mixture, n_cancer: int) -> np.ndarray:
    """Join normal types until each group's summed proportion is more than noise. Return groups by types, as a mask."""
    normals, shares = fit.profiles[n_cancer:], fit.proportions[:, n_cancer:]
    gram = normals @ normals.T
    alike = gram.diagonal()[:, None] + gram.diagonal() - 2 * gram < REPLICATE_DIFFERENCE**2 * normals.shape[1]
    linked = np.linalg.matrix_power(alike, len(alike))
    members = linked[np.unique(linked.argmax(axis=1))]

    # The covariance of weighted least-squares proportions whose sum is known.
    noise = np.mean((betas - fit.proportions @ fit.profiles) ** 2, axis=0)
    contrasts = (normals - normals.mean(axis=0)) / np.sqrt(noise + VARIANCE_FLOOR * noise.mean() + 1e-12)
    covariance = np.linalg.pinv(contrasts @ contrasts.T, 1e-10, hermitian=True)
    while len(members) > 1:
        between = members @ covariance @ members.T
        excess = between.diagonal() / np.maximum((shares @ members.T).var(axis=0) / 2, LARGEST_ERROR**2)
        if excess[worst := int(excess.argmax())] <= 1:
            break
        first, second = sorted([worst, int(between[worst].argmin())])
        members[first] |= members[second]
        members = np.delete(members, second, axis=0)
    return members
