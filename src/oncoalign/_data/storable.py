"""Turn values into forms that every supported version of anndata can write to HDF5 and zarr."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd


def text_index(names: Any) -> pd.Index:
    """Return names as plain Python strings: pandas' own string arrays need an opt-in before anndata 0.13."""
    names = pd.Index(names)
    name = names.name if isinstance(names.name, str) and "/" not in names.name else None
    return pd.Index(names.astype(str).to_numpy(dtype=object), dtype=object, name=name)


def storable(value: Any) -> Any:
    """Convert a Series, a DataFrame, a sequence or a nested mapping. Anything else is returned as it is."""
    if isinstance(value, pd.Series):
        return _column(value)
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(value, Mapping):
        return dict(zip(_safe_names(value), map(storable, value.values()), strict=True))
    if isinstance(value, list | tuple | pd.Index):
        array = np.asarray(list(value))
        return array.astype(object) if array.dtype.kind == "U" else array
    return value


def _safe_names(names: Collection[Any]) -> Collection[str]:
    chosen: dict[str, None] = {}
    for name in names:
        safe = str(name).replace("/", "_")  # HDF5 and zarr read a slash as a path
        while safe in chosen or safe in ("", ".", "..", "_index") or (safe != str(name) and safe in names):
            safe += "_"
        chosen[safe] = None
    return chosen


def _frame(frame: pd.DataFrame) -> pd.DataFrame:
    index = text_index(frame.index)
    named = zip(_safe_names(frame.columns), frame.items(), strict=True)
    columns = {safe: _column(column).set_axis(index) for safe, (_, column) in named}
    result = pd.DataFrame(columns, index=index)
    return result.rename_axis(None) if index.name in columns else result


def _column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = column.cat.categories
        if categories.dtype.kind in "biuf":
            return column
        return column.cat.rename_categories(text_index(categories))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column
    inferred = pd.api.types.infer_dtype(column)
    if inferred == "boolean":
        return column.astype("boolean")
    if inferred == "integer":
        return column.astype("Int64")
    if inferred in ("floating", "mixed-integer-float"):
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index, name=column.name)
    text = column.astype(str).astype(object).where(column.notna())
    return text.astype(pd.CategoricalDtype(text_index(sorted(text.dropna().unique()))))
