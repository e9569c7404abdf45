"""The calls for each label, and the models whose call contradicts their annotation."""

from collections.abc import Sequence
from typing import Any

from oncoalign import get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort


def call_columns(label: str) -> list[str]:
    """Name the columns of a label's calls, their confidence, and the flag for unmatched samples."""
    return [keys.pred(label), keys.confidence(label), keys.unmatched(label)]


def calls(cohort: Cohort, labels: Sequence[str]) -> list[dict[str, Any]]:
    """Describe each label's calls. Where the cohort has none, the user's own samples still may."""
    described = []
    for label in labels:
        suspects = []
        if in_cohort := all(map(cohort.has_column, call_columns(label))):
            found = get.discordant_models(
                cohort.data, label, batch_key=cohort.batch_key, tumor_label=cohort.tumor_label
            )
            suspects = cohort.positions(found.index).tolist()
        described.append({"label": label, "columns": call_columns(label), "inCohort": in_cohort, "suspects": suspects})
    return described
