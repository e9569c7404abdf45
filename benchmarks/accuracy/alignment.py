"""How well the alignment does on the real cohorts. Name the sections to run, or none for all."""

import logging
import sys
import warnings

import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.accuracy.questions import TUMORS as OTHER_TUMORS
from benchmarks.accuracy.questions import call_pairs, load
from benchmarks.common import load_yardstick
from benchmarks.tables import markdown

yardstick = load_yardstick()
PAIRS = {name: yardstick.pan_cancer(name) for name in yardstick.PAN_CANCER}
TUMORS = PAIRS["gdsc"].tumor["rna"]
LINES = {name: pair.model["rna"] for name, pair in PAIRS.items()}
CARCINOMAS = ["lung", "breast", "colorectal", "uterus", "bile_duct", "pancreas", "urinary_tract"]
ON_BOTH_SIDES = ["skin", "lung", "central_nervous_system", "breast", "colorectal", "lymphocyte", "uterus", "pancreas"]


def run(tumors, lines, method="default", label="lineage"):
    """Run a method. Without correction, the calls are the paper's vote."""
    mdata = oa.pp.combine(tumor=tumors, cell_line=lines)
    if method == "none":
        oa.tl.rival_similarity(mdata, "uncorrected", key_added="similarity")
    else:
        oa.tl.align(mdata, flavor=None if method == "default" else method)
        oa.tl.similarity(mdata)
    oa.tl.classify(mdata, label, flavor=None if method == "default" else "celligner")
    return mdata


def labels_of(mdata, label="lineage"):
    is_tumor = mdata.obs["kind"] == "tumor"
    return mdata.obs.loc[is_tumor, label], mdata.obs.loc[~is_tumor, label]


def agreement(mdata, label="lineage"):
    return yardstick.agreement(mdata.obs[f"{label}_pred"], *labels_of(mdata, label))


def scores(mdata):
    similarity, (tumor_labels, model_labels) = oa.get.similarity(mdata), labels_of(mdata)
    voted = yardstick.agreement(yardstick.vote(similarity, tumor_labels), tumor_labels, model_labels)
    return pd.Series([*agreement(mdata), *voted], index=["overall", "per lineage", "vote", "vote, per lineage"])


def table():
    """Score every pair of cohorts. Purity is known for the first set of tumors."""
    rows, bias = {}, {}
    for name, (tumors, lines) in call_pairs().items():
        n_scored = lines.obs["lineage"].isin(tumors.obs["lineage"]).sum()
        for method in ("none", "celligner", "default"):
            rows[method, f"{name} ({n_scored})"] = scores(mdata := run(tumors, lines, method))
            if name.removesuffix("_lines") in LINES:
                found = yardstick.purity_bias(oa.get.similarity(mdata), tumors.obs, lines.obs["lineage"])
                bias.setdefault(name, {})[method] = found
    figures = pd.DataFrame(rows).T.rename_axis(["method", "models (scored)"])
    markdown("The mean over pairs", figures.groupby("method", sort=False).mean())
    wide = figures["overall"].unstack("method", sort=False)
    markdown("Overall agreement", wide.assign(**{"default, by vote": figures.loc["default", "vote"]}))
    markdown("Purity bias", pd.DataFrame(bias).T.rename_axis("models"))


def of(adata, lineages):
    return adata[adata.obs["lineage"].isin(lineages)]


def mismatches(n_draws=5):
    """Yield a scenario's name, its tumors and its lines, once for each draw."""
    rng, gdsc = np.random.default_rng(1), LINES["gdsc"]
    for name, lines in LINES.items():
        yield f"carcinomas against all lines, {name}", of(TUMORS, CARCINOMAS), lines
    for lineage in ON_BOTH_SIDES:
        yield "all tumors against one lineage of lines", TUMORS, of(gdsc, [lineage])
    for draw in range(n_draws):
        yield "three lineages of tumors", of(TUMORS, rng.choice(ON_BOTH_SIDES, 3, replace=False)), gdsc
        yield "three lineages of lines", TUMORS, of(gdsc, rng.choice(ON_BOTH_SIDES, 3, replace=False))
        fifty = TUMORS.obs.sample(frac=1, random_state=draw).groupby("lineage", observed=True).head(50)
        yield "50 tumors a lineage", TUMORS[fifty.index], gdsc
        yield "1,500 random genes", TUMORS, gdsc[:, rng.choice(gdsc.n_vars, 1500, replace=False)]
        scored = of(gdsc, TUMORS.obs["lineage"].unique())
        for n in (20, 5):
            yield f"{n} lines", TUMORS, scored[rng.choice(scored.n_obs, n, replace=False)]


