"""The modalities, gene sets and groups of tumors that a multi-omic score works on."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.multiomic.omics import CNA, GISTIC, METH, MUT, RNA, SCORED, Measured, Omic
from oncoalign._core.multiomic.pathways import PathwayTest
from oncoalign._core.stats.moments import moments
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.gene_sets import membership
from oncoalign._data.scales import check_copy_number, check_expression, check_gistic, checked_betas
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some

#: The name of the one group that there is without `groupby`.
ALL = "all"


def modality_names(
    cohort: Cohort, modalities: Mapping[str, str] | Iterable[str] | None, scored: tuple[str, ...] = SCORED
) -> dict[str, str]:
    """Map each kind of measurement to its modality. By default those that are there; an AnnData is expression."""
    known = (*scored, GISTIC)
    if modalities is None:
        return {role: role for role in known if role in cohort.modalities} or {RNA: RNA}
    listed = [modalities] if isinstance(modalities, str) else list(modalities)
    if not listed or set(listed) - set(known) or (len(listed) > 1 and not cohort.modalities):
        raise ValueError(
            f"`modalities` must name some of {some(known)} (one, for an AnnData), not {some(listed)}. "
            "Map them to your own names as in `modalities={'rna': 'expression'}`."
        )
    return {role: modalities[role] if isinstance(modalities, Mapping) else role for role in known if role in listed}


def open_omic(cohort: Cohort, name: str, layer: str | None = None) -> Omic:
    """Return a modality as it is."""
    adata = cohort.modality(name)
    return Omic(*(Measured(side, side.names, adata.var_names) for side in cohort.sides(adata, layer)))


def checked_omic(cohort: Cohort, role: str, name: str) -> Omic:
    """Return a modality with its scale checked, each side without the samples and genes that hold only NaN."""
    tumors, models = open_omic(cohort, name)
    return Omic(_checked(tumors, role, "the tumors"), _checked(models, role, "the models"))


def _has_values(block: np.ndarray) -> np.ndarray:
    return ~np.isnan(block).all(axis=1)


def _checked(everything: Measured, role: str, where: str) -> Measured:
    side, names, genes = everything
    if not len(side):
        return everything
    if role == RNA:
        check_expression(side, names, everything.genes, where)
        return everything
    if role == CNA:
        check_copy_number(side, where)
    elif role == GISTIC:
        check_gistic(side, "The GISTIC modality")
    summary = checked_betas(side, where) if role == METH else moments(side)
    if role == MUT and (summary.below_zero or summary.above_one):
        raise ValueError(f"The mutations of {where} must be 0 or 1 by gene. Of counts, pass `table > 0`.")
    count = summary.n_measured
    return everything.only(None if count.max() == len(side) else names[side.stack(_has_values)], genes[count > 0])


def tumor_groups(cohort: Cohort, groupby: str | None) -> dict[str, pd.Index]:
    """Split the tumors by an `obs` column."""
    if groupby is None:
        return {ALL: cohort.tumors}
    labels = cohort.labels(groupby)[cohort.is_tumor]
    if labels.isna().any():
        raise InputError(f"Column {groupby!r} is empty for {some(labels.index[labels.isna()])}.", "Label or drop them.")
    return {label: labels.index[labels == label] for label in sorted(labels.unique())}


def peer_groups(cohort: Cohort, omic: Omic, groupby: str | None) -> list[tuple[Measured, bool]]:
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


def pathway_test(table: pd.DataFrame, expressed: pd.Index, drivers: Any, params: Mapping[str, Any]) -> PathwayTest:
    """Check the published flavor's parameters, and lay the gene sets over the expressed genes."""
    check_choice("correction", params["correction"], ("fdr", "bonferroni"))
    check_count("background", params.get("background"))
    if not 0 < params["alpha"] <= 1:
        raise ValueError(f"`alpha` must be above 0 and at most 1, not {params['alpha']!r}.")
    targets = pd.Index(table["target"].unique(), dtype=object)
    membership(table, expressed)  # refuses sets in other identifiers
    return PathwayTest(*membership(table, targets), targets, expressed, drivers, params)


def stored_proportions(cohort: Cohort) -> pd.DataFrame:
    """Return the proportions of the tumors that have them, which may be none."""
    return cohort.obsm(keys.PROPORTIONS).dropna() if keys.PROPORTIONS in cohort.data.obsm else pd.DataFrame()
