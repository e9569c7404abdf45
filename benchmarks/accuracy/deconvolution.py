"""Print the tables of docs/accuracy/deconvolution.md: the cancer fraction against purity from DNA and planted truth."""

import logging
import warnings
from itertools import product
from unittest.mock import patch

import anndata as ad
import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import SHARED
from benchmarks.tables import markdown
from oncoalign._core.deconvolution import dilution

COHORTS = {
    "adrenocortical": "acc_tumors_meth",
    "breast": "breast_tumors_meth",
    "colorectal": "colorectal_tcga_meth27k",
    "lung": "lung_tcga_meth27k",
    "kidney": "kirp_tumors_27k",
}
EXPRESSION = {"adrenocortical": "acc_tumors_rna", "breast": "breast_tumors_rna", "lung": "tcga_tumors"}
#: The values among which the constants are chosen.
GRID = {"FULLY_CHANGED": (0.02, 0.04, 0.08), "ROUNDS": (2, 3, 5)}
ERRORS = np.arange(0.04, 0.2, 0.01)


def read(name):
    return ad.read_h5ad(next(SHARED.glob(f"data/*/{name}.h5ad")))


def accuracy(found, truth):
    return {"Spearman": found.corr(truth, method="spearman"), "error": (found - truth).abs().mean()}


def scores(obs, truth):
    truth = truth.dropna()
    low, high = (obs.loc[truth.index, f"cancer_fraction_{end}"] for end in ("low", "high"))
    interval = {"coverage": truth.between(low, high).mean(), "width": (high - low).mean()}
    return accuracy(obs["cancer_fraction"], truth) | interval


def run(tumors, reference=None):
    plain = ad.AnnData(tumors.to_df())
    oa.tl.deconvolve_methylation(plain, reference)
    return scores(plain.obs, tumors.obs["purity"])