def harm():
    rows = [
        (name, *agreement(run(tumors, lines, "none")), *agreement(run(tumors, lines)))
        for name, tumors, lines in mismatches()
    ]
    columns = ["scenario", "none, overall", "none, per lineage", "default, overall", "default, per lineage"]
    markdown("Unlike sides", pd.DataFrame(rows, columns=columns).groupby("scenario", sort=False).mean())

    breast = yardstick.breast_multiomic()
    subtypes = {
        "melanoma on both sides": (of(TUMORS, ["skin"]), of(LINES["gdsc"], ["skin"])),
        "breast on both sides": (breast.tumor["rna"], of(breast.model["rna"], ["breast"])),
        "melanoma, among all tumors and lines": (TUMORS, LINES["gdsc"]),
        "breast tumors against all lines": (breast.tumor["rna"], breast.model["rna"]),
    }
    rows = {}
    for name, (tumors, lines) in subtypes.items():
        lineage = "skin" if "melanoma" in name else "breast"
        for method in ("none", "celligner", "default"):
            mdata = run(tumors, lines, method, "subtype")
            mdata = mdata[mdata.obs["lineage"] == lineage].copy()
            oa.tl.classify(mdata, "subtype", flavor=None if method == "default" else "celligner")
            auc = yardstick.match_auc(oa.get.similarity(mdata), *labels_of(mdata, "subtype"))
            rows[name, method] = (*agreement(mdata, "subtype"), auc)
    markdown("Subtypes", frame(rows, ["cohort", "method"], ["overall", "per subtype", "AUC"]))

    mdata = run(of(TUMORS, CARCINOMAS + ["skin"]), LINES["gdsc"])
    rows = {}
    for lineage in ("blood", "bone", "fibroblast", "skin", "colorectal"):
        own = mdata.obs.index[(mdata.obs["lineage"] == lineage) & (mdata.obs["kind"] != "tumor")]
        rows[lineage,] = len(own), mdata.obs.loc[own, "lineage_unmatched"].mean()
    columns = ["lines", "flagged as unmatched"]
    markdown("Lines with and without matching tumors", frame(rows, ["lineage"], columns).astype({"lines": int}))


def alone():
    """Rank all GDSC lines for one study of one cancer type."""
    studies = {f"TCGA {lineage}": of(TUMORS, [lineage]) for lineage in ON_BOTH_SIDES}
    rows, lines = {}, LINES["gdsc"]
    for name, tumors in (studies | {name: load(name) for name in OTHER_TUMORS}).items():
        is_own = lines.obs["lineage"] == tumors.obs["lineage"].iloc[0]
        runs = {method: run(tumors, lines, method) for method in ("none", "celligner", "default")}
        others = TUMORS[~TUMORS.obs_names.isin(tumors.obs_names)]
        runs["default, with TCGA"] = run([tumors, others], lines)
        for method, mdata in runs.items():
            ranked = oa.get.similarity(mdata).loc[tumors.obs_names].mean().sort_values(ascending=False)
            rows.setdefault(name, {})[method] = is_own[ranked.index[:10]].sum()
    table = pd.DataFrame(rows).T.rename_axis("tumors").astype(object)
    table.loc["mean"] = table.mean().map("{:.1f}".format)
    markdown("Lines of the own lineage among the best ten", table)


def frame(rows, index, columns):
    return pd.DataFrame(rows.values(), index=pd.MultiIndex.from_tuples(rows, names=index), columns=columns)


def clusters():
    mdata = run(TUMORS, LINES["gdsc"])
    oa.tl.model_rich_clusters(mdata)
    published = mdata.obs["celligner_undifferentiated"].dropna() == "True"
    summary = oa.get.model_rich_clusters(mdata, "lineage").drop(columns=["share_of_models", "share_of_tumors"])
    counts = published.groupby(mdata.obs["model_rich"], observed=True).agg(["size", "sum"])
    summary[["in the paper", f"of its {published.sum()} undifferentiated"]] = counts
    markdown("Model-rich clusters", summary)


def projection():
    rows, rng = {}, np.random.default_rng(0)
    for name, lines in LINES.items():
        tumor_labels, lineage = TUMORS.obs["lineage"], lines.obs["lineage"]
        splits = {
            "fifths": rng.permutation(lines.n_obs) % 5,
            "lineages": np.where(lineage.isin(tumor_labels), lineage.astype(str), "never"),
        }
        row = {"refitted": agreement(run(TUMORS, lines))[0]}
        for split, folds in splits.items():
            calls = {"": [], ", 30% of genes missing": []}
            for fold in sorted(set(folds) - {"never"}):
                reference = oa.tl.build_reference(run(TUMORS, lines[folds != fold]), labels="lineage")
                for genes, found in zip((slice(None), rng.random(lines.n_vars) > 0.3), calls.values(), strict=True):
                    found.append(oa.tl.project(lines[folds == fold, genes], reference, copy=True).obs["lineage_pred"])
            for suffix, found in calls.items():
                row[f"{split} held out{suffix}"] = yardstick.agreement(pd.concat(found), tumor_labels, lineage)[0]
        rows[name] = row
    markdown("Projection", pd.DataFrame(rows).rename_axis("overall agreement"))


def kinds():
    tumors, models = load("pdac_tumors"), load("pdac_models")
    sides = {kind: models[models.obs["kind"] == kind] for kind in models.obs["kind"].unique()}
    mdata = oa.pp.combine(tumor=[tumors, TUMORS], **sides)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    ranked = oa.get.rank_models(mdata, list(tumors.obs_names)).groupby("kind", observed=True)
    summary = ranked["similarity"].agg(["size", "mean", "max"])
    markdown("Three kinds of pancreatic model", summary.join(ranked["verdict"].value_counts().unstack()))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", FutureWarning)
    sections = {f.__name__: f for f in (table, harm, alone, clusters, projection, kinds)}
    for section in sys.argv[1:] or sections:
        sections[section]()
