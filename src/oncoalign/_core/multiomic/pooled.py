"""The default score: genes pooled within pathways, and modalities added by their evidence.

One modality leads, and gives the total its scale. It is expression, as the alignment sees it, wherever that can be had.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.alignment.breadth import evenly
from oncoalign._core.arrays.blocks import Rows, row_slices
from oncoalign._core.multiomic import fusion, profiles
from oncoalign._core.multiomic.omics import METH, RNA, Measured, Omic, Scores, in_block
from oncoalign._core.multiomic.pools import Pools
from oncoalign._core.multiomic.profiles import AlignedGenes

DRIVER_WEIGHT = 2.0
#: Agreement between modalities is measured on at most so many tumors, and so many models.
MOST_SAMPLES = 600
#: Stands for a gene in the part of a score that belongs to none.
BASELINE = "(baseline)"


class Priors(NamedTuple):
    """What the user says of genes and modalities. With `restricted`, only the genes of the sets count."""

    gene_sets: pd.DataFrame
    restricted: bool
    drivers: pd.Index
    gene_weights: pd.Series
    modality_weights: Mapping[str, float]

    def named(self) -> pd.Index:
        """Return the genes that are scored however little they vary."""
        return self.gene_weights.index.union(self.gene_sets["target"].unique() if self.restricted else [], sort=False)

    def of(self, genes: pd.Index) -> np.ndarray:
        """Return the genes' weights."""
        weights = self.gene_weights.reindex(genes, fill_value=1) * np.where(genes.isin(self.drivers), DRIVER_WEIGHT, 1)
        return weights.to_numpy() * (genes.isin(self.gene_sets["target"]) if self.restricted else 1)


def _rescaled(block: np.ndarray, scales: np.ndarray, pools: Pools, keep_length: bool) -> np.ndarray:
    weighted = block * scales
    lengths = np.linalg.norm(block, axis=1) if keep_length else 1
    return weighted * (lengths / np.maximum(pools.lengths(weighted), 1e-6))[:, None]


class Modality:
    """Makes the profiles of one modality's samples, from the table of its `genes`. Only expression is `aligned`."""

    def __init__(self, role: str, genes: pd.DataFrame, gene_sets: pd.DataFrame, aligned: AlignedGenes | None) -> None:
        self.role, self.genes, self.pools = role, genes, Pools(gene_sets, genes.index)
        self.aligned = aligned if role == RNA else None

    def read(self, samples: Measured, side: str) -> np.ndarray:
        """Return the values in which normal cells may still show."""
        samples = samples.only(genes=self.genes.index)
        if self.aligned:
            return self.aligned.remainders(samples)
        return samples.rows.stack(profiles.standardised, self.role, self.genes[side].to_numpy())

    def centred(self, values: np.ndarray, names: pd.Index) -> np.ndarray:
        """Measure from the alignment's origin, or else from the average model."""
        if not self.aligned:
            return values - self.genes["origin"].to_numpy(dtype=np.float32)
        return self.aligned.completed(values, names)

    def weighted(self, centred: np.ndarray, weights: pd.Series) -> np.ndarray:
        """Weigh the genes. The length is one, or on the alignment's scale what it was: short for a noisy sample."""
        on_scale = self.aligned is not None and not self.aligned.whole
        return Rows(centred).stack(_rescaled, np.sqrt(weights.to_numpy(dtype=np.float32)), self.pools, on_scale)

    def shared(self, tumors: pd.Index, models: pd.Index) -> np.ndarray | float:
        """Return the part of the scores that belongs to no gene."""
        return self.aligned.shared(tumors) @ self.aligned.shared(models).T if self.aligned else 0.0


