"""Saying what things mean: verdicts and their absence, calls, groups, reasons, and the user's own samples."""

from urllib.parse import urlencode

import numpy as np
import pytest

import oncoalign as oa
from oncoalign._utils.verdict_limits import GOOD, SHARE

from .reader import NO_WEBGL


def test_intervals_and_verdicts_are_explained_in_sight(reader):
    assert f"at least {SHARE / GOOD:.0%} as similar to the tumors as they are to each other" in reader.text("#glossary")
    reader.click("sim_01", "#panel")
    assert reader.is_on_screen("#glossary")
    assert all(word in reader.text("#glossary") for word in ("95%", "good", "fair", "poor"))


def test_calls_open_with_the_discordant_models_of_each_label(visit, cohort):
    mdata = cohort.copy()
    for label in ("lineage", "subtype"):  # the models' own labels do not reach their calls
        swapped = mdata.obs_names[mdata.obs["kind"] != "tumor"][: 12 if label == "lineage" else 20]
        mdata.obs.loc[swapped, label] = mdata.obs.loc[swapped[::-1], label].to_numpy()
        oa.tl.classify(mdata, label)
    with visit(oa.report.show(mdata, explain=False).html, before=NO_WEBGL) as reader:
        reader.click("Calls")
        for label in ("subtype", "lineage"):
            reader.choose("#label", label)
            table, expected = reader.export(), oa.get.discordant_models(mdata, label)
            assert list(table["sample"]) == list(expected.index) != []
            assert list(table["call"]) == list(expected["call"])
        unmatched = oa.get.calls(mdata, "lineage").query("unmatched")
        reader.choose("#calls", f"unmatched ({len(unmatched)})")
        table = reader.export().set_index("sample").loc[unmatched.index]
        assert list(table["remark"] != "unmatched") == list(unmatched["call"] != unmatched["annotation"])


def test_a_subtype_names_its_lineage_and_the_overview_its_models(named_reader, named):
    row = named_reader.page.locator("tbody tr", has_text="adenocarcinoma (pancreas)")
    best = oa.get.rank_models(named, {"subtype": "adenocarcinoma"}).index[0]
    assert named_reader.texts("th")[2:4] == ["model", "its lineage"]
    assert row.locator("td").nth(3).inner_text() == named.obs.loc[best, "lineage"]
    named_reader.click("adenocarcinoma (pancreas)")
    assert "tumors (pancreas)" in named_reader.text()


def test_two_scores_show_their_difference_and_export_under_two_names(reader):
    reader.click("sim_01", "#panel")
    first, name = reader.export().set_index("model"), reader.file_name
    reader.choose("#similarity", "multi-omic")
    second = reader.export().set_index("model").reindex(first.index)
    assert (name, reader.file_name) == tuple(
        f"simulated_models_for_sim_01_by_{score}.csv" for score in ("expression", "multi_omic")
    )
    np.testing.assert_array_equal(first["difference"], second["rank"] - first["rank"])


def test_a_models_panel_leads_with_the_answer(reader, cohort):
    ranking = oa.get.rank_models(cohort, {"lineage": "sim_02"})
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    reader.search(best.name)
    interval = f"{best['rank_low']}\N{EN DASH}{best['rank_high']}"
    expected = f"A good stand-in for sim_02, the lineage that it resembles most: rank 1 ({interval})."
    assert reader.text("#panel .summary") == expected
    assert reader.texts("h3")[-1] == "Annotation"
    reader.follow(f"by=lineage&group=sim_02&sample={worst.name}&tab=sample")
    assert reader.text("#panel .summary").startswith(f"No stand-in for sim_02: rank {worst['rank']} ")


@pytest.mark.parametrize(("part", "top", "between"), [("genes", 8, ", "), ("pathways", 4, "; ")])
def test_a_match_is_explained_as_in_python(reader, cohort, part, top, between):
    tumors = {"subtype": "sim_02a"}
    model = oa.get.rank_models(cohort, tumors).index[1]
    reader.follow(f"by=subtype&group=sim_02a&sample={model}&tab=sample")
    assert "sim_02a" in reader.text("h3")
    if part == "genes":
        table = oa.get.explain_genes(cohort, model, tumors)
    else:
        table = oa.get.explain_pathways(cohort, model, tumors, gene_sets=cohort.uns["simulated"]["gene_sets"])
    agrees, departs = (table[table["status"] == status].head(top) for status in ("agrees", "departs"))
    expected = {
        "High in both": agrees.query("agreement > 0"),
        "Low in both": agrees.query("agreement < 0"),
        "Higher in the model": departs.query("departure > 0"),
        "Lower in the model": departs.query("departure < 0"),
    }
    shown = dict(zip(reader.texts(f"#{part} dt"), reader.texts(f"#{part} dd"), strict=True))
    assert shown == {heading: between.join(rows.index) for heading, rows in expected.items() if len(rows)} != {}


def test_a_page_without_expression_says_so(named_reader):
    named_reader.search("MCF7")
    assert "holds no genes" in named_reader.text()


