"""Each stage of the published method against the output of the authors' R code."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import oncoalign as oa
from oncoalign._core.alignment import mnn
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg import clusters
from oncoalign._core.stats import anova

#: Absolute tolerances on log2 expression and on unit vectors.
TOLERANCE = {np.float64: 1e-6, np.float32: 1e-3}


@pytest.fixture(scope="module")
def oracle(oracle):
    return lambda name: oracle(name if "/" in name else f"celligner_stages/{name}")


@pytest.fixture(params=TOLERANCE)
def dtype(request):
    return request.param


@pytest.fixture
def cohort(oracle, dtype):
    labels = oracle("labels.tsv").set_index("sample")
    sides = {kind: oracle(f"{kind}.parquet").astype(dtype) for kind in ("tumor", "model")}
    mdata = oa.pp.combine(**sides)
    mdata.obs["given"] = labels["cluster"]
    assert mdata["rna"].X.dtype == dtype
    return mdata


@pytest.mark.parametrize("kind", ["tumor", "model"])
def test_moderated_f(oracle, cohort, dtype, kind):
    expected = oracle(f"limma_{kind}.tsv")
    oa.tl.select_genes(cohort, groupby="given")
    np.testing.assert_allclose(cohort["rna"].varm["f_statistic"][kind], expected["F_trend"], rtol=TOLERANCE[dtype])
    own = (cohort.obs["kind"] == kind).to_numpy()
    groups = anova.summarize(Rows(cohort["rna"].X[own]), cohort.obs["given"].to_numpy()[own])
    np.testing.assert_allclose(anova.moderated_f(groups, trend=False), expected["F_notrend"], rtol=TOLERANCE[dtype])


def test_selected_genes(oracle, cohort):
    oa.tl.select_genes(cohort, groupby="given", n_top=99)  # the program keeps ranks strictly below 100
    assert set(cohort["rna"].var.query("selected").index) == set(oracle("selected_genes.tsv")["gene"])


def test_contrastive_components(oracle, cohort, dtype):
    oa.tl.cpca(cohort, groupby="given", flavor="celligner")
    vectors = oracle("cpc_vectors_exact_unclipped.parquet").to_numpy()[:, :4]
    values = oracle("cpc_eigenvalues.tsv")["exact_unclipped"].to_numpy()
    np.testing.assert_allclose(cohort["rna"].varm["cPCs"], vectors, atol=TOLERANCE[dtype])
    np.testing.assert_allclose(cohort.uns["cpca"]["eigenvalues"][:4], values[:4], rtol=TOLERANCE[dtype])
    np.testing.assert_allclose(cohort.uns["cpca"]["eigenvalues"], values[:10], atol=0.01 * values[0])
    np.testing.assert_allclose(cohort.obsm["X_cpca"], cohort["rna"].X @ cohort["rna"].varm["cPCs"], atol=1e-3)


@pytest.mark.parametrize(("case", "k_tumors", "k_models"), [("exact", 50, 5), ("exact_k8_4", 8, 4)])
def test_correction(oracle, cohort, dtype, case, k_tumors, k_models):
    oa.tl.cpca(cohort, flavor="celligner", groupby="given")
    oa.tl.select_genes(cohort, groupby="given", n_top=99)
    cohort["rna"].varm["cPCs"] = oracle("cpc_vectors_exact.parquet").to_numpy()[:, :4]
    oa.tl.mnn_align(cohort, flavor="celligner", k_tumors=k_tumors, k_models=k_models)

    rows, columns = cohort.obsp["mnn_pairs"].nonzero()
    pairs = oracle(f"mnn_pairs_{case}.tsv")
    assert set(zip(cohort.obs_names[rows], cohort.obs_names[columns], strict=True)) == set(
        zip(pairs["tumor"], pairs["model"], strict=True)
    )
    aligned = cohort["rna"].to_df("aligned")
    for expected in (oracle(f"corrected_tumor_{case}.parquet"), oracle("residual_model_exact.parquet")):
        np.testing.assert_allclose(aligned.loc[expected.index], expected, atol=TOLERANCE[dtype])


def test_batch_vector(oracle):
    tumors, models = (oracle(f"residual_{kind}_exact.parquet") for kind in ("tumor", "model"))
    genes = tumors.columns.get_indexer(oracle("selected_genes.tsv")["gene"])
    both = Rows(np.vstack([tumors, models]))
    sides = np.arange(len(tumors)), len(tumors) + np.arange(len(models))
    matrix, _ = mnn.correct(both, *sides, removed=np.empty((400, 0)), genes=genes, k_moving=50, k_fixed=5)
    along = matrix @ oracle("batch_vector_exact.tsv")["value"].to_numpy()
    assert along[sides[0]].std() < 1e-6 < along[sides[1]].std()


def test_shared_neighbor_graph(oracle, dtype):
    graph = clusters.shared_neighbor_graph(oracle("seurat_snn/pcs.parquet").to_numpy(dtype), 20)
    expected = oracle("seurat_snn/snn_rann.tsv").query("i < j")
    assert graph.nnz == len(expected)
    np.testing.assert_allclose(graph.toarray()[expected["i"], expected["j"]], expected["weight"], atol=1e-6)


@pytest.mark.parametrize("backend", ["igraph", "leidenalg"])
@pytest.mark.parametrize("resolution", [0.8, 5])
def test_clusters_are_as_good_as_louvains(oracle, backend, resolution):
    """Seurat keeps the best of ten starts, and the graph has several optima that are nearly as good."""
    upper = clusters.shared_neighbor_graph(oracle("seurat_snn/pcs.parquet").to_numpy(), 20)
    labels, weights = clusters.leiden(upper, resolution, backend=backend), (upper + upper.T).toarray()
    degrees, total = weights.sum(axis=0), weights.sum()
    modularity = (weights - resolution * np.outer(degrees, degrees) / total)[labels[:, None] == labels].sum() / total
    expected = oracle("seurat_snn/modularity.tsv").set_index(["graph", "resolution"]).loc[("rann", resolution)]
    assert modularity > expected["modularity"] - 0.01
    assert adjusted_rand_score(labels, oracle("seurat_snn/clusters.tsv")[f"rann_res{resolution}"]) > 0.7
