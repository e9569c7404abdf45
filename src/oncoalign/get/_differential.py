"""Differential expression, drug response and dependency."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.linear_model import moderated_t
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.inputs import Table
from oncoalign._data.scales import MAX_LOG2_EXPRESSION
from oncoalign._data.screens import screened
from oncoalign._utils.checks import check_choice
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger, some


@documented
def differential(
    data: Data,
    groupby: str,
    group: object = None,
    *,
    reference: object = None,
    covariates: str | Sequence[str] = (),
    kind: str | None = None,
    screen: Table | None = None,
    id_key: str | None = None,
    trend: bool | None = None,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Test each gene, or each column of a screen, for a difference between groups, by limma's moderated t.

    Each feature is fitted on the samples in which it was measured. Samples that lack the group or a covariate are
    left out. If the samples are of several kinds, the kind is a covariate too.

    Parameters
    ----------
    data
        A cohort, or any AnnData on a log scale, such as the result of :func:`oncoalign.pp.log_cpm`.
    groupby
        The `obs` column to test. If it holds flags or numbers and no `group` is given, its slope is tested.
    group, reference
        The value of `groupby` to test, and the one to compare it with; by default all the others. For
        `"model_rich"`, the others include the samples outside those clusters.
    covariates
        `obs` columns to adjust for. Numbers are fitted with a slope, anything else with one mean for each value.
    kind
        Use only the samples of this kind, such as `"cell_line"`.
    %(screen)s
    trend
        Let the prior variance follow a feature's mean (limma-trend). By default it does, except for a screen.
    modality
        The modality to test if no screen is given.
    %(kinds)s

    Returns
    -------
    One row for each feature, most significant first: `effect` (group minus reference, so a log2 fold change for
    expression), `mean`, `t`, `p_value`, `q_value` (Benjamini-Hochberg) and `n_samples`. A feature whose effect
    cannot be told from the covariates' has NaN.

    Examples
    --------
    >>> import oncoalign as oa
    >>> table = oa.get.differential(oa.datasets.simulate(), "kind", "tumor", covariates="lineage")
    >>> list(table.columns)
    ['effect', 'mean', 't', 'p_value', 'q_value', 'n_samples']
    """
    from scipy.stats import false_discovery_control

    cohort = Cohort(data, batch_key, tumor_label, all_tumors_by_default=True)
    if screen is None:
        adata = cohort.modality(modality)
        names, features, values = adata.obs_names, adata.var_names, Rows(cohort.sides(adata)[0].matrix)
    else:
        table = screened(cohort, screen, id_key, cohort.names)
        names, features, values = table.index, table.columns, Rows(table.to_numpy())

    columns = [covariates] if isinstance(covariates, str) else list(covariates)
    terms = pd.DataFrame({name: cohort.column(name) for name in columns}, index=cohort.names)
    predictor = _predictor(cohort, groupby, group, reference)
    if kind is not None:
        check_choice("kind", kind, sorted(set(cohort.kind)))
        predictor = predictor.where(cohort.kind == kind)
    if groupby != cohort.batch_key:
        terms[cohort.batch_key] = cohort.kind
    used = (predictor.notna() & terms.notna().all(axis=1))[names].to_numpy()
    predictor, terms, values = predictor[names[used]], terms.loc[names[used]], values.subset(used)
    if predictor.nunique() < 2:
        raise ValueError(
            f"Column {groupby!r} does not vary among the {used.sum():,} samples that have values and every covariate, "
            "so there is nothing to compare. Choose another group, or fewer covariates."
        )
    logger.info("differential: testing %d of %d samples.", used.sum(), len(used))

    centred = (predictor - predictor.mean()).to_numpy()
    tested = moderated_t(values, centred, _design(terms), trend=screen is None if trend is None else trend)
    result = pd.DataFrame(tested._asdict(), index=features.rename("feature"))
    if screen is None and result["mean"].max() > MAX_LOG2_EXPRESSION:
        raise ValueError(
            f"{result['mean'].idxmax()!r} averages {result['mean'].max():,.0f}, so the data is not on a log scale. "
            "Convert read counts with `oa.pp.log_cpm`."
        )
    if not (known := result["p_value"].notna()).any():
        raise ValueError(
            f"Nothing can be tested: column {groupby!r} is determined by {some(terms.columns)}, or there are no "
            "replicates. Drop that covariate, or add samples."
        )
    result.insert(4, "q_value", np.nan)
    result.loc[known, "q_value"] = false_discovery_control(result.loc[known, "p_value"])
    return result.sort_values("p_value", kind="stable")


def _predictor(cohort: Cohort, groupby: str, group: object, reference: object) -> pd.Series:
    """Code the group as one and the reference as zero, with NaN for other samples."""
    column = cohort.column(groupby).convert_dtypes()
    if group is None and reference is None and pd.api.types.is_numeric_dtype(column):
        return column.astype("Float64").astype(float)
    labels = cohort.labels(groupby)
    known = sorted(labels.dropna().unique())
    if group is None and not set(known) <= {"True", "False"}:
        raise ValueError(f"Name the `group` to test. Column {groupby!r} holds {some(known, 40)}.")
    group = True if group is None else group  # flags with gaps are often saved as text
    check_choice("group", str(group), known)
    if groupby == keys.MODEL_RICH:  # there, a gap means outside every such cluster, not unknown
        labels = labels.fillna("")
    if reference is not None:
        check_choice("reference", str(reference), known)
        labels = labels.where(labels.isin([str(group), str(reference)]))
    return (labels == str(group)).astype(float).where(labels.notna())


def _design(terms: pd.DataFrame) -> np.ndarray:
    """Standardize the numbers, so that their unit cannot matter, and code the rest as indicators."""
    parts = [np.empty((len(terms), 0))]
    for _, column in terms.items():
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(dtype=float)
            parts.append((numbers - numbers.mean()) / (numbers.std() or 1))
        else:
            parts.append(pd.get_dummies(column.astype(str), drop_first=True).to_numpy(dtype=float))
    return np.column_stack(parts)
