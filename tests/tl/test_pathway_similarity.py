"""Both multi-omic scores, their explanations and their plots."""

import anndata as ad
import dask.array as da
import mudata as md
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import oncoalign as oa
from oncoalign._core.multiomic.pair_spearman import Masks, pair_spearman
from oncoalign._core.stats.overrepresentation import upper_tails
from oncoalign._core.stats.ranks import mid_ranks, sorted_positions

KEY = "pathway_similarity"
FLAVORS = [None, "ctdpathsim"]
pytestmark = pytest.mark.filterwarnings("ignore:var_names are not unique")


@pytest.fixture(scope="module")
def _small():
    return oa.datasets.simulate(n_tumors=150, n_models=60, n_genes=600)


@pytest.fixture
def small(_small):
    return _small.copy()


@pytest.fixture
def truth(_small):
    return _small.uns["simulated"]


@pytest.fixture
def score(truth):
    def score(data, **options):
        oa.tl.pathway_similarity(data, **{"gene_sets": truth["gene_sets"]} | options)
        return oa.get.similarity(data, KEY)

    return score


def tables(mdata):
    return {
        kind: {name: adata[adata.obs["kind"] == kind].to_df() for name, adata in mdata.mod.items()}
        for kind in ("tumor", "cell_line")
    }


def subtype_auc(scores, obs):
    same = obs.loc[scores.index, "subtype"].to_numpy()[:, None] == obs.loc[scores.columns, "subtype"].to_numpy()
    ranks = scores.rank(axis=1, pct=True).to_numpy()
    return np.nanmean(ranks[same])


@given(st.integers(0, 10**6), st.sampled_from([5, 63, 64, 65, 200]), st.sampled_from([2, 6, 1000]))
@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_kernel_equals_scipy_with_ties(seed, n_genes, n_levels):
    rng = np.random.default_rng(seed)
    profiles, models = rng.integers(n_levels, size=(2, 3, n_genes)).astype(float)
    one, other = (Masks(*(rng.random((3, 3, n_genes)) < [[[0.3]], [[0.5]], [[0.9]]])) for _ in range(2))
    profiles_of = np.array([[0, -1], [-1, 2], [1, 2]])
    ours = pair_spearman(profiles, profiles_of, one.packed(), sorted_positions(models), other.packed())
    for (t, m), value in np.ndenumerate(ours):
        genes = (one[0][t] | other[0][m]) & (one[1][t] | other[1][m]) & one[2][t] & other[2][m]
        own = profiles[profiles_of[t][profiles_of[t] >= 0]]
        each = [stats.spearmanr(p[genes], models[m, genes])[0] for p in own] if genes.sum() > 2 else []
        assert value == pytest.approx(pd.Series(each, dtype=float).mean(), abs=1e-6, nan_ok=True)
    np.testing.assert_array_equal(mid_ranks(models), stats.rankdata(models, axis=1))


@given(st.integers(0, 10**6), st.integers(1, 3000))
def test_tails_equal_scipy(seed, population):
    rng = np.random.default_rng(seed)
    sizes, lists = rng.integers(1, population + 1, 6), rng.integers(0, population + 1, 4)
    overlaps = rng.integers(np.maximum(sizes + lists[:, None] - population, 0), np.minimum(sizes, lists[:, None]) + 1)
    expected = stats.hypergeom.sf(overlaps - 1, population, sizes, lists[:, None])
    np.testing.assert_allclose(upper_tails(overlaps, sizes, lists, population), expected, rtol=1e-8, atol=1e-290)


def test_published_score_follows_from_the_calls_and_pathways(small, truth, score):
    z_scores = score(small, flavor="ctdpathsim")
    calls, enriched = oa.get.differential_calls(small), oa.get.enriched_pathways(small, truth["gene_sets"])
    parts = {name: oa.get.similarity(small, f"{KEY}_{name}") for name in small.mod}
    for name, part in parts.items():
        for pair, value in part.stack().dropna().sample(5, random_state=0).items():
            pathways = enriched.loc[enriched["sample"].isin(pair), "pathway"]
            genes = set(truth["gene_sets"].query("source in @pathways")["target"])
            genes &= set(calls.loc[calls["sample"].isin(pair) & (calls["modality"] == name), "gene"])
            values = small[name].to_df().loc[list(pair), sorted(genes)]
            assert value == pytest.approx(values.T.corr("spearman").iloc[0, 1], abs=1e-6), pathways
    scaled = [(part - part.min(axis=None)) / (part.max(axis=None) - part.min(axis=None)) for part in parts.values()]
    mean = pd.concat(scaled).groupby(level=0).mean().loc[z_scores.index].to_numpy()
    np.testing.assert_allclose(z_scores, (mean - np.nanmean(mean)) / np.nanstd(mean, ddof=1), atol=1e-4)


