"""Results are never lost, and a stale one is never read."""

import mudata as md
import numpy as np
import pandas as pd
import pytest

import oncoalign as oa


@pytest.fixture(scope="module")
def _done():
    mdata = oa.datasets.simulate(n_tumors=90, n_models=30, n_genes=300)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    return mdata


@pytest.fixture
def done(_done):
    return _done.copy()


def test_a_rerun_deletes_nothing_and_names_the_calls_to_repeat(done):
    oa.tl.leiden(done)
    oa.tl.similarity(done, key_added="mine")
    done.obs["leiden"] = done.obs["lineage_pred"] = "edited"
    oa.tl.cpca(done, n_comps=2)
    assert (done.obs[["leiden", "lineage_pred"]] == "edited").all(axis=None)
    with pytest.raises(ValueError, match=r"align\(data\)` again, then `oa.tl.similarity\(data, key_added='mine'\)"):
        oa.get.similarity(done, "mine")
    with pytest.raises(ValueError, match=r"oa.tl.align\(data\)"):
        oa.tl.similarity(done)
    oa.tl.mnn_align(done)
    oa.tl.similarity(done)
    with pytest.raises(ValueError, match=r"oa.tl.classify\(data, label='lineage'\)"):
        oa.get.calls(done, "lineage")


@pytest.mark.parametrize("change", ["replaced", "swapped", "kind"])
def test_changed_inputs_are_stale_even_in_a_subset(done, change):
    rna = done["rna"]
    if change == "replaced":
        rna.X = rna.X * 0.9
    elif change == "swapped":
        ends = [rna.X[3].argmin(), rna.X[3].argmax()]
        rna.X[3, ends] = rna.X[3, ends[::-1]]
    else:
        done.obs.loc[done.obs_names[3], "kind"] = "cell_line"
    for read in (oa.tl.similarity, oa.get.similarity, oa.get.rank_models, oa.tl.build_reference):
        with pytest.raises(ValueError, match=r"have changed. Run `oa.tl.align\(data\)` again"):
            read(done[1:])
    oa.tl.mnn_align(done)
    oa.tl.similarity(done)


@pytest.mark.parametrize("suffix", ["h5mu", "zarr"])
def test_what_is_no_change(done, tmp_path, suffix):
    calls = oa.get.calls(done, "lineage")["call"]
    oa.tl.align(done)
    oa.tl.similarity(done)
    oa.io.write(done, tmp_path / f"x.{suffix}")
    back = getattr(md, f"read_{suffix}")(str(tmp_path / f"x.{suffix}"))
    part = oa.get.calls(back[::-2], "lineage")["call"]
    assert part.tolist() == calls[part.index].tolist()
    back["rna"].X[0, 0] += 1
    with pytest.raises(ValueError, match="out of date"):
        oa.get.calls(back, "lineage")


def test_a_users_clusters_and_purities_are_kept(done):
    truth, purity = done.uns["simulated"], done.obs["purity"].copy()
    done.obs["leiden"], done.obs["cancer_fraction"] = "mine", purity
    oa.tl.model_rich_clusters(done)
    assert (done.obs["leiden"] == "mine").all()
    expected = oa.get.similarity(oa.tl.pathway_similarity(done, truth["gene_sets"], copy=True), "pathway_similarity")
    oa.tl.deconvolve_methylation(done, truth["reference"])
    np.testing.assert_array_equal(done.obs["input_cancer_fraction"], purity)
    oa.tl.pathway_similarity(done, truth["gene_sets"], purity="purity")
    pd.testing.assert_frame_equal(oa.get.similarity(done, "pathway_similarity"), expected)


def test_keys_that_a_rerun_no_longer_writes_are_set_aside(done):
    truth = done.uns["simulated"]
    for flavor, modalities in ((None, None), ("ctdpathsim", ["rna"])):
        oa.tl.deconvolve_methylation(done, truth["reference"], flavor=flavor, max_iter=20)
        oa.tl.pathway_similarity(done, truth["gene_sets"], modalities=modalities)
    assert list(done.obs.filter(like="cancer_fraction")) == [
        f"earlier_cancer_fraction{end}" for end in ("", "_low", "_high")
    ]
    assert [key for key in done.obsp if key.endswith("_meth")] == ["earlier_pathway_similarity_meth"]


