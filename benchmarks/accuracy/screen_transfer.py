"""Print the tables of docs/accuracy/screens.md: screens carried over to held-out lines and to patients."""

import logging

import anndata as ad
import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import SHARED, load_yardstick
from benchmarks.tables import markdown

DATA = SHARED / "data"
N_FOLDS = 5
AVERAGED = "oncoalign, k=60"
#: A drug is tested on patients if this many responded and this many did not.
FEWEST_PATIENTS = 5
#: How the clinical table spells drugs that the screen spells otherwise.
SPELLING = {"Fluorouracil": "5-Fluorouracil"}


def folds_of(lines, measured):
    """Give each line a fold, keeping each patient's lines together."""
    donors = lines.obs["patient"].astype(object).fillna(lines.obs["depmap_id"].astype(object))
    distinct = donors[measured.index].unique()
    return donors.map(pd.Series(np.random.default_rng(0).permutation(len(distinct)) % N_FOLDS, index=distinct))


def ridge(expression, training, held):
    """Predict by ridge regression on unaligned expression, with gaps at the mean and the penalty by leave-one-out."""
    known, new = (expression.loc[names] - expression.loc[training.index].mean() for names in (training.index, held))
    squares, axes = np.linalg.eigh(known.to_numpy(dtype=float) @ known.to_numpy(dtype=float).T)
    centred = (training - training.mean()).fillna(0).to_numpy()
    inverses = [axes / (squares + share * squares.mean()) @ axes.T for share in (0.3, 1, 2, 4, 10, 100)]
    best = min(inverses, key=lambda inverse: np.mean((inverse @ centred / inverse.diagonal()[:, None]) ** 2))
    return new.to_numpy() @ known.to_numpy().T @ best @ centred + training.mean().to_numpy()


def cross_validated(lines, screen, method, levels=(0.9,)):
    """Put each fold of lines in the tumors' place, with no annotation, and score each feature's predictions."""
    measured = screen.to_df().reindex(lines.obs["depmap_id"].astype(object)).set_axis(lines.obs_names).dropna(how="all")
    folds, lineages, parts = folds_of(lines, measured), lines.obs["lineage"].astype(object), []
    for fold in range(N_FOLDS):
        adata = ad.AnnData(lines.to_df())
        adata.obs["kind"] = np.where(folds == fold, "tumor", "cell_line")
        if method == "uncorrected":
            oa.tl.rival_similarity(adata, method, key_added="similarity")
        else:
            oa.tl.align(adata, flavor=method if method == "celligner" else None)
            oa.tl.similarity(adata)
        is_held = folds[measured.index] == fold
        held, training = measured[is_held], measured[~is_held]
        own = training.groupby(lineages).mean().reindex(lineages[held.index]).fillna(training.mean())
        part = pd.DataFrame({"truth": held.to_numpy().ravel(), "baseline": own.to_numpy().ravel()})
        part["feature"], part["overall"] = np.tile(held.columns, len(held)), np.tile(training.mean(), len(held))
        part["ridge"] = ridge(lines.to_df(), training, held.index).ravel()
        cells = pd.MultiIndex.from_product([held.index, held.columns])
        for level in levels:
            oa.tl.transfer_screen(adata, training, level=level, k=60 if method == AVERAGED else None)
            found = oa.get.screen_predictions(adata, tumors=held.index).set_index(["tumor", "feature"]).reindex(cells)
            part["prediction"] = found["prediction"].to_numpy()
            part[level] = part["truth"].between(found["lower"].to_numpy(), found["upper"].to_numpy())
        parts.append(part.dropna(subset=["truth", "prediction"]))
    table = pd.concat(parts, ignore_index=True)

    def summed(values):
        return values.groupby(table["feature"]).sum().reindex(measured.columns, fill_value=0)

    def centred(column):
        return table[column] - table.groupby("feature")[column].transform("mean")

    n, total = summed(table["truth"].notna()), summed((table["truth"] - table["overall"]) ** 2)
    scores = {"n_models": n, "predicted": n / measured.count()}
    for suffix, column in {"": "prediction", "_baseline": "baseline"}.items():
        scores[f"r2{suffix}"] = 1 - summed((table["truth"] - table[column]) ** 2) / total.where(total > 0)
        a, b = centred("truth"), centred(column)
        scores[f"correlation{suffix}"] = summed(a * b) / np.sqrt(summed(a**2) * summed(b**2))
    scores["r2_ridge"] = 1 - summed((table["truth"] - table["ridge"]) ** 2) / total.where(total > 0)
    return pd.DataFrame(scores | {level: summed(table[level]) / n for level in levels})


