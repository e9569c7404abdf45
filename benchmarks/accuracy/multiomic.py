"""Score the multi-omic similarity on the real cohorts, and print the tables of the docs."""

import logging
import warnings
from unittest.mock import patch

import anndata as ad
import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import SHARED, load_yardstick
from oncoalign._core.multiomic import fusion

logging.getLogger("oncoalign").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "var_names are not unique")
yardstick = load_yardstick()
KEY = "pathway_similarity"
GENE_SETS = oa.io.read_gene_sets(SHARED / "data/annotation/reactome.gmt.gz")
DRIVERS = pd.read_csv(SHARED / "data/annotation/intogen_drivers.tsv", sep="\t")["symbol"]
#: The genes whose amplification or mutation is looked for, and the value above which a sample has it.
EVENTS = {
    "cna": (["ERBB2", "CCND1", "MYC", "FGFR1", "EGFR", "MDM2", "CDK4", "CCNE1", "MITF"], 0.8),
    "mut": (["KRAS", "BRAF", "PIK3CA", "EGFR", "NRAS", "TP53", "CTNNB1", "PTEN"], 0.5),
}


def show(name, *figures):
    print(f"| {name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |", flush=True)


def load(name):
    return ad.read_h5ad(next((SHARED / "data").glob(f"*/{name}.h5ad")))


def cohorts():
    """Return breast tumors, and tumors of many lineages with copy number and with mutations, each beside lines."""
    pair = yardstick.breast_multiomic()
    found = {"breast": oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)}
    oa.tl.deconvolve_methylation(found["breast"])
    others = {"cna": ("tcga_copy_number", "lines_cna"), "mut": ("tcga_mutations", "ccle_hotspot_mutations")}
    for modality, names in others.items():
        sides = []
        for rna, other in zip((load("tcga_tumors"), pair.model["rna"]), map(load, names), strict=True):
            both = rna.obs_names.intersection(other.obs_names)
            sides.append({"rna": rna[both].copy(), modality: other[both].to_df()})
        found[modality] = oa.pp.combine(tumor=sides[0], cell_line=sides[1])
    for mdata in found.values():
        oa.tl.align(mdata)
        oa.tl.similarity(mdata)
    return found


def scores(mdata, **options):
    oa.tl.pathway_similarity(mdata, GENE_SETS, DRIVERS, **options)
    return oa.get.similarity(mdata, KEY)


def spearman(mdata):
    ranks = mdata["rna"].to_df().rank(axis=1)
    is_tumor = (mdata["rna"].obs["kind"] == "tumor").to_numpy()
    return pd.DataFrame(np.corrcoef(ranks), ranks.index, ranks.index).loc[is_tumor, ~is_tumor]


def aucs(mdata, block, labels):
    """Judge the samples that have expression, which every method scores."""
    obs = mdata.obs.loc[mdata["rna"].obs_names]
    is_tumor = obs["kind"] == "tumor"
    return [yardstick.match_auc(block, obs.loc[is_tumor, label], obs.loc[~is_tumor, label]) for label in labels]


def shared_events(mdata, block):
    """Return the mean AUC with which tumors with an event rank, among their lineage's lines, those that share it."""
    modality = "mut" if "mut" in mdata.mod else "cna"
    genes, limit = EVENTS[modality]
    table, found = mdata[modality].to_df().reindex(mdata["rna"].obs_names).filter(genes), []
    for _, of_lineage in table.groupby(mdata.obs["lineage"], observed=True):
        for _, values in of_lineage.items():
            has = values.dropna() > limit
            tumors, models = has[has & has.index.isin(block.index)], has[has.index.isin(block.columns)]
            if len(tumors) >= 5 and 2 <= models.sum() <= len(models) - 2:
                found.append(yardstick.match_auc(block, tumors, models))
    return np.mean(found)


