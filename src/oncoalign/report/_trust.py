"""Say in plain words, from measured figures, whether the alignment can be trusted."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign import metrics
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort

Grade = Literal["pass", "caution", "fail", "unknown"]

#: For each figure, the value from which it passes and the value below which it fails. They are conventions.
MATCH_AUC, AGREEMENT_OVER_CHANCE, MIXING = (0.75, 0.6), (0.35, 0.15), (0.15, 0.05)
#: Above these, confidences and rankings call for caution.
CALIBRATION_ERROR, PURITY_BIAS = 0.15, 0.3
FEWEST_LABELLED_MODELS, FEWEST_MODELS = 10, 50
#: The checks that rank all models for each tumor use an even spread of about this many tumors.
MOST_TUMORS = 2500

MATCH_QUESTION, CALLS_QUESTION = "Do tumors find the right models?", "Are the models called correctly?"
HEADLINES: dict[Grade, str] = {
    "pass": "The alignment passes its checks.",
    "caution": "Use this alignment with care.",
    "fail": "Do not trust this alignment.",
    "unknown": "This alignment could not be checked against known labels.",
}


class Check(NamedTuple):
    """One question, and its measured answer."""

    question: str
    grade: Grade
    answer: str


class Trust(NamedTuple):
    """The overall grade, the sentence that says it, and the checks that it follows from."""

    grade: Grade
    headline: str
    checks: list[Check]


def _grade(value: float, limits: tuple[float, float]) -> Grade:
    return "pass" if value >= limits[0] else "caution" if value >= limits[1] else "fail"


def _match(data: AnnData, label: str, key: str) -> Check:
    auc = metrics.match_auc(data, label, key=key)
    answer = f"A tumor ranks a model of its own {label} above another model {auc:.0%} of the time; chance is 50%."
    return Check(MATCH_QUESTION, _grade(auc, MATCH_AUC), answer)


def _calls(data: AnnData, label: str, n_labels: int) -> Iterator[Check]:
    found, chance = metrics.agreement(data, label), 1 / n_labels
    # The mean over labels is not flattered by calling every model as the commonest one.
    balanced = found["overall"] if np.isnan(found["per_label"]) else found["per_label"]
    yield Check(
        CALLS_QUESTION,
        _grade((balanced - chance) / (1 - chance), AGREEMENT_OVER_CHANCE),
        f"{found['overall']:.0%} of {found['n_models']:,.0f} models get their own {label}, and {balanced:.0%} in the "
        f"average {label}; chance is {chance:.0%}.",
    )
    if keys.confidence(label) in data.obs:
        error = metrics.calibration_error(data, label)
        yield Check(
            "Does a call's confidence mean what it says?",
            "pass" if error <= CALIBRATION_ERROR else "caution",
            f"It lies {100 * error:.0f} percentage points from the share of calls that are right, on average.",
        )


def _purity(data: AnnData, label: str, key: str) -> Iterator[Check]:
    try:
        bias = metrics.purity_bias(data, label, key=key)
    except (TypeError, ValueError):  # purity is not known for enough tumors
        return
    if not np.isnan(bias):
        yield Check(
            "Is the match free of tumor purity?",
            "pass" if bias <= PURITY_BIAS else "caution",
            f"Purity and the match to models of the same {label} correlate at {bias:.2f}; 0 is ideal.",
        )


def _mixing(cohort: Cohort, comparable: np.ndarray) -> Iterator[Check]:
    """Measure the mixing of the `comparable` models, if there are enough: the others do right to stay apart."""
    data, enough = cohort.data, comparable.sum() >= FEWEST_LABELLED_MODELS
    kept = cohort.is_tumor | comparable if enough else slice(None)
    # Without stored components `mixing` would run a PCA of all genes, for a figure that the grade does not need.
    spaces = {keys.X_UNALIGNED: data.obsm[keys.X_ALIGNED], **data.obsm}
    table = metrics.mixing(AnnData(obs=data.obs, obsm=spaces, uns=data.uns)[kept])
    # One kind that stays apart, such as cultured fibroblasts, does not condemn the alignment of the others.
    limits = MIXING if enough and (table["after"] < MIXING[1]).all() else (MIXING[0], 0)
    for kind, row in table.iterrows():
        before = f", and was {row['before']:.2f} before alignment" if keys.X_UNALIGNED in data.obsm else ""
        who = "Of those with a label that tumors have too, the" if enough else "Their"
        answer = f"{who} mixing is {row['after']:.2f}{before}; 0 is apart and 1 is fully mixed."
        yield Check(f"Do {kind} samples lie among the tumors?", _grade(row["after"], limits), answer)


def _against_labels(cohort: Cohort, label: str) -> Iterator[Check]:
    data, labels = cohort.data, cohort.labels(label)
    of_tumors, of_models = labels[cohort.is_tumor].dropna(), labels[~cohort.is_tumor].dropna()
    key = next((key for key in (keys.SIMILARITY, keys.PATHWAY_SIMILARITY) if key in data.obsp), None)
    few = _fewer_tumors(cohort, label)
    if key and of_models.nunique() > 1:
        yield _match(few, label, key)
    called = cohort.has_column(keys.pred(label)) and cohort.labels(keys.pred(label))[cohort.models].notna().any()
    if called and of_tumors.nunique() > 1:
        yield from _calls(data, label, of_tumors.nunique())
    if key:
        yield from _purity(few, label, key)


def _fewer_tumors(cohort: Cohort, label: str) -> AnnData:
    tumors = cohort.data.obs.loc[cohort.is_tumor, label].dropna()
    stride = -(-len(tumors) // MOST_TUMORS)
    kept = tumors.index[tumors.groupby(tumors).cumcount() % stride == 0]  # no label is lost
    return cohort.data[~cohort.is_tumor | cohort.names.isin(kept)]


def _cohort(cohort: Cohort, label: str | None) -> Iterator[Check]:
    question = "Is the cohort broad enough?"
    if label and cohort.labels(label)[cohort.is_tumor].nunique() == 1:
        answer = f"All tumors have one {label}, so models of another may have been drawn onto them."
        yield Check(question, "caution", answer)
    if (n := len(cohort.models)) < FEWEST_MODELS:
        yield Check(question, "caution", f"With only {n} models, each is more easily drawn to the wrong tumors.")


def trust(data: AnnData, label: str | None) -> Trust:
    """Run the checks that the data allows. The worst decides, and without one against labels none can pass."""
    cohort = Cohort(data)
    labels = cohort.labels(label) if label else pd.Series(np.nan, index=cohort.names)
    comparable = ~cohort.is_tumor & labels.isin(labels[cohort.is_tumor].dropna()).to_numpy()
    checks = list(_against_labels(cohort, label)) if label and comparable.sum() >= FEWEST_LABELLED_MODELS else []
    if not {MATCH_QUESTION, CALLS_QUESTION} & {check.question for check in checks}:
        answer = (
            f"Not measured. It takes a similarity, two labels or more, and {FEWEST_LABELLED_MODELS} models with a "
            "label that tumors have too."
        )
        checks.insert(0, Check(MATCH_QUESTION, "unknown", answer))
    if keys.X_ALIGNED in data.obsm:
        checks += _mixing(cohort, comparable)
    checks += _cohort(cohort, label)
    worst_first: tuple[Grade, ...] = ("fail", "unknown", "caution", "pass")
    grade = min((check.grade for check in checks), key=worst_first.index)
    return Trust(grade, HEADLINES[grade], checks)
