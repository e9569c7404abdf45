"""CTDPathSim2.0's differential genes and enriched pathways of each sample."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.multiomic import differential
from oncoalign._core.stats import overrepresentation
from oncoalign._core.stats.moments import middle_values, moments
from oncoalign._data.gene_sets import membership
from oncoalign._data.multiomic.omics import CNA, RNA, Measured
from oncoalign._utils.checks import check_choice, check_count

GISTIC_HIGH_LEVEL = 2


def baselines(role: str, samples: Measured, *, are_tumors: bool) -> pd.DataFrame:
    """Return, by gene, what a cohort's samples are compared with."""
    if role != CNA:
        columns = {
            "median": (differential.linear if role == RNA else differential.logit2)(middle_values(samples.rows)).mean(
                axis=0
            )
        }
    elif are_tumors:
        columns = {}
    else:
        summary = moments(samples.rows)
        columns = {"mean": summary.mean, "count": summary.n_measured}
    return pd.DataFrame(columns, index=samples.genes)


def directions(role: str, samples: Measured, baseline: pd.DataFrame, gistic: Measured | None = None) -> np.ndarray:
    """Call each sample's genes up (1) or down (-1). For copy number, GISTIC's calls count wherever there are any."""
    baseline = baseline.loc[samples.genes]
    if role != CNA:
        rule = differential.expression_calls if role == RNA else differential.methylation_calls
        return samples.rows.stack(rule, baseline["median"].to_numpy())
    if "mean" in baseline:
        return samples.rows.stack(differential.model_copy_number_calls, *baseline[["mean", "count"]].to_numpy().T)
    called = samples.rows.stack(differential.beyond, -differential.HIGH_LEVEL, differential.HIGH_LEVEL)
    if gistic is not None:
        gistic = gistic.only(samples.names, gistic.genes[gistic.genes.isin(samples.genes)])
        place = np.ix_(samples.names.get_indexer(gistic.names), samples.genes.get_indexer(gistic.genes))
        called[place] = gistic.rows.stack(_gistic_calls, per_row=[called[place]])
    return called


def _gistic_calls(block: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(block), otherwise, differential.beyond(block, -GISTIC_HIGH_LEVEL, GISTIC_HIGH_LEVEL))


class Tested(NamedTuple):
    """Samples by pathways."""

    overlap: np.ndarray
    pval: np.ndarray
    padj: np.ndarray
    is_enriched: np.ndarray


class PathwayTest:
    """The hypergeometric test of every gene set in each sample's differentially expressed drivers."""

    def __init__(self, table: pd.DataFrame, expressed: pd.Index, drivers: Any, params: Mapping[str, Any]) -> None:
        self.correction, self.alpha, background = params["correction"], params["alpha"], params.get("background")
        check_choice("correction", self.correction, ("fdr", "bonferroni"))
        check_count("background", background)
        if not 0 < self.alpha <= 1:
            raise ValueError(f"`alpha` must be above 0 and at most 1, not {self.alpha!r}.")
        self.targets = pd.Index(table["target"].unique(), dtype=object)
        self._sets_of_targets = membership(table, self.targets)[1].T.tocsr()
        self.names, members = membership(table, expressed)
        self.sizes = table["source"].value_counts()[self.names].to_numpy()
        counted = np.ones(len(expressed), dtype=bool) if drivers is None else expressed.isin(drivers)
        if background is None:
            counted &= members.getnnz(axis=0) > 0
        if not counted.any():
            raise ValueError(
                "No driver is both measured in expression and in a gene set. Give more, or leave them out."
            )
        self.genes, self.members = expressed[counted], members[:, counted]
        self.population = background or len(self.targets)
        if self.population < (least := max(self.sizes.max(), counted.sum())):
            raise ValueError(f"`background` must be at least {least:,}, to hold any gene set or list of genes.")

    def run(self, expression: Measured, baseline: pd.DataFrame) -> Tested:
        """Test each sample."""
        lists = directions(RNA, expression.only(genes=self.genes), baseline) != 0
        overlaps = overrepresentation.overlap_counts(lists, self.members)
        p_values = overrepresentation.upper_tails(overlaps, self.sizes, lists.sum(axis=1), self.population)
        corrected = overrepresentation.adjusted(p_values, self.correction)
        return Tested(overlaps, p_values, corrected, (corrected <= self.alpha) & (overlaps > 0))

    def enriched(self, expression: Measured, baseline: pd.DataFrame) -> pd.DataFrame:
        """Return a mask of samples by pathways."""
        return pd.DataFrame(self.run(expression, baseline).is_enriched, expression.names, self.names)

    def genes_in(self, enriched: np.ndarray, genes: pd.Index) -> np.ndarray:
        """Mark, for each sample, which `genes` (all among the targets) are in its enriched pathways."""
        used = enriched.any(axis=0)
        members = self._sets_of_targets[self.targets.get_indexer(genes)][:, used]
        blocks = (enriched[part][:, used].T.astype(np.float32) for part in row_slices(len(enriched), 4 * len(genes)))
        return np.concatenate([(members @ block).T > 0 for block in blocks])
