"""Split the tumors' methylation into the proportions and profiles of their cell types."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.deconvolution import mixtures
from oncoalign._core.deconvolution.cancer_fraction import with_known_normals, with_learned_normals
from oncoalign._core.deconvolution.mixtures import Mixture
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.reference_cells import ReferenceCells
from oncoalign._data.storable import storable
from oncoalign._data.store import claim, store
from oncoalign._data.tumor_betas import MAX_P, TumorBetas, check_enough_tumors
from oncoalign._utils.checks import check_choice, check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger, some

CANDIDATES = range(3, 9)
N_SUBSETS = 10


@documented
def deconvolve_methylation(
    data: Data,
    reference: AnnData | None = None,
    *,
    flavor: Literal["ctdpathsim"] | None = None,
    n_components: int | None = None,
    init: Literal["reference", "random"] | pd.DataFrame | None = None,
    markers: Sequence[str] | None = None,
    n_markers: int = 500,
    max_iter: int = 2000,
    cell_type_key: str = "cell_type",
    modality: str | None = None,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Estimate which cell types each tumor is made of, and how much of it is cancer.

    Betas are fitted as proportions that sum to one, times profiles between 0 and 1. By default the reference's normal
    cell types are held fixed and the cancer components are learned. See :doc:`/methods/ctdpathsim`.

    Parameters
    ----------
    data
        A MuData, or an AnnData of betas, which may be backed by Dask. Without a column of kinds, all are tumors.
    reference
        Betas of sorted normal cells, with their types in `obs`. Without it, the normal components are learned too, and
        told from the cancer by indirect signs, which is less sure.
    flavor
        `"ctdpathsim"` is the published method (EDec): it learns all profiles, and does not say which is the cancer.
    n_components
        The number of components that are learned. By default it is chosen from the data: up to 3 beside a reference
        and up to 5 without one; in the published flavor, as `init` implies, or else by :func:`choose_n_components`.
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
    %(seed)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    A copy if `copy=True`, else `None`. Models, and tumors without methylation, get NaN.

    `obsm["proportions"]`
        Samples by components: `cancer_1`, ... and the cell types (or `normal_1`, ...). In the published flavor each
        is named after the cell type that it matches, or else `component_1`, ...
    `obs["cancer_fraction"]`
        The sum of the cancer components. Not in the published flavor. A column of your own by that name is kept as
        `obs["input_cancer_fraction"]`.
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

    if flavor is None:
        fit, names, n_cancer = _fit_default(betas, at_markers, n_components, max_iter)
    else:
        start = _start(betas, at_markers, init, n_components, seed)
        fit = mixtures.alternate(betas.to_numpy(), start, max_iter=max_iter, tol=1e-10)
        names, n_cancer = _matched_names(fit.profiles, at_markers), 0

    known = None if flavor or means is None else means.reindex(columns=tumors.features).to_numpy()
    fitted = tumors.rows.subset(tumors.rows.names.isin(betas.index))
    profiles = mixtures.methylation_profiles(fitted, fit.proportions, tumors.moments.mean, known)
    proportions = pd.DataFrame(fit.proportions, index=betas.index, columns=names)
    info = {"markers": betas.columns, "cancer_components": names[:n_cancer], "rss": fit.rss}
    if at_markers is not None:
        correlation = mixtures.correlations(fit.profiles, at_markers.to_numpy())
        info["correlation"] = pd.DataFrame(correlation, index=names, columns=at_markers.index)
    params = {"flavor": flavor, "modality": tumors.modality, "n_components": len(names), "n_markers": n_markers}
    store(
        cohort,
        step,
        reads=[tumors.modality],
        params={**params, "init": "given" if isinstance(init, pd.DataFrame) else init, "seed": seed},
        info=info,
        obs={keys.CANCER_FRACTION: proportions.iloc[:, :n_cancer].sum(axis=1).clip(upper=1)} if n_cancer else None,
        obsm={keys.PROPORTIONS: proportions},
        modality=tumors.modality,
        varm={keys.METH_PROFILES: pd.DataFrame(profiles.T, index=tumors.features, columns=names)},
    )
    return cohort.result


def _numbered(prefix: str, n: int) -> list[str]:
    return [f"{prefix}_{number + 1}" for number in range(n)]


def _fit_default(
    betas: pd.DataFrame, normals: pd.DataFrame | None, k: int | None, max_iter: int
) -> tuple[Mixture, list[str], int]:
    if normals is None:
        fit, n_cancer = with_learned_normals(betas.to_numpy(), k, max_iter)
        return fit, _numbered("cancer", n_cancer) + _numbered("normal", len(fit.profiles) - n_cancer), n_cancer
    if taken := [name for name in normals.index if re.fullmatch(r"cancer_\d+", name)]:
        raise ValueError(f"The reference must hold normal cells only, but has {some(taken)}. Drop or rename those.")
    if suspect := [name for name in normals.index if re.search("cancer|tumou?r|malignant", name, re.IGNORECASE)]:
        logger.warning("The reference's %s count as normal cells. Drop those that are cancer cells.", some(suspect))
    fit, n_cancer = with_known_normals(betas.to_numpy(), normals.to_numpy(), k, max_iter)
    return fit, [*_numbered("cancer", n_cancer), *normals.index], n_cancer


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
    names = _numbered("component", len(profiles))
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
    reference: AnnData, n_markers: int = 500, *, max_p: float = MAX_P, cell_type_key: str = "cell_type"
) -> pd.Index:
    """Choose the features that tell a reference's cell types apart, by Welch's t test of each type against the rest.

    Parameters
    ----------
    reference
        Betas of sorted cells.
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
