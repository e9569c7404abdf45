"""Judge a model's similarity to some tumors against their similarity to each other."""

import numpy as np

from oncoalign._utils.verdict_limits import FARTHEST, LEAST_SIMILARITY, SHARE


def relative_distances(similarities: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the similarity that tumors ask of a model, over the one that it has.

    Parameters
    ----------
    similarities
        The models' mean similarities to one set of tumors, or a row of those for each of several.
    centres
        Each set's mean point. Its squared length is the tumors' mean similarity to each other, themselves included.
    """
    asked = np.maximum(SHARE * np.vecdot(centres, centres), LEAST_SIMILARITY)[..., None]
    return asked / np.maximum(similarities, asked / FARTHEST)