def test_calling_the_tumors_leaves_the_models_calls(done):
    before = oa.get.calls(done, "lineage")
    oa.tl.classify(done, "lineage", to="tumors")
    after = oa.get.calls(done, "lineage")
    pd.testing.assert_frame_equal(after.loc[before.index], before)
    assert len(after) == done["rna"].n_obs
    oa.tl.classify(done, "lineage")
    pd.testing.assert_frame_equal(oa.get.calls(done, "lineage"), after)


@pytest.mark.parametrize("key", ["aligned", "oncoalign", "cpca", "mnn_pairs", "simulated", "umap"])
def test_a_key_that_is_taken_is_refused(done, key):
    with pytest.raises(ValueError, match="already names"):
        oa.tl.similarity(done, key_added=key)
    with pytest.raises(ValueError, match="already names"):
        oa.tl.leiden(done, key_added="lineage")
    assert oa.get.similarity(done).size


def test_two_flavors_stand_side_by_side(done):
    with pytest.raises(ValueError, match="not the published one"):
        oa.tl.similarity(done, flavor="celligner")
    calls = oa.get.calls(done, "lineage")
    alone = oa.tl.similarity(oa.tl.align(done, flavor="celligner", copy=True), copy=True)
    oa.tl.align(done, flavor="celligner", key_added="paper")
    oa.tl.similarity(done, alignment="paper", key_added="theirs")
    oa.tl.classify(done, "lineage", key="theirs", key_added="paper")
    oa.tl.leiden(done, alignment="paper", key_added="clusters")
    oa.tl.umap(done, alignment="paper", key_added="map")
    pd.testing.assert_frame_equal(oa.get.similarity(done, "theirs"), oa.get.similarity(alone))
    pd.testing.assert_frame_equal(oa.get.calls(done, "lineage"), calls)
    assert done.uns["theirs"]["params"].items() >= {"flavor": "celligner", "alignment": "paper"}.items()
    assert oa.metrics.agreement(done, key="paper")["overall"] > 0.5
    assert oa.pl.embedding(done, "clusters", key="map").collections
    assert "X_umap" not in oa.tl.build_reference(done, rank=5).obsm


def test_a_custom_method_inherits_nothing(done, monkeypatch):
    from oncoalign._core.alignment import classifier

    scores, evidence, spreads = oa.get.similarity(done), classifier.evidence, set()
    monkeypatch.setattr(classifier, "evidence", lambda s, c: spreads.add(round(float(s.std()), 2)) or evidence(s, c))
    oa.metrics.compare_methods(done, methods={"mine": lambda data: 100 * scores})
    assert spreads == {classifier.TYPICAL_SPREAD}


@pytest.mark.filterwarnings("ignore")
def test_scanpy_finds_the_calls_and_the_graph(done):
    import scanpy as sc

    oa.tl.umap(done)
    rna = done["rna"]
    assert sc.pl.umap(rna, color="lineage_pred", show=False).get_legend() is not None
    points = rna.obsm["X_aligned"] / np.linalg.norm(rna.obsm["X_aligned"], axis=1, keepdims=True)
    nearest = np.sort(np.linalg.norm(points - points[0], axis=1))[1:10]
    np.testing.assert_allclose(np.sort(rna.obsp["distances"][0].data), nearest, rtol=1e-3)
    sc.tl.leiden(rna, flavor="igraph", n_iterations=2)
    sc.tl.paga(rna)
    assert rna.uns["paga"]["connectivities"].shape[0] == rna.obs["leiden"].nunique() > 1


@pytest.mark.filterwarnings("ignore")
def test_scanpy_lays_out_the_stored_graph(done):
    import scanpy as sc

    oa.tl.umap(done)
    rna = done["rna"].copy()
    del rna.obsm["X_umap"]
    sc.tl.umap(rna)
    layout = rna.obsm["X_umap"]
    apart = np.linalg.norm(layout[:, None] - layout, axis=2)
    assert np.median(apart[rna.obsp["connectivities"].nonzero()]) < np.median(apart) / 2