def plain_residual(tumors):
    """Return each tumor's squared residual after five principal components."""
    betas = tumors.to_df().dropna(axis=1, thresh=tumors.n_obs // 2)
    centred = (betas - betas.mean()).fillna(0).to_numpy(dtype=float)
    squares, vectors = np.linalg.eigh(centred @ centred.T)
    return pd.Series(vectors[:, :-5] ** 2 @ squares[:-5], index=betas.index)


def left_out(cohorts):
    """Score each cohort with the constants that do best on the others, and with the other cohorts' mean purity."""
    markers = {}
    for name, tumors in cohorts.items():
        oa.tl.deconvolve_methylation(tumors)
        betas = tumors.to_df()[list(tumors.uns["proportions"]["markers"])].astype(float)
        markers[name] = np.ascontiguousarray(betas.fillna(betas.mean()))

    def fitted(values, name):
        betas, truth = markers[name], cohorts[name].obs["purity"]
        with patch.multiple(dilution, **dict(zip(GRID, values, strict=True)), COMMON_ERROR=0):
            found = dilution.estimate(betas, betas[:0], np.zeros(len(betas), dtype=bool))
        table = pd.DataFrame(found._asdict(), index=truth.index)[truth.notna()]
        misses = (table["fraction"] - truth.dropna()).abs()
        few = np.sqrt(1 + dilution.FEW_TUMORS / len(betas))
        covered = {error: (misses <= 1.645 * np.hypot(table["error"], error * few)).mean() for error in ERRORS}
        return accuracy(table["fraction"], truth) | covered

    table = pd.DataFrame(
        {(values, name): fitted(values, name) for values in product(*GRID.values()) for name in cohorts}
    )
    rows = {}
    for name, tumors in cohorts.items():
        others = table.drop(columns=name, level=1).T.groupby(level=0).mean()
        best = (others["Spearman"] - 2 * others["error"]).idxmax()
        error = (others.loc[[best], list(ERRORS)].iloc[0] - 0.9).abs().idxmin()
        own, truth = table[best, name], tumors.obs["purity"]
        typical = np.mean([other.obs["purity"].mean() for key, other in cohorts.items() if key != name])
        rows[name] = {
            "Spearman": own["Spearman"],
            "Spearman of the residual": accuracy(plain_residual(tumors), truth)["Spearman"],
            "error": own["error"],
            "error of a constant": (truth - typical).abs().mean(),
            "coverage": own[error],
            "chosen": ", ".join(f"{value:g}" for value in (*best, error)),
        }
    return rows


def with_expression(cohorts):
    rows = {}
    for (cohort, file), few in product(EXPRESSION.items(), (False, True)):
        tumors, rna, name = cohorts[cohort], read(file).to_df(), cohort + few * ", 100 random features"
        if few:
            tumors = tumors[
                :, np.random.default_rng(0).choice(tumors.to_df().dropna(axis=1).columns, 100, replace=False)
            ]
        rna = rna[rna.index.isin(tumors.obs_names)]
        mdata = oa.pp.combine(tumor={"rna": rna, "meth": tumors.to_df()}, cell_line=rna[:5].add_prefix("x", axis=0))
        rows[name] = {"tumors": len(rna)}
        for label, expression in {"without": None, "with": "rna"}.items():
            oa.tl.deconvolve_methylation(mdata, expression=expression)
            found = accuracy(mdata.obs["cancer_fraction"], tumors.obs["purity"][rna.index])
            rows[name] |= {f"{figure} {label}": value for figure, value in found.items()}
    return rows


def small_cohorts(cohorts):
    rng, rows = np.random.default_rng(0), {}
    for size in (10, 20, 40):
        drawn = [t[rng.permutation(t.n_obs)[:size]] for t in cohorts.values() if t.n_obs > 40 for _ in range(10)]
        table = pd.DataFrame([run(tumors) for tumors in drawn])
        rows[size] = {**table.mean(), "no estimate": table["error"].isna().mean()}
    return rows


def planted(shares, profiles, width=1.0):
    mixed = 0.5 + width * (shares @ profiles - 0.5)
    tumors = ad.AnnData((mixed + np.random.default_rng(0).normal(0, 0.05, mixed.shape)).clip(0, 1))
    tumors.obs["purity"] = shares["CancerEpithelium"]
    return tumors


def hard_cases(cohorts):
    edec = read("edec_reference")
    edec = edec[edec.obs["cell_type"] != "cancer_ep"]
    profiles, shares = read("edec_true_methylation").to_df(), read("edec_true_proportions").to_df()
    free = shares.assign(CancerEpithelium=0.0)
    free = free.div(free.sum(axis=1), axis=0)
    mixtures, normals = planted(shares, profiles), profiles.drop("CancerEpithelium")
    noise = ad.AnnData(np.random.default_rng(0).random(mixtures.shape), obs=mixtures.obs)
    simulated = oa.datasets.simulate()["meth"]
    return {
        ("adrenocortical", "sorted cells"): run(cohorts["adrenocortical"], read("sorted_cells")),
        ("kidney", "EDec's normal cells"): run(cohorts["kidney"], edec),
        ("one shared cancer", "its normal profiles"): run(mixtures, normals),
        ("one shared cancer", "EDec's normal cells"): run(mixtures, edec),
        ("one shared cancer, 15% narrower", "its normal profiles"): run(planted(shares, profiles, 0.85), normals),
        ("no cancer", "its normal profiles"): run(planted(free, profiles), normals),
        ("no cancer, 15% narrower", "its normal profiles"): run(planted(free, profiles, 0.85), normals),
        ("no cancer", "EDec's normal cells"): run(planted(free, profiles), edec),
        ("one shared cancer", "none"): run(mixtures),
        ("no cancer", "none"): run(planted(free, profiles)),
        ("noise", "none"): run(noise),
        ("simulated", "none"): run(simulated[simulated.obs["kind"] == "tumor"]),
    }


def main():
    logging.getLogger("oncoalign").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    cohorts = {name: read(file) for name, file in COHORTS.items()}
    for title, index, rows in [
        ("Without a reference", "cohort", lambda: {name: run(tumors) for name, tumors in cohorts.items()}),
        ("With a reference, and hard cases", ["tumors", "reference"], lambda: hard_cases(cohorts)),
        ("With expression", "cohort", lambda: with_expression(cohorts)),
        ("Small cohorts", "tumors", lambda: small_cohorts(cohorts)),
        ("Each cohort left out", "cohort", lambda: left_out(cohorts)),
    ]:
        markdown(title, pd.DataFrame.from_dict(rows(), orient="index").rename_axis(index), 3)


if __name__ == "__main__":
    main()
