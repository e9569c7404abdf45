"""One call of each downstream function, for the timing table."""

import numpy as np
import pandas as pd
from anndata import AnnData

import oncoalign as oa

#: As many drugs as GDSC1 screened, and as many gene sets as Reactome has.
N_DRUGS, N_SETS = 378, 2500
#: More models than any public screen has. The regression's time grows with their cube.
MOST_SCREENED = 2000


def workload(mdata):
    """Return the calls by name, for an aligned and classified `oa.datasets.simulate` cohort."""
    rng = np.random.default_rng(0)
    truth, rna = mdata.uns["simulated"], mdata["rna"]
    planted = truth["screen"].to_df()
    screen = planted.iloc[:MOST_SCREENED, np.arange(N_DRUGS) % planted.shape[1]].set_axis(range(N_DRUGS), axis=1)
    screen = screen.mask(rng.random(screen.shape) < 0.05)
    sizes = np.clip(rng.lognormal(3.1, 1.3, N_SETS).astype(int), 1, rna.n_vars // 2)
    sets = pd.DataFrame({"source": np.repeat(range(N_SETS), sizes), "target": rng.choice(rna.var_names, sizes.sum())})
    lines = rna[rna.obs["kind"] != "tumor"]
    counts = AnnData(rng.poisson(20 * np.exp2(lines.X)).astype(np.float32), obs=lines.obs.copy())
    events = AnnData((rna.X[:, :1250] > 6).astype(np.float32), obs=rna.obs[["kind"]].copy())

    tumors = truth["responses"].index
    treatments = pd.DataFrame(
        {"patient": tumors, "drug": rng.choice(planted.columns[:6], len(tumors)), "start": 0, "end": 9}
    )
    survival = pd.DataFrame({"OS": 0, "OS.time": 99, "PFI": rng.integers(2, size=len(tumors)), "PFI.time": 99}, tumors)
    responses = oa.get.drug_response(treatments, survival)
    loadings = oa.get.gene_statistic(mdata, "cpc")
    oa.tl.transfer_screen(mdata, screen)

    def rival(method, data=mdata):
        return lambda: oa.tl.rival_similarity(data, method, key_added="rival")

    return {
        "pp.log_cpm (models)": lambda: oa.pp.log_cpm(counts, min_samples=4),
        "get.differential (expression)": lambda: oa.get.differential(mdata, "undifferentiated", covariates="lineage"),
        "get.differential (screen)": lambda: oa.get.differential(
            mdata, "undifferentiated", covariates="lineage", screen=screen
        ),
        "get.gene_statistic": lambda: oa.get.gene_statistic(mdata, "cpc"),
        f"get.gsea ({N_SETS:,} sets)": lambda: oa.get.gsea(loadings, sets),
        "get.drug_response": lambda: oa.get.drug_response(treatments, survival),
        "metrics.response_concordance": lambda: oa.metrics.response_concordance(
            mdata, responses, planted, groupby="lineage", sensitive_below=2
        ),
        "metrics.kmeans_rand_index": lambda: oa.metrics.kmeans_rand_index(mdata),
        "metrics.forest_accuracy": lambda: oa.metrics.forest_accuracy(mdata),
        f"tl.transfer_screen ({N_DRUGS} drugs)": lambda: oa.tl.transfer_screen(mdata, screen),
        "get.screen_predictions": lambda: oa.get.screen_predictions(mdata),
        "metrics.validate_transfer": lambda: oa.metrics.validate_transfer(mdata, screen),
        **{
            f"tl.rival_similarity ({method})": rival(method)
            for method in ("uncorrected", "combat", "yu", "tsi", "tc", "euclidean", "gene_pair_forest")
        },
        "tl.rival_similarity (jaccard)": rival("jaccard", events),
        "metrics.compare_methods (one stored similarity)": lambda: oa.metrics.compare_methods(
            mdata, "lineage", "similarity"
        ),
    }
