"""Saved pictures, small screens, fingers and the keyboard."""

from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

import oncoalign as oa

from .reader import NO_WEBGL


def saved_texts(reader):
    return ["".join(node.itertext()) for node in ElementTree.parse(reader.download("SVG")).findall(".//{*}text")]


def test_a_saved_picture_has_a_title_a_legend_and_a_key(reader, cohort):
    reader.click("sim_02", "#legend")
    texts = saved_texts(reader)
    assert {"kind", "tumor", "cell_line", "lineage", *cohort.obs["lineage"]} <= set(texts)
    (title,) = (text for text in texts if text.startswith("Which models"))
    assert all(part in title for part in ("simulated data", "coloured by lineage", "highlighted: sim_02"))


def test_a_saved_picture_has_its_colour_scale(named_reader):
    named_reader.choose("#color", "purity")
    assert {"purity", "0.2", "0.8", "no value"} <= set(saved_texts(named_reader))
    picture = imread(named_reader.download("Save PNG"))
    assert named_reader.file_name == "map_by_purity.png"
    assert min(picture.shape[:2]) > 2400
    assert (picture[:, -400:, :3].std(axis=2) > 0.1).mean() > 0.01  # the scale, to the right of the map


def test_no_two_groups_share_a_colour(named_reader, named):
    named_reader.choose("#color", "subtype")
    colors = named_reader.page.locator("#legend .swatch").evaluate_all("(all) => all.map((n) => n.style.background)")
    assert len(colors) == len(set(colors)) == 41
    entries = named_reader.texts("#legend > *")
    assert entries[-1] == f"{named.obs['subtype'].nunique() - 40} smaller groups"
    assert set(named.obs.query("kind == 'tumor'")["subtype"]) <= set(entries)
    assert set(entries) <= set(saved_texts(named_reader))


@pytest.mark.parametrize(("width", "height"), [(390, 760), (860, 600), (1280, 720), (1920, 1000)])
def test_the_answer_is_on_the_first_screen(reader, width, height):
    reader.restart(width, height)
    assert reader.is_on_screen("tbody .badge")
    reader.click("sim_02", "#legend")  # on a small screen that is far below
    assert reader.is_on_screen("#panel .summary")
    assert reader.is_on_screen("tbody .badge")
    assert reader.is_on_screen("th:has-text('multi-omic rank')")
    assert reader.is_on_screen("th:has-text('diff.')")
    assert "sim_02" in reader.text("tbody tr")
    assert reader.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_wheel_scrolls_a_narrow_page(reader):
    reader.restart(860, 600)
    reader.page.evaluate("map.scrollIntoView()")
    top, whole = reader.page.evaluate("scrollY"), reader.ranges()
    reader.mouse.move(*reader.pixel((4, 0)))
    reader.mouse.wheel(0, -200)
    reader.page.wait_for_function(f"scrollY < {top - 100}")
    assert (reader.ranges() == whole).all()


def test_a_swipe_scrolls_and_a_finger_draws_only_when_asked_to(visit, named, chromium_only):
    with visit(oa.report.show(named).html, before=NO_WEBGL, has_touch=True) as reader:
        session = reader.restart(390, 760).page.context.new_cdp_session(reader.page)

        def swipe(*points):
            reader.page.evaluate("map.scrollIntoView({ block: 'center' })")
            top, pixels = reader.page.evaluate("scrollY"), [reader.pixel(point) for point in points]
            for i, (x, y) in enumerate(pixels):
                touch = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
                session.send("Input.dispatchTouchEvent", touch)
            session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            return top

        swipe((0, 1.5))
        reader.page.wait_for_selector("h2:has-text('MCF-7')")
        reader.click("Clear")
        reader.click("Draw")
        swipe((0.5, -0.9), (1.5, -0.9), (1.5, 0.9), (0.5, 0.9))
        reader.page.wait_for_selector("#group:has-text('your selection')")
        reader.click("Draw")
        address = reader.page.url
        top = swipe((4, 1), (4, 0.5), (4.2, 0), (4, -1))
        reader.page.wait_for_function(f"scrollY < {top - 50}")
        assert reader.page.url == address


def test_the_first_row_is_a_few_keys_from_the_search(named_reader):
    named_reader.search("skin")
    presses = 0
    while presses < 20 and not named_reader.page.evaluate("Boolean(document.activeElement.closest('tbody'))"):
        named_reader.page.keyboard.press("Tab")
        presses += 1
    assert presses <= 10
    for key in ("Shift+Tab", "ArrowRight", "Enter"):  # the headings are one stop
        named_reader.page.keyboard.press(key)
    assert named_reader.text("th[aria-sort]") == "model"
