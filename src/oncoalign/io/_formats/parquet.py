"""Parquet files."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from oncoalign._utils.paths import check_is_data
from oncoalign._vocabulary.headers import is_label
from oncoalign._vocabulary.missing import as_text
from oncoalign.io._text.grid import Grid


def read(path: Path, labels: Collection[str]) -> Grid:
    """Read a table whose index or columns of text name its rows."""
    check_is_data(path)
    try:
        frame = pd.read_parquet(path)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is not a readable parquet file ({error}). Download or save it again.") from error
    frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex)).rename(columns=str)
    names = [n for n, dtype in frame.dtypes.items() if dtype.kind not in "iuf" or n in labels or is_label(n)]
    if not names or len(names) == frame.shape[1]:
        raise ValueError(f"{path} needs a column or index of names, and columns of numbers. Save it with both.")
    numbers = frame.drop(columns=names)
    values = np.require(numbers.to_numpy(dtype=np.float32, na_value=np.nan), requirements=["C", "W"])
    return Grid(frame[names].apply(as_text), numbers.columns, values)
