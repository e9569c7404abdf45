"""What the tables for choosing models share: a similarity, the aligned space, and the samples' annotation."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.choice.ranking import bootstrap_ranks, fill_gaps, mean_scores
from oncoalign._data.cohort import Cohort, Selection
from oncoalign._data.similarities import from_obsp
from oncoalign._data.trust import Judge
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.verdict_limits import FAIR, GOOD
from oncoalign._vocabulary import headers

VERDICTS = ("good", "fair", "poor")
#: Columns that help to recognise a sample, shown where the data has them.
ANNOTATION = ("lineage", "subtype")
#: The mean of fewer tumors is too noisy to stand for a rival group.
SMALLEST_RIVAL = 3


def annotation(cohort: Cohort, names: pd.Index) -> pd.DataFrame:
    """Return the kind, lineage and subtype of the named samples, as far as they are known."""
    wanted = dict.fromkeys((cohort.batch_key, *ANNOTATION, cohort.find_column(headers.USUAL_NAME)))
    columns = [name for name in wanted if name and cohort.has_column(name)]
    return pd.DataFrame({name: cohort.column(name).loc[names] for name in columns}, index=names)


def check_model(cohort: Cohort, model: str) -> None:
    """Refuse anything but the name of one model."""
    if not isinstance(model, str) or model not in cohort.models:
        raise ValueError(f"`model` must be the name of one model, such as {some(cohort.models, 3)}, not {model!r}.")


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
    """One similarity, read once, from which models are ranked for any number of tumor selections."""

    def __init__(self, cohort: Cohort, key: str) -> None:
        self.cohort, self.key = cohort, key
        table = from_obsp(cohort, key)
        self.scores, self.tumors, self.models = table.to_numpy(), table.index, table.columns.rename("model")
        self.scored = ~np.isnan(np.fmax.reduce(self.scores, axis=1))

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
        return self.judge.model_error(self.scores)

    def select(self, tumors: Selection | None) -> np.ndarray:
        """Return a mask, over all tumors, of the selected ones that have a score."""
        selected = self.tumors.isin(self.cohort.select_tumors(tumors))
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
        block = self.scores[selected]
        means, counts = fill_gaps(block).mean(axis=0, dtype=np.float64), (~np.isnan(block)).sum(axis=0)
        table = pd.DataFrame({"similarity": np.where(counts, means, np.nan), "n_tumors": counts}, index=self.models)
        table = table.sort_values(["similarity", "n_tumors"], ascending=False, kind="stable")
        table.insert(0, "rank", pd.Series(range(1, len(table) + 1), table.index, "Int64").where(table["n_tumors"] > 0))
        return table

    def verdicts(self, means: pd.Series, selected: np.ndarray) -> pd.DataFrame:
        """Return the relative distances that follow from the models' mean similarities, and the verdicts."""
        distance = pd.Series(self.judge.of_group(means.to_numpy(), selected), means.index)
        return pd.DataFrame({"distance": distance, "verdict": graded(distance)})

    def groups(self, groupby: str) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each value of a column, in order, with a mask of its tumors that have a score."""
        codes, names = pd.factorize(self.cohort.labels(groupby)[self.cohort.is_tumor].where(self.scored), sort=True)
        return ((name, codes == code) for code, name in enumerate(names))

    def group_means(self, tumors: np.ndarray, groupby: str | None) -> GroupMeans:
        """Average the scores of the masked tumors in each group. Those with no label are one more group."""
        labels = self.cohort.labels(groupby)[self.cohort.is_tumor] if groupby else pd.Series(None, self.tumors, object)
        codes, names = pd.factorize(labels[tumors], use_na_sentinel=False)
        return GroupMeans(names, np.bincount(codes), mean_scores(self.scores, tumors, codes))

    @cached_property
    def _model_annotation(self) -> pd.DataFrame:
        return annotation(self.cohort, self.models)

    def ranking(self, selected: np.ndarray, rivals: GroupMeans, n_boot: int, seed: int) -> pd.DataFrame:
        """Return the whole table of :func:`oncoalign.get.rank_models`."""
        table = self.rank(selected)
        ranks = table["rank"].dropna()
        by_name = np.flatnonzero(selected)[np.argsort(self.tumors[selected])]  # so that their order cannot matter
        block = fill_gaps(self.scores[by_name]).take(self.models.get_indexer(ranks.index), axis=1)
        low, high = bootstrap_ranks(block, self.model_error, n_boot, seed)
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
