import tracemalloc

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import linregress

import oncoalign as oa
from oncoalign._utils.verdict_limits import SHARE

GROUP = {"lineage": "sim_01"}


def with_scores(scores, key="similarity", adata=None):
    n, m = np.shape(scores)
    if adata is None:
        names = [f"t{i}" for i in range(n)] + [f"m{i}" for i in range(m)]
        adata = ad.AnnData(obs=pd.DataFrame({"kind": ["tumor"] * n + ["line"] * m}, index=names))
    adata.obsp[key] = np.pad(np.asarray(scores, dtype=float), ((0, m), (n, 0)), constant_values=np.nan)
    return adata


@pytest.fixture
def planted(_aligned):
    """Three clouds of 40 tumors, in a space with a broad background. m0 and m1 lie in a, m2 in b, m3 near b."""
    rng = np.random.default_rng(0)
    centres = 0.8 * np.eye(4, 20)
    tumors = np.repeat(centres[:3], 40, axis=0) + 0.03 * rng.normal(size=(120, 20))
    models = centres[[0, 0, 1, 1, 3, 3]] + 0.003 * rng.normal(size=(6, 20))
    models[2:4] *= [[0.8], [0.6]]
    adata = with_scores(tumors @ models.T)
    adata.obsm["X_aligned"] = np.vstack([tumors, models])
    adata.uns = {"aligned": {"studies": _aligned.uns["aligned"]["studies"]}, "similarity": {"in_space": True}}
    adata.obs["lineage"] = [*np.repeat(list("abc"), 40), *"aabbzz"]
    return adata


def test_verdicts_compare_a_models_similarity_with_the_tumors_own(planted):
    table = oa.get.rank_models(planted, {"lineage": "b"})
    assert list(table.index[:2]) == ["m2", "m3"]
    assert list(table["verdict"]) == ["good", "fair", "poor", "poor", "poor", "poor"]
    tumors, models = planted.obsm["X_aligned"][40:80], planted[table.index[:2]].obsm["X_aligned"]
    expected = SHARE * (tumors @ tumors.T).mean() / (tumors @ models.T).mean(axis=0)
    np.testing.assert_allclose(table["distance"], [*expected, 10, 10, 10, 10])


def test_the_same_similarity_is_worse_for_tumors_that_are_more_alike(planted):
    planted.obsm["X_aligned"][40:80, -1] += 0.55
    assert oa.get.rank_models(planted, {"lineage": "b"}).loc["m2", "verdict"] == "poor"


@pytest.mark.parametrize("tumors", [{"lineage": "c"}, "t100", ["t100", "t101"], None])
def test_no_model_is_good_for_unmatched_or_mixed_tumors(planted, tumors):
    assert set(oa.get.rank_models(planted, tumors)["verdict"]) == {"poor"}


