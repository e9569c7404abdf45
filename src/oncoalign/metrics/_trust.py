"""Say in plain words, from measured figures, whether the alignment can be trusted."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.similarities import from_obsp
from oncoalign._data.store import claim, store
from oncoalign._data.trust import Check, Grade, failure, own_checks
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger
from oncoalign.metrics import _alignment as scores

#: For each figure, the value from which it passes and the value below which it fails. They are conventions.
MATCH_AUC, AGREEMENT_OVER_CHANCE, MIXING = (0.75, 0.6), (0.35, 0.15), (0.05, 0)
#: Above these, confidences and rankings call for caution.
CALIBRATION_ERROR, PURITY_BIAS = 0.15, 0.3
FEWEST_LABELLED_MODELS = 10
#: The checks that rank all models for each tumor use an even spread of about this many tumors.
MOST_TUMORS = 2500

MATCH_QUESTION, CALLS_QUESTION = "Do tumors find the right models?", "Are the models called correctly?"


@documented
def trust(
    data: Data,
    label: str | None = "lineage",
    *,
    key: str = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Check whether an alignment can be trusted, with and without labels.

    The checks that need no labels also run within :func:`oncoalign.tl.align`. The others compare the similarity and
    the calls with the models' own annotation, as far as those are there. The result is kept in `uns["trust"]`, and
    while it holds a failed check, the alignment gives no verdicts. See :doc:`/verdicts`.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column to check against. With `None`, or without that column, only the other checks run.
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each check: its `question`, its `grade` (`"pass"`, `"caution"`, `"fail"` or `"unknown"`), and an
    `answer` with the measured figure and its limit.

    Examples
    --------
    %(classified_example)s
    >>> "fail" in set(oa.metrics.trust(mdata, "lineage")["grade"])
    False
    """
    cohort = Cohort(data, batch_key, tumor_label)
    step, alignment = claim(cohort, keys.TRUST, trust, locals()), cohort.alignment_of(key)
    cohort.require_both()
    labels = cohort.labels(label) if label and cohort.has_column(label) else pd.Series(np.nan, cohort.names)
    comparable = ~cohort.is_tumor & labels.isin(labels[cohort.is_tumor].dropna()).to_numpy()
    checks = list(_against_labels(cohort, label, key)) if label and comparable.sum() >= FEWEST_LABELLED_MODELS else []
    if not {MATCH_QUESTION, CALLS_QUESTION} & {check.question for check in checks}:
        answer = (
            f"Not measured. It takes a similarity, two labels or more, and {FEWEST_LABELLED_MODELS} models with a "
            "label that tumors have too."
        )
        checks.insert(0, Check(MATCH_QUESTION, "unknown", answer))
    if alignment in data.uns and "studies" in (fit := cohort.uns(alignment)):
        checks += own_checks(fit["studies"])
    if keys.embedding(alignment) in data.obsm:
        checks += _mixing(cohort, cohort.obsm(keys.embedding(alignment)), comparable)
    if failed := failure(checks):
        logger.warning(failed)
    table = pd.DataFrame(checks)
    params, needs = {"label": label, "key": key, "alignment": alignment}, cohort.steps.writers("obsp", key)
    store(cohort, step, params=params, needs=needs, info={"checks": table})
    return table


def _graded(question: str, value: float, limits: tuple[float, float], answer: str) -> Check:
    grade: Grade = "pass" if value >= limits[0] else "caution" if value >= limits[1] else "fail"
    return Check(question, grade, answer)


def _against_labels(cohort: Cohort, label: str, key: str) -> Iterator[Check]:
    labels, similarity = cohort.labels(label), None
    of_tumors = labels[cohort.is_tumor].dropna()
    if key in cohort.data.obsp:
        stride = -(-len(of_tumors) // MOST_TUMORS)  # within each label, so that none is lost
        similarity = from_obsp(cohort, key).loc[of_tumors.index[of_tumors.groupby(of_tumors).cumcount() % stride == 0]]
    if similarity is not None and labels[~cohort.is_tumor].nunique() > 1:
        auc = scores.match_auc_of(similarity, labels)
        answer = (
            f"A tumor ranks a model of its own {label} above another model {auc:.0%} of the time; chance is 50%. "
            f"From {MATCH_AUC[0]:.0%} passes, and under {MATCH_AUC[1]:.0%} fails."
        )
        yield _graded(MATCH_QUESTION, auc, MATCH_AUC, answer)
    called = cohort.has_column(keys.pred(label)) and cohort.labels(keys.pred(label))[cohort.models].notna().any()
    if called and of_tumors.nunique() > 1:
        yield from _calls(cohort, label, 1 / of_tumors.nunique())
    if similarity is not None:
        with suppress(TypeError, ValueError):  # purity is not known for enough tumors
            if not np.isnan(bias := scores.purity_bias_of(similarity, labels, cohort.column("purity"))):
                answer = (
                    f"Purity and the match to models of the same {label} correlate at {bias:.2f}. "
                    f"0 is ideal, and up to {PURITY_BIAS} passes."
                )
                yield Check("Is the match free of tumor purity?", "pass" if bias <= PURITY_BIAS else "caution", answer)


def _calls(cohort: Cohort, label: str, chance: float) -> Iterator[Check]:
    kinds: dict[str, Any] = {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    found = scores.agreement(cohort.data, label, **kinds)
    # The mean over labels is not flattered by calling every model as the commonest one.
    balanced = found["overall"] if np.isnan(found["per_label"]) else found["per_label"]
    passes, fails = (chance + limit * (1 - chance) for limit in AGREEMENT_OVER_CHANCE)
    answer = (
        f"{found['overall']:.0%} of {found['n_models']:,.0f} models get their own {label}, and {balanced:.0%} in the "
        f"average {label}; chance is {chance:.0%}. From {passes:.0%} passes, and under {fails:.0%} fails."
    )
    if uncounted := len(cohort.models) - int(found["n_models"]):
        answer += f" The other {uncounted:,} have no {label}, or one that no tumor has, so they cannot be called right."
    yield _graded(CALLS_QUESTION, balanced, (passes, fails), answer)
    if cohort.has_column(keys.confidence(label)):
        error = scores.calibration_error(cohort.data, label, **kinds)
        answer = (
            f"It lies {100 * error:.0f} percentage points from the share of calls that are right, on average. "
            f"Up to {100 * CALIBRATION_ERROR:.0f} passes."
        )
        question = "Does a call's confidence mean what it says?"
        yield Check(question, "pass" if error <= CALIBRATION_ERROR else "caution", answer)


def _mixing(cohort: Cohort, points: pd.DataFrame, comparable: np.ndarray) -> Iterator[Check]:
    """Measure the mixing of the `comparable` models, if there are enough: the others do right to stay apart."""
    enough = comparable.sum() >= FEWEST_LABELLED_MODELS
    kept = points.index.isin(cohort.names[cohort.is_tumor | comparable]) | (not enough)
    for kind, value in scores.mixing_of(cohort, points[kept], 25).items():
        who = "Of those with a label that tumors have too, the" if enough else "Their"
        answer = f"{who} mixing is {value:.2f}. 0 is apart, 1 is fully mixed, and from {MIXING[0]} passes."
        yield _graded(f"Do {kind} samples lie among the tumors?", value, MIXING, answer)
