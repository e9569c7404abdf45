"""Rank models for tumors, and tumors for a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Data
from oncoalign._data.model_names import find_model
from oncoalign._data.selection import Selection
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign.get._choice import Choice, annotation, best_models, graded
from oncoalign.get._cohort import comparable
from oncoalign.get._drivers import Carried

#: Two rankings disagree on a model whose places in them lie more than this share of the list apart.
DISAGREEMENT = 0.2


@documented
def rank_models(
    data: Data,
    tumors: Selection | None = None,
    *,
    models: Selection | None = None,
    drivers: bool | str | Sequence[str] = False,
    key: str = keys.SIMILARITY,
    groupby: str | None = None,
    n_boot: int = 200,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Rank the models as stand-ins for a selection of tumors, and say whether any is good.

    Rank and verdict both follow the mean similarity to the tumors. A model is good if it is about two thirds as
    similar to them as they are to each other, so even the first can be poor. See :doc:`/verdicts`.

    Parameters
    ----------
    %(data)s
    %(tumors)s
    %(models)s
    drivers
        `True` shows which models carry the driver events of a tenth or more of the tumors; see
        :func:`oncoalign.get.driver_events`. A list of genes shows the events of these, however rare.
    %(key)s
    groupby
        The `obs` column that divides the other tumors into groups, for the specificity. By default, and for
        `"study"`, that is `"lineage"`, or `"subtype"` if all tumors are of one lineage. Where nothing divides them,
        they are the one group `"other"`.
    n_boot
        The number of resamples of the tumors.
    %(seed)s
    %(kinds)s

    Returns
    -------
    One row for each model, best first. Models with no score for these tumors come last, with no rank.

    `rank`, `rank_low`, `rank_high`
        The rank, and the range that it would keep 95% of the time with other such tumors, and with the models grown
        and measured in another laboratory.
    `similarity`, `n_tumors`
        The mean similarity, in which a missing pair counts as that tumor's lowest score, and the number of pairs.
    `specificity`, `rival`
        That mean, less the mean for the group of other tumors that the model resembles most, and that group's name.
    `distance`, `verdict`
        The similarity that these tumors ask of a model, over the one that it has: `"good"` up to 1.1, `"fair"` up to
        1.25, else `"poor"`. Both are missing where the data cannot support a verdict, and a warning says why.
    `name`, `kind`, `lineage`, `subtype`
        The model's usual name and annotation, where the data has them.
    `carries`, `lacks`
        With `drivers`, the events that the model has and has not. One that was not measured is in neither.

    Examples
    --------
    %(compared_example)s
    >>> best = oa.get.rank_models(mdata, tumors={"subtype": "sim_01a"}).iloc[0]
    >>> best["subtype"], best["verdict"]
    ('sim_01a', 'good')
    """
    check_count("n_boot", n_boot)
    cohort = comparable(data, batch_key, tumor_label)
    choice = Choice(cohort, key, models)
    selected = choice.select(tumors)
    ranking = choice.ranking(selected, choice.rivals(selected, groupby), n_boot, seed)
    return Carried(choice, drivers).added_to(ranking, selected)


