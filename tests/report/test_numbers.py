"""The page's rankings and tables hold what Python's do."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import oncoalign as oa

from .reader import NO_WEBGL

MARKUP = ["<script>", "</script>", "<b>x</b>", "=1+1", '<!--"&amp;,é']


def assert_same_ranking(exported, expected):
    """Compare model by model. Rounding may swap neighbours, and move a model that lies on a verdict's limit."""
    expected = expected.dropna(subset="rank")
    assert sorted(exported["model"]) == sorted(expected.index)
    found = exported.set_index("model").loc[expected.index]
    np.testing.assert_allclose(found["similarity"], expected["similarity"], atol=2e-4)
    np.testing.assert_allclose(found["distance"], expected["distance"], atol=1e-3)
    np.testing.assert_allclose(found["rank"][:20], expected["rank"][:20].astype(int), atol=1)
    assert (found["verdict"].astype(object).fillna("") != expected["verdict"].astype(object).fillna("")).sum() <= 1
    return found, expected


def test_the_map_is_drawn_with_webgl(reader, chromium_only):
    assert reader.page.evaluate("document.getElementById('map').data[0].type") == "scattergl"
    assert reader.coloured_pixels() > 3000
    assert reader.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "Simulated data" in reader.page.inner_text("header")


def test_the_overview_shows_the_gaps(reader, cohort):
    table = reader.export().query("grouped_by == 'lineage'").set_index("group")
    gaps = oa.get.model_gaps(cohort).loc[table.index]
    assert gaps["gap"].any()
    assert list(table["verdict"] != "good") == list(gaps["gap"])
    assert list(table["n_good"]) == list(gaps["n_good"])
    assert reader.file_name == "simulated_best_models_by_expression.csv"


@pytest.mark.parametrize(("score", "key"), [("expression", "similarity"), ("multi-omic", "pathway_similarity")])
def test_a_group_is_ranked_as_in_python(reader, cohort, score, key):
    reader.click("sim_02", "#legend")
    reader.choose("#group", "subtype: sim_01a (sim_01)")
    reader.choose("#similarity", score)
    ranking = oa.get.rank_models(cohort, {"subtype": "sim_01a"}, key=key, groupby="subtype")
    found, expected = assert_same_ranking(reader.export(), ranking)
    for column in ("rank", "rank_low", "rank_high", "rival", "verdict"):
        assert list(found[column].astype(str)) == list(expected[column].astype(str))
    assert ranking.index[0] in reader.page.inner_text("tbody tr")
    if score == "multi-omic":
        tumors = cohort.obs.query("kind == 'tumor' and subtype == 'sim_01a'").index
        means = oa.get.similarity(cohort, "pathway_similarity_meth").loc[tumors].mean()
        np.testing.assert_allclose(found["methylation"], means[found.index], atol=0.006)
        assert found["expression rank"].idxmin() == oa.get.rank_models(cohort, tumors).index[0]


@pytest.mark.parametrize("n_strips", [1, 6], ids=["one lineage", "more tumors than batches"])
def test_a_lasso_is_ranked_as_in_python(reader, cohort, n_strips):
    reader.lasso(0.5, n_strips + 0.5)
    inside = np.abs(cohort.obsm["X_umap"][:, 0] - (n_strips + 1) / 2) < n_strips / 2
    assert list(reader.export("Export samples")["sample"]) == list(cohort.obs_names[inside])
    found, expected = assert_same_ranking(reader.export(), oa.get.rank_models(cohort, inside))
    widths = [(table["rank_high"] - table["rank_low"]).mean() for table in (found, expected)]
    assert widths[0] == pytest.approx(widths[1], rel=0.2)  # the resamples are not the same


def test_a_lasso_is_judged_by_the_second_score_as_in_python(reader, cohort):
    reader.lasso(0.5, 1.5)
    reader.choose("#similarity", "multi-omic")
    inside = np.abs(cohort.obsm["X_umap"][:, 0] - 1) < 0.5
    assert_same_ranking(reader.export(), oa.get.rank_models(cohort, inside, key="pathway_similarity"))


def test_a_click_shows_a_models_nearest_tumors(reader, cohort):
    model = cohort.obs_names[np.argmax(cohort.obs["kind"] != "tumor")]
    assert model in reader.point_at((0, 1.5))
    reader.mouse.down()
    reader.mouse.up()
    reader.page.wait_for_selector(f"h2:has-text('{model}')")
    found, expected = reader.export(number=1), oa.get.nearest_tumors(cohort, model)
    assert list(found["tumor"]) == list(expected.index)
    np.testing.assert_allclose(found["similarity"], expected["similarity"], atol=1e-4)


def test_search_works_from_the_keyboard(reader, cohort):
    reader.page.locator("#clear").press("/")
    reader.page.keyboard.type("simt00")
    second = reader.page.locator("#matches li").nth(1).inner_text().split()[0]
    reader.search("simt00", "ArrowDown", "ArrowDown", "ArrowUp")
    assert reader.page.inner_text("h2") == second
    found, _ = assert_same_ranking(reader.export(), oa.get.rank_models(cohort, second))
    assert (found["rank_low"] <= found["rank"]).all()
    reader.search("SIM 03")
    assert reader.page.inner_text("#group :checked") == "lineage: sim_03"
    reader.search("no such name")
    assert "Nothing" in reader.page.inner_text("#matches")
    reader.page.keyboard.press("Escape")
    assert reader.page.is_hidden("#matches")


