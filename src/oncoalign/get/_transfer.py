"""A transferred screen as a table."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from oncoalign._core.choice.screen_transfer import Transferred
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.selection import Selection, select_tumors
from oncoalign._utils.checks import check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import some


@documented
def screen_predictions(
    data: Data,
    key: str = "screen",
    *,
    tumors: Selection | None = None,
    features: str | Sequence[str] | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Return what :func:`oncoalign.tl.transfer_screen` predicted, with one row for each tumor and feature.

    Parameters
    ----------
    %(data)s
    key
        The `key_added` of the transfer.
    %(tumors)s
    features
        The drugs or genes to return. By default all.
    %(kinds)s

    Returns
    -------
    The columns `tumor`, `feature`, `prediction`, `lower` and `upper` (NaN where no measured model is near), and
    `n_effective`, the effective number of models.

    Examples
    --------
    %(combat_example)s
    >>> oa.tl.transfer_screen(mdata, mdata.uns["simulated"]["screen"], key="combat")
    >>> oa.get.screen_predictions(mdata).shape
    (14400, 6)
    """
    cohort = Cohort(data, batch_key, tumor_label)
    if keys.transferred(key) not in data.obsm:
        raise ValueError(f"No screen is stored as {key!r}. Run `oa.tl.transfer_screen(data, screen)` first.")
    stored = pd.Index(list(cohort.uns(key)["features"]))
    wanted = stored if features is None else pd.Index([features] if isinstance(features, str) else features).unique()
    if len(unknown := wanted.difference(stored)):
        alike = get_close_matches(str(unknown[0]), list(stored.astype(str)))
        cure = f"Did you mean {some(alike)}?" if alike else f"Choose from {some(stored, 20)}."
        raise ValueError(f"The screen has no {some(unknown)}. {cure}")
    names = select_tumors(cohort, tumors)
    check_fits(40 * len(names) * len(wanted), "This table", "Choose fewer `tumors` or `features`.")
    cells = np.ix_(cohort.positions(names), stored.get_indexer(wanted))
    found = Transferred(*(data.obsm[keys.transferred(key, part)][cells].ravel() for part in Transferred._fields))
    return pd.DataFrame(
        {
            "tumor": pd.Categorical.from_codes(np.repeat(np.arange(len(names)), len(wanted)), names),
            "feature": pd.Categorical.from_codes(np.tile(np.arange(len(wanted)), len(names)), wanted),
            "prediction": found.prediction,
            "lower": found.prediction - found.margin,
            "upper": found.prediction + found.margin,
            "n_effective": found.n_effective,
        }
    )