class PooledScore:
    """Scores groups of tumors against all models.

    `omics` hold the genes that both sides have, and the first leads. `fractions` may lack any tumor.
    """

    def __init__(
        self,
        omics: Mapping[str, Omic],
        models: pd.Index,
        priors: Priors,
        fractions: pd.Series,
        aligned: AlignedGenes | None,
    ) -> None:
        self.omics, self.models, self.priors, self.fractions, self.aligned = omics, models, priors, fractions, aligned
        self.modalities, self.model_profiles = {}, {}
        named = priors.named()
        for role, omic in omics.items():
            if aligned and role == RNA:
                others = omic.tumors.genes.intersection(named).difference(aligned.chosen)
                genes = pd.DataFrame(index=aligned.chosen.append(others))
            else:
                genes = profiles.telling_genes(omic, role, named.union(priors.drivers, sort=False))
            genes["prior"] = priors.of(genes.index)
            modality = self.modalities[role] = Modality(role, genes, priors.gene_sets, aligned)
            values = modality.read(omic.models, "models")
            genes["origin"] = values.mean(axis=0) * (len(values) > 1)
            self.model_profiles[role] = modality.centred(values, omic.models.names)

    def score(self, tumors: pd.Index) -> Scores:
        """Score one group."""
        parts: dict[str, np.ndarray] = {}
        fits, terms = {}, {}
        for role, modality in self.modalities.items():
            if not len((own := self.omics[role].tumors.only(tumors)).names):
                continue
            names = own.names, self.omics[role].models.names
            centred, fit = self._prepare(modality, own)
            left, right = (modality.weighted(side, fit["genes"]["weight"]) for side in centred)
            scores = left @ modality.pools.pooled(right).T
            scores += modality.shared(*names)
            fit["genes"]["average_model"] = right.mean(axis=0)
            fit["tumors"]["mean"] = means = scores.mean(axis=1)
            parts[role] = in_block(scores, names, tumors, self.models)
            scores -= means[:, None]
            terms[role] = in_block(scores, names, tumors, self.models)
            fit["spread"] = max(float(np.sqrt(np.vecdot(scores, scores).sum(dtype=float) / scores.size)), 1e-4)
            fit["agreement"] = fit["slope"] = 1.0
            if (lead := next(iter(parts))) != role:
                leading = pd.DataFrame(terms[lead], tumors, self.models, copy=False)
                fit["agreement"] = _agreement(modality, centred, names, leading)
                fit["slope"] = _slope(terms[role], terms[lead])
            fitted = 1.0 if role == lead else fusion.weight_of(fit["agreement"])
            fits[role] = fit | {"weight": self.priors.modality_weights.get(role, fitted)}
        if not parts:
            return Scores(np.full((len(tumors), len(self.models)), np.nan, dtype=np.float32), {}, {})

        terms[lead] = parts[lead]
        total, baselines = np.empty_like(terms[lead]), _baselines(fits[lead], tumors)
        for part in row_slices(len(total), total[0].nbytes, 2**18):  # in blocks that stay in cache
            present = {role: ~np.isnan(term[part]) for role, term in terms.items()}
            total[part] = baselines[part, None] * ~present[lead]
            for role, factor in fusion.factors(fits, lead, present).items():
                total[part] += factor * np.where(present[role], terms[role][part], np.float32(0))
        return Scores(total, parts, {"lead": lead, "modalities": fits})

    def _prepare(self, modality: Modality, tumors: Measured) -> tuple[list[np.ndarray], dict[str, Any]]:
        """Return the centred profiles of the tumors and of the models, and what was fitted to tumors and genes."""
        role, values = modality.role, modality.read(tumors, "tumors")
        # Normal cells only flatten copy number, which a correlation does not notice.
        fractions = self.fractions.reindex(tumors.names).to_numpy() * (1 if role in (RNA, METH) else np.nan)
        by_tumor, by_gene = profiles.normal_effect(values, fractions)
        shares, genes = pd.DataFrame(by_tumor, index=tumors.names), modality.genes.assign(**by_gene)
        centred = [modality.centred(profiles.purified(values, shares, genes), tumors.names), self.model_profiles[role]]
        genes["weight"] = genes["prior"]
        if self.aligned and role != RNA:
            directions = []
            for side, names in zip(centred, (tumors.names, self.omics[role].models.names), strict=True):
                placed = names.isin(self.aligned.points.index)
                directions.append(fusion.tracking(side[placed], self.aligned.points.loc[names[placed]].to_numpy()))
            genes["weight"] *= fusion.gene_evidence(*directions)
        return centred, {"genes": genes, "tumors": shares}


