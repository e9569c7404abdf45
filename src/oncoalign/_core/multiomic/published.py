"""CTDPathSim2.0's score: Spearman correlations over each pair's own differential pathway genes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.deconvolution import mixtures
from oncoalign._core.linalg.correlation import unit_rows
from oncoalign._core.multiomic.differential import typical_values, up_or_down
from oncoalign._core.multiomic.omics import CNA, GISTIC, RNA, Measured, Omic, Scores, comparable, in_block
from oncoalign._core.multiomic.pair_spearman import Masks, pair_mask, pair_spearman
from oncoalign._core.multiomic.pathways import PathwayTest
from oncoalign._core.stats.moments import moments
from oncoalign._core.stats.ranks import mid_ranks, sorted_positions

#: The part that holds the mean of the scaled modalities, before it is turned into z-scores.
MEAN = "mean"


def _masks(samples: Measured, signs: np.ndarray, test: PathwayTest, enriched: pd.DataFrame) -> Masks:
    """Gather the masks. A sample without expression has no pathways of its own."""
    own = enriched.reindex(samples.names, fill_value=False).to_numpy(dtype=bool)
    return Masks(signs != 0, test.genes_in(own, samples.genes), ~samples.rows.stack(np.isnan))


def _component_profiles(role: str, tumors: Measured, proportions: pd.DataFrame) -> pd.DataFrame:
    """Fit genes by components. Copy number has none, nor has a group with no more tumors than components."""
    known = tumors.only(proportions.index)
    if role == CNA or len(known.names) <= proportions.shape[1]:
        return pd.DataFrame(index=tumors.genes)
    shares = proportions.loc[known.names].to_numpy(dtype=float)
    if role == RNA:
        profiles = mixtures.expression_profiles(known.rows, shares)
    else:
        profiles = mixtures.methylation_profiles(known.rows, shares, moments(known.rows).mean)
    return pd.DataFrame(profiles.T, index=tumors.genes, columns=proportions.columns.astype(str))


def _tumor_profiles(
    tumors: Measured, components: pd.DataFrame, proportions: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return profiles, and the numbers of each tumor's: the components that it contains, or else its bulk values.

    The paper multiplies a component by the tumor's proportion of it, which changes no rank.
    """
    k = components.shape[1]
    contains = proportions.reindex(tumors.names).to_numpy(dtype=float)[:, :k] > 0
    is_bulk = ~contains.any(axis=1)
    numbers = np.where(np.column_stack([contains, is_bulk]), np.arange(k + 1), -1)
    numbers[is_bulk, k] += np.arange(is_bulk.sum())
    bulk = tumors.rows.subset(is_bulk).dense()
    # Ranks are exact in single precision, where rounding the profiles could make new ties.
    ranked = mid_ranks(np.nan_to_num(components.to_numpy(dtype=float).T)).astype(bulk.dtype)
    return np.concatenate([ranked, bulk]) if k else bulk, numbers


def _rescaled(scores: np.ndarray) -> np.ndarray:
    """Scale to the range from 0 to 1. Scores that are all the same go to the middle."""
    low, high = np.fmin.reduce(scores, axis=None), np.fmax.reduce(scores, axis=None)
    return (scores - low) / (high - low) if high > low else scores * 0 + 0.5


class PublishedScore:
    """Scores groups of tumors against all models. `proportions` may lack any tumor."""

    def __init__(
        self, omics: Mapping[str, Omic], models: pd.Index, test: PathwayTest, proportions: pd.DataFrame
    ) -> None:
        self.models, self.test, self.proportions = models, test, proportions
        self.expression = Omic(*(side.only(genes=test.genes) for side in omics[RNA]))
        self.gistic = omics[GISTIC].tumors if GISTIC in omics else None
        self.model_fit, enriched = self._pathways(self.expression.models)
        self.omics, self.prepared = {}, {}
        for role, shared in comparable(omics).items():
            if len(genes := shared[shared.isin(test.targets)]):
                self.omics[role] = omic = Omic(*(side.only(genes=genes) for side in omics[role]))
                typical = typical_values(role, omic.models)
                bits = _masks(omic.models, up_or_down(role, omic.models, typical), test, enriched).packed()
                self.prepared[role] = (omic.models.rows.stack(sorted_positions), bits)
                self.model_fit[role] = typical

    def _pathways(self, expression: Measured) -> tuple[dict[str, Any], pd.DataFrame]:
        if expression.names.empty:
            return {}, pd.DataFrame(columns=self.test.names, dtype=bool)
        typical = typical_values(RNA, expression)
        return {"tested": typical}, self.test.enriched(expression, typical)

    def score(self, tumors: pd.Index) -> Scores:
        """Score one group."""
        tumor_fit, enriched = self._pathways(self.expression.tumors.only(tumors))
        parts, components = {}, {}
        for role, omic in self.omics.items():
            if len((own := omic.tumors.only(tumors)).names):
                tumor_fit[role] = typical_values(role, own, are_tumors=True)
                bits = _masks(own, up_or_down(role, own, tumor_fit[role], self.gistic), self.test, enriched).packed()
                components[role] = _component_profiles(role, own, self.proportions)
                profiles, numbers = _tumor_profiles(own, components[role], self.proportions)
                scores = pair_spearman(profiles, numbers, bits, *self.prepared[role])
                parts[role] = in_block(scores, (own.names, omic.models.names), tumors, self.models)

        total, count = np.zeros((2, len(tumors), len(self.models)), dtype=np.float32)
        for scores in parts.values():
            total += np.nan_to_num(_rescaled(scores))
            count += ~np.isnan(scores)
        mean = total / np.where(count > 0, count, np.nan)
        known = mean[count > 0].astype(np.float64)
        z_scores = (mean - float(known.mean())) / (float(known.std(ddof=1)) or 1) if len(known) > 1 else mean * 0
        fit = {"tumors": tumor_fit, "models": self.model_fit, "components": components}
        return Scores(z_scores, {**parts, MEAN: mean}, fit)


def pair_pathways(expression: Omic, fit: Mapping[str, Any], test: PathwayTest) -> list[pd.DataFrame]:
    """Return the masks of the enriched pathways of the one tumor and the one model, each with one row or none."""
    return [
        test.enriched(samples, fit[side]["tested"]) if len(samples.names) else pd.DataFrame(columns=test.names)
        for side, samples in expression._asdict().items()
    ]


def explain(
    omics: Mapping[str, Omic],
    fit: Mapping[str, Any],
    test: PathwayTest,
    enriched: list[pd.DataFrame],
    proportions: pd.DataFrame,
    gistic: Measured | None,
) -> dict[str, pd.DataFrame]:
    """Split each modality's correlation of the one tumor and one model in `omics` into its genes' contributions."""
    tables = {}
    for role, omic in omics.items():
        components = fit["components"][role]
        tumor, model = (side.only(genes=components.index) for side in omic)
        chosen = pair_mask(
            _masks(tumor, up_or_down(role, tumor, fit["tumors"][role], gistic), test, enriched[0]),
            _masks(model, up_or_down(role, model, fit["models"][role]), test, enriched[1]),
        )[0]
        profiles, numbers = _tumor_profiles(tumor, components, proportions)
        own, other = tumor.rows.dense()[:, chosen], model.rows.dense()[:, chosen]
        products = unit_rows(mid_ranks(profiles[numbers[numbers >= 0]][:, chosen])) * unit_rows(mid_ranks(other))
        values = {"tumor": own[0], "model": other[0], "contribution": np.nanmean(products, axis=0)}
        tables[role] = pd.DataFrame(values, index=components.index[chosen])
    return tables
