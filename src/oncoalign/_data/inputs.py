"""Accept a samples-by-features table as an AnnData or a DataFrame."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data.storable import text_index
from oncoalign._utils.checks import check_unique
from oncoalign._utils.log import some

Table: TypeAlias = AnnData | pd.DataFrame


def as_anndata(table: Table, where: str) -> AnnData:
    """Return `table` as an AnnData of numbers with unique names. An AnnData is returned itself, not copied."""
    if isinstance(table, pd.DataFrame):
        samples, features = text_index(table.index), text_index(table.columns)
    elif isinstance(table, AnnData):
        samples, features = table.obs_names, table.var_names
    else:
        raise TypeError(
            f"{where} must be an AnnData or a DataFrame of samples by features, not {type(table).__name__}. "
            "Read files with `oa.io.read_matrix`."
        )
    if 0 in table.shape:
        raise ValueError(f"{where} is empty: it has {len(samples)} samples and {len(features)} features.")
    check_unique(samples, "sample names", where)
    check_unique(features, "feature names", where)
    if isinstance(table, AnnData):
        if table.X is None:
            raise ValueError(f"{where} has no matrix in `.X`. Put the measured values there.")
        return table
    types = set(table.dtypes)
    if not all(map(pd.api.types.is_numeric_dtype, types)):
        text = [name for name, dtype in table.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]
        raise ValueError(f"{where} has columns that are not numbers: {some(text)}. Drop them, or make one the index.")
    values = table.to_numpy(dtype=np.float64 if types == {np.dtype(np.float64)} else np.float32)
    return AnnData(values, obs=pd.DataFrame(index=samples), var=pd.DataFrame(index=features))
