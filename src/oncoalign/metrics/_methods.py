"""Run any similarity method on a stand-in for the user's object, which stays as it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from oncoalign import tl
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.baselines import BASELINES
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data, quiet_mudata
from oncoalign._data.similarities import to_obsp

Method: TypeAlias = str | Callable[[Data], pd.DataFrame]

#: The package's own methods, with their flavors.
ALIGNMENTS: dict[str, Any] = {"oncoalign": None, "celligner": "celligner"}
PATHWAY_SCORES: dict[str, Any] = {"pathway": None, "ctdpathsim": "ctdpathsim"}
BUILT_IN = (*ALIGNMENTS, *PATHWAY_SCORES, *BASELINES)
#: A key of its own, so that a method inherits nothing from a stored result.
SCRATCH = "_compared"


@dataclass(frozen=True)
class Settings:
    """What the methods need beside the data."""

    label: str
    modality: str
    gene_sets: Any
    drivers: Any
    events: str
    seed: int
    purity: str = "purity"

    def check(self, method: Method) -> None:
        """Refuse, before any work, a method that lacks its input."""
        if method in PATHWAY_SCORES and self.gene_sets is None:
            raise ValueError(f"The method {method!r} needs gene sets. Give them with `gene_sets=`.")

    def run(self, data: Data, method: Method) -> str:
        """Put the method's similarity into `data`, unless it names a stored one, and return its key."""
        key = SCRATCH
        if not isinstance(method, str):
            data.obsp[key] = _as_obsp(Cohort(data), method(data))
        elif method in ALIGNMENTS:
            tl.align(data, flavor=ALIGNMENTS[method], modality=self.modality, seed=self.seed)
            tl.similarity(data, flavor=ALIGNMENTS[method], modality=self.modality, key_added=key)
        elif method in PATHWAY_SCORES:
            flavor = PATHWAY_SCORES[method]
            tl.pathway_similarity(data, gene_sets=self.gene_sets, drivers=self.drivers, flavor=flavor, key_added=key)
        elif method in BASELINES:
            if method == "euclidean":
                tl.align(data, flavor="celligner", modality=self.modality, seed=self.seed)
            modality = self.events if method == "jaccard" else self.modality
            tl.rival_similarity(
                data, method, label=self.label, purity=self.purity, modality=modality, key_added=key, seed=self.seed
            )
        else:
            return method
        return key


def _as_obsp(cohort: Cohort, scores: pd.DataFrame) -> Any:
    if not isinstance(scores, pd.DataFrame) or not (
        scores.index.isin(cohort.tumors).any() and scores.columns.isin(cohort.models).any()
    ):
        raise ValueError("A method must return a DataFrame with tumors' names as its rows and models' as its columns.")
    block = scores.reindex(index=cohort.tumors, columns=cohort.models).to_numpy(dtype=np.float32)
    return to_obsp(cohort, block, cohort.tumors, cohort.models)


def stand_in(cohort: Cohort) -> Data:
    """Return an object with the same entries, sharing their arrays, in which results can be stored."""
    data = cohort.data
    with quiet_mudata():
        if isinstance(data, MuData):
            result = MuData({name: _shallow(adata) for name, adata in data.mod.items()})
            result.obs = data.obs.loc[result.obs_names].copy()
            order = cohort.positions(result.obs_names)
            same = np.array_equal(order, np.arange(len(order)))
            for name in set(data.obsm) - set(data.mod):
                result.obsm[name] = data.obsm[name] if same else data.obsm[name].take(order, axis=0)
            for name, pairs in data.obsp.items():
                result.obsp[name] = pairs if same else pairs[order][:, order]
            result.uns = dict(data.uns)
        else:
            result = _shallow(data)
    kinds = {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    result.uns[keys.REGISTRY] = {**data.uns.get(keys.REGISTRY, {}), **kinds}
    return result


def _shallow(adata: AnnData) -> AnnData:
    entries = {
        slot: {name: value for name, value in getattr(adata, slot).items() if name is not None}
        for slot in ("obsm", "obsp", "varm", "layers", "uns")
    }
    return AnnData(adata.X, obs=adata.obs.copy(), var=adata.var.copy(), **entries)


def measurements(cohort: Cohort, names: pd.Index) -> Data:
    """Return a new object with the named samples' measurements, and no annotation or result."""

    def part(adata: AnnData) -> AnnData:
        rows = np.flatnonzero(adata.obs_names.isin(names))
        obs, var = pd.DataFrame(index=adata.obs_names[rows]), pd.DataFrame(index=adata.var_names)
        return AnnData(Rows(adata.X, rows).dense(), obs=obs, var=var)

    if not cohort.modalities:
        return part(cohort.data)
    parts = {name: part(adata) for name, adata in cohort.modalities.items()}
    with quiet_mudata():
        return MuData({name: adata for name, adata in parts.items() if adata.n_obs})
