"""How well an alignment, a similarity and the calls made from it fit the annotation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.neighbors import nearest
from oncoalign._core.linalg.pca import pca
from oncoalign._core.stats.ranks import mid_ranks
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented

#: A label with fewer models is left out of averages over labels.
FEWEST_MODELS = 3


@documented
def agreement(
    data: Data,
    label: str = "lineage",
    *,
    key: str | None = None,
    by_label: bool = False,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.Series | pd.DataFrame:
    """Measure the share of models that :func:`oncoalign.tl.classify` called as they are annotated.

    Only models whose label occurs among the tumors count, and a missing call is wrong. For the figure before the
    alignment, see :func:`oncoalign.metrics.compare_methods`.

    Parameters
    ----------
    %(data)s
    %(calls)s
    by_label
        Return one row for each label.
    %(kinds)s

    Returns
    -------
    A Series with `overall`, the share of all those models; `per_label`, the mean share over the labels that have three
    models or more; and `n_models`. With `by_label`, a table of each label's `agreement` and `n_models`.

    Examples
    --------
    %(classified_example)s
    >>> bool(oa.metrics.agreement(mdata, "lineage")["overall"] > 0.9)
    True
    """
    cohort = Cohort(data, batch_key, tumor_label)
    labels = cohort.labels(label)
    called = cohort.labels(keys.pred(key or label))
    if called[~cohort.is_tumor].isna().all() and called.notna().any():
        raise ValueError(f"Only tumors have calls for {label!r}. Run `{keys.made_by(keys.pred(label))}` first.")
    table = agreement_by_label(called, labels[cohort.is_tumor], labels[~cohort.is_tumor])
    return table.rename_axis(label) if by_label else summarize_agreement(table)


def agreement_by_label(called: pd.Series, tumor_labels: pd.Series, model_labels: pd.Series) -> pd.DataFrame:
    """Compare calls with the models' labels, for each label that the tumors have too."""
    truth = model_labels[model_labels.isin(tumor_labels.dropna())]
    if truth.empty:
        raise ValueError(
            "No model has a label that a tumor has too, so there is nothing to agree with. "
            "Annotate the models, and spell the labels alike on both sides."
        )
    return (called.reindex(truth.index) == truth).groupby(truth).agg(agreement="mean", n_models="size")


def summarize_agreement(table: pd.DataFrame) -> pd.Series:
    """Average the result of :func:`agreement_by_label` over models and over labels."""
    return pd.Series(
        {
            "overall": np.average(table["agreement"], weights=table["n_models"]),
            "per_label": table.loc[table["n_models"] >= FEWEST_MODELS, "agreement"].mean(),
            "n_models": table["n_models"].sum(),
        },
        name="agreement",
    )


