"""Every unit of the same truth converts to the same values, and what cannot be told is asked for."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from hypothesis import given
from hypothesis import strategies as st

import oncoalign as oa

RNG = np.random.default_rng(0)
LENGTHS = pd.Series(RNG.integers(500, 9000, 300), index=[f"g{i}" for i in range(300)])
COUNTS = pd.DataFrame(RNG.negative_binomial(0.3, 0.001, (4, 300)), index=list("abcd"), columns=LENGTHS.index)
FPKM = (COUNTS / LENGTHS).div(COUNTS.sum(axis=1), axis=0) * 1e9
TPM = FPKM.div(FPKM.sum(axis=1), axis=0) * 1e6
LOG2 = np.log2(TPM + 1)
COPIES = pd.DataFrame([[2, 2, 1, 4, 2, np.nan], [4, 4, 2, 8, 4, 4]], index=["a", "b"], columns=list("uvwxyz"))
RATIO = COPIES.div([2, 4], axis=0)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LOG2, {}),
        (TPM, {}),
        (np.log2(TPM + 0.001), {}),
        (FPKM, {"unit": "fpkm"}),
        (COUNTS, {"lengths": LENGTHS[::-1]}),
    ],
)
def test_expression_units(table, options):
    before = table.copy()
    np.testing.assert_allclose(oa.pp.convert_expression(table, **options).X, LOG2, atol=1e-4)
    pd.testing.assert_frame_equal(table, before)


@given(st.lists(st.integers(1, 1000), min_size=4, max_size=4))
def test_counts_without_lengths_give_cpm_at_any_depth(depths):
    expected = np.log2(COUNTS.div(COUNTS.sum(axis=1), axis=0) * 1e6 + 1)
    np.testing.assert_allclose(oa.pp.convert_expression(COUNTS.mul(depths, axis=0)).X, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (FPKM, {}, "Cannot tell .* 'fpkm'"),
        (LOG2 - LOG2.mean(), {}, "centred"),
        (TPM, {"unit": "log2"}, "not 'log2'"),
        (-TPM, {"unit": "tpm"}, "not 'tpm'"),
        (COUNTS, {"lengths": LENGTHS[1:]}, "length for 'g0'"),
        (COUNTS.mul([0, 1, 1, 1], axis=0), {}, "no reads in 'a'"),
    ],
)
def test_expression_that_is_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        oa.pp.convert_expression(table, **options)


def test_a_unit_in_the_file_name_counts_only_while_values_are_linear(tmp_path):
    FPKM.to_csv(tmp_path / "lines_rpkm.csv")
    adata = oa.io.read_matrix(tmp_path / "lines_rpkm.csv", genes_in="columns")
    np.testing.assert_allclose(oa.pp.convert_expression(adata).X, LOG2, atol=1e-4)
    adata.X = np.log2(adata.X + 1)
    assert oa.pp.convert_expression(adata) is adata


@pytest.mark.parametrize(
    ("table", "scale"),
    [(np.log2(RATIO) * 1.0001, None), (COPIES, None), (RATIO, "ratio"), (np.log2(RATIO + 1), "log2_ratio_plus_1")],
)
def test_copy_number_scales(table, scale):
    np.testing.assert_allclose(oa.pp.convert_copy_number(table, scale).X, np.log2(RATIO), atol=1e-3)


def test_scales_that_are_neutral_at_one_are_asked_for():
    for table in (RATIO, np.log2(RATIO + 1)):
        with pytest.raises(ValueError, match="Cannot tell .* 'ratio' .* 'log2_ratio_plus_1'"):
            oa.pp.convert_copy_number(table)
    with pytest.raises(ValueError, match="not 'ratio'"):
        oa.pp.convert_copy_number(np.log2(RATIO), "ratio")


def test_gistic_calls():
    converted = oa.pp.convert_copy_number(pd.DataFrame([[-2, -1, 0, 1, 2]], index=["a"], columns=list("vwxyz")))
    np.testing.assert_allclose(converted.X, [[-5, -1, 0, np.log2(1.5), 1]], rtol=1e-6)
    assert converted.uns["converted_from"] == "gistic"


def test_real_log2_data_passes_without_a_question(shared):
    for pattern, convert in (
        ("expression/*_lines.h5ad", oa.pp.convert_expression),
        ("expression/pdac*.h5ad", oa.pp.convert_expression),
        ("multiomic/*_rna.h5ad", oa.pp.convert_expression),
        ("multiomic/*_cna.h5ad", oa.pp.convert_copy_number),
        ("formats/*cna_log2.txt", oa.pp.convert_copy_number),
    ):
        tables = [oa.io.read_matrix(path) for path in (shared / "data").glob(pattern)]
        assert tables
        assert all(convert(table) is table for table in tables)


@pytest.mark.parametrize("base", [None, 10, 2])
def test_scanpys_logarithms_are_brought_to_base_two(tmp_path, base):
    logged = sc.pp.log1p(ad.AnnData(FPKM), base=base, copy=True)
    oa.io.write(logged, tmp_path / "a.h5ad")
    for table in (logged, oa.io.read_matrix(tmp_path / "a.h5ad")):
        converted = oa.pp.convert_expression(table)
        np.testing.assert_allclose(oa.pp.convert_expression(converted).X, np.log2(FPKM + 1), atol=1e-4)
        combined = oa.pp.combine(tumor=table, cell_line=LOG2.add_prefix("line_", axis=0))
        np.testing.assert_allclose(combined["rna"].X[:4], np.log2(FPKM + 1), atol=1e-4)
    np.testing.assert_array_equal(oa.pp.convert_expression(logged, "log2").X, logged.X)


def test_natural_logarithms_without_a_note():
    np.testing.assert_allclose(oa.pp.convert_expression(np.log1p(TPM)).X, LOG2, atol=1e-4)
    np.testing.assert_allclose(oa.pp.convert_expression(np.log1p(FPKM), "log1p").X, np.log2(FPKM + 1), atol=1e-4)


@pytest.mark.parametrize("name", ["tpm.csv", "lines_fpkm.csv"])
def test_values_outrank_the_file_name(tmp_path, name):
    COUNTS.to_csv(tmp_path / name)
    assert (
        oa.pp.convert_expression(oa.io.read_matrix(tmp_path / name, genes_in="columns")).uns["converted_from"]
        == "counts"
    )
    (TPM * 30).to_csv(tmp_path / name)
    with pytest.raises(ValueError, match="Cannot tell"):
        oa.pp.convert_expression(oa.io.read_matrix(tmp_path / name, genes_in="columns"))
