"""The alignment through its public functions, on simulated cohorts."""

import subprocess
import sys

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oncoalign as oa

FLAVORS = [None, "celligner"]


@pytest.fixture(scope="module")
def _small():
    return oa.datasets.simulate(n_tumors=160, n_models=48, n_genes=500, modalities=("rna",))["rna"]


@pytest.fixture
def adata(_small):
    return _small.copy()


def combined(adata):
    return oa.pp.combine(**{kind: adata[adata.obs["kind"] == kind] for kind in adata.obs["kind"].unique()})


def run(data, flavor=None, **options):
    oa.tl.align(data, flavor=flavor, **options)
    oa.tl.similarity(data, flavor=flavor)
    oa.tl.classify(data, "lineage", flavor=flavor)
    return oa.get.similarity(data)


def share_right(data):
    calls = oa.get.calls(data, "lineage")
    calls = calls[calls["annotation"].isin(data.obs.loc[data.obs["kind"] == "tumor", "lineage"])]
    return (calls["call"] == calls["annotation"]).mean()


@pytest.mark.parametrize("flavor", FLAVORS)
def test_planted_lineages_and_purity_are_recovered(simulated, flavor):
    run(simulated, flavor)
    assert share_right(simulated) > 0.8
    scores = pd.DataFrame(simulated.obsm["X_cpca"], index=simulated.obs_names)
    assert scores.corrwith(simulated.obs["purity"].where(simulated.obs["kind"] == "tumor")).abs().max() > 0.5


def test_models_of_an_absent_lineage_are_flagged_and_doubted(aligned):
    calls = oa.get.calls(aligned, "lineage")
    absent = ~calls["annotation"].isin(aligned.obs.loc[aligned.obs["kind"] == "tumor", "lineage"])
    right = calls["call"] == calls["annotation"]
    right &= ~aligned.obs["undifferentiated"][calls.index].astype(bool)  # those match nothing either
    assert calls.loc[absent, "unmatched"].mean() > 0.8 > 0.03 > calls.loc[right, "unmatched"].mean()
    assert calls.loc[absent, "confidence"].mean() < 0.3 < 0.7 < calls.loc[right, "confidence"].mean()


def test_a_mislabelled_model_is_listed(aligned):
    calls = oa.get.calls(aligned, "lineage")
    model = calls["confidence"].idxmax()
    aligned.obs.loc[model, "lineage"] = next(call for call in calls["call"] if call != calls.loc[model, "call"])
    assert oa.get.discordant_models(aligned, "lineage").index[0] == model


def test_model_rich_clusters_hold_the_absent_lineages(aligned):
    oa.tl.model_rich_clusters(aligned)
    obs = aligned.obs[aligned.obs_names.isin(aligned["rna"].obs_names)]
    absent = ~obs["lineage"].isin(obs.loc[obs["kind"] == "tumor", "lineage"])
    assert obs.loc[absent, "model_rich"].notna().mean() > 0.9
    summary = oa.get.model_rich_clusters(aligned, "lineage")
    assert (summary["share_of_models"] >= 5 * summary["share_of_tumors"]).all()


@pytest.mark.parametrize("flavor", FLAVORS)
def test_similarity_follows_the_alignment_and_the_vote_is_the_papers(adata, flavor):
    scores = run(adata, flavor)
    n = len(scores)
    points = adata.obsm["X_aligned"].astype(float)
    expected = np.corrcoef(adata.layers["aligned"]) if flavor else points @ points.T
    np.testing.assert_allclose(scores, expected[:n, n:], atol=1e-5)
    assert adata.obsp["similarity"].nnz == scores.size
    oa.tl.classify(adata, "lineage", flavor="celligner")
    labels = adata.obs["lineage"].astype(str)
    expected = [labels[scores[model].nlargest(25).index].mode()[0] for model in scores]
    assert adata.obs.loc[scores.columns, "lineage_pred"].tolist() == expected


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_models_own_label_does_not_reach_its_call(adata, flavor):
    blind = adata.copy()
    blind.obs.loc[blind.obs["kind"] != "tumor", "lineage"] = np.nan
    run(adata, flavor), run(blind, flavor)
    pd.testing.assert_frame_equal(adata.obs.filter(like="lineage_"), blind.obs.filter(like="lineage_"))


