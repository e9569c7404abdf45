"""DepMap's files from 2025 on, which list a model once for each time that it was sequenced."""

import pandas as pd

from oncoalign._vocabulary import headers

DEFAULT_FLAGS = ("isdefaultentryformodel", "isdefaultentry")


def is_default(table: pd.DataFrame) -> pd.Series:
    """Flag each model's default entry. In other tables, that is every row."""
    flag = headers.find(table, DEFAULT_FLAGS)
    return table[flag].str.lower().isin(["yes", "true", "1"]) if flag else pd.Series(True, index=table.index)
