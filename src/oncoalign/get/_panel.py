"""A few models that together cover a selection of tumors."""

from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.choice.ranking import among_best, greedy_panel
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.selection import Selection
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger
from oncoalign._utils.verdict_limits import FAIR
from oncoalign._vocabulary import headers
from oncoalign.get._choice import Choice, annotation, graded, name_column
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
    models: Selection | None = None,
    k: int = 5,
    key: str = keys.SIMILARITY,
    patient: str | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Panel:
    """Pick up to `k` models that together cover a selection of tumors.

    A model covers a tumor if it is among that tumor's best 5% of models (at least three), and is a good or fair match
    for that tumor alone. Where there are no verdicts, the first is enough. Each pick covers the most tumors that are
    still uncovered. The panel ends when no model would add 2% of the tumors and at least three (one, among ten tumors
    or fewer), so it may be shorter than `k`, or empty.

    Parameters
    ----------
    %(data)s
    %(tumors)s
    %(models)s
    k
        The most models.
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
        mean `similarity` to their best pick so far, the pick's `distance` and `verdict`, and its annotation. The
        distance is that for the whole selection, or the median for the single tumors that it adds if that is lower.
    `tumors`
        Each tumor, the uncovered first: whether it is `covered`, and its best `model` in the panel (of those that
        cover it, if any) with that model's usual `name` and their `similarity`.

    Examples
    --------
    %(compared_example)s
    >>> models, tumors = oa.get.panel(mdata, tumors={"lineage": "sim_01"}, k=2)
    >>> sorted(models["subtype"])
    ['sim_01a', 'sim_01b']
    """
    check_count("k", k)
    cohort = comparable(data, batch_key, tumor_label)
    choice = Choice(cohort, key, models)
    selected = choice.select(tumors)
    covers = _covers(choice, selected)

    def means(part: np.ndarray) -> np.ndarray:
        mask = selected.copy()
        mask[selected] = part
        return choice.scores.means(mask)[0, choice.columns]

    added = dict(islice(greedy_panel(covers, _families(cohort, patient, choice.models), means), k))
    if not added:
        logger.warning("The panel is empty: no model is a good or fair match for enough of these tumors.")
    picks = np.array(list(added), dtype=int)
    stored = np.vstack([block for _, block in choice.scores.blocks(selected, choice.columns[picks])])
    scores = np.where(np.isnan(stored), choice.scores.floor[selected, None], stored)
    n_new = np.array([new.sum() for new in added.values()], dtype=int)
    # A few tumors that were picked for being near a model would flatter it as a group, so each is judged alone.
    each = choice.judge.of_each(stored, selected)
    typical = [np.median(each[new, step]) for step, new in enumerate(added.values())]
    overall = choice.judge.of_group(scores.mean(axis=0, dtype=np.float64), selected)
    table = pd.DataFrame(
        {
            "step": range(1, len(picks) + 1),
            "n_new": n_new,
            "coverage": n_new.cumsum() / len(scores),
            "similarity": np.maximum.accumulate(scores, axis=1).mean(axis=0, dtype=np.float64),
            "distance": np.minimum(overall, typical),
        },
        index=choice.models[picks],
    )
    table = table.assign(verdict=graded(table["distance"])).join(annotation(cohort, table.index))
    return Panel(table, _served(cohort, choice.tumors[selected], table.index, stored, covers[:, picks].toarray()))


def _covers(choice: Choice, selected: np.ndarray) -> sparse.csr_array:
    """Mark the candidates that cover each of the masked tumors."""
    blocks = choice.scores.blocks(selected, choice.columns)
    parts = (among_best(block) & ~(choice.judge.of_each(block, rows) > FAIR) for rows, block in blocks)
    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def _served(cohort: Cohort, tumors: pd.Index, picks: pd.Index, scores: np.ndarray, covers: np.ndarray) -> pd.DataFrame:
    """Give each tumor the nearest of the picks that cover it, or of all picks if none does."""
    covered = np.asarray(covers.any(axis=1))
    table = pd.DataFrame({"covered": covered, "model": None, "similarity": np.nan}, index=tumors.rename("tumor"))
    if len(picks):
        best = np.where((covers | ~covered[:, None]) & ~np.isnan(scores), scores, -np.inf).argmax(axis=1)
        table = table.assign(model=picks[best], similarity=scores[np.arange(len(best)), best])
    for name, column in name_column(cohort, cohort.models).items():
        table.insert(2, name, table["model"].map(column))
    known = annotation(cohort, table.index).drop(columns=["name", cohort.batch_key], errors="ignore")
    return table.join(known).sort_values(["covered", "similarity"])


def _families(cohort: Cohort, patient: str | None, models: pd.Index) -> np.ndarray:
    """Give the models of one donor the same number, and a model of unknown donor a number of its own."""
    column = patient or cohort.find_column(headers.PATIENT)
    alone = -1 - np.arange(len(models))
    if column is None:
        return alone
    codes = pd.factorize(cohort.labels(column).loc[models])[0]
    return np.where(codes < 0, alone, codes)