@pytest.mark.parametrize("flavor", FLAVORS)
def test_labels_go_from_models_to_tumors(aligned, flavor):
    oa.tl.classify(aligned, "lineage", to="tumors", flavor=flavor)
    calls = oa.get.calls(aligned, "lineage")
    calls = calls[calls["kind"] == "tumor"]
    calls = calls[calls["annotation"].isin(aligned.obs.loc[aligned.obs["kind"] != "tumor", "lineage"])]
    assert (calls["call"] == calls["annotation"]).mean() > 0.9


def test_unlabelled_tumors_are_left_out_and_one_label_is_enough(aligned):
    first = aligned.obs["lineage"].iloc[0]
    aligned.obs["one"] = np.where(aligned.obs["lineage"] == first, "yes", None)
    oa.tl.classify(aligned, "one")
    calls = oa.get.calls(aligned, "one")
    assert set(calls["call"]) == {"yes"}
    assert calls.loc[calls["annotation"].isna(), "unmatched"].mean() > 0.8
    aligned.obs["none"] = np.nan
    with pytest.raises(ValueError, match="No tumor with a similarity has a label"):
        oa.tl.classify(aligned, "none")


@pytest.mark.parametrize("flavor", FLAVORS)
def test_each_kind_gets_its_own_correction(simulated, flavor):
    rna = simulated["rna"]
    models = rna[rna.obs["kind"] != "tumor"]
    organoids = models[::3].copy()
    organoids.X = organoids.X + np.random.default_rng(0).uniform(0, 2, size=rna.n_vars).astype("f4")
    lines = models[~models.obs_names.isin(organoids.obs_names)]
    mdata = oa.pp.combine(tumor=rna[rna.obs["kind"] == "tumor"], cell_line=lines, organoid=organoids)
    run(mdata, flavor)
    assert list(mdata["rna"].varm["mean_correction"]) == ["cell_line", "organoid"]
    assert share_right(mdata[mdata.obs["kind"] != "cell_line"]) > 0.75
    points, kind = mdata.obsm["X_aligned"], mdata.obs["kind"]
    gap = points[kind == "organoid"].mean(axis=0) - points[kind == "cell_line"].mean(axis=0)
    assert np.linalg.norm(gap) < 0.6 * np.linalg.norm(points, axis=1).mean()


def test_containers_names_and_row_orders_do_not_matter(adata):
    expected = run(adata.copy())
    pd.testing.assert_frame_equal(run(combined(adata)), expected, check_index_type=False, check_column_type=False)

    adata.obs["source"] = adata.obs.pop("kind").cat.rename_categories({"tumor": "patient"})
    other = ad.AnnData(np.zeros((adata.n_obs + 1, 1)), obs=pd.DataFrame(index=[*adata.obs_names[::-1], "extra"]))
    other.obs["source"] = ["patient" if name == "extra" else None for name in other.obs_names]
    own = md.MuData({"other": other, "gex": adata})
    oa.tl.align(own, modality="gex", batch_key="source", tumor_label="patient")
    oa.tl.similarity(own, modality="gex")
    scores = oa.get.similarity(own)
    np.testing.assert_array_equal(scores.loc[expected.index, expected.columns], expected)
    assert scores.loc["extra"].isna().all()
    assert np.isnan(own.obsm["X_aligned"]).any(axis=1).sum() == 1
    assert not np.isnan(own["gex"].obsm["X_aligned"]).any()


def read_only(matrix):
    matrix = matrix.copy()
    matrix.flags.writeable = False
    return matrix


