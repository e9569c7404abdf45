"""The parts of the default alignment, against plain versions and planted truth."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.stats import rankdata

from oncoalign._core.alignment import space
from oncoalign._core.alignment.breadth import count_groups
from oncoalign._core.alignment.contamination import Contamination
from oncoalign._core.alignment.places import place_studies
from oncoalign._core.alignment.scale import on_rank_scale, on_rank_scale_with_gaps
from oncoalign._core.alignment.studies import Survey, find_normal_cells
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.choice.verdict import relative_distances


@given(n=st.integers(1, 5), p=st.integers(2, 300), levels=st.integers(2, 500), seed=st.integers(0, 999))
def test_the_scale_is_the_squared_mid_quantile_whatever_the_platform(n, p, levels, seed):
    values = np.random.default_rng(seed).integers(levels, size=(n, p)).astype(float)
    expected = 10 * ((rankdata(values, axis=1) - 0.5) / p) ** 2
    np.testing.assert_allclose(on_rank_scale(values), expected, atol=1e-5)
    np.testing.assert_allclose(on_rank_scale(0.3 * values - 7), expected, atol=1e-5)
    np.testing.assert_allclose(on_rank_scale_with_gaps(values, values[0]), expected, atol=1e-5)


def test_a_table_without_its_low_genes_keeps_its_place_on_the_scale():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=3000)
    values = levels + 0.2 * rng.normal(size=(3, 3000))
    kept = levels > -0.5
    scaled = on_rank_scale_with_gaps(np.where(kept, values, np.nan), levels)
    assert np.isnan(scaled[:, ~kept]).all()
    assert np.abs(scaled - on_rank_scale(values))[:, kept].mean() < 0.05
    assert np.abs(on_rank_scale(values[:, kept]) - on_rank_scale(values)[:, kept]).mean() > 0.5


@pytest.mark.parametrize("n_groups", [1, 2, 5, 12])
def test_separate_groups_are_counted_and_a_continuum_is_not(n_groups):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 40)) * np.linspace(2, 0.5, 40) + 30 * np.eye(40)[np.arange(300) % n_groups]
    assert count_groups(points - points.mean(axis=0)) == pytest.approx(n_groups, abs=0.3)


def test_places_are_the_posterior_mean_of_the_stated_model():
    rng, k = np.random.default_rng(0), 4
    survey = SimpleNamespace(n_groups=np.array([8.0, 1.2, 2.0]), is_tumor=np.array([True, False, False]))
    survey.wide = np.array([0.75, 0, 0])
    *scatters, normal = (a @ a.T for a in rng.normal(size=(4, k, k)))
    means = rng.normal(size=(3, k))
    places, breadths = place_studies(survey, means, scatters, normal, 0.3)

    spreads = np.array([np.trace(scatter) for scatter in scatters])
    says = (survey.n_groups * spreads / spreads.max()) ** 3
    prior = block_diag(*(np.average(scatters, axis=0, weights=says) / say for say in says))
    offsets = block_diag(*(0.3 * np.eye(k) + is_tumor * normal for is_tumor in survey.is_tumor))
    common = 1e7 * np.tile(np.eye(k), (3, 3))  # the mean of all, about which nothing is known
    np.testing.assert_allclose(
        places.ravel(), prior @ np.linalg.solve(prior + offsets + common, means.ravel()), atol=1e-5
    )
    np.testing.assert_allclose(breadths, says / says.sum())


def test_each_group_of_tumors_has_its_own_contamination():
    rng = np.random.default_rng(0)
    group, scores = np.arange(400) % 2, rng.normal(size=(400, 1)).astype("f4")
    pure = 0.7 * np.eye(4, dtype="f4")[group]
    points = pure + 0.1 * scores * np.eye(4, dtype="f4")[2 + group]
    corrected, excess = Contamination.of(points, scores).remove(points, scores)
    assert np.abs(corrected - pure).mean() < 0.3 * np.abs(points - pure).mean()
    assert np.corrcoef(excess[:, 0], scores[:, 0])[0, 1] > 0.99


@pytest.fixture(scope="module")
def planted():
    """Eight lineages on both sides. Genes 0 to 39 follow normal cells, and 40 to 79 a programme in all tumors."""
    rng, n, p = np.random.default_rng(0), 240, 400
    lineage, is_model = np.arange(2 * n) % 8, np.arange(2 * n) >= n
    lineages = rng.normal(size=(8, p))
    values = lineages[lineage] + 0.3 * rng.normal(size=(2 * n, p))
    values[:n, :40] += 3 + rng.normal(size=(n, 1))
    values[:n, 40:80] += 0.7 * rng.normal(size=(n, 1))
    # Culture changes each lineage in its own way, along one direction that pairs alone can show.
    values[n:, 80:120] += rng.normal(size=(8, 1))[lineage[n:]]
    survey = Survey(Rows(values.astype("f4")), is_model.astype(int), np.array([True, False]), np.arange(2 * n), None)
    normal = find_normal_cells(survey, 1)
    return survey, normal, space.fit_space(survey, normal, 30, 50, 5)


def test_the_first_contrastive_component_is_the_normal_cells(planted):
    slopes = planted[1].slopes[0]
    assert np.abs(slopes[:40]).sum() > 0.7 * np.abs(slopes).sum()


def test_genes_that_normal_cells_raise_are_weighed_down(planted):
    survey, _, fit = planted
    assert fit.space.gene_weights[survey.genes < 40].mean() < 0.5 * np.median(fit.space.gene_weights)


@pytest.mark.parametrize(("first", "most"), [(40, 0.25), (80, 0.6)], ids=["within tumors", "within pairs"])
def test_directions_that_are_no_cancer_are_shrunk(planted, first, most):
    survey, _, fit = planted
    direction = (survey.genes // 40 == first // 40) * fit.space.gene_weights @ fit.space.basis
    assert np.linalg.norm(direction @ fit.space.metric) < most * np.linalg.norm(direction)


def test_lone_tumors_are_not_moved_towards_models_that_resemble_their_normal_cells(monkeypatch):
    rng, p = np.random.default_rng(0), 600
    lineages, group = rng.normal(size=(7, p)) * np.r_[0.3, np.ones(6)][:, None], np.arange(210) % 7
    models = lineages[group] + 0.3 * rng.normal(size=(210, p))
    tumors = lineages[0] + rng.uniform(0, 0.6, (60, 1)) * lineages[1] + 0.3 * rng.normal(size=(60, p))
    tumors += np.outer(np.arange(60) % 2 - 0.5, 0.7 * rng.normal(size=p))  # two subtypes
    values, study = Rows(np.vstack([tumors, models]).astype("f4")), np.repeat([0, 1], [60, 210])
    survey = Survey(values, study, np.array([True, False]), np.arange(270), None)

    def lead():
        points = space.fit_space(survey, find_normal_cells(survey, 4), 20, 50, 5).points
        scores = points[60:] @ points[:60].mean(axis=0)
        return scores[group == 0].mean() - scores[group == 1].mean()

    anchored = lead()
    monkeypatch.setattr(space, "loneness", lambda survey: 0)
    assert anchored > max(lead(), 0) + 0.03


def beside_a_background(rng, mine, lineages, of_models, p):
    """Fit one narrow study of tumors, a broad one and a panel. Return the fit and each model's lineage."""
    groups = [np.arange(30 * len(part)) % len(part) for part in (lineages, of_models)]
    values = np.vstack([np.tile(mine, (60, 1)), lineages[groups[0]], of_models[groups[1]]])
    study = np.repeat([0, 1, 2], [60, *map(len, groups)])
    values += 0.3 * rng.normal(size=values.shape) + 0.2 * rng.normal(size=(3, p))[study]
    survey = Survey(Rows(values.astype("f4")), study, np.array([True, True, False]), np.arange(len(study)), None)
    return space.fit_space(survey, find_normal_cells(survey, 4), 20, 50, 5), groups[1]


def test_a_lineage_that_the_broad_tumors_lack_is_farther_from_its_relative_than_from_a_match():
    rng, p = np.random.default_rng(0), 600
    lineages, relative = rng.normal(size=(7, p)), rng.normal(size=(1, p))
    new = 0.7 * relative + 0.7 * rng.normal(size=p)

    def distance(mine, of_models):
        fit, group = beside_a_background(rng, mine, lineages, of_models, p)
        centre = fit.points[:60].mean(axis=0)
        return relative_distances(fit.points[-len(group) :][group == 0].mean(axis=0) @ centre, centre).item()

    with_relative = np.vstack([relative, lineages])
    assert distance(lineages[0], lineages) < 0.8
    assert distance(new, with_relative) > 1.25 * distance(lineages[0], lineages)
