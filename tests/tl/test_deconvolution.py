"""The deconvolution of methylation and expression, against planted truth and general-purpose solvers."""

import anndata as ad
import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear, nnls

import oncoalign as oa
from oncoalign._core.deconvolution import cancer_fraction, mixtures
from oncoalign._core.linalg.quadratic import in_box, on_simplex

TYPES = ["T cell", "fibroblast", "endothelium"]


@pytest.fixture
def planted():
    """Noisy mixtures of one cancer and three normal profiles, a reference, and the true proportions."""
    rng = np.random.default_rng(0)
    profiles, shares = rng.beta(0.3, 0.3, (4, 400)), rng.dirichlet([1.5, 0.5, 0.5, 0.5], 60)
    probes = pd.DataFrame(index=[f"cg{i}" for i in range(400)])

    def noisy(values):
        return np.clip(values + rng.normal(0, 0.02, values.shape), 0, 1)

    obs = pd.DataFrame({"cell_type": np.repeat(TYPES, 4)}, index=[f"r{i}" for i in range(12)])
    tumors = ad.AnnData(noisy(shares @ profiles), obs=pd.DataFrame(index=[f"t{i}" for i in range(60)]), var=probes)
    return tumors, ad.AnnData(noisy(np.repeat(profiles[1:], 4, axis=0)), obs=obs, var=probes), shares


@given(st.integers(0, 10**6), st.integers(1, 9), st.booleans())
def test_solvers_reach_the_optimum(seed, k, collinear):
    rng = np.random.default_rng(seed)
    design, targets = rng.random((20, k)), rng.normal(1, 2, (5, 20))
    if collinear:
        design[:, -1] = design[:, 0]
    gram, products = design.T @ design, targets @ design
    for ours, target in zip(in_box(gram, products, 0.4), targets, strict=True):
        best = lsq_linear(design, target, (0, 0.4), tol=1e-13).x
        assert ours.min() >= 0 and ours.max() <= 0.4
        assert np.linalg.norm(design @ ours - target) <= np.linalg.norm(design @ best - target) + 1e-8
    shares = on_simplex(gram, products)
    gradients = shares @ gram - products
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(np.vecdot(shares, gradients), gradients.min(axis=1), atol=1e-7)


def test_default_recovers_proportions_and_holds_the_normals_fixed(planted):
    tumors, reference, shares = planted
    before = tumors.X.copy()
    oa.tl.deconvolve_methylation(tumors, reference=reference[:, ::-1])
    assert np.abs(tumors.obs["cancer_fraction"] - shares[:, 0]).mean() < 0.02
    assert np.abs(tumors.obsm["proportions"][TYPES] - shares[:, 1:]).to_numpy().mean() < 0.02
    np.testing.assert_allclose(tumors.varm["meth_profiles"]["T cell"], reference.X[:4].mean(axis=0))
    np.testing.assert_array_equal(tumors.X, before)


def test_default_finds_the_cancer_without_a_reference(simulated):
    oa.tl.deconvolve_methylation(simulated)
    fractions = simulated.obs["cancer_fraction"]
    assert fractions.corr(simulated.obs["purity"]) > 0.85
    measured = simulated.obs_names.isin(simulated["meth"].obs_names) & (simulated.obs["kind"] == "tumor")
    assert fractions.notna().equals(measured.rename(fractions.name))


@pytest.mark.parametrize("options", [{"init": "random", "n_components": 4}, {"init": "random"}])
def test_published_fit_names_its_components(planted, options):
    tumors, reference, shares = planted
    oa.tl.deconvolve_methylation(tumors, reference=reference)
    oa.tl.deconvolve_methylation(tumors, reference=reference, flavor="ctdpathsim", **options)
    assert "cancer_fraction" not in tumors.obs
    assert tumors.obsm["proportions"].shape[1] == options.get("n_components", tumors.obsm["proportions"].shape[1])
    if "n_components" in options:
        for name, truth in zip(TYPES, shares.T[1:], strict=True):
            assert np.corrcoef(tumors.obsm["proportions"][name], truth)[0, 1] > 0.98
    assert (np.diff(tumors.uns["proportions"]["rss"]) < 1e-8).all()


def test_the_shortcuts_for_large_cohorts_give_the_same(planted, monkeypatch):
    tumors, reference, _ = planted

    def results():
        found = oa.tl.deconvolve_methylation(tumors, reference, n_components=1, copy=True)
        return found.obs["cancer_fraction"], oa.tl.choose_n_components(tumors, [3, 4], n_subsets=3)

    plain = results()
    monkeypatch.setattr(cancer_fraction, "MOST_SEARCHED", 20)
    monkeypatch.setattr(mixtures, "MOST_READ_WHOLE", 20)
    monkeypatch.setattr(mixtures, "N_AXES", 16)
    for short, whole in zip(results(), plain, strict=True):
        assert 0 < np.abs(short - whole).max(axis=None) < 0.01


def test_too_many_components_are_unstable(planted):
    stability = oa.tl.choose_n_components(planted[0], [4, 6], n_subsets=4)["stability"]
    assert stability[4] > 0.95 > 0.7 > stability[6]


