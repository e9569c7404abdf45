import tracemalloc

import mudata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import oncoalign as oa

SMALL = {"n_tumors": 30, "n_models": 8, "n_genes": 200}


def set_score(mdata, name):
    sets = mdata.uns["simulated"]["gene_sets"]
    return mdata["rna"].to_df()[list(sets.loc[sets["source"] == name, "target"])].mean(axis=1)


@given(n_tumors=st.integers(12, 90), n_models=st.integers(4, 30), seed=st.integers(0, 1000))
def test_any_size_has_lineages_on_one_side_and_on_both(n_tumors, n_models, seed):
    mdata = oa.datasets.simulate(n_tumors=n_tumors, n_models=n_models, n_genes=100, modalities=["rna"], seed=seed)
    tumors, models = (set(mdata.obs.loc[mdata.obs["kind"] == kind, "lineage"]) for kind in ("tumor", "cell_line"))
    assert tumors - models and models - tumors and tumors & models
    assert mdata["rna"].shape == (n_tumors + n_models, 100)
    assert 0 <= mdata["rna"].X.min() < mdata["rna"].X.max() < 25


def test_only_the_seed_changes_the_values():
    first = oa.datasets.simulate(**SMALL)["rna"].X
    np.testing.assert_array_equal(first, oa.datasets.simulate(**SMALL, modalities=["rna"])["rna"].X)
    assert not np.array_equal(first, oa.datasets.simulate(**SMALL, seed=1)["rna"].X)


@pytest.mark.parametrize("modality", ["rna", "meth", "cna"])
def test_subtypes_show_in_every_modality(simulated, modality):
    adata = simulated[modality]
    adata = adata[adata.obs["lineage"] == "sim_01"]
    values, is_tumor = adata.to_df(), adata.obs["kind"] == "tumor"
    means = values[is_tumor].groupby(adata.obs["subtype"], observed=True).mean()
    lines = adata.obs_names[~is_tumor & ~adata.obs["undifferentiated"]]
    scores = (values.loc[lines] @ (means.iloc[0] - means.iloc[1])).groupby(adata.obs["subtype"], observed=True)
    assert scores.min().iloc[0] > scores.max().iloc[1]


def test_planted_sets_follow_the_planted_states(simulated):
    obs, truth = simulated.obs, simulated.uns["simulated"]
    assert set_score(simulated, "SIM_T_CELL").corr(truth["proportions"]["sim_t_cell"]) > 0.8
    assert set_score(simulated, "SIM_CULTURE").corr(obs["kind"] == "cell_line") > 0.8
    assert set_score(simulated, "SIM_MESENCHYMAL").corr(obs["undifferentiated"]) > 0.7
    assert set(truth["drivers"]) < set(truth["gene_sets"]["target"])
    np.testing.assert_allclose(truth["proportions"]["cancer"], obs["purity"].dropna(), atol=1e-6)


@pytest.mark.parametrize("modality", ["meth", "meth_probes"])
def test_the_reference_unmixes_the_tumors(modality):
    mdata = oa.datasets.simulate(n_tumors=80, n_models=8, n_genes=800, modalities=["rna", modality])
    truth, adata = mdata.uns["simulated"], mdata[modality]
    reference = truth["reference"].to_df().groupby(truth["reference"].obs["cell_type"], observed=True).mean()
    assert list(reference.columns) == list(adata.var_names)
    betas = adata.to_df()[adata.obs["kind"] == "tumor"]
    profiles = np.vstack([reference.loc["sim_fibroblast"], reference.drop("sim_fibroblast"), betas.mean()])
    estimate = betas.apply(lambda row: nnls(profiles.T, row)[0][0], axis=1)
    assert estimate.corr(truth["proportions"]["sim_fibroblast"]) > 0.7


def test_screen_has_gaps_and_predicts_the_tumors(simulated):
    truth, subtype = simulated.uns["simulated"], simulated.obs["subtype"].astype(str)
    screen = truth["screen"].to_df()
    assert 0.05 < screen.isna().to_numpy().mean() < 0.15
    lines, tumors = (table.groupby(subtype).mean() - table.mean() for table in (screen, truth["responses"]))
    assert lines.stack().corr(tumors.stack()) > 0.7


def test_some_lines_are_siblings_and_some_samples_lack_a_modality(simulated):
    lines = simulated.obs[simulated.obs["kind"] == "cell_line"]
    pairs = lines[lines["patient"].duplicated(keep=False)].groupby("patient", observed=True)
    assert len(pairs) == 5 and (pairs["subtype"].nunique() == 1).all()
    assert simulated["rna"].n_obs == 750 > simulated["meth"].n_obs > 700


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["h5mu", "zarr"])
def test_truth_survives_a_round_trip(tmp_path, suffix):
    mdata = oa.datasets.simulate(**SMALL)
    oa.io.write(mdata, tmp_path / f"cohort.{suffix}")
    before, after = (
        mdata.uns["simulated"],
        getattr(mudata, f"read_{suffix}")(tmp_path / f"cohort.{suffix}").uns["simulated"],
    )
    assert list(after["drivers"]) == list(before["drivers"])
    for name in ("gene_sets", "proportions", "responses"):
        np.testing.assert_array_equal(after[name], before[name])
    for name in ("reference", "screen"):
        pd.testing.assert_frame_equal(
            after[name].to_df(), before[name].to_df(), check_index_type=False, check_column_type=False
        )


def test_memory_peaks_near_twice_the_matrix():
    oa.datasets.simulate(**SMALL)
    tracemalloc.start()
    matrix = oa.datasets.simulate(n_tumors=4000, n_models=400, n_genes=6000, modalities=["rna"])["rna"].X
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix.dtype == np.float32 and peak < 2.5 * matrix.nbytes


@pytest.mark.parametrize(
    "options", [{"n_tumors": 2}, {"n_genes": 10.5}, {"modalities": ["protein"]}, {"modalities": []}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        oa.datasets.simulate(**options)
