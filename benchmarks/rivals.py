"""Print the tables of docs/accuracy/rivals.md: every method on the real cohorts. Harmony needs `harmonypy`."""

import argparse
import logging
from functools import partial

import anndata as ad
import pandas as pd
from common import SHARED, load_yardstick
from tables import markdown

import oncoalign as oa

EXPRESSION = ("oncoalign", "celligner", "euclidean", "uncorrected", "combat", "yu", "tsi", "tc", "gene_pair_forest")
PATHWAYS = ("pathway", "ctdpathsim")


def harmony(mdata):
    """Correlate tumors and models in 70 principal components that Harmony corrected, with its defaults."""
    from harmonypy import run_harmony
    from scipy.spatial.distance import cdist
    from sklearn.decomposition import PCA

    rna = mdata["rna"]
    points = run_harmony(PCA(70, random_state=0).fit_transform(rna.X), rna.obs, "kind", verbose=False, ncores=1).Z_corr
    is_tumor = (rna.obs["kind"] == "tumor").to_numpy()
    scores = 1 - cdist(points[is_tumor], points[~is_tumor], "cosine")
    return pd.DataFrame(scores, rna.obs_names[is_tumor], rna.obs_names[~is_tumor])


def with_best_in_bold(table, lower_is_better=("purity_bias",)):
    rounded = table.astype(float).round(2)
    best = pd.Series({name: c.min() if name in lower_is_better else c.max() for name, c in rounded.items()})
    text = rounded.map("{:.2f}".format, na_action="ignore")
    return text.mask(rounded == best, text.map("**{}**".format))


def structure(mdata):
    """Score k-means and the forest on the tumors' rows of three similarities."""
    rows = {}
    for method in ("oncoalign", "celligner", "uncorrected"):
        if method == "uncorrected":
            oa.tl.rival_similarity(mdata, method, key_added="similarity")
        else:
            flavor = None if method == "oncoalign" else method
            oa.tl.align(mdata, flavor=flavor)
            oa.tl.similarity(mdata, flavor=flavor)
        rows[method] = pd.concat([oa.metrics.kmeans_rand_index(mdata)[:2], oa.metrics.forest_accuracy(mdata)[:2]])
    return pd.DataFrame(rows).T.rename_axis("method")


def breast(pair, compare, methods):
    """Score breast subtypes against lines of all lineages, where a line of another lineage is a wrong match."""
    mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
    mdata.obs["class"] = mdata.obs["subtype"].astype(object).where(mdata.obs["lineage"] == "breast", "not breast")
    oa.tl.deconvolve_methylation(mdata)
    return compare(mdata, "class", methods)


def events(pair):
    """Score the Jaccard index on the breast tumors and lines that have both events and expression."""
    adata = ad.read_h5ad(SHARED / "data/multiomic/breast_binary_events.h5ad")
    adata.obs_names = adata.obs["depmap_id"].astype(object).fillna(adata.obs_names.to_series() + "-01").to_numpy()
    tumor, cell_line = (
        {"rna": side["rna"][side["rna"].obs_names.isin(adata.obs_names)]} for side in (pair.tumor, pair.model)
    )
    for side in (tumor, cell_line):
        side["events"] = adata[side["rna"].obs_names]
    mdata = oa.pp.combine(tumor=tumor, cell_line=cell_line)
    return oa.metrics.compare_methods(mdata, "subtype", ["oncoalign", "celligner", "uncorrected", "jaccard"])


def main():
    yardstick = load_yardstick()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", nargs="+", choices=yardstick.PAN_CANCER, default=yardstick.PAN_CANCER)
    panels = parser.parse_args().panels
    logging.getLogger("oncoalign").setLevel(logging.ERROR)
    compare = partial(
        oa.metrics.compare_methods,
        gene_sets=oa.io.read_gene_sets(SHARED / "data/annotation/reactome.gmt.gz"),
        drivers=pd.read_csv(SHARED / "data/annotation/intogen_drivers.tsv", sep="\t")["symbol"],
    )
    methods = {name: name for name in (*EXPRESSION, *PATHWAYS)} | {"harmony": harmony}

    tables = {}
    for lines in panels:
        pair = yardstick.pan_cancer(lines)
        mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
        tables[lines] = compare(mdata, "lineage", methods)
        if lines == panels[0]:
            clustered = structure(mdata)
    markdown("Lineage: mean over panels", with_best_in_bold(sum(tables.values()) / len(tables)))
    by_panel = {f"{lines}: {c}": table[c] for lines, table in tables.items() for c in ("agreement", "vote_agreement")}
    markdown("Lineage: each panel", with_best_in_bold(pd.DataFrame(by_panel)))
    pair = yardstick.breast_multiomic()
    markdown("Breast subtypes", with_best_in_bold(breast(pair, compare, methods)))
    markdown("Binary events", with_best_in_bold(events(pair).drop(columns="purity_bias")))
    markdown(f"k-means and forest, {panels[0]}", with_best_in_bold(clustered))


if __name__ == "__main__":
    main()
