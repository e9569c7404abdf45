"""Estimate each cell type's expression from the tumors' proportions."""

import pandas as pd

from oncoalign._core.deconvolution.mixtures import expression_profiles
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.scales import check_expression
from oncoalign._data.store import store
from oncoalign._data.tumor_betas import check_enough_tumors
from oncoalign._utils.docstrings import documented


@documented
def deconvolve_expression(
    data: Data,
    *,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Estimate each component's expression, by non-negative least squares on the linear scale.

    It uses `obsm["proportions"]`, from either flavor of :func:`deconvolve_methylation` or your own, and the tumors
    that have both those and expression. :func:`oncoalign.get.sample_profiles` then gives any one tumor's profiles.

    Parameters
    ----------
    data
        A MuData or AnnData, which may be backed by Dask. Without a column of kinds, all samples are tumors.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    A copy if `copy=True`, else `None`.

    `varm["rna_profiles"]` of the modality
        Genes by components, on the linear scale.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.deconvolve_methylation(mdata, n_components=3)
    >>> oa.tl.deconvolve_expression(mdata)
    >>> mdata["rna"].varm["rna_profiles"].shape
    (300, 3)
    """
    cohort = Cohort(data, batch_key, tumor_label, copy=copy, all_tumors_by_default=True)
    proportions = cohort.obsm(keys.PROPORTIONS).dropna()
    adata = cohort.modality(modality)
    tumors = cohort.sides(adata)[0]
    has_both = tumors.names.isin(proportions.index)
    rows, names = tumors.subset(has_both), tumors.names[has_both]
    if names.empty:
        raise ValueError("No tumor has both proportions and expression. Give each tumor one name in all modalities.")
    # Cell types that were held fixed may outnumber a small cohort, so their number sets no limit here.
    check_enough_tumors(len(names))
    check_expression(rows, names, adata.var_names, "the tumors")
    profiles = expression_profiles(rows, proportions.loc[names].to_numpy(dtype=float))
    store(
        cohort,
        keys.RNA_PROFILES,
        params={"modality": modality, "n_tumors": len(names)},
        needs=[keys.PROPORTIONS],
        reads=[modality],
        modality=modality,
        varm={keys.RNA_PROFILES: pd.DataFrame(profiles.T, adata.var_names, proportions.columns.astype(str))},
    )
    return cohort.result
