"""One call of each function that prepares or scores several omics, for the timing table."""

import numpy as np
import pandas as pd
from anndata import AnnData

import oncoalign as oa
from benchmarks.speed.workloads.model_choice import drawn


def workload(**size):
    """Return calls by name, in an order in which each finds the results that it needs."""
    rng, mdata = np.random.default_rng(0), oa.datasets.simulate(**size)
    truth, rna, meth = mdata.uns["simulated"], mdata["rna"], mdata["meth"]
    sets, reference, n_genes = truth["gene_sets"], truth["reference"], rna.n_vars
    tumor, model = meth.obs_names[[0, -1]]
    genes = pd.Series(meth.var_names[np.arange(meth.n_vars) // 4], index=meth.var_names)
    manifest = pd.DataFrame({"probe": genes.index, "gene": genes.to_numpy(), "region": "TSS200"})
    starts = np.tile(np.linspace(0, 1000 * n_genes, 201).astype(int), (rna.n_obs, 1))
    segments = pd.DataFrame({"sample": rna.obs_names.repeat(200), "chrom": "1", "start": starts[:, :-1].ravel() + 1})
    segments = segments.assign(end=starts[:, 1:].ravel(), value=rng.normal(0, 0.3, len(segments)))
    positions = pd.DataFrame({"gene": rna.var_names, "chrom": "1", "start": 1000 * np.arange(n_genes) + 1})
    positions["end"] = positions["start"] + 500
    linear = AnnData(np.exp2(rna.X) - 1, obs=rna.obs, var=rna.var)
    hgnc = pd.DataFrame({"symbol": rna.var_names})
    return {
        "pp.convert_expression": lambda: oa.pp.convert_expression(linear, "linear"),
        "pp.convert_copy_number": lambda: oa.pp.convert_copy_number(mdata["cna"]),
        "pp.map_genes": lambda: oa.pp.map_genes(rna, hgnc),
        "pp.match_barcodes": lambda: oa.pp.match_barcodes(rna),
        "pp.impute_betas": lambda: oa.pp.impute_betas(meth),
        "pp.m_values": lambda: oa.pp.m_values(meth),
        "pp.probes_to_genes": lambda: oa.pp.probes_to_genes(meth, manifest),
        "pp.windows_to_genes": lambda: oa.pp.windows_to_genes(meth, genes),
        "pp.segments_to_genes": lambda: oa.pp.segments_to_genes(segments, positions),
        "tl.select_markers": lambda: oa.tl.select_markers(reference, 100),
        "tl.choose_n_components": lambda: oa.tl.choose_n_components(mdata),
        "tl.deconvolve_methylation (no reference)": lambda: oa.tl.deconvolve_methylation(mdata),
        "tl.deconvolve_methylation": lambda: oa.tl.deconvolve_methylation(mdata, reference),
        "tl.deconvolve_expression": lambda: oa.tl.deconvolve_expression(mdata),
        "tl.pathway_similarity": lambda: oa.tl.pathway_similarity(mdata, sets),
        "get.sample_profiles": lambda: oa.get.sample_profiles(mdata, tumor),
        "get.differential_calls": lambda: oa.get.differential_calls(mdata),
        "get.enriched_pathways": lambda: oa.get.enriched_pathways(mdata, sets),
        "get.pair_genes": lambda: oa.get.pair_genes(mdata, tumor, model),
        "get.pair_pathways": lambda: oa.get.pair_pathways(mdata, tumor, model),
        **{
            f"pl.{name}": drawn(getattr(oa.pl, name), mdata)
            for name in ("proportions", "components", "similarity_heatmap", "modality_agreement")
        },
    }