def test_enrichment_corrects_by_fdr(small, truth):
    table = oa.get.enriched_pathways(small, truth["gene_sets"])
    sample, sets = table["sample"][0], truth["gene_sets"].astype(object).groupby("source")["target"].agg(set)
    calls = oa.get.differential_calls(small, modalities="rna")
    everything = set().union(*sets)
    genes = set(calls.loc[calls["sample"] == sample, "gene"]) & everything
    p_values = [stats.hypergeom.sf(len(genes & one) - 1, len(everything), len(one), len(genes)) for one in sets]
    expected = pd.Series(stats.false_discovery_control(p_values), sets.index)
    assert table[table["sample"] == sample].set_index("pathway")["q_value"].to_dict() == pytest.approx(
        expected[expected <= 0.05].to_dict()
    )


def test_gistic_calls_count_where_given():
    ratios = pd.DataFrame([[1.2, -0.3, 0.1], [1.2, -1.5, 0.1]], index=["given", "not"], columns=list("ABC"))
    gistic = pd.DataFrame([[1, -2]], index=["given"], columns=list("AB"))
    mdata = oa.pp.combine(tumor={"cna": ratios, "gistic": gistic}, cell_line={"cna": ratios.set_axis(["x", "y"]) / 9})
    calls = oa.get.differential_calls(mdata)[["sample", "gene", "direction"]].to_numpy().tolist()
    assert calls == [["given", "B", "down"], ["not", "A", "up"], ["not", "B", "down"]]


@pytest.mark.parametrize("flavor", FLAVORS)
def test_groupby_equals_a_run_for_each_group(small, score, flavor):
    lineage = small.obs["lineage"].iloc[0]
    oa.tl.align(small)  # the default's groups share it
    one = small[(small.obs["lineage"] == lineage) | (small.obs["kind"] != "tumor")].copy()
    alone = score(one, flavor=flavor)
    np.testing.assert_allclose(score(small, flavor=flavor, groupby="lineage").loc[alone.index], alone, atol=1e-4)


def test_default_takes_out_the_normal_cells_even_without_methylation(simulated):
    obs, truth = simulated.obs, simulated.uns["simulated"]

    def scores(**options):
        oa.tl.pathway_similarity(simulated, truth["gene_sets"], **options)
        return oa.get.similarity(simulated, KEY)

    def bias(block):
        lineages = obs["lineage"].astype(object)
        fit = block.where(lineages[block.index].to_numpy()[:, None] == lineages[block.columns].to_numpy()).mean(axis=1)
        return abs((fit - fit.groupby(lineages).transform("mean")).corr(obs["purity"]))

    by_expression = scores(modalities=["rna"])
    plain = simulated["rna"].to_df().T.corr().loc[by_expression.index, by_expression.columns]
    assert bias(by_expression) < bias(plain) / 2
    assert bias(scores(modalities=["meth"], purity="purity")) < 0.8 * bias(scores(modalities=["meth"]))
    oa.tl.deconvolve_methylation(simulated, reference=truth["reference"])
    assert bias(scores()) < bias(plain) / 2
    simulated.obs.loc[plain.index[::2], "cancer_fraction"] = np.nan
    assert scores().notna().all(axis=None) and subtype_auc(scores(), obs) > 0.9


