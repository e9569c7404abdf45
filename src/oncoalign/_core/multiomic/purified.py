"""The default score: each tumor's own profiles, purified, against the models', and fused over modalities."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.linalg.correlation import unit_rows_or_zero
from oncoalign._core.multiomic import fusion
from oncoalign._core.multiomic.omics import CNA, METH, RNA, Measured, Omic, Scores, comparable, in_block
from oncoalign._core.stats.moments import filled, moments
from oncoalign._core.stats.ranks import mid_ranks

#: Neighbouring genes lie in one segment, so they agree even where the segment means nothing.
MODALITY_WEIGHTS = {RNA: 1.0, METH: 1.0, CNA: 0.5}
#: The part of the tumors' mean expression that is taken off. That mean holds their platform and their normal cells.
SHARED_DISCOUNT = 0.2


def _standard(block: np.ndarray, role: str, means: np.ndarray, origin: np.ndarray | float) -> np.ndarray:
    """Fill gaps and standardise each sample. Arrays and sequencing give betas on unlike scales, so those are ranked."""
    block = np.subtract(filled(block, means), origin, dtype=np.float32)
    return unit_rows_or_zero(mid_ranks(block) if role == METH else block)


def _tumor_profiles(tumors: Measured, role: str, genes: pd.DataFrame) -> np.ndarray:
    return tumors.rows.stack(_standard, role, genes["tumors"].to_numpy(), 0.0)


def _model_profiles(models: Measured, role: str, genes: pd.DataFrame) -> np.ndarray:
    return models.rows.stack(_standard, role, genes["models"].to_numpy(), genes["origin"].to_numpy())


def _purified(profiles: np.ndarray, tumors: pd.DataFrame, genes: pd.DataFrame) -> np.ndarray:
    """Take out the normal cells' effect, discount the mean and weigh the genes. This overwrites `profiles`."""
    mean, kept, slopes, scales = genes[["mean", "kept_mean", "slope", "scale"]].to_numpy(dtype=np.float32).T.copy()
    excess, gains = tumors[["excess", "gain"]].to_numpy(dtype=np.float32).T[..., None]
    for part in row_slices(len(profiles), profiles[0].nbytes):
        own = (profiles[part] - mean - excess[part] * slopes) * gains[part]
        profiles[part] = unit_rows_or_zero((own + kept) * scales)
    return profiles


def gene_weights(genes: pd.Index, in_pathway: np.ndarray, drivers: pd.Index | None) -> pd.Series:
    """Count a gene once, half as much again if it is in a pathway, and as much more if it is a driver."""
    return pd.Series(1 + in_pathway / 2 + genes.isin([] if drivers is None else drivers) / 2, index=genes)


class PurifiedScore:
    """Scores groups of tumors against all models. `prior` weighs genes, and `fractions` may lack any tumor."""

    def __init__(self, omics: Mapping[str, Omic], models: pd.Index, prior: pd.Series, fractions: pd.Series) -> None:
        self.models, self.fractions = models, fractions
        self.omics, self.genes, self.model_profiles = {}, {}, {}
        for role, genes in comparable(omics).items():
            omic = self.omics[role] = Omic(*(side.only(genes=genes) for side in omics[role]))
            means = {name: moments(side.rows).mean for name, side in omic._asdict().items()}
            # Scaled as it is, a quiet genome's noise would count as much as a real gain.
            origin = means["models"] if role == CNA and len(omic.models.names) > 1 else 0.0
            self.genes[role] = pd.DataFrame({**means, "origin": origin, "scale": np.sqrt(prior[genes])}, index=genes)
            self.model_profiles[role] = _model_profiles(omic.models, role, self.genes[role])

    def score(self, tumors: pd.Index) -> Scores:
        """Score one group."""
        parts, fits, standardised = {}, {}, []
        for role, omic in self.omics.items():
            if len((own := omic.tumors.only(tumors)).names):
                correlations, centres, fits[role] = self._correlate(role, own)
                names = (own.names, omic.models.names)
                parts[role] = in_block(correlations, names, tumors, self.models)
                standardised.append(
                    in_block((correlations - centres) / fits[role]["spread"], names, tumors, self.models)
                )
        if not parts:
            return Scores(np.full((len(tumors), len(self.models)), np.nan, dtype=np.float32), {}, {})
        between = fusion.agreement(standardised)
        reliabilities = np.array([fit["reliability"] for fit in fits.values()])
        weights = reliabilities * fusion.support(between, reliabilities) * [MODALITY_WEIGHTS[role] for role in fits]
        for fit, weight in zip(fits.values(), weights, strict=True):
            fit["weight"] = weight
        total = sum(float(weight) * np.nan_to_num(z) for weight, z in zip(weights, standardised, strict=True))
        total /= fusion.spread_of_sum([~np.isnan(z) for z in standardised], weights, between)
        return Scores(total, parts, {**fits, "agreement": pd.DataFrame(between, list(fits), list(fits))})

    def _correlate(self, role: str, tumors: Measured) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """Return one modality's correlations, each tumor's mean one, and what was fitted."""
        genes = self.genes[role].copy()
        profiles = _tumor_profiles(tumors, role, genes)
        # Normal cells only flatten copy number, which a correlation does not notice.
        fractions = self.fractions.reindex(tumors.names).to_numpy() * (np.nan if role == CNA else 1)
        effect = fusion.normal_effect(profiles, fractions)
        shares = pd.DataFrame({"excess": effect.excess, "gain": effect.gains}, index=tumors.names)
        genes["slope"] = effect.slopes
        genes["mean"] = genes["kept_mean"] = profiles.mean(axis=0)
        if role == RNA:
            genes["kept_mean"] = (1 - SHARED_DISCOUNT) * genes["mean"]
            genes["scale"] *= 1 - np.maximum(effect.correlations, 0)
        profiles = _purified(profiles, shares, genes)
        models = unit_rows_or_zero(self.model_profiles[role] * genes["scale"].to_numpy(dtype=np.float32))
        genes["average_model"] = average = models.mean(axis=0) * (len(models) > 1)
        correlations, centres = profiles @ models.T, (profiles @ average)[:, None]
        fit = {
            "genes": genes,
            "tumors": shares,
            "spread": max(float(np.sqrt(np.mean((correlations - centres) ** 2))), 1e-4),
            "reliability": fusion.reliability(correlations, profiles, models),
        }
        return correlations, centres, fit


def explain(omics: Mapping[str, Omic], fit: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Split the score of the one tumor and one model in `omics` into each modality's genes' contributions."""
    between = fit["agreement"]
    weights = np.array([fit[role]["weight"] for role in between])
    spread = fusion.spread_of_sum([np.array(role in omics) for role in between], weights, between.to_numpy())
    tables = {}
    for role, omic in omics.items():
        genes = fit[role]["genes"]
        tumor, model = (side.only(genes=genes.index) for side in omic)
        shares = fit[role]["tumors"].loc[tumor.names]
        own = _purified(_tumor_profiles(tumor, role, genes), shares, genes)[0]
        other = unit_rows_or_zero(_model_profiles(model, role, genes) * genes["scale"].to_numpy())[0]
        contributions = own * (other - genes["average_model"]) * fit[role]["weight"] / (fit[role]["spread"] * spread)
        values = {"tumor": tumor.rows.dense()[0], "model": model.rows.dense()[0], "contribution": contributions}
        tables[role] = pd.DataFrame(values, index=genes.index)
    return tables
