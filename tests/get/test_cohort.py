"""A reference, and a query on it, give what the whole cohort gives."""

from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import oncoalign as oa

GROUP = {"lineage": "sim_01"}


@pytest.fixture(scope="module")
def fitted(_aligned, tmp_path_factory):
    mdata = _aligned.copy()
    is_model = mdata.obs["kind"] != "tumor"
    mdata.obs["patient"] = "Jane Doe " + pd.Series(np.arange(mdata.n_obs) // 2, mdata.obs_names).astype(str)
    mdata.obs["crispr_screen"], mdata.obs["born"] = is_model, 1970
    oa.tl.umap(mdata)
    oa.io.write(oa.tl.build_reference(mdata, labels="lineage"), path := tmp_path_factory.mktemp("map") / "map.h5ad")
    return mdata, ad.read_h5ad(path)


def projected(fitted, mask, prefix="", **options):
    mdata, reference = fitted
    query = ad.AnnData(mdata["rna"].to_df()[mask].rename(index=lambda name: prefix + name))
    oa.tl.project(query, reference, **options)
    return query


def of(mdata, kind):
    return (mdata.obs["kind"] == kind) & (mdata.obs["lineage"] == GROUP["lineage"])


def test_a_reference_alone_ranks_judges_and_reports(fitted, tmp_path):
    mdata, reference = fitted
    for choose in (
        lambda data: oa.get.rank_models(data, GROUP),
        lambda data: oa.get.panel(data, GROUP).models,
        oa.get.model_gaps,
        oa.get.rank_groups,
    ):
        ours, whole = choose(reference), choose(mdata)
        shared = list(ours.columns.intersection(whole.columns))
        assert "similarity" in shared
        pd.testing.assert_frame_equal(
            ours[shared], whole[shared], check_categorical=False, check_index_type=False, check_dtype=False, atol=1e-5
        )
    oa.report.write(reference, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text() == oa.report.show(oa.get.cohort(reference)).html


def test_a_reference_keeps_nothing_of_donors_unasked(fitted):
    mdata, reference = fitted
    assert "born" not in reference.obs and not reference.obs["patient"].str.contains("Jane", na=False).any()
    assert reference.obs["crispr_screen"].sum() == 150
    assert (oa.tl.build_reference(mdata, columns="born").obs["born"] == 1970).all()


def test_a_reference_keeps_the_models_events_only(fitted):
    gene = fitted[0]["cna"].to_df().loc[fitted[0].obs["kind"] != "tumor"].max().idxmax()
    ours, whole = (oa.get.driver_events(data, drivers=gene, min_share=0) for data in fitted[::-1])
    is_model = fitted[0].obs["kind"] != "tumor"
    assert ours[f"{gene} amplified"][is_model].any() and ours[~is_model].isna().all(axis=None)
    pd.testing.assert_frame_equal(ours[is_model], whole.loc[is_model, ours.columns])


def test_projected_tumors_rank_the_references_models(fitted, tmp_path):
    oa.io.write(projected(fitted, of(fitted[0], "tumor"), kind="tumor"), tmp_path / "query.h5ad")
    query = ad.read_h5ad(tmp_path / "query.h5ad")
    ours, whole = oa.get.rank_models(query), oa.get.rank_models(fitted[0], GROUP)
    assert set(ours.index) == set(whole.index) and (ours["n_tumors"] == query.n_obs).all()
    assert ours["similarity"].to_numpy() == pytest.approx(whole["similarity"][ours.index].to_numpy(), abs=0.02)
    assert ours["verdict"].iloc[0] == "good" and ours["verdict"].iloc[-1] == "poor"
    assert set(oa.get.panel(query, k=2).models["lineage"]) == {"sim_01"}
    assert (oa.get.rank_models(query[:3])["n_tumors"] == 3).all()
    query.X += 1
    with pytest.raises(ValueError, match="out of date"):
        oa.get.rank_models(query)


def test_projected_models_rank_beside_their_twins(fitted):
    query = projected(fitted, of(fitted[0], "cell_line"), kind="organoid")
    table = oa.get.rank_models(query, GROUP)
    assert len(table) == 150 + query.n_obs
    own = table.loc[query.obs_names + " (query)"]
    assert set(own["kind"]) == {"organoid"}
    assert own["similarity"].to_numpy() == pytest.approx(table["similarity"][query.obs_names].to_numpy(), abs=0.02)


def test_scrambled_samples_are_matched_to_nothing(fitted):
    query = ad.AnnData(fitted[0]["rna"].to_df()[of(fitted[0], "tumor")][:6].copy())
    query.X = np.vstack([np.random.default_rng(0).permuted(query.X[:2], axis=1), query.X[2:]])
    oa.tl.project(query, fitted[1], kind="tumor")
    assert (oa.get.rank_models(query)["n_tumors"] == 4).all()
    with pytest.raises(ValueError, match="far from all"):
        oa.get.rank_models(query[:2])


def test_files_of_the_first_release():
    folder = Path(__file__).parents[1] / "data"
    assert oa.get.rank_models(ad.read_h5ad(folder / "reference-0.1.0.h5ad"))["rank"].notna().all()
    with pytest.raises(ValueError, match="earlier version. Run `oa.tl.project`"):
        oa.get.rank_models(ad.read_h5ad(folder / "projected-0.1.0.h5ad"))


def test_a_patient_is_not_recommended_as_a_model_on_a_guess(fitted, caplog):
    query = projected(fitted, of(fitted[0], "tumor") | of(fitted[0], "cell_line"), "new ")
    assert "kinds were guessed" in caplog.text
    with pytest.raises(ValueError, match="no models are ranked.*kind='tumor'"):
        oa.get.rank_models(query)
    assert oa.get.cohort(query, background=True).n_obs == query.n_obs + fitted[1].n_obs


def test_steps_that_need_expression_say_that_a_reference_has_none(fitted):
    reference, screen = fitted[1].copy(), fitted[0].uns["simulated"]["screen"]
    query = projected(fitted, of(fitted[0], "tumor"), kind="tumor")
    for data in (reference, query, oa.get.cohort(reference)):
        for step in (oa.tl.align, oa.tl.similarity, lambda data: oa.get.explain_genes(data, "SIM-M001")):
            with pytest.raises(ValueError, match="not their expression"):
                step(data)
    with pytest.raises(ValueError, match="not their expression"):
        oa.tl.transfer_screen(reference, screen)


def test_a_few_well_named_genes_are_not_blamed_on_their_names(fitted):
    with pytest.raises(ValueError, match="at least half are needed. Give a table of all genes"):
        oa.tl.project(fitted[0]["rna"][:3, :300].copy(), fitted[1])
