"""Named samples and genes of each modality, as both multi-omic scores take and return them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._utils.log import logger, some

#: The kinds of measurement. Each is also the default name of the modality that holds it.
RNA, METH, CNA, MUT, GISTIC = "rna", "meth", "cna", "mut", "gistic"
#: What the published score compares, and what the default one does.
SCORED = (RNA, METH, CNA)
POOLED = (*SCORED, MUT)


class Measured(NamedTuple):
    """Some samples of one modality."""

    rows: Rows
    names: pd.Index
    genes: pd.Index

    def only(self, names: pd.Index | None = None, genes: pd.Index | None = None) -> "Measured":
        """Narrow to those of the `names` that are here, in their order here, and to `genes`, in the order given."""
        kept = np.ones(len(self.names), dtype=bool) if names is None else self.names.isin(names)
        columns = None if genes is None else self.genes.get_indexer(genes)
        if genes is not None and len(absent := genes.difference(self.genes)):
            raise ValueError(f"The score used genes that are no longer in the data: {some(absent)}. Compute it again.")
        return Measured(self.rows.subset(kept, columns), self.names[kept], self.genes if genes is None else genes)


class Omic(NamedTuple):
    """Both sides of one modality."""

    tumors: Measured
    models: Measured


class Scores(NamedTuple):
    """One group's tumors by all models: the final score, its named parts, and what explains them."""

    total: np.ndarray
    parts: dict[str, np.ndarray]
    fit: dict[str, Any]


def comparable(omics: Mapping[str, Omic]) -> dict[str, pd.Index]:
    """Return, for each modality in which tumors and models can be compared, the genes that both have."""
    shared = {}
    for role in (role for role in POOLED if role in omics):
        tumors, models = omics[role]
        genes = tumors.genes[tumors.genes.isin(models.genes)]
        if len(tumors.names) and len(models.names) and len(genes) >= 3:
            shared[role] = genes
        else:
            logger.warning("%s is not scored, since tumors and models do not share three genes in it.", role)
    if not shared:
        raise ValueError(
            "Tumors and models share no modality. Give both expression, methylation, copy number or mutations."
        )
    return shared


def in_block(scores: np.ndarray, own: tuple[pd.Index, pd.Index], tumors: pd.Index, models: pd.Index) -> np.ndarray:
    """Place the scores of a modality's `own` tumors and models among all, with NaN for the rest."""
    block = np.full((len(tumors), len(models)), np.nan, dtype=np.float32)
    block[np.ix_(tumors.get_indexer(own[0]), models.get_indexer(own[1]))] = scores
    return block
