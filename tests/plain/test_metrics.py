"""The scores in `metrics` that otherwise have an independent answer only beside the real cohorts, or none."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats

import oncoalign as oa


@pytest.mark.parametrize("shifted", [False, True], ids=["in the scores", "in the ranks"])
def test_purity_bias(shifted):
    rng = np.random.default_rng(0)
    # Lineage c has too few tumors to count, and d too few models.
    tumors, models = np.repeat(list("abcd"), [50, 45, 20, 45]), np.repeat(list("abcd"), [4, 3, 3, 2])
    purity = rng.random(len(tumors))
    scores = rng.normal(size=(len(tumors), len(models))) + purity[:, None] * (tumors[:, None] == models)
    scores += rng.normal(0, 9, (len(tumors), 1)) if shifted else 2 * purity[:, None]
    obs = {
        "kind": ["tumor"] * len(tumors) + ["line"] * len(models),
        "lineage": [*tumors, *models],
        "purity": [*purity, *[np.nan] * len(models)],
    }
    adata = AnnData(obs=pd.DataFrame(obs).rename(index=str))
    adata.obsp["similarity"] = np.pad(scores, ((0, len(models)), (len(tumors), 0)), constant_values=np.nan)

    def bias(view):
        matches = {name: view[tumors == name][:, models == name].mean(axis=1) for name in "ab"}
        return np.mean([abs(stats.pearsonr(match, purity[tumors == name])[0]) for name, match in matches.items()])

    biases = bias(scores), bias(stats.rankdata(scores, axis=1))
    assert np.argmax(biases) == shifted
    assert oa.metrics.purity_bias(adata) == pytest.approx(max(biases), abs=1e-5)


def test_validate_transfer():
    mdata = oa.datasets.simulate(n_tumors=120, n_models=50, n_genes=200, modalities=["rna"])
    screen, lineage = mdata.uns["simulated"]["screen"].to_df(), mdata.obs["lineage"].astype(str)
    folds = []

    def pearson(data):
        oa.tl.rival_similarity(data, "uncorrected")
        folds.append(data.copy())
        return oa.get.similarity(data, "uncorrected")

    found = oa.metrics.validate_transfer(mdata, screen, method=pearson)
    rows = []
    for data in folds:
        training = screen[data.obs.loc[screen.index, "kind"] != "tumor"]
        oa.tl.transfer_screen(data, training, key="uncorrected")
        for row in oa.get.screen_predictions(data).dropna().itertuples():
            known = training[row.feature].dropna()
            alike = known[lineage[known.index] == lineage[row.tumor]]
            truth, baseline = screen.loc[row.tumor, row.feature], (alike if len(alike) else known).mean()
            rows.append((row.feature, truth, row.prediction, baseline, known.mean(), row.lower <= truth <= row.upper))
    table = pd.DataFrame(rows, columns=["drug", "truth", "", "_baseline", "overall", "inside"]).dropna()
    assert table["drug"].nunique() == screen.shape[1]
    for drug, own in table.groupby("drug"):
        expected = {
            "n_models": len(own),
            "predicted": len(own) / screen[drug].count(),
            "coverage": own["inside"].mean(),
        }
        for suffix in ("", "_baseline"):
            errors = [((own["truth"] - own[column]) ** 2).sum() for column in (suffix, "overall")]
            expected[f"r2{suffix}"] = 1 - errors[0] / errors[1]
            expected[f"correlation{suffix}"] = own["truth"].corr(own[suffix])
        assert found.loc[drug].to_dict() == pytest.approx(expected, abs=1e-4)