def test_twin_is_best_and_opposite_is_worst(small, score):
    sides = tables(small)
    tumor = sides["tumor"]["meth"].index.intersection(sides["tumor"]["cna"].index)[0]
    for name, limits in {"rna": (0, 20), "meth": (0, 1), "cna": (-9, 9)}.items():
        own = sides["tumor"][name].loc[tumor]
        opposite = (2 * sides["cell_line"][name].mean() - own).clip(*limits)  # mirrored in the average model
        sides["cell_line"][name] = pd.concat(
            [sides["cell_line"][name], pd.DataFrame({"twin": own, "anti": opposite}).T]
        )
    scores = score(oa.pp.combine(**sides)).loc[tumor]
    assert (scores.idxmax(), scores.idxmin()) == ("twin", "anti") and scores["anti"] < 0


def test_a_missing_modality_neither_helps_nor_hurts(small, score):
    sides, before = tables(small), score(small)
    stripped = before.columns[::2]
    for name in ("meth", "cna"):
        sides["cell_line"][name] = sides["cell_line"][name].drop(stripped, errors="ignore")
    after = score(oa.pp.combine(**sides))[stripped].to_numpy()
    assert after.mean() == pytest.approx(before[stripped].to_numpy().mean(), abs=0.1)
    assert after.std() == pytest.approx(before[stripped].to_numpy().std(), rel=0.1)


@pytest.mark.parametrize(("strong", "axis"), [("rna", 0), ("rna", None), ("meth", None)])
def test_weak_modalities_do_not_drown_a_strong_one(small, score, strong, axis):
    """The others have their samples shuffled, which keeps their structure, or all their values."""
    alone = score(small, modalities=[strong])
    rng = np.random.default_rng(0)
    for name in sorted(set(small.mod) - {strong}):
        for kind in ("tumor", "cell_line"):
            rows = (small[name].obs["kind"] == kind).to_numpy()
            values = small[name].X[rows]
            small[name].X[rows] = rng.permutation(values) if axis == 0 else rng.permuted(values)
    assert subtype_auc(score(small).where(alone.notna()), small.obs) > subtype_auc(alone, small.obs) - 0.02


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_pair_is_explained_after_saving_and_subsetting(small, truth, score, flavor, tmp_path):
    oa.tl.deconvolve_methylation(small, reference=truth["reference"], flavor=flavor, max_iter=20)
    scores = score(small, flavor=flavor, groupby="lineage")
    parts = {name: oa.get.similarity(small, f"{KEY}_{name}") for name in small.mod}
    pair = sum(parts.values()).stack().idxmax()
    oa.io.write(small, tmp_path / "data.h5mu")
    two = md.read_h5mu(tmp_path / "data.h5mu")[list(pair)].copy()
    genes, pathways = oa.get.pair_genes(two, *pair), oa.get.pair_pathways(two, *pair)
    if flavor is None:
        assert genes["contribution"].sum() == pytest.approx(scores.loc[pair], abs=1e-4)
    else:
        expected = {name: part.loc[pair] for name, part in parts.items()}
        assert genes.groupby("modality")["contribution"].sum().to_dict() == pytest.approx(expected, abs=1e-5)
    members = truth["gene_sets"].loc[truth["gene_sets"]["source"] == pathways["pathway"][0], "target"]
    parts = genes["contribution"] / (1 if flavor else genes["gene"].map(truth["gene_sets"]["target"].value_counts()))
    assert pathways["contribution"][0] == pytest.approx(parts[genes["gene"].isin(members)].sum())


@pytest.mark.parametrize("flavor", FLAVORS)
def test_order_names_and_containers_do_not_matter(small, score, flavor):
    expected = score(small, flavor=flavor)
    own = md.MuData({f"my_{name}": adata[::-1, ::-1].copy() for name, adata in small.mod.items()})
    ours = score(own, flavor=flavor, modalities={name: f"my_{name}" for name in small.mod})
    np.testing.assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=1e-3)
    alone = score(small["rna"].copy(), flavor=flavor)
    np.testing.assert_allclose(alone, score(small, flavor=flavor, modalities=["rna"]).loc[alone.index, alone.columns])


@pytest.mark.parametrize("flavor", FLAVORS)
def test_matrix_types_do_not_matter(small, score, flavor):
    expected = score(small, flavor=flavor)
    small["rna"].X = sparse.csc_matrix(small["rna"].X)
    small["meth"].X = np.asfortranarray(small["meth"].X, dtype=float)
    small["cna"].X = da.from_array(small["cna"].X, chunks=(70, 200))
    np.testing.assert_allclose(score(small, flavor=flavor), expected, atol=1e-3)


