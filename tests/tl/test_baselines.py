"""The rival similarities, their comparison, and the k-means and forest scores."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import oncoalign as oa
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.baselines import similarities


@pytest.fixture(scope="module")
def _small():
    return oa.datasets.simulate(n_tumors=200, n_models=50, n_genes=1100, modalities="rna")


@pytest.fixture
def small(_small):
    return _small.copy()


def sides(mdata):
    values = mdata["rna"].to_df().astype(float)
    return values[mdata.obs["kind"] == "tumor"], values[mdata.obs["kind"] != "tumor"]


def scores_of(data, method, **options):
    oa.tl.rival_similarity(data, method, **options)
    return oa.get.similarity(data, method)


def correlation(left, right):
    return 1 - cdist(left, right, "correlation")


def scanpy_combat(tumors, models):
    import scanpy as sc

    adata = AnnData(np.vstack([tumors, models]))
    adata.obs["batch"] = ["t"] * len(tumors) + ["m"] * len(models)
    sc.pp.combat(adata)
    return np.split(adata.X, [len(tumors)])


def test_uncorrected_is_pearson(small):
    np.testing.assert_allclose(scores_of(small, "uncorrected"), correlation(*sides(small)), atol=1e-5)


def test_combat_equals_scanpy(small):
    np.testing.assert_allclose(scores_of(small, "combat"), correlation(*scanpy_combat(*sides(small))), atol=1e-4)


def test_combat_shrinks_small_batches_like_scanpy_and_keeps_constant_genes():
    rng = np.random.default_rng(0)
    tumors, models = rng.normal(5, 1, (6, 80)), rng.normal(6, 2, (3, 80))
    ours = similarities.combat(*(Rows(np.column_stack([side, np.full(len(side), 7.0)])) for side in (tumors, models)))
    for side, expected in zip(ours, scanpy_combat(tumors, models), strict=True):
        np.testing.assert_allclose(side.dense()[:, :-1], expected, atol=1e-3)
        assert (side.dense()[:, -1] == 7).all()


def test_yu_equals_a_plain_version(small):
    small.obs.loc[small.obs_names[:20], "purity"] = np.nan
    tumors, models = sides(small)
    purity = small.obs["purity"].dropna().astype(float)
    fits = pd.DataFrame({g: stats.linregress(purity, tumors.loc[purity.index, g])[:4] for g in tumors}).T
    genes = fits.index[~((fits[2] < -0.3) & (fits[3] * len(fits) < 0.01))]
    assert 0 < len(genes) < len(fits)
    adjusted = tumors[genes] - np.outer((purity - purity.mean()).reindex(tumors.index).fillna(0), fits.loc[genes, 0])
    expected = correlation(*(stats.rankdata(side, axis=1) for side in scanpy_combat(adjusted, models[genes])))
    np.testing.assert_allclose(scores_of(small, "yu"), expected, atol=1e-3)


def test_tc_is_spearman_on_the_models_most_variable_ranks(small):
    tumors, models = sides(small)
    genes = models.rank(axis=1).var().nlargest(1000).index
    expected = correlation(tumors[genes].rank(axis=1), models[genes].rank(axis=1))
    np.testing.assert_allclose(scores_of(small, "tc"), expected, atol=1e-5)


def test_tsi_equals_a_version_on_the_exact_svd():
    rng = np.random.default_rng(0)
    programmes = rng.normal(size=(16, 200)) * np.geomspace(3, 0.5, 16)[:, None]
    tumors, models = (rng.normal(size=(n, 16)) @ programmes + rng.normal(0, 0.1, (n, 200)) for n in (80, 20))
    scaled = [stats.zscore(side) for side in (tumors, models)]
    arrays = np.linalg.svd(scaled[0])[2][:16]
    arrays *= np.sign(arrays[np.arange(16), np.abs(arrays).argmax(axis=1)])[:, None]
    expected = correlation(*(correlation(side, arrays) for side in scaled))
    np.testing.assert_allclose(similarities.tsi(Rows(tumors), Rows(models), 0), expected, atol=1e-6)


def test_euclidean_follows_the_alignment(aligned):
    points, is_tumor = aligned.obsm["X_aligned"], aligned.obs["kind"] == "tumor"
    np.testing.assert_allclose(scores_of(aligned, "euclidean"), -cdist(points[is_tumor], points[~is_tumor]), rtol=1e-4)
    oa.tl.align(aligned, flavor="celligner")
    with pytest.raises(ValueError, match=r"rival_similarity\(data, method='euclidean'\)"):
        oa.get.similarity(aligned, "euclidean")


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, np.nan])] * 2), min_size=1, max_size=12))
def test_jaccard_counts_events_measured_in_both(events):
    measured = [(a, b) for a, b in events if not np.isnan(a + b)]
    either = sum(a or b for a, b in measured)
    adata = AnnData(np.array(events, dtype=float).T, obs=pd.DataFrame({"kind": ["tumor", "line"]}, index=["t", "m"]))
    expected = sum(a and b for a, b in measured) / either if either else np.nan
    np.testing.assert_allclose(scores_of(adata, "jaccard").loc["t", "m"], expected, rtol=1e-6)


def test_forest_finds_lineages_from_gene_order_and_not_from_the_models_labels(small):
    scores, lineage = scores_of(small, "gene_pair_forest"), small.obs["lineage"].astype(str)
    known = lineage[scores.columns].isin(lineage[scores.index]) & ~small.obs["undifferentiated"][scores.columns]
    assert (scores.idxmax().map(lineage) == lineage[scores.columns])[known].mean() > 0.9
    is_model = (small.obs["kind"] != "tumor").to_numpy()
    small.obs["lineage"] = lineage.mask(is_model)
    small["rna"].X[is_model] /= 2
    assert scores_of(small, "gene_pair_forest").equals(scores)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("harmony", {}, "must be one of"),
        ("jaccard", {}, "0 and 1"),
        ("euclidean", {}, r"oa\.tl\.align"),
        ("yu", {"purity": "lineage"}, "purity="),
        ("gene_pair_forest", {"label": "kind"}, "two classes"),
    ],
)
def test_rivals_refuse(small, method, options, message):
    with pytest.raises(ValueError, match=message):
        oa.tl.rival_similarity(small, method, **options)
    assert not small.obsp


def test_compare_runs_all_feasible_methods_and_changes_nothing(small):
    oa.tl.align(small)
    oa.tl.similarity(small)
    oa.tl.classify(small, "lineage")
    obs, before = small.obs.copy(), small.copy()  # copying a MuData can add the modalities' columns
    table = oa.metrics.compare_methods(small, gene_sets=small.uns["simulated"]["gene_sets"])
    assert set(table.index) == {
        *("oncoalign", "celligner", "pathway", "ctdpathsim", "uncorrected", "combat", "yu", "tsi", "tc", "euclidean"),
        "gene_pair_forest",
    }
    assert table.loc["oncoalign", "agreement"] == oa.metrics.agreement(small)["overall"]
    assert table.loc["oncoalign", "match_auc"] == pytest.approx(oa.metrics.match_auc(small), abs=1e-3)
    assert small.obs.equals(obs)
    assert (small.obsp["similarity"] != before.obsp["similarity"]).nnz == 0
    assert (set(small.uns), set(small.obsp), set(small.obsm)) == (set(before.uns), set(before.obsp), set(before.obsm))
    np.testing.assert_array_equal(small["rna"].layers["aligned"], before["rna"].layers["aligned"])


def test_compare_takes_stored_keys_and_functions_in_any_sample_order():
    mdata = oa.datasets.simulate(n_tumors=150, n_models=40, n_genes=300)
    mdata.mod["rna"] = mdata["rna"][5:].copy()
    mdata.update()
    mdata = mdata[np.random.default_rng(0).permutation(mdata.n_obs)].copy()
    scores = scores_of(mdata, "combat").dropna(how="all")
    oa.tl.rival_similarity(mdata, "combat", key_added="mine")
    methods = {
        "built in": "combat",
        "stored": "mine",
        "function": lambda _: scores[::-1],
        "reversed": lambda _: -scores,
    }
    auc = oa.metrics.compare_methods(mdata, "lineage", methods)["match_auc"]
    assert auc["built in"] == auc["stored"] == auc["function"] > 0.8 > 0.2 > auc["reversed"]


def test_compare_takes_an_anndata_with_its_own_kinds(small):
    adata = small["rna"].copy()
    adata.obs["source"] = adata.obs.pop("kind").map({"tumor": "patient", "cell_line": "dish"})
    table = oa.metrics.compare_methods(adata, "lineage", "tc", batch_key="source", tumor_label="patient")
    assert table.equals(oa.metrics.compare_methods(small, "lineage", "tc"))


@pytest.mark.parametrize(
    ("methods", "message"),
    [("harmony", "must be one of"), ("ctdpathsim", "gene_sets="), ({"f": lambda _: pd.DataFrame()}, "tumors' names")],
)
def test_compare_refuses(small, methods, message):
    with pytest.raises(ValueError, match=message):
        oa.metrics.compare_methods(small, "lineage", methods)


def test_kmeans_and_forest_tell_a_planted_label_from_a_random_one():
    rng = np.random.default_rng(0)
    planted = np.repeat(["a", "b", "c", "rare", None], [60, 60, 60, 4, 6])
    obs = pd.DataFrame({"kind": ["tumor"] * 184 + ["line"] * 6, "planted": planted, "random": rng.permutation(planted)})
    adata = AnnData(obs=obs.rename(index=str))
    adata.obsp["similarity"] = rng.normal(0, 0.1, (190, 190))
    adata.obsp["similarity"][:, -6:] += planted[:, None] == np.array(list("aabbcc"))
    adata.obsp["similarity"][0, -1] = np.nan
    assert oa.metrics.kmeans_rand_index(adata, "planted").tolist() == [1, 1, 180, 3]
    assert oa.metrics.forest_accuracy(adata, "planted").tolist() == [1, 1, 1 / 3, 180, 3]
    assert abs(oa.metrics.kmeans_rand_index(adata, "random")["adjusted_rand_index"]) < 0.05
    assert oa.metrics.forest_accuracy(adata, "random")["accuracy"] < 0.55
    with pytest.raises(ValueError, match="min_tumors"):
        oa.metrics.forest_accuracy(adata, "planted", min_tumors=100)
