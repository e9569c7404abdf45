"""The deconvolution of `flavor="ctdpathsim"` against the plain version."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose

import oncoalign as oa

from . import edec

TYPES = np.repeat(["stromal", "epithelial", "immune"], [6, 5, 7])


def table(values, prefix):
    return pd.DataFrame(values).rename(index=f"{prefix}{{}}".format, columns="g{}".format)


@pytest.fixture
def mixed():
    """Tumors' betas and sorted cells. Many profiles and proportions lie at their bounds."""
    rng = np.random.default_rng(0)
    profiles = rng.beta(0.4, 0.4, (3, 90))
    betas = rng.dirichlet([0.5] * 3, 24) @ profiles + rng.normal(0, 0.05, (24, 90))
    cells = profiles[pd.factorize(TYPES)[0]] + rng.normal(0, rng.uniform(0.02, 0.2, 90), (len(TYPES), 90))
    reference = AnnData(table(cells.clip(0, 1), "c"))
    reference.obs["cell_type"] = TYPES
    return AnnData(table(betas.clip(0, 1), "t")), reference


@pytest.mark.parametrize("n", [20, 500], ids=["limited by number", "limited by p"])
def test_markers(mixed, n):
    reference = mixed[1]
    assert set(oa.tl.select_markers(reference, n)) == set(reference.var_names[edec.markers(reference.X, TYPES, n)])


def test_rounds_from_a_given_start(mixed):
    tumors = mixed[0]
    start = pd.DataFrame(np.random.default_rng(1).dirichlet([0.25] * 4, tumors.n_obs), tumors.obs_names)
    oa.tl.deconvolve_methylation(tumors, flavor="ctdpathsim", init=start, max_iter=5)
    shares, profiles, rss = edec.deconvolve(tumors.X, start.to_numpy(), 5)
    assert (shares == 0).any() and (profiles == 0).any() and (profiles == 1).any()
    assert_allclose(tumors.uns["proportions"]["rss"], rss, rtol=1e-8)
    assert_allclose(tumors.obsm["proportions"], shares, atol=1e-6)
    assert_allclose(tumors.varm["meth_profiles"], profiles.T, atol=1e-6)


def test_the_whole_fit_from_a_reference(mixed):
    tumors, reference = mixed
    oa.tl.deconvolve_methylation(tumors, reference, flavor="ctdpathsim", n_markers=24)
    markers, means = edec.markers(reference.X, TYPES, 24), reference.to_df().groupby(TYPES).mean()
    betas = tumors.X[:, markers]
    shares, _, _ = edec.deconvolve(betas, edec.proportions(betas, means.to_numpy()[:, markers]))
    assert_allclose(tumors.obsm["proportions"][means.index], shares, atol=1e-5)
    assert_allclose(tumors.varm["meth_profiles"][means.index], edec.methylation_profiles(tumors.X, shares).T, atol=1e-5)


def test_expression_profiles():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([1] * 4, 30)
    linear = shares @ rng.lognormal(3, 2, (4, 80)) * rng.lognormal(0, 0.4, (30, 80))
    tumors = AnnData(table(np.log2(linear + 1), "t"))
    tumors.obsm["proportions"] = pd.DataFrame(shares, tumors.obs_names, list("abcd"))
    oa.tl.deconvolve_expression(tumors)
    expected = edec.expression_profiles(linear, shares)
    assert (expected == 0).any()
    assert_allclose(tumors.varm["rna_profiles"], expected.T, rtol=1e-6, atol=1e-6)
