"""Choose the constants of the default again with whole cohorts left out. Name the sections to run, or none for all."""

import itertools
import logging
import sys
from unittest import mock

import anndata as ad
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import oncoalign as oa
from benchmarks.accuracy.questions import QUERIES, call_pairs, cohort_of, further_trials, load, trials
from benchmarks.tables import markdown
from oncoalign._core.alignment import classifier
from oncoalign._utils.verdict_limits import FAIR, GOOD, LEAST_SIMILARITY, MODEL_ERROR, SHARE


def questions():
    """Yield each question about a lineage, with the models' mean similarities and the tumors' own."""
    for source, listed in {"first set": trials.verdict_trials(), "second set": further_trials()}.items():
        for trial in listed:
            mdata = trials.fit(trial.tumors, trial.models, trial.background)
            oa.tl.rival_similarity(mdata, "uncorrected")
            plain, points = oa.get.similarity(mdata, "uncorrected"), mdata["rna"].obsm["X_aligned"]
            for lineage in trial.found + trial.absent:
                names = trials.only(trial.tumors, lineage).obs_names
                ranked = oa.get.rank_models(mdata, list(names), n_boot=1).loc[trial.models.obs_names]
                yield {
                    "source": source,
                    "setting": trial.setting,
                    "cohorts": {cohort_of(trial.tumors), cohort_of(trial.models)},
                    "has_one": lineage in trial.found,
                    "own": (trial.models.obs["lineage"] == lineage).to_numpy(),
                    "stray": ~trials.may_model(trial.models, lineage).to_numpy(),
                    "default": ranked["similarity"].where(ranked["verdict"].notna()).to_numpy(),
                    "alike": np.square(points[mdata["rna"].obs_names.isin(names)].mean(axis=0)).sum(),
                    "uncorrected": plain.loc[names, trial.models.obs_names].mean().to_numpy(),
                }


def answers(asked, method, share, least):
    """Say for each question whether an own model is good, and how many are good, fair, and good though unrelated."""
    rows = []
    for question in asked:
        ratio = question[method] / max(share * question["alike"], least)
        good = ratio >= 1 / GOOD
        rows.append(
            ((good & question["own"]).any(), good.sum(), (ratio >= 1 / FAIR).sum(), (good & question["stray"]).sum())
        )
    return pd.DataFrame(rows, columns=["found", "good", "fair", "stray"]).assign(has_one=[q["has_one"] for q in asked])


def figures(table):
    has, lacks = table[table["has_one"]], table[~table["has_one"]]
    return {
        "questions": f"{len(has)} + {len(lacks)}",
        "found": has["found"].mean(),
        "stray good": has["stray"].sum() / max(has["good"].sum(), 1),
        "false good": (lacks["good"] > 0).mean(),
        "false fair": (lacks["fair"] > 0).mean(),
    }


