"""Carrying screens over to tumors, and its validation."""

import mudata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import oncoalign as oa
from oncoalign._core.choice.screen_regression import _Process


def cohort_with(scores):
    n_tumors, n_models = scores.shape
    names = [f"t{i}" for i in range(n_tumors)] + [f"m{i}" for i in range(n_models)]
    adata = AnnData(obs=pd.DataFrame({"kind": ["tumor"] * n_tumors + ["line"] * n_models}, index=names))
    adata.obsp["similarity"] = np.full((len(names), len(names)), np.nan)
    adata.obsp["similarity"][:n_tumors, n_tumors:] = scores
    return adata


def predict(scores, values, **options):
    adata = cohort_with(scores)
    oa.tl.transfer_screen(adata, pd.DataFrame(values).rename(index="m{}".format)[::-1], **options)
    return oa.get.screen_predictions(adata)


@given(st.integers(0, 1000), st.integers(2, 12), st.sampled_from([0, 0.3]))
def test_equals_the_documented_formulas(seed, k, gaps):
    rng = np.random.default_rng(seed)
    scores, values = rng.normal(size=(4, 20)), rng.normal(3, 2, (20, 3))
    values[:, 1:][rng.random((20, 2)) < gaps] = np.nan
    for row in predict(scores, values, k=k, min_similarity=-np.inf, level=0.8).itertuples():
        s, y = scores[int(row.tumor[1:])], values[:, int(row.feature)]
        cut = np.sort(s)[-k - 1]
        w, y = np.maximum(s - cut, 0)[np.isfinite(y)] / (s.max() - cut), y[np.isfinite(y)]
        if not w.any():
            assert np.isnan(row.prediction)
            continue
        mean = (w @ y + y.mean()) / (w.sum() + 1)
        variance = (w @ (y - mean) ** 2 + y.var(ddof=1) + (y.mean() - mean) ** 2) / (w.sum() + 1)
        n = (w.sum() + 1) ** 2 / (w @ w + 1)
        df = max(n - 1, 1)
        assert row.prediction == pytest.approx(mean, abs=1e-4)
        assert row.upper - mean == pytest.approx(stats.t.ppf(0.9, df) * np.sqrt(variance * (n + 1) / df), rel=2e-3)
        assert row.n_effective == pytest.approx(w.sum() ** 2 / (w @ w), rel=1e-4)


@given(st.floats(0.01, 100), st.floats(-50, 50))
def test_the_scale_of_the_similarity_does_not_matter(scale, shift):
    rng = np.random.default_rng(0)
    scores, values = rng.normal(size=(30, 25)), rng.normal(size=(25, 2))
    pd.testing.assert_frame_equal(predict(scale * scores + shift, values), predict(scores, values), atol=1e-4)


def test_no_prediction_without_a_near_measured_model():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0, 0.05, (22, 40))
    scores[:10, :20] += 0.8
    scores[10:20, 20:] += 0.8
    scores[21] = np.nan  # and tumor 20 resembles nothing
    values = rng.normal(size=(40, 3))
    values[20:, 1], values[:, 2] = np.nan, np.nan
    known = predict(scores, values)["prediction"].notna().to_numpy().reshape(22, 3)
    assert known[:20, 0].mean() > 0.8
    assert known[:10, 1].mean() > 0.8
    assert not (known[20:].any() or known[10:, 1].any() or known[:, 2].any())
    assert predict(scores, values[:20, :1])["prediction"][10:].isna().all()
    assert predict(scores, values, min_similarity=0.9)["prediction"].isna().all()


def test_tumors_with_no_fair_model_get_no_prediction(aligned):
    oa.tl.transfer_screen(aligned, aligned.uns["simulated"]["screen"])
    table = oa.get.screen_predictions(aligned)
    predicted = table["prediction"].notna().groupby(aligned.obs["lineage"][table["tumor"]].to_numpy()).mean()
    assert predicted["sim_07"] == 0 and predicted.drop("sim_07").min() > 0.8


def test_a_wide_screen_gives_each_feature_what_it_gets_alone():
    rng = np.random.default_rng(0)
    adata = cohort_with(rng.normal(size=(300, 30)))
    screen = pd.DataFrame(rng.normal(size=(30, 15_000))).rename(index="m{}".format).mask(lambda y: y > 2)
    tables = []
    for features in (screen, screen.iloc[:, -3:]):
        oa.tl.transfer_screen(adata, features)
        tables.append(oa.get.screen_predictions(adata, features=["14997", "14998", "14999"]))
    pd.testing.assert_frame_equal(*tables, atol=1e-4)


def test_tied_and_single_models():
    assert predict(np.ones((1, 4)), [1.0, 2, 3, 6])[["prediction", "n_effective"]].to_numpy().tolist() == [[3, 4]]
    assert predict(np.ones((1, 1)), [5.0])["prediction"].tolist() == [5]


