"""Files that a release saved must open, whole, in every later version. Never make those in tests/data again."""

from pathlib import Path

import anndata as ad
import mudata as md
import numpy as np
import pytest

import oncoalign as oa

DATA = Path(__file__).parent / "data"
RELEASES = ["0.1.0", "0.2.0"]


@pytest.mark.parametrize("release", RELEASES)
def test_a_saved_result_can_be_read_used_and_saved_again(release, tmp_path):
    mdata = md.read_h5mu(DATA / f"result-{release}.h5mu")
    saved = mdata.uns["expected"]
    ranking = oa.get.rank_models(mdata, {"lineage": "sim_01"})
    assert list(ranking.index) == list(saved["ranking"].index)
    np.testing.assert_allclose(ranking["similarity"], saved["ranking"]["similarity"], atol=1e-5)
    assert len(oa.get.calls(mdata, "lineage")) == (mdata.obs["kind"] != "tumor").sum()

    scores = oa.get.similarity(mdata, "pathway_similarity")
    assert oa.get.rank_models(mdata, key="pathway_similarity").index[0] == scores.mean().idxmax()
    pair = scores.index[0], scores.columns[0]
    again = mdata
    if release == "0.1.0":
        with pytest.raises(ValueError, match="earlier version.*pathway_similarity"):
            oa.get.pair_genes(mdata, *pair)
        again = oa.tl.pathway_similarity(mdata, mdata.uns["pathway_similarity"]["gene_sets"], copy=True)
    expected = oa.get.similarity(again, "pathway_similarity").loc[pair]
    assert oa.get.pair_genes(again, *pair)["contribution"].sum() == pytest.approx(expected, abs=1e-3)
    assert oa.tl.build_reference(mdata, labels="lineage").n_obs == mdata["rna"].n_obs

    oa.io.write(mdata, tmp_path / "again.h5mu")
    np.testing.assert_array_equal(oa.get.similarity(md.read_h5mu(tmp_path / "again.h5mu")), oa.get.similarity(mdata))


@pytest.mark.parametrize("release", RELEASES)
def test_a_saved_reference_places_samples_where_it_did(release):
    saved = ad.read_h5ad(DATA / f"projected-{release}.h5ad")
    query = ad.AnnData(saved.X, obs=saved.obs[["kind"]], var=saved.var[[]])
    oa.tl.project(query, DATA / f"reference-{release}.h5ad")
    assert query.obs["lineage_pred"].tolist() == saved.obs["lineage_pred"].tolist()
    assert not query.obs["lineage_unmatched"].any()
    # To a file of 0.1.0, today's model is fitted. The coordinates are then new; the samples and the map are not.
    reference = ad.read_h5ad(DATA / f"reference-{release}.h5ad")
    assert list(query.uns["project"]["samples"]) == list(reference.obs_names)
    for side in (reference.obs["kind"] == "tumor", reference.obs["kind"] != "tumor"):
        pairs = zip(query.obsm["similarity"][:, side], saved.obsm["similarity"][:, side], strict=True)
        assert np.mean([np.corrcoef(now, then)[0, 1] for now, then in pairs]) > 0.5
    moved = np.linalg.norm(query.obsm["X_umap"] - saved.obsm["X_umap"], axis=1)
    assert np.median(moved) < 0.1 * np.ptp(reference.obsm["X_umap"], axis=0).max()


@pytest.mark.parametrize("release", RELEASES[1:])
def test_from_the_second_release_on_the_numbers_stay_as_they_were(release):
    mdata, saved = md.read_h5mu(DATA / f"result-{release}.h5mu"), ad.read_h5ad(DATA / f"projected-{release}.h5ad")
    query = ad.AnnData(saved.X, obs=saved.obs[["kind"]], var=saved.var[[]])
    oa.tl.project(query, reference := ad.read_h5ad(DATA / f"reference-{release}.h5ad"))
    np.testing.assert_allclose(query.obsm["similarity"], saved.obsm["similarity"], atol=1e-4)
    np.testing.assert_allclose(oa.get.rank_models(saved)["distance"], oa.get.rank_models(query)["distance"], atol=1e-3)

    expected = mdata.uns["expected"]
    for data in (mdata, reference):
        ranking = oa.get.rank_models(data, {"lineage": "sim_01"}, drivers=True)
        np.testing.assert_allclose(ranking["distance"], expected["ranking"]["distance"], atol=1e-3)
        assert set(expected["ranking"]) <= set(ranking)
    predicted = oa.get.screen_predictions(mdata, tumors={"lineage": "sim_01"})
    np.testing.assert_allclose(predicted["prediction"], expected["predictions"], atol=1e-5)
