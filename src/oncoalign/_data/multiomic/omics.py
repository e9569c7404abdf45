"""The modalities, gene sets and groups of tumors that a multi-omic score works on."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.moments import moments
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Side
from oncoalign._data.scales import check_copy_number, check_expression, check_gistic, checked_betas
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some

#: The kinds of measurement. Each is also the default name of the modality that holds it.
RNA, METH, CNA, GISTIC = keys.RNA, keys.METH, keys.CNA, keys.GISTIC
SCORED = (RNA, METH, CNA)
#: The name of the one group that there is without `groupby`.
ALL = "all"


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


def modality_names(cohort: Cohort, modalities: Mapping[str, str] | Iterable[str] | None) -> dict[str, str]:
    """Map each kind of measurement to its modality. By default those that are there; an AnnData is expression."""
    known = (*SCORED, GISTIC)
    if modalities is None:
        return {role: role for role in known if role in cohort.modalities} or {RNA: RNA}
    listed = [modalities] if isinstance(modalities, str) else list(modalities)
    if not listed or set(listed) - set(known) or (len(listed) > 1 and not cohort.modalities):
        raise ValueError(
            f"`modalities` must name some of {some(known)} (one, for an AnnData), not {some(listed)}. "
            "Map them to your own names as in `modalities={'rna': 'expression'}`."
        )
    return {role: modalities[role] if isinstance(modalities, Mapping) else role for role in known if role in listed}


def open_omic(cohort: Cohort, name: str) -> Omic:
    """Return a modality as it is."""
    adata = cohort.modality(name)
    return Omic(*(Measured(side, side.names, adata.var_names) for side in cohort.sides(adata)))


def checked_omic(cohort: Cohort, role: str, name: str) -> Omic:
    """Return a modality with its scale checked, each side without the samples and genes that hold only NaN."""
    adata = cohort.modality(name)
    tumors, models = cohort.sides(adata)
    return Omic(
        _checked(tumors, adata.var_names, role, "the tumors"), _checked(models, adata.var_names, role, "the models")
    )


def _has_values(block: np.ndarray) -> np.ndarray:
    return ~np.isnan(block).all(axis=1)


def _checked(side: Side, genes: pd.Index, role: str, where: str) -> Measured:
    everything = Measured(side, side.names, genes)
    if not len(side):
        return everything
    if role == RNA:
        check_expression(side, side.names, where)
        return everything
    if role == CNA:
        check_copy_number(side, where)
    elif role == GISTIC:
        check_gistic(side, "The modality of copy number calls")
    count = (checked_betas(side, where) if role == METH else moments(side)).n_measured
    return everything.only(None if count.max() == len(side) else side.names[side.stack(_has_values)], genes[count > 0])


def comparable(omics: Mapping[str, Omic]) -> dict[str, pd.Index]:
    """Return, for each modality in which tumors and models can be compared, the genes that both have."""
    shared = {}
    for role in (role for role in SCORED if role in omics):
        tumors, models = omics[role]
        genes = tumors.genes[tumors.genes.isin(models.genes)]
        if len(tumors.names) and len(models.names) and len(genes) >= 3:
            shared[role] = genes
        else:
            logger.warning("%s is not scored, since tumors and models do not share three genes in it.", role)
    if not shared:
        raise ValueError("Tumors and models share no modality. Give both expression, methylation or copy number.")
    return shared


def tumor_groups(cohort: Cohort, groupby: str | None) -> dict[str, pd.Index]:
    """Split the tumors by an `obs` column."""
    if groupby is None:
        return {ALL: cohort.tumors}
    labels = cohort.labels(groupby)[cohort.is_tumor]
    if labels.isna().any():
        raise InputError(f"Column {groupby!r} is empty for {some(labels.index[labels.isna()])}.", "Label or drop them.")
    return {label: labels.index[labels == label] for label in sorted(labels.unique())}


def cohorts(cohort: Cohort, omic: Omic, groupby: str | None) -> list[tuple[Measured, bool]]:
    """List the sets of samples that are compared among themselves, and whether each holds tumors."""
    parts = [(omic.tumors.only(names), True) for names in tumor_groups(cohort, groupby).values()]
    return [(samples, are_tumors) for samples, are_tumors in [*parts, (omic.models, False)] if len(samples.names)]


def driver_genes(drivers: Iterable[str] | None, measured: pd.Index) -> pd.Index | None:
    """Return the drivers that were measured."""
    if drivers is None:
        return None
    if isinstance(drivers, str | pd.DataFrame):
        raise TypeError("`drivers` must be a list of genes. Of a table, pass the column that holds the symbols.")
    named = pd.Index([str(gene) for gene in drivers], dtype=object)
    if not measured.isin(named).any():
        raise ValueError(
            f"None of the drivers ({some(named, 3)}) is among the measured genes ({some(measured, 3)}). "
            "Give them in the data's identifiers."
        )
    return measured[measured.isin(named)]


def in_block(scores: np.ndarray, own: tuple[pd.Index, pd.Index], tumors: pd.Index, models: pd.Index) -> np.ndarray:
    """Place the scores of a modality's `own` tumors and models among all, with NaN for the rest."""
    block = np.full((len(tumors), len(models)), np.nan, dtype=np.float32)
    block[np.ix_(tumors.get_indexer(own[0]), models.get_indexer(own[1]))] = scores
    return block
