"""How well the confidence is calibrated, and the logistic fit behind `classifier.LOG_ODDS`."""

import logging

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import oncoalign as oa
from benchmarks.accuracy.alignment import LINES, SEEDS, TUMORS, run
from benchmarks.tables import markdown
from oncoalign._core.alignment.classifier import evidence

SIGNS = ["score", "vote", "spread"]


def calls(name, seed):
    """Give each line's evidence, confidence, and whether its call is right. A line of an absent lineage is wrong."""
    mdata = run(TUMORS, LINES[name], seed=seed)
    table = oa.get.calls(mdata, "lineage")
    classes = pd.factorize(TUMORS.obs["lineage"], sort=True)[0]
    table[SIGNS] = evidence(oa.get.similarity(mdata).T.to_numpy(), classes, 25, mdata.uns["similarity"]["noise"])[1]
    return table.assign(right=table["call"] == table["annotation"], lines=name, seed=seed)


def fit(table):
    """Fit with each panel weighted by the square root of its size, so that the largest does not decide alone."""
    weights = table.groupby("lines")["right"].transform("size") ** -0.5
    return LogisticRegression(C=1e6, max_iter=10_000).fit(table[SIGNS], table["right"], weights / weights.mean())


def figures(table, confidence):
    gaps = (confidence - table["right"]).groupby(np.minimum(confidence * 10, 9).astype(int)).sum()
    return gaps.abs().sum() / len(table), table.loc[confidence.nlargest(len(table) // 3).index, "right"].mean()


def by_chance(confidence, rng):
    """Give the calibration error of calls that are right exactly as often as their confidence says."""
    draws = (pd.DataFrame({"right": rng.random(len(confidence)) < confidence}) for _ in range(100))
    return np.mean([figures(draw, confidence)[0] for draw in draws])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    everything = pd.concat([calls(name, seed) for name in LINES for seed in SEEDS], ignore_index=True)
    model = fit(everything)
    print("LOG_ODDS =", np.r_[model.intercept_, model.coef_[0]].round(2).tolist())
    rows = []
    for (name, _), own in everything.groupby(["lines", "seed"], sort=False):
        unseen = fit(everything[everything["lines"] != name]).predict_proba(own[SIGNS])[:, 1]
        chance = by_chance(own["confidence"], np.random.default_rng(0))
        held_out = figures(own, pd.Series(unseen, index=own.index))[0]
        rows.append((name, *figures(own, own["confidence"]), held_out, chance))
    columns = [
        "lines",
        "calibration error",
        "right in the most trusted third",
        "error, fitted without",
        "error by chance",
    ]
    markdown("Confidence", pd.DataFrame(rows, columns=columns).groupby("lines", sort=False).mean())