@documented
def model_gaps(
    data: Data,
    groupby: str = "lineage",
    *,
    models: Selection | None = None,
    key: str = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Find the groups of tumors that lack a good model, by the verdicts of :func:`oncoalign.get.rank_models`.

    Parameters
    ----------
    %(data)s
    groupby
        The `obs` column that groups the tumors.
    %(models)s
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each group, the worst served first: `gap` (no model is good), `n_tumors`, `n_good` and `n_fair`; then
    the first `model` of the group's ranking, with its usual `name`, `rank`, `similarity`, `distance` and `verdict`.
    Without verdicts, `gap` and the counts are missing. Groups in which no tumor has a score are left out.

    Examples
    --------
    %(compared_example)s
    >>> oa.get.model_gaps(mdata, "lineage").index[0]  # the lineage that has no cell lines
    'sim_07'
    """
    cohort = comparable(data, batch_key, tumor_label)
    choice = Choice(cohort, key, models)
    rows = {name: {"n_tumors": selected.sum(), **choice.best(selected)} for name, selected in choice.groups(groupby)}
    if not rows:
        raise InputError(f"No tumor with a score in {key!r} has a value in column {groupby!r}.", "Name another column.")
    gaps = best_models(cohort, rows, ["n_tumors"])
    return gaps.rename_axis(groupby).sort_values(["distance", "similarity"], ascending=[False, True])


@documented
def nearest_tumors(
    data: Data,
    model: str,
    *,
    k: int = 25,
    key: str = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List the tumors that a model resembles most.

    Parameters
    ----------
    %(data)s
    model
        The model's name, usual name or id, in any spelling.
    k
        The number of tumors.
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each tumor, nearest first: `rank`, `similarity`, and its `lineage` and `subtype` where known.

    Examples
    --------
    %(compared_example)s
    >>> len(oa.get.nearest_tumors(mdata, "SIM-M002", k=10))
    10
    """
    check_count("k", k)
    cohort = comparable(data, batch_key, tumor_label)
    choice = Choice(cohort, key, [find_model(cohort, model)])
    column = np.concatenate([block[:, 0] for _, block in choice.scores.blocks(choice.scored, choice.columns)])
    scores = pd.Series(column, choice.tumors[choice.scored]).dropna().nlargest(k).rename_axis("tumor")
    if scores.empty:
        raise InputError(f"{key!r} has no score for {model!r}.", "It may lack a modality; name another with {}.", "key")
    table = pd.DataFrame({"rank": range(1, len(scores) + 1), "similarity": scores})
    return table.join(annotation(cohort, scores.index).drop(columns=cohort.batch_key))


@documented
def consensus_ranking(
    data: Data,
    tumors: Selection | None = None,
    *,
    models: Selection | None = None,
    keys: Sequence[str] = (keys.SIMILARITY, keys.PATHWAY_SIMILARITY),
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Rank the models by several similarities together, and show where these disagree.

    Ranks are combined, not scores, so the similarities need not share a scale.

    Parameters
    ----------
    %(data)s
    %(tumors)s
    %(models)s
    keys
        Two or more similarities in `obsp`. By default that of the alignment and the multi-omic one.
    %(kinds)s

    Returns
    -------
    One row for each model, best first. Models that some similarity does not score come last, with no `rank`.

    `rank`, `mean_percentile`
        The joint rank, by the mean of the model's places in the lists, from 0 (first) to 1 (last).
    `rank_<key>`
        The rank under each similarity, as in :func:`oncoalign.get.rank_models`.
    `disagreement`, `favored_by`
        The gap between its best and worst place, and, where that is over 0.2, the similarity that places it best.
    `distance`, `verdict`
        From the first similarity that gives verdicts, but never better than in the row above. The models'
        annotation follows.

    Examples
    --------
    %(compared_example)s
    >>> oa.tl.rival_similarity(mdata, "combat")
    >>> ranking = oa.get.consensus_ranking(mdata, {"subtype": "sim_01a"}, keys=["similarity", "combat"])
    >>> ranking["subtype"].iloc[0]
    'sim_01a'
    """
    if isinstance(keys, str) or len(set(keys)) < 2:
        raise ValueError("`keys` must name two similarities or more. For one, use `oa.get.rank_models`.")
    cohort = comparable(data, batch_key, tumor_label)
    by_key, judged = {}, list[pd.DataFrame]()
    for key in keys:
        choice = Choice(cohort, key, models)
        ranked = choice.rank(selected := choice.select(tumors))
        by_key[key] = ranked["rank"].reindex(choice.models)
        if not judged or judged[-1]["verdict"].isna().all():
            judged.append(choice.verdicts(ranked["similarity"], selected))
    ranks = pd.DataFrame(by_key)
    places = (ranks.astype(float) - 1) / (ranks.count() - 1).clip(lower=1)
    complete = places.notna().all(axis=1)
    gap = (places.max(axis=1) - places.min(axis=1)).where(complete)
    table = ranks.add_prefix("rank_").assign(
        disagreement=gap, favored_by=places.fillna(np.inf).idxmin(axis=1).where(gap > DISAGREEMENT)
    )
    table.insert(0, "mean_percentile", places.mean(axis=1))
    table.insert(0, "rank", table["mean_percentile"].where(complete).rank(method="first").astype("Int64"))
    table = table.join([judged[-1], annotation(cohort, table.index)]).sort_values(["rank", "mean_percentile"])
    return table.assign(distance=table["distance"].cummax(), verdict=graded(table["distance"].cummax()))


@documented
def rank_groups(
    data: Data,
    groupby: str = "lineage",
    *,
    models: Selection | None = None,
    drivers: bool | str | Sequence[str] = False,
    key: str = keys.SIMILARITY,
    min_tumors: int = 1,
    n_boot: int = 200,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Rank the models for each group of tumors, much faster than a loop over :func:`oncoalign.get.rank_models`.

    Parameters
    ----------
    %(data)s
    groupby
        The `obs` column that groups the tumors.
    %(models)s
    drivers
        As in :func:`oncoalign.get.rank_models`, for each group.
    %(key)s
    min_tumors
        Leave out the groups in which fewer tumors have a score.
    n_boot
        The number of resamples of each group's tumors.
    %(seed)s
    %(kinds)s

    Returns
    -------
    One row for each group and model. Its `.loc[group]` is `rank_models(data, {groupby: group}, groupby=groupby)`.
    The first level of the index is named as `groupby`, or, where the models have that column too, `tumor_lineage`
    and the like.

    Examples
    --------
    %(compared_example)s
    >>> oa.get.rank_groups(mdata, "subtype").loc["sim_01a"].iloc[0]["subtype"]
    'sim_01a'
    """
    check_count("min_tumors", min_tumors)
    check_count("n_boot", n_boot)
    choice = Choice(comparable(data, batch_key, tumor_label), key, models)
    # Where the groups are each other's rivals, one pass averages them all.
    everyone = choice.group_means(choice.scored, groupby) if choice.rival_column(groupby) == groupby else None
    carried = Carried(choice, drivers)
    tables = {}
    for name, selected in choice.groups(groupby):
        if selected.sum() >= min_tumors:
            if everyone is None:
                rivals = choice.rivals(selected, groupby)
            else:
                rivals = everyone.among(np.asarray(everyone.names != name))
            tables[name] = carried.added_to(choice.ranking(selected, rivals, n_boot, seed), selected)
    if not tables:
        raise InputError(
            f"No value of column {groupby!r} has {min_tumors} or more tumors with a score in {key!r}.",
            "Name another column, or lower `min_tumors`.",
        )
    table = pd.concat(tables)
    return table.rename_axis([f"tumor_{groupby}" if groupby in (*table, "model") else groupby, "model"])
