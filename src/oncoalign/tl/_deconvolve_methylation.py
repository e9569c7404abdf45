"""Split the tumors' methylation into the proportions and profiles of their cell types."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from oncoalign._core.deconvolution import mixtures
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.inputs import Table
from oncoalign._data.reference_cells import CELL_TYPE, ReferenceCells
from oncoalign._data.storable import storable
from oncoalign._data.store import claim, store
from oncoalign._data.tumor_betas import MAX_P, TumorBetas, check_enough_tumors, variable_expression
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import some
from oncoalign.tl._cancer_fraction import Deconvolved, numbered, with_reference, without_reference

CANDIDATES = range(3, 9)
N_SUBSETS = 10


@documented
def deconvolve_methylation(
    data: Data,
    reference: Table | None = None,
    *,
    flavor: Literal["ctdpathsim"] | None = None,
    n_components: int | None = None,
    init: Literal["reference", "random"] | pd.DataFrame | None = None,
    markers: Sequence[str] | None = None,
    n_markers: int = 500,
    max_iter: int = 2000,
    cell_type_key: str = CELL_TYPE,
    modality: str | None = None,
    expression: str | None = keys.RNA,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Estimate which cell types each tumor is made of, and how much of it is cancer.

    Betas are fitted as proportions that sum to one, times profiles between 0 and 1. By default the reference's normal
    cell types are held fixed and the cancer components are learned. See :doc:`/methods/deconvolution`.

    Parameters
    ----------
    data
        A MuData, or an AnnData of betas, which may be backed by Dask. Without a column of kinds, all are tumors.
    reference
        Betas of sorted normal cells, with their types in `obs`, or an atlas: a table with one column (or row) for each
        cell type. Without it, the cancer fraction is read from how normal cells dilute each cancer's own changes.
    flavor
        `"ctdpathsim"` is the published method (EDec): it learns all profiles, and does not say which is the cancer.
    n_components
        The number of components that are learned. By default it is chosen from the data: up to 3 beside a reference
        and up to 4 without one; in the published flavor, as `init` implies, or else by :func:`choose_n_components`.
    init
        The published flavor's start: the `"reference"` profiles, `"random"` proportions, or a table of proportions,
        tumors by components. By default the reference if there is one.
    markers
        The features to fit. By default they are chosen.
    n_markers
        How many features to choose: the reference's markers, or without one the most variable. The default flavor takes
        as many again, beside a reference those in which tumors differ most from normal cells.
    max_iter
        The most rounds of a fit.
    cell_type_key
        The column of `reference.obs` that holds the cell types.
    modality
        The modality that holds the betas. By default `"meth_probes"` where there is one, else `"meth"`.
    expression
        Without a reference, this modality adds to the cancer fraction of the tumors that have it. `None` leaves it out.
    %(seed)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    A copy if `copy=True`, else `None`. Models, and tumors without methylation, get NaN.

    `obsm["proportions"]`
        Samples by components: `cancer_1`, ... and the cell types (or `normal_1`). Types that the data cannot tell apart
        share a column, such as `"CD4T + CD8T"`. In the published flavor each is named after the cell type that it
        matches, or else `component_1`, ...
    `obs["cancer_fraction"]`
        The sum of the cancer components, or NaN where the data cannot tell. Not in the published flavor. A column of
        your own by that name is kept as `obs["input_cancer_fraction"]`.
    `obs["cancer_fraction_low"]`, `obs["cancer_fraction_high"]`
        Its 90% interval.
    `varm["meth_profiles"]` of the modality
        All features by components.
    `uns["proportions"]`
        `markers`, `cancer_components`, the `rss` of each round, and with a reference the `correlation` of each
        component with each cell type.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.deconvolve_methylation(mdata, reference=mdata.uns["simulated"]["reference"])
    >>> bool(mdata.obs["cancer_fraction"].corr(mdata.obs["purity"]) > 0.9)
    True
    """
    check_choice("flavor", flavor, (None, "ctdpathsim"))
    check_count("n_components", n_components, 1 if reference is not None and flavor is None else 2)
    check_count("n_markers", n_markers)
    check_count("max_iter", max_iter)
    if flavor is None and init is not None:
        raise ValueError('`init` belongs to the published method. Add `flavor="ctdpathsim"`, or leave `init` out.')
    cohort = Cohort(data, batch_key, tumor_label, copy=copy, all_tumors_by_default=True)
    step = claim(cohort, keys.PROPORTIONS, deconvolve_methylation, locals())
    tumors = TumorBetas(cohort, modality)
    cells = None if reference is None else ReferenceCells.read(reference, cell_type_key, tumors.usable)
    betas = tumors.read(tumors.choose(markers, cells, n_markers, published=flavor is not None))
    check_enough_tumors(len(betas), n_components or 0)
    means = None if cells is None else cells.means
    at_markers = None if means is None else means[betas.columns]

    reads = [tumors.modality]
    if flavor is not None:
        start = _start(betas, at_markers, init, n_components, seed)
        fit = mixtures.alternate(betas.to_numpy(), start, max_iter=max_iter, tol=1e-10)
        found = Deconvolved(fit, betas.index, _matched_names(fit.profiles, at_markers))
    elif means is not None:
        found = with_reference(betas, pd.Series(tumors.moments.mean, tumors.features), means, n_components, max_iter)
    else:
        genes = pd.DataFrame()
        if expression is not None and (expression != keys.RNA or expression in cohort.modalities):
            genes = variable_expression(cohort, expression, betas.index)
            reads.append(expression)
        found = without_reference(betas, genes, n_components, max_iter)

    fit, names = found.fit, found.components
    known = None if found.normals is None else found.normals.reindex(columns=tumors.features).to_numpy()
    fitted = tumors.rows.subset(tumors.rows.names.isin(found.tumors))
    profiles = mixtures.methylation_profiles(fitted, fit.proportions, tumors.moments.mean, known)
    info = {"markers": betas.columns, "cancer_components": names[: found.n_cancer], "rss": fit.rss}
    if at_markers is not None:
        correlation = mixtures.correlations(fit.profiles, at_markers.to_numpy())
        info["correlation"] = pd.DataFrame(correlation, index=names, columns=at_markers.index)
    params = {"flavor": flavor, "modality": tumors.modality, "n_components": len(names), "n_markers": n_markers}
    store(
        cohort,
        step,
        reads=reads,
        params={**params, "init": "given" if isinstance(init, pd.DataFrame) else init, "seed": seed},
        info=info,
        obs=found.obs,
        obsm={keys.PROPORTIONS: pd.DataFrame(fit.proportions, index=found.tumors, columns=names)},
        modality=tumors.modality,
        varm={keys.METH_PROFILES: pd.DataFrame(profiles.T, index=tumors.features, columns=names)},
    )
    return cohort.result