def test_one_tumor_has_a_verdict_and_the_models_own_error(planted):
    table = oa.get.rank_models(planted, "t5")
    assert table["verdict"].iloc[0] == "good"
    assert table.loc[["m0", "m1"], ["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 2], [1, 2]]


def test_every_way_to_select_gives_one_answer(planted):
    mask = planted.obs["lineage"] == "a"  # holds two models too
    expected = oa.get.rank_models(planted, {"lineage": "a"})
    for tumors in (mask, mask.to_numpy(), mask[::-1], planted.obs_names[mask]):
        pd.testing.assert_frame_equal(oa.get.rank_models(planted, tumors=tumors), expected)


def test_specificity_is_the_margin_over_the_nearest_other_group(planted):
    means = oa.get.similarity(planted).groupby(planted.obs["lineage"]).mean()
    table = oa.get.rank_models(planted, {"lineage": "a"}).sort_index()
    np.testing.assert_allclose(table["specificity"], means.loc["a"] - means.drop("a").max())
    assert list(table["rival"]) == list(means.drop("a").idxmax())
    assert oa.get.rank_models(planted)["specificity"].isna().all()


def test_interval_is_wide_only_where_the_tumors_disagree():
    noise = np.random.default_rng(0).normal(size=(50, 6))
    table = oa.get.rank_models(with_scores(noise - noise.mean(axis=0) + [-5, 0, 0, 0, 0, 5]))
    assert table[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 1], *[[2, 5]] * 4, [6, 6]]


def test_a_gap_counts_as_the_tumors_lowest_score():
    nan = np.nan
    table = oa.get.rank_models(with_scores([[nan, 0.9, 0.8, 0.0], [nan, nan, 0.6, 0.1], [nan] * 4]))
    assert list(table.index) == ["m2", "m1", "m3", "m0"]
    np.testing.assert_allclose(table["similarity"], [0.7, 0.5, 0.05, nan])
    assert list(table["n_tumors"]) == [2, 1, 2, 0] and table["rank"].isna().tolist() == [False] * 3 + [True]


def test_without_an_alignment_there_are_ranks_but_no_verdicts(planted, caplog):
    planted.uns.clear()
    table = oa.get.rank_models(planted, {"lineage": "b"})
    assert table.index[0] == "m2" and table["verdict"].isna().all() and "oa.tl.align" in caplog.text
    gaps = oa.get.model_gaps(planted)
    assert gaps[["gap", "n_good", "verdict"]].isna().all(axis=None) and gaps.loc["b", "model"] == "m2"


@given(n=st.integers(1, 9), m=st.integers(1, 7), gaps=st.floats(0, 0.8), seed=st.integers(0, 999))
def test_tables_are_coherent_for_any_scores(n, m, gaps, seed):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((n, m)) < gaps, np.nan, rng.integers(4, size=(n, m)))
    scores[0, 0] = 1
    adata = with_scores(scores)
    adata.obsm["X_aligned"] = np.where(rng.random((n + m, 1)) < gaps, np.nan, rng.integers(3, size=(n + m, 2)))
    table = oa.get.rank_models(adata)
    ranked = table.dropna(subset="rank")
    assert sorted(table.index) == sorted(adata.obs_names[n:]) and list(ranked["rank"]) == list(
        range(1, len(ranked) + 1)
    )
    assert ranked["similarity"].is_monotonic_decreasing
    assert (ranked["rank_low"] <= ranked["rank"]).all() and (ranked["rank"] <= ranked["rank_high"]).all()
    assert len(oa.get.rank_models(adata, "t0")) == m
    models, tumors = oa.get.panel(adata, k=4)
    assert models.index.is_unique and len(models) <= 4 and (models["n_new"] > 0).all()
    assert models["n_new"].is_monotonic_decreasing and models["similarity"].is_monotonic_increasing
    assert models["coverage"].iloc[-1] == tumors["covered"].mean()
    assert len(models) == 4 or tumors["covered"].all()  # without verdicts, every tumor has a model that covers it
    assert tumors.loc[tumors["covered"], "similarity"].notna().all()


def test_gaps_name_the_group_without_a_model(planted):
    gaps = oa.get.model_gaps(planted)
    assert gaps["gap"].to_dict() == {"a": False, "b": False, "c": True} and gaps.index[0] == "c"
    assert gaps.loc["b", ["n_tumors", "n_good", "n_fair", "model", "verdict"]].tolist() == [40, 1, 1, "m2", "good"]


def test_panel_spreads_over_the_groups_and_names_the_uncovered(planted):
    models, tumors = oa.get.panel(planted, k=2)
    assert sorted(models["lineage"]) == ["a", "b"]
    np.testing.assert_allclose(models["coverage"], [1 / 3, 2 / 3])
    assert list(tumors.loc[~tumors["covered"], "lineage"]) == ["c"] * 40
    assert set(tumors.loc[tumors["lineage"] == "b", "model"]) == {"m2"}


def test_a_panel_stops_when_no_model_helps(planted, caplog):
    models = oa.get.panel(planted, k=5).models
    assert list(models["verdict"]) == ["good", "good"]  # though no model is good for all three groups
    for model, lineage in models["lineage"].items():
        tumors = planted[:120][planted.obs["lineage"][:120] == lineage].obsm["X_aligned"]
        expected = np.median(SHARE * (tumors**2).sum(axis=1) / (tumors @ planted[model].obsm["X_aligned"][0]))
        assert models.loc[model, "distance"] == pytest.approx(expected)
    models, tumors = oa.get.panel(planted, {"lineage": "c"})
    assert models.empty and "verdict" in models and not tumors["covered"].any() and "empty" in caplog.text


