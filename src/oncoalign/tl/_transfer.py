"""Carry a drug or gene screen from models over to tumors."""

import numpy as np
import pandas as pd

from oncoalign._core.choice.screen_regression import FEWEST_REGRESSED, regress
from oncoalign._core.choice.screen_transfer import Transferred, default_k, local_distances, near_models, transfer
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.inputs import Table
from oncoalign._data.screens import aligned_profiles, screened
from oncoalign._data.similarities import from_obsp
from oncoalign._data.store import claim, store
from oncoalign._data.trust import Judge
from oncoalign._utils.checks import check_count, check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger


@documented
def transfer_screen(
    data: Data,
    screen: Table,
    *,
    id_key: str | None = None,
    key: str = keys.SIMILARITY,
    key_added: str = "screen",
    k: int | None = None,
    min_similarity: float | None = None,
    level: float = 0.9,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Predict each tumor's drug responses or gene dependencies from the screened models.

    After an alignment, the screen is regressed on the models' expression. With another similarity, with `k`, or with
    under 50 screened models, each tumor gets the mean of its most similar ones.

    A prediction says how a model like this tumor would respond in the screen. It is no forecast for the patient: see
    :doc:`/accuracy/screens`. Check a screen with :func:`oncoalign.metrics.validate_transfer` before relying on it.

    Parameters
    ----------
    %(data)s
    %(screen)s
    %(key)s
    %(key_added)s
    k
        Average this many most similar models, in place of the regression. Where models are averaged without it, they
        are twice the square root of the number screened, and at least 25.
    min_similarity
        A tumor gets a prediction only if a model at least this similar was measured. By default that model must be
        among the tumor's most similar of all models, screened or not, and a fair match in `obsm["X_aligned"]`. Where
        there are no verdicts, it must be no low outlier among all tumors' best matches.
    level
        The share of measurements that the intervals should cover.
    %(kinds)s
    %(copy)s

    Returns
    -------
    `None`, or the copy. Read the result with :func:`oncoalign.get.screen_predictions`. With the default `key_added`:

    `obsm["screen_prediction"]`, `obsm["screen_margin"]`
        The prediction and half the width of its interval. NaN for models, and where no measured model is near.
    `obsm["screen_n_effective"]`
        The effective number of measured models among the tumor's most similar.
    `uns["screen"]`
        `params`, `features` (the names of those arrays' columns) and `method`: `"regression"` or `"average"`.

    Examples
    --------
    %(compared_example)s
    >>> oa.tl.transfer_screen(mdata, mdata.uns["simulated"]["screen"])
    >>> mdata.obsm["screen_prediction"].shape
    (750, 24)
    """
    check_count("k", k)
    if not 0 < level < 1:
        raise ValueError(f"`level` must lie between 0 and 1, such as 0.9, not {level!r}.")
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    parts = {keys.transferred(key_added, part): part for part in Transferred._fields}
    step = claim(cohort, key_added, transfer_screen, locals(), obsm=parts)
    scores = from_obsp(cohort, key).dropna(axis=1, how="all").fillna(-np.inf)
    table = screened(cohort, screen, id_key, scores.columns)
    check_fits(12 * len(cohort.names) * table.shape[1], "This transfer", "Subset the screen to fewer features.")
    may_regress, k = k is None and len(table) >= FEWEST_REGRESSED, k or default_k(len(table))
    needs = cohort.steps.writers("obsp", key)
    if min_similarity is not None:
        near = scores >= min_similarity
    else:
        judge = Judge(cohort, key)
        distances = np.nan if judge.refusal else local_distances(scores.to_numpy(), judge.tumors)
        near = pd.DataFrame(near_models(scores.to_numpy(), distances), scores.index, scores.columns)

    # Models take part as rows without any score, so that the results need no padding.
    padded = scores[table.index].reindex(cohort.names, fill_value=-np.inf).to_numpy()
    is_near = near[table.index].reindex(cohort.names, fill_value=False).to_numpy()
    result = transfer(padded, table.to_numpy(), is_near, k, level)
    rows = np.flatnonzero(np.isfinite(result.prediction).any(axis=1))
    profiles = aligned_profiles(cohort, key, cohort.names[rows], table.index) if may_regress and len(rows) else None
    if profiles:
        for stored, found in zip(result, regress(*profiles, table.to_numpy(), level), strict=False):
            stored[rows] = np.where(np.isnan(stored[rows]), np.nan, found)
    if n_far := len(scores) - np.count_nonzero(is_near.any(axis=1)):
        logger.info("%d of %d tumors are near no screened model, and get no prediction.", n_far, len(scores))
    store(
        cohort,
        step,
        params={"key": key, "id_key": id_key, "k": k, "min_similarity": min_similarity, "level": level},
        needs=needs,
        info={"features": table.columns, "method": "regression" if profiles else "average"},
        obsm={name: getattr(result, part) for name, part in parts.items()},
    )
    return cohort.result
