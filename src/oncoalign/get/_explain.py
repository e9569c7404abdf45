"""The genes and pathways in which a model agrees with, and departs from, a selection of tumors."""

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.choice.contrasts import contrasts
from oncoalign._core.stats.anova import summarize
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, Selection
from oncoalign._data.gene_sets import GeneSets, membership
from oncoalign._utils.checks import check_count
from oncoalign._utils.compiled import provide_cache
from oncoalign._utils.docstrings import documented
from oncoalign.get._choice import check_model
from oncoalign.io import read_gene_sets

#: How many standard deviations make a gene's agreement, and its departure, worth naming.
NOTABLE_AGREEMENT, NOTABLE_DEPARTURE = 1.0, 2.0
SIGNIFICANCE = 0.05


def _contrasts(cohort: Cohort, model: str, tumors: Selection | None, modality: str, layer: str | None) -> pd.DataFrame:
    """Compare the model and the tumors with all other samples, and with each other, gene by gene."""
    check_model(cohort, model)
    adata = cohort.modality(modality)
    rows = Rows(cohort.sides(adata, layer)[0].matrix)
    is_model, selected = adata.obs_names == model, adata.obs_names.isin(cohort.select_tumors(tumors))
    if not is_model.any() or not selected.any():
        lacking = "the selected tumors have" if is_model.any() else f"{model!r} has"
        raise ValueError(f"There is nothing to compare: {lacking} no {modality!r} data. Choose other samples.")
    others = ~(is_model | selected)
    if others.sum() < 2:
        raise ValueError("An explanation needs other samples to compare with. Give the whole cohort, not a subset.")
    value = rows.subset(is_model).dense()[0]
    own, rest = summarize(rows.subset(selected)), summarize(rows.subset(others))
    measured = np.isfinite(value + own.mean + rest.mean)
    if not (varies := measured & (rest.variance > 0)).any():
        raise ValueError(f"No feature of {modality!r} both varies and is measured in all samples. Fill its gaps first.")
    table = {"model": value, "tumors": own.mean, "others": rest.mean, **contrasts(value, own, rest, varies)}
    return pd.DataFrame(table, index=adata.var_names.rename("gene"))[measured]


def _shared(table: pd.DataFrame) -> pd.Series:
    """Return the smaller of the two scores where they point the same way, and 0 elsewhere."""
    scores = table[["model_score", "tumor_score"]]
    return scores.min(axis=1).clip(lower=0) + scores.max(axis=1).clip(upper=0)


def _with_status(table: pd.DataFrame, agrees: pd.Series, departs: pd.Series) -> pd.DataFrame:
    """Name each row's status, the stronger one if both hold, and sort by status and then by strength."""
    agreement, departure = table["agreement"].abs(), table["departure"].abs()
    codes = np.select([agrees & ~(departs & (departure > agreement)), departs], [0, 1], 2)
    status = pd.Categorical.from_codes(codes, ["agrees", "departs", "neutral"])
    return table.assign(status=status).iloc[np.lexsort((-np.where(codes == 0, agreement, departure), codes))]


@documented
def explain_genes(
    data: Data,
    model: str,
    tumors: Selection | None = None,
    *,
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
        The model's name.
    %(tumors)s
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
    table = _contrasts(Cohort(data, batch_key, tumor_label), model, tumors, modality, layer)
    table.insert(5, "agreement", _shared(table))
    agrees, departs = table["agreement"].abs() >= NOTABLE_AGREEMENT, table["departure"].abs() >= NOTABLE_DEPARTURE
    return _with_status(table, agrees, departs)


@documented
def explain_pathways(
    data: Data,
    model: str,
    tumors: Selection | None = None,
    *,
    gene_sets: GeneSets,
    min_genes: int = 5,
    layer: str | None = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List the pathways in which a model agrees with, and departs from, a selection of tumors.

    Activities are the t values of decoupler's univariate linear model on the gene scores of
    :func:`oncoalign.get.explain_genes`. Its p-values treat genes as independent: use them to sort, not to prove.

    Parameters
    ----------
    %(data)s
    model
        The model's name.
    %(tumors)s
    gene_sets
        A table with `source`, `target` and perhaps `weight`, a mapping of names to genes, or the path of a GMT file.
    min_genes
        Sets with fewer measured genes are left out.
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
    """
    provide_cache()
    import decoupler as dc

    check_count("min_genes", min_genes)
    genes = _contrasts(Cohort(data, batch_key, tumor_label), model, tumors, modality, layer)
    net = read_gene_sets(gene_sets)
    if membership(net, genes.index)[1].sum(axis=1).max() < min_genes:
        raise ValueError(f"No gene set has {min_genes} measured genes. Lower `min_genes`, or use larger sets.")
    scores = genes[["model_score", "tumor_score", "departure"]].T
    table, q_values = (part.T.rename_axis("pathway") for part in dc.mt.ulm(scores, net, tmin=min_genes, empty=False))
    table.insert(2, "agreement", _shared(table))
    agreement_q = q_values[["model_score", "tumor_score"]].max(axis=1).where(table["agreement"] != 0, 1)
    table.insert(3, "agreement_q_value", agreement_q)
    table["departure_q_value"] = q_values["departure"]
    return _with_status(table, agreement_q < SIGNIFICANCE, q_values["departure"] < SIGNIFICANCE)
