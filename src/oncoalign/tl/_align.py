"""The whole alignment in one call."""

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression, Flavor
from oncoalign._data.store import claim
from oncoalign._utils.docstrings import documented
from oncoalign.tl._cluster import N_PCS
from oncoalign.tl._cpca import N_COMPS, fit_cpca
from oncoalign.tl._mnn_align import check_options, fit_alignment, slots


@documented
def align(
    data: Data,
    *,
    flavor: Flavor = None,
    n_comps: int = N_COMPS,
    groupby: str | None = None,
    study_key: str | None = None,
    k_tumors: int | None = None,
    k_models: int | None = None,
    n_pcs: int = N_PCS,
    seed: int = 0,
    key_added: str = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Align tumors and models of any number of kinds: :func:`cpca`, then :func:`mnn_align`.

    Parameters
    ----------
    %(data)s
    %(flavor)s
    n_comps, groupby, study_key, seed
        As in :func:`cpca`.
    k_tumors, k_models, n_pcs
        As in :func:`mnn_align`.
    key_added
        As in :func:`mnn_align`. Give a name of its own to keep this alignment beside another.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `layers["aligned"]`, `obsm["X_aligned"]`
        The corrected expression and the joint space, with all else that the two steps store.

    Examples
    --------
    %(aligned_example)s
    >>> mdata.obsm["X_aligned"].shape
    (750, 70)
    """
    check_options(flavor, k_tumors, k_models, n_pcs)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    step = claim(cohort, key_added, align, locals(), **slots(key_added))
    expression = Expression(cohort, modality)
    # Under another name the components are not stored, since the usual alignment rests on those that are.
    options = {"n_comps": n_comps, "groupby": groupby, "study_key": study_key, "seed": seed}
    contrast = fit_cpca(expression, flavor=flavor, keep=key_added == keys.ALIGNED, **options)  # type: ignore[arg-type]
    fit_alignment(expression, step, contrast, groupby, k_tumors=k_tumors, k_models=k_models, n_pcs=n_pcs, seed=seed)
    return cohort.result
