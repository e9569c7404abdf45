"""Preranked GSEA."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncoalign as oa
from oncoalign._core.stats.gsea import _null_scores


def running_sum_score(weights, members):
    hits = np.isin(np.arange(len(weights)), members)
    steps = weights * hits if (weights * hits).any() else hits
    walk = np.cumsum(steps / steps.sum() - ~hits / (~hits).sum())
    return walk[np.abs(walk).argmax()]


def ranking_of(seed, n):
    return pd.Series(np.sort(np.random.default_rng(seed).normal(0.2, 1, n))[::-1]).rename(index="g{}".format)


def test_matches_fgsea(shared):
    folder = shared / "oracles/fgsea"
    expected = pd.read_csv(folder / "result.tsv", sep="\t", index_col=0)
    sets = {row[0]: row[2:] for row in (line.split("\t") for line in (folder / "sets.gmt").read_text().splitlines())}
    table = oa.get.gsea(pd.read_csv(folder / "ranking.tsv", sep="\t", index_col=0)["stat"], sets)
    assert set(table.index) == set(expected.index)
    table = table.loc[expected.index]
    assert table["size"].tolist() == expected["size"].tolist()
    assert table["leading_edge"].tolist() == expected["leadingEdge"].tolist()
    np.testing.assert_allclose(table["es"], expected["ES"], atol=1e-12)
    np.testing.assert_allclose(table["nes"], expected["NES"], rtol=0.01)
    p = expected["pval"]
    assert (abs(table["p_value"] - p) < 4 * np.sqrt(2 * p * (1 - p) / 30_000) + 2e-5).all()
    np.testing.assert_allclose(table["q_value"], expected["padj"], atol=0.02)


@given(st.integers(0, 1000), st.sets(st.integers(1, 20), min_size=1), st.sampled_from([0, 0.8]))
def test_shared_draws_score_like_the_running_sum(seed, sizes, zeros):
    rng = np.random.default_rng(seed)
    weights, sizes = rng.random(41) * (rng.random(41) >= zeros), np.array(sorted(sizes))
    draws = np.array([rng.permutation(41)[: sizes[-1]] for _ in range(5)])
    expected = [[running_sum_score(weights, draw[:size]) for draw in draws] for size in sizes]
    # Where the highest and the lowest point tie, round-off picks the sign.
    np.testing.assert_allclose(abs(_null_scores(weights, draws, np.argsort(draws, axis=1), sizes)), np.abs(expected))


def test_p_and_nes_equal_those_of_all_possible_sets():
    ranking = ranking_of(0, 13)
    sets = {"top": [0, 1, 5], "bottom": [3, 9, 11, 12], "middle": [2, 6, 7, 8]}
    table = oa.get.gsea(ranking.sample(frac=1, random_state=0), {k: ranking.index[v] for k, v in sets.items()})
    for name, members in sets.items():
        score = running_sum_score(ranking.abs().to_numpy(), members)
        null = np.array([running_sum_score(ranking.abs().to_numpy(), s) for s in combinations(range(13), len(members))])
        null = np.abs(null[null * score > 0])
        assert table.loc[name, "es"] == pytest.approx(score)
        assert table.loc[name, "nes"] == pytest.approx(score / null.mean(), rel=0.02)
        assert table.loc[name, "p_value"] == pytest.approx(np.mean(null >= abs(score) - 1e-9), abs=0.015)
    assert table.loc["top", "leading_edge"] == "g0,g1,g5"
    assert table.loc["bottom", "leading_edge"] == "g12,g11"


def test_size_limits_gaps_and_seed():
    ranking = ranking_of(0, 60)
    sets = {"tiny": ranking.index[:3], "fine": ranking.index[5:40:3], "all": ranking.index}
    ranking["g0"] = np.nan
    first, again, other = (oa.get.gsea(ranking, sets, n_permutations=999, seed=seed) for seed in (0, 0, 1))
    assert first.index.tolist() == ["fine"]
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda r: r.to_frame(), TypeError, "Series of numbers"),
        (lambda r: r * 0, ValueError, "ranks nothing"),
        (lambda r: r.mask(r == r.max(), np.inf), ValueError, "infinite"),
        (lambda r: pd.concat([r, r]), ValueError, "duplicate genes"),
        (lambda r: r[2:], ValueError, "No gene set has"),
    ],
)
def test_gsea_refuses(spoil, error, message):
    with pytest.raises(error, match=message):
        oa.get.gsea(spoil(ranking_of(0, 20)), {"set": ["g0", "g1", "g2", "g3"]})


def test_alignment_results_show_the_planted_normal_cells(aligned):
    sets = aligned.uns["simulated"]["gene_sets"]
    top = oa.get.gsea(oa.get.gene_statistic(aligned, "cpc"), sets, n_permutations=2000)
    assert top.index[0] in {"SIM_T_CELL", "SIM_B_CELL", "SIM_MYELOID", "SIM_FIBROBLAST", "SIM_ENDOTHELIAL"}
    correction = oa.get.gene_statistic(aligned, "correction")
    assert oa.get.gsea(correction, sets, n_permutations=2000).loc["SIM_CULTURE", "nes"] > 1.5


def test_gene_statistic_refuses(simulated, aligned):
    with pytest.raises(ValueError, match=r"oa\.tl\.cpca"):
        oa.get.gene_statistic(simulated, "cpc")
    with pytest.raises(ValueError, match="`which` must be one of 1"):
        oa.get.gene_statistic(aligned, "cpc", 0)
