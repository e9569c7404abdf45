"""The genes and pathways in which a model agrees with, and departs from, a selection of tumors."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.choice.contrasts import contrasts, own_difference, without
from oncoalign._core.stats.anova import summarize
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.gene_sets import GeneSets, linear_activities
from oncoalign._data.model_names import find_model
from oncoalign._data.selection import Selection, select_tumors
from oncoalign._data.trust import has_space
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign.io import read_gene_sets

#: How many standard deviations make a gene's agreement, and its departure, worth naming.
NOTABLE_AGREEMENT, NOTABLE_DEPARTURE = 1.0, 2.0
SIGNIFICANCE = 0.05

Models: TypeAlias = str | Mapping[str, Sequence[str]]
Columns: TypeAlias = dict[str, np.ndarray]
STATUSES = ("agrees", "departs", "neutral")
#: The pairs whose pathways are scored in one product.
PAIRS_AT_A_TIME = 200


def _contrasts(
    cohort: Cohort, model: Models, tumors: Selection | None, groupby: str | None, modality: str, layer: str | None
) -> tuple[pd.Index, Iterator[tuple[tuple[str, str], Columns]]]:
    """Return the measured genes, and for each group and model how both compare with each other and all others."""
    if isinstance(model, Mapping) != (groupby is not None) or (groupby and tumors is not None):
        raise ValueError("Give one `model` and `tumors`, or else `groupby` and a mapping of its groups to models.")
    adata = cohort.modality(modality)
    rows = Rows(cohort.sides(adata, layer)[0].matrix)
    everyone = summarize(rows)
    measured, varies = np.isfinite(everyone.mean), everyone.variance > 0
    if not varies.any():
        raise ValueError(f"No feature of {modality!r} both varies and is measured in all samples. Fill its gaps first.")
    labels = cohort.labels(groupby)[cohort.is_tumor] if groupby else None

    def pairs() -> Iterator[tuple[tuple[str, str], Columns]]:
        for group, models in model.items() if isinstance(model, Mapping) else [("", [model])]:
            selected = adata.obs_names.isin(select_tumors(cohort, tumors if labels is None else labels == group))
            if not selected.any():
                raise ValueError(f"There is nothing to compare: the selected tumors have no {modality!r} data.")
            if len(rows) - selected.sum() < 3:
                raise ValueError("An explanation needs other samples to compare with. Give the whole cohort.")
            own = summarize(rows.subset(selected))
            for name in (names := [find_model(cohort, text) for text in models]):
                if name not in adata.obs_names:
                    raise ValueError(f"There is nothing to compare: {name!r} has no {modality!r} data. Choose another.")
            wanted = adata.obs_names.isin(names)
            for name, value in zip(adata.obs_names[wanted], rows.subset(wanted).dense(), strict=True):
                rest = without(everyone, own, value)
                columns = {"model": value, "tumors": own.mean, "others": rest.mean}
                columns |= contrasts(value, own, rest, varies)
                yield (group, name), {key: values[measured] for key, values in columns.items()}

    return adata.var_names[measured].rename("gene"), pairs()


def _shared(columns: Columns) -> np.ndarray:
    """Return the smaller of the two scores where they point the same way, and 0 elsewhere."""
    scores = columns["model_score"], columns["tumor_score"]
    return np.minimum(*scores).clip(min=0) + np.maximum(*scores).clip(max=0)


def _with_status(columns: Columns, agrees: np.ndarray, departs: np.ndarray, top: int | None) -> Columns:
    """Give each row its status, the stronger one if both hold, and sort by status and then by strength."""
    agreement, departure = np.abs(columns["agreement"]), np.abs(columns["departure"])
    codes = np.select([agrees & ~(departs & (departure > agreement)), departs], [0, 1], 2)
    strength = np.where(codes == 0, agreement, departure)
    by_status = (np.flatnonzero(codes == code) for code in range(2 if top else 3))
    order = np.concatenate([rows[np.argsort(-strength[rows], kind="stable")[:top]] for rows in by_status])
    return {"row": order, **{key: values[order] for key, values in columns.items()}, "status": codes[order]}


def _table(found: Mapping[tuple[str, str], Columns], names: pd.Index, groupby: str | None) -> pd.DataFrame:
    if not found:
        raise ValueError("`model` names no model. Map at least one group to a list of models.")
    parts = list(found.values())
    columns = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    index = names[columns.pop("row")]
    if groupby:
        pairs = np.repeat(np.array(list(found), dtype=object), [len(part["row"]) for part in parts], axis=0)
        index = pd.MultiIndex.from_arrays([*pairs.T, index], names=["group", "explained", names.name])
    return pd.DataFrame(columns | {"status": pd.Categorical.from_codes(columns["status"], STATUSES)}, index=index)


@documented
def explain_genes(
    data: Data,
    model: Models,
    tumors: Selection | None = None,
    *,
    groupby: str | None = None,
    top: int | None = None,
    layer: str | None = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List the genes in which a model agrees with, and departs from, a selection of tumors.

    A gene agrees when it sets both the model and the tumors apart from all other samples, in the same direction.

    Parameters
    ----------
    %(data)s
    model
        The model's name. With `groupby`, a mapping of groups to the models to explain for each.
    %(tumors)s
    groupby
        The `obs` column that holds those groups of tumors. This is much faster than a loop, and puts the group and the
        model in front of the index.
    top
        Keep only this many that agree, and as many that depart.
    layer
        The values to compare. The aligned ones show what is peculiar to this model; `None` takes `.X`, in which the
        differences between all models and all tumors show too.
    %(modality)s
    %(kinds)s

    Returns
    -------
    One row for each gene: those that agree, those that depart, then the rest, each strongest first.

    `model`, `tumors`, `others`
        The model's value, the tumors' mean, and the mean of all other samples.
    `model_score`, `tumor_score`, `agreement`
        How far each lies from the other samples, in their standard deviations, and the part that both share.
    `departure`
        The model less the tumors, in the tumors' standard deviations.
    `status`
        `"agrees"` from an agreement of ±1, `"departs"` from a departure of ±2 (the larger if both), or `"neutral"`.

    Examples
    --------
    %(aligned_example)s
    >>> genes = oa.get.explain_genes(mdata, "SIM-M001", tumors={"lineage": "sim_01"})
    >>> list(genes["status"].unique())
    ['agrees', 'departs', 'neutral']
    """
    if top is not None:
        check_count("top", top)
    genes, pairs = _contrasts(Cohort(data, batch_key, tumor_label), model, tumors, groupby, modality, layer)
    found = {}
    for pair, columns in pairs:
        columns |= {"agreement": _shared(columns), "departure": columns.pop("departure")}
        agrees = np.abs(columns["agreement"]) >= NOTABLE_AGREEMENT
        found[pair] = _with_status(columns, agrees, np.abs(columns["departure"]) >= NOTABLE_DEPARTURE, top)
    return _table(found, genes, groupby)


