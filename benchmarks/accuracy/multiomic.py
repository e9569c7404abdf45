"""Score the multi-omic similarity on the real cohorts, and print the tables of the docs."""

import logging
import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import SHARED, load_yardstick
from oncoalign._core.multiomic import fusion, purified

logging.getLogger("oncoalign").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "var_names are not unique")
yardstick = load_yardstick()
GENE_SETS = oa.io.read_gene_sets(SHARED / "data/annotation/reactome.gmt.gz")
DRIVERS = pd.read_csv(SHARED / "data/annotation/intogen_drivers.tsv", sep="\t")["symbol"]


def show(name, *figures):
    print(f"| {name} | " + " | ".join(f"{figure:.3f}" for figure in figures) + " |", flush=True)


def scores(mdata, **options):
    oa.tl.pathway_similarity(mdata, GENE_SETS, DRIVERS, **options)
    return oa.get.similarity(mdata, "pathway_similarity")


def spearman(mdata, modality):
    adata = mdata[modality]
    tumors, models = (adata[(adata.obs["kind"] == "tumor") == side].to_df().dropna(axis=1) for side in (True, False))
    genes = tumors.columns.intersection(models.columns)
    ranks = pd.concat([tumors[genes], models[genes]]).rank(axis=1)
    return pd.DataFrame(np.corrcoef(ranks), ranks.index, ranks.index).loc[tumors.index, models.index]


def breast():
    print("\n| Score | Lineage AUC | Subtype AUC | Purity bias |")
    pair = yardstick.breast_multiomic()
    mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
    tumors, models = (mdata.obs[mdata.obs["kind"] == kind] for kind in ("tumor", "cell_line"))

    def judge(name, block):
        aucs = (yardstick.match_auc(block, tumors[label], models[label]) for label in ("lineage", "subtype"))
        show(name, *aucs, yardstick.purity_bias(block, tumors, models["lineage"]))

    judge("Plain Spearman on expression", spearman(mdata, "rna"))
    judge("Default, with no deconvolution", scores(mdata))
    oa.tl.deconvolve_methylation(mdata)
    judge("Default", scores(mdata))
    for modality in ("rna", "meth", "cna"):
        judge(f"Only {modality}", scores(mdata, modalities=[modality]))
    for name, change in {
        "No discount of the tumors' mean": patch.object(purified, "SHARED_DISCOUNT", 0),
        "Dilution not undone": patch.object(fusion, "UNDILUTION", 0),
        "No weights by reliability": patch.object(fusion, "LEAST_RELIABILITY", 1),
    }.items():
        with change:
            judge(name, scores(mdata))
    oa.tl.deconvolve_methylation(mdata, flavor="ctdpathsim")
    for name, options in {
        "Published": {},
        "Published, with its program's test": {"correction": "bonferroni", "background": len(GENE_SETS)},
    }.items():
        block = scores(mdata, flavor="ctdpathsim", **options)
        judge(f"{name} ({block.notna().mean(axis=None):.0%} of pairs scored)", block)


def pan_cancer():
    print("\n| Lines | Plain Spearman | Default |")
    for lines in yardstick.PAN_CANCER:
        pair = yardstick.pan_cancer(lines)
        mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
        labels = (pair.tumor["rna"].obs["lineage"], pair.model["rna"].obs["lineage"])
        show(lines, *(yardstick.match_auc(block, *labels) for block in (spearman(mdata, "rna"), scores(mdata))))


if __name__ == "__main__":
    breast()
    pan_cancer()
