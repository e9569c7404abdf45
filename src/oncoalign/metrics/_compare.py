"""Compare similarity methods on one cohort."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from oncoalign import tl
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Flavor
from oncoalign._data.gene_sets import GeneSets
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.checks import check_choice
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import progress
from oncoalign.metrics._alignment import agreement_by_label, match_auc_of, purity_bias_of, summarize_agreement
from oncoalign.metrics._methods import BUILT_IN, PATHWAY_SCORES, SCRATCH, Method, Settings, stand_in

CLASSIFIERS: dict[str, Flavor] = {"agreement": None, "vote_agreement": "celligner"}


@documented
def compare_methods(
    data: Data,
    label: str = "lineage",
    methods: str | Sequence[str] | Mapping[str, Method] | None = None,
    *,
    purity: str = "purity",
    gene_sets: GeneSets | None = None,
    drivers: Collection[str] | None = None,
    events: str = "events",
    modality: str = keys.RNA,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Run several methods on your data, without changing it, and score each against the models' annotation.

    Every similarity goes through both classifiers, so that a better similarity can be told from a better classifier.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column to score against. No method reads the models' values.
    methods
        Any of `"oncoalign"` and `"celligner"` (:func:`oncoalign.tl.align`), `"pathway"` and `"ctdpathsim"`
        (:func:`oncoalign.tl.pathway_similarity`, with any stored deconvolution), the methods of
        :func:`oncoalign.tl.rival_similarity`, and keys in `obsp`. A mapping names the rows, and may also hold functions
        that take the data and return a table of tumors by models. By default all whose inputs are there.
    purity
        The `obs` column of the tumors' purity, for `"yu"` and for the purity bias.
    gene_sets, drivers
        For `"pathway"` and `"ctdpathsim"`.
    events
        The modality of binary events, for `"jaccard"`.
    %(modality)s
    %(seed)s
    %(kinds)s

    Returns
    -------
    One row for each method. A score that the cohort is too small or too uniform for is NaN.

    `agreement`, `agreement_per_label`
        :func:`oncoalign.metrics.agreement` of :func:`oncoalign.tl.classify`, over models and over labels.
    `vote_agreement`, `vote_agreement_per_label`
        The same for the published classifier: the vote of 25 tumors or, for the forest, its likeliest class.
    `match_auc`, `purity_bias`
        :func:`oncoalign.metrics.match_auc` and :func:`oncoalign.metrics.purity_bias`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> table = oa.metrics.compare_methods(oa.datasets.simulate(), "lineage", ["oncoalign", "combat"])
    >>> list(table.index)
    ['oncoalign', 'combat']
    """
    cohort = Cohort(data, batch_key, tumor_label)
    cohort.require_both()
    settings = Settings(label, modality, gene_sets, drivers, events, seed, purity)
    labels = cohort.labels(label)
    sides = labels[cohort.is_tumor], labels[~cohort.is_tumor]
    agreement_by_label(labels, *sides)  # refuses, before any work, labels that the sides do not share
    if methods is None:
        methods = _feasible(cohort, settings)
    if not isinstance(methods, Mapping):
        methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
    for method in methods.values():
        if not callable(method):
            check_choice("methods", method, (*BUILT_IN, *data.obsp))
            settings.check(method)

    rows = {}
    for name, method in progress(methods.items(), "Comparing methods", len(methods)):
        scratch = Cohort(stand_in(cohort))
        key = settings.run(scratch.data, method)
        scores = from_obsp(scratch, key)
        row = rows[name] = dict[str, float]()
        for column, flavor in CLASSIFIERS.items():
            if flavor and method == "gene_pair_forest":
                called = scores.dropna(axis=1, how="all").idxmax().map(labels)
            else:
                tl.classify(scratch.data, label, key=key, flavor=flavor, key_added=SCRATCH)
                called = scratch.labels(keys.pred(SCRATCH))
            summary = summarize_agreement(agreement_by_label(called, *sides))
            row |= {column: summary["overall"], f"{column}_per_label": summary["per_label"]}
        row |= {"match_auc": np.nan, "purity_bias": np.nan}
        with suppress(ValueError):
            row["match_auc"] = match_auc_of(scores, labels)
        if method != "gene_pair_forest":  # it gives all tumors of a label the same scores
            with suppress(ValueError):
                row["purity_bias"] = purity_bias_of(scores, labels, cohort.column(purity))
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def _feasible(cohort: Cohort, settings: Settings) -> list[str]:
    """List the built-in methods whose inputs are there."""
    n_models = len(cohort.sides(cohort.modality(settings.modality))[1])
    has_purity = cohort.has_column(settings.purity) and cohort.column(settings.purity)[cohort.is_tumor].nunique() > 2
    possible = {
        **dict.fromkeys(PATHWAY_SCORES, settings.gene_sets is not None),
        **dict.fromkeys(("combat", "tsi", "tc"), n_models > 2),
        "yu": has_purity and n_models > 2,
        "jaccard": settings.events in cohort.modalities,
        "gene_pair_forest": cohort.labels(settings.label)[cohort.is_tumor].nunique() > 1,
    }
    return [method for method in BUILT_IN if possible.get(method, True)]
