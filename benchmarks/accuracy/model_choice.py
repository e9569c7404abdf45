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
        judged = best["verdict"].notna().all()
        row[f"{subtype}: good or fair"] = best["verdict"].isin(["good", "fair"]).sum() if judged else "–"
    return row


def verdicts(mdata):
    """List each lineage's nearest line, and how many of its good lines are annotated as that lineage."""
    gaps = oa.get.model_gaps(mdata)
    for lineage in gaps.index:
        ranking = oa.get.rank_models(mdata, {"lineage": lineage})
        own = ranking["lineage"] == lineage
        gaps.loc[lineage, ["own lines", "own and good"]] = own.sum(), (own & (ranking["verdict"] == "good")).sum()
    return gaps[["n_tumors", "own lines", "distance", "verdict", "n_good", "own and good"]].convert_dtypes()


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
    markdown("Nearest line of the small panels", pd.DataFrame(nearest).drop(columns="gdsc"))


if __name__ == "__main__":
    main()