def _start(
    betas: pd.DataFrame, means: pd.DataFrame | None, init: str | pd.DataFrame | None, k: int | None, seed: int
) -> np.ndarray:
    """Return the published fit's first proportions."""
    if isinstance(init, pd.DataFrame):
        start = storable(init).reindex(betas.index).to_numpy(dtype=float)
        if (bad := ~((start >= 0).all(axis=1) & (np.abs(start.sum(axis=1) - 1) < 0.05))).any():
            raise ValueError(
                f"`init` must have a row for each tumor, of proportions that sum to 1. Mend {some(betas.index[bad])}."
            )
        start = start / start.sum(axis=1, keepdims=True)
    elif init == "random" or (init is None and means is None):
        k = k or int(_stabilities(betas, CANDIDATES, N_SUBSETS, seed)["stability"].idxmax())
        start = mixtures.random_proportions(np.random.default_rng(seed), len(betas), k)
    else:
        check_choice("init", init, ("reference", "random", None))
        if means is None:
            raise ValueError('`init="reference"` needs a `reference`. Give one, or use `init="random"`.')
        start = mixtures.fit_proportions(betas.to_numpy(), means.to_numpy())
    if k not in (None, start.shape[1]):
        raise ValueError(f'This start has {start.shape[1]} components, not {k}. For any number, use `init="random"`.')
    check_enough_tumors(*start.shape)
    return start


