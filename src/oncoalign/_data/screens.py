"""Match a drug or gene screen to a cohort's models."""

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.choice.screen_regression import Profiles
from oncoalign._core.stats.moments import moments
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._utils.checks import check_fits
from oncoalign._utils.log import some

#: A regression reads this many genes: those that vary most among the screened models.
N_GENES = 8000


def identifiers(cohort: Cohort, names: pd.Index, column: str | None) -> pd.Series:
    """Return what an outside table calls these samples: an `obs` column's values, or else their own names."""
    return names.to_series() if column is None else cohort.labels(column)[names]


def screened(cohort: Cohort, screen: Table, id_key: str | None, names: pd.Index) -> pd.DataFrame:
    """Return the screen's rows for those of the named samples that have any value, by sample name."""
    adata = as_anndata(screen, "The screen")
    ids = identifiers(cohort, names, id_key)
    rows = adata.obs_names.get_indexer(ids)
    values = Rows(adata.X).dense()[rows[rows >= 0]]
    if np.isinf(values).any():
        raise ValueError("The screen has infinite values. Replace them with NaN, which marks what was not measured.")
    table = pd.DataFrame(values, index=names[rows >= 0], columns=adata.var_names).dropna(how="all")
    if table.empty:
        raise ValueError(
            f"The screen has no values for these models. Its rows are {some(adata.obs_names, 3)}; the models are "
            f"{some(ids.dropna(), 3)}. Put models in rows, and name the `obs` column that matches with `id_key=`."
        )
    return table


def aligned_profiles(cohort: Cohort, key: str, tumors: pd.Index, models: pd.Index) -> tuple[Profiles, Profiles] | None:
    """Return the named samples' expression, if the similarity `key` is that of an alignment which is still there."""
    params, alignment = cohort.params(key), cohort.alignment_of(key)
    if "keep" not in params or alignment not in (adata := cohort.modality(params["modality"])).layers:
        return None
    layer = cohort.read("layers", alignment, adata)
    column = cohort.params(alignment).get("study_key") or keys.STUDY
    studies = pd.Series(cohort.kind, cohort.names).astype(str)
    if cohort.has_column(column):
        studies += "/" + cohort.labels(column).fillna("").astype(str)

    def rows(matrix: np.ndarray, names: pd.Index) -> Rows:
        return Rows(matrix, np.flatnonzero(adata.obs_names.isin(names)))

    genes = np.sort(np.argsort(-moments(rows(layer, models)).variance, kind="stable")[:N_GENES])
    check_fits(16 * (len(tumors) + len(models)) * len(genes), "This regression", "Give `k` to average models instead.")

    def read(names: pd.Index) -> Profiles:
        order = adata.obs_names[adata.obs_names.isin(names)].get_indexer(names)
        aligned, measured = (
            rows(matrix, names).subset(columns=genes).dense()[order].astype(np.float32, copy=False)
            for matrix in (layer, adata.X)
        )
        # Ranks flatten the highest genes, such as an amplified one. So only each study's mean is taken as aligned.
        measured -= measured.mean(axis=1, keepdims=True)
        for study in studies[names].groupby(studies[names].to_numpy()).indices.values():
            own, mean = measured[study], aligned[study].mean(axis=0)
            centre = own.mean(axis=0)
            own -= centre
            own *= mean.std() / max(centre.std(), own.std(), 1e-6)
            measured[study] = own + mean
        return Profiles(aligned, measured)

    return read(tumors), read(models)
