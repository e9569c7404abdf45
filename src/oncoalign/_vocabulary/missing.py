"""The ways to write that a value is missing."""

import numpy as np
import pandas as pd

#: Spellings of a missing value, in lower case.
MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "<na>", "null", ".", "-", "[not available]", "[not applicable]"})


def as_text(cells: pd.Series) -> pd.Series:
    """Strip a column, and give NaN where it is missing."""
    text = cells.astype("string[pyarrow]").str.strip()
    return text.astype(object).where(text.notna() & ~text.str.lower().isin(MISSING), np.nan)
