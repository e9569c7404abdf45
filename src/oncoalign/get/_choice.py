"""What the tables for choosing models share: a similarity, the aligned space, and the samples' annotation."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.choice.ranking import bootstrap_ranks
from oncoalign._data.cohort import Cohort
from oncoalign._data.keys import STUDY
from oncoalign._data.model_names import usual_names
from oncoalign._data.selection import Selection, select_models, select_tumors
from oncoalign._data.similarities import read_scores
from oncoalign._data.trust import Judge
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.memo import once
from oncoalign._utils.verdict_limits import FAIR, GOOD

VERDICTS = ("good", "fair", "poor")
#: Columns that help to recognise a sample, shown where the data has them.
ANNOTATION = ("lineage", "subtype")
#: The mean of fewer tumors is too noisy to stand for a rival group.
SMALLEST_RIVAL = 3


def name_column(cohort: Cohort, samples: pd.Index) -> pd.DataFrame:
    """Return the samples' usual names as the column `name`, or no column if no sample of their side has another."""
    names = usual_names(cohort)
    side = names[np.isin(cohort.is_tumor, cohort.is_tumor[cohort.names.isin(samples)])]
    table = names.reindex(samples).to_frame()
    return table if (side != side.index).any() else table.drop(columns="name")


def annotation(cohort: Cohort, names: pd.Index) -> pd.DataFrame:
    """Return the usual name, kind, lineage and subtype of the named samples, as far as they are known."""
    columns = [name for name in (cohort.batch_key, *ANNOTATION) if cohort.has_column(name)]
    return name_column(cohort, names).assign(**{name: cohort.column(name).loc[names] for name in columns})


def graded(distance: pd.Series) -> pd.Series:
    """Turn relative distances into ordered verdicts."""
    return pd.cut(distance, [-np.inf, GOOD, FAIR, np.inf], labels=VERDICTS)


class GroupMeans(NamedTuple):
    """Groups of tumors, and each one's mean similarity to every model."""

    names: pd.Index
    sizes: np.ndarray
    means: np.ndarray

    def among(self, kept: np.ndarray) -> "GroupMeans":
        """Keep the masked groups."""
        return GroupMeans(self.names[kept], self.sizes[kept], self.means[kept])

    def closest(self, models: pd.Index) -> pd.DataFrame:
        """Return the group that each model resembles most, and its mean similarity to that group."""
        if not len(self.names):
            return pd.DataFrame({"rival": None, "similarity": np.nan}, index=models)
        names, _, means = self.among(self.sizes >= min(SMALLEST_RIVAL, int(self.sizes.max())))
        rivals = names.fillna("other")[means.argmax(axis=0)]
        return pd.DataFrame({"rival": rivals, "similarity": means.max(axis=0)}, index=models)


