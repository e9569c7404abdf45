"""What the report holds, checked without a browser."""

import base64
import html
import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import oncoalign as oa
from oncoalign._utils.colors import label_colors
from oncoalign.report._arrays import pack, pack_scores


def unpack(packed):
    codes = np.frombuffer(zlib.decompress(base64.b64decode(packed["text"])), f"<{packed['type']}")
    return np.where(codes == packed["missing"], np.nan, codes * packed["step"])


def content(page):
    return json.loads(re.search(r'<script id="content"[^>]*>(.*?)</script>', page)[1])


def summary(page):
    """Return the overall grade, and the text of the checks."""
    grade, text = re.search(r'<details id="trust" class="(\w+)"(.*?)</details>', page, re.DOTALL).groups()
    return grade, html.unescape(text)


@pytest.fixture
def mapped(aligned):
    aligned.obsm["X_umap"] = aligned.obsm["X_aligned"][:, :2]
    return aligned


@given(arrays(float, st.integers(0, 30), elements=st.floats(-1e6, 1e6) | st.sampled_from([np.nan, np.inf])))
def test_packing_errs_by_half_a_step_at_most(values):
    finite = np.where(np.isfinite(values), values, np.nan)
    for step in (None, 1, 1e-3):
        packed = pack(values, step)
        np.testing.assert_allclose(unpack(packed), finite, rtol=1e-12, atol=0.501 * packed["step"] + 1e-300)


def test_packing_survives_a_value_too_large_for_its_step():
    np.testing.assert_allclose(unpack(pack([1e12, -3e11], 1e-3)), [1e12, -3e11], rtol=1e-8)


@pytest.mark.parametrize("bits", [2.5, 4, 7, 20])
def test_scores_fit_their_room_and_keep_their_gaps(bits):
    rng = np.random.default_rng(0)
    scores = (rng.normal(size=(600, 8)) @ rng.normal(size=(8, 200)) + rng.normal(0, 0.1, (600, 200))).astype("f4")
    scores[3], scores[:, 5], scores[7, 9] = np.nan, np.nan, np.nan
    packed = pack_scores(scores, bits * scores.size / 8)
    left, right = (unpack(packed[side]).reshape(n, -1) for side, n in zip(("left", "right"), scores.shape, strict=True))
    restored = left @ right.T + unpack(packed["remainder"]).reshape(scores.shape)
    np.testing.assert_allclose(restored, scores, atol=packed["remainder"]["step"] / 2 + 1e-5)
    assert packed["remainder"]["step"] < 0.1
    assert 6 * len(packed["remainder"]["text"]) < 1.1 * bits * scores.size


