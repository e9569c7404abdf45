"""The methods that the papers compare with, as similarities."""

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.baselines import BASELINES, Baseline, similarities
from oncoalign._core.baselines.gene_pairs import class_probabilities
from oncoalign._core.linalg.correlation import pearson
from oncoalign._core.linalg.distances import distances
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, Side
from oncoalign._data.scales import check_expression
from oncoalign._data.similarities import BYTES_PER_PAIR, to_obsp
from oncoalign._data.store import claim, store
from oncoalign._utils.checks import check_choice, check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import some


@documented
def rival_similarity(
    data: Data,
    method: Baseline,
    *,
    label: str = "lineage",
    purity: str = "purity",
    modality: str = keys.RNA,
    alignment: str = keys.ALIGNED,
    key_added: str | None = None,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Score every tumor against every model by one of the methods that the two papers compare with.

    All are our own implementations; :doc:`/methods/rivals` says where they depart from the originals.

    Parameters
    ----------
    %(data)s
    method
        - `"uncorrected"`: Pearson correlation of the expression as it is.
        - `"combat"`: the same after ComBat, with tumors and models as the batches.
        - `"yu"`: Spearman correlation after a purity adjustment and ComBat (Yu et al.).
        - `"tsi"`: the tissue similarity index, a correlation in the space of 16 eigenarrays.
        - `"tc"`: Spearman correlation on the 1,000 genes that vary most among the models.
        - `"euclidean"`: minus the distance in `obsm["X_aligned"]`. Run :func:`oncoalign.tl.align` first.
        - `"jaccard"`: the Jaccard index of binary events.
        - `"gene_pair_forest"`: a CancerCellNet-style forest's probability that the model has the tumor's label.
    label
        The `obs` column that the forest learns. Only the tumors' values are read.
    purity
        The `obs` column of the tumors' purity, for `"yu"`.
    modality
        The modality that holds log2(x+1) expression or, for `"jaccard"`, events as 0 and 1. Not used for an AnnData.
    alignment
        The alignment for `"euclidean"`.
    key_added
        The key under which the result is stored. By default the method's name.
    %(seed)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `None`, or the copy. Sets `obsp[key_added]` and `uns[key_added]["params"]`.

    Examples
    --------
    %(combat_example)s
    >>> oa.get.similarity(mdata, "combat").shape
    (600, 150)
    """
    check_choice("method", method, BASELINES)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    key = method if key_added is None else key_added
    step = claim(cohort, key, rival_similarity, locals(), obsp=[key])
    adata = cohort.modality(modality)
    cohort.require_both(adata)
    tumors, models = cohort.sides(adata)
    check_fits(BYTES_PER_PAIR * len(tumors) * len(models), "This similarity", "Subset the samples first.")
    params: dict[str, object] = {"method": method, "modality": modality, "seed": seed}
    if method not in ("euclidean", "jaccard"):
        check_expression(Rows(tumors.matrix), adata.obs_names, adata.var_names, f"modality {modality!r}")
    if method in ("combat", "yu", "tsi", "tc") and min(len(tumors), len(models)) < 3:
        raise ValueError(
            f"{method!r} estimates each gene's spread, so it needs three tumors and three models; there are "
            f"{len(tumors)} and {len(models)}. Add samples, or use 'uncorrected'."
        )
    match method:
        case "uncorrected":
            scores = pearson(tumors, models)
        case "combat":
            scores = pearson(*similarities.combat(tumors, models))
        case "yu":
            scores, params["purity"] = similarities.yu(tumors, models, _purity(cohort, purity, tumors)), purity
        case "tsi":
            scores = similarities.tsi(tumors, models, seed)
        case "tc":
            scores = similarities.tc(tumors, models)
        case "euclidean":
            scores, params["alignment"] = _closeness(cohort.obsm(keys.embedding(alignment)), tumors, models), alignment
        case "jaccard":
            scores = similarities.jaccard(_events(tumors), _events(models))
        case "gene_pair_forest":
            scores, params["label"] = _forest(cohort, label, tumors, models, seed), label
    needs = cohort.steps.writers("obsm", keys.embedding(alignment)) if method == "euclidean" else []
    obsp = {key: to_obsp(cohort, scores, tumors.names, models.names)}
    store(cohort, step, params=params, needs=needs, reads=[modality], obsp=obsp)
    return cohort.result


def _purity(cohort: Cohort, column: str, tumors: Side) -> np.ndarray:
    values = pd.to_numeric(cohort.column(column)[tumors.names], errors="coerce")
    if values.nunique() < 3:
        raise ValueError(
            f"'yu' regresses on purity, but column {column!r} has fewer than three different numbers for the tumors. "
            "Name the column with `purity=`, or use 'combat'."
        )
    return values.to_numpy(dtype=float, na_value=np.nan)


def _closeness(embedding: pd.DataFrame, tumors: Side, models: Side) -> np.ndarray:
    points = (embedding.reindex(side.names).to_numpy(float) for side in (tumors, models))
    return -distances(*points).astype(embedding.dtypes.iloc[0])


def _events(side: Side) -> np.ndarray:
    events = side.dense()
    if (bad := ((events != 0) & (events != 1) & ~np.isnan(events)).any(axis=1)).any():
        raise ValueError(
            f"'jaccard' needs events coded as 0 and 1, but there are other values in {some(side.names[bad])}. "
            "Name the modality that holds the events with `modality=`."
        )
    return events


def _forest(cohort: Cohort, label: str, tumors: Side, models: Side, seed: int) -> np.ndarray:
    classes, names = pd.factorize(cohort.labels(label)[tumors.names], sort=True)
    if len(names) < 2:
        raise ValueError(
            f"The forest needs two classes to tell apart, but the tumors' column {label!r} holds {some(names)}. "
            "Name another column with `label=`."
        )
    known = classes >= 0
    probabilities = class_probabilities(tumors.subset(known), classes[known], models, seed)
    return np.where(known[:, None], probabilities[classes], np.float32(np.nan))
