import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import oncoalign as oa


def cohort(tumor_labels, model_labels, scores=None, **model_columns):
    n, m = len(tumor_labels), len(model_labels)
    adata = ad.AnnData(np.random.default_rng(0).normal(size=(n + m, 5)))
    adata.obs["kind"] = ["tumor"] * n + ["line"] * m
    adata.obs["lineage"] = [*tumor_labels, *model_labels]
    for name, values in model_columns.items():
        adata.obs[name] = [None] * n + list(values)
    if scores is not None:
        adata.obsp["similarity"] = np.pad(scores, ((0, m), (n, 0)), constant_values=np.nan)
    return adata


def random_cohort(seed):
    """Scores with ties and gaps, and labels and purities with gaps."""
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((150, 16)) < 0.1, np.nan, rng.integers(8, size=(150, 16)))
    models = [*"aaaabbbbccddde", None, None]
    calls = rng.choice(["a", "b", "c", None], 16)
    adata = cohort([*"a" * 60, *"b" * 60, *"c" * 25, *[None] * 5], models, scores, lineage_pred=calls)
    adata.obs["purity"] = np.where(rng.random(166) < 0.1, np.nan, rng.random(166))
    return adata


def test_agreement_counts_missing_calls_as_wrong_and_skips_absent_lineages():
    adata = cohort("ab", [*"aaaabz", None], lineage_pred=["a", "a", "b", None, "b", "a", "a"])
    assert oa.metrics.agreement(adata).to_dict() == {"overall": 3 / 5, "per_label": 2 / 4, "n_models": 5}
    table = oa.metrics.agreement(adata, by_label=True)
    assert table.to_dict("list") == {"agreement": [0.5, 1.0], "n_models": [4, 1]}


def test_calibration_error_includes_models_of_absent_lineages():
    adata = cohort("a", [*"aazz", None], lineage_pred="aaaaa", lineage_confidence=[1.0, 0.92, 0.96, 0.3, 0.9])
    assert oa.metrics.calibration_error(adata) == pytest.approx((abs(2.88 - 2) + 0.3) / 4)


@given(seed=st.integers(0, 10_000))
def test_match_auc_is_the_mean_of_each_tumors_roc_area(seed):
    adata = random_cohort(seed)
    scores, labels = oa.get.similarity(adata).fillna(-1).iloc[:, :-2], adata.obs["lineage"]
    rows = scores.iloc[[0, 1, 60, 61, 120]]
    areas = rows.apply(lambda row: roc_auc_score(labels[row.index] == labels[row.name], row), axis=1)
    subset = adata[[*rows.index, *adata.obs_names[150:]]]
    assert oa.metrics.match_auc(subset) == pytest.approx(areas.groupby(labels).mean().mean())


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_the_yardstick(yardstick, seed):
    adata = random_cohort(seed)
    scores, tumors, models = oa.get.similarity(adata), adata.obs[:150], adata.obs[150:]
    expected = yardstick.agreement(models["lineage_pred"], tumors["lineage"], models["lineage"])
    assert tuple(oa.metrics.agreement(adata)[:2]) == pytest.approx(expected)
    assert oa.metrics.purity_bias(adata) == pytest.approx(yardstick.purity_bias(scores, tumors, models["lineage"]))
    assert oa.metrics.match_auc(adata) == pytest.approx(
        yardstick.match_auc(scores, tumors["lineage"], models["lineage"])
    )


def test_shifting_each_tumors_scores_does_not_hide_a_purity_bias():
    rng = np.random.default_rng(0)
    purity, noise = rng.random(300), rng.normal(size=(300, 30))
    biased = noise + np.outer(4 * purity - 2, np.arange(30) < 10)

    def bias(scores):
        adata = cohort("a" * 300, "a" * 10 + "b" * 20, scores)
        adata.obs["purity"] = [*purity, *[np.nan] * 30]
        return oa.metrics.purity_bias(adata)

    assert bias(noise) < 0.15
    assert bias(biased - biased[:, :10].mean(axis=1, keepdims=True) + noise[:, -1:]) > 0.9


def test_mixing_is_zero_apart_and_one_when_mixed():
    adata = cohort("a" * 400, "a" * 200)
    adata.obs["kind"] = ["tumor"] * 400 + ["line"] * 100 + ["organoid"] * 100
    adata.obsm["X_aligned"] = adata.X + 50 * (adata.obs[["kind"]] == "organoid").to_numpy()
    adata.X[400:] += 50
    table = oa.metrics.mixing(adata)
    assert table["before"].tolist() == [0, 0] and table.loc["organoid", "after"] == 0
    assert table.loc["line", "after"] == pytest.approx((400 / 499) / (400 / 599), abs=0.05)


def test_the_alignment_mixes_the_simulated_cohort(aligned):
    before, after = oa.metrics.mixing(aligned).loc["cell_line"]
    assert after > 2 * before


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("agreement", "No model has a label"),
        ("match_auc", "two labels or more"),
        ("purity_bias", "Lower `min_tumors`"),
        ("calibration_error", "oa.tl.classify"),
        ("mixing", "oa.tl.align"),
    ],
)
def test_what_cannot_be_scored_is_refused(name, message):
    adata = cohort("aa", "bb", np.eye(2), lineage_pred="aa")
    adata.obs["purity"] = pd.Series(0.5, adata.obs_names)
    with pytest.raises(ValueError, match=message):
        getattr(oa.metrics, name)(adata)
