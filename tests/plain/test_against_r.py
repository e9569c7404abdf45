"""The plain versions against the output of the authors' R code."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from . import celligner, ctdpathsim, edec, limma


def rows(table):
    return set(table.itertuples(index=False, name=None))


@pytest.fixture
def stage(oracle):
    return lambda name: oracle(f"celligner_stages/{name}")


@pytest.fixture
def clustered(stage):
    """Tumors, models, and the clusters of each."""
    sides, labels = [stage("tumor"), stage("model")], stage("labels.tsv").set_index("sample")["cluster"]
    return [side.to_numpy() for side in sides] + [labels[side.index].to_numpy() for side in sides]


def test_moderated_f_and_selected_genes(stage, clustered):
    for side, kind in enumerate(["tumor", "model"]):
        for trend, column in {True: "F_trend", False: "F_notrend"}.items():
            assert_allclose(limma.moderated_f(*clustered[side::2], trend), stage(f"limma_{kind}.tsv")[column], 1e-7)
    genes = celligner.selected_genes(*clustered, n_top=99)  # the program keeps ranks strictly below 100
    assert set(stage("tumor").columns[genes]) == set(stage("selected_genes.tsv")["gene"])


def test_moderated_t(oracle):
    samples, expected = oracle("limma_edger/samples.tsv"), oracle("limma_edger/de_counts_trend.tsv")
    values = oracle("limma_edger/logcpm")[expected["gene"]].to_numpy()
    found = limma.moderated_t(values, samples["group"], samples["lineage"])
    assert_allclose(np.transpose(found), expected[["effect", "t", "p"]], rtol=1e-7)


def test_shared_neighbor_graph(oracle):
    graph = np.triu(celligner.shared_neighbor_graph(oracle("seurat_snn/pcs").to_numpy()))
    expected = oracle("seurat_snn/snn_rann.tsv")
    assert np.count_nonzero(graph) == len(expected)
    assert_allclose(graph[expected["i"], expected["j"]], expected["weight"], atol=1e-6)


def test_contrastive_components(stage, clustered):
    values, vectors = celligner.contrastive_components(*clustered)
    assert_allclose(values, stage("cpc_eigenvalues.tsv")["exact_unclipped"][:4], rtol=1e-8)
    assert_allclose(vectors, stage("cpc_vectors_exact_unclipped").iloc[:, :4], atol=1e-8)


@pytest.mark.parametrize(("case", "k_tumors", "k_models"), [("exact", 50, 5), ("exact_k8_4", 8, 4)])
def test_correction(stage, clustered, case, k_tumors, k_models):
    tumors, models = (celligner.without(stage("cpc_vectors_exact").to_numpy()[:, :4], x) for x in clustered[:2])
    assert_allclose(models, stage("residual_model_exact"), atol=1e-6)
    genes = celligner.selected_genes(*clustered, n_top=99)
    pairs = celligner.mutual_pairs(tumors[:, genes], models[:, genes], k_tumors, k_models)
    names = stage("tumor").index, stage("model").index
    assert {(names[0][t], names[1][m]) for t, m in pairs} == rows(stage(f"mnn_pairs_{case}.tsv")[["tumor", "model"]])
    expected = stage(f"corrected_tumor_{case}")
    corrected = celligner.corrected_tumors(tumors, models, genes, pairs, k_models)
    assert_allclose(corrected[: len(expected)], expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:Precision loss")  # some probes are constant in a cell type
def test_markers(oracle):
    betas, classes = oracle("ctd_edec/reference_beta").T, oracle("ctd_edec/reference_classes.tsv").set_index("column")
    found = edec.markers(betas.to_numpy(), classes.loc[betas.index, "class"].to_numpy(), 100)
    assert set(betas.columns[found]) == set(oracle("ctd_edec/stage0_markers_100.tsv")["probe"])


@pytest.mark.parametrize(("k", "rounds"), [(3, 25), (5, 1)])
def test_deconvolution(oracle, k, rounds):
    name = f"ctd_edec/stage1_k{k}"
    betas, start = oracle("ctd_edec/tumor_beta").T.to_numpy(), oracle(f"{name}_init").to_numpy()
    shares, profiles, rss = edec.deconvolve(betas, start, rounds)
    assert_allclose(shares, oracle(f"{name}_it{rounds}_proportions"), atol=1e-6)
    assert_allclose(profiles.T, oracle(f"{name}_it{rounds}_profiles"), atol=1e-6)
    assert_allclose(rss, oracle(f"{name}_rss.tsv")["rss"][: rounds + 1], rtol=1e-8)


def test_expression_profiles(oracle):
    linear = oracle("ctd_block/expr_tumor").T
    profiles = edec.expression_profiles(linear.to_numpy(), oracle("ctd_block/proportions").loc[linear.index].to_numpy())
    assert_allclose(profiles.T, oracle("ctd_block/stage2_means"), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("rule", "values", "expected"),
    [
        (ctdpathsim.expression_calls, "expr_tumor", "de_tumor"),
        (ctdpathsim.expression_calls, "expr_model", "de_model"),
        (ctdpathsim.methylation_calls, "beta_tumor", "dm_tumor_vs_median"),
        (ctdpathsim.methylation_calls, "beta_model", "dm_model"),
    ],
)
def test_differential_genes(oracle, rule, values, expected):
    assert rule(oracle(f"ctd_calls/{values}").T) == rows(oracle(f"ctd_calls/{expected}.tsv"))


def test_copy_number_in_the_genes_that_the_program_lets_through(oracle):
    ratios = oracle("ctd_calls/cn_model").T
    found = ctdpathsim.model_copy_number_calls(ratios.loc[:, ratios.mean() >= 0.5])
    assert found == rows(oracle("ctd_calls/da_model.tsv"))


def test_pathways_and_pair_scores(oracle, shared):
    tumors, models = (oracle(f"ctd_block/expr_{side}").T for side in ("tumor", "model"))
    with gzip.open(shared / "oracles/ctd_block/reactome.gmt.gz", "rt") as lines:
        gene_sets = {name: set(genes) for name, _, *genes in (line.rstrip("\n").split("\t") for line in lines)}
    drivers = set(oracle("ctd_block/driver_genes.tsv")["gene"])
    calls = ctdpathsim.expression_calls(tumors) | ctdpathsim.expression_calls(models)
    assert calls == rows(oracle("ctd_block/de.tsv"))

    in_pathways = {}
    for sample, expected in oracle("ctd_block/enriched.tsv").groupby("sample"):
        found = ctdpathsim.enriched(ctdpathsim.genes_of(sample, calls) & drivers, gene_sets, as_coded=True)
        assert_allclose(sorted(found.values()), sorted(expected["p_bonferroni"]), rtol=1e-6)
        in_pathways[sample] = set().union(*map(gene_sets.get, found))

    expected = oracle("ctd_block/scores.tsv")
    deconvolved = oracle("ctd_block/proportions"), oracle("ctd_block/stage2_means_rounded").T
    deconvolved[1].index = deconvolved[0].columns
    for column, components in {"score_bulk": (), "score_deconvolved": deconvolved}.items():
        profiles = {t: ctdpathsim.sample_profiles(t, tumors, *components) for t in expected["tumor"].unique()}
        scores = ctdpathsim.pair_scores(profiles, models.loc[expected["model"].unique()], calls, in_pathways)
        pairs = pd.MultiIndex.from_frame(expected[["tumor", "model"]])
        assert_allclose(scores.stack()[pairs], expected[column], atol=1e-8)
