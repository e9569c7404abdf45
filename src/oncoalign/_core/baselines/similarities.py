"""The similarities that the Celligner and CTDPathSim2.0 papers compare with. Each returns tumors by models."""

import numpy as np
from scipy.special import stdtr

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.correlation import pearson
from oncoalign._core.linalg.pca import less_low_rank, pca, weighted_sums
from oncoalign._core.stats.anova import summarize
from oncoalign._core.stats.ranks import mid_ranks

#: The methods' published settings.
TC_GENES, TSI_COMPONENTS, YU_GENES = 1000, 16, 5000
YU_PURITY_CORRELATION, YU_PURITY_P = -0.3, 0.01


def combat(tumors: Rows, models: Rows) -> tuple[Rows, Rows]:
    """Remove the two sides' shifts and scales by parametric ComBat (Johnson et al. 2007).

    The fit needs only each side's means and sums of squares, so it takes one pass. Constant genes stay as they are.
    """
    sides = (tumors, models)
    moments = [summarize(side) for side in sides]
    total = len(tumors) + len(models)
    centre = (len(tumors) * moments[0].mean + len(models) * moments[1].mean) / total
    spread = np.sqrt((moments[0].within + moments[1].within) / total)
    varies = spread > 0
    corrected = []
    for side, own in zip(sides, moments, strict=True):
        shift, variance = _shrunken_batch_effects(
            (own.mean - centre)[varies] / spread[varies], own.within[varies] / spread[varies] ** 2, len(side)
        )
        scale, offset = np.ones(len(centre)), np.zeros(len(centre))
        scale[varies] = 1 / np.sqrt(variance)
        offset[varies] = centre[varies] - (centre[varies] + shift * spread[varies]) * scale[varies]
        corrected.append(_affine(side, scale, offset))
    return corrected[0], corrected[1]


def _shrunken_batch_effects(means: np.ndarray, squares: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Iterate the posterior means under a normal prior on shifts and an inverse gamma prior on variances."""
    variance = squares / (n - 1)
    shape = 2 + variance.mean() ** 2 / max(variance.var(ddof=1), 1e-12)
    rate = variance.mean() * (shape - 1)
    weight = n * max(means.var(), 1e-12)
    for _ in range(50):
        shift = (weight * means + variance * means.mean()) / (weight + variance)
        variance = ((squares + n * (means - shift) ** 2) / 2 + rate) / (n / 2 + shape - 1)
    return shift, np.maximum(variance, 1e-12)


def yu(tumors: Rows, models: Rows, purity: np.ndarray) -> np.ndarray:
    """Drop the genes of normal cells, regress purity out of the rest, apply ComBat, and take Spearman's correlation.

    A tumor whose purity is NaN is left as it is, and has no part in the fit.
    """
    known = np.isfinite(purity)
    n = known.sum()
    centred = np.where(known, purity - purity[known].mean(), 0)
    slopes = tumors.sum(weighted_sums, per_row=[centred[:, None]])[0] / (centred @ centred)
    explained = slopes**2 * (centred @ centred)
    r = np.sign(slopes) * np.sqrt(explained / np.maximum(summarize(tumors.subset(known)).within, explained + 1e-9))
    p = 2 * stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / np.maximum(1 - r**2, 1e-12)))
    kept = np.flatnonzero((r >= YU_PURITY_CORRELATION) | (p * len(p) >= YU_PURITY_P))
    genes = _highest(summarize(tumors).within - explained, YU_GENES, kept)
    adjusted = tumors.subset(columns=genes).transform(less_low_rank, slopes[None, genes], per_row=[centred[:, None]])
    return spearman(*combat(Rows(adjusted), models.subset(columns=genes)))


def tsi(tumors: Rows, models: Rows, seed: int) -> np.ndarray:
    """Describe each sample by its correlations with the tumors' first eigenarrays, and correlate those."""
    tumors, models = _standardized(tumors), _standardized(models)
    eigenarrays = Rows(pca(tumors, TSI_COMPONENTS, n_iter=4, seed=seed).components.T)
    return pearson(*(Rows(pearson(side, eigenarrays)) for side in (tumors, models)))


def tc(tumors: Rows, models: Rows) -> np.ndarray:
    """Take Spearman's correlation on the genes whose ranks vary most among the models."""
    genes = _highest(models.stack(mid_ranks).var(axis=0), TC_GENES, np.arange(models.shape[1]))
    return spearman(tumors.subset(columns=genes), models.subset(columns=genes))


def spearman(tumors: Rows, models: Rows) -> np.ndarray:
    """Correlate the genes' ranks."""
    return pearson(Rows(tumors.transform(mid_ranks)), Rows(models.transform(mid_ranks)))


def jaccard(tumors: np.ndarray, models: np.ndarray) -> np.ndarray:
    """Divide the events that both have by those that either has, among those measured in both. NaN if none."""
    in_tumor, in_model = (tumors == 1).astype(np.float32), (models == 1).astype(np.float32)
    both = in_tumor @ in_model.T
    either = in_tumor @ np.isfinite(models).T.astype(np.float32) + (tumors == 0).astype(np.float32) @ in_model.T
    return both / np.where(either > 0, either, np.nan)


def _highest(scores: np.ndarray, n: int, candidates: np.ndarray) -> np.ndarray:
    return np.sort(candidates[np.argsort(-scores[candidates], kind="stable")[:n]])


def _standardized(rows: Rows) -> Rows:
    moments = summarize(rows)
    scale = 1 / np.sqrt(np.where(moments.within > 0, moments.within / len(rows), np.inf))
    return _affine(rows, scale, -moments.mean * scale)


def _affine(rows: Rows, scale: np.ndarray, offset: np.ndarray) -> Rows:
    return Rows(rows.transform(_scale_and_shift, scale.astype(rows.dtype), offset.astype(rows.dtype)))


def _scale_and_shift(block: np.ndarray, scale: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return block * scale + offset
