"""Match a drug or gene screen to a cohort's models."""

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._data.cohort import Cohort
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._utils.log import some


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
