"""Store a step's results. A step writes its own keys, and nothing that was there is lost."""

import inspect
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign import __version__
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, quiet_mudata
from oncoalign._data.storable import storable
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger
from oncoalign._utils.memo import forget

Entries = Mapping[str, Any] | None


class Step(NamedTuple):
    """The key of a step's entry in `uns`, and the call that repeats it."""

    key: str
    call: str


def _tool(call: str) -> str:
    return call.partition("(")[0].replace("mnn_align", "align")


def _entries(cohort: Cohort, attribute: str) -> list[Any]:
    found = (getattr(part, attribute, None) for part in (cohort.data, *cohort.modalities.values()))
    return [entries for entries in found if entries is not None]  # a MuData has no layers


def claim(cohort: Cohort, key: str, tool: Callable[..., Any], given: Mapping[str, Any], **slots: Iterable[str]) -> Step:
    """Refuse, before any work, a key that would overwrite something else.

    `tool` is the public function, and `given` its `locals()`. `slots` are the names that it will write, by attribute.
    """
    if not isinstance(key, str) or key in ("", ".") or "/" in key:
        raise ValueError(f"{key!r} cannot be saved as a key. Choose a name without '/'.")
    changed = {
        name: given[name] if given[name] is None or np.isscalar(given[name]) else ...
        for name, parameter in list(inspect.signature(tool).parameters.items())[1:]
        if name != "copy"
        and not (given[name] is parameter.default or (np.isscalar(given[name]) and given[name] == parameter.default))
    }
    options = "".join(f", {name}={'...' if value is ... else repr(value)}" for name, value in changed.items())
    call, steps = f"oa.tl.{tool.__name__}(data{options})", cohort.steps
    entries = [(attribute, name) for attribute, names in slots.items() for name in names]

    def is_rerun(other: str) -> bool:
        if not (earlier := steps.call(other)):  # 0.1.0 kept no calls
            return other == key and any(key in steps.writers(*entry) for entry in entries)
        return _tool(earlier) == _tool(call) and other.removesuffix(keys.OF_TUMORS) == key.removesuffix(keys.OF_TUMORS)

    taken = key in steps.all and not is_rerun(key)
    if "key_added" in changed:
        taken |= key in keys.RESERVED and _tool(keys.made_by(key) or "") != _tool(call)
        for attribute, name in [("uns", key), ("obsp", key), *entries]:
            if any(name in present for present in _entries(cohort, attribute)):
                taken |= not any(map(is_rerun, steps.writers(attribute, name)))
    if taken:
        key = given.get("key_added") or key
        raise InputError(
            f"{key!r} already names another result or entry, which would be lost.", "Choose another {}.", "key_added"
        )
    return Step(key, call)


