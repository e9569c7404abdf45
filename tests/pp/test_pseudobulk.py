import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import oncoalign as oa
from oncoalign.pp import _pseudobulk


def draw_cells(profiles, n_cells=40, depth=4000, seed=0):
    """Draw shuffled cells from a table of log2(x+1) profiles."""
    rng = np.random.default_rng(seed)
    linear = np.maximum(np.exp2(profiles.to_numpy(dtype=float)) - 1, 0)
    origin = rng.permutation(np.repeat(np.arange(len(profiles)), n_cells))
    cells = ad.AnnData(sparse.csr_matrix(rng.multinomial(depth, (linear / linear.sum(1)[:, None])[origin]), dtype="f"))
    cells.var_names = list(profiles.columns)
    cells.obs["line"] = [f"cells of {name}" for name in profiles.index[origin]]
    cells.obs["cluster"] = rng.integers(2, size=len(origin))
    return cells


def plain(cells, by):
    sums = cells.to_df().astype(float).groupby(by).sum()
    return np.log2(sums.div(sums.sum(axis=1), axis=0) * 1e6 + 1)


def save(cells, path):
    oa.io.write(cells, path / "cells.h5ad")
    return path / "cells.h5ad"


@pytest.fixture
def cells(simulated):
    return draw_cells(simulated["rna"].to_df().iloc[-4:, :300])


@pytest.mark.parametrize("form", ["csr", "csc", "dense", "integer", "view", "backed", "backed dense", "lazy", "layer"])
def test_every_form_gives_the_plain_answer(cells, form, tmp_path, monkeypatch):
    monkeypatch.setattr(_pseudobulk, "BLOCK_BYTES", 100_000)
    expected = plain(cells, cells.obs["line"])
    if form in ("dense", "integer", "backed dense"):
        cells.X = cells.X.toarray().astype(np.uint16 if form == "integer" else np.float32)
    if form == "csc":
        cells.X = cells.X.tocsc()
    elif form == "view":
        cells = cells[::-1]
    elif form == "layer":
        cells.layers["counts"], cells.X = cells.X, cells.X.log1p()
    elif form == "lazy":
        pytest.importorskip("xarray")
        cells = ad.experimental.read_lazy(save(cells, tmp_path))
    elif form.startswith("backed"):
        cells = ad.read_h5ad(save(cells, tmp_path), backed="r")
    result = oa.pp.pseudobulk(cells, "line", layer="counts" if form == "layer" else None)
    assert list(result.obs_names) == list(expected.index) and list(result.var_names) == list(expected.columns)
    np.testing.assert_allclose(result.X, expected, atol=1e-5)


@given(labels=st.lists(st.sampled_from(["b", "a", "c/d", None]), min_size=8, max_size=30), min_cells=st.integers(1, 2))
def test_unlabelled_cells_and_small_groups_are_left_out(labels, min_cells):
    labels = pd.Series([*labels, "a", "a"], dtype=object)
    cells = ad.AnnData(np.random.default_rng(0).poisson(3, (len(labels), 6)) + 1)
    cells.obs["group"] = pd.Categorical(labels, categories=["unused", "c/d", "b", "a"])
    sizes = labels.value_counts()
    result = oa.pp.pseudobulk(cells, "group", min_cells=min_cells)
    assert result.obs["n_cells"].to_dict() == sizes[sizes >= min_cells].to_dict()
    np.testing.assert_allclose(result.X, plain(cells, labels.to_numpy()).loc[result.obs_names], atol=1e-5)


def test_keeps_the_annotation_that_holds_for_a_whole_group(cells, tmp_path):
    cells.obs["donor"] = cells.obs["line"].str[-3:]
    cells.obs["barcode"] = np.arange(cells.n_obs)
    result = oa.pp.pseudobulk(cells, ["line", "cluster"])
    assert list(result.obs) == ["line", "cluster", "donor", "n_cells", "n_counts"]
    assert result.obs.loc["cells of SIM-M150_1", "donor"] == "150"
    assert (result.obs["n_counts"] == 4000 * result.obs["n_cells"]).all()
    assert ad.read_h5ad(save(result, tmp_path)).shape == (8, 300)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (np.log1p, {}, "log-normalised"),
        (lambda x: x - 1, {}, "negative"),
        (lambda x: x * np.nan, {}, "NaN"),
        (lambda x: x * 0, {}, "no counts"),
        (np.asarray, {"min_cells": 1000}, "Lower `min_cells`"),
        (np.asarray, {"layer": "raw"}, "no 'raw' among the entries of layers"),
        (np.asarray, {"groupby": "sample"}, "no 'sample' among the columns. They are 'line', 'cluster'"),
    ],
)
def test_bad_input_is_refused(cells, change, options, message):
    cells.X = change(cells.X.toarray())
    with pytest.raises(ValueError, match=message):
        oa.pp.pseudobulk(cells, **{"groupby": "line"} | options)


def test_profiles_are_called_like_the_lines_that_they_came_from(simulated):
    rna = simulated["rna"]
    lines = rna[(rna.obs["kind"] != "tumor") & ~rna.obs["undifferentiated"] & (rna.obs["lineage"] != "sim_08")][:40]
    profiles = oa.pp.pseudobulk(draw_cells(lines.to_df()), "line")
    mdata = oa.pp.combine(tumor=rna[rna.obs["kind"] == "tumor"], single_cell=profiles)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    assert list(mdata.obs.loc[profiles.obs_names, "lineage_pred"]) == list(lines.obs["lineage"])


def test_profiles_are_projected_like_the_lines_that_they_came_from(aligned):
    lines = aligned["rna"][
        aligned.obs.query("kind != 'tumor' and lineage != 'sim_08' and ~undifferentiated").index[:20]
    ]
    profiles = oa.pp.pseudobulk(draw_cells(lines.to_df()), "line")
    oa.tl.project(profiles, oa.tl.build_reference(aligned, labels="lineage"))
    assert list(profiles.obs["lineage_pred"]) == list(lines.obs["lineage"])


def test_cells_of_real_lines_find_their_lines_again(yardstick, tmp_path):
    lines = yardstick.pan_cancer("hpa").model["rna"].to_df().sort_index().iloc[:12]
    backed = ad.read_h5ad(save(draw_cells(lines), tmp_path), backed="r")
    correlation = np.corrcoef(oa.pp.pseudobulk(backed, "line").X, lines)[:12, 12:]
    assert list(correlation.argmax(axis=1)) == list(range(12))
    assert np.diag(correlation).min() > 0.8
