"""The stored forms of the default alignment: in a result's `uns`, and frozen in a reference of any version."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad

from oncoalign import __version__
from oncoalign._core.alignment.contamination import Contamination
from oncoalign._core.alignment.placement import Frozen
from oncoalign._core.alignment.space import Space
from oncoalign._data import keys
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.errors import InputError

FORMAT_VERSION = 2
#: The entries of a stored alignment that a reference keeps.
FROZEN = ("studies", "genes", "levels", "chosen", "space", "contamination")


def freeze(fit: Mapping[str, Any], obs: pd.DataFrame, obsm: Mapping[str, np.ndarray], params: Mapping) -> AnnData:
    """Make a reference of an alignment, its samples' kinds and labels, and their coordinates."""
    reference = AnnData(obsm[keys.X_ALIGNED][:, : params["rank"]].copy(), obs=storable(obs), obsm=dict(obsm))
    reference.var_names = text_index(reference.var_names)
    contents = {"format_version": FORMAT_VERSION, "version": __version__, "params": {**params, "align": fit["params"]}}
    reference.uns[keys.REFERENCE] = storable(contents | {name: fit[name] for name in FROZEN})
    return reference


def read_reference(reference: AnnData | str | PathLike[str]) -> AnnData:
    """Read a reference if it is a path, and check that it is one which this version can use."""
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
    return adata


def unfreeze(contents: Mapping[str, Any]) -> tuple[Frozen, pd.Index]:
    """Return the space with each kind's broadest study, and those kinds, the tumors first."""
    studies = contents["studies"].reset_index(drop=True)
    broadest = studies.sort_values("breadth", ascending=False, kind="stable").drop_duplicates("kind").sort_index()
    space = Space(**contents["space"])
    frozen = Frozen(
        space._replace(means=space.means[broadest.index], places=space.places[broadest.index]),
        Contamination(**contents["contamination"]),
        contents["levels"],
        contents["chosen"],
        *broadest[["radius", "most_outside"]].to_numpy(dtype=np.float32).T,
    )
    return frozen, text_index(broadest["kind"])


def expression_of_version_1(reference: AnnData) -> AnnData:
    """Rebuild the samples' expression from a reference of format 1, so that today's model can be fitted to it.

    That format holds profiles in low rank. A profile was `(x - mean) * gain` for the sample's kind, shrunk along some
    directions, moved by the kind's offset, and scaled to one length.
    """
    contents = reference.uns[keys.REFERENCE]
    frame = {name: np.asarray(values, dtype=np.float32) for name, values in contents["frame"].items()}
    kinds = pd.Index(contents["kinds"]).get_indexer(reference.obs[keys.KIND])
    profiles = np.asarray(reference.X) @ contents["basis"].astype(np.float32).T + contents["mean"]
    for kind, (mean, gains) in enumerate(zip(frame["means"], frame["gains"], strict=True)):
        own = profiles[kinds == kind]
        own -= own.mean(axis=0)
        kept = 1 - frame["shrinkage"]  # a direction that was taken out whole stays out
        own += (own @ frame["directions"] * (1 / np.where(kept > 1e-3, kept, 1) - 1)) @ frame["directions"].T
        own *= frame["radii"][kind] / np.sqrt(np.vecdot(own, own).mean() + 1e-12)
        profiles[kinds == kind] = mean + own / np.maximum(gains, 0.05 * gains.max())
    obs = reference.obs[[*contents["params"]["labels"], keys.KIND]]
    return AnnData(profiles, obs=obs.copy(), var=pd.DataFrame(index=text_index(contents["genes"])))