@pytest.mark.parametrize("flavor", FLAVORS)
@pytest.mark.parametrize("form", [sparse.csr_matrix, np.asfortranarray, read_only, lambda x: x.astype(np.int16)])
def test_array_types_give_the_same_result(adata, form, flavor):
    adata.X = adata.X.round()
    other = ad.AnnData(form(adata.X), obs=adata.obs.copy(), var=adata.var)
    pd.testing.assert_frame_equal(run(other, flavor), run(adata, flavor))
    np.testing.assert_array_equal(sparse.csr_array(other.X).toarray(), adata.X)


def test_a_view_becomes_its_own_object_and_copy_leaves_the_input(adata):
    mdata = combined(adata)
    view = mdata[5:]
    pd.testing.assert_frame_equal(run(view), run(mdata[5:].copy()))
    result = oa.tl.align(mdata, copy=True)
    assert "X_aligned" in result.obsm
    assert "X_aligned" not in mdata.obsm
    assert "aligned" not in mdata["rna"].layers


@pytest.mark.parametrize("flavor", FLAVORS)
@pytest.mark.parametrize(("n_tumors", "n_models"), [(3, 1), (5, 2), (160, 1), (4, 48), (21, 21)])
def test_tiny_cohorts_and_constant_genes_work(adata, n_tumors, n_models, flavor):
    adata.X[:, :300] = 0
    tiny = adata[np.r_[:n_tumors, 160 : 160 + n_models]].copy()
    assert np.isfinite(run(tiny, flavor).to_numpy()).all()
    oa.tl.umap(tiny)
    assert np.isfinite(tiny.obsm["X_umap"]).all()


def test_a_single_model_keeps_its_identity(simulated):
    rna = simulated["rna"]
    known = oa.get.calls(
        oa.tl.classify(oa.tl.similarity(oa.tl.align(rna, copy=True), copy=True), "lineage", copy=True), "lineage"
    )
    for model in known.sort_values("confidence").groupby("call").tail(1).query("call == annotation").index[-3:]:
        alone = rna[(rna.obs["kind"] == "tumor") | (rna.obs_names == model)].copy()
        run(alone)
        assert share_right(alone) == 1


@pytest.mark.parametrize("flavor", FLAVORS)
@pytest.mark.parametrize("change", ["samples", "genes", "values", "seed"])
def test_earlier_fits_are_never_reused_on_changed_data(adata, change, flavor):
    def changed(data):
        data = {"samples": data[::2], "genes": data[:, ::2]}.get(change, data).copy()
        if change == "values":
            data.X[7] = data.X[7, ::-1]
        return data

    fresh = changed(adata)
    run(adata, flavor, seed=int(change == "seed"))
    used = changed(adata)
    (oa.tl.align if change == "seed" else oa.tl.mnn_align)(used, flavor=flavor)
    oa.tl.align(fresh, flavor=flavor)
    np.testing.assert_array_equal(used.layers["aligned"], fresh.layers["aligned"])


@pytest.mark.parametrize("suffix", [".h5mu", ".zarr"])
def test_results_survive_saving_and_subsetting(aligned, tmp_path, suffix):
    oa.io.write(aligned, tmp_path / f"x{suffix}")
    back = getattr(md, f"read_{suffix[1:]}")(str(tmp_path / f"x{suffix}"))
    part, whole = oa.get.similarity(back[::-3]), oa.get.similarity(aligned)
    np.testing.assert_array_equal(part, whole.loc[part.index, part.columns])
    assert oa.tl.build_reference(back, labels="lineage", rank=5).n_obs == aligned["rna"].n_obs
    oa.tl.mnn_align(back)
    np.testing.assert_array_equal(back["rna"].layers["aligned"], aligned["rna"].layers["aligned"])


