import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import oncoalign as oa
from oncoalign._data.cohort import Cohort
from oncoalign._data.selection import select_models, select_tumors

nan = np.nan


def frame(prefix, **genes):
    return pd.DataFrame(genes, dtype=float).rename(index=lambda row: f"{prefix}{row}")


@pytest.fixture
def altered():
    """The last tumor and the last model have copy number only, and the models' panel lacks BRAF."""
    return oa.pp.combine(
        tumor={
            "mut": frame("t", KRAS=[1, 1, 0, nan], PTEN=[0, 0, 0, 1], BRAF=[0, 0, 1, 0], TTN=[1, 1, 1, 1]),
            "cna": frame("t", MYC=[1.2, 0.4, nan, -0.1, 0.1], PTEN=[-1.1, -0.5, 0.1, 0.1, 1.5]),
        },
        cell_line={
            "mut": frame("m", KRAS=[1, 0, 0], PTEN=[0, 0, 0], NRAS=[0, 1, 0], TTN=[1, 1, 1]),
            "cna": frame("m", MYC=[0.2, 2.5, -0.2, 0.1], PTEN=[-1.1, -4.5, 0.1, nan]),
        },
    )


def picked(data, selection):
    cohort = Cohort(data)
    return " ".join([*select_tumors(cohort, selection), *select_models(cohort, selection)])


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"KRAS": "mutated"}, "t0 t1 m0"),
        ({"kras": "Wild-type"}, "t2 m1 m2"),
        ({"MYC": "amplified"}, "t0 m1"),
        ({"MYC": "not_amplified"}, "t1 t3 t4 m0 m2 m3"),
        ({"PTEN": "deleted"}, "t0 m1"),
        ({"PTEN": ["mutant", "deleted"]}, "t0 t3 m1"),
        ({"PTEN": "wt"}, "t1 t2 m0 m2"),
        ({"PTEN": "wt", "KRAS": "mutated"}, "t1 m0"),
    ],
)
def test_samples_are_selected_by_a_gene_only_where_it_was_measured(altered, selection, expected):
    assert picked(altered, selection) == expected


def test_gistic_calls_count_before_ratios(altered):
    calls = {"gistic": frame("t", MYC=[1, 2, nan]), "cna": altered["cna"][:5]}
    data = oa.pp.combine(tumor=calls, cell_line={"cna": altered["cna"][5:]})
    assert picked(data, {"MYC": "amplified"}) == "t1 m1"


def test_one_lost_copy_is_no_deletion_after_conversion(altered):
    ratios = oa.pp.convert_copy_number(frame("t", PTEN=[-2, -1, 0, 1, 2], MYC=[0, 0, 0, 1, 2]), "gistic")
    data = oa.pp.combine(tumor={"cna": ratios}, cell_line={"cna": altered["cna"][5:]})
    assert (picked(data, {"PTEN": "deleted"}), picked(data, {"MYC": "amplified"})) == ("t0 m1", "t4 m1")


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"BRAF": "wild type"}, "no mutations of BRAF for any model"),
        ({"KRAS": "amplified"}, "no copy number of KRAS"),
        ({"KRSA": "mutated"}, "no mutations of KRSA"),
        ({"KRAS": "G12D"}, "cannot be 'G12D'"),
        ({"tissue": "lung"}, "no 'tissue' among the columns"),
        ({"KRAS": "mutated", "PTEN": "mutated"}, "holds no tumors"),
    ],
)
def test_selections_that_cannot_be_met_say_why(altered, selection, message):
    with pytest.raises(ValueError, match=message):
        picked(altered, selection)


