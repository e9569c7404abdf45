"""Freeze a fitted map into one small AnnData, and open it again."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.reference_samples import model_annotation, model_events
from oncoalign._data.references import FORMAT_VERSION, expression_of_version_1, freeze, read_reference
from oncoalign._data.storable import storable
from oncoalign._data.trust import has_space
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger
from oncoalign.tl._align import align


@documented
def build_reference(
    data: Data,
    *,
    labels: str | Sequence[str] = (),
    columns: str | Sequence[str] = (),
    rank: int = 500,
    seed: int = 0,
    alignment: str = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> AnnData:
    """Freeze the default alignment, so that :func:`project` can place new samples without moving the map.

    The reference holds the fitted model, each sample's name, kind and `labels`, its place in the joint space, and the
    UMAP if there is one. Of the models it also holds the names and ids, lineage, subtype, calls and driver
    events, the columns whose names end in `screen`, and which of them share a donor. That is enough to rank them, pick
    a panel and write the report. Save it with :func:`oncoalign.io.write`. Given a reference of an earlier version, this
    returns it in today's format.

    Parameters
    ----------
    %(data)s
    labels
        The `obs` columns that new samples are to be called for. Only the tumors' values are used for that.
    columns
        More `obs` columns to keep, of tumors and models alike, to select them by.
    rank
        The most dimensions of the joint space on which new samples are compared. It has 70 by default.
    seed
        Has no effect: nothing in a reference is random.
    %(alignment)s
    %(modality)s
    %(kinds)s

    Returns
    -------
    An AnnData of samples by dimensions, with the rest in `obsm` and `uns["reference"]`.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.build_reference(mdata, labels="lineage").shape
    (750, 70)
    """
    check_count("rank", rank)
    if isinstance(data, AnnData) and keys.REFERENCE in data.uns:
        return open_reference(data)
    cohort = Cohort(data, batch_key, tumor_label)
    fit = cohort.uns(alignment)
    if cohort.params(alignment).get("flavor"):
        raise InputError(
            "The published method moves each tumor by its neighbours' pairs, so it leaves no correction to freeze.",
            "Align again without a flavor: leave out {}.",
            "flavor",
            "celligner",
        )
    adata = cohort.modality(modality)
    cohort.require_both(adata)
    labels, names = [labels] if isinstance(labels, str) else list(labels), adata.obs_names
    obs = pd.DataFrame({label: cohort.labels(label) for label in labels}, index=cohort.names).loc[names]
    if empty := [label for label in labels if obs.loc[names.isin(cohort.tumors), label].isna().all()]:
        raise ValueError(f"No tumor has a label in obs[{empty[0]!r}]. Label some, or leave it out of `labels`.")
    params = {"rank": rank, "labels": list(storable(obs))}
    more = {name: cohort.column(name) for name in ([columns] if isinstance(columns, str) else columns)}
    obs = (
        model_annotation(cohort, labels)
        .reindex(names)
        .assign(**more, **{keys.KIND: cohort.kinds_in(adata)})
        .assign(**obs)
    )

    maps = [key for key in cohort.steps.all if "min_dist" in cohort.params(key) and key != keys.UMAP_UNALIGNED]
    maps = [keys.X_UMAP if key == keys.UMAP else key for key in maps if cohort.alignment_of(key) == alignment]
    if keys.X_UMAP in maps or (keys.X_UMAP in cohort.data.obsm and keys.UMAP not in cohort.steps.all):
        maps = [keys.X_UMAP]
    sources = dict(zip((keys.X_ALIGNED, keys.X_UMAP), (keys.embedding(alignment), *maps), strict=False))
    obsm = {key: cohort.obsm(source).loc[names].to_numpy(dtype=np.float32) for key, source in sources.items()}
    if has_space(fit):
        reference = freeze(fit, obs, obsm, params)
    else:
        samples = AnnData(adata.X, obs=storable(obs), var=pd.DataFrame(index=adata.var_names))
        reference = _refitted(samples, cohort.tumor_label, obsm, params)
    contents = reference.uns[keys.REFERENCE]
    contents["events"] = storable(model_events(cohort, cohort.models.intersection(names)))
    if cohort.params(keys.TRUST).get("alignment") == alignment and not cohort.steps.stale(keys.TRUST):
        contents["checks"] = cohort.uns(keys.TRUST)["checks"].copy()
    if keys.SIMULATED in data.uns:
        reference.uns[keys.SIMULATED] = True
    return reference


def _refitted(samples: AnnData, tumor_label: str, obsm: dict[str, np.ndarray], params: dict) -> AnnData:
    """Make a reference of what 0.1.0 saved: today's model is fitted to its samples, and its map is kept."""
    logger.info("This was aligned by oncoalign 0.1.0, so today's model is fitted to its samples.")
    obs = samples.obs.copy()
    align(samples, batch_key=keys.KIND, tumor_label=tumor_label, study_key=keys.KIND)
    return freeze(samples.uns[keys.ALIGNED], obs, {**obsm, keys.X_ALIGNED: samples.obsm[keys.X_ALIGNED]}, params)


def open_reference(reference: AnnData | str | PathLike[str]) -> AnnData:
    """Read a reference if it is a path, and bring it to today's format. The one given is not changed."""
    adata = read_reference(reference)
    if (contents := adata.uns[keys.REFERENCE])["format_version"] == FORMAT_VERSION:
        return adata
    params = {name: contents["params"][name] for name in ("rank", "labels")}
    return _refitted(expression_of_version_1(adata), contents["kinds"][0], dict(adata.obsm), params)