@pytest.mark.parametrize("flavor", FLAVORS)
def test_gaps_and_tiny_cohorts(small, score, flavor):
    rng = np.random.default_rng(0)
    for name in ("meth", "cna"):
        values = small[name].X
        values[rng.random(values.shape) < 0.1], values[[0, -1]], values[:, 0] = np.nan, np.nan, np.nan
    small["cna"].X[[1, -2]] = 0
    lacking = small["rna"].obs_names[[5, -5]]
    ragged = md.MuData({**small.mod, "rna": small["rna"][~small["rna"].obs_names.isin(lacking)].copy()})
    scores = score(ragged, flavor=flavor)
    assert scores.notna().mean(axis=None) > (0.5 if flavor else 0.99)
    pair = scores.loc[lacking[:1]].stack().idxmax()
    assert set(oa.get.pair_genes(ragged, *pair)["modality"]) <= {"meth", "cna"}
    for rows in ([2, -3], [2, 3, 4, -3], [2, -3, -4]):
        assert flavor or np.isfinite(score(small[small.obs_names[rows]].copy())).all(axis=None)


@pytest.mark.parametrize("flavor", FLAVORS)
def test_whole_route_from_probes_windows_and_segments(flavor):
    source = oa.datasets.simulate(n_tumors=150, n_models=60, n_genes=600, modalities=["rna", "meth", "cna"])
    truth, sides, rng = source.uns["simulated"], tables(source), np.random.default_rng(0)
    genes = source["rna"].var_names

    def split(betas, parts):
        table = pd.concat([betas.add_suffix(f"_{part}") for part in parts], axis=1)
        table = (table + rng.normal(0, 0.02, table.shape)).clip(0, 1)
        return table.mask(rng.random(table.shape) < 0.02)

    probes = oa.pp.impute_betas(split(sides["tumor"]["meth"], ["TSS200", "5'UTR"]))
    manifest = pd.DataFrame([(p, *p.rsplit("_", 1)) for p in probes.var_names], columns=["probe", "gene", "region"])
    reference = ad.AnnData(split(truth["reference"].to_df(), ["TSS200", "5'UTR"]), obs=truth["reference"].obs)
    windows = ad.AnnData(split(sides["cell_line"]["meth"], [1, 2]))
    windows.var["gene"] = np.tile(genes, 2)
    places = pd.DataFrame({"gene": genes, "chrom": "1", "start": 100 * np.arange(600)}).eval("end = start + 50")
    for side in sides.values():
        segments = side["cna"].rename_axis("sample").reset_index().melt("sample", var_name="gene").merge(places)
        side["cna"] = oa.pp.segments_to_genes(segments.drop(columns="gene"), places)
    sides["tumor"] |= {"meth_probes": probes, "meth": oa.pp.probes_to_genes(probes, manifest)}
    sides["cell_line"]["meth"] = oa.pp.windows_to_genes(windows)

    mdata = oa.pp.combine(**sides)
    oa.tl.deconvolve_methylation(mdata, reference=reference, flavor=flavor, max_iter=100)
    oa.tl.deconvolve_expression(mdata)
    oa.tl.pathway_similarity(mdata, gene_sets=truth["gene_sets"], flavor=flavor)
    assert "meth_profiles" in mdata["meth_probes"].varm
    assert all(mdata.obsp[f"{KEY}_{name}"].nnz for name in ("rna", "meth", "cna"))
    if flavor is None:
        assert mdata.obs["cancer_fraction"].corr(source.obs["purity"]) > 0.95
        assert subtype_auc(oa.get.similarity(mdata, KEY), source.obs) > 0.85
    else:  # only in copy number does the published score see a deconvolved tumor's own values
        assert subtype_auc(oa.get.similarity(mdata, f"{KEY}_cna"), source.obs) > 0.55


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("meth", lambda x: x * 100, "percentages"),
        ("meth", lambda x: x * 8 - 4, "M-values"),
        ("cna", lambda x: 2 * 2**x, "convert_copy_number"),
        ("cna", lambda x: np.log2(2**x + 1), "convert_copy_number"),
        ("cna", lambda x: np.rint(2 * x).clip(-2, 2), "GISTIC"),
    ],
)
def test_wrong_scales(small, score, name, spoil, message):
    small[name].X = spoil(small[name].X)
    with pytest.raises(ValueError, match=message):
        score(small)
    assert not small.obsp


