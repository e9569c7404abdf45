"""What an alignment's own figures say of it, and whether a similarity can bear verdicts."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.alignment.breadth import BROAD
from oncoalign._core.alignment.classifier import TYPICAL_SPREAD
from oncoalign._core.choice.verdict import relative_distances
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._utils.errors import InputError
from oncoalign._utils.verdict_limits import MODEL_ERROR

Grade = Literal["pass", "caution", "fail", "unknown"]

#: Unrelated tables agree at 0 in their levels, and at 1 in how genes vary together.
LEAST_LEVEL_AGREEMENT, LEAST_COVARIATION = 0.1, 1.4
#: The groups that one study must hold to show what cancers in general look like. Models need more, since beside them
#: a tumor's normal cells look like one more group.
BROAD_TUMORS, BROAD_MODELS = BROAD, 1.5 * BROAD


class Check(NamedTuple):
    """One question, and its measured answer."""

    question: str
    grade: Grade
    answer: str


def has_space(fit: Mapping[str, Any]) -> bool:
    """Say whether a stored alignment is the default one, whose products are similarities on a known scale."""
    return "space" in fit


def _most_groups(studies: pd.DataFrame, *, tumors: bool) -> float:
    return float(studies.loc[studies["is_tumor"] == tumors, "n_groups"].max())


def is_broad(studies: pd.DataFrame) -> bool:
    """Say whether any study can serve as the background against which the others are placed."""
    return _most_groups(studies, tumors=True) >= BROAD_TUMORS or _most_groups(studies, tumors=False) >= BROAD_MODELS


def own_checks(studies: pd.DataFrame) -> Iterator[Check]:
    """Run the checks that need no labels, on an alignment's table of studies."""
    worst = studies.loc[studies["level_agreement"].idxmin()]
    answer = f"A sample of {worst['study']!r} correlates with the other side's at {worst['level_agreement']:.2f}"
    if passed := worst["level_agreement"] >= LEAST_LEVEL_AGREEMENT:
        answer += f" on average; under {LEAST_LEVEL_AGREEMENT} fails."
    else:
        answer += ". Its gene names may be out of step with the values, or its genes centred. Give measured values."
    yield Check("Are the same genes high in tumors and models?", "pass" if passed else "fail", answer)

    if studies["covariation"].notna().any():
        worst = studies.loc[studies["covariation"].idxmin()]
        answer = f"In {worst['study']!r} they do so {worst['covariation']:.1f} times as much as by chance"
        if passed := worst["covariation"] >= LEAST_COVARIATION:
            answer += f"; under {LEAST_COVARIATION} fails."
        else:
            answer += ". One table may be noise, or have its gene names out of step with the values. Check both."
        yield Check("Do the same genes vary together in both?", "pass" if passed else "fail", answer)

    groups = [_most_groups(studies, tumors=tumors) for tumors in (True, False)]
    answer = (
        f"The broadest study of tumors holds {groups[0]:.1f} distinct groups, and that of models {groups[1]:.1f}. "
        f"Verdicts need {BROAD_TUMORS:g} among tumors or {BROAD_MODELS:g} among models."
    )
    yield Check("Is any study broad enough to be the background?", "pass" if is_broad(studies) else "caution", answer)


def failure(checks: list[Check]) -> InputError | None:
    """Word the first check that failed, if one did."""
    failed = next((check for check in checks if check.grade == "fail"), None)
    cause = "The alignment fails a check, so it gives no verdicts."
    return failed and InputError(f"{cause} {failed.question} No. {failed.answer}")


def why_no_verdicts(studies: pd.DataFrame) -> InputError | None:
    """Say why an alignment of these studies cannot bear verdicts, if it cannot."""
    if (failed := failure(list(own_checks(studies)))) or is_broad(studies):
        return failed
    return InputError(
        "Models are ranked but get no verdicts: no study here spans enough kinds of cancer, so a difference between "
        "laboratories cannot be told from one between cancers.",
        "Place your samples on the atlas, or add a broad cohort of tumors as one more study, with {}.",
        "oa.pp.combine(tumor=[mine, tcga], ...)",
    )


def studies_of(cohort: Cohort, key: str) -> pd.DataFrame | None:
    """Return the studies of the alignment on whose scale a similarity is; none for any other similarity."""
    if not cohort.data.uns.get(key, {}).get("in_space"):
        return None
    return cohort.data.uns.get(cohort.alignment_of(key), {}).get("studies")


class Judge:
    """Gives the relative distances for one similarity. They are NaN if it bears no verdicts, and `refusal` says why."""

    def __init__(self, cohort: Cohort, key: str) -> None:
        alignment, studies = cohort.alignment_of(key), studies_of(cohort, key)
        self.refusal: InputError | None
        self.on_scale = studies is not None and is_broad(studies)
        if studies is None:
            cause = f"Models ranked by {key!r} get no verdicts, which hold only on the scale of today's default method."
            self.refusal = InputError(
                cause, "For verdicts, rank by the similarity that follows {}.", "oa.tl.align(data)"
            )
            return
        self.refusal = why_no_verdicts(studies)
        if cohort.params(keys.TRUST).get("alignment") == alignment and not cohort.steps.stale(keys.TRUST):
            checked = cohort.data.uns[keys.TRUST]["checks"]
            self.refusal = failure([Check(*row) for row in checked[list(Check._fields)].to_numpy()]) or self.refusal
        self.tumors = np.asarray(cohort.read("obsm", keys.embedding(alignment)), dtype=np.float64)[cohort.is_tumor]

    def model_error(self, scores: np.ndarray) -> float:
        """Return how much a model's mean similarity would differ if another laboratory grew and measured it."""
        return MODEL_ERROR * (TYPICAL_SPREAD if self.on_scale else float(np.nanstd(scores)))

    def of_group(self, means: np.ndarray, selected: np.ndarray) -> np.ndarray:
        """Judge the models' mean similarities to the masked tumors."""
        if self.refusal or not len(placed := self.tumors[selected & ~np.isnan(self.tumors[:, 0])]):
            return np.full(means.shape, np.nan)
        return relative_distances(means, placed.mean(axis=0))

    def of_each(self, scores: np.ndarray, selected: np.ndarray | slice) -> np.ndarray:
        """Judge the scores of each masked tumor on its own."""
        if self.refusal:
            return np.full(scores.shape, np.nan, dtype=np.float32)
        return relative_distances(scores, self.tumors[selected].astype(scores.dtype))