def test_combine_keeps_all_mutated_genes_and_checks_their_values(altered):
    assert list(altered["mut"].var_names) == ["KRAS", "PTEN", "BRAF", "TTN", "NRAS"]
    assert altered["mut"].to_df().loc["m0"].isna().tolist() == [False, False, True, False, False]
    lines = ad.AnnData(sparse.csr_matrix([[True], [False]]), obs={"obs_names": ["a", "b"]}, var={"var_names": ["APC"]})
    data = oa.pp.combine(tumor={"mut": frame("t", KRAS=[1])}, cell_line={"mut": lines})
    np.testing.assert_array_equal(data["mut"].X, [[1, nan], [nan, 1], [nan, 0]])
    with pytest.raises(ValueError, match="must be 1 where a gene is mutated"):
        oa.pp.combine(tumor={"mut": frame("t", KRAS=[0.4])}, cell_line={"mut": lines})
    with pytest.raises(ValueError, match="transposed"):
        oa.pp.combine(tumor={"mut": frame("t", APC=[1]).T}, cell_line={"mut": lines})


@pytest.fixture
def named():
    obs = {
        "kind": ["tumor"] + 6 * ["line"],
        "CellLineName": [None, "MCF7", "KM-H2", "KMH-2", "PE/CA-PJ15", "TT", "T.T"],
        "COSMICID": [nan, 905946, nan, nan, nan, nan, nan],
        "crispr_screen": [None, True, False, None, True, False, False],
    }
    return Cohort(ad.AnnData(obs=pd.DataFrame(obs, index=["t", *(f"ACH-00000{n}" for n in range(1, 7))])))


@pytest.mark.parametrize(
    ("text", "number"),
    [("mcf\u20137 ", 1), ("ach000001", 1), ("905946", 1), ("km h2", 2), ("KMH-2", 3), ("pecapj15", 4), ("tt", 5)],
)
def test_a_model_is_found_by_any_name(named, text, number):
    assert list(select_models(named, text)) == list(select_models(named, {"CellLineName": text}))
    assert list(select_models(named, text)) == [f"ACH-00000{number}"]


@pytest.mark.parametrize(("text", "message"), [("KMH2", "could be"), ("MCF8", "Did you mean 'MCF7'"), ("t", "no mod")])
def test_a_doubtful_name_is_refused(named, text, message):
    with pytest.raises(ValueError, match=message):
        select_models(named, text)


@pytest.mark.parametrize("value", [True, "true", "yes", 1])
def test_flags_may_be_given_as_text(named, value):
    assert list(select_models(named, {"crispr_screen": value})) == ["ACH-000001", "ACH-000004"]


def test_driver_events_leave_out_passengers_unless_named(altered):
    events = oa.get.driver_events(altered)
    assert list(events) == ["KRAS mutated", "BRAF mutated", "PTEN mutated", "MYC amplified", "PTEN deleted"]
    assert events["KRAS mutated"].isna().to_dict() == {name: name in ("t3", "t4", "m3") for name in altered.obs_names}
    assert list(oa.get.driver_events(altered, drivers="ttn")) == ["TTN mutated"]
    assert list(oa.get.driver_events(altered, min_share=0))[-1] == "NRAS mutated"


def test_a_ranking_says_what_each_model_carries(altered):
    is_tumor = (altered.obs["kind"] == "tumor").to_numpy()
    altered.obsp["similarity"] = sparse.csr_matrix(np.outer(is_tumor, ~is_tumor) * 1.0)
    table = oa.get.rank_models(altered, ["t0", "t1"], drivers=True)
    assert table.loc["m0", ["carries", "lacks"]].tolist() == ["KRAS mutated", "MYC amplified, PTEN deleted"]
    assert table.loc["m3", ["carries", "lacks"]].tolist() == ["", "MYC amplified"]
    carries = oa.get.rank_groups(altered, "kind", drivers=["NRAS"]).loc["tumor"]["carries"]
    assert carries.fillna("?").tolist() == ["", "NRAS mutated", "", "?"]


