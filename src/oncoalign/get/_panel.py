"""A few models that together cover a selection of tumors."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.choice.ranking import among_best, fill_gaps, greedy_panel
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, Selection
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.verdict_limits import FAIR
from oncoalign._vocabulary import headers
from oncoalign.get._choice import Choice, annotation
from oncoalign.get._cohort import comparable


class Panel(NamedTuple):
    """The chosen `models` with the coverage curve, and the `tumors` with the model that stands in for each."""

    models: pd.DataFrame
    tumors: pd.DataFrame


@documented
def panel(
    data: Data,
    tumors: Selection | None = None,
    *,
    k: int = 5,
    key: str = keys.SIMILARITY,
    patient: str | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Panel:
    """Pick the `k` models that together cover a selection of tumors best.

    A model covers a tumor if it is among that tumor's best 5% of models (at least three), and is a good or fair match
    for that tumor alone. Where there are no verdicts, the first is enough. Each pick covers the most tumors that
    are still uncovered; among equals, it most raises the tumors' similarity to their best model in the panel.

    Parameters
    ----------
    %(data)s
    %(tumors)s
    k
        The number of models.
    %(key)s
    patient
        The `obs` column that names each model's donor. The panel holds at most one model from each. By default
        `"patient"`, `"patient_id"` or `"PatientID"`, where the data has one.
    %(kinds)s

    Returns
    -------
    A pair of tables, which are also its attributes.

    `models`
        The picks in order: `step`, `n_new` tumors covered, the `coverage` so far as a share of the tumors, the tumors'
        mean `similarity` to their best pick so far, and the models' annotation.
    `tumors`
        Each tumor, the uncovered first: whether it is `covered`, and its best `model` in the panel (of those that
        cover it, if any) with their `similarity`.

    Examples
    --------
    %(compared_example)s
    >>> models, tumors = oa.get.panel(mdata, tumors={"lineage": "sim_01"}, k=2)
    >>> sorted(models["subtype"])
    ['sim_01a', 'sim_01b']
    """
    check_count("k", k)
    cohort = comparable(data, batch_key, tumor_label)
    choice = Choice(cohort, key)
    selected = choice.select(tumors)
    usable = np.flatnonzero(~np.isnan(choice.scores[selected]).all(axis=0))
    stored, names = choice.scores[selected].take(usable, axis=1), choice.models[usable]
    scores, covers = fill_gaps(stored), among_best(stored)
    covers &= ~(choice.judge.of_each(stored, selected) > FAIR)
    picks = greedy_panel(scores, covers, _families(cohort, patient, names), k)

    scores, covers, names = scores[:, picks], covers[:, picks], names[picks]
    n_covered = np.logical_or.accumulate(covers, axis=1).sum(axis=0)
    models = {
        "step": range(1, len(picks) + 1),
        "n_new": np.diff(n_covered, prepend=0),
        "coverage": n_covered / len(scores),
        "similarity": np.maximum.accumulate(scores, axis=1).mean(axis=0, dtype=np.float64),
    }
    covered = np.asarray(covers.any(axis=1))
    best = np.where(covers | ~covered[:, None], scores, -np.inf).argmax(axis=1)
    index = choice.tumors[selected].rename("tumor")
    similarity = stored[np.arange(len(best)), np.array(picks)[best]]
    served = pd.DataFrame({"covered": covered, "model": names[best], "similarity": similarity}, index=index)
    return Panel(
        pd.DataFrame(models, index=names).join(annotation(cohort, names)),
        served.join(annotation(cohort, index).drop(columns=cohort.batch_key)).sort_values(["covered", "similarity"]),
    )


def _families(cohort: Cohort, patient: str | None, models: pd.Index) -> np.ndarray:
    """Give the models of one donor the same number, and a model of unknown donor a number of its own."""
    column = patient or cohort.find_column(headers.PATIENT)
    alone = -1 - np.arange(len(models))
    if column is None:
        return alone
    codes = pd.factorize(cohort.labels(column).loc[models])[0]
    return np.where(codes < 0, alone, codes)
