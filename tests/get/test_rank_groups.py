"""Ranking for all groups at once."""

import numpy as np
import pandas as pd
import pytest

import oncoalign as oa


@pytest.fixture
def grouped(aligned):
    """Lineages, with one left unlabelled, and two tiny groups."""
    groups = aligned.obs["lineage"].astype(object).replace({"sim_02": np.nan})
    groups.iloc[0], groups.iloc[1:3] = "alone", "pair"
    aligned.obs["group"] = groups
    return aligned


@pytest.mark.parametrize("keep", [None, 10])
def test_each_group_gets_the_table_of_rank_models(grouped, keep):
    oa.tl.similarity(grouped, keep=keep)
    found = oa.get.rank_groups(grouped, "group")
    assert "other" in set(found["rival"])
    for group in ("sim_01", "sim_05", "alone", "pair"):
        expected = oa.get.rank_models(grouped, {"group": group}, groupby="group")
        pd.testing.assert_frame_equal(found.loc[group], expected, check_index_type=False, atol=1e-6)


def test_specificity_against_plain_means(grouped):
    means = oa.get.similarity(grouped).groupby(grouped.obs["group"].fillna("other")).mean()
    expected = means.loc["sim_01"] - means.drop(["sim_01", "alone", "pair"]).max()
    found = oa.get.rank_groups(grouped, "group").loc["sim_01", "specificity"]
    np.testing.assert_allclose(found, expected[found.index], atol=1e-5)


def test_small_groups_can_be_left_out(grouped):
    groups = oa.get.rank_groups(grouped, "group", min_tumors=2).index.unique("group")
    assert "pair" in groups
    assert "alone" not in groups
    with pytest.raises(ValueError, match="lower `min_tumors`"):
        oa.get.rank_groups(grouped, "group", min_tumors=10_000)


def test_the_index_can_become_columns(aligned):
    flat = oa.get.rank_groups(aligned, "lineage", n_boot=2).reset_index()
    assert list(flat["lineage"]) == list(aligned.obs.loc[flat["model"], "lineage"])
    assert (flat.groupby("tumor_lineage")["rank"].min() == 1).all()


def test_the_rival_of_a_study_is_a_lineage_and_not_a_whole_cohort(_aligned):
    mdata = _aligned.copy()
    mine = mdata.obs_names[(mdata.obs["kind"] == "tumor") & (mdata.obs["lineage"] == "sim_01")][:20]
    mdata.obs["study"] = ["mine" if name in mine else "public" for name in mdata.obs_names]
    expected = oa.get.rank_models(mdata, list(mine))
    assert expected["rival"].iloc[0] == "sim_01"
    pd.testing.assert_frame_equal(oa.get.rank_groups(mdata, "study").loc["mine"], expected, check_index_type=False)
    pd.testing.assert_frame_equal(oa.get.rank_models(mdata, list(mine), groupby="study"), expected)
