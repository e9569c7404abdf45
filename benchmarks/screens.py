"""Print the tables of docs/accuracy/screens.md: screens carried over to held-out lines and to patients."""

import logging

import anndata as ad
import numpy as np
import pandas as pd
from common import SHARED, load_yardstick
from tables import markdown

import oncoalign as oa

DATA = SHARED / "data"
#: A drug is tested on patients if this many responded and this many did not.
FEWEST_PATIENTS = 5
#: How the clinical table spells drugs that the screen spells otherwise.
SPELLING = {"Fluorouracil": "5-Fluorouracil"}


def held_out(mdata, screens):
    rows = {}
    for name, screen in screens.items():
        for method in ("oncoalign", "celligner", "uncorrected"):
            table = oa.metrics.validate_transfer(mdata, screen, id_key="depmap_id", patient="patient", method=method)
            wins = (table["r2"] > table["r2_baseline"])[table["r2"].notna()].mean()
            rows[name, method] = {"lines": table["n_models"].max(), **table.mean().drop("n_models"), "wins": wins}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["screen", "method"])


def coverage(mdata, screen):
    levels = pd.Index([0.5, 0.8, 0.95], name="level")
    options = {"id_key": "depmap_id", "patient": "patient"}
    found = [oa.metrics.validate_transfer(mdata, screen, level=level, **options)["coverage"].mean() for level in levels]
    return pd.DataFrame({"coverage": found}, levels)


def predicted_shares(mdata, screens):
    shares = {}
    for name, screen in screens.items():
        oa.tl.transfer_screen(mdata, screen, id_key="depmap_id")
        table = oa.get.screen_predictions(mdata, features=screen.to_df().count().idxmax()).set_index("tumor")
        shares[name] = table["prediction"].notna().groupby(mdata.obs["lineage"], observed=True).mean()
    return pd.DataFrame(shares)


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
    markdown("Held-out lines", held_out(cohorts[0], screens), 3)
    markdown("Coverage at other levels, GDSC1", coverage(cohorts[0], drugs))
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
