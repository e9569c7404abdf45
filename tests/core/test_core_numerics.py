"""The building blocks against plain float64 versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from oncoalign._core.alignment import classifier, mnn
from oncoalign._core.alignment.cpca import Clustered, contrastive_pca
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg import clusters, neighbors
from oncoalign._core.linalg.correlation import best_pairs, pearson
from oncoalign._core.linalg.distances import distances as all_distances
from oncoalign._core.linalg.distances import squared_distances
from oncoalign._core.linalg.neighbors import neighbor_graph
from oncoalign._core.linalg.pca import pca
from oncoalign._core.linalg.umap import fuzzy_graph, umap
from oncoalign._core.stats import anova
from oncoalign._core.stats.moments import moments

seeds = st.integers(0, 2**16)


def blobs(rng, n=150, n_groups=3, width=10):
    labels = np.arange(n) % n_groups
    return 6 * rng.normal(size=(n_groups, width))[labels] + rng.normal(size=(n, width)), labels


@given(
    seeds, st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix]), st.integers(1, 900)
)
def test_block_operations_do_not_depend_on_the_blocks(seed, form, block_bytes):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(0, 9, size=(23, 7))
    rows, columns = np.flatnonzero(rng.random(23) < 0.6), rng.permutation(7)[:4]
    view, expected, weights = Rows(form(matrix), rows, columns), matrix[np.ix_(rows, columns)], rng.random(len(rows))
    total = view.sum(lambda block, w, c: c * w @ block, 2, per_row=[weights], block_bytes=block_bytes)
    np.testing.assert_allclose(total, 2 * weights @ expected)
    np.testing.assert_array_equal(view.stack(np.negative, block_bytes=block_bytes), -expected)
    np.testing.assert_array_equal(view.subset(columns=np.array([2, 0])).dense(), expected[:, [2, 0]])


@given(seeds, st.integers(1, 700), st.integers(1, 30))
def test_top_k_equals_a_sort(seed, n, k):
    scores = np.random.default_rng(seed).integers(0, 200, size=(4, n)).astype(float)
    best = neighbors.top_k(scores, k)
    np.testing.assert_array_equal(np.take_along_axis(scores, best, axis=1), -np.sort(-scores)[:, :k])
    assert all(len(set(row)) == len(row) for row in best)


@given(seeds, st.integers(1, 40), st.integers(1, 12))
def test_nearest_equals_brute_force(seed, n, k):
    rng = np.random.default_rng(seed)
    queries, points = 100 + rng.normal(size=(9, 5)), 100 + rng.normal(size=(n, 5))
    indices, distances = neighbors.nearest(queries, points, k)
    np.testing.assert_array_equal(indices, cdist(queries, points).argsort()[:, :k])
    np.testing.assert_allclose(distances, np.sort(cdist(queries, points))[:, :k], atol=1e-9)


@given(seeds, st.integers(1, 6), st.integers(1, 6))
def test_mutual_pairs_follow_their_definition(seed, k_rows, k_columns):
    closeness = np.random.default_rng(seed).random((12, 5))
    ranks = [stats.rankdata(-closeness, axis=axis) for axis in (0, 1)]
    expected = (ranks[0] <= k_rows) & (ranks[1] <= k_columns)
    np.testing.assert_array_equal(mnn.mutual_pairs(closeness, k_rows, k_columns).toarray(), expected)


@given(seeds, st.integers(2, 200))
def test_pca_equals_the_svd_on_low_rank_data(seed, n):
    rng = np.random.default_rng(seed)
    matrix = 5 + (rng.normal(size=(n, 4)) * [9, 5, 3, 1]) @ rng.normal(size=(4, 60)) + 0.01 * rng.normal(size=(n, 60))
    found, centred = pca(Rows(matrix), 4, n_iter=2), matrix - matrix.mean(axis=0)
    np.testing.assert_allclose(found.variance, np.linalg.svd(centred)[1][: min(4, n - 1)] ** 2 / (n - 1), rtol=1e-6)
    np.testing.assert_allclose(found.scores, centred @ found.components, atol=1e-8)


@given(seeds, st.integers(30, 120))
def test_contrastive_pca_equals_the_full_eigendecomposition(seed, n_genes):
    rng = np.random.default_rng(seed)
    sides, covariances = [], []
    for n, strength in ((90, [5, 4, 3]), (40, [9, 1, 1])):  # the largest eigenvalue in size is negative
        matrix, labels = blobs(rng, n, width=n_genes)
        matrix += (rng.normal(size=(n, 3)) * strength) @ rng.normal(size=(3, n_genes))
        means = np.array([matrix[labels == label].mean(axis=0) for label in range(3)])
        sides.append(Clustered(Rows(matrix), labels, means))
        covariances.append(np.cov((matrix - means[labels]).T))
    values, vectors = contrastive_pca(*sides, 3)
    exact_values, exact_vectors = np.linalg.eigh(covariances[0] - covariances[1])
    np.testing.assert_allclose(values[:3], exact_values[:-4:-1], rtol=1e-8)
    np.testing.assert_allclose(np.abs(vectors.T @ exact_vectors[:, :-4:-1]), np.eye(3), atol=1e-6)


def test_f_is_near_scipys_when_there_are_many_samples_and_zero_for_constant_genes():
    rng = np.random.default_rng(0)
    matrix, labels = blobs(rng, 3000, width=50)
    matrix *= rng.uniform(0.3, 3, size=50)
    f = anova.moderated_f(anova.summarize(Rows(np.column_stack([matrix, np.full(3000, 7.1)]).astype("f4")), labels))
    np.testing.assert_allclose(f[:-1], stats.f_oneway(*(matrix[labels == i] for i in range(3))).statistic, rtol=0.02)
    assert f[-1] == 0


@given(seeds, st.integers(1, 30), st.integers(1, 30), st.integers(1, 5))
def test_correlations_and_their_best(seed, n, m, k):
    rng = np.random.default_rng(seed)
    left, right = rng.normal(size=(n, 20)), rng.normal(size=(m, 20))
    expected = np.corrcoef(left, right)[:n, n:]
    np.testing.assert_allclose(pearson(Rows(left), Rows(right)), expected, atol=1e-12)
    kept = (stats.rankdata(-expected, axis=0) <= k) | (stats.rankdata(-expected, axis=1) <= k)
    np.testing.assert_allclose(
        best_pairs(Rows(left), Rows(right), k, correlate=True).toarray(), expected * kept, atol=1e-12
    )


def test_a_small_class_is_not_outvoted():
    classes = np.repeat([0, 1], [400, 6])
    scores = np.where(classes == 1, 0.6, 0.3)[None]
    assert classifier.call(scores, classes, classifier.Scale(), k=25, by_vote=False).classes == [1]
    by_vote = classifier.call(scores, classes, classifier.Scale(), k=25, by_vote=True)
    assert (by_vote.classes[0], by_vote.confidence[0]) == (0, 19 / 25)


@pytest.mark.parametrize("n", [21, 46, 59, 300])
def test_clusters_have_no_singletons_and_do_not_mix_groups(n):
    points, truth = blobs(np.random.default_rng(0), n, n_groups=2)
    labels = clusters.cluster(points, k=20, resolution=5)
    assert np.bincount(labels).min() > 1
    assert n < 40 or all(len(set(truth[labels == label])) == 1 for label in set(labels))


def test_fuzzy_graph_equals_a_root_finder():
    from scipy.optimize import brentq

    points, _ = blobs(np.random.default_rng(0), 60)
    indices, distances = neighbors.nearest(points, points, 10)
    directed = np.zeros((60, 60))
    for i, gaps in enumerate(distances[:, 1:] - distances[:, 1:2]):
        width = brentq(lambda w, gaps=gaps: np.exp(-gaps / w).sum() - np.log2(10), 1e-6, 100)
        directed[i, indices[i, 1:]] = np.exp(-gaps / width)
    expected = 1 - (1 - directed) * (1 - directed.T)
    np.testing.assert_allclose(fuzzy_graph(indices, distances).toarray(), expected, atol=1e-5)


def test_umap_separates_groups_that_its_start_does_not():
    rng = np.random.default_rng(0)
    points, labels = blobs(rng, 300, n_groups=6)
    points[:, :2] = rng.normal(size=(300, 2))
    layout = umap(points, fuzzy_graph(*neighbor_graph(points, 10)), min_dist=0.5)
    assert (labels[neighbors.nearest(layout, layout, 6)[0]] == labels[:, None]).mean() > 0.97
    np.testing.assert_array_equal(layout, umap(points, fuzzy_graph(*neighbor_graph(points, 10)), min_dist=0.5))


def test_very_many_points_get_nearly_the_exact_neighbours(monkeypatch):
    points = blobs(np.random.default_rng(0), 2000, n_groups=20)[0].astype(np.float32)
    exact, lengths = neighbors.nearest(points, points, 10)
    monkeypatch.setattr(neighbors, "APPROXIMATE_FROM", 2000)
    monkeypatch.delattr(neighbors, "nearest")
    found, distances = neighbors.neighbor_graph(points, 10)
    assert (found == exact).mean() > 0.97
    np.testing.assert_allclose(distances[found == exact], lengths[found == exact], atol=0.05)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_distances_equal_scipy_and_keep_the_precision(dtype):
    points = np.random.default_rng(0).normal(size=(30, 5)).astype(dtype)
    points[3] = np.nan
    expected = cdist(points, points[:10])
    found = all_distances(points, points[:10])
    assert found.dtype == dtype
    np.testing.assert_allclose(found, expected, atol=3e-3)  # the root magnifies round-off near zero
    np.testing.assert_allclose(squared_distances(points, points[:10]), expected**2, atol=1e-4)


def test_moments_skip_gaps_and_a_summary_keeps_its_digits():
    matrix = np.random.default_rng(0).normal(size=(50, 4))
    matrix[:, 0], matrix[::7, 1] = 0.1, np.nan
    found = moments(Rows(matrix))
    np.testing.assert_allclose(found.mean, np.nanmean(matrix, axis=0))
    np.testing.assert_allclose(found.variance, np.nanvar(matrix, axis=0), atol=1e-12)
    far = (matrix + 1000).astype(np.float32)
    np.testing.assert_allclose(anova.summarize(Rows(far)).variance, far.astype(float).var(axis=0, ddof=1), rtol=1e-5)


def test_threads_keep_the_order_and_restore_blas_after_an_error():
    from threadpoolctl import threadpool_info

    from oncoalign._core.arrays.threads import in_threads

    before = threadpool_info()
    assert list(in_threads(lambda x: x * x, range(50))) == [x * x for x in range(50)]
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda x: 1 / x, range(-9, 9)))
    assert threadpool_info() == before
