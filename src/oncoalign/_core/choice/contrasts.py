"""Compare a model and some tumors with all other samples, and with each other, gene by gene."""

import numpy as np

from oncoalign._core.stats.anova import Groups

#: The other samples' variance counts as this many tumors, which gives a small selection a usable spread.
PRIOR_TUMORS = 3


def contrasts(model: np.ndarray, tumors: Groups, others: Groups, varies: np.ndarray) -> dict[str, np.ndarray]:
    """Return the three differences, in standard deviations. The genes that vary set a floor under those."""
    floor = 0.25 * np.median(others.variance[varies])  # or genes that hardly vary would lead
    spread = np.sqrt(others.variance + floor)
    variance = (tumors.within + PRIOR_TUMORS * others.variance) / (tumors.sizes.sum() - 1 + PRIOR_TUMORS)
    return {
        "model_score": (model - others.mean) / spread,
        "tumor_score": (tumors.mean - others.mean) / spread,
        "departure": (model - tumors.mean) / np.sqrt(variance + floor),
    }
