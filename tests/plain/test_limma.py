"""The moderated t test against the plain version."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose

import oncoalign as oa

from . import limma


@pytest.mark.parametrize("trend", [True, False])
def test_moderated_t(trend):
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"arm": list("ab") * 8, "site": rng.choice(list("xyz"), 16)}).rename(index=str)
    means = rng.uniform(2, 10, 200)
    adata = AnnData(rng.normal(means, rng.lognormal(0, 0.4, 200) * 3 / means, (16, 200)), obs=obs)
    table = oa.get.differential(adata, "arm", "b", covariates="site", trend=trend).loc[adata.var_names]
    expected = limma.moderated_t(adata.X, obs["arm"] == "b", obs["site"], trend)
    assert_allclose(table[["effect", "t", "p_value"]], np.transpose(expected), rtol=1e-7)