def held_out(lines, screens):
    rows = {}
    for name, screen in screens.items():
        for method in ("oncoalign", AVERAGED, "celligner", "uncorrected"):
            table = cross_validated(lines, screen, method).rename(columns={0.9: "coverage"})
            wins = (table["r2"] > table["r2_baseline"])[table["r2"].notna()].mean()
            rows[name, method] = {"lines": table["n_models"].max(), **table.mean().drop("n_models"), "wins": wins}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["screen", "method"])


def coverage(lines, screen):
    levels = [0.5, 0.8, 0.95]
    return cross_validated(lines, screen, "oncoalign", levels)[levels].mean().rename_axis("level").to_frame("coverage")


def predicted_shares(mdata, screens):
    shares = {}
    for name, screen in screens.items():
        oa.tl.transfer_screen(mdata, screen, id_key="depmap_id")
        table = oa.get.screen_predictions(mdata, features=screen.to_df().count().idxmax()).set_index("tumor")
        shares[name] = table["prediction"].notna().groupby(mdata.obs["lineage"], observed=True).mean()
    return pd.DataFrame(shares)


def afatinib(cohorts, screen):
    """Return how much lower the ln IC50 of HER2 samples is than that of luminal ones."""

    def difference(values, obs):
        subtype = obs["subtype"].astype(str).where(obs["lineage"] == "breast", "")
        luminal = subtype.str.startswith("luminal") & ~subtype.str.contains("HER2")
        return values[luminal[values.index]].mean() - values[subtype.str.startswith("HER2")[values.index]].mean()

    rows = {}
    for name, mdata in cohorts.items():
        ids = mdata.obs.loc[mdata.obs["kind"] != "tumor", "depmap_id"].astype(object)
        measured = screen.to_df().reindex(ids).set_axis(ids.index).dropna(how="all")
        rows[name] = {"lines, measured": difference(measured["Afatinib"], mdata.obs)}
        for column, k in {"regression": None, "average": 60}.items():
            oa.tl.transfer_screen(mdata, measured, k=k)
            predicted = oa.get.screen_predictions(mdata, features="Afatinib").astype({"tumor": str}).set_index("tumor")
            rows[name][column] = difference(predicted["prediction"], mdata.obs)
        plain = pd.DataFrame(ridge(mdata["rna"].to_df(), measured, predicted.index), predicted.index, measured.columns)
        rows[name]["ridge"] = difference(plain["Afatinib"], mdata.obs)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("tumors")


def stratified_auc(scores, resistant, strata):
    """Return the chance that a resistant patient scores above a responder of the same stratum, and its p-value."""
    pairs = (strata[:, None] == strata) * np.sign(scores[:, None] - scores)
    n_pairs = (strata[resistant, None] == strata[~resistant]).sum()
    rng = np.random.default_rng(0)
    shuffled = np.tile(resistant, (10_000, 1))
    for stratum in np.unique(strata):
        shuffled[:, strata == stratum] = rng.permuted(shuffled[:, strata == stratum], axis=1)
    excess = pairs.sum(axis=1)
    return 0.5 + resistant @ excess / (2 * n_pairs), np.mean(np.abs(shuffled @ excess) >= abs(resistant @ excess))