def _agreement(
    modality: Modality, centred: list[np.ndarray], names: tuple[pd.Index, pd.Index], leading: pd.DataFrame
) -> float:
    """Measure the agreement before the genes are weighed by their evidence, which would make some out of noise."""
    known, picked, sides = leading.notna(), [], []
    for values, own, in_lead in zip(centred, names, (known.any(axis=1), known.any()), strict=True):
        if not len(both := own[in_lead[own]].sort_values()):
            return 0.0
        picked.append(both[evenly(len(both), MOST_SAMPLES)])
        sides.append(modality.weighted(values[own.get_indexer(picked[-1])], modality.genes["prior"]))
    return fusion.agreement(sides[0] @ modality.pools.pooled(sides[1]).T, leading.loc[picked[0], picked[1]].to_numpy())


def _slope(scores: np.ndarray, leading: np.ndarray) -> float:
    """Return the correlation with the leading scores, over the pairs that have both."""
    product, *squares = Rows(scores).sum(_paired_sums, per_row=[leading])
    return max(float(product / max(np.sqrt(np.prod(squares)), 1e-12)), fusion.LEAST_SLOPE)


def _paired_sums(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    both = ~np.isnan(one + other)
    one, other = one[both], other[both]
    return np.array([one @ other, one @ one, other @ other], dtype=np.float64)


def _baselines(leading: Mapping[str, Any], tumors: pd.Index) -> np.ndarray:
    """Return the score that a model without the leading modality starts from: 0, or the average if that is less."""
    return np.minimum(leading["tumors"]["mean"].reindex(tumors, fill_value=0).to_numpy(dtype=np.float32), 0)


def explain(
    omics: Mapping[str, Omic],
    fit: Mapping[str, Any],
    gene_sets: pd.DataFrame,
    aligned: AlignedGenes | None,
    measured: Mapping[str, Omic],
) -> dict[str, pd.DataFrame]:
    """Split the score of the one tumor and one model in `omics` over genes, beside their `measured` values."""
    lead, fits = fit["lead"], fit["modalities"]
    factors = fusion.factors(fits, lead, {role: np.array(role in omics) for role in fits})
    tables, baseline = {}, 0.0
    for role, (tumor, model) in omics.items():
        genes, shares = fits[role]["genes"], fits[role]["tumors"].loc[tumor.names]
        modality = Modality(role, genes, gene_sets, aligned)
        values = profiles.purified(modality.read(tumor, "tumors"), shares, genes), modality.read(model, "models")
        one, other = (
            modality.weighted(modality.centred(side, names), genes["weight"])
            for side, names in zip(values, (tumor.names, model.names), strict=True)
        )
        terms = modality.pools.terms(one, other - genes["average_model"].to_numpy() * (role != lead))[0]
        own = {
            name: side.only(genes=genes.index).rows.dense()[0]
            for name, side in zip(("tumor", "model"), measured[role], strict=True)
        }
        tables[role] = pd.DataFrame(own | {"contribution": terms * factors[role]}, genes.index)[genes["weight"] > 0]
        baseline += np.sum(modality.shared(tumor.names, model.names) * factors[role])
    if baseline := baseline if lead in omics else _baselines(fits[lead], tumor.names)[0]:
        tables[lead] = pd.concat([tables.get(lead), pd.DataFrame({"contribution": baseline}, [BASELINE])])
    return tables
