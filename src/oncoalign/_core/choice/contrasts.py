"""Compare a model and some tumors with all other samples, and with each other, gene by gene."""

import numpy as np

from oncoalign._core.stats.anova import Groups

#: The other samples' variance counts as this many tumors, which gives a small selection a usable spread.
PRIOR_TUMORS = 3


def contrasts(model: np.ndarray, tumors: Groups, others: Groups, varies: np.ndarray) -> dict[str, np.ndarray]:
    """Return the three differences, in standard deviations. The genes that vary set a floor under those."""
    usual = others.variance
    floor = 0.25 * np.median(usual[varies])  # or genes that hardly vary would lead
    spread = np.sqrt(usual + floor)
    variance = (tumors.within + PRIOR_TUMORS * usual) / (tumors.sizes.sum() - 1 + PRIOR_TUMORS)
    return {
        "model_score": (model - others.mean) / spread,
        "tumor_score": (tumors.mean - others.mean) / spread,
        "departure": (model - tumors.mean) / np.sqrt(variance + floor),
    }


def without(everyone: Groups, tumors: Groups, model: np.ndarray) -> Groups:
    """Summarise all samples but some tumors and one model, with no further pass over them."""
    n, n_tumors = everyone.sizes.sum() - tumors.sizes.sum() - 1, tumors.sizes.sum()
    of_tumors, of_model = tumors.mean - everyone.mean, model - everyone.mean
    shift = -(n_tumors * of_tumors + of_model) / n
    within = everyone.within - tumors.within - n_tumors * of_tumors**2 - of_model**2 - n * shift**2
    return Groups(np.array([n]), (everyone.mean + shift)[None], np.maximum(within, 0))


def own_difference(differences: np.ndarray, gene_weights: np.ndarray) -> np.ndarray:
    """Weigh down a model's shortfalls by the alignment's gene weights. Normal cells add, so an excess is its own."""
    return differences * np.where(differences < 0, gene_weights, 1)
