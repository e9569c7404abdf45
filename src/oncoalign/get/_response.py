"""Patients' drug response, read from their survival."""

import numpy as np
import pandas as pd

from oncoalign._utils.checks import check_unique
from oncoalign._utils.log import some

TREATMENT_COLUMNS = ("patient", "drug", "start", "end")
SURVIVAL_COLUMNS = ("OS", "OS.time", "PFI", "PFI.time")


def drug_response(treatments: pd.DataFrame, survival: pd.DataFrame) -> pd.DataFrame:
    """Call each treatment resistant or sensitive from the patient's survival, by CTDPathSim2.0's five rules.

    The first rule that fits decides which endpoint stands for the response. An event means resistant.

    1. No progression, and both follow-ups end together: overall survival (OS).
    2. Progression, and both end together: the progression-free interval (PFI).
    3. Progression before OS ends, and the treatment had ended by then: PFI.
    4. No progression, PFI ends before OS, and the treatment had ended by then: OS.
    5. The treatment began when PFI had ended: OS.

    This is a coarse proxy: a patient cured by surgery counts as sensitive to every drug.

    Parameters
    ----------
    treatments
        One row for each course, with the columns `patient`, `drug`, `start` and `end` (in days). A day that is not a
        number, such as TCGA's `[Not Available]`, is unknown.
    survival
        Indexed by patient, with the columns `OS`, `OS.time`, `PFI` and `PFI.time` of the TCGA Clinical Data Resource.

    Returns
    -------
    One row for each course, with `patient`, `drug`, `rule` and `resistant`. The last two are missing if no rule fits.

    Examples
    --------
    >>> import oncoalign as oa, pandas as pd
    >>> treatments = pd.DataFrame({"patient": ["p"], "drug": ["cisplatin"], "start": [10], "end": [90]})
    >>> survival = pd.DataFrame({"OS": 0, "OS.time": 900, "PFI": 1, "PFI.time": 300}, index=["p"])
    >>> oa.get.drug_response(treatments, survival)
      patient       drug  rule  resistant
    0       p  cisplatin     3       True
    """
    for name, table, columns in (
        ("treatments", treatments, TREATMENT_COLUMNS),
        ("survival", survival, SURVIVAL_COLUMNS),
    ):
        if absent := [column for column in columns if column not in table]:
            raise ValueError(f"`{name}` has no column {some(absent)}. Rename its columns to {some(columns)}.")
    check_unique(survival.index, "patients", "`survival`")
    if not treatments["patient"].isin(survival.index).any():
        raise ValueError(
            f"No treated patient ({some(treatments['patient'], 3)}) is in the index of `survival` "
            f"({some(survival.index, 3)}). Index it by patient, with `set_index`."
        )
    start, end = (_numbers(treatments[column]) for column in ("start", "end"))
    died, followed, progressed, free = (_numbers(survival[c].reindex(treatments["patient"])) for c in SURVIVAL_COLUMNS)
    for name, status in {"OS": died, "PFI": progressed}.items():
        if not np.isin(status[~np.isnan(status)], (0, 1)).all() or np.isnan(status).all():
            raise ValueError(f"`survival[{name!r}]` must be 1 for an event and 0 for none. Recode it.")
    ended_before = (end <= free) & (free < followed)
    rules = [
        (progressed == 0) & (free == followed),
        (progressed == 1) & (free == followed),
        (progressed == 1) & ended_before,
        (progressed == 0) & ended_before,
        start >= free,
    ]
    return treatments[["patient", "drug"]].assign(
        rule=pd.array(np.select(rules, [1, 2, 3, 4, 5], np.nan), dtype="Int64"),
        resistant=pd.array(np.select(rules, [died, progressed, progressed, died, died], np.nan), dtype="boolean"),
    )


def _numbers(column: pd.Series) -> np.ndarray:
    return pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
