"""Time every public function that computes: its first call in a process, and its second.

Name the cohorts: tiny, real (the size of the TCGA and GDSC pair), paper, tenfold (ten times the real pair's tumors and
models). The first call includes imports and numba's compilation into an empty cache. Readers, the commands and the
published multi-omic score have scripts of their own.
"""

import sys
import tempfile

import pandas as pd

import oncoalign as oa
from benchmarks.common import PAPER_SIZE, in_own_process, seconds
from benchmarks.speed.workloads import downstream, model_choice, multiomic
from benchmarks.tables import markdown

SIZES = {
    "tiny": {"n_tumors": 120, "n_models": 40, "n_genes": 500},
    "real": {"n_tumors": 1695, "n_models": 973, "n_genes": 6033},
    "paper": PAPER_SIZE,
    "tenfold": {"n_tumors": 16_950, "n_models": 9730, "n_genes": 6033},
}


def alignment_workload(mdata, folder):
    """Return calls by name, in an order in which each finds the results that it needs."""
    rna = mdata["rna"]
    sides = {kind: rna[rna.obs["kind"] == kind].copy() for kind in ("tumor", "cell_line")}
    query, kept = sides["tumor"][:100].copy(), {}
    studies = [sides["tumor"][start::10].copy() for start in range(10)]
    return {
        "pp.combine": lambda: oa.pp.combine(**sides),
        "pp.combine, tl.align (ten studies)": lambda: oa.tl.align(oa.pp.combine(**sides | {"tumor": studies})),
        "tl.cluster_kinds": lambda: oa.tl.cluster_kinds(mdata),
        "tl.select_genes": lambda: oa.tl.select_genes(mdata),
        "tl.cpca": lambda: oa.tl.cpca(mdata),
        "tl.mnn_align (celligner)": lambda: oa.tl.mnn_align(mdata, flavor="celligner"),
        "tl.mnn_align": lambda: oa.tl.mnn_align(mdata),
        "tl.similarity (keep=100)": lambda: oa.tl.similarity(mdata, keep=100),
        "tl.similarity": lambda: oa.tl.similarity(mdata),
        "tl.classify (to tumors)": lambda: oa.tl.classify(mdata, "lineage", to="tumors"),
        "tl.classify": lambda: oa.tl.classify(mdata, "lineage"),
        "tl.umap": lambda: oa.tl.umap(mdata),
        "tl.umap (unaligned)": lambda: oa.tl.umap(mdata, aligned=False),
        "tl.leiden": lambda: oa.tl.leiden(mdata),
        "tl.model_rich_clusters": lambda: oa.tl.model_rich_clusters(mdata),
        "tl.build_reference": lambda: kept.update(reference=oa.tl.build_reference(mdata, labels="lineage")),
        "tl.project (100 samples)": lambda: oa.tl.project(query, kept["reference"]),
        "get.cohort": lambda: oa.get.cohort(query),
        "get.rank_models (projected)": lambda: oa.get.rank_models(query),
        "get.rank_models (reference)": lambda: oa.get.rank_models(kept["reference"], {"lineage": "sim_01"}),
        "metrics.trust": lambda: oa.metrics.trust(mdata),
        "get.projected_similarity": lambda: oa.get.projected_similarity(query),
        "get.similarity": lambda: oa.get.similarity(mdata),
        "get.calls": lambda: oa.get.calls(mdata, "lineage"),
        "get.discordant_models": lambda: oa.get.discordant_models(mdata, "lineage"),
        "get.model_rich_clusters": lambda: oa.get.model_rich_clusters(mdata, "lineage"),
        "get.rank_groups": lambda: oa.get.rank_groups(mdata, "subtype"),
        "report.write": lambda: oa.report.write(mdata, f"{folder}/report.html"),
        "io.write": lambda: oa.io.write(mdata, f"{folder}/result.h5mu"),
        "io.write_table": lambda: oa.io.write_table(mdata.obs, f"{folder}/obs.csv"),
    }


def measure(cohort):
    def twice(calls):
        for name, call in calls.items():
            times[name] = seconds(call), seconds(call)
            print(cohort, name, *(f"{t:.2f}" for t in times[name]), file=sys.stderr, flush=True)

    times = {}
    twice({"datasets.simulate": lambda: oa.datasets.simulate(**SIZES[cohort], modalities=("rna",))})
    mdata = oa.datasets.simulate(**SIZES[cohort], modalities=("rna",))
    with tempfile.TemporaryDirectory() as folder:
        twice(alignment_workload(mdata, folder))
    twice(model_choice.workload(mdata))
    twice(downstream.workload(mdata))
    del mdata
    twice(multiomic.workload(**SIZES[cohort]))
    return times


if __name__ == "__main__":
    columns = {}
    for cohort in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as cache:
            times = in_own_process(measure, cohort, env={"NUMBA_CACHE_DIR": cache})
        for i, state in enumerate(("first", "second")):
            columns[f"{cohort}, {state}"] = {name: pair[i] for name, pair in times.items()}
    markdown("Seconds", pd.DataFrame(columns).sort_index().rename_axis("function"))
