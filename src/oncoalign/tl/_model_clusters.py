"""Groups of models that few tumors share."""

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.storable import text_index
from oncoalign._data.store import claim, store
from oncoalign._data.trust import has_space
from oncoalign._utils.docstrings import documented
from oncoalign._utils.verdict_limits import CLOSE_MATCH
from oncoalign.tl._embed import joint_clusters

FEWEST_MODELS = 3
#: Clusters are merged while their centres have at least this cosine, on average.
MERGE_ABOVE = 0.4


@documented
def model_rich_clusters(
    data: Data,
    *,
    fold: float = 5.0,
    groupby: str | None = None,
    alignment: str = keys.ALIGNED,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Find clusters that are rich in models and poor in tumors, such as the paper's undifferentiated lines.

    Neighbouring clusters of this sort are merged, as the paper merged two. After the default alignment, a cluster is
    left out if most of its models have a close match among the tumors.

    Parameters
    ----------
    %(data)s
    fold
        How many times larger a cluster's share of all models must be than its share of all tumors.
    groupby
        An `obs` column of joint clusters. By default those that :func:`leiden` would give; they are not stored.
    %(alignment)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obs["model_rich"]`
        The merged cluster, numbered from the one with most models; missing for samples outside them. See
        :func:`oncoalign.get.model_rich_clusters` for a summary.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.model_rich_clusters(mdata)
    >>> list(oa.get.model_rich_clusters(mdata).columns)
    ['n_models', 'n_tumors', 'share_of_models', 'share_of_tumors']
    """
    from scipy.cluster.hierarchy import fclusterdata

    if not fold > 1:
        raise ValueError(f"`fold` must be above 1, not {fold!r}.")
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    cohort.require_both()
    step = claim(cohort, keys.MODEL_RICH, model_rich_clusters, locals())
    points = cohort.obsm(space := keys.embedding(alignment))
    needs = cohort.steps.writers("obsm", space)
    if groupby is None:
        clusters = joint_clusters(cohort, alignment).astype(object)
    else:
        clusters = cohort.labels(groupby)[points.index]
        needs += [writer for writer in cohort.steps.writers("obs", groupby) if writer != step.key]
    is_model = pd.Series(points.index.isin(cohort.models), index=points.index)
    models, tumors = is_model.groupby(clusters).sum(), (~is_model).groupby(clusters).sum()
    rich = models.index[(models >= FEWEST_MODELS) & (models / models.sum() >= fold * tumors / tumors.sum())]
    if has_space(cohort.data.uns.get(alignment, {})):  # there models cluster with each other, however good their match
        best = (points[is_model] @ points[~is_model].to_numpy().T).max(axis=1)
        rich = rich[best.groupby(clusters).median()[rich] < CLOSE_MATCH]

    merged = np.zeros(len(rich), dtype=int)
    if len(rich) > 1:
        centres = points.groupby(clusters).mean().loc[rich].to_numpy()
        merged = fclusterdata(centres, 1 - MERGE_ABOVE, "distance", metric="cosine", method="average") - 1
    sizes = np.bincount(merged, models[rich])
    number = pd.Series(np.argsort(np.argsort(-sizes, kind="stable"))[merged], index=rich)
    codes = clusters.map(number).fillna(-1).astype(int)
    found = pd.Series(pd.Categorical.from_codes(codes, text_index(range(len(sizes)))), index=points.index)
    params = {"fold": fold, "groupby": groupby, "alignment": alignment}
    store(cohort, step, params=params, needs=needs, obs={keys.MODEL_RICH: found})
    return cohort.result