def _matched_names(profiles: np.ndarray, means: pd.DataFrame | None) -> list[str]:
    names = numbered("component", len(profiles))
    if means is not None:
        components, types = mixtures.match(mixtures.correlations(profiles, means.to_numpy()))
        for component, name in zip(components, means.index[types], strict=True):
            names[component] = name
    return names


def _stabilities(betas: pd.DataFrame, candidates: Iterable[int], n_subsets: int, seed: int) -> pd.DataFrame:
    candidates = sorted(set(candidates))
    possible = [k for k in candidates if k < round(mixtures.SUBSET_SHARE * len(betas))]
    if not possible:
        raise ValueError(f"{len(betas)} tumors are too few to try {some(candidates)} components. Try fewer.")
    values = np.ascontiguousarray(betas)
    table = pd.DataFrame(
        [mixtures.stability(values, k, n_subsets, seed) for k in possible],
        index=pd.Index(possible, name="n_components"),
        columns=["proportions", "profiles"],
    )
    return table.assign(stability=table.min(axis=1))


@documented
def choose_n_components(
    data: Data,
    candidates: Iterable[int] = CANDIDATES,
    *,
    markers: Sequence[str] | None = None,
    n_subsets: int = N_SUBSETS,
    modality: str | None = None,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Measure how well the published deconvolution repeats on random 80% subsets, for each number of components.

    Parameters
    ----------
    data
        As in :func:`deconvolve_methylation`.
    candidates
        The numbers of components to try. Those too large for the cohort are left out.
    markers
        The features to fit, as from :func:`select_markers`. By default the 500 most variable.
    n_subsets
        The number of subsets.
    modality
        As in :func:`deconvolve_methylation`.
    %(seed)s
    %(kinds)s

    Returns
    -------
    A table indexed by `n_components`. `proportions` and `profiles` are the lowest correlation of any matched component
    between any two subsets, and `stability` is the lower of the two. The most stable number is the one to use.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.choose_n_components(mdata, [2, 3], n_subsets=3).index.tolist()
    [2, 3]
    """
    candidates = list(candidates)
    for k in candidates:
        check_count("candidates", k, 2)
    check_count("n_subsets", n_subsets, 2)
    tumors = TumorBetas(Cohort(data, batch_key, tumor_label, all_tumors_by_default=True), modality)
    return _stabilities(tumors.read(tumors.choose(markers, None, 500, published=True)), candidates, n_subsets, seed)


@documented
def select_markers(
    reference: Table, n_markers: int = 500, *, max_p: float = MAX_P, cell_type_key: str = CELL_TYPE
) -> pd.Index:
    """Choose the features that tell a reference's cell types apart, by Welch's t test of each type against the rest.

    Parameters
    ----------
    reference
        Betas of sorted cells, or an atlas, as in :func:`deconvolve_methylation`.
    n_markers
        The most features to return. Each type gets an equal share: half with its highest differences, half its lowest.
    max_p
        The highest p value of a marker. A type with one sample has no test, and is judged by differences alone.
    cell_type_key
        The column of `reference.obs` that holds the cell types.

    Returns
    -------
    The markers' names.

    Examples
    --------
    >>> import oncoalign as oa
    >>> reference = oa.datasets.simulate().uns["simulated"]["reference"]
    >>> len(oa.tl.select_markers(reference, 20))
    20
    """
    check_count("n_markers", n_markers)
    cells = ReferenceCells.read(reference, cell_type_key)
    if len(cells.types) < 2:
        raise ValueError(f"Markers tell cell types apart, but the reference has only {some(cells.types)}. Add others.")
    return cells.markers(n_markers, max_p)
