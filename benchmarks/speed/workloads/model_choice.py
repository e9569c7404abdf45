"""One call of each function that scores an alignment or chooses models, for the timing table."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import oncoalign as oa
from oncoalign._vocabulary.drivers import ONCOGENES


def drawn(plot, *args):
    """Make a call that draws a plot in full, and closes it."""
    from matplotlib import pyplot as plt

    def call():
        axes = plot(*args)
        figure = np.ravel(list(axes.values()) if isinstance(axes, dict) else axes)[0].figure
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


def with_mutations(mdata):
    """Return the cohort compared anew, with mutations in known drivers: a few common ones, and many rare."""
    rna = mdata["rna"]
    genes = ["TP53", *sorted(ONCOGENES)]
    mutated = np.random.default_rng(0).random((rna.n_obs, len(genes))) < 0.5 / np.arange(1, len(genes) + 1)
    mut = AnnData(pd.DataFrame(mutated, rna.obs_names, genes, dtype=np.float32))
    rows = rna.obs.groupby("kind", observed=True).indices
    sequenced = oa.pp.combine(**{kind: {"rna": rna[own], "mut": mut[own]} for kind, own in rows.items()})
    oa.tl.align(sequenced)
    oa.tl.similarity(sequenced)
    return sequenced


def workload(mdata):
    """Return calls by name, for a simulated cohort that is aligned, classified by lineage and embedded."""
    group = {"lineage": "sim_01"}
    keys = ["similarity", "uncorrected"]
    oa.tl.rival_similarity(mdata, "uncorrected", key_added=keys[1])
    model = oa.get.rank_models(mdata, group).index[0]
    gene_sets, cells = mdata.uns["simulated"]["gene_sets"], single_cells(mdata)
    sequenced = with_mutations(mdata)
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
        "get.rank_models, by a mutation": lambda: oa.get.rank_models(sequenced, {"TP53": "mutated"}, drivers=True),
        "get.driver_events": lambda: oa.get.driver_events(sequenced, group),
        "get.driver_gaps": lambda: oa.get.driver_gaps(sequenced, group),
        "pl.choice": drawn(oa.pl.choice, sequenced, group),
        "tl.pathway_activities": lambda: oa.tl.pathway_activities(mdata, gene_sets),
        "get.explain_genes": lambda: oa.get.explain_genes(mdata, model, group),
        "get.explain_pathways": lambda: oa.get.explain_pathways(mdata, model, group, gene_sets=gene_sets),
        **{f"pl.{name}": drawn(getattr(oa.pl, name), mdata) for name in plots},
        **{f"pl.{name}": drawn(getattr(oa.pl, name), call()) for name, call in tables.items()},
        "pl.explanation": drawn(oa.pl.explanation, oa.get.explain_genes(mdata, model, group)),
    }