def test_writing_changes_nothing_and_gives_the_same_page_twice(mapped, tmp_path):
    before = mapped.copy()
    oa.report.write(mapped, tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == oa.report.show(mapped).html
    pd.testing.assert_frame_equal(mapped.obs, before.obs)
    assert (mapped.obsp["similarity"] != before.obsp["similarity"]).nnz == 0
    for slot in ("uns", "obsm", "obsp"):
        assert list(getattr(mapped, slot)) == list(getattr(before, slot))


def test_a_failure_leaves_the_earlier_report(aligned, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=r"oa\.tl\.umap"):
        oa.report.write(aligned, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_only_what_can_colour_a_map_goes_in(mapped):
    n = mapped.n_obs
    mapped.obs["record"] = np.arange(n) + 10**6
    mapped.obs["remark"] = [f"private remark {i}" for i in range(n)]
    mapped.obs["born"] = pd.Timestamp("1950-01-01")
    mapped.obs["age"] = np.arange(n) % 60
    mapped.obs["nothing"] = np.nan
    mapped.obs["patient"] = (np.arange(n) // 10).astype(str)

    def columns(**options):
        return {column["name"] for column in content(oa.report.show(mapped, **options).html)["samples"]["columns"]}

    found = columns()
    assert {"kind", "lineage", "subtype", "purity", "age", "undifferentiated", "lineage_pred"} <= found
    assert not {"record", "remark", "born", "nothing", "patient"} & found
    assert {name for name in columns(columns="record") if "lineage" not in name} == {"kind", "subtype", "record"}
    with pytest.raises(ValueError, match="no 'typo' among the columns"):
        columns(groupby="typo")


def test_a_sound_alignment_passes_on_the_figures_of_metrics(mapped):
    grade, text = summary(oa.report.show(mapped).html)
    assert grade == "pass"
    assert f"{oa.metrics.agreement(mapped)['overall']:.0%} of" in text
    assert f"{oa.metrics.match_auc(mapped):.0%} of the time" in text
    assert "On simulated data" in text
    del mapped.uns["simulated"]
    assert "simulated" not in summary(oa.report.show(mapped).html)[1]


def test_shuffled_labels_are_not_trusted(mapped):
    mapped.obs["lineage"] = np.random.default_rng(0).permutation(mapped.obs["lineage"])
    oa.tl.classify(mapped, "lineage")
    grade, text = summary(oa.report.show(mapped).html)
    assert grade == "fail"
    assert "Do not trust" in text


def test_models_that_stay_apart_call_for_care(mapped):
    mapped.obsm["X_aligned"][mapped.obs["kind"] != "tumor"] += 1000
    grade, text = summary(oa.report.show(mapped).html)
    assert grade == "caution" and "lie among the tumors? Not quite" in text


def test_one_lineage_on_both_sides_calls_for_care(mapped):
    narrow = mapped[mapped.obs["lineage"] == "sim_01"].copy()
    for step in (oa.tl.align, oa.tl.similarity, oa.tl.umap):
        step(narrow)
    oa.tl.classify(narrow, "lineage")
    assert "Verdicts need 3 among tumors" in summary(oa.report.show(narrow, label="subtype").html)[1]


@pytest.mark.parametrize("label", [None, "absent"])
def test_without_a_label_nothing_passes(mapped, label):
    assert summary(oa.report.show(mapped, label=label).html)[0] == "unknown"


def test_an_anndata_with_its_own_names_for_kinds(mapped):
    obs = pd.DataFrame({"source": np.where(mapped.obs["kind"] == "tumor", "patient", "dish")}, index=mapped.obs_names)
    obs["type"] = mapped.obs["lineage"].cat.codes
    adata = AnnData(obs=obs, obsm={"X_umap": mapped.obsm["X_umap"]}, obsp={"similarity": mapped.obsp["similarity"]})
    page = oa.report.show(adata, label="type", batch_key="source", tumor_label="patient").html
    assert content(page)["similarities"][0]["groupings"][0]["groups"] == list("0123456")


def test_a_query_must_come_from_this_map(mapped):
    query = mapped["rna"][:3].copy()
    with pytest.raises(ValueError, match=r"oa\.tl\.project"):
        oa.report.show(mapped, query=query)
    oa.tl.project(query, oa.tl.build_reference(mapped))
    with pytest.raises(ValueError, match="another map"):
        oa.report.show(mapped[10:], query=query)


def test_genes_are_named_only_where_wanted_and_never_for_a_patient_or_two(cohort):
    mdata = cohort.copy()
    silent = content(oa.report.show(mdata, explain=False).html)
    assert (silent["reasons"], silent["events"]) == (None, None)
    two_mutated = np.flatnonzero(mdata["mut"].X[:, 0] == 1)[:2]
    mdata.obs["arm"] = np.where(np.isin(np.arange(mdata.n_obs), two_mutated), "pair", "rest")
    found = content(oa.report.show(mdata, groupby="arm").html)
    assert {group for _, group, _ in found["reasons"]["pairs"]} == {"rest"}
    assert [group for group, events in found["events"]["common"]["arm"] if events] == ["rest"]


def test_a_lineage_has_the_colour_that_plots_give_it(named):
    columns = content(oa.report.show(named).html)["samples"]["columns"]
    (lineage,) = (column for column in columns if column["name"] == "lineage")
    assert dict(zip(lineage["levels"], lineage["colors"], strict=True)) == label_colors(named.obs["lineage"])


def test_a_similarity_is_judged_in_the_alignment_that_it_came_from(mapped):
    oa.tl.align(mapped, flavor="celligner")
    oa.tl.align(mapped, key_added="second")
    oa.tl.similarity(mapped, alignment="second")
    oa.tl.classify(mapped, "lineage")
    (similarity,) = content(oa.report.show(mapped, explain=False).html)["similarities"]
    left, right = unpack(similarity["points"]).reshape(600, -1), unpack(similarity["pairs"]["right"]).reshape(150, -1)
    assert similarity["refusal"] is None
    np.testing.assert_allclose(left @ right.T, oa.get.similarity(mapped), atol=1e-4)
