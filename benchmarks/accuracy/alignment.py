"""How well the alignment does on the real cohorts. Name the sections to run, or none for all."""

import logging
import sys
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import load_yardstick
from benchmarks.tables import markdown

yardstick = load_yardstick()
PAIRS = {name: yardstick.pan_cancer(name) for name in yardstick.PAN_CANCER}
TUMORS = PAIRS["gdsc"].tumor["rna"]
LINES = {name: pair.model["rna"] for name, pair in PAIRS.items()}
SEEDS = range(5)
CARCINOMAS = ["lung", "breast", "colorectal", "uterus", "bile_duct", "pancreas", "urinary_tract"]
ON_BOTH_SIDES = ["skin", "lung", "central_nervous_system", "breast", "colorectal", "lymphocyte", "uterus", "pancreas"]


def run(tumors, lines, method="default", label="lineage", seed=0):
    """Run a method. Without correction, the calls are the paper's vote."""
    mdata = oa.pp.combine(tumor=tumors, cell_line=lines)
    if method == "none":
        oa.tl.rival_similarity(mdata, "uncorrected", key_added="similarity")
    else:
        oa.tl.align(mdata, flavor=None if method == "default" else method, seed=seed)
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
    bias = yardstick.purity_bias(similarity, mdata.obs.loc[tumor_labels.index], model_labels)
    names = ["overall", "per lineage", "vote, overall", "vote, per lineage", "purity bias"]
    return pd.Series([*agreement(mdata), *voted, bias], index=names)


def resampled(mdata, rng, n=1000):
    """Give the overall and per-lineage agreement of `n` bootstrap draws of the scored lines."""
    tumor_labels, model_labels = labels_of(mdata)
    truth = model_labels[model_labels.isin(tumor_labels)].astype(str)
    right = (mdata.obs.loc[truth.index, "lineage_pred"].astype(str) == truth).to_numpy()
    members = pd.get_dummies(truth).loc[:, lambda table: table.sum() >= 3].to_numpy(dtype=float)
    counts = rng.multinomial(len(truth), np.full(len(truth), 1 / len(truth)), size=n)
    with np.errstate(invalid="ignore"):
        return np.column_stack(
            [counts @ right / len(truth), np.nanmean(counts * right @ members / (counts @ members), 1)]
        )


