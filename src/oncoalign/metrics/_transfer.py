"""Validate the transfer of a screen on held-out models."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from oncoalign import tl
from oncoalign._core.choice.screen_transfer import Transferred
from oncoalign._core.linalg.neighbors import as_sparse
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.gene_sets import GeneSets
from oncoalign._data.inputs import Table
from oncoalign._data.screens import identifiers, screened
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import progress
from oncoalign._vocabulary import headers
from oncoalign.metrics._methods import BUILT_IN, Method, Settings, measurements

#: These read the annotation of the tumors, which a held-out model must not give away.
NEED_ANNOTATION = ("yu", "gene_pair_forest")


@documented
def validate_transfer(
    data: Data,
    screen: Table,
    label: str = "lineage",
    *,
    id_key: str | None = None,
    method: Method = "oncoalign",
    patient: str | None = None,
    n_folds: int = 5,
    k: int | None = None,
    min_similarity: float | None = None,
    level: float = 0.9,
    gene_sets: GeneSets | None = None,
    drivers: Collection[str] | None = None,
    events: str = "events",
    modality: str = keys.RNA,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Predict held-out models' screen values as if they were tumors, beside the mean of their lineage.

    In each fold the held-out models take the tumors' place, without their annotation and their screen values. The
    similarity is computed afresh, and :func:`oncoalign.tl.transfer_screen` runs on it. Only the baseline knows their
    label. Real tumors differ from models more than models do, so take the result for an upper bound.

    Parameters
    ----------
    %(data)s
    %(screen)s
    label
        The `obs` column of the baseline, which predicts the mean of the other models with that label, or else of all.
    method
        How to compute the similarity: a name or a function, as in :func:`oncoalign.metrics.compare_methods`.
    patient
        An `obs` column. Models that share a value are held out together. By default the column that is named like
        `"patient"`, `"patient_id"` or `"PatientID"`, where the data has one.
    n_folds
        The number of folds.
    k, min_similarity, level
        As in :func:`oncoalign.tl.transfer_screen`.
    gene_sets, drivers, events
        For the methods that need them.
    %(modality)s
    %(seed)s
    %(kinds)s

    Returns
    -------
    One row for each feature. All scores are taken on the same `n_models` models, those that got a prediction.

    `predicted`
        Their share of the measured models.
    `r2`, `r2_baseline`
        One minus the squared error over that of the training models' overall mean.
    `correlation`, `correlation_baseline`
        Pearson's correlation with the measurements.
    `coverage`
        The share of measurements inside their interval.

    Examples
    --------
    %(simulated_example)s
    >>> table = oa.metrics.validate_transfer(mdata, mdata.uns["simulated"]["screen"], method="uncorrected")
    >>> bool(table["r2"].mean() > table["r2_baseline"].mean())
    True
    """
    check_count("n_folds", n_folds, 2)
    settings = Settings(label, modality, gene_sets, drivers, events, seed)
    if not callable(method):
        check_choice("method", method, [name for name in BUILT_IN if name not in NEED_ANNOTATION])
        settings.check(method)
    cohort = Cohort(data, batch_key, tumor_label)
    measured = screened(cohort, screen, id_key, cohort.models)
    labels = cohort.labels(label)[measured.index]
    patient = patient or cohort.find_column(headers.PATIENT)
    groups = _related(identifiers(cohort, cohort.models, id_key), identifiers(cohort, cohort.models, patient))
    distinct = groups[measured.index].unique()
    if len(distinct) < 3 * n_folds:
        raise ValueError(
            f"{n_folds} folds need {3 * n_folds} screened models from different patients, but there are "
            f"{len(distinct)}. Lower `n_folds`, or screen more models."
        )
    folds = groups.map(pd.Series(np.random.default_rng(seed).permutation(len(distinct)) % n_folds, index=distinct))

    models = measurements(cohort, cohort.models)
    tables = {name: np.full(measured.shape, np.nan, dtype=np.float32) for name in (*Transferred._fields, "own", "all")}
    for fold in progress(range(n_folds), "Holding out models"):
        held = (folds[measured.index] == fold).to_numpy()
        training = measured[~held]
        models.obs[keys.KIND] = np.where(folds[models.obs_names] == fold, keys.TUMOR, "model")
        key = settings.run(models, method)
        tl.transfer_screen(models, training, key=key, k=k, min_similarity=min_similarity, level=level)
        rows = models.obs_names.get_indexer(measured.index[held])
        for part in Transferred._fields:
            tables[part][held] = models.obsm[keys.transferred("screen", part)][rows]
        tables["own"][held] = training.groupby(labels).mean().reindex(labels[held])
        tables["all"][held] = training.mean()
    return _scores(measured, tables).rename_axis("feature")


def _related(ids: pd.Series, patients: pd.Series) -> pd.Series:
    """Give one number to all models that share a row of the screen, or a patient."""
    from scipy.sparse.csgraph import connected_components

    models, firsts = np.arange(len(ids)), []
    for column in (ids, patients):  # each model is linked to the first that has its value
        codes = pd.factorize(column)[0]
        firsts.append(np.where(codes < 0, models, pd.Series(models).groupby(codes).transform("first")))
    return pd.Series(connected_components(as_sparse(np.column_stack(firsts), len(ids)), directed=False)[1], ids.index)


def _scores(measured: pd.DataFrame, tables: dict[str, np.ndarray]) -> pd.DataFrame:
    truth = measured.where(np.isfinite(tables["prediction"]))
    baseline = np.where(np.isnan(tables["own"]), tables["all"], tables["own"])
    total = ((truth - tables["all"]) ** 2).sum()
    result = {"n_models": truth.count(), "predicted": truth.count() / measured.count()}
    for suffix, predicted in {"": tables["prediction"], "_baseline": baseline}.items():
        result[f"r2{suffix}"] = 1 - ((truth - predicted) ** 2).sum() / total.where(total > 0)
        a, b = (table - table.mean() for table in (truth, truth * 0 + predicted))
        result[f"correlation{suffix}"] = (a * b).sum() / np.sqrt((a**2).sum() * (b**2).sum())
    result["coverage"] = ((truth - tables["prediction"]).abs() <= tables["margin"]).sum() / truth.count()
    return pd.DataFrame(result)
