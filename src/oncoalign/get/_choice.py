"""What the tables for choosing models share: a similarity, the aligned space, and the samples' annotation."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign import _keys
from oncoalign._cohort import Cohort, Selection
from oncoalign._core.likeness import FAIR, GOOD, Likeness
from oncoalign._core.ranking import fill_gaps
from oncoalign._log import logger, some
from oncoalign._pairs import from_obsp

VERDICTS = ("good", "fair", "poor")
#: Columns that help to recognise a sample, shown where the data has them.
ANNOTATION = ("lineage", "subtype")
#: The mean of fewer tumors is too noisy to stand for a rival group.
SMALLEST_RIVAL = 3


def annotation(cohort: Cohort, names: pd.Index) -> pd.DataFrame:
    """Return the kind, lineage and subtype of the named samples, as far as they are known."""
    columns = [name for name in dict.fromkeys((cohort.batch_key, *ANNOTATION)) if cohort.has_column(name)]
    return pd.DataFrame({name: cohort.column(name).loc[names] for name in columns}, index=names)


def check_model(cohort: Cohort, model: str) -> None:
    """Refuse anything but the name of one model."""
    if not isinstance(model, str) or model not in cohort.models:
        raise ValueError(f"`model` must be the name of one model, such as {some(cohort.models, 3)}, not {model!r}.")


def verdicts(distance: pd.Series) -> pd.Series:
    """Turn relative distances into ordered verdicts."""
    return pd.cut(distance, [-np.inf, GOOD, FAIR, np.inf], labels=VERDICTS)


class Choice:
    """One similarity, read once, from which models are ranked for any number of tumor selections."""

    def __init__(self, cohort: Cohort, key: str) -> None:
        self.cohort, self.key = cohort, key
        table = from_obsp(cohort, key)
        self.scores, self.tumors, self.models = table.to_numpy(), table.index, table.columns.rename("model")
        self.scored = ~np.isnan(np.fmax.reduce(self.scores, axis=1))

    @cached_property
    def likeness(self) -> Likeness | None:
        """The samples in the aligned space, if there is one that holds at least two of these tumors."""
        if _keys.X_ALIGNED not in self.cohort.data.obsm:
            logger.warning("Without the aligned space, no match can be judged good or poor. Run `oa.tl.align(data)`.")
            return None
        points = np.asarray(self.cohort.data.obsm[_keys.X_ALIGNED], dtype=np.float64)
        tumors, models = points[self.cohort.is_tumor], points[~self.cohort.is_tumor]
        return Likeness(tumors, models) if np.isfinite(tumors[:, 0]).sum() > 1 else None

    def select(self, tumors: Selection | None) -> np.ndarray:
        """Return a mask, over all tumors, of the selected ones that have a score."""
        selected = self.tumors.isin(self.cohort.select_tumors(tumors))
        if not (selected & self.scored).any():
            raise ValueError(
                f"obsp[{self.key!r}] has no score for the selected tumors ({some(self.tumors[selected], 3)}). "
                "They may lack the modality that it needs; select others, or use another `key`."
            )
        if (unscored := selected & ~self.scored).any():
            logger.warning("Left out tumors with no score in obsp[%r]: %s.", self.key, some(self.tumors[unscored]))
        return selected & self.scored

    def rank(self, selected: np.ndarray) -> pd.DataFrame:
        """Return each model's rank, mean similarity and number of scored tumors, best first."""
        block = self.scores[selected]
        means, counts = fill_gaps(block).mean(axis=0, dtype=np.float64), (~np.isnan(block)).sum(axis=0)
        table = pd.DataFrame({"similarity": np.where(counts, means, np.nan), "n_tumors": counts}, index=self.models)
        table = table.sort_values(["similarity", "n_tumors"], ascending=False, kind="stable")
        table.insert(0, "rank", pd.Series(range(1, len(table) + 1), table.index, "Int64").where(table["n_tumors"] > 0))
        return table

    def judge(self, selected: np.ndarray) -> pd.DataFrame:
        """Return each model's relative distance to the tumors, and the verdict that follows."""
        distance = pd.Series(np.nan if self.likeness is None else self.likeness.to_group(selected), self.models)
        return pd.DataFrame({"distance": distance, "verdict": verdicts(distance)})

    def rivals(self, selected: np.ndarray, groupby: str | None) -> pd.DataFrame:
        """Return the group of unselected tumors that each model resembles most, and its mean similarity to them."""
        labels = self.cohort.labels(groupby)[self.cohort.is_tumor] if groupby else pd.Series(None, self.tumors, object)
        others = np.flatnonzero(self.scored & ~selected)
        if not len(others):
            return pd.DataFrame({"rival": None, "similarity": np.nan}, index=self.models)
        codes, names = pd.factorize(labels.iloc[others].fillna("other"))
        sizes = np.bincount(codes)
        weights = (1 / sizes[codes]).astype(self.scores.dtype)
        averaging = sparse.csr_array((weights, (codes, others)), shape=(len(names), len(self.tumors)))
        means = averaging @ self.scores
        if np.isnan(means).any():
            means = averaging[:, others] @ fill_gaps(self.scores[others])
        means[sizes < min(SMALLEST_RIVAL, int(sizes.max()))] = -np.inf
        return pd.DataFrame({"rival": names[means.argmax(axis=0)], "similarity": means.max(axis=0)}, self.models)
