"""Carry labels from tumors to models, or from models to tumors."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from oncoalign._core.alignment import classifier
from oncoalign._core.arrays.blocks import join
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Flavor, check_flavor
from oncoalign._data.similarities import row_blocks
from oncoalign._data.storable import text_index
from oncoalign._data.store import claim, store
from oncoalign._data.trust import failure, is_broad, own_checks, studies_of
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._vocabulary.labels import warn_if_few_meet

#: The voters among tumors, as in the paper, and among the far fewer models.
VOTERS = {"models": 25, "tumors": 5}


@documented
def classify(
    data: Data,
    label: str,
    *,
    key: str = keys.SIMILARITY,
    flavor: Flavor = None,
    to: Literal["models", "tumors"] = "models",
    k: int | None = None,
    key_added: str | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Give each model the label of the tumors that it resembles. A model's own label is never read.

    By default a model gets the label whose √n most similar tumors, of n, score highest on average. The published
    method takes the commonest label among the 25 most similar tumors. Unlabelled tumors are left out, and one label
    is enough.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column to carry over, such as `"lineage"`.
    %(key)s
    %(flavor)s
    to
        `"tumors"` goes the other way: it carries the models' labels to the tumors. The models' calls stay as they are.
    k
        The number of voters in the published method. By default 25 tumors, or 5 models.
    key_added
        What the columns' names begin with. By default the label.
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obs["<label>_pred"]`
        The call. It is missing on a side that was never called, and for a sample that has no similarity.
    `obs["<label>_confidence"]`
        The chance that the call agrees with a correct annotation, calibrated for lineages of cell lines on the default
        similarity. In the published method, the share of the votes.
    `obs["<label>_unmatched"]`
        Whether the sample resembles none of the labelled ones, so that its call is only the least bad. If the
        alignment fails one of its own checks, every sample is unmatched, with a confidence of 0.

    Examples
    --------
    %(classified_example)s
    >>> list(mdata.obs.filter(like="lineage_"))
    ['lineage_pred', 'lineage_confidence', 'lineage_unmatched']
    """
    check_flavor(flavor)
    check_choice("to", to, VOTERS)
    check_count("k", k)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    name = label if key_added is None else key_added
    names = [column(name) for column in (keys.pred, keys.confidence, keys.unmatched)]
    step = claim(cohort, names[0] + keys.OF_TUMORS * (to == "tumors"), classify, locals(), obs=names)
    k = k or VOTERS[to]
    givers, takers = (cohort.tumors, cohort.models) if to == "models" else (cohort.models, cohort.tumors)
    labels = cohort.labels(label)[givers]
    warn_if_few_meet(label, cohort.labels(label), cohort.is_tumor)

    blocks = row_blocks(cohort, key, of_models=to == "models")
    studies = studies_of(cohort, key)
    scored, centre, spread = _survey(blocks(), on_scale=studies is not None and is_broad(studies))
    trusted = studies is None or not failure(list(own_checks(studies)))
    voters = np.flatnonzero(labels.notna() & scored)
    if not len(voters):
        side = "tumor" if to == "models" else "model"
        raise InputError(
            f"No {side} with a similarity has a label in column {label!r}. Label some.", "Or check {}.", "to"
        )
    classes, class_names = pd.factorize(labels.iloc[voters], sort=True)

    parts, scale = [], classifier.Scale(centre, spread, is_absolute=studies is not None)
    for block in blocks():
        scores = block.take(voters, axis=1)
        calls = classifier.call(scores, classes, scale, k=k, by_vote=flavor == "celligner").trusting(trusted)
        parts.append((*calls, ~np.isnan(scores).all(axis=1)))
    *columns, called = join(parts)
    obs = call_columns(name, classifier.Calls(*(column[called] for column in columns)), class_names, takers[called])
    for column in filter(cohort.has_column, names):
        is_ours = any(writer.startswith(names[0]) for writer in cohort.steps.writers("obs", column))
        if is_ours and len(kept := cohort.column(column, check=False)[givers].dropna()):
            obs[column] = pd.concat([kept.astype(object), obs[column].astype(object)])
    params = {"label": label, "key": key, "flavor": flavor, "to": to, "k": k}
    store(cohort, step, params=params, needs=cohort.steps.writers("obsp", key), obs=obs)
    return cohort.result


def _survey(blocks: Iterable[np.ndarray], *, on_scale: bool) -> tuple[np.ndarray, float, float]:
    """Return which columns have a score, and the scores' mean and spread unless they are on the default scale."""
    scored, moments = np.array(False), np.zeros(3)
    for block in blocks:
        present = ~np.isnan(block)
        scored = scored | present.any(axis=0)
        if not on_scale:
            values = block[present].astype(np.float64)
            moments += np.array([len(values), values.sum(), values @ values])
    if not moments[0]:
        return scored, 0.0, classifier.TYPICAL_SPREAD
    _, mean, square = moments / moments[0]
    return scored, float(mean), float(np.sqrt(max(square - mean**2, 0))) or 1.0


def call_columns(label: str, calls: classifier.Calls, classes: pd.Index, samples: pd.Index) -> dict[str, pd.Series]:
    """Turn calls into `obs` columns."""
    return {
        keys.pred(label): pd.Series(pd.Categorical.from_codes(calls.classes, text_index(classes)), index=samples),
        keys.confidence(label): pd.Series(calls.confidence, index=samples),
        keys.unmatched(label): pd.Series(calls.unmatched, index=samples),
    }