def test_no_model_joins_a_panel_for_an_outlier(planted):
    names = planted.obs_names
    assert set(oa.get.panel(planted, names[:41]).models["lineage"]) == {"a"}
    assert set(oa.get.panel(planted, names[:44]).models["lineage"]) == {"a", "b"}
    assert set(oa.get.panel(planted, names[38:41]).models["lineage"]) == {"a", "b"}


def test_without_verdicts_a_panel_says_so(planted, caplog):
    planted.uns.clear()
    models = oa.get.panel(planted).models
    assert len(models) and models["verdict"].isna().all() and "no verdicts" in caplog.text


def test_lines_from_one_patient_count_once(planted):
    planted.obs["patient"] = [None] * 120 + ["p", "p", "p", None, None, None]
    chosen = set(oa.get.panel(planted, k=6).models.index)
    assert len(chosen & {"m0", "m1", "m2"}) == 1 and len(chosen) == 2 - ("m2" in chosen)


def test_candidates_keep_their_verdicts(planted):
    kept, everyone = ["m3", "m4", "m0"], oa.get.rank_models(planted, {"lineage": "b"})
    table = oa.get.rank_models(planted, {"lineage": "b"}, models=kept)
    same = table.columns.drop(["rank", "rank_low", "rank_high"])
    pd.testing.assert_frame_equal(table[same], everyone.loc[everyone.index.isin(kept), same])
    assert list(table["rank"]) == [1, 2, 3] and table["rank_high"].max() == 3
    pd.testing.assert_frame_equal(oa.get.rank_groups(planted, models=kept).loc["b"], table)
    assert oa.get.model_gaps(planted, models=kept).loc["b", ["gap", "model", "verdict"]].tolist() == [
        True,
        "m3",
        "fair",
    ]
    assert oa.get.panel(planted, models=kept).models["verdict"].to_dict() == {"m0": "good", "m3": "fair"}


def test_in_one_lineage_the_rival_is_not_that_lineage(planted):
    planted.obs = planted.obs.assign(subtype=planted.obs["lineage"], lineage="breast")
    assert set(oa.get.rank_models(planted, {"subtype": "a"})["rival"]) <= {"b", "c"}
    assert set(oa.get.rank_models(planted, {"subtype": "a"}, groupby="lineage")["rival"]) == {"other"}


def test_tables_show_usual_names_and_one_best_model(planted):
    planted.obs["CellLineName"] = [None] * 120 + ["A-1", "A-2", "B-1", None, "Z", "Y"]
    gaps, rankings = oa.get.model_gaps(planted), oa.get.rank_groups(planted)
    assert gaps["model"].to_dict() == {group: rankings.loc[group].index[0] for group in "abc"}
    assert gaps.loc["b", "name"] == "B-1" and list(rankings.loc["b"]["name"][:2]) == ["B-1", "m3"]
    models, tumors = oa.get.panel(planted, {"lineage": "b"})
    assert list(models["name"]) == ["B-1"] and set(tumors["name"]) == {"B-1"}
    assert "name" not in oa.get.nearest_tumors(planted, "b1")
    assert oa.pl.rank_models(rankings.loc["b"]).get_yticklabels()[0].get_text() == "B-1 (b)"


@given(gaps=st.floats(0, 0.9), seed=st.integers(0, 999))
def test_means_with_gaps_equal_a_plain_calculation(gaps, seed):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((9, 7)) < gaps, np.nan, rng.normal(size=(9, 7)))
    scores[:, 0] = rng.normal(size=9)
    plain = np.where(np.isnan(scores), np.nanmin(scores, axis=1, keepdims=True), scores).mean(axis=0)
    table = oa.get.rank_models(with_scores(scores)).sort_index()
    np.testing.assert_allclose(table["similarity"], np.where(np.isnan(scores).all(axis=0), np.nan, plain), atol=1e-12)


