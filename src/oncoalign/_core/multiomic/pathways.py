"""CTDPathSim2.0's enriched pathways of each sample."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.arrays.blocks import row_slices
from oncoalign._core.multiomic.differential import up_or_down
from oncoalign._core.multiomic.omics import RNA, Measured
from oncoalign._core.stats import overrepresentation


class Tested(NamedTuple):
    """Samples by pathways."""

    overlap: np.ndarray
    p_value: np.ndarray
    q_value: np.ndarray
    is_enriched: np.ndarray


class PathwayTest:
    """The hypergeometric test of every gene set in each sample's differentially expressed drivers.

    `sets` marks, for each of the `names`, its genes among all sets' `targets`.
    """

    def __init__(
        self,
        names: pd.Index,
        sets: Any,
        targets: pd.Index,
        expressed: pd.Index,
        drivers: Any,
        params: Mapping[str, Any],
    ) -> None:
        self.correction, self.alpha, background = params["correction"], params["alpha"], params.get("background")
        self.names, self.targets, self.sizes = names, targets, sets.getnnz(axis=1).astype(np.int64)
        self._sets_of_targets = sets.T.tocsr()
        counted = np.ones(len(expressed), dtype=bool) if drivers is None else expressed.isin(drivers)
        if background is None:
            counted &= expressed.isin(targets)
        if not counted.any():
            raise ValueError(
                "No driver is both measured in expression and in a gene set. Give more, or leave them out."
            )
        self.genes = expressed[counted]
        self.population = background or len(self.targets)
        if self.population < (least := max(self.sizes.max(), counted.sum())):
            raise ValueError(f"`background` must be at least {least:,}, to hold any gene set or list of genes.")

    def _sets_of(self, genes: pd.Index) -> sparse.csr_matrix:
        """Return genes by sets. A gene that is in no set has an empty row."""
        columns = self.targets.get_indexer(genes)
        return sparse.csr_matrix(self._sets_of_targets[columns].multiply(columns[:, None] >= 0))

    def run(self, expression: Measured, typical: pd.DataFrame) -> Tested:
        """Test each sample."""
        lists = up_or_down(RNA, expression.only(genes=self.genes), typical) != 0
        overlaps = (sparse.csr_matrix(lists) @ self._sets_of(self.genes)).toarray().astype(np.int32)
        p_values = overrepresentation.upper_tails(overlaps, self.sizes, lists.sum(axis=1), self.population)
        corrected = overrepresentation.adjusted(p_values, self.correction)
        return Tested(overlaps, p_values, corrected, (corrected <= self.alpha) & (overlaps > 0))

    def enriched(self, expression: Measured, typical: pd.DataFrame) -> pd.DataFrame:
        """Return a mask of samples by pathways."""
        return pd.DataFrame(self.run(expression, typical).is_enriched, expression.names, self.names)

    def genes_in(self, enriched: np.ndarray, genes: pd.Index) -> np.ndarray:
        """Mark, for each sample, which `genes` are in its enriched pathways."""
        used = enriched.any(axis=0)
        members = self._sets_of(genes)[:, used]
        blocks = (enriched[part][:, used].T.astype(np.float32) for part in row_slices(len(enriched), 4 * len(genes)))
        return np.concatenate([(members @ block).T > 0 for block in blocks])
