"""Print the tables of docs/accuracy/findings.md: the Celligner paper's findings on TCGA tumors and GDSC lines."""

import argparse
import logging

import anndata as ad
import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

import oncoalign as oa
from benchmarks.common import SHARED, load_yardstick
from benchmarks.tables import markdown

DATA = SHARED / "data"
FDR = 0.05
#: The correlation from which a component counts as tracking purity. The paper found 0.77.
TRACKS_PURITY = 0.5
# The groups below are model-labelled, from the names of the sets and the drugs' known targets.
IMMUNE = ["ALLOGRAFT_REJECTION", "INTERFERON_GAMMA_RESPONSE", "INFLAMMATORY_RESPONSE", "IL6_JAK_STAT3_SIGNALING"]
CELL_CYCLE = ["E2F_TARGETS", "G2M_CHECKPOINT"]
EGFR_DRUGS = [
    "Afatinib",
    "AST-1306",
    "AZD8931",
    "Cetuximab",
    "CI-1033",
    "Erlotinib",
    "Gefitinib",
    "Pelitinib",
    "PF-00299804",
]
TUBULIN_DRUGS = ["Vinblastine", "Vinorelbine"]


def verdict(seen, evidence):
    return f"{'**seen**' if seen else '**not seen**'}: {evidence}"


def enriched(table, names, sign):
    """Judge the best of the named Hallmark sets. A sign of 0 takes either end."""
    strength = table["nes"] * sign if sign else table["nes"].abs()
    best = strength[[f"HALLMARK_{name}" for name in names]].idxmax()
    place, row = int(strength.rank(ascending=False)[best]), table.loc[best]
    seen = strength[best] > 0 and row["q_value"] < FDR
    return verdict(seen, f"NES {row['nes']:.1f}, q = {row['q_value']:.1g}, place {place} of {len(table)}")


def shifted(table, features, sign):
    """Judge whether most of the features move significantly in the paper's direction."""
    rows = table.reindex(features).dropna()
    if rows.empty:
        return "not covered"
    n = ((rows["effect"] * sign > 0) & (rows["q_value"] < FDR)).sum()
    evidence = f"{n} of {len(rows)} significant" if len(rows) > 1 else f"q = {rows['q_value'].item():.1g}"
    return verdict(n > len(rows) / 2, f"effect {rows['effect'].mean():+.2f}, {evidence}")


def alignment_findings(mdata, gsea):
    scores, purity = np.asarray(mdata.obsm["X_cpca"]), mdata.obs["purity"].astype(float)
    r = pd.DataFrame(scores, purity.index).corrwith(purity).abs()
    components = [gsea(oa.get.gene_statistic(mdata, "cpc", i + 1)) for i in range(min(4, scores.shape[1]))]
    immune = np.argmax([table.loc[[f"HALLMARK_{name}" for name in IMMUNE], "nes"].abs().max() for table in components])
    correction = gsea(oa.get.gene_statistic(mdata, "correction"))
    return {
        "Immune pathways in a top cPC": f"{enriched(components[immune], IMMUNE, 0)} (cPC{immune + 1})",
        "A cPC tracks purity": verdict(r.max() >= TRACKS_PURITY, f"r = {r.max():.2f} (cPC{r.idxmax() + 1})"),
        "Immune genes are higher in tumors": enriched(correction, IMMUNE, -1),
        "Cell cycle genes are higher in lines": enriched(correction, CELL_CYCLE, 1),
    }


def cluster_findings(mdata, flag, gsea, drugs):
    options = {"covariates": "lineage", "kind": "cell_line"}
    genes = oa.get.differential(mdata, flag, **options)
    responses = oa.get.differential(mdata, flag, screen=drugs, id_key="depmap_id", **options)
    return {
        "Lines": str(mdata.obs.loc[mdata.obs["kind"] == "cell_line", flag].sum()),
        "EMT is up": enriched(gsea(genes["effect"]), ["EPITHELIAL_MESENCHYMAL_TRANSITION"], 1),
        "Resistant to EGFR inhibitors": shifted(responses, EGFR_DRUGS, 1),
        "Sensitive to tubulin polymerization inhibitors": shifted(responses, TUBULIN_DRUGS, -1),
    }


def dependency_findings(lines, flag, crispr):
    """Test the genes that the paper names, correcting their p-values among themselves."""
    table = oa.get.differential(lines, flag, covariates="lineage", screen=crispr, id_key="depmap_id")
    table = table.reindex(["SOX10", "ITGAV", "ITGB5", "EGFR"]).dropna()
    table["q_value"] = false_discovery_control(table["p_value"])
    return {
        "Lines with a CRISPR screen": str(int(table["n_samples"].max())),
        "Less dependent on SOX10": shifted(table, ["SOX10"], 1),
        "More dependent on ITGAV": shifted(table, ["ITGAV"], -1),
        "More dependent on ITGB5": shifted(table, ["ITGB5"], -1),
        "Less dependent on EGFR": shifted(table, ["EGFR"], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--permutations", type=int, default=100_000)
    n_permutations = parser.parse_args().permutations
    logging.getLogger("oncoalign").setLevel(logging.ERROR)
    hallmark = oa.io.read_gene_sets(DATA / "annotation/hallmark.gmt")
    drugs, crispr = (ad.read_h5ad(DATA / f"screens/{name}.h5ad") for name in ("gdsc1_ln_ic50", "crispr_gene_effect"))
    pair = load_yardstick().pan_cancer("gdsc")
    mdata = oa.pp.combine(tumor=pair.tumor, cell_line=pair.model)
    mdata.obs["published"] = (mdata.obs["celligner_undifferentiated"] == "True").astype("boolean")
    mdata.obs["published"] = mdata.obs["published"].mask(mdata.obs["celligner_undifferentiated"].isna())

    def gsea(statistic):
        return oa.get.gsea(statistic, hallmark, n_permutations=n_permutations)

    alignment, cluster = {}, {}
    for name, flavor in {"default": None, "celligner": "celligner"}.items():
        oa.tl.align(mdata, flavor=flavor)
        alignment[name] = alignment_findings(mdata, gsea)
        oa.tl.model_rich_clusters(mdata)
        mdata.obs["largest"] = (mdata.obs["model_rich"] == "0") & (mdata.obs["kind"] == "cell_line")
        cluster[name] = cluster_findings(mdata, "largest", gsea, drugs) | dependency_findings(mdata, "largest", crispr)
        cluster[name]["Lines"] += f", {(mdata.obs['largest'] & mdata.obs['published']).sum()} of them the paper's"

    # The paper's own calls cover screened lines that have no expression here.
    published = pd.read_csv(DATA / "annotation/celligner_published.tsv.gz", sep="\t", index_col=0, low_memory=False)
    lines = ad.AnnData(obs=published[["lineage", "undifferentiated_cluster"]].assign(depmap_id=published.index))
    cluster["the paper's calls"] = cluster_findings(mdata, "published", gsea, drugs)
    cluster["the paper's calls"] |= dependency_findings(lines, "undifferentiated_cluster", crispr)
    markdown("The alignment", pd.DataFrame(alignment).rename_axis("finding"))
    markdown("The undifferentiated lines", pd.DataFrame(cluster).rename_axis("finding"))


if __name__ == "__main__":
    main()
