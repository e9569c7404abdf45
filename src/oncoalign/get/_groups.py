"""Rank the models for every group of tumors at once."""

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign.get._choice import Choice


@documented
def rank_groups(
    data: Data,
    groupby: str = "lineage",
    *,
    key: str = keys.SIMILARITY,
    min_tumors: int = 1,
    n_boot: int = 200,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Rank all models for each group of tumors, much faster than a loop over :func:`oncoalign.get.rank_models`.

    Parameters
    ----------
    %(data)s
    groupby
        The `obs` column that groups the tumors.
    %(key)s
    min_tumors
        Leave out the groups in which fewer tumors have a score.
    n_boot
        The number of resamples of each group's tumors.
    %(seed)s
    %(kinds)s

    Returns
    -------
    One row for each group and model. Its `.loc[group]` is `rank_models(data, {groupby: group}, groupby=groupby)`.

    Examples
    --------
    %(compared_example)s
    >>> oa.get.rank_groups(mdata, "subtype").loc["sim_01a"].iloc[0]["subtype"]
    'sim_01a'
    """
    check_count("min_tumors", min_tumors)
    check_count("n_boot", n_boot)
    choice = Choice(Cohort(data, batch_key, tumor_label), key)
    everyone = choice.group_means(choice.scored, groupby)
    tables = {}
    for name, selected in choice.groups(groupby):
        if selected.sum() >= min_tumors:
            rivals = everyone.among(np.asarray(everyone.names != name))
            tables[name] = choice.ranking(selected, rivals, n_boot, seed)
    if not tables:
        raise InputError(
            f"No value of column {groupby!r} has {min_tumors} or more tumors with a score in {key!r}.",
            "Name another column, or lower `min_tumors`.",
        )
    return pd.concat(tables, names=[groupby, "model"])
