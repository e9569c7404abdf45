"""Align and deconvolve on a local Dask cluster whose two workers may hold 1.5 GB each. Needs 12 GB of disk."""

import logging
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import anndata as ad
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

import oncoalign as oa
from benchmarks.common import PAPER_SIZE, in_own_process, simulated_sides
from benchmarks.tables import markdown
from oncoalign._core.arrays import lazy

N_TUMORS, N_PROBES = 60_000, 850_000


def write_inputs(folder):
    for kind, side in zip(("tumor", "cell_line"), simulated_sides(**PAPER_SIZE | {"n_tumors": N_TUMORS}), strict=True):
        side.write_h5ad(f"{folder}/{kind}.h5ad")
    rng = np.random.default_rng(0)
    profiles = rng.beta(0.3, 0.3, (9, N_PROBES)).astype(np.float32)
    shares = rng.dirichlet([8, *[0.5] * 8], 1500).astype(np.float32)
    betas = shares @ profiles
    for row in betas:
        np.clip(row + 0.03 * rng.standard_normal(len(row), dtype=np.float32), 0, 1, out=row)
    ad.AnnData(betas, obs={"truth": shares[:, 0]}).write_h5ad(f"{folder}/betas.h5ad")
    ad.AnnData(profiles[1:], obs={"cell_type": list("abcdefgh")}).write_h5ad(f"{folder}/reference.h5ad")


def align(folder, flavor=None, read=ad.read_h5ad):
    mdata = oa.pp.combine(**{kind: read(f"{folder}/{kind}.h5ad") for kind in ("tumor", "cell_line")})
    oa.tl.align(mdata, flavor=flavor)
    oa.tl.similarity(mdata, flavor=flavor)
    oa.tl.classify(mdata, "lineage", flavor=flavor)
    return mdata.obs["lineage_pred"].dropna().tolist()


def deconvolve(folder, read=ad.read_h5ad):
    tumors = read(f"{folder}/betas.h5ad")
    oa.tl.deconvolve_methylation(tumors, ad.read_h5ad(f"{folder}/reference.h5ad"))
    return np.asarray(tumors.obs["cancer_fraction"]).round(2).tolist()


def observed(client, job, size, end_a_worker_after=None):
    """Run a job, and measure the rows that it reads, the bytes that travel and the workers' memory."""
    rows_read, peak, done = [], [0], threading.Event()
    tasks = lazy._tasks

    def counting(operation, rows, *arguments):
        made = tasks(operation, rows, *arguments)
        read = lazy.whole_rows(lazy._narrowed(rows)[0])
        rows_read.append(len(made) / len(read.chunks[0]) * read.shape[1] / rows.matrix.shape[1])
        return made

    def watch():
        while not done.wait(0.2):
            workers = [nanny.pid for nanny in client.cluster.workers.values()]
            with suppress(psutil.NoSuchProcess):
                peak[0] = max([peak[0], *(psutil.Process(pid).memory_info().rss for pid in workers if pid)])

    if end_a_worker_after:
        threading.Timer(end_a_worker_after, psutil.Process(client.cluster.workers[0].pid).kill).start()
    else:
        threading.Thread(target=watch).start()
    start, before = time.perf_counter(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    try:
        with mock.patch.object(lazy, "_tasks", counting):
            result = job()
    finally:
        done.set()
    moved = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before
    figures = {"matrix, GB": size, "seconds": time.perf_counter() - start, "passes": sum(rows_read)}
    return result, figures | {"moved, GB": moved / 1e9, "worker's peak, GB": peak[0] / 1e9 or None}


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        in_own_process(write_inputs, folder)
        calls, fractions = in_own_process(align, folder), in_own_process(deconvolve, folder)
        votes = in_own_process(align, folder, "celligner")
        size = {name: Path(folder, f"{name}.h5ad").stat().st_size / 1e9 for name in ("tumor", "betas")}
        read, tiles = oa.io.read_lazy, ad.experimental.read_lazy
        jobs = {
            "align, similarity, classify": (lambda: align(folder, None, read), size["tumor"], calls, None),
            "the same, with a worker killed": (lambda: align(folder, None, read), size["tumor"], calls, 10),
            "the same, as Celligner": (lambda: align(folder, "celligner", read), size["tumor"], votes, None),
            "deconvolve": (lambda: deconvolve(folder, read), size["betas"], fractions, None),
            "deconvolve, from anndata's tiles": (lambda: deconvolve(folder, tiles), size["betas"], fractions, None),
        }
        options = {"memory_limit": "1.5GB", "host": "127.0.0.1", "dashboard_address": None, "local_directory": folder}
        with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
            rows = {}
            for name, (job, gigabytes, expected, end_after) in jobs.items():
                result, rows[name] = observed(client, job, gigabytes, end_after)
                rows[name]["equal to memory"] = np.mean(np.array(result) == expected)
                print(name, rows[name], flush=True)
    markdown("On two workers", pd.DataFrame(rows, dtype=float).T.rename_axis("job"))
