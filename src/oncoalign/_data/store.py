"""Store a step's results, and remove the results that it makes stale."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign import __version__
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, quiet_mudata
from oncoalign._data.storable import storable
from oncoalign._utils.log import logger

Entries = Mapping[str, Any] | None


def store(
    cohort: Cohort,
    key: str,
    *,
    params: Mapping[str, Any],
    needs: Iterable[str] = (),
    info: Entries = None,
    obs: Entries = None,
    obsm: Entries = None,
    obsp: Entries = None,
    modality: str = keys.RNA,
    embeddings: Entries = None,
    var: Entries = None,
    varm: Entries = None,
    layers: Entries = None,
) -> None:
    """Write all of one step's results. Call it once, last, so that a step that fails leaves nothing behind.

    The step's earlier results are removed first, and so are those of every step that needed them.

    Parameters
    ----------
    key
        The step's name: `uns[key]` gets `params` and `info`.
    needs
        The keys of the steps whose results this one read.
    obs, obsm
        Series and DataFrames indexed by sample name. Other samples get missing values. An `obsm` array must
        already have a row for every sample.
    obsp
        Sparse matrices over all samples.
    modality
        The modality that the entries below belong to.
    embeddings
        Arrays with one row for each of its samples. They go to its `obsm` and, padded with NaN, to the global one.
    var, varm, layers
        Its other entries.
    """
    if not key or "/" in key:
        raise ValueError(f"{key!r} cannot be saved as a key. Choose a name without '/'.")
    data = cohort.data
    if data.is_view:  # as scanpy does: the view becomes an object of its own, and its parent is untouched
        with quiet_mudata():
            data._init_as_actual(data.copy())
    steps = _forget(cohort, key)

    own = {
        "obs": {name: _for_all_samples(values, cohort.names) for name, values in (obs or {}).items()},
        "obsm": {
            name: v.reindex(cohort.names) if isinstance(v, pd.DataFrame) else v for name, v in (obsm or {}).items()
        },
        "obsp": dict(obsp or {}),
    }
    writes = [("", data, own)]
    if embeddings or var or varm or layers:
        adata = cohort.modality(modality)
        if adata is not data:
            own["obsm"] |= {name: _padded(cohort, adata, values) for name, values in (embeddings or {}).items()}
        parts = {"obsm": embeddings, "var": var, "varm": varm, "layers": layers}
        writes.append(("" if adata is data else modality, adata, {a: dict(e or {}) for a, e in parts.items()}))

    slots = []
    for owner, target, attributes in writes:
        for attribute, entries in attributes.items():
            for name, values in entries.items():
                getattr(target, attribute)[name] = values
                slots.append(f"{owner}/{attribute}/{name}")
    data.uns[key] = storable({"params": params, **(info or {})})
    steps[key] = storable({"slots": slots, "needs": list(needs)})
    data.uns[keys.REGISTRY] = {
        "version": __version__,
        "batch_key": cohort.batch_key,
        "tumor_label": cohort.tumor_label,
        "steps": steps,
    }
    added = ", ".join(slot.lstrip("/") for slot in slots)
    logger.info("%s: done in %.1f s; added %s", key, time.perf_counter() - cohort.started, added or f"uns/{key}")
    cohort.started = time.perf_counter()


def _forget(cohort: Cohort, key: str) -> dict[str, Any]:
    """Remove a step and all that was computed from it, and return the steps that remain."""
    steps = dict(cohort.data.uns.get(keys.REGISTRY, {}).get("steps", {}))
    stale = [key]
    for name in stale:
        stale += [other for other, step in steps.items() if name in list(step["needs"]) and other not in stale]
    for name in stale:
        if name not in steps:
            continue
        for slot in steps.pop(name)["slots"]:
            owner, attribute, entry = str(slot).split("/", 2)
            target = cohort.modalities.get(owner) if owner else cohort.data
            if target is not None and entry in getattr(target, attribute):
                del getattr(target, attribute)[entry]
        cohort.data.uns.pop(name, None)
    if stale[1:]:
        logger.info("%s: removed the results that it outdates: %s", key, ", ".join(stale[1:]))
    return steps


def _for_all_samples(values: pd.Series, names: pd.Index) -> pd.Series:
    if values.dtype == bool and len(values) < len(names):
        values = values.astype("boolean")
    return storable(values.reindex(names))


def _padded(cohort: Cohort, adata: AnnData, values: np.ndarray) -> np.ndarray:
    padded = np.full((len(cohort.names), values.shape[1]), np.nan, dtype=values.dtype)
    padded[cohort.positions(adata.obs_names)] = values
    return padded
