"""The tumors' driver events, and which models carry them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.choice.combinations import carriers, common_combinations
from oncoalign._data import keys
from oncoalign._data.cohort import Data
from oncoalign._data.events import driver_table
from oncoalign._data.selection import Selection, select_models, select_tumors
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger
from oncoalign.get._choice import Choice, best_models
from oncoalign.get._cohort import comparable

#: The share of the tumors that makes an event common.
COMMON = 0.1


def _commonest(events: pd.DataFrame, tumors: pd.Index, min_share: float) -> pd.DataFrame:
    """Keep the events in this share of the measured tumors, commonest first. A share of 0 keeps all."""
    if not 0 <= min_share <= 1:
        raise ValueError(f"`min_share` must be from 0 to 1, not {min_share!r}.")
    shares = events.loc[tumors].mean().fillna(0).sort_values(ascending=False, kind="stable")
    return events[shares.index[shares >= min_share]]


class Carried:
    """Words the columns `carries` and `lacks` of rankings, for their argument `drivers`."""

    def __init__(self, choice: Choice, drivers: bool | str | Sequence[str]) -> None:
        self.choice = choice
        self.genes = None if isinstance(drivers, bool) else drivers
        self.events = None if drivers is False else driver_table(choice.cohort, self.genes)
        if self.events is None:
            return
        if self.events.loc[choice.models].isna().all(axis=None):
            logger.warning("No mutations or copy number of these models show a driver event, so none is listed.")
        elif self.genes is None and self.events.loc[choice.tumors].isna().all(axis=None):
            cause = "The tumors have no mutations or copy number, so their common driver events are not known."
            logger.warning(InputError(cause, "Name the genes that matter to you, with {}.", "drivers"))

    def added_to(self, ranking: pd.DataFrame, selected: np.ndarray) -> pd.DataFrame:
        """Return the ranking with these columns for the masked tumors, if they were asked for."""
        if self.events is None:
            return ranking
        events = _commonest(self.events, self.choice.tumors[selected], COMMON if self.genes is None else 0)
        names, values = events.columns.to_numpy(), events.loc[ranking.index].to_numpy()
        columns = {
            column: [None if np.isnan(row).all() else ", ".join(names[row == value]) for row in values]
            for column, value in (("carries", 1), ("lacks", 0))
        }
        return ranking.assign(**columns)


@documented
def driver_events(
    data: Data,
    tumors: Selection | None = None,
    *,
    drivers: str | Sequence[str] | None = None,
    min_share: float = COMMON,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Say which samples carry the mutations, amplifications and deletions that are common in some tumors.

    They are read from the modalities `mut`, `cna` and `gistic`. See :doc:`/choosing`.

    Parameters
    ----------
    %(data)s
    %(tumors)s
    %(drivers)s
    min_share
        Keep the events of at least this share of those tumors that were measured. 0 keeps all that any sample has.
    %(kinds)s

    Returns
    -------
    One row for each tumor and model of the cohort, and one column for each event, such as `"KRAS mutated"`, the
    commonest first. A value is missing where the sample was not measured.

    Examples
    --------
    %(mutated_example)s
    >>> list(oa.get.driver_events(mdata))
    ['TP53 mutated', 'KRAS mutated']
    """
    cohort = comparable(data, batch_key, tumor_label)
    events = _commonest(driver_table(cohort, drivers), select_tumors(cohort, tumors), min_share)
    return events.astype("boolean").rename_axis("sample")


@documented
def driver_gaps(
    data: Data,
    tumors: Selection | None = None,
    *,
    models: Selection | None = None,
    drivers: str | Sequence[str] | None = None,
    min_share: float = 0.05,
    key: str | None = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List the tumors' common combinations of driver events, and find those that no good model carries.

    As in CELLector (Najgebauer et al. 2020), the tumors are split by their commonest event, and both parts are split
    again in the same way. The models that carry a combination are judged for the tumors that carry it. Events that
    were measured in none of the models are not used.

    Parameters
    ----------
    %(data)s
    %(tumors)s
    %(models)s
    %(drivers)s
    min_share
        The least share of the tumors that a combination must have.
    key
        The similarity in `obsp` to use. With `None`, no expression is needed, and any model that carries a combination
        will do.
    %(kinds)s

    Returns
    -------
    One row for each combination, such as `"TP53 mutated, not PIK3CA mutated"`. Gaps come first, the commonest first.

    `gap`
        No good model is known to carry it. Missing where some model carries it but there are no verdicts.
    `n_tumors`, `share`
        The tumors that carry it, and their share of those that were measured for its events.
    `n_models`, `n_good`, `n_fair`
        The models that carry it, and how many of them are good and fair.
    `model`, `rank`, `similarity`, `distance`, `verdict`
        The best of those models, with its place in the ranking for these tumors.

    Examples
    --------
    %(mutated_example)s
    >>> oa.get.driver_gaps(mdata, key=None).query("gap").index.tolist()
    ['TP53 mutated, KRAS mutated']
    """
    cohort = comparable(data, batch_key, tumor_label)
    choice = None if key is None else Choice(cohort, key, models)
    names, candidates = select_tumors(cohort, tumors), select_models(cohort, models)
    events = _commonest(driver_table(cohort, drivers), names, 0)
    events = events.loc[:, events.loc[names].notna().any() & events.loc[candidates].notna().any()]
    if events.empty:
        raise InputError(
            "No driver event was measured in both these tumors and these models.",
            "Add mutations or copy number of both, and name the genes with {} if they are not well-known drivers.",
            "drivers",
        )
    of_tumors, of_models = events.loc[names].to_numpy(), events.loc[candidates].to_numpy()
    rows: dict[str, dict[str, Any]] = {}
    for combination in common_combinations(of_tumors, min_share):
        carrying, measured = carriers(of_tumors, combination)
        matching = candidates[carriers(of_models, combination)[0]]
        row = {"n_tumors": carrying.sum(), "share": carrying.sum() / measured.sum(), "n_models": len(matching)}
        if choice and (selected := choice.tumors.isin(names[carrying]) & choice.scored).any():
            row |= choice.best(selected, matching)
        rows[", ".join("not " * (not value) + events.columns[column] for column, value in combination)] = row
    table = best_models(cohort, rows, ["n_tumors", "share", "n_models"]).rename_axis("events")
    if choice is None:
        table = table.loc[:, :"n_models"].assign(gap=False)
    table["gap"] |= table["n_models"] == 0
    return table.sort_values(["gap", "share"], ascending=False, kind="stable")
