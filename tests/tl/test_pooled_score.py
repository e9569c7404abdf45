"""What the default multi-omic score does with pathways, weights, mutations and the alignment."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress

import oncoalign as oa
from oncoalign._core.multiomic.fusion import agreement
from oncoalign._core.multiomic.pools import Pools

KEY = "pathway_similarity"
pytestmark = pytest.mark.filterwarnings("ignore:var_names are not unique")


@pytest.fixture(scope="module")
def source():
    return oa.datasets.simulate(n_tumors=240, n_models=90, n_genes=600)


@pytest.fixture(scope="module")
def sets(source):
    return source.uns["simulated"]["gene_sets"].astype(object)


@pytest.fixture
def sides(source):
    """The simulated tables, and mutations that have nothing to do with them."""
    rng, found = np.random.default_rng(0), {}
    for kind in ("tumor", "cell_line"):
        found[kind] = {name: adata[adata.obs["kind"] == kind].to_df() for name, adata in source.mod.items()}
        names, genes = found[kind]["rna"].index, source["rna"].var_names[:20]
        found[kind]["mut"] = pd.DataFrame(rng.random((len(names), 20)) < [0.4, *[0.05] * 19], names, genes).astype(int)
    return found


@pytest.fixture
def data(sides):
    return oa.pp.combine(**sides)


def score(data, sets, **options):
    oa.tl.pathway_similarity(data, sets, **options)
    return oa.get.similarity(data, KEY)


def of_lineage(source, lineage="sim_01"):
    return source.obs_names[source.obs["lineage"] == lineage]


@given(st.integers(0, 10**6))
def test_pooled_product_equals_a_plain_sum_over_pathways(seed):
    rng = np.random.default_rng(seed)
    holds, (x, y) = rng.random((4, 9)) < 0.4, rng.normal(size=(2, 1, 9))
    expected = (x * y).sum()
    for shares in holds / np.maximum(holds.sum(axis=0), 1):
        expected += (x @ shares * (y @ shares)).item() / (shares.sum() or 1)
    pools = Pools(pd.DataFrame(np.argwhere(holds), columns=["source", "target"]), pd.RangeIndex(9))
    assert pools.terms(x, y).sum() == pytest.approx(expected, abs=1e-5)
    assert pools.lengths(x)[0] ** 2 == pytest.approx(pools.terms(x, x).sum(), abs=1e-5)


def test_agreement_is_found_and_not_made_by_chance():
    rng, by_chance = np.random.default_rng(0), []
    for _ in range(100):  # blocks of low rank, in which pairs are far from independent
        one, other = rng.normal(size=(2, 40, 2)) @ rng.normal(size=(2, 2, 12))
        by_chance.append(agreement(one, other))
    assert np.count_nonzero(by_chance) <= 8
    one, noise = rng.normal(size=(2, 200, 100))
    assert agreement(one, one + noise + 9 * noise[0]) == pytest.approx(0.5**0.5, abs=0.02)


def test_the_sets_matter_and_count_once(data, sets):
    scores = score(data, sets)
    assert (score(data, sets.assign(source="all")) - scores).abs().max(axis=None) > 0.02
    twice = pd.concat([sets, sets.assign(source=sets["source"] + " again")])
    np.testing.assert_allclose(score(data, twice), scores, atol=1e-5)
    table = oa.get.pair_pathways(data, scores.index[0], scores.columns[0])
    assert table["contribution"].sum() == pytest.approx(scores.iloc[0, 0], abs=1e-4)
    assert table["pathway"].iloc[-1] == "(no pathway)"


def test_ranking_by_one_pathway_finds_the_model_that_matches_only_there(sides, source, sets):
    genes, tumors = sets.loc[sets["source"] == "SIM_01", "target"], of_lineage(source)
    original = sides["cell_line"]["rna"]
    lines = original.copy()
    graft = lines.index.difference(tumors)[0]
    lines.loc[graft, genes] = lines.loc[lines.index.isin(tumors), genes].mean()
    data = oa.pp.combine(tumor=sides["tumor"]["rna"], cell_line=lines)
    n_own = lines.index.isin(tumors).sum()
    oa.tl.pathway_similarity(data, sets, pathways="SIM_01", key_added="own")
    oa.tl.pathway_similarity(data, sets, pathways=["SIM_02", "SIM_03"], key_added="other")
    own, other = (oa.get.rank_models(data, list(tumors), key=key) for key in ("own", "other"))
    assert own.loc[graft, "rank"] <= n_own + 1
    before = score(oa.pp.combine(tumor=sides["tumor"]["rna"], cell_line=original), sets, pathways=["SIM_02", "SIM_03"])
    assert other.loc[graft, "similarity"] == pytest.approx(before[graft].filter(tumors).mean(), abs=0.05)
    assert own["verdict"].isna().all()
    assert set(oa.get.pair_genes(data, tumors[0], graft, "own")["gene"]) == set(genes)


def test_weights_raise_the_models_that_share_a_mutation(data, sides, sets):
    tumors, models = (side["mut"].iloc[:, 0] == 1 for side in sides.values())

    def lead(**options):
        means = score(data, sets, **options)[tumors].mean()
        return means[models].mean() - means[~models].mean()

    leads = [
        lead(modality_weights={"mut": 0}),
        lead(),
        lead(modality_weights={"mut": 1}),
        lead(modality_weights={"mut": 1}, gene_weights={tumors.name: 20}),
    ]
    assert (np.diff(leads) > 0.002).all()
    assert oa.get.rank_models(data, key=KEY)["verdict"].isna().all()


def test_modalities_count_by_their_evidence(data, sets):
    score(data, sets)
    fits = data.uns[KEY]["fits"]["0"]["modalities"]
    assert fits["mut"]["agreement"] < 0.02 and fits["meth"]["weight"] > 3 * fits["mut"]["weight"]


def test_a_model_without_expression_cannot_lead_by_chance(sides, source, sets):
    tumor = sides["tumor"]["rna"].index[0]
    for name in ("meth", "cna"):
        del sides["tumor"][name], sides["cell_line"][name]
    sides["cell_line"]["mut"].loc["lucky"] = sides["tumor"]["mut"].loc[tumor] = [1] * 5 + [0] * 15
    data = oa.pp.combine(**sides)
    scores = score(data, sets).loc[tumor]
    assert oa.get.similarity(data, f"{KEY}_mut").loc[tumor].idxmax() == "lucky"
    assert scores["lucky"] < min(0.05, scores.filter(of_lineage(source, source.obs["lineage"][tumor])).median())
    assert oa.get.pair_genes(data, tumor, "lucky")["contribution"].sum() == pytest.approx(scores["lucky"], abs=1e-4)


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("options", [{}, {"pathways": "SIM_01"}, {"modality_weights": {"rna": 2, "cna": 3}}])
def test_genes_add_up_after_saving(data, source, sets, options, narrow, tmp_path):
    data = data[of_lineage(source)].copy() if narrow else data
    scores = score(data, sets, drivers=sets["target"][:30], **options)
    oa.io.write(data, tmp_path / "data.h5mu")
    genes = oa.get.pair_genes(md.read_h5mu(tmp_path / "data.h5mu"), scores.index[1], scores.columns[2])
    assert genes["contribution"].sum() == pytest.approx(scores.iloc[1, 2], abs=1e-4)


def test_verdicts_are_good_only_where_there_is_a_match(simulated):
    oa.tl.pathway_similarity(simulated, simulated.uns["simulated"]["gene_sets"])
    found, absent = (oa.get.rank_models(simulated, {"lineage": name}, key=KEY) for name in ("sim_01", "sim_07"))
    assert set(found.query("verdict == 'good'")["lineage"]) == {"sim_01"}
    assert set(absent["verdict"]) == {"poor"}


def test_it_uses_a_current_alignment_and_overwrites_none(data, sets):
    fitted = score(data.copy(), sets)
    oa.tl.align(data)
    np.testing.assert_allclose(score(data, sets), fitted, atol=1e-5)
    assert "pathway_aligned" not in data.uns
    oa.tl.align(data, flavor="celligner")
    with pytest.raises(ValueError, match="out of date"):
        oa.get.similarity(data, KEY)
    np.testing.assert_allclose(score(data, sets), fitted, atol=1e-5)
    assert data.uns["aligned"]["params"]["flavor"] == "celligner"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pathways": "mesench"}, "Choose from 'SIM_MESENCHYMAL'"),
        ({"pathways": []}, "is empty"),
        ({"gene_weights": {"TP53": 2}}, "No gene of"),
        ({"modality_weights": {"mut": -1}}, "0 or more"),
        ({"modality_weights": {"protein": 1}}, "not scored"),
        ({"modality_weights": {"rna": 0}, "modalities": "rna"}, "all 0"),
        ({"alignment": "mine"}, "not a current default alignment"),
        ({"pathways": "SIM_01", "flavor": "ctdpathsim"}, "chooses its own"),
    ],
)
def test_bad_options_leave_nothing(data, sets, options, message):
    with pytest.raises(ValueError, match=message):
        score(data, sets, **options)
    assert not data.obsp


def test_counts_of_mutations_are_refused(data, sets):
    data["mut"].X = data["mut"].X * 3
    with pytest.raises(ValueError, match="0 or 1"):
        score(data, sets)


def test_activities_are_stored_as_decoupler_stores_them(aligned, tmp_path):
    import decoupler as dc

    sets = aligned.uns["simulated"]["gene_sets"].astype(object).replace({"SIM_02": "A/B"})
    oa.tl.pathway_activities(aligned, sets)
    oa.io.write(aligned, tmp_path / "data.h5mu")
    back = md.read_h5mu(tmp_path / "data.h5mu")
    activities, values = dc.pp.get_obsm(back["rna"], "score_ulm").to_df(), aligned["rna"].to_df("aligned")
    line = linregress(values.columns.isin(sets.query("source == 'A/B'")["target"]), values.iloc[3] - values.mean())
    assert activities["A_B"].iloc[3] == pytest.approx(line.slope / line.stderr, abs=1e-3)
    assert back.obsm["padj_ulm"].shape == (back.n_obs, activities.shape[1])