def verdicts():
    """Answer each question with limits that were chosen without its tumors' cohort and without its models'."""
    asked, rows = list(questions()), {}
    grids = {
        "default": itertools.product(np.arange(0.5, 1, 0.05), np.arange(0.26, 0.46, 0.02)),
        "uncorrected": itertools.product([0], np.arange(0.3, 1, 0.02)),
    }
    tables = {"default, as shipped": answers(asked, "default", SHARE, LEAST_SIMILARITY)}
    for method, grid in ((method, list(grid)) for method, grid in grids.items()):
        candidates, chosen = [answers(asked, method, *limits) for limits in grid], []
        for number, question in enumerate(asked):
            others = np.array([not question["cohorts"] & other["cohorts"] for other in asked])
            losses = [1 - (f := figures(table[others]))["found"] + f["false good"] for table in candidates]
            ties = np.flatnonzero(np.isclose(losses, np.min(losses)))
            chosen.append(candidates[ties[len(ties) // 2]].iloc[[number]])
        tables[f"{method}, cohorts left out"] = pd.concat(chosen)
        best = np.argmin([1 - (f := figures(table))["found"] + f["false good"] for table in candidates])
        print(f"Best limits on all questions, {method}:", np.round(grid[best], 2))
    sources = pd.Series([question["source"] for question in asked])
    for (name, table), source in itertools.product(tables.items(), sources.unique()):
        rows[source, name] = figures(table[sources == source])
    markdown("Verdicts", pd.DataFrame(rows).T.sort_index().rename_axis(["set", "limits"]))
    shipped, settings = tables["default, as shipped"], [question["setting"] for question in asked]
    markdown(
        "By setting", pd.DataFrame({name: figures(t) for name, t in shipped.groupby(settings)}).T.rename_axis("setting")
    )


def evidence(scores, tumor_labels, truth):
    classes, names = pd.factorize(tumor_labels.astype(str), sort=True)
    best, _, signs = classifier.evidence(scores, classes)
    return pd.DataFrame(signs).assign(right=names[best] == truth.astype(str).to_numpy())


def calibration_error(confidence, right):
    return np.abs(np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)).sum() / len(right)


def confidence():
    """Fit the log-odds that a call is right. A sample of a lineage that no tumor has counts as wrong."""
    tcga, gdsc, parts = load("tcga_tumors"), load("gdsc_lines"), {}
    lone = {f"{name} alone": (load(name), gdsc) for name in ("cptac_colon_tumors", "breast_tumors_rna")}
    for name, (tumors, models) in (call_pairs() | lone).items():
        scores = oa.get.similarity(trials.fit(tumors, models)).T.to_numpy()
        parts[name, cohort_of(models)] = evidence(scores, tumors.obs["lineage"], models.obs["lineage"])
    reference = oa.tl.build_reference(trials.fit(tcga, gdsc), labels="lineage")
    for name in QUERIES:
        query = oa.tl.project(ad.AnnData(load(name).to_df()), reference, copy=True)
        scores = oa.get.projected_similarity(query, kind="tumor").to_numpy()
        parts[f"{name}, projected", name] = evidence(scores, tcga.obs["lineage"], load(name).obs["lineage"])

    def fit(tables):
        table = pd.concat(tables)
        return LogisticRegression(C=1e6, max_iter=10_000).fit(table.drop(columns="right"), table["right"])

    model = fit(list(parts.values()))
    print("LOG_ODDS =", np.r_[model.intercept_, model.coef_[0]].round(1).tolist(), "\n")
    rows = {}
    for (name, cohort), table in parts.items():
        right, without = table["right"].to_numpy(), fit([t for (_, other), t in parts.items() if other != cohort])
        left_out = without.predict_proba(table.drop(columns="right"))[:, 1]
        base_rate = np.mean([t["right"].mean() for (_, other), t in parts.items() if other != cohort])
        rows[name] = {
            "right": right.mean(),
            "right in the surest third": right[np.argsort(-left_out)[: len(right) // 3]].mean(),
            "calibration error": calibration_error(left_out, right),
            "error of a constant": abs(base_rate - right.mean()),
        }
    markdown("Confidence, each cohort left out", pd.DataFrame(rows).T.rename_axis("cohort"))


def by_depmap_id(data):
    ids = data.obs.get("depmap_id", data.obs_names.to_series()).astype(object)
    kept = (ids.notna() & ~ids.duplicated(keep=False)).to_numpy()
    return ad.AnnData(data[kept].to_df().set_axis(ids[kept].to_numpy()))


def intervals():
    """Ask how often an interval holds the rank that the same line gets from another laboratory."""
    tcga, first, rows = load("tcga_tumors"), by_depmap_id(load("gdsc_lines")), {}
    for name in ("ccle_panel_lines", "ccle_array_top500_lines", "marcotte_breast_lines", "nci60_lines"):
        second = by_depmap_id(load(name))
        lines, genes = first.obs_names.intersection(second.obs_names), first.var_names.intersection(second.var_names)
        fits = [trials.fit(tcga, panel[lines, genes]) for panel in (first, second)]
        for error in (0, 0.15, MODEL_ERROR, 0.35):
            held, widths = [], []
            for lineage in ("skin", "breast", "colorectal", "lung", "lymphocyte", "pancreas"):
                with mock.patch("oncoalign._data.trust.MODEL_ERROR", error):
                    best, other = (oa.get.rank_models(mdata, {"lineage": lineage}) for mdata in fits)
                best = best.head(20)
                held += list(other["rank"][best.index].between(best["rank_low"], best["rank_high"]))
                widths += list(best["rank_high"] - best["rank_low"] + 1)
            rows.setdefault(f"{name} ({len(lines)})", {})[f"error {error}"] = (
                f"{np.mean(held):.2f} ({np.median(widths):.0f})"
            )
    markdown("Share held (median width), against GDSC", pd.DataFrame(rows).T.rename_axis("lines"))


#: Each constant of the fit, with the other values that are tried.
ALTERNATIVES = {
    "studies.N_GENES": (1000, 4000),
    "studies.N_NEIGHBORS": (10, 40),
    "space.HIGHER_IN_TUMORS": (1, 16),
    "space.LOCAL_SHRINKAGE": (0, 2),
    "space.PAIR_SHRINKAGE": (0, 4),
    "breadth.BREADTH_POWER": (1, 5),
    "contamination.SHARPNESS": (5, 20),
}


def calls():
    """Score each panel with the setting that is best on the other panels."""
    scores = {}
    for target, value in [("space.UNSEEN", None), *((t, v) for t, values in ALTERNATIVES.items() for v in values)]:
        patch = mock.patch(f"oncoalign._core.alignment.{target}", value)
        with mock.patch.dict({}) if value is None else patch:
            for name, (tumors, models) in call_pairs().items():
                mdata = trials.fit(tumors, models)
                oa.tl.classify(mdata, "lineage")
                found = trials.ys.agreement(mdata.obs["lineage_pred"], tumors.obs["lineage"], models.obs["lineage"])
                scores["as shipped" if value is None else f"{target} = {value}", name, cohort_of(models)] = found
    table = pd.DataFrame(scores, index=["overall", "per lineage"]).T.rename_axis(["setting", "pair", "cohort"])
    summary, left_out = table.groupby("setting", sort=False).mean(), []
    for cohort in table.index.unique("cohort"):
        best = table.drop(cohort, level="cohort").groupby("setting").mean().mean(axis=1).idxmax()
        left_out.append(table.xs((best, cohort), level=("setting", "cohort")))
    summary.loc["chosen without the panel"] = pd.concat(left_out).mean()
    markdown("Calls", summary)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sections = {f.__name__: f for f in (verdicts, confidence, intervals, calls)}
    for section in sys.argv[1:] or sections:
        sections[section]()
