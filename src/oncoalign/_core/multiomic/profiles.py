"""Each sample of a modality as a vector over genes, such that the product of two is their similarity."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.alignment.breadth import directions, evenly
from oncoalign._core.alignment.studies import N_GENES
from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.linalg.correlation import unit_rows_or_zero
from oncoalign._core.multiomic.omics import CNA, MUT, Measured, Omic
from oncoalign._core.stats.moments import filled, moments
from oncoalign._core.stats.ranks import mid_ranks

#: What the space leaves of a sample is mostly noise, and counts this much. It holds single genes, such as an amplicon.
REMAINDER = 0.5
#: With fewer known fractions than this, their effect on a gene cannot be told from the tumors' own differences.
FEWEST_FRACTIONS = 10
#: Dilution is undone most of the way, and only so far, since undoing it also raises the noise.
UNDILUTION, MOST_DILUTION = 0.75, 0.3


class AlignedGenes:
    """The default alignment, turned back to genes. `whole` takes each gene's aligned value, and nothing from others."""

    def __init__(self, fit: Mapping[str, Any], points: pd.DataFrame, *, whole: bool) -> None:
        genes, space = pd.Index(fit["genes"]), fit["space"]
        self.points, self.whole, self.basis = points, whole, space["basis"]
        self.chosen, self.levels = genes[fit["chosen"]], pd.Series(fit["levels"], genes)
        self.weights = pd.Series(space["gene_weights"], self.chosen)
        # The metric's rotation alone keeps the points' products.
        left, _, right = np.linalg.svd(space["metric"], full_matrices=False)
        self.axes = (self.basis @ left @ right).T

    def _of(self, names: pd.Index) -> np.ndarray:
        return self.points.loc[names].to_numpy(dtype=np.float32)

    def completed(self, remainders: np.ndarray, names: pd.Index) -> np.ndarray:
        """Add the samples' points, spread over the chosen genes. This overwrites `remainders`."""
        if not self.whole:
            remainders[:, : len(self.chosen)] += self._of(names) @ self.axes
        return remainders

    def shared(self, names: pd.Index) -> np.ndarray:
        """Return the dimension that no gene shows, which the space has when no study is broad."""
        return self._of(names)[:, self.basis.shape[1] :] * (not self.whole)

    def remainders(self, samples: Measured) -> np.ndarray:
        """Return what the space leaves of aligned expression, whose first genes are the chosen ones."""
        by_gene = self.levels[samples.genes].to_numpy(), self.weights.reindex(samples.genes, fill_value=1).to_numpy()
        if self.whole:
            return samples.rows.stack(_deviations, *by_gene)
        points = self._of(samples.names)
        lengths = REMAINDER * np.sqrt(np.maximum(1 - np.vecdot(points, points), 0))
        return samples.rows.stack(_remainders, *by_gene, self.basis, per_row=[lengths])


def _deviations(block: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return ((block - levels) * weights).astype(np.float32, copy=False)


def _remainders(
    block: np.ndarray, lengths: np.ndarray, levels: np.ndarray, weights: np.ndarray, basis: np.ndarray
) -> np.ndarray:
    left = _deviations(block, levels, weights)
    chosen = left[:, : len(basis)]
    chosen -= chosen @ basis @ basis.T
    return left * (lengths / np.maximum(np.linalg.norm(chosen, axis=1), 1e-6))[:, None]


def telling_genes(omic: Omic, role: str, named: pd.Index) -> pd.DataFrame:
    """Choose the genes that vary most on both sides, and the `named` ones. Return each side's mean of them."""
    tumors, models = (moments(side.rows) for side in omic)
    genes = omic.tumors.genes
    order = np.argsort(genes.to_numpy(dtype=str))
    if role == CNA:  # the most variable would all lie on a few arms
        order = order[evenly(len(order), N_GENES)]
    else:
        order = order[np.argsort(-(tumors.variance * models.variance)[order], kind="stable")[:N_GENES]]
    kept = genes.isin(genes[order]) | genes.isin(named)
    if role == MUT and (in_both := kept & (tumors.mean > 0) & (models.mean > 0)).any():
        kept = in_both
    return pd.DataFrame({"tumors": tumors.mean, "models": models.mean}, index=genes)[kept]


def standardised(block: np.ndarray, role: str, means: np.ndarray) -> np.ndarray:
    """Fill gaps and scale each sample to length one. Platforms give levels on unlike scales, so those are ranked."""
    block = filled(block, means).astype(np.float32, copy=False)
    if role == MUT:
        return directions(block)
    return unit_rows_or_zero(block if role == CNA else mid_ranks(block).astype(np.float32, copy=False))


def normal_effect(profiles: np.ndarray, cancer_fractions: np.ndarray) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return what :func:`purified` needs to know of each tumor, and of each gene. A fraction may be NaN."""
    known = ~np.isnan(cancer_fractions)
    excess, usual = np.zeros(len(profiles), dtype=profiles.dtype), 1.0
    if known.sum() >= FEWEST_FRACTIONS and np.ptp(cancer_fractions[known]) >= 1e-3:
        usual = float(cancer_fractions[known].mean())
        excess[known] = usual - cancer_fractions[known]
    tumors = {"excess": excess, "gain": np.maximum(1 - excess / usual, MOST_DILUTION) ** -UNDILUTION}
    return tumors, {"mean": profiles.mean(axis=0), "slope": excess @ profiles / (excess @ excess or 1)}


def purified(profiles: np.ndarray, tumors: pd.DataFrame, genes: pd.DataFrame) -> np.ndarray:
    """Bring each tumor to the usual share of normal cells, and undo its dilution. This overwrites `profiles`."""
    if tumors["excess"].any():
        mean, slope = (genes[name].to_numpy(profiles.dtype) for name in ("mean", "slope"))
        excess, gain = (tumors[[name]].to_numpy(profiles.dtype) for name in ("excess", "gain"))
        for part in row_slices(len(profiles), profiles[0].nbytes, 2**19):  # in blocks that stay in cache
            profiles[part] = mean + gain[part] * (profiles[part] - mean - excess[part] * slope)
    return profiles
