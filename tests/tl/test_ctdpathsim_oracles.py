"""The published flavor against the output of the authors' R code."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import oncoalign as oa
from oncoalign._core.deconvolution.markers import one_against_rest

#: The size of the program's background: all of its gene sets, concatenated.
AS_CODED = {"correction": "bonferroni", "background": 121_184}


def rows(table, columns=("sample", "gene", "direction")):
    return set(table[list(columns)].itertuples(index=False, name=None))


def test_markers(oracle):
    betas, classes = oracle("ctd_edec/reference_beta").T, oracle("ctd_edec/reference_classes.tsv").set_index("column")
    numbers, types = pd.factorize(classes.loc[betas.index, "class"])
    differences, p_values = one_against_rest(betas.to_numpy(), numbers)
    np.testing.assert_allclose(differences.T, oracle("ctd_edec/stage0_diff")[types], atol=1e-12)
    np.testing.assert_allclose(p_values.T, oracle("ctd_edec/stage0_p")[types], rtol=1e-8)
    markers = oa.tl.select_markers(ad.AnnData(betas, obs=classes.loc[betas.index]), 100, cell_type_key="class")
    assert set(markers) == set(oracle("ctd_edec/stage0_markers_100.tsv")["probe"])


@pytest.mark.parametrize("k", [3, 5])
@pytest.mark.parametrize(
    ("stage", "rounds", "tolerance"), [("it1", 1, 1e-6), ("it25", 25, 1e-6), ("final", 2000, 1e-4)]
)
def test_alternating_least_squares(oracle, k, stage, rounds, tolerance):
    adata = ad.AnnData(oracle("ctd_edec/tumor_beta").T)
    oa.tl.deconvolve_methylation(adata, flavor="ctdpathsim", init=oracle(f"ctd_edec/stage1_k{k}_init"), max_iter=rounds)
    expected = f"ctd_edec/stage1_k{k}_{stage}"
    np.testing.assert_allclose(adata.obsm["proportions"], oracle(f"{expected}_proportions"), atol=tolerance)
    np.testing.assert_allclose(adata.varm["meth_profiles"], oracle(f"{expected}_profiles"), atol=tolerance)
    rss = oracle(f"ctd_edec/stage1_k{k}_rss.tsv")["rss"]
    np.testing.assert_allclose(adata.uns["proportions"]["rss"][:2], rss[:2], rtol=1e-8)


def test_stability_chooses_three_and_reaches_the_same_optimum(oracle):
    adata = ad.AnnData(oracle("ctd_edec/tumor_beta").T)
    oa.tl.deconvolve_methylation(adata, flavor="ctdpathsim")
    assert adata.obsm["proportions"].shape[1] == 3
    assert adata.uns["proportions"]["rss"][-1] == pytest.approx(oracle("ctd_edec/stage1_summary.tsv")["rss"][2])


@pytest.mark.parametrize(
    ("expression", "proportions", "means"),
    [
        ("ctd_edec/stage2_expression", "ctd_edec/stage2_proportions", "ctd_edec/stage2_means"),
        ("ctd_block/expr_tumor", "ctd_block/proportions", "ctd_block/stage2_means"),
    ],
)
def test_expression_profiles(oracle, expression, proportions, means):
    adata = ad.AnnData(np.log2(oracle(expression).T + 1))
    adata.obsm["proportions"] = oracle(proportions).reindex(adata.obs_names)
    oa.tl.deconvolve_expression(adata)
    np.testing.assert_allclose(adata.varm["rna_profiles"], oracle(means), rtol=1e-6, atol=1e-6)


def test_probes_to_genes_where_the_program_reads_its_annotation_right(oracle):
    manifest = oracle("ctd_edec/annotation_27k.tsv")
    ours = oa.pp.probes_to_genes(oracle("ctd_edec/stage1_k3_final_profiles").T, manifest).to_df().T
    theirs = oracle("ctd_edec/probe_to_gene_27k.tsv").set_index("gene")
    genes = ours.index.intersection(theirs.index)
    assert len(genes) >= 25
    np.testing.assert_allclose(ours.loc[genes], theirs.loc[genes], atol=1e-12)


@pytest.mark.parametrize(
    ("modality", "prefix", "expected"),
    [("rna", "expr", ["de_tumor", "de_model"]), ("meth", "beta", ["dm_tumor_vs_median", "dm_model"])],
)
def test_differential_calls(oracle, modality, prefix, expected):
    tumor, model = (oracle(f"ctd_calls/{prefix}_{side}").T for side in ("tumor", "model"))
    if modality == "rna":
        tumor, model = np.log2(tumor + 1), np.log2(model + 1)
    calls = oa.get.differential_calls(oa.pp.combine(tumor={modality: tumor}, cell_line={modality: model}))
    assert rows(calls) == rows(pd.concat([oracle(f"ctd_calls/{name}.tsv") for name in expected]))


def test_copy_number_calls_in_the_genes_that_the_program_lets_through(oracle):
    model = oracle("ctd_calls/cn_model").T
    mdata = oa.pp.combine(tumor={"cna": model[:1].set_axis(["t"]) * 0}, cell_line={"cna": model})
    calls = oa.get.differential_calls(mdata)
    passed = calls["gene"].isin(model.columns[model.mean() >= 0.5])
    assert rows(calls[passed]) == rows(oracle("ctd_calls/da_model.tsv"))
    assert calls["gene"].nunique() > calls.loc[passed, "gene"].nunique()


@pytest.fixture
def block(oracle, shared):
    tumor, model = (np.log2(oracle(f"ctd_block/expr_{side}").T + 1) for side in ("tumor", "model"))
    gene_sets = oa.io.read_gene_sets(shared / "oracles/ctd_block/reactome.gmt.gz")
    return oa.pp.combine(tumor=tumor, cell_line=model), gene_sets, oracle("ctd_block/driver_genes.tsv")["gene"]


def test_block_calls_and_enrichment(oracle, block):
    assert rows(oa.get.differential_calls(block[0])) == rows(oracle("ctd_block/de.tsv"))
    expected = oracle("ctd_block/enriched.tsv")
    ours = oa.get.enriched_pathways(*block, **AS_CODED)
    for sample, theirs in expected.groupby("sample"):
        np.testing.assert_allclose(ours.loc[ours["sample"] == sample, "q_value"], np.sort(theirs["p_bonferroni"]), 1e-6)


@pytest.mark.parametrize("column", ["score_bulk", "score_deconvolved"])
def test_block_scores(oracle, block, column):
    mdata = block[0]
    if column == "score_deconvolved":
        mdata.obsm["proportions"] = oracle("ctd_block/proportions").reindex(mdata.obs_names)
    oa.tl.pathway_similarity(*block, flavor="ctdpathsim", **AS_CODED)
    expected = oracle("ctd_block/scores.tsv").set_index(["tumor", "model"])[column]
    ours = oa.get.similarity(mdata, "pathway_similarity_rna").stack()[expected.index]
    # The oracle rounds its profiles to six decimals, which makes a few more ties.
    np.testing.assert_allclose(ours, expected, atol=1e-6 if column == "score_bulk" else 2e-5)
