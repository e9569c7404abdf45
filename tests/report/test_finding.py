"""Finding things: the search, the tables' filter and order, and the user's own samples on the map."""

import numpy as np
import pytest

import oncoalign as oa


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("TCGA-05-0012-01A-01R-1107-07", "TCGA-05-0012-01"),
        ("tcga.05.0012", "TCGA-05-0012-01"),
        ("ACH-000002", "HCT116"),
        ("MCF\N{EN DASH}7", "MCF-7"),
        ("PE/CA-PJ15", "PECAPJ15"),
        ("SKCM", "skin"),
        ("p two", "P-TWO (sim_03)"),
        ("TCGA-05-0012-11A", "Nothing has that name."),
    ],
)
def test_search_finds_names_as_they_are_written(named_reader, typed, found):
    named_reader.page.fill("#search", typed)
    assert named_reader.page.locator("#matches li").first.evaluate("(node) => node.firstChild.textContent") == found


def test_search_brings_its_result_into_view_and_names_it(named_reader):
    named_reader.follow("zoom=5_7_-1_0")
    named_reader.search("mcf7")
    np.testing.assert_allclose(named_reader.ranges(), [[-1, 1], [1, 2]], atol=1e-3)
    assert "MCF-7" in named_reader.texts(".annotation-text")
    on_top = named_reader.page.evaluate("map.data.at(-1)")
    np.testing.assert_allclose([*on_top["x"], *on_top["y"]], [0, 1.5], atol=1e-3)
    named_reader.search("pancreas")
    assert np.diff(named_reader.ranges()[0]) > 8


def test_the_filter_ignores_punctuation_and_takes_several_words(named_reader, named):
    named_reader.click("skin", "#legend")
    models = named.obs.query("kind != 'tumor'")

    def kept(text):
        named_reader.filter(text)
        return set(named_reader.export()["usual_name"])

    assert kept("HCT-116") == kept("hct 116") == kept("ach-000002") == {"HCT116"}
    expected = models["name"][(models["lineage"] == "skin") & models["subtype"].str.startswith("type 08")]
    assert kept("type 08 skin") == set(expected) != set()
    assert kept("ACH") == kept("SIM-M") == set()  # accession numbers are not on the screen
    assert kept("pancreas") == set(models["name"][models["lineage"] == "pancreas"])  # nor, often, is the rival


def test_models_sort_by_the_name_shown(named_reader):
    named_reader.click("skin", "#legend")
    named_reader.filter("L1")
    named_reader.click("model", "thead")
    numbers = [int(name[1:]) for name in named_reader.export()["usual_name"]]
    assert numbers == sorted(numbers)
    assert len(numbers) > 20


def test_verdicts_sort_from_good_to_poor(reader, cohort):
    groups = oa.get.rank_groups(cohort, "subtype").groupby(level=0)["verdict"].nunique()
    reader.follow(f"by=subtype&group={groups.idxmax()}&tab=rank")
    reader.click("verdict", "thead")
    assert list(reader.export()["verdict"].unique()) == ["good", "fair", "poor"]


def test_an_export_gives_values_back_as_they_were(named_reader, named):
    named_reader.search("tumor")
    table = named_reader.export("Export samples").set_index("sample")
    assert list(table["purity"]) == [number % 100 / 100 for number in range(600)]
    assert list(table["reads"]) == list(named.obs["reads"][:600].round(3))


def test_own_samples_are_shown_with_their_matches(own_reader, query):
    assert list(own_reader.export()["call"]) == list(query.obs["lineage_pred"])
    own_reader.click("mine")
    for number, kind in enumerate(["tumor", "cell_line"]):
        best = oa.get.projected_similarity(query, kind=kind).loc["mine"].nlargest(25)
        assert list(own_reader.export(number=number).iloc[:, 1]) == list(best.index)


def test_stars_are_bright_named_and_uncovered(own_reader, query):
    stars = own_reader.page.evaluate("map.data.findLast((trace) => trace.marker.symbol === 'star')")
    np.testing.assert_allclose(stars["x"], query.obsm["X_umap"][:, 0], atol=1e-3)
    assert (set(stars["marker"]["color"]), stars["marker"]["opacity"]) == ({"#e6007e"}, 1)
    assert {*query.obs_names, "sim_01"} <= set(own_reader.texts(".annotation-text"))
    boxes = own_reader.page.locator(".annotation-text").evaluate_all(
        "(nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON())"
    )
    for x, y in map(own_reader.pixel, query.obsm["X_umap"]):
        assert not any(b["left"] - 5 < x < b["right"] + 5 and b["top"] - 5 < y < b["bottom"] + 5 for b in boxes)


def test_a_click_on_a_star_opens_it_and_not_the_tumor_beneath(own_reader, cohort):
    star = np.array(own_reader.pixel((5, 0)))
    pixels = np.array([own_reader.pixel(point) for point in [(0, 0), (1, 1)]])
    apart = np.hypot(*((cohort.obsm["X_umap"] - (5, 0)) * (pixels[1] - pixels[0])).T)
    beneath = cohort.obsm["X_umap"][np.where(apart > 4, apart, np.inf).argmin()]
    assert np.hypot(*(own_reader.pixel(beneath) - star)) < 8
    assert own_reader.point_at(beneath).startswith("mine")
    own_reader.mouse.down()
    own_reader.mouse.up()
    own_reader.page.wait_for_selector("h2:has-text('mine')")


def test_the_map_before_alignment_says_where_the_stars_went(own_reader):
    assert own_reader.page.is_hidden("#absent")
    own_reader.choose("#layout", "before alignment")
    assert "only on the aligned map" in own_reader.text("#absent")
    assert "your samples" not in own_reader.text("#shapes")
