"""Tables of calls."""

import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._utils.docstrings import documented
from oncoalign.get._choice import name_column


@documented
def calls(
    data: Data, label: str, *, key: str | None = None, batch_key: str | None = None, tumor_label: str | None = None
) -> pd.DataFrame:
    """Return the calls of :func:`oncoalign.tl.classify` beside the samples' own annotation.

    Parameters
    ----------
    %(data)s
    %(calls)s
    %(kinds)s

    Returns
    -------
    One row for each sample that was called: `kind`, `annotation`, `call`, `confidence` and `unmatched`, and its
    usual `name` where the data has one.

    Examples
    --------
    %(classified_example)s
    >>> list(oa.get.calls(mdata, "lineage"))
    ['kind', 'annotation', 'call', 'confidence', 'unmatched']
    """
    cohort = Cohort(data, batch_key, tumor_label)
    table = pd.DataFrame(
        {
            "kind": cohort.kind,
            "annotation": cohort.labels(label),
            "call": cohort.labels(keys.pred(key or label)),
            "confidence": cohort.column(keys.confidence(key or label)),
            "unmatched": cohort.column(keys.unmatched(key or label)),
        },
        index=cohort.names,
    )
    table = table.dropna(subset="call").astype({"unmatched": bool})
    return table.join(name_column(cohort, table.index)).rename_axis("sample")


@documented
def discordant_models(
    data: Data,
    label: str,
    *,
    key: str | None = None,
    min_confidence: float = 0.6,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """List the models whose confident call contradicts their annotation: mislabelled lines, or metastases.

    A model whose annotation no tumor has could not have been called right, and is not listed. Nor is an unmatched one.

    Parameters
    ----------
    %(data)s
    %(calls)s
    min_confidence
        The lowest confidence that counts.
    %(kinds)s

    Returns
    -------
    Their rows of :func:`calls`, the most confident first.

    Examples
    --------
    %(classified_example)s
    >>> table = oa.get.discordant_models(mdata, "lineage")
    >>> bool((table["call"] != table["annotation"]).all())
    True
    """
    cohort = Cohort(data, batch_key, tumor_label)
    table = calls(data, label, key=key, batch_key=batch_key, tumor_label=tumor_label)
    on_offer = table["annotation"].isin(cohort.labels(label)[cohort.tumors].dropna())
    sure = table.index.isin(cohort.models) & (table["confidence"] >= min_confidence) & ~table["unmatched"]
    table = table[on_offer & sure & (table["call"] != table["annotation"])].rename_axis("model")
    return table.sort_values("confidence", ascending=False, kind="stable")


@documented
def model_rich_clusters(
    data: Data, label: str | None = None, *, batch_key: str | None = None, tumor_label: str | None = None
) -> pd.DataFrame:
    """Summarise the clusters that :func:`oncoalign.tl.model_rich_clusters` found.

    Parameters
    ----------
    %(data)s
    label
        An `obs` column, such as `"lineage"`, to describe each cluster's models by.
    %(kinds)s

    Returns
    -------
    One row for each cluster: `n_models`, `n_tumors`, `share_of_models` and `share_of_tumors`. With a label, also
    `commonest`, and `n_labels`, which is high for models that have lost their lineage.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.model_rich_clusters(mdata)
    >>> clusters = oa.get.model_rich_clusters(mdata, label="lineage")
    """
    cohort = Cohort(data, batch_key, tumor_label)
    clusters = cohort.column(keys.MODEL_RICH).rename("cluster")
    sides = pd.DataFrame({"models": ~cohort.is_tumor, "tumors": cohort.is_tumor}, index=cohort.names)
    counts = sides.groupby(clusters, observed=True).sum()
    table = counts.add_prefix("n_").join((counts / sides.sum()).add_prefix("share_of_"))
    if label is not None:
        labels = cohort.labels(label)[cohort.models].groupby(clusters, observed=True)
        table["commonest"] = labels.agg(lambda values: ", ".join(values.value_counts().index[:3]))
        table["n_labels"] = labels.nunique()
    return table
