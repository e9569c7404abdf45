"""Dask-backed inputs give the results of the same code in memory."""

import anndata as ad
import numpy as np
import pytest
from scipy import sparse

import oncoalign as oa
from oncoalign._core.arrays.blocks import Rows

da = pytest.importorskip("dask.array", reason="Dask is an optional extra")
distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")


@pytest.fixture(scope="module")
def sides(_simulated):
    rna = _simulated["rna"]
    return {kind: rna[rna.obs["kind"] == kind].copy() for kind in ("tumor", "cell_line")}


def chunked(adata):
    return ad.AnnData(da.from_array(adata.X, chunks=(140, 900)), obs=adata.obs, var=adata.var)


def run(sides, flavor=None, **options):
    mdata = oa.pp.combine(**sides)
    oa.tl.align(mdata, flavor=flavor, **options)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage", flavor=flavor)
    return mdata


@pytest.mark.parametrize("flavor", [None, "celligner"])
@pytest.mark.parametrize("lazy", [["tumor"], ["cell_line"], ["tumor", "cell_line"]])
def test_with_the_same_clusters_every_stage_agrees(sides, lazy, flavor):
    expected = run(sides, flavor, groupby="lineage")
    found = run({kind: chunked(a) if kind in lazy else a for kind, a in sides.items()}, flavor, groupby="lineage")
    assert isinstance(found["rna"].layers["aligned"], da.Array)
    np.testing.assert_allclose(found["rna"].varm["cPCs"], expected["rna"].varm["cPCs"], atol=1e-4)
    np.testing.assert_allclose(found["rna"].layers["aligned"].compute(), expected["rna"].layers["aligned"], atol=5e-3)
    np.testing.assert_allclose(oa.get.similarity(found), oa.get.similarity(expected), atol=1e-4)


def test_rows_are_mixed_across_chunks_and_bands(monkeypatch):
    monkeypatch.setattr("oncoalign._core.arrays.lazy.CHUNK_BYTES", 2000)
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(60, 25)), np.diag(rng.normal(size=60))
    weights[:40, 5::7] += rng.normal(size=(40, 8))  # some rows draw on no other, and some on themselves twice
    mixed = Rows(da.from_array(values, chunks=(17, 9))).mix(sparse.csr_array(weights))
    np.testing.assert_allclose(mixed.dense(), weights @ values, atol=1e-12)


def test_the_published_flavor_moves_a_second_kind_of_model(sides):
    kinds = {"tumor": sides["tumor"], "cell_line": sides["cell_line"][:100], "organoid": sides["cell_line"][100:]}
    expected = run(kinds, "celligner", groupby="lineage")
    found = run({kind: chunked(adata) for kind, adata in kinds.items()}, "celligner", groupby="lineage")
    np.testing.assert_allclose(oa.get.similarity(found), oa.get.similarity(expected), atol=1e-4)


def test_projection_and_thinning_agree(sides):
    mdata, lazy = run(sides), run({kind: chunked(adata) for kind, adata in sides.items()})
    reference = oa.tl.build_reference(lazy, labels="lineage", rank=50)
    expected = oa.tl.project(sides["tumor"], reference, copy=True)
    found = oa.tl.project(chunked(sides["tumor"]), reference, copy=True)
    np.testing.assert_allclose(found.obsm["similarity"], expected.obsm["similarity"], atol=1e-5)
    mdata["rna"].layers["aligned"] = lazy["rna"].layers["aligned"].compute()
    for data in (mdata, lazy):
        oa.tl.similarity(data, keep=5)
    np.testing.assert_allclose(oa.get.similarity(lazy), oa.get.similarity(mdata), atol=1e-5)


def test_bad_values_are_found_when_first_read(sides):
    broken = sides["tumor"].copy()
    broken.X[300, 3] = np.nan
    with pytest.raises(ValueError, match=f"NaN or infinite.*{broken.obs_names[300]}"):
        run({**sides, "tumor": chunked(broken)})


class EndAWorker(distributed.SchedulerPlugin):
    """Once enough tasks have finished, drop the worker that holds the latest result."""

    name = "end-a-worker"

    def __init__(self, after):
        self.left = after

    def start(self, scheduler):
        self.scheduler = scheduler

    def transition(self, key, start, finish, *args, worker=None, **kwargs):
        if start == "processing" and finish == "memory":
            self.left -= 1
            if self.left == 0:
                self.scheduler.loop.add_callback(self.scheduler.remove_worker, worker, stimulus_id="test")


@pytest.mark.parametrize("suffix", [".zarr", ".h5ad"])
def test_files_on_a_cluster_that_loses_a_worker(sides, tmp_path, suffix):
    for kind, adata in sides.items():
        oa.io.write(adata, tmp_path / f"{kind}{suffix}")
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        workers = set(client.nthreads())
        client.register_plugin(EndAWorker(after=60))
        found = run({kind: ad.experimental.read_lazy(tmp_path / f"{kind}{suffix}") for kind in sides})
        assert workers - set(client.nthreads())
        oa.io.write(found, tmp_path / "result.zarr")
    calls = [oa.get.calls(mdata, "lineage")["call"] for mdata in (found, run(sides))]
    assert (calls[0] == calls[1]).mean() >= 0.97


def test_a_wide_tiled_matrix_is_deconvolved_a_band_at_a_time(_simulated, monkeypatch):
    monkeypatch.setattr("oncoalign._core.arrays.lazy.CHUNK_BYTES", 140 * 900 * 4)
    meth, reference = _simulated["meth"], _simulated.uns["simulated"]["reference"]
    expected = oa.tl.deconvolve_methylation(meth, reference, copy=True)
    found = oa.tl.deconvolve_methylation(chunked(meth), reference, copy=True)
    np.testing.assert_allclose(found.obsm["proportions"], expected.obsm["proportions"], atol=1e-3)
    np.testing.assert_allclose(found.varm["meth_profiles"], expected.varm["meth_profiles"], atol=1e-3)


def test_read_lazy_gives_whole_rows(sides, tmp_path):
    sides["tumor"].write_h5ad(tmp_path / "tumors.h5ad")
    lazy = oa.io.read_lazy(tmp_path / "tumors.h5ad")
    assert lazy.X.numblocks[1] == 1
    np.testing.assert_array_equal(lazy.X.compute(), sides["tumor"].X)
    assert lazy.obs["lineage"].tolist() == sides["tumor"].obs["lineage"].tolist()