def patients(cohorts, screen, responses):
    """Test, within each cancer type, whether patients who did not respond have a higher predicted ln IC50."""
    parts = []
    for mdata in cohorts:
        oa.tl.transfer_screen(mdata, screen, id_key="depmap_id")
        table = oa.get.screen_predictions(mdata, features=screen.var_names.intersection(responses["drug"])).dropna()
        table = table.astype({"tumor": str, "feature": str}).join(mdata.obs[["patient", "lineage"]], on="tumor")
        parts.append(table.rename(columns={"feature": "drug"}))
    table = pd.concat(parts).drop_duplicates(["patient", "drug"], keep="last")
    shares = responses.dropna(subset="resistant").groupby(["patient", "drug"])["resistant"].mean()
    table = table.merge(shares[shares.isin([0, 1])].astype(bool).reset_index())
    groups = dict(list(table.groupby("drug"))) | {"all drugs": table}
    result = {}
    for drug, rows in groups.items():
        resistant = rows["resistant"].to_numpy()
        if min(resistant.sum(), (~resistant).sum()) >= FEWEST_PATIENTS:
            strata = pd.factorize(rows["lineage"].astype(str) + rows["drug"])[0]
            auc, p = stratified_auc(rows["prediction"].to_numpy(), resistant, strata)
            result[drug] = {"treatments": len(rows), "resistant": resistant.sum(), "AUC": auc, "p": p}
    return pd.DataFrame.from_dict(result, orient="index").rename_axis("drug")


def concordance(mdata, screen, responses):
    rows = {}
    for filters in (True, False):
        table = oa.metrics.response_concordance(
            mdata, responses, screen, id_key="depmap_id", patient="patient", groupby="lineage", filters=filters
        )
        rows["with" if filters else "without"] = {
            "drug and lineage pairs": len(table),
            "with a correlation": table["correlation"].count(),
            "positive": (table["correlation"] > 0).sum(),
            **table[["correlation", "concordance_low", "concordance_high"]].mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("filters")


def aligned(tumors, lines):
    tumors.obs["patient"] = tumors.obs_names.str[:12]
    mdata = oa.pp.combine(tumor=tumors, cell_line=lines)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    return mdata


def main():
    logging.getLogger("oncoalign").setLevel(logging.ERROR)
    yardstick = load_yardstick()
    pair = yardstick.pan_cancer("gdsc")
    lines = pair.model["rna"]
    donors = pd.read_csv(DATA / "annotation/depmap_model.tsv.gz", sep="\t", index_col="ModelID")["PatientID"]
    lines.obs["patient"] = lines.obs["depmap_id"].astype(str).map(donors)
    cohorts = [aligned(tumors, lines) for tumors in (pair.tumor["rna"], yardstick.breast_multiomic().tumor["rna"])]
    drugs = ad.read_h5ad(DATA / "screens/gdsc1_ln_ic50.h5ad")
    screens = {"GDSC1": drugs, "CRISPR": ad.read_h5ad(DATA / "screens/crispr_gene_effect.h5ad")}
    screened = lines[:, cohorts[0]["rna"].var_names].copy()
    markdown("Held-out lines", held_out(screened, screens), 3)
    markdown("Coverage at other levels, GDSC1", coverage(screened, drugs))
    markdown("Afatinib, luminal less HER2", afatinib(dict(zip(("pan-cancer", "breast"), cohorts, strict=True)), drugs))
    markdown("Share of tumors with a prediction", predicted_shares(cohorts[0], screens))

    columns = {"patient.arr": "patient", "drug.name": "drug", "start.time": "start", "end.time": "end"}
    courses = pd.read_csv(DATA / "clinical/drug_response.tsv.gz", sep="\t").rename(columns=columns)
    courses["drug"] = courses["drug"].replace(SPELLING)
    recorded = courses.assign(resistant=~courses["response"].isin(["Complete Response", "Partial Response"]))
    inferred = oa.get.drug_response(courses, pd.read_csv(DATA / "clinical/tcga_cdr.tsv.gz", sep="\t", index_col=0))
    markdown("Patients, recorded response", patients(cohorts, drugs, recorded))
    markdown("Patients, response by the five rules", patients(cohorts, drugs, inferred))
    alike = (inferred["resistant"] == recorded["resistant"]).dropna()
    print(f"\nThe rules call {len(alike):,} of {len(courses):,} courses; {alike.mean():.0%} agree with the record.")
    markdown("Response concordance", concordance(cohorts[0], drugs, inferred))


if __name__ == "__main__":
    main()