@documented
def explain_pathways(
    data: Data,
    model: Models,
    tumors: Selection | None = None,
    *,
    gene_sets: GeneSets,
    min_genes: int = 5,
    groupby: str | None = None,
    top: int | None = None,
    layer: str | None = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List the pathways in which a model agrees with, and departs from, a selection of tumors.

    Activities are the t values of decoupler's univariate linear model on the gene scores of
    :func:`oncoalign.get.explain_genes`. Its p-values treat genes as independent: use them to sort, not to prove.

    The departure is fitted to the model's plain difference from the tumors. Normal cells widen the tumors' spread in
    the very genes of a mesenchymal or an immune program, so standard deviations would hide it. And where the model
    lacks a gene that the alignment puts down to normal cells, that counts less.

    Parameters
    ----------
    %(data)s
    model
        The model's name, or a mapping as in :func:`oncoalign.get.explain_genes`.
    %(tumors)s
    gene_sets
        A table with `source`, `target` and perhaps `weight`, a mapping of names to genes, or the path of a GMT file.
    min_genes
        Sets with fewer measured genes are left out.
    groupby, top
        As in :func:`oncoalign.get.explain_genes`.
    layer
        The values to compare; `None` takes `.X`.
    %(modality)s
    %(kinds)s

    Returns
    -------
    One row for each pathway: those that agree, those that depart, then the rest, each strongest first.

    `model_score`, `tumor_score`, `agreement`, `agreement_q_value`
        The activity in each against all other samples, the part that both share, and the larger adjusted p-value.
    `departure`, `departure_q_value`
        The activity in the model against the tumors, and its adjusted p-value.
    `status`
        `"agrees"` or `"departs"` where that p-value is under 0.05 (the stronger if both), or `"neutral"`.

    Examples
    --------
    %(aligned_example)s
    >>> gene_sets = mdata.uns["simulated"]["gene_sets"]
    >>> table = oa.get.explain_pathways(mdata, "SIM-M002", {"subtype": "sim_01a"}, gene_sets=gene_sets)
    >>> bool(table.index.isin(gene_sets["source"]).all())
    True
    """
    check_count("min_genes", min_genes)
    check_count("top", top)
    cohort = Cohort(data, batch_key, tumor_label)
    genes, pairs = _contrasts(cohort, model, tumors, groupby, modality, layer)
    net, weights = read_gene_sets(gene_sets), pd.Series(1.0, genes)
    if has_space(fit := cohort.data.uns.get(layer, {})):
        weights.update(pd.Series(fit["space"]["gene_weights"], np.asarray(fit["genes"])[fit["chosen"]]))
    found, pathways, parts = {}, pd.Index([]), ("model_score", "tumor_score", "departure")
    while batch := dict(islice(pairs, PAIRS_AT_A_TIME)):
        for each in batch.values():
            each["departure"] = own_difference(each["model"] - each["tumors"], weights.to_numpy())
        scores = pd.DataFrame(np.array([each[part] for each in batch.values() for part in parts]), columns=genes)
        results = linear_activities(scores.rename(index=str), net, min_genes)
        pathways = results[0].columns.rename("pathway")
        by_pair = (result.to_numpy().reshape(len(batch), len(parts), -1) for result in results)
        for pair, activities, q_values in zip(batch, *by_pair, strict=True):
            columns = {"model_score": activities[0], "tumor_score": activities[1]}
            columns["agreement"] = _shared(columns)
            columns["agreement_q_value"] = agreement_q = np.where(columns["agreement"], q_values[:2].max(axis=0), 1)
            columns |= {"departure": activities[2], "departure_q_value": q_values[2]}
            found[pair] = _with_status(columns, agreement_q < SIGNIFICANCE, q_values[2] < SIGNIFICANCE, top)
    return _table(found, pathways, groupby)