def test_recovers_the_tumors_true_responses(aligned):
    truth = aligned.uns["simulated"]
    oa.tl.transfer_screen(aligned, truth["screen"])
    table = oa.get.screen_predictions(aligned).dropna().set_index(["tumor", "feature"])
    table["truth"] = truth["responses"].stack()
    assert table.groupby("feature", observed=True)[["prediction", "truth"]].corr().iloc[::2, 1].mean() > 0.6
    assert table["truth"].between(table["lower"], table["upper"]).mean() > 0.85


def test_survives_subsetting_and_saving_and_goes_with_its_similarity(aligned, tmp_path):
    screen = aligned.uns["simulated"]["screen"].to_df().add_suffix("/x")
    oa.tl.transfer_screen(aligned, screen, key_added="drugs")
    tumors, feature = aligned.obs_names[5:9], screen.columns[3]
    expected = oa.get.screen_predictions(aligned, "drugs", tumors=tumors, features=feature)
    oa.io.write(aligned[tumors].copy(), tmp_path / "few.h5mu")
    found = oa.get.screen_predictions(mudata.read_h5mu(tmp_path / "few.h5mu"), "drugs", features=feature)
    assert len(found) == 4
    np.testing.assert_array_equal(found.iloc[:, 2:], expected.iloc[:, 2:])
    oa.tl.similarity(aligned, keep=30)
    with pytest.raises(ValueError, match="transfer_screen"):
        oa.get.screen_predictions(aligned, "drugs")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([np.inf, 1], {}, "infinite"),
        ([np.nan, np.nan], {}, "no values for these models"),
        ([1.0, 2], {"level": 90}, "between 0 and 1"),
        ([1.0, 2], {"key_added": "similarity"}, "would be lost"),
    ],
)
def test_transfer_refuses(values, options, message):
    with pytest.raises(ValueError, match=message):
        predict(np.ones((2, 2)), values, **options)


def test_validation_beats_the_baseline_and_finds_nothing_in_noise(simulated):
    screen = simulated.uns["simulated"]["screen"].to_df()
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(screen), 50)), index=screen.index)
    table = oa.metrics.validate_transfer(simulated, screen.join(noise.add_prefix("noise")), patient="patient")
    real, null = table.loc[screen.columns].mean(), table.drop(screen.columns).mean()
    assert real["r2"] > real["r2_baseline"] > 0
    assert max(null["r2"], null["r2_baseline"]) < 0
    assert 0.85 < null["coverage"] < 0.96
    assert "similarity" not in simulated.obsp


def test_held_out_models_come_without_labels_or_relatives(simulated):
    patient, held = simulated.obs["patient"], []

    def spy(data):
        assert list(data.obs) == ["kind"]
        assert not any(len(adata.obs.columns) for adata in data.mod.values())
        oa.tl.rival_similarity(data, "uncorrected")
        scores = oa.get.similarity(data, "uncorrected")
        assert not set(patient[scores.index]) & set(patient[scores.columns])
        held.extend(scores.index)
        return scores

    screen = simulated.uns["simulated"]["screen"]
    oa.metrics.validate_transfer(simulated, screen, method=spy, patient="patient")
    assert sorted(held) == sorted(screen.obs_names)
    with pytest.raises(ValueError, match="must be one of"):
        oa.metrics.validate_transfer(simulated, screen, method="gene_pair_forest")


def test_baseline_is_the_mean_of_the_other_models_of_the_label(simulated):
    lineage = simulated.obs["lineage"][simulated.obs["kind"] != "tumor"]
    screen = lineage.cat.codes.to_frame("by lineage").astype(float)
    assert oa.metrics.validate_transfer(simulated, screen, method="uncorrected")["r2_baseline"].item() == 1


def test_beats_the_lineage_mean_on_gdsc(shared, yardstick):
    lines = yardstick.pan_cancer("gdsc").model["rna"]
    screen = read_h5ad(shared / "data/screens/gdsc1_ln_ic50.h5ad")
    scores = oa.metrics.validate_transfer(lines, screen, id_key="depmap_id").mean()
    assert scores["r2"] > max(scores["r2_baseline"] + 0.02, 0.22)
    assert scores["coverage"] == pytest.approx(0.9, abs=0.03)


def test_a_cohort_that_resembles_no_model_gets_few_predictions(yardstick):
    pair = yardstick.pan_cancer("gdsc")
    tumors, lines = pair.tumor["rna"], pair.model["rna"]
    mdata = oa.pp.combine(tumor=tumors[tumors.obs["lineage"] == "kidney_chromophobe"], cell_line=lines)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.transfer_screen(mdata, lines[:, :1])
    assert oa.get.screen_predictions(mdata)["prediction"].notna().mean() < 0.25


