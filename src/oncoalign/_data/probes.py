"""Bring the probes of EPICv2 to the names that the older arrays use."""

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.moments import group_means
from oncoalign._data.storable import text_index


def site_names(probes: pd.Index | pd.Series) -> pd.Index:
    """Cut off the design and the replicate's number, as in `cg00000029_TC21`."""
    return text_index(probes).str.replace(r"^((?:cg|ch\.|rs|nv-).+)_[TB][CO][12]\d+$", r"\1", regex=True)


def by_site(adata: AnnData) -> AnnData:
    """Average the probes that measure one site. Any other table is returned itself."""
    if (sites := site_names(adata.var_names)).equals(text_index(adata.var_names)):
        return adata
    groups, names = pd.factorize(sites)
    means = group_means(Rows(adata.X), groups, np.arange(adata.n_vars))
    return AnnData(means, obs=adata.obs.copy(), var=pd.DataFrame(index=text_index(names)))