def test_a_combination_is_a_gap_if_only_poor_models_carry_it(_aligned):
    obs = _aligned.obs
    is_tumor = obs["kind"] == "tumor"
    tp53 = obs["subtype"] == "sim_01a"
    kras = obs["lineage"] == np.where(is_tumor, "sim_02", "sim_03")
    mut = ad.AnnData(pd.DataFrame({"TP53": tp53, "KRAS": kras}).astype(float))
    data = oa.pp.combine(
        tumor={"rna": _aligned["rna"][is_tumor], "mut": mut[is_tumor]},
        cell_line={"rna": _aligned["rna"][~is_tumor], "mut": mut[~is_tumor]},
    )
    oa.tl.align(data)
    oa.tl.similarity(data)
    gaps = oa.get.driver_gaps(data)
    assert gaps["gap"].to_dict() == {"not TP53 mutated, KRAS mutated": True, "TP53 mutated": False}
    assert gaps.iloc[0]["n_models"] == (kras & ~is_tumor).sum() and list(gaps["verdict"]) == ["poor", "good"]
    best = oa.get.rank_models(data, {"KRAS": "mutated"}, models={"KRAS": "mutated"})
    assert gaps.iloc[0]["model"] == best.index[0]
    data.uns["similarity"]["in_space"] = False
    assert oa.get.driver_gaps(data)["gap"].isna().all()


@given(seed=st.integers(0, 999), unmeasured=st.sampled_from([0, 0.2]), min_share=st.sampled_from([0, 0.1, 0.9]))
def test_each_combination_counts_the_samples_that_its_name_selects(seed, unmeasured, min_share):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((40, 3)) < unmeasured, nan, rng.random((40, 3)) < 0.4)
    table = pd.DataFrame(values, columns=["TP53", "KRAS", "APC"]).rename(index=str)
    data = oa.pp.combine(tumor={"mut": table[:30]}, cell_line={"mut": table[30:]})
    gaps = oa.get.driver_gaps(data, key=None, min_share=min_share)
    for name, row in gaps.iterrows():
        wanted = pd.Series({part.split()[-2]: float(not part.startswith("not")) for part in name.split(", ")})
        has = (table[wanted.index] == wanted).all(axis=1)
        assert (row["n_tumors"], row["n_models"], row["gap"]) == (has[:30].sum(), has[30:].sum(), not has[30:].any())
        assert row["share"] == has[:30].sum() / len(table[:30].dropna(subset=wanted.index)) >= min_share
    assert len(gaps) or min_share == 0.9


def test_results_under_another_key_can_be_read(aligned):
    aligned.obs.loc[oa.get.rank_models(aligned, {"subtype": "sim_01a"}).index[0], "lineage"] = "sim_02"
    oa.tl.classify(aligned, "lineage", flavor="celligner", key_added="vote")
    calls = oa.get.calls(aligned, "lineage", key="vote")
    np.testing.assert_array_equal(calls["confidence"], aligned.obs.loc[calls.index, "vote_confidence"])
    discordant = oa.get.discordant_models(aligned, "lineage", key="vote", min_confidence=0)
    assert len(discordant) and discordant.equals(calls.loc[discordant.index])
    oa.tl.align(aligned, flavor="celligner", key_added="other")
    correction = oa.get.gene_statistic(aligned, "correction", alignment="other")
    np.testing.assert_array_equal(correction, aligned["rna"].varm["other_mean_correction"].iloc[:, 0])
    with pytest.raises(ValueError, match="keeps no contrastive"):
        oa.get.gene_statistic(aligned, "cpc", alignment="other")


def test_a_model_is_discordant_only_if_its_label_could_have_been_called(aligned):
    one, other = oa.get.rank_models(aligned, {"subtype": "sim_01a"}).index[:2]
    aligned.obs["lineage"] = aligned.obs["lineage"].astype(object)
    aligned.obs.loc[[one, other], "lineage"] = ["sim_02", "bone"]
    oa.tl.classify(aligned, "lineage")
    listed = oa.get.discordant_models(aligned, "lineage").index
    assert one in listed and other not in listed
