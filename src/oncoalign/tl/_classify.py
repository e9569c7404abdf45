"""Carry labels from tumors to models, or from models to tumors."""

from collections.abc import Iterable
from functools import partial, reduce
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
from oncoalign._data.store import store
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError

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
        `"tumors"` goes the other way: it carries the models' labels to the tumors.
    k
        The number of voters. By default 25 tumors, or 5 models.
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obs["<label>_pred"]`
        The call. It is missing on the side that gave the labels, and for a sample that has no similarity.
    `obs["<label>_confidence"]`
        The chance that the call agrees with a correct annotation, calibrated for lineages of cell lines on the default
        similarity. In the published method, the share of the votes.
    `obs["<label>_unmatched"]`
        Whether the sample resembles none of the labelled ones, so that its call is only the least bad.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate()
    >>> oa.tl.align(mdata)
    >>> oa.tl.similarity(mdata)
    >>> oa.tl.classify(mdata, "lineage")
    >>> list(mdata.obs.filter(like="lineage_"))
    ['lineage_pred', 'lineage_confidence', 'lineage_unmatched']
    """
    check_flavor(flavor)
    check_choice("to", to, VOTERS)
    check_count("k", k)
    k = k or VOTERS[to]
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    givers, takers = (cohort.tumors, cohort.models) if to == "models" else (cohort.models, cohort.tumors)
    labels = cohort.labels(label)[givers]

    blocks = partial(row_blocks, cohort, key, of_models=to == "models")
    scored = reduce(np.logical_or, (~np.isnan(block).all(axis=0) for block in blocks()))
    voters = np.flatnonzero(labels.notna() & scored)
    if not len(voters):
        side = "tumor" if to == "models" else "model"
        raise InputError(
            f"No {side} with a similarity has a label in column {label!r}. Label some.", "Or check {}.", "to"
        )
    noise = cohort.data.uns.get(key, {}).get("noise", 0.0)
    centre, spread = (0.0, classifier.TYPICAL_SPREAD) if noise else _mean_and_spread(blocks())
    classes, names = pd.factorize(labels.iloc[voters], sort=True)

    parts = []
    for block in blocks():
        scores = (block.take(voters, axis=1) - centre) * (classifier.TYPICAL_SPREAD / spread)
        calls = classifier.call(scores, classes, k=k, by_vote=flavor == "celligner", noise=noise)
        parts.append((*calls, ~np.isnan(scores).all(axis=1)))
    *columns, called = join(parts)
    obs = call_columns(label, classifier.Calls(*(column[called] for column in columns)), names, takers[called])
    params = {"label": label, "key": key, "flavor": flavor, "to": to, "k": k}
    store(cohort, keys.pred(label), params=params, needs=[key], obs=obs)
    return cohort.result


def _mean_and_spread(blocks: Iterable[np.ndarray]) -> tuple[float, float]:
    moments = np.zeros(3)
    for block in blocks:
        values = block[~np.isnan(block)].astype(np.float64)
        moments += np.array([len(values), values.sum(), values @ values])
    _, mean, square = moments / moments[0]
    return float(mean), float(np.sqrt(max(square - mean**2, 0))) or 1.0


def call_columns(label: str, calls: classifier.Calls, classes: pd.Index, samples: pd.Index) -> dict[str, pd.Series]:
    """Turn calls into `obs` columns."""
    return {
        keys.pred(label): pd.Series(pd.Categorical.from_codes(calls.classes, text_index(classes)), index=samples),
        keys.confidence(label): pd.Series(calls.confidence, index=samples),
        keys.unmatched(label): pd.Series(calls.unmatched, index=samples),
    }
