"""`flavor="celligner"`, at the paper's settings, against the plain version."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import oncoalign as oa
from oncoalign._core.linalg.clusters import shared_neighbor_graph

from . import celligner, limma


@pytest.fixture(scope="module")
def run():
    """Both versions' results, from the package's clusters. There are enough genes and tumors for all limits to bind."""
    rng = np.random.default_rng(0)
    rna = oa.datasets.simulate(n_tumors=260, n_models=60, n_genes=1150, modalities=["rna"])["rna"]
    is_tumor = (rna.obs["kind"] == "tumor").to_numpy()
    values = rna.to_df().astype(np.float64) + rng.uniform(0, 0.01, rna.shape)
    # Two strong directions in the models alone, which clusters cannot absorb and the cPCs must leave in.
    values[~is_tumor] += rng.uniform(0, 1, ((~is_tumor).sum(), 2)) @ rng.exponential(1, (2, rna.n_vars))
    mdata = oa.pp.combine(tumor=values[is_tumor], cell_line=values[~is_tumor])
    oa.tl.align(mdata, flavor="celligner")
    oa.tl.similarity(mdata, flavor="celligner")

    sides = [values[is_tumor], values[~is_tumor]]
    clustered = [x.to_numpy() for x in sides] + [mdata.obs.loc[x.index, "kind_cluster"].to_numpy(str) for x in sides]
    genes = celligner.selected_genes(*clustered)
    eigenvalues, vectors = celligner.contrastive_components(*clustered)
    tumors, models = (celligner.without(vectors, x) for x in clustered[:2])
    pairs = celligner.mutual_pairs(tumors[:, genes], models[:, genes])
    tumors = celligner.corrected_tumors(tumors, models, genes, pairs)
    return SimpleNamespace(
        mdata=mdata,
        lineages=rna.obs.loc[is_tumor, "lineage"].to_numpy(str),
        clustered=clustered,
        genes=genes,
        eigenvalues=eigenvalues,
        vectors=vectors,
        pairs=pairs,
        tumors=tumors,
        models=models,
    )


def test_shared_neighbor_graph():
    points = np.random.default_rng(0).normal(size=(120, 6))
    expected = np.triu(celligner.shared_neighbor_graph(points), 1)
    assert_allclose(shared_neighbor_graph(points, 20).toarray(), expected, atol=1e-6)


def test_moderated_f_and_selected_genes(run):
    rna = run.mdata["rna"]
    for side, kind in enumerate(["tumor", "cell_line"]):
        assert_allclose(rna.varm["f_statistic"][kind], limma.moderated_f(*run.clustered[side::2]), rtol=1e-6)
    assert len(run.genes) < rna.n_vars
    assert np.flatnonzero(rna.var["selected"]).tolist() == run.genes.tolist()


def test_contrastive_components(run):
    assert_allclose(run.mdata.uns["cpca"]["eigenvalues"][:4], run.eigenvalues, rtol=1e-6)
    assert_allclose(run.mdata["rna"].varm["cPCs"], run.vectors, atol=1e-6)


def test_mutual_pairs(run):
    tumors, models = run.mdata.obsp["mnn_pairs"].nonzero()
    assert set(zip(tumors, models - len(run.tumors), strict=True)) == run.pairs


def test_corrected_expression(run):
    assert_allclose(run.mdata["rna"].layers["aligned"], np.vstack([run.tumors, run.models]), atol=1e-6)


def test_similarity(run):
    assert_allclose(oa.get.similarity(run.mdata), celligner.similarity(run.tumors, run.models), atol=1e-6)


@pytest.mark.parametrize("shuffled", [False, True], ids=["lineages", "shuffled lineages, which tie"])
def test_vote(run, shuffled):
    labels = np.random.default_rng(0).permutation(run.lineages) if shuffled else run.lineages
    mdata = run.mdata.copy()
    mdata.obs["label"] = [*labels, *[None] * len(run.models)]
    oa.tl.classify(mdata, "label", flavor="celligner")
    calls, shares = celligner.vote(celligner.similarity(run.tumors, run.models), labels)
    assert mdata.obs["label_pred"].dropna().tolist() == calls
    assert_allclose(mdata.obs["label_confidence"].dropna(), shares, atol=1e-6)
