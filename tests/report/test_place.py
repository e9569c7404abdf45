"""Keeping one's place: the address, Back, and selections."""

import numpy as np


def view(reader):
    """Gather all that the reader sees."""
    menus = reader.page.locator("select, #panel input").evaluate_all("(nodes) => nodes.map((node) => node.value)")
    return reader.text(), menus, reader.highlighted(), reader.ranges().round(3).tolist()


def test_back_retraces_each_step(reader):
    steps = [
        lambda: reader.click("sim_02", "#panel"),
        lambda: reader.choose("#similarity", "multi-omic"),
        lambda: reader.click(reader.text("tbody button"), "tbody"),
        lambda: reader.choose("#color", "purity"),
        lambda: reader.click("Calls"),
    ]
    seen = []
    for step in steps:
        seen.append(view(reader))
        step()
        assert view(reader) != seen[-1]
    for before in reversed(seen):
        reader.back()
        assert view(reader) == before


def test_a_reload_keeps_the_whole_view(reader):
    reader.lasso(0.5, 2.5)
    reader.choose("#color", "subtype")
    reader.choose("#layout", "before alignment")
    reader.click("Zoom in")
    reader.page.select_option("#only", index=1)
    reader.wait()
    reader.filter("sim_01b")
    reader.click("model", "thead")
    before = view(reader)
    reader.reload()
    assert view(reader) == before
    assert "sim_01b" in reader.text("tbody tr")


def test_a_link_names_things_and_says_what_this_file_lacks(reader):
    reader.follow("by=subtype&group=sim_01a&sample=SIM-M002&tab=sample")
    assert reader.text("h2") == "SIM-M002"
    assert "stand-in for sim_01a" in reader.text(".summary >> visible=true")
    assert reader.page.is_hidden("#lacking")
    reader.follow("sample=HeLa&tab=nothing&zoom=1_x&drawn=0.AB&rank.sort=none")
    assert all(part in reader.text("#lacking") for part in ("HeLa", "1_x", "drawn selection"))
    assert reader.highlighted() == 0


def test_a_drawn_selection_is_not_applied_to_other_samples(reader, named_reader):
    reader.lasso(0.5, 1.5)
    named_reader.follow(reader.page.evaluate("location.hash.slice(1)"))  # as many samples, under other names
    assert "drawn selection" in named_reader.text("#lacking")


def test_filter_order_and_selection_outlast_a_look_at_a_model(reader):
    reader.lasso(0.5, 1.5)
    reader.filter("sim_0")
    reader.click("similarity", "thead")
    before = view(reader)
    for go_back in (reader.back, lambda: reader.click("Ranking")):
        reader.click(reader.texts("tbody button")[40], "tbody")
        assert "your selection" in reader.text()
        go_back()
        assert view(reader)[:2] == before[:2]
        reader.page.wait_for_function("document.querySelector('.scroller').scrollTop > 100")


def test_shift_adds_to_a_selection(reader, cohort):
    strips = np.rint(cohort.obsm["X_umap"][:, 0])
    reader.lasso(0.5, 1.5)
    reader.page.keyboard.down("Shift")
    reader.lasso(2.5, 3.5)
    reader.page.keyboard.up("Shift")
    assert list(reader.export("Export samples")["sample"]) == list(cohort.obs_names[np.isin(strips, [1, 3])])
    reader.click("sim_05", "#legend", modifiers=["Shift"])
    assert reader.highlighted() == (np.isin(strips, [1, 3]) | (cohort.obs["lineage"] == "sim_05")).sum()
    reader.lasso(1.5, 2.5)
    assert reader.highlighted() == (strips == 2).sum()


def test_a_double_click_clears_the_map_and_the_table(reader, chromium_only):
    first = view(reader)
    reader.lasso(0.5, 1.5)
    reader.mouse.dblclick(*reader.pixel((4, 1.3)))
    reader.page.wait_for_selector("#tab-groups[aria-pressed=true]")
    reader.wait()
    assert view(reader) == first


def test_the_wheel_zooms_and_the_address_follows(reader):
    whole = reader.ranges()
    reader.mouse.move(*reader.pixel((4, 1.3)))
    reader.mouse.wheel(0, -300)
    reader.page.wait_for_function("location.hash.includes('zoom')")
    reader.click("sim_01", "#legend")
    assert (np.diff(reader.ranges()) < np.diff(whole)).all()
    reader.click("Whole")
    np.testing.assert_allclose(reader.ranges(), whole)
