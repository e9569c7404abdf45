"""The cohorts that users bring, simulated: one cancer type, another laboratory, noise, and no match at all."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import oncoalign as oa

ONE = {"lineage": "sim_01"}


@pytest.fixture(scope="module")
def sides(_simulated):
    rna = _simulated["rna"]
    return [rna[rna.obs["kind"] == kind].copy() for kind in ("tumor", "cell_line")]


def of(adata, *lineages, but=False):
    return adata[adata.obs["lineage"].isin(lineages) != but].copy()


def elsewhere(adata, seed=0, spread=1.0):
    """The same samples from another laboratory: each gene has its own offset, and the range is narrower."""
    moved = adata.copy()
    moved.X = (0.7 * adata.X + np.random.default_rng(seed).normal(0, 0.7 * spread, adata.n_vars)).astype("f4")
    return moved


def fit(tumors, models, **options):
    mdata = oa.pp.combine(tumor=tumors, cell_line=models)
    oa.tl.align(mdata, **options)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    return mdata


def good(mdata, tumors=ONE, verdicts=("good",)):
    table = oa.get.rank_models(mdata, tumors)
    assert table["verdict"].notna().all() and table["verdict"].is_monotonic_increasing
    return set(table.loc[table["verdict"].isin(verdicts), "lineage"])


@pytest.mark.parametrize("lineage", ["sim_01", "sim_03", "sim_05"])
def test_one_cancer_type_finds_its_own_models_and_no_others(sides, lineage):
    tumors, lines = elsewhere(of(sides[0], lineage)), sides[1]
    assert good(fit(tumors, lines), None) == {lineage}
    assert good(fit(tumors, of(lines, lineage, but=True)), None, ("good", "fair")) == set()


def test_the_map_draws_matched_models_to_their_tumors_and_stores_the_plain_graph(sides, monkeypatch):
    mdata, gaps, graphs = fit(*sides), [], []
    scores = oa.get.similarity(mdata)
    matched = scores.columns[scores.max() > 0.5]
    for limit in (0.4, 2):
        monkeypatch.setattr("oncoalign.tl._embed.CLOSE_MATCH", limit)
        oa.tl.umap(mdata)
        layout = pd.DataFrame(mdata.obsm["X_umap"], mdata.obs_names)
        apart = layout.loc[matched].to_numpy() - layout.loc[scores[matched].idxmax()].to_numpy()
        gaps.append(np.linalg.norm(apart, axis=1).mean())
        graphs.append(mdata["rna"].obsp["connectivities"])
    assert gaps[0] < gaps[1] and not (graphs[0] != graphs[1]).nnz


def test_one_lineage_on_both_sides_is_neither_unmatched_nor_sure(sides):
    calls = oa.get.calls(fit(of(sides[0], "sim_01"), of(sides[1], "sim_01")), "lineage")
    assert calls["unmatched"].mean() < 0.2 and calls["confidence"].max() < 0.8


def test_one_lineage_of_models_keeps_its_lineage(sides):
    lines = of(sides[1], "sim_02")
    mdata = fit(sides[0], elsewhere(lines[~lines.obs["undifferentiated"].astype(bool)]))
    assert set(oa.get.calls(mdata, "lineage")["call"]) == {"sim_02"}
    assert good(mdata, {"lineage": "sim_02"}) == {"sim_02"}
    assert good(mdata, ONE, ("good", "fair")) == set()


@pytest.mark.parametrize("background_has_it", [True, False])
def test_a_study_beside_a_background_has_its_own_offset_and_its_own_lineage(sides, background_has_it):
    mine = of(sides[0], "sim_01")[:25]
    background = (
        sides[0][~sides[0].obs_names.isin(mine.obs_names)] if background_has_it else of(sides[0], "sim_01", but=True)
    )
    mdata = fit([elsewhere(mine), background], sides[1])
    assert list(mdata.obs["study"].unique()) == ["tumor_1", "tumor_2", "cell_line"]
    assert good(mdata, {"study": "tumor_1"}) == {"sim_01"}
    groups = mdata.uns["aligned"]["studies"].set_index("study")["n_groups"]
    assert groups["tumor_1"] < 2.5 < 5 < groups["tumor_2"]


def test_a_column_names_studies_as_a_list_does(sides):
    mine, rest = elsewhere(sides[0][:40]), sides[0][40:]
    listed = fit([mine, rest], sides[1])
    joined = ad.concat([mine, rest], label="lab", keys=["a", "b"])
    np.testing.assert_allclose(
        oa.get.similarity(fit(joined, sides[1], study_key="lab")), oa.get.similarity(listed), atol=1e-4
    )
    joined.obs["lab"] = joined.obs_names
    with pytest.raises(ValueError, match="200 is the limit"):
        fit(joined, sides[1], study_key="lab")


def test_the_layer_loses_a_studys_offset_but_not_its_lineage(sides):
    tumors = of(sides[0], "sim_01")
    mine, same = tumors.obs_names[::2], tumors.obs_names[1::2]
    other = of(sides[0], "sim_02").obs_names
    layer = fit([elsewhere(tumors[mine]), sides[0][~sides[0].obs_names.isin(mine)]], sides[1])["rna"].to_df("aligned")

    def gap(names):
        return np.linalg.norm(layer.loc[mine].mean() - layer.loc[names].mean())

    assert gap(same) < 0.45 * gap(other)


def test_one_lineage_on_both_sides_gets_ranks_but_no_verdicts(sides, caplog):
    lines = of(sides[1], "sim_01")
    mdata = fit(of(sides[0], "sim_01"), lines[~lines.obs["undifferentiated"].astype(bool)])
    caplog.clear()
    table = oa.get.rank_models(mdata, {"subtype": "sim_01b"})
    assert table["verdict"].isna().all() and set(table["subtype"][:3]) == {"sim_01b"}
    assert "add a broad cohort" in caplog.text


def test_without_a_background_another_lineage_is_not_called_with_confidence(sides):
    calls = oa.get.calls(fit(of(sides[0], "sim_01"), of(sides[1], "sim_02")), "lineage")
    assert calls["confidence"].max() < 0.8


def noise(tumors, lines):
    values = np.random.default_rng(0).normal(lines.X.mean(0), lines.X.std(0), lines.shape)
    return tumors, ad.AnnData(values.astype("f4"), obs=lines.obs, var=lines.var)


def scrambled(tumors, lines):
    order = np.random.default_rng(0).permutation(tumors.n_vars)
    return ad.AnnData(tumors.X[:, order], obs=tumors.obs, var=tumors.var), lines


def centred_in_each_lineage(tumors, lines):
    values = tumors.to_df()
    return ad.AnnData(
        values - values.groupby(tumors.obs["lineage"], observed=True).transform("mean"), obs=tumors.obs
    ), lines


@pytest.mark.parametrize("spoil", [noise, scrambled, centred_in_each_lineage])
def test_spoiled_data_fails_a_check_that_needs_no_labels(sides, spoil, caplog):
    mdata = fit(*spoil(*sides))
    assert "fails a check" in caplog.text
    assert "fail" in set(oa.metrics.trust(mdata, None)["grade"])
    assert oa.get.rank_groups(mdata)["verdict"].isna().all()
    calls = oa.get.calls(mdata, "lineage")
    assert calls["unmatched"].all() and not calls["confidence"].any()


def test_a_failed_check_against_labels_withholds_verdicts_until_it_passes(aligned, caplog):
    assert set(oa.metrics.trust(aligned)["grade"]) == {"pass"}
    aligned.obs["mixed_up"] = np.random.default_rng(0).permutation(aligned.obs["lineage"])
    assert oa.metrics.trust(aligned, "mixed_up")["grade"][0] == "fail" and "fails a check" in caplog.text
    assert oa.get.rank_models(aligned, ONE)["verdict"].isna().all()
    oa.metrics.trust(aligned, "lineage")
    assert good(aligned) == {"sim_01"}


def test_neither_seed_nor_order_changes_anything(sides, _aligned):
    rng = np.random.default_rng(0)
    shuffled = fit(*(side[rng.permutation(side.n_obs)][:, rng.permutation(side.n_vars)] for side in sides), seed=7)
    before, after = (oa.get.rank_models(mdata, ONE) for mdata in (fit(*sides), shuffled))
    np.testing.assert_allclose(after["similarity"][before.index], before["similarity"], atol=1e-4)
    pd.testing.assert_series_equal(after["verdict"][before.index], before["verdict"])


def test_intervals_hold_the_ranks_of_remeasured_models(sides):
    again = elsewhere(sides[1], spread=0.5)
    again.X += np.random.default_rng(1).normal(0, 0.5, again.shape).astype("f4")
    first, second = (oa.get.rank_models(fit(sides[0], lines), ONE) for lines in (sides[1], again))
    assert second["rank"][first.index].between(first["rank_low"], first["rank_high"]).mean() > 0.9
    assert (first["rank_high"] - first["rank_low"])[:5].max() < 1.5 * (first["lineage"] == "sim_01").sum()


def test_two_flavors_with_their_own_settings_stand_side_by_side(aligned):
    before = oa.get.rank_models(aligned, ONE)
    oa.tl.align(aligned, flavor="celligner", n_comps=2, key_added="published")
    oa.tl.similarity(aligned, alignment="published", key_added="other")
    pd.testing.assert_frame_equal(oa.get.rank_models(aligned, ONE), before)
    assert oa.get.rank_models(aligned, ONE, key="other")["verdict"].isna().all()


@pytest.fixture(scope="module")
def reference(_aligned):
    return oa.tl.build_reference(_aligned, labels="lineage")


def test_projecting_the_maps_own_samples_is_aligning_them(_aligned, reference):
    placed = oa.tl.project(_aligned["rna"].copy(), reference, copy=True)
    errors = np.abs(placed.obsm["X_aligned"] - _aligned["rna"].obsm["X_aligned"]).max(axis=1)
    assert np.quantile(errors, 0.85) < 1e-3  # the tenth with most noise is taken for another study's


def test_a_declared_kind_is_followed_however_far_the_sample_lies(sides, reference):
    tumors = ad.AnnData(
        elsewhere(sides[0][:10], spread=3).to_df(), obs=pd.DataFrame({"kind": "Cell line"}, sides[0].obs_names[:10])
    )
    assert set(oa.tl.project(tumors, reference, copy=True).obs["correction"]) == {"cell_line"}
    assert set(oa.tl.project(tumors, reference, kind="organoid", copy=True).obs["correction"]) == {"cell_line"}
    assert set(oa.tl.project(sides[1], reference, kind="tumor", copy=True).obs["correction"]) == {"tumor"}


@pytest.mark.parametrize("side", [0, 1])
def test_an_undeclared_kind_is_told_from_the_normal_cells(sides, reference, side):
    placed = oa.tl.project(ad.AnnData(elsewhere(sides[side][:60]).to_df()), reference, copy=True)
    assert (placed.obs["correction"] == ["tumor", "cell_line"][side]).mean() > 0.9


def test_confidence_falls_with_distance_from_all_that_was_seen(sides, reference):
    lines = of(sides[1], "sim_01")
    near, far, lost = (
        oa.tl.project(query, reference, kind="cell_line", copy=True).obs
        for query in (lines, elsewhere(lines, spread=2), scrambled(lines, None)[0])
    )
    assert (far["remoteness"] > 1.2).all() and (1 - far["lineage_confidence"]).median() > 2 * (
        1 - near["lineage_confidence"]
    ).median()
    assert lost["lineage_unmatched"].all() and not lost["lineage_confidence"].any()