def store(
    cohort: Cohort,
    step: Step | str,
    *,
    params: Mapping[str, Any],
    needs: Iterable[str] = (),
    reads: Iterable[str] = (),
    info: Entries = None,
    obs: Entries = None,
    obsm: Entries = None,
    obsp: Entries = None,
    modality: str = keys.RNA,
    embeddings: Entries = None,
    **of_modality: Entries,
) -> None:
    """Write all of one step's results. Call it once, last, so that a step that fails leaves nothing behind.

    Parameters
    ----------
    step
        What :func:`claim` returned, or a key of `keys.MADE_BY`. `uns[key]` gets `params` and `info`.
    needs, reads
        The steps whose results this one read, and the modalities whose values it read.
    obs, obsm
        Series and DataFrames indexed by sample name. Other samples get missing values. An `obsm` array must
        already have a row for every sample. The columns also go to each modality, where scanpy looks for them.
    obsp
        Sparse matrices over all samples.
    modality
        The modality that the entries below belong to.
    embeddings
        Arrays or tables with a row for each of its samples, for its `obsm` and, padded with NaN, the global one.
    of_modality
        Its `var`, `varm`, `layers` and `uns`, and its `obsp` as `graphs`.
    """
    key, call = Step(step, keys.MADE_BY[step]) if isinstance(step, str) else step
    data, entry = cohort.data, cohort.steps.entry(needs, reads)
    if data.is_view:  # as scanpy does: the view becomes an object of its own, and its parent is untouched
        with quiet_mudata():
            data._init_as_actual(data.copy())
    parts, owner = {"": data, **cohort.modalities}, modality if cohort.modalities else ""

    writes: dict[str, Any] = {}
    for name, values in (obs or {}).items():
        column = _for_all_samples(values, cohort.names)
        writes |= {f"{where}/obs/{name}": column.reindex(part.obs_names) for where, part in parts.items()}
    for name, values in (obsm or {}).items():
        writes[f"/obsm/{name}"] = values.reindex(cohort.names) if isinstance(values, pd.DataFrame) else values
    for name, values in (embeddings or {}).items():
        padded = pd.DataFrame(values, index=parts[owner].obs_names).reindex(cohort.names)
        writes[f"/obsm/{name}"] = padded if isinstance(values, pd.DataFrame) else np.array(padded, order="C")
        writes[f"{owner}/obsm/{name}"] = values
    writes |= {f"/obsp/{name}": values for name, values in (obsp or {}).items()}
    for attribute, entries in of_modality.items():
        writes |= {f"{owner}/{attribute.replace('graphs', 'obsp')}/{name}": v for name, v in (entries or {}).items()}
    # A layer may be lazy, and its embedding changes with it.
    outcome = _fingerprint(values for slot, values in writes.items() if slot.split("/")[1] not in ("layers", "uns"))

    steps = dict(cohort.steps.all)
    ours = {slot for other in steps.values() for slot in other["slots"]} | {f"/uns/{name}" for name in steps}
    record = {f"/uns/{key}": storable({"params": params, **(info or {})})}
    _set_aside(parts, [slot for slot in writes | record if slot not in ours], "input")
    _set_aside(parts, [slot for slot in steps.get(key, {}).get("slots", ()) if slot not in writes], "earlier")
    for slot, values in (writes | record).items():
        where, attribute, name = slot.split("/", 2)
        getattr(parts[where], attribute)[name] = values
    for name, other in steps.items():  # `project` and the alignment have keys in common, which go to the later one
        if _tool(cohort.steps.call(name)) != _tool(call):
            steps[name] = {**other, "slots": storable([slot for slot in other["slots"] if slot not in writes])}
    steps[key] = storable({"call": call, "slots": list(writes), "outcome": outcome, **entry})
    kinds = {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    data.uns[keys.REGISTRY] = {"version": __version__, **kinds, "steps": steps}
    for part in parts.values():
        forget(part)
    added = ", ".join(dict.fromkeys(slot.split("/", 1)[1] for slot in writes))
    logger.info("%s: done in %.1f s; added %s", key, time.perf_counter() - cohort.started, added)
    cohort.started = time.perf_counter()


def _set_aside(parts: Mapping[str, Any], slots: Iterable[str], prefix: str) -> None:
    """Rename the entries that are in these slots."""
    moved = {}
    for slot in slots:
        where, attribute, name = slot.split("/", 2)
        entries, new = getattr(parts.get(where), attribute, {}), f"{prefix}_{name}"
        if name in entries:
            while new in entries:
                new += "_"
            entries[new] = entries.pop(name)
            moved[name] = f"{name!r} as {new!r}"
    if moved:
        logger.warning("Kept the %s %s.", prefix, ", ".join(moved.values()))


def _fingerprint(results: Iterable[Any]) -> int:
    total = 0
    for result in results:
        if isinstance(result, pd.Series | pd.DataFrame):
            result = pd.util.hash_pandas_object(result, index=False)
        for array in (result.data, result.indices, result.indptr) if sparse.issparse(result) else (result,):
            total = zlib.crc32(np.ascontiguousarray(array).data, total)
    return total


def _for_all_samples(values: pd.Series, names: pd.Index) -> pd.Series:
    if values.dtype == bool and len(values) < len(names):
        values = values.astype("boolean")
    return storable(values.reindex(names))
