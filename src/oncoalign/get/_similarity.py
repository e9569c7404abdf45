"""A stored similarity as a table."""

import pandas as pd

from oncoalign import _keys
from oncoalign._cohort import Cohort, Data
from oncoalign._docs import documented
from oncoalign._pairs import from_obsp


@documented
def similarity(
    data: Data, key: str = _keys.SIMILARITY, *, batch_key: str | None = None, tumor_label: str | None = None
) -> pd.DataFrame:
    """Return a similarity as a table of tumors by models.

    Parameters
    ----------
    %(data)s
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each tumor and one column for each model. A pair that is undefined or was not kept is NaN.
    """
    return from_obsp(Cohort(data, batch_key, tumor_label), key)