@pytest.mark.parametrize("flavor", [None, "ctdpathsim"])
def test_collinear_references_and_gaps(planted, flavor):
    tumors, reference, _ = planted
    twin = reference[:4].copy()
    twin.obs_names, twin.obs["cell_type"] = list("abcd"), "CD4/CD8"
    tumors.X[np.random.default_rng(1).random(tumors.shape) < 0.03] = np.nan
    tumors.X[0], tumors.X[:, 5], reference.X[0, :9] = np.nan, np.nan, np.nan
    oa.tl.deconvolve_methylation(tumors, reference=ad.concat([reference, twin]), flavor=flavor, max_iter=50)
    shares = tumors.obsm["proportions"]
    twins = {"T cell", "CD4_CD8"} if flavor else {"T cell + CD4_CD8"}
    assert {*TYPES[1:], *twins} <= set(shares) and shares.iloc[0].isna().all()
    np.testing.assert_allclose(shares[1:].sum(axis=1), 1)
    assert tumors.varm["meth_profiles"].isna().any(axis=1).tolist() == [i == 5 for i in range(400)]


def test_expression_profiles_and_sample_profiles(simulated):
    with pytest.raises(ValueError, match="deconvolve_methylation"):
        oa.tl.deconvolve_expression(simulated)
    oa.tl.deconvolve_methylation(simulated, reference=simulated.uns["simulated"]["reference"], n_components=2)
    oa.tl.deconvolve_expression(simulated)
    shares, profiles = simulated.obsm["proportions"].dropna(), simulated["rna"].varm["rna_profiles"]
    linear = 2 ** simulated["rna"][shares.index, :30].X.astype(float) - 1
    np.testing.assert_allclose(profiles[:30], [nnls(shares, gene)[0] for gene in linear.T], rtol=1e-4, atol=1e-3)
    own = oa.get.sample_profiles(simulated, shares.index[3])
    np.testing.assert_allclose(own.sum(axis=1), profiles @ shares.iloc[3])
    oa.tl.deconvolve_methylation(simulated, n_components=2)
    with pytest.raises(ValueError, match="out of date.*deconvolve_expression"):
        oa.get.sample_profiles(simulated, shares.index[3])


@pytest.mark.parametrize("flavor", [None, "ctdpathsim"])
def test_dask_gives_the_same_in_three_passes(planted, flavor):
    tumors, reference, shares = planted
    reads = []

    def lazy(values):
        chunks = da.from_array(values, chunks=(20, -1))
        return chunks.map_blocks(lambda chunk: reads.append(1) or chunk, meta=values[:0, :0])

    rna = np.log2(1 + shares @ np.random.default_rng(0).gamma(1, 50, (4, 400)))
    results = []
    for wrap in (np.asarray, lazy):
        meth, expression = (ad.AnnData(wrap(X), obs=tumors.obs.copy(), var=tumors.var) for X in (tumors.X, rna))
        with dask.config.set(scheduler="threads"):
            oa.tl.deconvolve_methylation(meth, reference=reference, flavor=flavor, max_iter=30)
            n_reads = len(reads)
            expression.obsm["proportions"] = meth.obsm["proportions"]
            oa.tl.deconvolve_expression(expression)
        results.append([meth.obsm["proportions"], meth.varm["meth_profiles"], expression.varm["rna_profiles"]])
    assert n_reads == 3 * 3
    for in_memory, on_dask in zip(*results, strict=True):
        pd.testing.assert_frame_equal(in_memory, on_dask, atol=1e-6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t, r: (ad.AnnData(t.to_df() * 100), r, {}), "percentages"),
        (lambda t, r: (oa.pp.m_values(t), r, {}), "M-values"),
        (lambda t, r: (t, oa.pp.m_values(r), {}), "of the reference"),
        (lambda t, r: (ad.AnnData(t.to_df().add_prefix("x")), r, {}), "share no measured probes"),
        (lambda t, r: (t[:3], r, {}), "too few tumors"),
        (lambda t, r: (t[:6], None, {"n_components": 6}), "too few tumors"),
        (lambda t, r: (t, r, {"cell_type_key": "type"}), "cell type"),
        (lambda t, r: (t, r, {"markers": ["cg1"]}), "Only 1 markers"),
        (lambda t, r: (t, r, {"init": "random"}), "published method"),
        (lambda t, r: (t, None, {"init": "reference", "flavor": "ctdpathsim"}), "needs a `reference`"),
        (lambda t, r: (t, r, {"n_components": 5, "flavor": "ctdpathsim"}), "3 components, not 5"),
        (lambda t, r: (t, r, {"init": t.to_df().iloc[:, :3], "flavor": "ctdpathsim"}), "sum to 1"),
    ],
)
def test_bad_input(planted, spoil, message):
    tumors, reference, options = spoil(*planted[:2])
    with pytest.raises(ValueError, match=message):
        oa.tl.deconvolve_methylation(tumors, reference, **options)
    assert not tumors.obsm and not tumors.uns


def test_cancer_fraction_follows_dna_purity(shared):
    tumors, cells = (ad.read_h5ad(shared / f"data/methylation/{n}.h5ad") for n in ("acc_tumors_meth", "sorted_cells"))
    oa.tl.deconvolve_methylation(tumors, reference=cells)
    assert tumors.obs["cancer_fraction"].corr(tumors.obs["purity"], method="spearman") > 0.8


@pytest.mark.parametrize("exact", [True, False])
def test_planted_mixtures_of_real_profiles(shared, exact):
    names = ("edec_true_methylation", "edec_true_proportions", "edec_reference")
    profiles, shares, cells = (ad.read_h5ad(shared / f"data/methylation/{name}.h5ad") for name in names)
    mixed = shares.to_df() @ profiles.to_df()
    tumors = ad.AnnData((mixed + np.random.default_rng(0).normal(0, 0.05, mixed.shape)).clip(0, 1))
    profiles.obs["cell_type"] = profiles.obs_names
    oa.tl.deconvolve_methylation(tumors, profiles[1:] if exact else cells[cells.obs["cell_type"] != "cancer_ep"])
    assert (tumors.obs["cancer_fraction"] - shares.to_df()["CancerEpithelium"]).abs().mean() < 0.05