def table():
    rows = {}
    for method in ("none", "celligner", "default"):
        draws, figures = {}, {}
        for name, lines in LINES.items():
            runs = [run(TUMORS, lines, method, seed=seed) for seed in (SEEDS if method != "none" else [0])]
            figures[name] = pd.DataFrame(map(scores, runs)).mean()
            draws[name] = np.vstack([resampled(mdata, np.random.default_rng(len(lines))) for mdata in runs])
        figures["mean"], draws["mean"] = sum(figures.values()) / len(figures), sum(draws.values()) / len(draws)
        for name, row in figures.items():
            low, high = np.quantile(draws[name], [0.025, 0.975], axis=0)
            row = row.astype(object)
            for i, column in enumerate(["overall", "per lineage"]):
                row[column] = f"{row[column]:.2f} ({low[i]:.2f}–{high[i]:.2f})"
            rows[method, name] = row
    markdown("Agreement and purity bias", pd.DataFrame(rows).T.rename_axis(["method", "lines"]))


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

    rows = {}
    for lineage in ON_BOTH_SIDES[:6]:
        for method in ("none", "celligner", "default"):
            mdata = run(of(TUMORS, [lineage]), LINES["gdsc"], method)
            similarity = oa.get.similarity(mdata)
            best = mdata.obs.loc[similarity.mean().nlargest(10).index, "lineage"]
            rows[lineage, method] = yardstick.match_auc(similarity, *labels_of(mdata)), (best == lineage).sum()
    one = frame(rows, ["lineage", "method"], ["AUC", "own lineage in the best 10"])
    markdown("One lineage of tumors against all GDSC lines", one.groupby("method", sort=False).mean())

    mdata = run(of(TUMORS, CARCINOMAS + ["skin"]), LINES["gdsc"])
    points = pd.DataFrame(mdata.obsm["X_aligned"], index=mdata.obs_names)
    rows = {}
    for lineage in ("blood", "bone", "fibroblast", "skin", "colorectal"):
        own = mdata.obs.index[(mdata.obs["lineage"] == lineage) & (mdata.obs["kind"] != "tumor")]
        around = [(points - points.loc[line]).pow(2).sum(axis=1).nsmallest(21).index[1:] for line in own]
        tumors = np.mean([(mdata.obs.loc[names, "kind"] == "tumor").mean() for names in around])
        rows[lineage,] = len(own), mdata.obs.loc[own, "lineage_unmatched"].mean(), tumors
    columns = ["lines", "flagged as unmatched", "tumors among 20 neighbours"]
    markdown("Lines with and without matching tumors", frame(rows, ["lineage"], columns).astype({"lines": int}))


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
        whole = run(TUMORS, lines)
        reference = oa.tl.build_reference(whole, labels="lineage")
        again = oa.tl.project(lines, reference, copy=True)
        loss = (oa.get.projected_similarity(again, kind="tumor").T - oa.get.similarity(whole)).abs().mean(axis=None)
        row = {"refitted": agreement(whole)[0]}
        for split, folds in splits.items():
            calls = {"": [], ", 30% of genes missing": []}
            for fold in sorted(set(folds) - {"never"}):
                reference = oa.tl.build_reference(run(TUMORS, lines[folds != fold]), labels="lineage")
                for genes, found in zip((slice(None), rng.random(lines.n_vars) > 0.3), calls.values(), strict=True):
                    found.append(oa.tl.project(lines[folds == fold, genes], reference, copy=True).obs["lineage_pred"])
            for suffix, found in calls.items():
                row[f"{split} held out{suffix}"] = yardstick.agreement(pd.concat(found), tumor_labels, lineage)[0]
        rows[name] = row | {"mean error of a similarity": f"{loss:.3f}"}
    markdown("Projection", pd.DataFrame(rows).rename_axis("overall agreement"))


def kinds():
    folder = yardstick.DATA / "expression"
    tumors, models = (oa.io.read_matrix(folder / f"pdac_{side}.h5ad") for side in ("tumors", "models"))
    sides = {kind: models[models.obs["kind"] == kind] for kind in models.obs["kind"].unique()}
    mdata = oa.pp.combine(tumor=tumors, **sides)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    calls = oa.get.calls(mdata, "lineage").assign(similarity=oa.get.similarity(mdata).mean())
    summary = calls.groupby("kind")["similarity"].agg(["size", "mean", "max"])
    markdown("Three kinds of pancreatic model", summary)


def ablation():
    """Switch off one part of the default at a time."""
    parts = {
        "the default": {},
        "no regression on contamination": {"alignment.contamination.RIDGE": 1e12},
        "no shrunk directions": {"alignment.correction.N_SHRUNK": 1},
        "no gene weights": {"alignment.correction.SPREAD_DISCOUNT": 0, "alignment.correction.EXCESS_DISCOUNT": 0},
        "no anchors": {"alignment.anchors._mean_of": lambda rows, picks: np.zeros_like(rows[0])},
    }
    rows, few = {}, ["skin", "breast", "colorectal"]
    for name, changes in parts.items():
        with ExitStack() as stack:
            for target, value in changes.items():
                stack.enter_context(mock.patch(f"oncoalign._core.{target}", value))
            figures = pd.DataFrame(scores(run(TUMORS, lines)) for lines in LINES.values()).mean()
            narrow = agreement(run(TUMORS, of(LINES["gdsc"], few)))[0]
        rows[name,] = *figures[["overall", "per lineage", "purity bias"]], narrow
    columns = ["overall", "per lineage", "purity bias", "overall, three lineages of lines"]
    markdown("Ablation", frame(rows, ["method"], columns))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sections = {f.__name__: f for f in (table, harm, clusters, projection, kinds, ablation)}
    for section in sys.argv[1:] or sections:
        sections[section]()