def test_a_stored_zero_is_a_score_and_an_absent_pair_is_not(adata):
    adata.obsp["mine"] = sparse.csr_matrix(([0.0, 2.0], ([0, 1], [160, 161])), shape=(adata.n_obs,) * 2)
    scores = oa.get.similarity(adata, "mine")
    assert (scores.iloc[0, 0], scores.iloc[1, 1], scores.count().sum()) == (0, 2, 2)


def test_a_thinned_similarity_keeps_the_best_and_the_calls(aligned):
    whole, calls = oa.get.similarity(aligned), oa.get.calls(aligned, "lineage")
    oa.tl.similarity(aligned, keep=30)
    thinned = oa.get.similarity(aligned)
    kept = (whole.rank(ascending=False) <= 30) | (whole.rank(ascending=False, axis=1) <= 30)
    np.testing.assert_allclose(thinned, whole.where(kept), atol=1e-6)
    oa.tl.classify(aligned, "lineage")
    assert (oa.get.calls(aligned, "lineage")["call"] == calls["call"])[~calls["unmatched"]].all()


def test_a_similarity_that_cannot_fit_is_refused(aligned, monkeypatch):
    monkeypatch.setattr("oncoalign.tl._similarity.BYTES_PER_PAIR", 10**12)
    with pytest.raises(MemoryError, match="keep=100"):
        oa.tl.similarity(aligned)
    assert "lineage_pred" in aligned.obs


def test_bad_objects_are_named(adata):
    with pytest.raises(ValueError, match=r"oa.tl.cpca\(data\)"):
        oa.tl.mnn_align(adata)
    with pytest.raises(ValueError, match="only one kind"):
        oa.tl.align(adata[:160].copy())
    with pytest.raises(ValueError, match="tumor_label="):
        oa.tl.align(adata, tumor_label="patient")
    with pytest.raises(ValueError, match="batch_key="):
        oa.tl.align(ad.AnnData(adata.X))
    with pytest.raises(ValueError, match="at least 30 shared genes"):
        oa.tl.align(adata[:, :10].copy())
    with pytest.raises(ValueError, match="`flavor` must be"):
        oa.tl.align(adata, flavor="Celligner")
    with pytest.raises(ValueError, match="`k_models` must be"):
        oa.tl.align(adata, k_models=0)
    assert "oncoalign" not in adata.uns

    stale = combined(adata)
    stale.mod["rna"] = stale["rna"][::-1].copy()
    with pytest.raises(ValueError, match=r"mdata.update\(\)"):
        oa.tl.align(stale)
    adata.X[3, 3] = np.nan
    with pytest.raises(ValueError, match="NaN or infinite"):
        oa.tl.align(adata)


@pytest.mark.filterwarnings("ignore")
def test_scanpy_works_on_the_result(aligned):
    import scanpy as sc

    oa.tl.umap(aligned)
    rna = aligned["rna"]
    sc.pp.neighbors(rna, use_rep="X_aligned", method="gauss", transformer="sklearn")
    sc.tl.leiden(rna, flavor="igraph", n_iterations=2, resolution=0.5)
    assert rna.obs.groupby("leiden", observed=True)["kind"].nunique().max() == 2
    assert sc.pl.umap(rna, color="lineage", show=False).get_legend() is not None


def test_aligning_imports_nothing_slow():
    code = (
        "import sys, oncoalign as oa; m = oa.datasets.simulate(n_tumors=60, n_models=30, n_genes=200);"
        "oa.tl.align(m); oa.tl.similarity(m); oa.tl.classify(m, 'lineage');"
        "sys.exit(', '.join({'umap', 'pynndescent', 'scanpy', 'decoupler'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("centred", [["tumor"], ["cell_line"], ["tumor", "cell_line"]])
def test_a_side_that_was_centred_per_gene_still_aligns(adata, centred):
    adata.X = adata.X.astype(float)
    for kind in centred:
        rows = (adata.obs["kind"] == kind).to_numpy()
        adata.X[rows] -= adata.X[rows].mean(axis=0)
    run(adata)
    assert share_right(adata) > 0.8