def accuracy(data):
    def judge(name, method):
        blocks = {cohort: method(mdata) for cohort, mdata in data.items()}
        labels = {cohort: ["lineage", "subtype"] if cohort == "breast" else ["lineage"] for cohort in data}
        figures = [auc for cohort in data for auc in aucs(data[cohort], blocks[cohort], labels[cohort])]
        obs, block = data["breast"].obs, blocks["breast"]
        bias = yardstick.purity_bias(block, obs.loc[block.index], obs.loc[block.columns, "lineage"])
        show(name, *figures, *(shared_events(data[cohort], blocks[cohort]) for cohort in data), bias)

    print("| Score | Breast lineage | subtype | With copy number | With mutations | Events: the three | Purity bias |")
    judge("Plain Spearman on expression", spearman)
    judge("Alignment of expression", oa.get.similarity)
    judge("Default", scores)
    judge("Default, on expression alone", lambda mdata: scores(mdata, modalities="rna"))
    with patch.object(fusion, "gene_evidence", lambda *_: 1):
        judge("No evidence by gene", scores)
    for gain in (1, 3):
        with patch.object(fusion, "GAIN", gain):
            judge(f"Gain of {gain}", scores)
    judge("Equal weights", lambda mdata: scores(mdata, modality_weights=dict.fromkeys(mdata.mod, 1)))


def published(mdata):
    mdata = oa.tl.deconvolve_methylation(mdata, flavor="ctdpathsim", copy=True)
    as_coded = {"correction": "bonferroni", "background": len(GENE_SETS)}
    for name, options in {"Published": {}, "Published, with its program's test": as_coded}.items():
        block = scores(mdata, flavor="ctdpathsim", **options)
        show(f"{name} ({block.notna().mean(axis=None):.0%} scored)", *aucs(mdata, block, ["lineage", "subtype"]))


def verdicts(data):
    """Count the good verdicts, for each lineage of tumors, that go to lines of that lineage and to others."""

    def count(mdata, lineages):
        oa.tl.align(mdata)
        oa.tl.similarity(mdata)
        mdata.obs["unknown"] = np.nan
        scores(mdata, purity="unknown")  # shuffling outdates the deconvolution
        counts = np.zeros((2, 2), dtype=int)
        for row, key in zip(counts, ("similarity", KEY), strict=True):
            for lineage in lineages:
                good = oa.get.rank_models(mdata, {"lineage": lineage}, key=key).query("verdict == 'good'")
                row += [(good["lineage"] == lineage).sum(), (good["lineage"] != lineage).sum()]
        return counts.ravel()

    print("\n| Cohort | Case | Good by expression: own lineage, other | Good by the default: own lineage, other |")
    rng = np.random.default_rng(0)
    for name, mdata in data.items():
        obs, is_tumor = mdata.obs, mdata.obs["kind"] == "tumor"
        sizes = obs.loc[is_tumor, "lineage"].value_counts()
        lineages = list(sizes.index[sizes >= 30])
        cases = {"as it is": count(mdata.copy(), lineages)}
        cases["no match"] = sum(count(mdata[is_tumor | (obs["lineage"] != one)].copy(), [one]) for one in lineages)
        cases["one lineage"] = sum(count(mdata[~is_tumor | (obs["lineage"] == one)].copy(), [one]) for one in lineages)
        for case, spoiled in {"others shuffled": set(mdata.mod) - {"rna"}, "expression of noise": {"rna"}}.items():
            noisy = mdata.copy()
            for adata in (noisy[modality] for modality in sorted(spoiled)):
                rows = (adata.obs["kind"] != "tumor").to_numpy()
                adata.X[rows] = (rng.permuted if "rna" in spoiled else rng.permutation)(adata.X[rows], axis=0)
            cases[case] = count(noisy, lineages)
        for case, counts in cases.items():
            print(f"| {name} | {case} | " + " | ".join(map(str, counts)) + " |", flush=True)


if __name__ == "__main__":
    data = cohorts()
    accuracy(data)
    published(data["breast"])
    verdicts(data)