def test_a_thinned_similarity_is_never_made_dense():
    n, rng = 6000, np.random.default_rng(0)
    adata = ad.AnnData(obs=pd.DataFrame({"kind": ["tumor"] * n + ["line"] * n}, index=map(str, range(2 * n))))
    adata.obs["lineage"] = rng.choice(list("abc"), 2 * n)
    pairs = np.repeat(np.arange(n), 5), n + rng.integers(n, size=5 * n)
    adata.obsp["similarity"] = sparse.csr_matrix((rng.random(5 * n, np.float32), pairs), shape=(2 * n, 2 * n))
    tracemalloc.start()
    for table in (oa.get.rank_models, oa.get.rank_groups, oa.get.model_gaps, oa.get.panel):
        table(adata)
    oa.get.nearest_tumors(adata, str(pairs[1][0]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * n * n / 3


def test_nearest_tumors(planted):
    table = oa.get.nearest_tumors(planted, "m2", k=5)
    assert list(table.index) == list(oa.get.similarity(planted)["m2"].sort_values().index[::-1][:5])
    assert set(table["lineage"]) == {"b"}


def test_consensus_ignores_scales_and_shows_disputes():
    adata = with_scores([[7, 6, 5, 4, 3, 2, 1, 0]])
    with_scores(1e-3 * np.array([[0, 6, 5, 4, 3, 2, 1, np.nan]]), "pathway_similarity", adata)
    table = oa.get.consensus_ranking(adata)
    assert list(table.index) == ["m1", "m2", "m3", "m0", "m4", "m5", "m6", "m7"]
    assert table["favored_by"].dropna().to_dict() == {"m0": "similarity"}
    assert table.loc["m0", ["rank_similarity", "rank_pathway_similarity", "disagreement"]].tolist() == [1, 7, 1]
    assert pd.isna(table.loc["m7", "rank"])


def test_planted_subtypes_get_their_own_lines(aligned):
    for subtype in ("sim_01a", "sim_01b", "sim_03a"):
        best = oa.get.rank_models(aligned, {"subtype": subtype}).head(5)
        assert set(best["subtype"]) == {subtype} and best["verdict"].iloc[0] == "good"
    assert list(oa.get.model_gaps(aligned).query("gap").index) == ["sim_07"]


def test_a_thinned_similarity_gives_the_same_subtype(aligned):
    oa.tl.similarity(aligned, keep=10, key_added="thin")
    best = oa.get.rank_models(aligned, {"subtype": "sim_01a"}, key="thin").head(5)
    assert set(best["subtype"]) == {"sim_01a"} and (best["specificity"] > 0).all()


def test_thinning_changes_no_verdict(aligned):
    oa.tl.similarity(aligned, keep=3, key_added="thin")
    for table in (oa.get.rank_groups, oa.get.model_gaps, lambda *data, key: oa.get.panel(*data, key=key).models):
        thin, whole = (table(aligned, key=key).sort_index() for key in ("thin", "similarity"))
        pd.testing.assert_frame_equal(
            thin.filter(regex="^(?!rank)"), whole.filter(regex="^(?!rank)"), rtol=1e-4, atol=1e-5
        )
        assert (thin.filter(like="rank") - whole.filter(like="rank")).abs().le(1).all(axis=None)


def test_explanations_find_the_planted_sets(aligned):
    obs, sets = aligned.obs, aligned.uns["simulated"]["gene_sets"]
    faithful = oa.get.rank_models(aligned, GROUP).index[0]
    drifted = obs.index[obs["undifferentiated"]][0]
    genes = oa.get.explain_genes(aligned, faithful, GROUP)
    assert genes.index[:15].isin(sets.loc[sets["source"] == "SIM_01", "target"]).mean() > 0.7
    pathways = oa.get.explain_pathways(aligned, faithful, GROUP, gene_sets=sets)
    assert (pathways.index[0], pathways["status"].iloc[0]) == ("SIM_01", "agrees")
    fit, difference = aligned.uns["aligned"], genes["model"] - genes["tumors"]
    weights = pd.Series(fit["space"]["gene_weights"], fit["genes"][fit["chosen"]]).reindex(genes.index, fill_value=1)
    in_set = genes.index.isin(sets.loc[sets["source"] == "SIM_01", "target"])
    line = linregress(in_set, difference.where(difference > 0, difference * weights))
    assert pathways.loc["SIM_01", "departure"] == pytest.approx(line.slope / line.stderr, abs=1e-3)
    departures = oa.get.explain_pathways(aligned, drifted, GROUP, gene_sets=sets).query("status == 'departs'")
    assert departures.loc["SIM_MESENCHYMAL", "departure"] > 5 and departures.loc["SIM_01", "departure"] < -5


def test_gene_scores_equal_a_plain_calculation(simulated):
    values = simulated["rna"].to_df().astype(float)
    tumors, model = values.index[:20], values.index[-1]
    table = oa.get.explain_genes(simulated, model, tumors, layer=None).loc[values.columns]
    others = values.drop([*tumors, model])
    floor = others.var().median() / 4
    variance = (19 * values.loc[tumors].var() + 3 * others.var()) / 22 + floor
    np.testing.assert_allclose(
        table["departure"], (values.loc[model] - values.loc[tumors].mean()) / variance**0.5, atol=1e-3
    )
    np.testing.assert_allclose(
        table["model_score"], (values.loc[model] - others.mean()) / (others.var() + floor) ** 0.5, atol=1e-3
    )
    assert np.isfinite(oa.get.explain_genes(simulated, model, tumors[0], layer=None)["departure"]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: oa.get.rank_models(data, ["m0"]), "holds no tumors"),
        (lambda data: oa.get.rank_models(data, "t1"), "no score for the selected tumors"),
        (lambda data: oa.get.rank_models(data, n_boot=0), "n_boot"),
        (lambda data: oa.get.panel(data, k=0), "`k`"),
        (lambda data: oa.get.panel(data, patient="donor"), "no 'donor' among the columns"),
        (lambda data: oa.get.nearest_tumors(data, "t0"), "name of one model"),
        (lambda data: oa.get.nearest_tumors(data, "m1"), "no score for 'm1'"),
        (lambda data: oa.get.consensus_ranking(data), "oa.tl.pathway_similarity"),
        (lambda data: oa.get.consensus_ranking(data, keys="similarity"), "two similarities"),
        (lambda data: oa.get.explain_genes(data, "m0"), "not their expression.*align"),
    ],
)
def test_bad_requests_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(with_scores([[1, np.nan], [np.nan, np.nan]]))


