"""The record of which step wrote what, and from what, which tells whether a stored result still holds."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from oncoalign._core.arrays.blocks import Rows
from oncoalign._data import keys
from oncoalign._utils.errors import InputError
from oncoalign._utils.memo import once

if TYPE_CHECKING:
    from oncoalign._data.cohort import Cohort

#: The alignment fits these again by itself, so the list of calls to repeat leaves them out.
REFITTED = (keys.KIND_CLUSTER, keys.SELECTED, keys.CPCA)


def _hashes(names: Any) -> np.ndarray:
    return pd.util.hash_array(np.asarray(names, dtype=object), categorize=False)


def _checksums(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # Integer sums are the same on any processor. Each weight follows its feature's name, so their order is free.
    return np.einsum("ij,j->i", block.astype(np.float32, copy=False).view(np.uint32), weights)


def _differ(then: Any, now: Any) -> bool:
    """Compare the values of the samples that are in both."""
    rows = pd.Index(then["samples"]).get_indexer(now["samples"])
    return bool((then["values"][rows] != now["values"])[rows >= 0].any())


class Steps:
    """The steps in `uns["oncoalign"]`, for the length of one public call.

    A step's entry has its `call`, its `slots` (as `modality/attribute/name`), a fingerprint of its `outcome`, the
    steps that it `needs` with the outcomes that it has `seen`, and checksums by sample of the `kinds` and `inputs`.
    Version 0.1.0 wrote only `slots` and `needs`.
    """

    def __init__(self, cohort: "Cohort") -> None:
        self.cohort = cohort
        self._inputs: dict[str, dict[str, Any]] = {}

    @property
    def all(self) -> dict[str, Any]:
        """Each step's entry, by its key."""
        return self.cohort.data.uns.get(keys.REGISTRY, {}).get("steps", {})

    def call(self, key: str) -> str:
        """Return the call that made a step; empty if that is not known."""
        return self.all[key].get("call") or keys.made_by(key) or ""

    def writers(self, attribute: str, name: str) -> list[str]:
        """Return the steps that wrote an entry, in any modality. A user's own entry has none."""
        if attribute == "uns" and name in self.all:
            return [name]
        return [
            k for k, step in self.all.items() if any(s.split("/", 1)[1] == f"{attribute}/{name}" for s in step["slots"])
        ]

    @cached_property
    def kinds(self) -> dict[str, np.ndarray]:
        """A checksum of each sample's kind, and of its side."""
        return {"samples": _hashes(self.cohort.names), "values": _hashes(self.cohort.kind) + self.cohort.is_tumor}

    def inputs(self, modality: str, *, even_lazy: bool = False) -> dict[str, Any] | None:
        """Return a checksum of each sample's values; none if they are not there, or not in memory."""
        adata = self.cohort.modalities.get(modality) if self.cohort.modalities else self.cohort.data
        if modality not in self._inputs and adata is not None and (even_lazy or not adata.isbacked):
            matrix = adata.X
            if isinstance(matrix, np.ndarray) or sparse.issparse(matrix) or (even_lazy and matrix is not None):
                weights = _hashes(adata.var_names).astype(np.uint32) | 1
                values = once(matrix, weights.tobytes(), lambda: Rows(matrix).stack(_checksums, weights))
                self._inputs[modality] = {"samples": _hashes(adata.obs_names), "values": values, "width": adata.n_vars}
        return self._inputs.get(modality)

    def stale(self, key: str) -> dict[str, str]:
        """Return the stale steps among this one and those that it rests on, earliest first, each with the reason."""
        return self.cohort.once(("stale", key), lambda: self._stale(key))

    def _stale(self, key: str) -> dict[str, str]:
        step, found = self.all.get(key, {}), dict[str, str]()
        for need in step.get("needs", ()):
            found |= self.stale(need)
            if self.all.get(need, {}).get("outcome") != step.get("seen", {}).get(need):
                found[key] = f"{need!r} was computed again"
        if "kinds" in step and _differ(step["kinds"], self.kinds):
            found[key] = "the samples' kinds have changed"
        for modality, then in step.get("inputs", {}).items():
            # The checksums of a subset of the features cannot be compared.
            if (now := self.inputs(modality)) and now["width"] >= then["width"] and _differ(then, now):
                found[key] = f"the values of {modality!r} have changed"
        return {name: why for name, why in found.items() if name != key} | {key: found.get(key, "")} if found else {}

    def check(self, attribute: str, name: str) -> None:
        """Refuse to read an entry that is stale, and name the calls to repeat."""
        for key in self.writers(attribute, name):
            if stale := self.stale(key):
                calls = [self.call(k) or f"the step that made {k!r}" for k in stale if k == key or k not in REFITTED]
                cause = f"{name!r} is out of date, since {next(iter(stale.values()))}."
                raise InputError(cause, "Run {} again" + "".join(f", then `{c}`" for c in calls[1:]) + ".", calls[0])

    def entry(self, needs: Iterable[str], modalities: Iterable[str]) -> dict[str, Any]:
        """Describe what a step is computed from."""
        needs = [need for need in needs if need in self.all]
        seen = {need: self.all[need]["outcome"] for need in needs if "outcome" in self.all[need]}
        inputs = {name: found for name in modalities if (found := self.inputs(name))}
        return {"needs": needs, "seen": seen, "kinds": self.kinds, "inputs": inputs}
