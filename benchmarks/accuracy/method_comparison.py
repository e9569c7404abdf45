"""Print the tables of docs/accuracy/rivals.md: every method on the real cohorts. Harmony needs `harmonypy`."""

import argparse
import logging

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score, rand_score
from sklearn.model_selection import train_test_split

import oncoalign as oa
from benchmarks.common import SHARED, load_yardstick
from benchmarks.tables import markdown

yardstick = load_yardstick()
GENE_SETS = oa.io.read_gene_sets(SHARED / "data/annotation/reactome.gmt.gz")
DRIVERS = pd.read_csv(SHARED / "data/annotation/intogen_drivers.tsv", sep="\t")["symbol"]
ALIGNMENTS = {"oncoalign": None, "celligner": "celligner"}
PATHWAYS = {"pathway": None, "ctdpathsim": "ctdpathsim"}
FOREST = "gene_pair_forest"
METHODS = (*ALIGNMENTS, "euclidean", "uncorrected", "combat", "yu", "tsi", "tc", FOREST, *PATHWAYS, "harmony")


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


def run(mdata, method, label):
    """Return a copy that holds the method's similarity."""
    mdata = mdata.copy()
    if method in ALIGNMENTS:
        oa.tl.align(mdata, flavor=ALIGNMENTS[method])
        oa.tl.similarity(mdata)
    elif method in PATHWAYS:
        oa.tl.pathway_similarity(mdata, GENE_SETS, DRIVERS, flavor=PATHWAYS[method], key_added="similarity")
    elif method == "harmony":
        mdata.obsp["similarity"] = harmony(mdata).reindex(index=mdata.obs_names, columns=mdata.obs_names).to_numpy()
    else:
        if method == "euclidean":
            oa.tl.align(mdata, flavor="celligner")
        modality = "events" if method == "jaccard" else "rna"
        oa.tl.rival_similarity(mdata, method, label=label, modality=modality, key_added="similarity")
    return mdata


def compare(mdata, label, methods=METHODS):
    """Score each method with the yardstick. The forest gives all tumors of a label one score, so it has no vote."""
    tumors, models = (mdata.obs[mdata.obs["kind"] == kind] for kind in ("tumor", "cell_line"))
    labels, rows = (tumors[label], models[label]), {}
    for method in methods:
        result = run(mdata, method, label)
        oa.tl.classify(result, label)
        similarity = oa.get.similarity(result)
        if method == FOREST:
            voted, bias = similarity.dropna(axis=1, how="all").idxmax().map(tumors[label]), np.nan
        else:
            voted = yardstick.vote(similarity, tumors[label])
            bias = yardstick.purity_bias(similarity, tumors.assign(lineage=tumors[label]), models[label])
        agreements = (yardstick.agreement(called, *labels) for called in (result.obs[f"{label}_pred"], voted))
        rows[method] = [*np.concatenate(list(agreements)), yardstick.match_auc(similarity, *labels), bias]
    columns = ["agreement", "agreement_per_label", "vote_agreement", "vote_agreement_per_label"]
    return pd.DataFrame(rows, index=[*columns, "match_auc", "purity_bias"]).T.rename_axis("method")


def with_best_in_bold(table, lower_is_better=("purity_bias",)):
    rounded = table.astype(float).round(2)
    best = pd.Series({name: c.min() if name in lower_is_better else c.max() for name, c in rounded.items()})
    text = rounded.map("{:.2f}".format, na_action="ignore")
    return text.mask(rounded == best, text.map("**{}**".format))


def structure(mdata):
    """Score k-means and the forest on the tumors' rows of three similarities."""
    lineages = mdata.obs.loc[mdata.obs["kind"] == "tumor", "lineage"].dropna().astype(str)
    lineages = lineages[lineages.map(lineages.value_counts()) >= 10]
    rows = {}
    for method in ("oncoalign", "celligner", "uncorrected"):
        profiles = oa.get.similarity(run(mdata, method, "lineage")).loc[lineages.index].to_numpy()
        clusters = KMeans(lineages.nunique(), n_init=3, random_state=0).fit_predict(profiles)
        train, test, known, truth = train_test_split(profiles, lineages, stratify=lineages, random_state=0)
        called = RandomForestClassifier(random_state=0).fit(train, known).predict(test)
        rows[method] = {
            "rand_index": rand_score(lineages, clusters),
            "adjusted_rand_index": adjusted_rand_score(lineages, clusters),
            "accuracy": np.mean(called == truth),
            "balanced_accuracy": balanced_accuracy_score(truth, called),
        }
    return pd.DataFrame(rows).T.rename_axis("method")


def breast(pair):
    """Score breast subtypes against lines of all lineages, where a line of another lineage is a wrong match."""
    mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
    mdata.obs["class"] = mdata.obs["subtype"].astype(object).where(mdata.obs["lineage"] == "breast", "not breast")
    oa.tl.deconvolve_methylation(mdata)
    return compare(mdata, "class")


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
    return compare(mdata, "subtype", ["oncoalign", "celligner", "uncorrected", "jaccard"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", nargs="+", choices=yardstick.PAN_CANCER, default=yardstick.PAN_CANCER)
    panels = parser.parse_args().panels
    logging.getLogger("oncoalign").setLevel(logging.ERROR)
    tables = {}
    for lines in panels:
        pair = yardstick.pan_cancer(lines)
        mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
        tables[lines] = compare(mdata, "lineage")
        if lines == panels[0]:
            clustered = structure(mdata)
    markdown("Lineage: mean over panels", with_best_in_bold(sum(tables.values()) / len(tables)))
    by_panel = {f"{lines}: {c}": table[c] for lines, table in tables.items() for c in ("agreement", "vote_agreement")}
    markdown("Lineage: each panel", with_best_in_bold(pd.DataFrame(by_panel)))
    pair = yardstick.breast_multiomic()
    markdown("Breast subtypes", with_best_in_bold(breast(pair)))
    markdown("Binary events", with_best_in_bold(events(pair).drop(columns="purity_bias")))
    markdown(f"k-means and forest, {panels[0]}", with_best_in_bold(clustered))


if __name__ == "__main__":
    main()