@documented
def calibration_error(
    data: Data,
    label: str = "lineage",
    *,
    key: str | None = None,
    n_bins: int = 10,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> float:
    """Measure how far the confidence of the calls lies from the share of them that is right.

    This is the expected calibration error. Every annotated model with a call counts, also one whose label no tumor has.

    Parameters
    ----------
    %(data)s
    %(calls)s
    n_bins
        The number of equally wide bins of confidence.
    %(kinds)s

    Returns
    -------
    The gap between confidence and accuracy in each bin, averaged over the models. 0 is perfect.

    Examples
    --------
    %(classified_example)s
    >>> bool(oa.metrics.calibration_error(mdata) < 0.2)
    True
    """
    check_count("n_bins", n_bins)
    cohort = Cohort(data, batch_key, tumor_label)
    truth, called = cohort.labels(label), cohort.labels(keys.pred(key or label))
    confidence = cohort.column(keys.confidence(key or label)).astype(float)
    scored = ~cohort.is_tumor & truth.notna() & called.notna() & confidence.notna()
    if not scored.any():
        raise ValueError(f"No model has both a call and an annotation in column {label!r}. Annotate some models.")
    bins = np.minimum((confidence[scored] * n_bins).astype(int), n_bins - 1)
    excess = np.bincount(bins, weights=(confidence - (called == truth))[scored])
    return float(np.abs(excess).sum() / scored.sum())


def _by_label(scores: pd.DataFrame, labels: pd.Series) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """For each label on both sides, yield its tumors' scores and a mask of its models."""
    model_labels = labels[scores.columns].to_numpy()
    for name, block in scores.groupby(labels[scores.index]):
        if (own := model_labels == name).any():
            yield block, own


def _ranks(block: pd.DataFrame) -> np.ndarray:
    """Rank the models within each tumor, from 1 for the worst. Missing scores tie for the lowest ranks."""
    return mid_ranks(np.ascontiguousarray(block.to_numpy(na_value=-np.inf))).astype(np.float64, copy=False)


@documented
def purity_bias(
    data: Data,
    label: str = "lineage",
    *,
    purity: str = "purity",
    min_tumors: int = 40,
    key: str = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> float:
    """Measure how much a tumor's purity decides how well it matches the models of its own label.

    Within each label, this is the absolute Pearson correlation between purity and the mean similarity to those models.
    It is also taken on the models' ranks within each tumor, so that shifting a tumor's scores cannot hide a bias.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column that pairs tumors with models.
    purity
        The `obs` column of purities. An estimate from DNA is best, being independent of the similarity.
    min_tumors
        A label counts if it has this many tumors of known purity, and three models.
    %(key)s
    %(kinds)s

    Returns
    -------
    The mean over labels, on scores or on ranks, whichever is larger. 0 is no bias.

    Examples
    --------
    %(compared_example)s
    >>> bool(oa.metrics.purity_bias(mdata) < 0.3)
    True
    """
    check_count("min_tumors", min_tumors, 3)
    cohort = Cohort(data, batch_key, tumor_label)
    return purity_bias_of(from_obsp(cohort, key), cohort.labels(label), cohort.column(purity), min_tumors)


def purity_bias_of(scores: pd.DataFrame, labels: pd.Series, purity: pd.Series, min_tumors: int = 40) -> float:
    """Compute :func:`purity_bias` from tumors-by-models scores, and all samples' labels and purities."""
    if not pd.api.types.is_numeric_dtype(purity):
        raise TypeError(f"Column {purity.name!r} must hold numbers. Convert it with `pandas.to_numeric`.")
    biases = []
    for block, own in _by_label(scores, labels.where(purity.notna() | labels.index.isin(scores.columns))):
        if len(block) >= min_tumors and own.sum() >= FEWEST_MODELS:
            n_missing = block.isna().to_numpy().sum(axis=1, keepdims=True)
            own_scores = block.loc[:, own].astype(float)
            percentiles = (_ranks(block)[:, own] - n_missing) / np.maximum(len(own) - n_missing, 1)
            views = (own_scores, own_scores.mask(own_scores.notna(), percentiles))
            with np.errstate(invalid="ignore", divide="ignore"):
                biases.append([abs(view.mean(axis=1).corr(purity[block.index].astype(float))) for view in views])
    if not biases:
        raise ValueError(
            f"No label has {min_tumors} tumors of known purity and {FEWEST_MODELS} models. "
            "Lower `min_tumors`, or use a broader label."
        )
    return float(pd.DataFrame(biases).mean().max())


@documented
def match_auc(
    data: Data,
    label: str = "lineage",
    *,
    key: str = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> float:
    """Measure the chance that a tumor ranks a model of its own label above a model of another.

    It needs no classifier. Unlabelled samples are left out, and a missing similarity ranks last.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column that pairs tumors with models.
    %(key)s
    %(kinds)s

    Returns
    -------
    The mean over the labels that both sides have. 0.5 is chance and 1 is perfect.

    Examples
    --------
    %(compared_example)s
    >>> bool(oa.metrics.match_auc(mdata) > 0.8)
    True
    """
    cohort = Cohort(data, batch_key, tumor_label)
    return match_auc_of(from_obsp(cohort, key), cohort.labels(label))


def match_auc_of(scores: pd.DataFrame, labels: pd.Series) -> float:
    """Compute :func:`match_auc` from tumors-by-models scores and all samples' labels."""
    aucs = [
        (_ranks(block)[:, own].mean() - (own.sum() + 1) / 2) / (~own).sum()  # Mann-Whitney's U, from rank sums
        for block, own in _by_label(scores.loc[:, labels[scores.columns].notna()], labels)
        if not own.all()
    ]
    if not aucs:
        raise ValueError(
            "The models must have two labels or more, one of which a tumor has too. "
            "Annotate the models, and spell the labels alike on both sides."
        )
    return float(np.mean(aucs))


@documented
def mixing(
    data: Data,
    *,
    k: int = 25,
    alignment: str = keys.ALIGNED,
    modality: str = keys.RNA,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Measure how well each kind of model mixes with the tumors, before and after the alignment.

    The score is the share of tumors among a model's nearest neighbours in the joint principal components, divided by
    their share of all other samples. Higher is not always better: models that match no tumor should stay apart.

    Parameters
    ----------
    %(data)s
    k
        The number of neighbours.
    %(alignment)s
    %(modality)s
    %(seed)s
    %(kinds)s

    Returns
    -------
    One row for each kind of model, with the mean score `before` and `after`: 0 is apart and about 1 is fully mixed.

    Examples
    --------
    %(aligned_example)s
    >>> scores = oa.metrics.mixing(mdata).loc["cell_line"]
    >>> bool(scores["after"] > scores["before"])
    True
    """
    check_count("k", k)
    cohort = Cohort(data, batch_key, tumor_label)
    after = cohort.obsm(keys.embedding(alignment))
    if keys.X_UNALIGNED in data.obsm:
        before = cohort.obsm(keys.X_UNALIGNED)
    else:
        adata = cohort.modality(modality)
        before = pd.DataFrame(pca(Rows(adata.X), after.shape[1], n_iter=2, seed=seed).scores, index=adata.obs_names)
    cohort.require_both(cohort.modality(modality))
    return pd.DataFrame({"before": mixing_of(cohort, before, k), "after": mixing_of(cohort, after, k)})


def mixing_of(cohort: Cohort, coordinates: pd.DataFrame, k: int) -> pd.Series:
    """Compute :func:`mixing` in one space."""
    rows, points = cohort.positions(coordinates.index), coordinates.to_numpy()
    is_tumor = cohort.is_tumor[rows]
    neighbors = nearest(points[~is_tumor], points, k + 1)[0]  # a model is its own nearest point
    share = is_tumor[neighbors].sum(axis=1) / (neighbors.shape[1] - 1)
    scores = pd.Series(share / (is_tumor.sum() / (len(points) - 1)))
    return scores.groupby(cohort.kind[rows][~is_tumor]).mean().rename_axis(cohort.batch_key)