def test_tables_sort_and_filter(reader, cohort):
    reader.click("Calls")
    reader.page.select_option("#calls", index=2)
    reader.wait()
    reader.filter("UNMATCHED")
    reader.click("confidence")
    calls = oa.get.calls(cohort, "lineage").query("unmatched")
    table = reader.export()
    assert set(table["sample"]) == set(calls.index) != set()
    np.testing.assert_allclose(table["confidence"], np.sort(calls["confidence"]), atol=1e-4)


def test_colours_and_maps_can_be_changed(reader, cohort):
    reader.choose("#color", "purity")
    assert f"{cohort.obs['purity'].min():.3g}" in reader.page.inner_text("#legend")
    reader.choose("#layout", "before alignment")
    assert "kind: cell_line" in reader.point_at((50, 51.5))


def test_users_text_stays_text(visit, cohort):
    obs = cohort.obs[["kind", "lineage"]].astype(object)
    obs["lineage"] = obs["lineage"].replace(dict(zip(sorted(set(obs["lineage"])), MARKUP, strict=False)))
    obs["kind"] = obs["kind"].replace({"cell_line": "<b>kind</b>"})
    obs.iloc[-20:, 0] = "organoid"
    names, first = list(obs.index), np.argmax(obs["kind"] != "tumor")
    names[first : first + len(MARKUP)] = MARKUP
    obsm = {key: cohort.obsm[key] for key in ("X_umap", "X_aligned")}
    obs = obs.set_axis(names).rename(columns={"lineage": "=<b>label</b>"})
    adata = AnnData(obs=obs, obsm=obsm, obsp={"similarity": cohort.obsp["similarity"]})
    with visit(oa.report.show(adata, label="=<b>label</b>", title="</title><b>x</b>").html) as reader:
        assert reader.page.inner_text("h1") == reader.page.title() == "</title><b>x</b>"
        assert set(MARKUP) <= set(reader.page.locator("#legend button").all_inner_texts())
        assert "<b>x</b>" in reader.page.locator(".annotation-text").all_text_contents()
        assert reader.point_at((0, 1.5)).startswith("<script>\nkind: <b>kind</b>")
        assert "◆ organoid" in reader.page.inner_text("#shapes")
        reader.search("=1+1")
        reader.reload()  # the address holds the text too
        table = reader.export()
        guarded = {text.replace("=", "'=") for text in MARKUP}
        assert guarded <= set(table["model"]) & set(table["'=<b>label</b>"])
        reader.search("</script>", "ArrowDown")
        assert reader.page.inner_text("h2") == "</script>"
        assert (reader.page.locator("b").count(), reader.page.locator("script").count()) == (0, 4)


def test_a_thinned_similarity_with_no_labels_and_no_webgl(visit, cohort):
    mdata = cohort.copy()
    oa.tl.similarity(mdata, keep=10)
    mdata.obs = mdata.obs[["kind"]]
    for adata in mdata.mod.values():
        adata.obs = adata.obs[[]]
    with visit(oa.report.show(mdata).html, before=NO_WEBGL) as reader:
        assert reader.page.locator(".scatterlayer .point").count() == mdata.n_obs
        assert reader.coloured_pixels() > 3000
        reader.lasso(0.5, 1.5)
        assert_same_ranking(reader.export(), oa.get.rank_models(mdata, np.abs(mdata.obsm["X_umap"][:, 0] - 1) < 0.5))


def test_a_cohort_too_large_for_a_lasso_says_so(visit, cohort, monkeypatch):
    monkeypatch.setattr("oncoalign.report._rankings.MOST_PAIRS", 1000)
    with visit(oa.report.show(cohort).html, before=NO_WEBGL) as reader:
        reader.click("sim_01", "#legend")
        assert len(reader.export()) == 150
        reader.lasso(0.5, 1.5)
        assert len(reader.export()) == 150  # the aligned points give every expression score
        reader.choose("#similarity", "multi-omic")
        assert "too large" in reader.page.inner_text("#panel")


def test_small_groups_and_usual_names(visit, cohort, monkeypatch):
    monkeypatch.setattr("oncoalign.report._rankings.MOST_GROUPS", 1)
    mdata = cohort.copy()
    mdata.obs["name"] = [f"MCF-{i}" for i in range(mdata.n_obs)]
    with visit(oa.report.show(mdata).html, before=NO_WEBGL) as reader:
        assert list(reader.export()["group"]) == ["sim_01"]  # its two subtypes tie, so neither is the largest
        reader.search("sim_03a")
        assert_same_ranking(reader.export(), oa.get.rank_models(mdata, {"subtype": "sim_03a"}))
        reader.search("mcf700")
        assert reader.page.inner_text("h2") == f"MCF-700 {mdata.obs_names[700]}"


def test_a_map_alone_works_in_a_notebook(visit, cohort, chromium_only):
    adata = AnnData(obs=cohort.obs[["kind"]], obsm={"X_umap": cohort.obsm["X_umap"]})
    with visit(oa.report.show(adata)._repr_html_(), framed=True) as reader:
        frame = reader.page.frame_locator("iframe")
        assert "oa.tl.similarity" in frame.locator("#panel").inner_text()
        frame.locator("#legend").get_by_role("button", name="tumor").click()
        with reader.page.expect_download() as download:
            frame.get_by_role("button", name="Export samples").click()
        assert len(pd.read_csv(download.value.path())) == 600