@pytest.mark.parametrize("flavor", FLAVORS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gene_sets": {"a": ["ENSG00000141510", "ENSG00000136997"]}}, "share no genes"),
        ({"drivers": ["7157"]}, "None of the drivers"),
        ({"modalities": ["protein"]}, "`modalities` must name"),
        ({"groupby": "nothing"}, "no 'nothing' among the columns"),
    ],
)
def test_bad_options(small, score, flavor, options, message):
    with pytest.raises(ValueError, match=message):
        score(small, flavor=flavor, **options)


def test_plots_draw_what_is_stored(small, truth, score):
    oa.tl.deconvolve_methylation(small, reference=truth["reference"])
    scores = score(small, drivers=truth["drivers"])
    assert len(oa.pl.proportions(small).collections) == small.obsm["proportions"].shape[1]
    np.testing.assert_allclose(oa.pl.components(small).images[0].get_array(), small.uns["proportions"]["correlation"])
    for groupby in (None, "lineage"):
        drawn = oa.pl.similarity_heatmap(small, groupby=groupby).images[0].get_array()
        np.testing.assert_allclose(np.sort(drawn, axis=None), np.sort(scores, axis=None))
    assert oa.pl.modality_agreement(small).collections[0].get_array().sum() == small.obsp[f"{KEY}_meth"].nnz
    table = oa.get.pair_pathways(small, scores.index[0], scores.columns[0]).head(3).assign(pathway="$a_{$")
    ax = oa.pl.pair_pathways(table)
    ax.figure.canvas.draw()
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(table["contribution"].sum())


def test_real_breast_cohort(shared, yardstick):
    pair = yardstick.breast_multiomic()
    mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
    oa.tl.deconvolve_methylation(mdata)
    drivers = pd.read_csv(shared / "data/annotation/intogen_drivers.tsv", sep="\t")["symbol"]
    oa.tl.pathway_similarity(mdata, shared / "data/annotation/reactome.gmt.gz", drivers)
    scores = oa.get.similarity(mdata, KEY)
    tumors, models = mdata.obs.loc[scores.index], mdata.obs.loc[scores.columns]
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    lineage, subtype = (
        yardstick.match_auc(scores, tumors[label], models[label])
        - yardstick.match_auc(oa.get.similarity(mdata), tumors[label], models[label])
        for label in ("lineage", "subtype")
    )
    assert lineage > 0.015 and subtype > -0.005
    assert yardstick.match_auc(scores, tumors["subtype"], models["subtype"]) > 0.85
    best = oa.get.rank_models(mdata, {"subtype": "basal"}, key=KEY).head(10)
    assert best.index.isin(mdata["rna"].obs_names).all() and "central_nervous_system" not in set(best["lineage"])
    hallmarks = shared / "data/annotation/hallmark.gmt"
    for line, departs in {"MDAMB231": True, "MDAMB468": False}.items():
        name = models.index[models["name"] == line][0]
        table = oa.get.explain_pathways(mdata, name, {"subtype": "basal"}, gene_sets=hallmarks)
        emt = table.loc["HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"]
        assert (emt["status"] == "departs" and emt["departure"] > 0) == departs
    assert yardstick.purity_bias(scores, tumors, models["lineage"]) < 0.15


def test_plots_of_very_many_pairs_draw_a_part_on_the_same_axes(_simulated, monkeypatch):
    monkeypatch.setattr("oncoalign.pl._multiomic.MOST_CELLS", 50)
    monkeypatch.setattr("oncoalign.pl._multiomic.MOST_PAIRS", 1000)
    scored = oa.tl.pathway_similarity(_simulated, _simulated.uns["simulated"]["gene_sets"], copy=True)
    (image,) = oa.pl.similarity_heatmap(scored).images
    assert image.get_array().shape == (50, 50) and list(image.get_extent()) == [-0.5, 149.5, 599.5, -0.5]
    assert oa.pl.modality_agreement(scored).collections[0].get_array().sum() == 1000
