"""One call of each function that scores an alignment or chooses models, for the timing table."""

import numpy as np
from anndata import AnnData
from scipy import sparse

import oncoalign as oa


def drawn(plot, *args):
    """Make a call that draws a plot in full, and closes it."""
    from matplotlib import pyplot as plt

    def call():
        figure = np.ravel(plot(*args))[0].figure
        figure.canvas.draw()
        plt.close(figure)

    return call


def single_cells(mdata, n_samples=20):
    """Draw as many cells, of 2,000 counts each, as the cohort has samples."""
    rng, rna = np.random.default_rng(0), mdata["rna"]
    per_sample = max(10, rna.n_obs // n_samples)
    profiles = np.exp2(rna.X[:n_samples].astype(float)) - 1
    counts = [sparse.csr_matrix(rng.multinomial(2000, row / row.sum(), per_sample)) for row in profiles]
    cells = AnnData(sparse.vstack(counts, format="csr", dtype=np.float32))
    cells.obs["sample"] = np.repeat(rna.obs_names[:n_samples], per_sample)
    return cells


def workload(mdata):
    """Return calls by name, for a simulated cohort that is aligned, classified by lineage and embedded."""
    group = {"lineage": "sim_01"}
    keys = ["similarity", "uncorrected"]
    oa.tl.rival_similarity(mdata, "uncorrected", key_added=keys[1])
    model = oa.get.rank_models(mdata, group).index[0]
    gene_sets, cells = mdata.uns["simulated"]["gene_sets"], single_cells(mdata)
    tables = {
        "rank_models": lambda: oa.get.rank_models(mdata, group),
        "model_gaps": lambda: oa.get.model_gaps(mdata, "subtype"),
        "panel": lambda: oa.get.panel(mdata, group),
        "nearest_tumors": lambda: oa.get.nearest_tumors(mdata, model),
        "consensus_ranking": lambda: oa.get.consensus_ranking(mdata, group, keys=keys),
    }
    plots = ["embedding", "cpc_eigenvalues", "cpc_purity", "classification", "similarity_by_label"]
    if "X_umap_unaligned" in mdata.obsm:
        plots.append("before_after")
    return {
        "pp.pseudobulk": lambda: oa.pp.pseudobulk(cells, "sample"),
        "metrics.agreement": lambda: oa.metrics.agreement(mdata),
        "metrics.calibration_error": lambda: oa.metrics.calibration_error(mdata),
        "metrics.purity_bias": lambda: oa.metrics.purity_bias(mdata, min_tumors=3),
        "metrics.match_auc": lambda: oa.metrics.match_auc(mdata),
        "metrics.mixing": lambda: oa.metrics.mixing(mdata),
        **{f"get.{name}": call for name, call in tables.items()},
        "get.rank_models, all tumors": lambda: oa.get.rank_models(mdata),
        "get.panel, all tumors": lambda: oa.get.panel(mdata, k=20),
        "get.explain_genes": lambda: oa.get.explain_genes(mdata, model, group),
        "get.explain_pathways": lambda: oa.get.explain_pathways(mdata, model, group, gene_sets=gene_sets),
        **{f"pl.{name}": drawn(getattr(oa.pl, name), mdata) for name in plots},
        **{f"pl.{name}": drawn(getattr(oa.pl, name), call()) for name, call in tables.items()},
        "pl.explanation": drawn(oa.pl.explanation, oa.get.explain_genes(mdata, model, group)),
    }