def test_a_ranking_can_be_restricted_by_annotation(reader, cohort):
    reader.click("sim_01", "#panel")
    sizes = cohort.obs.query("kind != 'tumor'")["lineage"].value_counts()
    for lineage in ("sim_02", "sim_03"):
        value = reader.page.locator("#only [label=lineage] option", has_text=f"{lineage} ({sizes[lineage]})")
        reader.page.select_option("#only", value.get_attribute("value"))
        reader.wait()
    expected = oa.get.rank_models(cohort, {"lineage": "sim_01"}).query("lineage in ['sim_02', 'sim_03']")
    table = reader.export()
    for column in ("model", "rank", "verdict"):
        assert list(table[column]) == list(expected.reset_index()[column])
    assert f"None of these {len(expected)} models is a stand-in" in reader.text()
    reader.click("lineage: sim_02 \N{MULTIPLICATION SIGN}")
    assert set(reader.export()["lineage"]) == {"sim_03"}


def test_missing_verdicts_come_with_their_reason(named_reader):
    assert "no verdicts" in named_reader.text("#panel .summary")
    named_reader.lasso(0.5, 1.5)
    assert "no verdicts" in named_reader.text("#panel .summary")
    assert "verdict" not in named_reader.texts("th")
    assert named_reader.export()["verdict"].isna().all()


def test_a_failed_check_is_shown_and_leaves_no_verdict(visit, cohort):
    mdata = cohort.copy()
    mdata.obs["shuffled"] = np.random.default_rng(0).permutation(mdata.obs["lineage"])
    assert "fail" in set(oa.metrics.trust(mdata, "shuffled")["grade"])
    with visit(oa.report.show(mdata, explain=False).html, before=NO_WEBGL) as reader:
        assert all(text in reader.text("#trust") for text in ("Do not trust", "under 60% fails"))
        for act in (lambda: None, lambda: reader.click("sim_01", "#panel"), lambda: reader.lasso(0.5, 1.5)):
            act()
            assert "fails a check" in reader.text("#panel .summary")
            assert reader.export()["verdict"].isna().all()


def test_the_checks_show_their_limits_and_who_is_not_counted(reader):
    reader.page.click("#trust summary")
    answers = reader.texts("#trust li")
    reader.page.click("#trust summary")
    assert all(any(word in answer for word in ("passes", "fails", "need")) for answer in answers)
    assert any("one that no tumor has" in answer for answer in answers)


def test_projected_samples_show_their_correction_remoteness_and_warning(own_reader, query):
    table = own_reader.export().set_index("sample")
    assert list(table["correction"]) == list(query.obs["correction"])
    np.testing.assert_allclose(table["remoteness"], query.obs["remoteness"], atol=1e-4)
    assert list(table.index[table["remark"] == "remote"]) == ["odd"]
    assert own_reader.is_on_screen("th:has-text('corrected as')")
    assert own_reader.page.get_attribute("#trust", "class") == "caution"
    assert "'odd'" in own_reader.text("#trust summary")
    own_reader.click("odd")
    assert "Do not rely on" in own_reader.text("#panel .summary")


@pytest.mark.parametrize(
    ("chosen", "models"),
    [
        (["KRAS mutated", "TP53 not mutated"], {"KRAS": "mutated", "TP53": "not mutated"}),
        (["TP53 mutated", "lineage: sim_01"], {"TP53": "mutated", "lineage": "sim_01"}),
    ],
)
def test_a_ranking_can_be_restricted_by_mutation(reader, cohort, chosen, models):
    reader.follow(urlencode({"by": "lineage", "group": "sim_01", "tab": "rank", "only": chosen}, doseq=True))
    table = reader.export()
    expected = oa.get.rank_models(cohort, {"lineage": "sim_01"}, models=models, drivers=True)
    assert list(table["model"]) == list(expected.index) != []
    assert list(table["verdict"]) == list(expected["verdict"])
    assert list(table["carries"].fillna("")) == list(expected["carries"].fillna(""))


def test_a_model_shows_which_driver_events_it_shares(reader, cohort):
    events = oa.get.driver_events(cohort, min_share=0)
    shares = events[(cohort.obs["kind"] == "tumor") & (cohort.obs["lineage"] == "sim_02")].mean()
    kras, tp53 = (f"{name} ({shares[name]:.0%})" for name in ("KRAS mutated", "TP53 mutated"))
    models = events[(cohort.obs["kind"] != "tumor") & events["KRAS mutated"] & ~events["BRAF mutated"]]
    for heading, is_such in [("Lacks", ~models["TP53 mutated"]), ("Not measured", models["TP53 mutated"].isna())]:
        reader.follow(f"by=lineage&group=sim_02&sample={models[is_such].index[0]}&tab=sample")
        assert reader.texts("#events > *") == ["Carries", kras, heading, tp53]


def test_a_projected_query_alone_gives_a_page(visit, cohort):
    query = cohort["rna"][:21].copy()
    query.obs = query.obs[[]].assign(kind=["tumor"] * 20 + ["organoid"])
    query.X[-1] = np.random.default_rng(0).permutation(query.X[-1])  # too remote to be ranked
    oa.tl.project(query, oa.tl.build_reference(cohort, labels="lineage"))
    with visit(oa.report.show(query).html, before=NO_WEBGL) as reader:
        assert "20 as tumor" in " ".join(reader.texts("#trust li"))
        reader.search("tumor")
        expected = oa.get.rank_models(query).dropna(subset="rank")
        assert list(reader.export()["model"]) == list(expected.index)
        reader.click(expected.index[0], "tbody")
        assert all(text in reader.text() for text in ("stand-in for all tumors", "holds no genes", "Driver events"))
        reader.search(query.obs_names[0])  # ranked in the page
        assert set(reader.export()["model"]) == set(expected.index) == set(cohort.obs_names[600:])
