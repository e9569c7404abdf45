"""Freeze a fitted map into one small AnnData, and open it again."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad

from oncoalign import __version__
from oncoalign._core.alignment.anchors import Pulls
from oncoalign._core.alignment.contamination import Contamination
from oncoalign._core.alignment.correction import Frame
from oncoalign._core.alignment.placement import Map
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.pca import pca
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import Expression
from oncoalign._data.storable import storable
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError

FORMAT_VERSION = 1
LENGTH, CLUSTER = "profile_length", "profile_cluster"


def _lengths(block: np.ndarray) -> np.ndarray:
    return np.linalg.norm(block, axis=1)


@documented
def build_reference(
    data: Data,
    *,
    labels: str | Sequence[str] = (),
    rank: int = 500,
    seed: int = 0,
    alignment: str = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> AnnData:
    """Freeze the default alignment, so that :func:`project` can place new samples without moving the map.

    The reference holds the fitted corrections, each sample's name, kind and `labels`, its aligned profile in low
    rank, and the UMAP if there is one. It holds no other annotation. Save it with :func:`oncoalign.io.write`.

    Parameters
    ----------
    %(data)s
    labels
        The `obs` columns that new samples are to be called for. Only the tumors' values are used for that.
    rank
        The number of components kept of the aligned profiles.
    %(seed)s
    %(alignment)s
    %(modality)s
    %(kinds)s

    Returns
    -------
    An AnnData of samples by components, with the rest in `obsm` and `uns["reference"]`.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.build_reference(mdata, labels="lineage").shape
    (750, 500)
    """
    check_count("rank", rank)
    cohort = Cohort(data, batch_key, tumor_label)
    fit = cohort.uns(alignment)
    if "frame" not in fit:
        raise InputError(
            "The published method moves each tumor by its neighbours' pairs, so it leaves no correction to freeze.",
            "Align again without a flavor: leave out {}.",
            "flavor",
            "celligner",
        )
    expression = Expression(cohort, modality)
    if not expression.is_current(alignment):
        raise InputError(
            "The samples, genes or values have changed since the alignment.",
            "Run {} again.",
            cohort.steps.call(alignment),
        )
    labels = [labels] if isinstance(labels, str) else list(labels)
    obs = pd.DataFrame({label: cohort.labels(label) for label in labels}, index=cohort.names).loc[expression.names]
    if empty := [label for label in labels if obs.loc[expression.is_tumor, label].isna().all()]:
        raise ValueError(f"No tumor has a label in obs[{empty[0]!r}]. Label some, or leave it out of `labels`.")

    adata = expression.adata
    profiles = Rows(adata.layers[alignment])
    low_rank = pca(profiles, rank, seed=seed)
    names = list(storable(obs))
    obs = obs.assign(**{keys.KIND: expression.kind, LENGTH: profiles.stack(_lengths), CLUSTER: fit["clusters"]})
    reference = AnnData(low_rank.scores.astype(np.float32), obs=storable(obs))
    reference.var_names = storable(reference.var).index
    maps = [
        key
        for key in cohort.steps.all
        if "min_dist" in cohort.params(key) and cohort.params(key).get("alignment") == alignment
    ]
    own_map = (
        keys.X_UMAP
        if keys.X_UMAP in cohort.data.obsm and cohort.alignment_of(keys.UMAP) == alignment
        else next(iter(maps), "")
    )
    for key, source in {keys.X_ALIGNED: keys.embedding(alignment), keys.X_UMAP: own_map}.items():
        if source in cohort.data.obsm:
            reference.obsm[key] = cohort.obsm(source).loc[expression.names].to_numpy(dtype=np.float32)
    contents = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "params": {"rank": rank, "seed": seed, "labels": names, "align": fit["params"]},
        "kinds": fit["kinds"],
        "genes": expression.genes,
        "frame": _as(np.float32, fit["frame"]),
        "centres": _as(np.float32, fit["contamination"]["centres"]),
        "pulls": _as(np.float32, fit["pulls"]),
        "cpcs": _as(np.float32, adata.varm[keys.CPCS]),
        "pcs": _as(np.float32, adata.varm[f"{alignment}_PCs"]),
        "mean": _as(np.float32, low_rank.mean),
        # Half precision is far finer than the low rank is, and these two are most of the file.
        "basis": _as(np.float16, low_rank.components),
        "slopes": _as(np.float16, fit["contamination"]["slopes"]),
    }
    reference.uns[keys.REFERENCE] = storable(contents)
    return reference


def _as(dtype: type, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as(dtype, entry) for key, entry in value.items()}
    return np.array(value, dtype=dtype)


def open_reference(reference: AnnData | str | PathLike[str]) -> tuple[AnnData, Map]:
    """Read a reference if it is a path, check it, and unpack its map."""
    adata = read_h5ad(reference) if isinstance(reference, str | PathLike) else reference
    contents = getattr(adata, "uns", {}).get(keys.REFERENCE)
    if not isinstance(contents, Mapping) or "format_version" not in contents:
        raise InputError(
            "This is not a reference.", "Make one with {}, and give the query first.", "oa.tl.build_reference"
        )
    if contents["format_version"] > FORMAT_VERSION:
        raise ValueError(
            f"The reference has format {contents['format_version']}, and this oncoalign reads up to {FORMAT_VERSION}. "
            f"Upgrade to oncoalign {contents['version']} or later."
        )
    is_tumor = adata.obs[CLUSTER].to_numpy() >= 0
    return adata, Map(
        frame=Frame(**contents["frame"]),
        contamination=Contamination(contents["centres"], _as(np.float32, contents["slopes"])),
        cpcs=contents["cpcs"],
        mean=contents["mean"],
        basis=_as(np.float32, contents["basis"]),
        pcs=contents["pcs"],
        pulls={int(kind): Pulls(**arrays) for kind, arrays in contents["pulls"].items()},
        tumor_points=np.asarray(adata.obsm[keys.X_ALIGNED])[is_tumor],
        tumor_clusters=adata.obs[CLUSTER].to_numpy()[is_tumor],
    )