def planted_screen(seed=0, n_models=300):
    """Tumors and lines of four lineages; a tenth overexpress one high gene. Return them, and true responses."""
    rng = np.random.default_rng(seed)
    n = 200 + n_models
    lineage, amplified = rng.integers(4, size=n), rng.random(n) < 0.1
    values = rng.uniform(3, 8, 400) + rng.normal(0, 1, (4, 400))[lineage] + rng.normal(0, 0.4, (n, 400))
    values[:, 0] = 9 + 4 * amplified + rng.normal(0, 0.4, n)
    table = pd.DataFrame(values).add_prefix("s", axis=0).add_prefix("g")
    mdata = oa.pp.combine(tumor=table[:200], cell_line=table[200:])
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    truth = pd.DataFrame(rng.normal(0, 1, (4, 30))[lineage] * (np.arange(30) < 20), table.index).add_prefix("drug")
    return mdata, truth.assign(targeted=-3.0 * amplified)


@pytest.mark.parametrize("gaps", [0, 0.6])
def test_the_regression_finds_lineages_single_genes_and_nothing_in_noise(gaps):
    mdata, truth = planted_screen()
    rng = np.random.default_rng(1)
    noisy = truth + rng.normal(0, 0.5, truth.shape)
    screen = noisy[200:].mask(rng.random((300, 31)) < gaps).assign(constant=2.0, unmeasured=np.nan)
    oa.tl.transfer_screen(mdata, screen, min_similarity=0)
    assert mdata.uns["screen"]["method"] == "regression"
    found, margin = (
        pd.DataFrame(mdata.obsm[f"screen_{part}"], mdata.obs_names, screen.columns).loc[truth.index[:200]]
        for part in ("prediction", "margin")
    )
    errors = ((found - truth) ** 2).mean() ** 0.5
    assert errors.filter(like="drug").mean() < 0.2
    assert found["targeted"].groupby(truth["targeted"]).mean().diff().iloc[-1] > 2.4
    assert 0.86 < (found - noisy[:200]).abs().le(margin)[truth.columns].mean(axis=None) < 0.95
    assert (found["constant"] == 2).all() and found["unmeasured"].isna().all()
    oa.tl.transfer_screen(mdata, screen, k=30)
    assert mdata.uns["screen"]["method"] == "average"


@given(st.integers(0, 1000), st.sampled_from([0, 0.1, 0.7]))
def test_the_process_equals_a_direct_solve_on_the_measured_models(seed, gaps):
    rng = np.random.default_rng(seed)
    genes, values, noise = rng.normal(size=(40, 60)), rng.normal(size=(40, 3)), np.array([0.25, 1, 10])
    kernel, observed = np.expm1(np.corrcoef(genes)) / (np.e - 1), rng.random((40, 3)) >= gaps
    found = _Process(kernel).solve(values, observed, noise)
    for weights, y, seen, ratio in zip(found.T, values.T, observed.T, noise, strict=True):
        expected = np.linalg.solve(kernel[seen][:, seen] + ratio * np.eye(seen.sum()), y[seen])
        np.testing.assert_allclose(weights[seen], expected, atol=0.01)
        assert not weights[~seen].any()


def test_validation_keeps_twins_together_unasked():
    rng = np.random.default_rng(0)
    twins = np.repeat(np.arange(60), 2)
    lines = AnnData(rng.uniform(2, 9, 300) + rng.normal(0, 1, (60, 300))[twins] + rng.normal(0, 0.1, (120, 300)))
    lines.obs = lines.obs.assign(kind="cell_line", lineage="one", PatientID=twins.astype(str))
    screen = pd.DataFrame(rng.normal(size=(60, 20))[twins], lines.obs_names)

    def correlation():
        return oa.metrics.validate_transfer(lines, screen, min_similarity=-1)["correlation"].mean()

    assert correlation() < 0.1
    del lines.obs["PatientID"]
    assert correlation() > 0.5


def test_her2_tumors_stay_sensitive_to_afatinib(shared, yardstick):
    tumors, lines = yardstick.breast_multiomic().tumor["rna"], yardstick.pan_cancer("gdsc").model["rna"]
    mdata = oa.pp.combine(tumor=tumors, cell_line=lines)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.transfer_screen(mdata, read_h5ad(shared / "data/screens/gdsc1_ln_ic50.h5ad"), id_key="depmap_id")
    table = oa.get.screen_predictions(mdata, features="Afatinib").astype({"tumor": str}).set_index("tumor")
    means = table["prediction"].groupby(tumors.obs["subtype"], observed=True).mean()
    assert means["luminal"] - means["HER2"] > 1.2
