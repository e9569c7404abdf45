"""Print the figures of docs/accuracy/choose.md: rankings, verdicts and panels on the real cohorts."""

import logging

import pandas as pd

import oncoalign as oa
from benchmarks.common import load_yardstick
from benchmarks.tables import markdown


def aligned(tumors, models, flavor=None):
    mdata = oa.pp.combine(tumor=tumors, cell_line=models)
    oa.tl.align(mdata, flavor=flavor)
    oa.tl.similarity(mdata, flavor=flavor)
    return mdata


def breast_subtypes(mdata, key):
    """Count the right breast lines among the best ten of all lines."""
    row = {}
    for subtype, wanted in (("basal", ["basal"]), ("luminal", ["luminal", "HER2"])):
        best = oa.get.rank_models(mdata, {"subtype": subtype}, key=key).head(10)
        row[f"{subtype}: right"] = ((best["lineage"] == "breast") & best["subtype"].isin(wanted)).sum()
        row[f"{subtype}: good"] = (best["verdict"] == "good").sum()
    return row


def verdicts(mdata):
    """List each lineage's nearest line, and how many of its good lines are annotated as that lineage."""
    gaps = oa.get.model_gaps(mdata)
    for lineage in gaps.index:
        ranking = oa.get.rank_models(mdata, {"lineage": lineage})
        own = ranking["lineage"] == lineage
        gaps.loc[lineage, ["own lines", "own and good"]] = own.sum(), (own & (ranking["verdict"] == "good")).sum()
    return gaps[["n_tumors", "own lines", "distance", "verdict", "n_good", "own and good"]].convert_dtypes()


def withheld(tumors, models):
    """Remove one lineage's lines at a time and align again: its tumors should lose their good models."""
    counts = models.obs["lineage"].value_counts()
    rows = {}
    for lineage in sorted(set(tumors.obs["lineage"]) & set(counts.index[counts >= 10])):
        mdata = aligned(tumors, models[models.obs["lineage"] != lineage])
        rows[lineage] = oa.get.model_gaps(mdata).loc[lineage, ["model", "distance", "verdict", "n_good"]]
    return pd.DataFrame(rows).T.rename_axis("lineage")


def alone(tumors, models):
    """Align one lineage's tumors at a time with all lines."""
    rows = {}
    for lineage in ("kidney_chromophobe", "adrenal", "skin", "colorectal", "breast"):
        gaps = oa.get.model_gaps(aligned(tumors[tumors.obs["lineage"] == lineage], models))
        rows[lineage] = gaps.loc[lineage, ["model", "distance", "verdict", "n_good"]]
    return pd.DataFrame(rows).T.rename_axis("lineage")


def coverage(mdata):
    """Give the length of each lineage's panel, and the share of tumors that its first line and all its lines cover."""
    rows = {}
    for lineage in oa.get.model_gaps(mdata).sort_index().index:
        covered = oa.get.panel(mdata, {"lineage": lineage}).models["coverage"].tolist()
        rows[lineage] = {"lines": len(covered), "first line": min(covered, default=0), "all": max(covered, default=0)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("lineage")


def main():
    logging.getLogger("oncoalign").setLevel(logging.ERROR)
    yardstick = load_yardstick()
    pair = yardstick.breast_multiomic()
    default, published = (aligned(pair.tumor["rna"], pair.model["rna"], flavor) for flavor in (None, "celligner"))
    oa.tl.rival_similarity(default, "uncorrected", key_added="uncorrected")
    rows = {
        "default": breast_subtypes(default, "similarity"),
        "celligner": breast_subtypes(published, "similarity"),
        "uncorrected": breast_subtypes(default, "uncorrected"),
    }
    markdown("Breast subtypes, of the best ten lines", pd.DataFrame(rows).T.rename_axis("similarity"))
    nearest = {}
    for lines in yardstick.PAN_CANCER:
        pair = yardstick.pan_cancer(lines)
        tumors, models = pair.tumor["rna"], pair.model["rna"]
        mdata = aligned(tumors, models)
        gaps = oa.get.model_gaps(mdata).sort_index()
        nearest[lines] = gaps["distance"].map("{:.2f} ".format) + gaps["verdict"].astype(str)
        if lines == "gdsc":
            markdown("Verdicts, gdsc", verdicts(mdata))
            markdown("Coverage, gdsc", coverage(mdata))
            markdown("Without the lineage's own lines, gdsc", withheld(tumors, models))
            markdown("With no other tumors, gdsc", alone(tumors, models))
    markdown("Nearest line of the small panels", pd.DataFrame(nearest).drop(columns="gdsc"))


if __name__ == "__main__":
    main()
