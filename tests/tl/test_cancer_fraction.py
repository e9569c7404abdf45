"""The cancer fraction and its interval, with and without a reference, against planted truth and purity from DNA."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oncoalign as oa

ENDS = ["cancer_fraction_low", "cancer_fraction_high"]


def measured(rng, values, prefix="t", noise=0.02):
    values = np.clip(values + rng.normal(0, noise, values.shape), 0, 1)
    return pd.DataFrame(values).add_prefix(prefix, axis=0).rename(columns="cg{:08}".format)


def cohort(rng, n=80, n_features=600, prefix="t"):
    """Tumors of one tissue. Each cancer has flipped some features, a few of them in nearly all patients."""
    normal, purity = rng.beta(0.3, 0.3, n_features), rng.uniform(0.2, 0.95, n)
    cancers = np.where(rng.random((n, n_features)) < rng.beta(0.5, 1.5, n_features), normal < 0.5, normal)
    betas = measured(rng, normal + purity[:, None] * (cancers - normal), prefix)
    return betas, pd.Series(purity, betas.index)


def deconvolved(betas, reference=None, **options):
    tumors = ad.AnnData(betas)
    oa.tl.deconvolve_methylation(tumors, reference, **options)
    return tumors


def atlas(profiles):
    return pd.DataFrame(profiles).add_prefix("type", axis=0).rename(columns="cg{:08}".format)


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(1, 3))
def test_each_tissue_is_diluted_by_its_own_normal_cells(seed, n_tissues):
    rng = np.random.default_rng(seed)
    betas, purity = map(pd.concat, zip(*(cohort(rng, prefix=name) for name in "abc"[:n_tissues]), strict=True))
    tumors = deconvolved(betas)
    found, shares = tumors.obs["cancer_fraction"], tumors.obsm["proportions"]
    assert found.corr(purity) > 0.93 and (found - purity).abs().mean() < 0.08
    assert purity.between(*(tumors.obs[end] for end in ENDS)).mean() > 0.9
    np.testing.assert_allclose(shares.filter(like="cancer").sum(axis=1), found)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_the_order_of_the_tumors_does_not_matter():
    betas, _ = cohort(np.random.default_rng(0))
    one, other = (deconvolved(table).obs["cancer_fraction"] for table in (betas, betas[::-1]))
    assert (one - other).abs().max() < 0.02


@pytest.mark.parametrize("case", ["noise", "shared profiles", "exact mixtures", "constant"])
def test_without_changes_of_their_own_there_is_no_estimate(case, caplog):
    rng = np.random.default_rng(0)
    mixed = rng.dirichlet(np.ones(4), 60) @ rng.beta(0.3, 0.3, (4, 600))
    values = {"noise": rng.random(mixed.shape), "constant": mixed[[0] * 60]}.get(case, mixed)
    tumors = deconvolved(measured(rng, values, noise=0.03 * (case == "shared profiles")))
    assert tumors.obs["cancer_fraction"].isna().all() and (tumors.obs[ENDS] == [0, 1]).all(axis=None)
    assert tumors.obsm["proportions"].columns.str.startswith("component").all()
    assert "cannot be told" in caplog.text


def test_normal_samples_of_another_tissue_get_no_estimate():
    rng = np.random.default_rng(0)
    betas, purity = cohort(rng)
    normals = measured(rng, np.tile(rng.beta(0.3, 0.3, 600), (20, 1)), "n")
    found = deconvolved(pd.concat([betas, normals])).obs["cancer_fraction"]
    assert found[normals.index].isna().all() and found.corr(purity) > 0.95


def test_expression_helps_the_tumors_that_have_it():
    rng = np.random.default_rng(0)
    betas, purity = cohort(rng, 200, 30)
    linear = np.outer(1 - purity, rng.gamma(1, 100, 300) * (np.arange(300) < 120)) + rng.gamma(5, 2, (200, 300))
    rna = pd.DataFrame(np.log2(1 + linear), betas.index).add_prefix("g")[:49:-1]
    mdata = oa.pp.combine(tumor={"rna": rna, "meth": betas}, cell_line=rna[:5].add_prefix("line", axis=0))
    alone, both = (
        oa.tl.deconvolve_methylation(mdata, expression=name, copy=True).obs["cancer_fraction"] for name in (None, "rna")
    )
    assert 1 - both[rna.index].corr(purity) < 0.9 * (1 - alone[rna.index].corr(purity))
    pd.testing.assert_series_equal(alone[betas.index[:50]], both[betas.index[:50]])
    with pytest.raises(ValueError, match="no modality 'counts'"):
        oa.tl.deconvolve_methylation(mdata, expression="counts")


@pytest.mark.parametrize("width", [1, 0.85])
@pytest.mark.parametrize("cancer", [0, 2])
def test_a_narrower_range_is_not_cancer(width, cancer):
    rng = np.random.default_rng(0)
    profiles, shares = rng.beta(0.3, 0.3, (5, 2000)), rng.dirichlet([cancer or 1e-9, 1, 1, 1, 1], 60)
    tumors = deconvolved(measured(rng, 0.5 + width * (shares @ profiles - 0.5)), atlas(profiles[1:]))
    assert np.abs(tumors.obs["cancer_fraction"] - shares[:, 0]).mean() < (0.03 if cancer else 0.05)
    np.testing.assert_allclose(tumors.varm["meth_profiles"]["type0"], 0.5 + width * (profiles[1] - 0.5), atol=0.035)


def test_a_missing_normal_type_is_not_surely_cancer(caplog):
    rng = np.random.default_rng(0)
    profiles = rng.beta(0.3, 0.3, (4, 600))
    tumors = deconvolved(measured(rng, rng.dirichlet(np.ones(4), 60) @ profiles), atlas(profiles[1:]))
    assert (tumors.obs["cancer_fraction_low"] == 0).all() and "that the reference lacks" in caplog.text


@pytest.mark.parametrize(("difference", "noise"), [(0.005, 0.02), (0.04, 0.15)])
def test_alike_types_are_reported_together(difference, noise, caplog):
    rng = np.random.default_rng(0)
    distinct = rng.beta(0.3, 0.3, (3, 400))
    profiles = np.vstack([distinct[:2], np.clip(distinct[2] + rng.normal(0, difference, (20, 400)), 0, 1)])
    shares = rng.dirichlet([3, 2, *[0.3] * 20], 60)
    found = deconvolved(measured(rng, shares @ profiles, noise=noise), atlas(profiles[1:])).obsm["proportions"]
    assert "type0" in found and "reported together" in caplog.text
    for name in found.filter(like="type"):
        truth = shares[:, [1 + int(part[4:]) for part in name.split(" + ")]].sum(axis=1)
        assert np.corrcoef(found[name], truth)[0, 1] > 0.6
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_an_atlas_works_as_it_is_read(tmp_path):
    rng = np.random.default_rng(0)
    profiles = rng.beta(0.3, 0.3, (4, 300)).round(3)
    betas, table = measured(rng, rng.dirichlet(np.ones(4), 30) @ profiles), atlas(profiles[1:])
    expected = deconvolved(betas, ad.AnnData(table, obs=pd.DataFrame({"cell_type": table.index}, table.index)))
    path = tmp_path / "atlas.csv"
    pd.concat([table.T, table.T[:7]]).rename_axis("CpGs").to_csv(path)
    for reference in (oa.io.read_matrix(path), pd.read_csv(path), pd.read_csv(path, index_col=0), ad.AnnData(table.T)):
        found = deconvolved(betas, reference).obsm["proportions"]
        pd.testing.assert_frame_equal(found, expected.obsm["proportions"], atol=1e-3)


@pytest.mark.parametrize(
    "name", ["acc_tumors_meth", "breast_tumors_meth", "colorectal_tcga_meth27k", "lung_tcga_meth27k"]
)
def test_real_tumors_without_a_reference(shared, name):
    tumors = ad.read_h5ad(next(shared.glob(f"data/*/{name}.h5ad")))
    oa.tl.deconvolve_methylation(tumors)
    obs = tumors.obs.dropna(subset="purity")
    assert obs["cancer_fraction"].corr(obs["purity"], method="spearman") > 0.65
    assert (obs["cancer_fraction"] - obs["purity"]).abs().mean() < 0.12
    assert obs["purity"].between(*(obs[end] for end in ENDS)).mean() > 0.85
