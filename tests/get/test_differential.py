"""TMM, log-CPM and the moderated t test."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import oncoalign as oa
from oncoalign._core.stats.moderation import moderate


@pytest.fixture(scope="module")
def oracle(shared):
    folder = shared / "oracles/limma_edger"

    def read(name):
        if name.endswith(".parquet"):
            table = pd.read_parquet(folder / name)
            return table.set_index("sample") if "sample" in table else table
        return pd.read_csv(folder / name, sep="\t", index_col=0)

    return read


def counts_of(seed, depth=30, shape=(12, 150)):
    rng = np.random.default_rng(seed)
    means = depth * rng.lognormal(0, 1.2, shape[1]) * rng.lognormal(0, 0.5, shape)
    return pd.DataFrame(rng.poisson(means)).astype(float).rename(index="s{}".format, columns="g{}".format)


def plain_tmm(counts):
    sizes = counts.sum(axis=1)
    quartiles = np.quantile(counts, 0.75, axis=1) / sizes
    sparse_counts = np.median(quartiles) == 0
    ref = counts[
        np.sqrt(counts).sum(axis=1).argmax() if sparse_counts else np.abs(quartiles - quartiles.mean()).argmin()
    ]
    logs = []
    for row in counts:
        both = (row > 0) & (ref > 0)
        a, b, n = row[both] / row.sum(), ref[both] / ref.sum(), both.sum()
        kept = np.ones(n, dtype=bool)
        for values, trim in ((np.log2(a / b), 0.3), (np.log2(a) + np.log2(b), 0.05)):
            ranks, low = stats.rankdata(values), np.floor(n * trim) + 1
            kept &= (ranks >= low) & (ranks <= n + 1 - low)
        weights = 1 / ((1 - a) / row[both] + (1 - b) / ref[both])
        logs.append(np.average(np.log2(a / b)[kept], weights=weights[kept]) if kept.any() else 0)
    return np.exp2(logs - np.mean(logs))


def assert_matches_limma(table, expected):
    table = table.loc[expected.index]
    for ours, theirs in {"effect": "effect", "mean": "mean", "t": "t", "p_value": "p", "q_value": "q"}.items():
        np.testing.assert_allclose(table[ours], expected[theirs], rtol=1e-7, atol=1e-11, err_msg=ours)


def test_counts_match_edger_and_limma_trend(oracle):
    counts = oracle("counts.tsv").astype(float)
    adata = oa.pp.log_cpm(AnnData(counts, obs=oracle("samples.tsv")))
    np.testing.assert_allclose(adata.obs[["library_size", "tmm_factor"]], oracle("tmm.tsv"), rtol=1e-10)
    np.testing.assert_allclose(adata.X, oracle("logcpm.parquet")[adata.var_names], atol=1e-9)
    assert_matches_limma(oa.get.differential(adata, "group", covariates="lineage"), oracle("de_counts_trend.tsv"))


@pytest.mark.parametrize(("trend", "name"), [(None, "notrend"), (True, "trend")])
def test_screen_with_gaps_matches_limma(oracle, trend, name):
    adata, screen = AnnData(obs=oracle("samples.tsv")), oracle("screen.parquet")
    table = oa.get.differential(adata, "group", covariates="lineage", screen=screen[::-1], trend=trend)
    assert_matches_limma(table, oracle(f"de_screen_{name}.tsv"))
    assert table.loc["g0004", "n_samples"] == 0


@given(st.integers(0, 1000), st.sampled_from([0.05, 0.5, 3, 100]))
def test_tmm_equals_a_plain_version_even_with_ties_and_zeros(seed, depth):
    counts = counts_of(seed, depth)
    adata = oa.pp.log_cpm(counts, min_samples=0)
    np.testing.assert_allclose(adata.obs["tmm_factor"], plain_tmm(counts.to_numpy()), rtol=1e-9)


def test_log_cpm_undoes_depth_and_composition():
    rng = np.random.default_rng(0)
    base = rng.uniform(1e6, 1e7, 200)
    flooded = rng.poisson(3 * base)
    flooded[:10] *= 50
    values = oa.pp.log_cpm(pd.DataFrame([base, flooded]), min_samples=2).X
    np.testing.assert_allclose(values[0, 10:], values[1, 10:], atol=5e-3)


def test_log_cpm_takes_sparse_integers_and_drops_rare_genes():
    counts = counts_of(0).assign(rare=[5.0] + [0.0] * 11)
    adata = AnnData(sparse.csr_matrix(counts.to_numpy(dtype=int)), var=pd.DataFrame(index=counts.columns))
    result = oa.pp.log_cpm(adata)
    assert "rare" not in result.var_names
    np.testing.assert_allclose(result.X, oa.pp.log_cpm(counts).X, atol=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: c - 1000, "negative or missing"),
        (lambda c: c.mask(c == c.max().max()), "negative or missing"),
        (lambda c: c.mul(c.index != "s3", axis=0), "no reads.*s3"),
        (lambda c: c[:4], "Lower `min_samples`"),
    ],
)
def test_log_cpm_refuses(spoil, message):
    with pytest.raises(ValueError, match=message):
        oa.pp.log_cpm(spoil(counts_of(0)))


def cohort_of(seed, n=40, n_genes=30):
    rng = np.random.default_rng(seed)
    obs = pd.DataFrame(
        {"arm": list("ab") * (n // 2), "site": rng.choice(list("xyz"), n), "age": rng.normal(6e4, 9e3, n)}
    )
    values = rng.normal(5, rng.uniform(0.3, 3, n_genes), (n, n_genes))
    return AnnData(values, obs=obs.rename(index=str))


@given(st.integers(0, 1000), st.sampled_from([0, 0.1, 0.5]))
def test_t_equals_one_least_squares_fit_for_each_gene(seed, gaps):
    adata = cohort_of(seed)
    adata.X[np.random.default_rng(seed + 1).random(adata.shape) < gaps] = np.nan
    design = np.column_stack([adata.obs["arm"] == "b", pd.get_dummies(adata.obs["site"]), adata.obs["age"] / 1e4])
    fits = []
    for y in adata.X.T:
        x, y = design[np.isfinite(y)].astype(float), y[np.isfinite(y)]
        inverse, df = np.linalg.pinv(x), len(y) - np.linalg.matrix_rank(x)
        fits.append([inverse[0] @ y, np.linalg.norm(inverse[0]), np.sum((y - x @ inverse @ y) ** 2) / df, df])
    effect, unscaled, variance, df = np.array(fits).T
    table = oa.get.differential(adata, "arm", "b", covariates=["site", "age"], trend=False).loc[adata.var_names]
    np.testing.assert_allclose(table["effect"], effect, atol=1e-8)
    np.testing.assert_allclose(table["t"], effect / unscaled / np.sqrt(moderate(variance, df).variance), atol=1e-7)


def test_p_values_are_uniform_without_an_effect():
    assert stats.kstest(oa.get.differential(cohort_of(0, 12, 3000), "arm", "a")["p_value"], "uniform").pvalue > 0.01


def test_slope_on_a_matrix_of_several_blocks():
    adata = cohort_of(0, 600, 4000)
    slopes = oa.get.differential(adata, "age").loc[adata.var_names, "effect"]
    np.testing.assert_allclose(slopes, np.polyfit(adata.obs["age"], adata.X, 1)[0], atol=1e-12)


def test_gaps_are_left_out_except_for_model_rich_clusters():
    adata = cohort_of(0)
    adata.obs["model_rich"] = adata.obs["other"] = pd.Categorical(["0"] * 10 + ["1"] * 10 + [None] * 20)
    adata.obs["flag"] = pd.Categorical(["True"] * 10 + ["False"] * 10 + [None] * 20)
    assert set(oa.get.differential(adata, "model_rich", 0)["n_samples"]) == {40}
    assert set(oa.get.differential(adata, "other", 0)["n_samples"]) == {20}
    assert oa.get.differential(adata, "flag").equals(oa.get.differential(adata, "other", 0))


def test_counts_are_refused():
    adata = cohort_of(0)
    adata.X = np.exp2(adata.X)
    with pytest.raises(ValueError, match="log_cpm"):
        oa.get.differential(adata, "age")


def test_reference():
    adata = cohort_of(0)
    means = adata.to_df().groupby(adata.obs["site"]).mean()
    table = oa.get.differential(adata, "site", "x", reference="z").loc[adata.var_names]
    np.testing.assert_allclose(table["effect"], means.loc["x"] - means.loc["z"])


def test_a_group_rich_in_models_does_not_inherit_their_shift():
    adata = cohort_of(0, 200)
    adata.obs["kind"] = ["tumor"] * 100 + ["cell_line"] * 100
    adata.obs["flag"] = [True] * 10 + [False] * 100 + [True] * 90
    adata.X[100:] += 10
    assert oa.get.differential(adata, "flag")["q_value"].min() > 0.01
    assert set(oa.get.differential(adata, "flag", kind="tumor")["n_samples"]) == {100}


def test_screen_is_matched_through_a_column(simulated):
    screen = simulated.uns["simulated"]["screen"].to_df()
    simulated.obs["id"] = "id-" + simulated.obs_names
    table = oa.get.differential(simulated, "undifferentiated", screen=screen.rename(index="id-{}".format), id_key="id")
    means = screen.groupby(simulated.obs["undifferentiated"]).mean()
    np.testing.assert_allclose(table.loc[screen.columns, "effect"], means.loc[True] - means.loc[False], atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groupby": "arm"}, "Name the `group` to test.*'a', 'b'"),
        ({"groupby": "arm", "group": "a", "reference": "a"}, "nothing to compare"),
        ({"groupby": "arm", "group": "a", "covariates": "arm"}, "determined by 'arm'"),
        ({"groupby": "age", "screen": pd.DataFrame({"drug": [1.0]}, index=["other"])}, "id_key"),
    ],
)
def test_differential_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        oa.get.differential(cohort_of(0), **arguments)
