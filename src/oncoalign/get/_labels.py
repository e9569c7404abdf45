"""Tables of calls."""

import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._utils.docstrings import documented


@documented
def calls(data: Data, label: str, *, batch_key: str | None = None, tumor_label: str | None = None) -> pd.DataFrame:
    """Return the calls of :func:`oncoalign.tl.classify` beside the samples' own annotation.

    Parameters
    ----------
    %(data)s
    label
        The label that was carried over.
    %(kinds)s

    Returns
    -------
    One row for each sample that was called: `kind`, `annotation`, `call`, `confidence` and `unmatched`.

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
            "call": cohort.labels(keys.pred(label)),
            "confidence": cohort.column(keys.confidence(label)),
            "unmatched": cohort.column(keys.unmatched(label)),
        },
        index=cohort.names,
    )
    return table.dropna(subset="call").astype({"unmatched": bool}).rename_axis("sample")


@documented
def discordant_models(
    data: Data, label: str, *, min_confidence: float = 0.6, batch_key: str | None = None, tumor_label: str | None = None
) -> pd.DataFrame:
    """List the models whose confident call contradicts their annotation: mislabelled lines, or metastases.

    Parameters
    ----------
    %(data)s
    label
        The label that was carried over.
    min_confidence
        The lowest confidence that counts.
    %(kinds)s

    Returns
    -------
    The rows of :func:`calls`, with `annotation_among_tumors`. Where that is false the right call was not on offer, so
    those rows come last; within each group, the most confident come first.

    Examples
    --------
    %(classified_example)s
    >>> table = oa.get.discordant_models(mdata, "lineage")
    >>> bool((table["call"] != table["annotation"]).all())
    True
    """
    cohort = Cohort(data, batch_key, tumor_label)
    table = calls(data, label, batch_key=batch_key, tumor_label=tumor_label).dropna(subset="annotation")
    sure = table.index.isin(cohort.models) & (table["confidence"] >= min_confidence) & ~table["unmatched"]
    table = table[sure & (table["call"] != table["annotation"])].rename_axis("model")
    table = table.assign(annotation_among_tumors=table["annotation"].isin(cohort.labels(label)[cohort.tumors]))
    return table.sort_values(["annotation_among_tumors", "confidence"], ascending=False)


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
