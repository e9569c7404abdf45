"""Mutations, amplifications and deletions of genes: 1 where a sample has one, 0 where not, NaN where not measured."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.scales import check_copy_number, check_gistic, check_mutations
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary.drivers import ONCOGENES, TUMOR_SUPPRESSORS

MUTATED, AMPLIFIED, DELETED = "mutated", "amplified", "deleted"
#: Log2 ratios. A model that lost one copy of two is at -1, where a tumor with its normal cells has lost both.
AMPLIFIED_FROM, TUMOR_DELETED_BELOW, MODEL_DELETED_BELOW = 1, -1, -2
_CHECKS = {keys.MUT: check_mutations, keys.CNA: check_copy_number, keys.GISTIC: check_gistic}


def measured_genes(cohort: Cohort) -> dict[str, str]:
    """Map the upper case of each gene whose events can be read to its spelling in the data."""
    tables = [cohort.modalities[name] for name in reversed(_CHECKS) if name in cohort.modalities]
    return {gene.upper(): gene for adata in tables for gene in adata.var_names}


def check_measured(cohort: Cohort, genes: Sequence[str]) -> None:
    """Warn of the genes that no table of events has, and refuse a list of nothing else."""
    known = measured_genes(cohort)
    if absent := [gene for gene in genes if gene.upper() not in known]:
        problem = InputError(f"The data holds no mutations or copy number of {some(absent)}.", "Check the symbols.")
        if len(absent) == len(genes):
            raise problem
        logger.warning(problem)


def _values(cohort: Cohort, modality: str, genes: pd.Index) -> np.ndarray:
    values = np.full((len(cohort.names), len(genes)), np.nan, dtype=np.float32)
    if modality in cohort.modalities:
        adata = cohort.modality(modality)
        columns = adata.var_names.get_indexer(genes)
        for side in cohort.sides(adata) if (columns >= 0).any() else ():
            if len(side):
                _CHECKS[modality](side, f"modality {modality!r}")
                found = side.subset(columns=columns[columns >= 0]).dense()
                values[np.ix_(cohort.positions(side.names), columns >= 0)] = found
    return values


def changes(cohort: Cohort, genes: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Return a table of all samples by these genes for each kind of change. GISTIC's calls count before ratios."""
    index = pd.Index(genes, dtype=object)
    mutated, ratios, calls = (_values(cohort, modality, index) for modality in _CHECKS)
    deleted_below = np.where(cohort.is_tumor, TUMOR_DELETED_BELOW, MODEL_DELETED_BELOW)[:, None]
    tables = {MUTATED: mutated}
    for change, by_call, by_ratio in (
        (AMPLIFIED, calls == 2, ratios >= AMPLIFIED_FROM),
        (DELETED, calls == -2, ratios < deleted_below),
    ):
        tables[change] = np.select([~np.isnan(calls), ~np.isnan(ratios)], [by_call, by_ratio], np.float32("nan"))
    return {change: pd.DataFrame(values, cohort.names, index) for change, values in tables.items()}


def driver_table(cohort: Cohort, drivers: str | Sequence[str] | None) -> pd.DataFrame:
    """Return all samples by the events that any of them has, named as `"KRAS mutated"`.

    By default these are of well-known drivers, less the amplified tumor suppressors and the deleted oncogenes, which
    only lie beside a driver.
    """
    known = measured_genes(cohort)
    named = [drivers] if isinstance(drivers, str) else drivers
    wanted = sorted(ONCOGENES | TUMOR_SUPPRESSORS) if named is None else [str(gene) for gene in named]
    genes = list(dict.fromkeys(known[gene.upper()] for gene in wanted if gene.upper() in known))
    if drivers is not None:
        check_measured(cohort, wanted)
    tables = changes(cohort, genes)
    if drivers is None:
        for change, role in ((AMPLIFIED, ONCOGENES), (DELETED, TUMOR_SUPPRESSORS)):
            tables[change] = tables[change][[gene for gene in genes if gene.upper() in role]]
    table = pd.concat([table.add_suffix(f" {change}") for change, table in tables.items()], axis=1)
    return table.loc[:, (table == 1).any()]
