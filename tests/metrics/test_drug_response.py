"""Patients' drug response, and its concordance with the models'."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import oncoalign as oa


def response_of(start, end, *survival):
    treatments = pd.DataFrame({"patient": ["p"], "drug": "d", "start": [start], "end": [end]})
    table = pd.DataFrame([survival], index=["p"], columns=["OS", "OS.time", "PFI", "PFI.time"])
    return oa.get.drug_response(treatments, table).iloc[0]


@pytest.mark.parametrize(
    ("course", "rule", "resistant"),
    [
        ((10, "[Not Available]", 0, 500, 0, 500), 1, False),
        ((10, 50, 1, 500, 0, 500), 1, True),
        ((10, 50, 0, 500, 1, 500), 2, True),
        ((10, "200", 0, 500, 1, 200), 3, True),
        ((10, 50, 1, 500, 0, 200), 4, True),
        ((200, 300, 0, 500, 1, 200), 5, False),
        ((250, 300, 1, 500, 1, 200), 5, True),
    ],
)
def test_five_rules(course, rule, resistant):
    assert response_of(*course)[["rule", "resistant"]].tolist() == [rule, resistant]


@pytest.mark.parametrize("end", [300, "[Not Available]"])
def test_no_rule_fits_a_course_that_may_span_the_progression(end):
    assert response_of(100, end, 1, 500, 1, 200)[["rule", "resistant"]].isna().all()


def test_drug_response_refuses():
    with pytest.raises(ValueError, match="1 for an event"):
        response_of(1, 2, "Dead", 500, 1, 200)
    with pytest.raises(ValueError, match="no column 'drug'"):
        oa.get.drug_response(pd.DataFrame({"patient": []}), pd.DataFrame())


def study(seed):
    """Pairs that are similar respond alike. Only the first half of the tumors were treated."""
    rng = np.random.default_rng(seed)
    resistant = rng.random(130) < 0.5
    scores = (resistant[:, None] == resistant) + rng.integers(-3, 4, (130, 130)) / 2
    scores[40:] = rng.integers(-1, 4, (90, 130)) / 2
    adata = AnnData(obs=pd.DataFrame({"kind": ["tumor"] * 80 + ["line"] * 50}).rename(index=str))
    adata.obs["patient"] = "p" + adata.obs_names
    adata.obsp["similarity"] = scores
    responses = pd.DataFrame({"patient": adata.obs["patient"][:40], "drug": "DRUG", "resistant": resistant[:40]})
    screen = pd.DataFrame({"Drug": np.where(resistant[80:], 1.0, -3.0)}, index=adata.obs_names[80:])
    return adata, responses, screen


@given(st.integers(0, 1000), st.booleans())
def test_concordance_equals_a_plain_version_on_all_pairs(seed, filters):
    adata, responses, screen = study(seed)
    z = stats.zscore(adata.obsp["similarity"][:80, 80:], axis=None).round(3)
    alike = responses["resistant"].to_numpy()[:, None] == (screen["Drug"].to_numpy() >= -2)
    pooled = pd.Series(alike.ravel()).groupby(z[:40].ravel()).agg(["size", "sum", "mean"])
    if filters:
        n_all = pd.Series(z.ravel()).value_counts()[pooled.index]
        overlap = stats.hypergeom.sf(pooled["size"] - 1, z.size, alike.size, n_all) < 0.05
        pooled = pooled[overlap & (abs(2 * pooled["mean"] - 1) >= 0.1 - 1e-9)]
    row = oa.metrics.response_concordance(adata, responses, screen, patient="patient", filters=filters).iloc[0]
    assert row[["drug", "n_tumors", "n_pairs", "n_scores"]].tolist() == ["Drug", 40, 2000, len(pooled)]
    high = pooled[pooled.index > 1].sum()
    assert row["concordance_high"] == pytest.approx(high["sum"] / high["size"])
    assert row["correlation"] == pytest.approx(stats.spearmanr(pooled.index, pooled["mean"]).statistic)
    assert row["concordance_high"] > row["concordance"] > row["concordance_low"]


def test_each_filter_drops_a_drug():
    adata, responses, screen = study(0)

    def dropped_by(responses=responses, screen=screen, **options):
        table = oa.metrics.response_concordance(adata, responses, screen, patient="patient", **options)
        return table["dropped_by"].item()

    assert pd.isna(dropped_by())
    assert dropped_by(responses.assign(resistant=False), screen.abs()) == "match_ratio"
    adata.obs["treated"] = adata.obs["patient"].isin(responses["patient"])
    assert dropped_by(groupby="treated") == "overlap"
    adata.obsp["similarity"][:40] = np.linspace(-2, 2, 40)[:, None]
    assert dropped_by(screen=screen.assign(Drug=[1, -3] * 25)) == "match_difference"
    adata.obsp["similarity"][:40] = 0.5
    assert dropped_by() == "score_range"


def test_conflicting_courses_are_left_out():
    adata, responses, screen = study(0)
    responses = pd.concat([responses, responses[:3].assign(resistant=~responses["resistant"][:3]), responses[3:6]])
    assert oa.metrics.response_concordance(adata, responses, screen, patient="patient")["n_tumors"].item() == 37


def test_concordance_refuses():
    adata, responses, screen = study(0)
    with pytest.raises(ValueError, match="patient="):
        oa.metrics.response_concordance(adata, responses, screen)
    with pytest.raises(ValueError, match="share no drug"):
        oa.metrics.response_concordance(adata, responses.assign(drug="other"), screen)
    with pytest.raises(ValueError, match="True and False"):
        oa.metrics.response_concordance(adata, responses.assign(resistant="yes"), screen)