class Choice:
    """One similarity, read once, from which the candidate models are ranked for any number of tumor selections."""

    def __init__(self, cohort: Cohort, key: str, models: Selection | None = None) -> None:
        self.cohort, self.key, self.scores = cohort, key, read_scores(cohort, key)
        self.tumors, self.scored = cohort.tumors, self.scores.scored
        self.models = select_models(cohort, models).rename("model")
        self.columns = cohort.models.get_indexer(self.models)

    @cached_property
    def judge(self) -> Judge:
        """What gives the verdicts. If there can be none, the reason is logged once."""
        judge = Judge(self.cohort, self.key)
        if judge.refusal:
            logger.warning(judge.refusal)
        return judge

    @cached_property
    def model_error(self) -> float:
        """See :meth:`Judge.model_error`."""
        return self.judge.model_error(self.scores.values)

    def select(self, tumors: Selection | None) -> np.ndarray:
        """Return a mask, over all tumors, of the selected ones that have a score."""
        selected = self.tumors.isin(select_tumors(self.cohort, tumors))
        if not (selected & self.scored).any():
            raise InputError(
                f"The similarity {self.key!r} has no score for the selected tumors ({some(self.tumors[selected], 3)}).",
                "They may lack the modality that it needs; select others, or name another with {}.",
                "key",
            )
        if (unscored := selected & ~self.scored).any():
            logger.warning("Left out tumors with no score in %r: %s.", self.key, some(self.tumors[unscored]))
        return selected & self.scored

    def rank(self, selected: np.ndarray) -> pd.DataFrame:
        """Return each model's rank, mean similarity and number of scored tumors, best first."""
        means, counts = self.scores.means(selected)[0, self.columns], self.scores.counts(selected)[self.columns]
        table = pd.DataFrame({"similarity": np.where(counts, means, np.nan), "n_tumors": counts}, index=self.models)
        table = table.sort_values(["similarity", "n_tumors"], ascending=False, kind="stable")
        table.insert(0, "rank", pd.Series(range(1, len(table) + 1), table.index, "Int64").where(table["n_tumors"] > 0))
        return table

    def verdicts(self, means: pd.Series, selected: np.ndarray) -> pd.DataFrame:
        """Return the relative distances that follow from the models' mean similarities, and the verdicts."""
        distance = pd.Series(self.judge.of_group(means.to_numpy(), selected), means.index)
        return pd.DataFrame({"distance": distance, "verdict": graded(distance)})

    def best(self, selected: np.ndarray, among: pd.Index | None = None) -> dict[str, Any]:
        """Count the good and the fair models for some tumors, and describe the first of their ranking."""
        table = self.rank(selected).drop(columns="n_tumors").dropna(subset="rank")
        table = table.join(self.verdicts(table["similarity"], selected))
        table = table if among is None else table[table.index.isin(among)]
        counts = table["verdict"].value_counts()
        row = {} if self.judge.refusal else {"n_good": counts["good"], "n_fair": counts["fair"]}
        return row if table.empty else {**row, "model": table.index[0], **table.iloc[0]}

    def groups(self, groupby: str) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each value of a column, in order, with a mask of its tumors that have a score."""
        codes, names = pd.factorize(self.cohort.labels(groupby)[self.cohort.is_tumor].where(self.scored), sort=True)
        return ((name, codes == code) for code, name in enumerate(names))

    def group_means(self, tumors: np.ndarray, groupby: str | None) -> GroupMeans:
        """Average the scores of the masked tumors in each group. Those with no label are one more group."""
        labels = self.cohort.labels(groupby)[self.cohort.is_tumor] if groupby else pd.Series(None, self.tumors, object)
        codes, names = pd.factorize(labels[tumors], use_na_sentinel=False)
        return GroupMeans(names, np.bincount(codes), self.scores.means(tumors, codes)[:, self.columns])

    def rival_column(self, groupby: str | None) -> str | None:
        """Return the column that divides the tumors into rivals. A label that all tumors share makes no groups."""
        # A study of many cancers is no one rival: a model of any of them would look specific beside it.
        columns = [groupby] if groupby and groupby != STUDY else filter(self.cohort.has_column, ANNOTATION)
        dividing = (name for name in columns if self.cohort.labels(name)[self.tumors[self.scored]].nunique() > 1)
        return next(dividing, None)

    def rivals(self, selected: np.ndarray, groupby: str | None) -> GroupMeans:
        """Average the other tumors in their groups."""
        return self.group_means(self.scored & ~selected, self.rival_column(groupby))

    @cached_property
    def _model_annotation(self) -> pd.DataFrame:
        return annotation(self.cohort, self.models)

    def _interval(self, selected: np.ndarray, models: pd.Index, n_boot: int, seed: int) -> np.ndarray:
        rows = np.flatnonzero(selected)[np.argsort(self.tumors[selected])]  # by name, so that their order cannot matter
        columns, settings = self.cohort.models.get_indexer(models), (self.model_error, n_boot, seed)
        return once(
            self.cohort.data.obsp[self.key],
            (rows.tobytes(), columns.tobytes(), settings),
            lambda: bootstrap_ranks(self.scores.summing(rows, columns), (len(rows), len(columns)), *settings),
        )

    def ranking(self, selected: np.ndarray, rivals: GroupMeans, n_boot: int, seed: int) -> pd.DataFrame:
        """Return the whole table of :func:`oncoalign.get.rank_models`."""
        table = self.rank(selected)
        ranks = table["rank"].dropna()
        low, high = self._interval(selected, ranks.index, n_boot, seed) if len(ranks) else np.empty((2, 0))
        interval = pd.DataFrame({"rank_low": np.minimum(low, ranks), "rank_high": np.maximum(high, ranks)})
        rival = rivals.closest(self.models)
        parts = [
            table.pop("rank"),
            interval.astype("Int64"),
            table.assign(specificity=table["similarity"] - rival["similarity"], rival=rival.loc[ranks.index, "rival"]),
            self.verdicts(table["similarity"], selected),
            self._model_annotation,
        ]
        return pd.concat([part.reindex(table.index) for part in parts], axis=1)


def best_models(cohort: Cohort, rows: dict[str, dict[str, Any]], first: list[str]) -> pd.DataFrame:
    """Make a table of the results of :meth:`Choice.best`, with the counts named in `first` before them."""
    counts = [*first, "n_good", "n_fair"]
    table = pd.DataFrame(list(rows.values()), list(rows), [*counts, "model", "rank", "similarity", "distance"])
    table = table.astype(
        {"n_good": "Int64", "n_fair": "Int64", "rank": "Int64", "similarity": float, "distance": float}
    )
    for name, column in name_column(cohort, cohort.models).items():
        table.insert(len(counts) + 1, name, table["model"].map(column))
    table.insert(0, "gap", table["n_good"] == 0)
    return table.assign(verdict=graded(table["distance"]))