def real(pair):
    mdata = oa.pp.combine(tumor=pair.tumor["rna"], cell_line=pair.model["rna"])
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    return mdata


def test_real_breast_subtypes_get_breast_lines_of_their_subtype(yardstick):
    mdata = real(yardstick.breast_multiomic())
    for subtype, wanted, floor in (("basal", ["basal"], 7), ("luminal", ["luminal", "HER2"], 9)):
        best = oa.get.rank_models(mdata, tumors=mdata.obs["subtype"] == subtype).head(10)
        assert ((best["lineage"] == "breast") & best["subtype"].isin(wanted)).sum() >= floor
        assert best["verdict"].iloc[0] == "good"


def test_real_lineages_get_their_own_lines_or_none(yardstick):
    mdata = real(yardstick.pan_cancer("gdsc"))
    verdict = oa.get.model_gaps(mdata)["verdict"]
    assert verdict[["kidney_chromophobe", "skin", "colorectal", "breast"]].tolist() == ["poor", "good", "good", "good"]
    melanoma = oa.get.panel(mdata, {"lineage": "skin"}).models
    assert set(melanoma["lineage"]) == {"skin"} and melanoma["coverage"].iloc[-1] > 0.85
    mixed = oa.get.panel(mdata, {"lineage": ["skin", "colorectal", "lymphocyte", "kidney_chromophobe"]}).models
    assert set(mixed["lineage"]) == {"skin", "colorectal", "lymphocyte"} and (mixed["verdict"] <= "fair").all()


def test_an_explanation_before_the_alignment_names_that_step(_simulated):
    with pytest.raises(ValueError, match="oa.tl.align"):
        oa.get.explain_genes(_simulated, "SIM-M001")
