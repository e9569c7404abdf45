"""Time the multi-omic similarity, the choice of components and the refit of profiles, at CTDPathSim2.0's size."""

import argparse
import logging
import resource

import anndata as ad
import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import SHARED, seconds

logging.getLogger("oncoalign").setLevel(logging.ERROR)


def similarity(scale):
    """Simulate 7,228 tumors, 1,018 lines and 20,000 genes, and give the genes Reactome's names."""
    gene_sets = oa.io.read_gene_sets(SHARED / "data/annotation/reactome.gmt.gz")
    drivers = pd.read_csv(SHARED / "data/annotation/intogen_drivers.tsv", sep="\t")["symbol"]
    mdata = oa.datasets.simulate(n_tumors=int(7228 * scale), n_models=int(1018 * scale), n_genes=20_000)
    real = np.union1d(gene_sets["target"], drivers)
    names = dict(zip(real, np.random.default_rng(0).permutation(mdata["rna"].var_names), strict=False))
    gene_sets, drivers = gene_sets.assign(target=gene_sets["target"].map(names)), drivers.map(names)
    reference = mdata.uns["simulated"]["reference"]

    def run(name, **options):
        took = seconds(lambda: oa.tl.pathway_similarity(mdata, gene_sets, drivers, **options))
        share = mdata.obsp["pathway_similarity"].nnz / (int(7228 * scale) * int(1018 * scale))
        print(f"{name}: {took:.1f} s, {share:.0%} of pairs scored", flush=True)

    # The program's background enriches many pathways in every sample, which is the most work for the pairs.
    as_coded = {"flavor": "ctdpathsim", "correction": "bonferroni", "background": len(gene_sets)}
    print(f"deconvolution: {seconds(lambda: oa.tl.deconvolve_methylation(mdata, reference)):.1f} s")
    run("default")
    run(f"published, {mdata.obsm['proportions'].shape[1]} components", flavor="ctdpathsim")
    run("published, with the program's background", **as_coded)
    print(f"peak memory, simulation included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


def stability(_):
    tumors = ad.read_h5ad(SHARED / "data/methylation/acc_tumors_meth.h5ad")
    print(f"choice of components, 80 tumors: {seconds(lambda: oa.tl.choose_n_components(tumors)):.1f} s")


def refit(scale):
    """Time a whole deconvolution of 1,000 tumors by 450,000 probes, of which the refit is the last step."""
    rng = np.random.default_rng(0)
    profiles = rng.beta(0.3, 0.3, (9, int(450_000 * scale))).astype(np.float32)
    betas = rng.dirichlet([8, *[0.5] * 8], 1000).astype(np.float32) @ profiles
    for row in betas:
        np.clip(row + 0.03 * rng.standard_normal(len(row), dtype=np.float32), 0, 1, out=row)
    tumors, reference = ad.AnnData(betas), ad.AnnData(profiles[1:], obs={"cell_type": list("abcdefgh")})
    for flavor in (None, "ctdpathsim"):
        took = seconds(lambda flavor=flavor: oa.tl.deconvolve_methylation(tumors, reference, flavor=flavor))
        print(f"deconvolution of {tumors.n_obs:,} x {tumors.n_vars:,}, flavor {flavor}: {took:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (similarity, stability, refit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--scale", type=float, default=1, help="the share of the full size")
    arguments = parser.parse_args()
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(arguments.scale)
