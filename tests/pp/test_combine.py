import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oncoalign as oa


def table(prefix, n=4, genes=range(80), seed=0):
    values = np.random.default_rng(seed).uniform(0, 12, size=(n, len(genes)))
    return pd.DataFrame(values, index=[f"{prefix}{i}" for i in range(n)], columns=[f"g{i}" for i in genes])


def test_genes_are_matched_by_name_and_the_rest_reported(caplog):
    tumors, models = table("t"), table("m", genes=range(89, 9, -1), seed=1)
    mdata = oa.pp.combine(cell_line=models, tumor=tumors)
    pd.testing.assert_frame_equal(
        mdata["rna"].to_df(), pd.concat([tumors, models], join="inner"), check_index_type=False, check_column_type=False
    )
    assert list(mdata.obs["kind"]) == ["tumor"] * 4 + ["cell_line"] * 4
    assert set(mdata.uns["combine"]["dropped"]["rna"]["tumor"]) == {f"g{i}" for i in range(10)}
    assert "10 from tumor, 10 from cell_line" in caplog.text


def test_samples_may_lack_modalities_and_tumor_only_features_stay():
    mdata = oa.pp.combine(
        tumor={"rna": table("t"), "meth": table("t", 6).iloc[::-1] / 12},
        pdx={"meth": table("m", genes=range(60)) / 12},
        cell_line=table("c"),
    )
    assert mdata.n_obs == 14
    assert mdata["meth"].n_vars == 80
    assert mdata["meth"].to_df().loc["m0"].isna().sum() == 20
    assert mdata["meth"].to_df().loc["t1", "g3"] == table("t", 6).loc["t1", "g3"] / 12
    assert mdata.obs.loc[["t5", "m0", "c0"], "kind"].tolist() == ["tumor", "pdx", "cell_line"]


def test_an_inputs_own_kind_is_kept():
    models = ad.AnnData(table("m"), obs=pd.DataFrame({"kind": ["pdx", "pdx", "line", None]}, index=table("m").index))
    mdata = oa.pp.combine(tumor=table("t"), model=models)
    assert mdata.obs["input_kind"].dropna().tolist() == ["pdx", "pdx", "line"]
    assert list(models.obs) == ["kind"]


@pytest.mark.parametrize("suffix", [".h5mu", ".zarr"])
def test_awkward_annotation_can_be_saved_with_mudatas_own_writers(tmp_path, suffix):
    tumors = ad.AnnData(table("t"))
    tumors.obs_names = tumors.obs_names.astype("string")
    tumors.obs = tumors.obs.assign(
        **{"Primary/Metastasis": pd.array(["a", "b", None, "d"], dtype="string")},
        flag=[True, False, True, True],
        age=pd.array([1.5, None, 2, 3], dtype="Float64"),
        count=[1, 2, 3, 4],
        nothing=None,
        mixed=[1, "two", 3.0, None],
    )
    path = str(tmp_path / f"x{suffix}")
    getattr(oa.pp.combine(tumor=tumors, cell_line=table("m")), f"write_{suffix[1:]}")(path)
    obs = getattr(md, f"read_{suffix[1:]}")(path).obs
    assert obs["Primary_Metastasis"].dropna().tolist() == ["a", "b", "d"]
    assert obs["flag"].dropna().tolist() == [True, False, True, True]
    assert obs["age"].dropna().tolist() == [1.5, 2, 3]
    assert obs["count"].dropna().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, np.asfortranarray, lambda x: x.astype(int)])
def test_any_array_gives_the_same_matrix(form):
    values = table("t").round()
    tumors = ad.AnnData(values)
    tumors.X = form(values.to_numpy().copy())
    mdata = oa.pp.combine(tumor=tumors[1:], cell_line=table("m"))
    np.testing.assert_array_equal(mdata["rna"].X[:3], values[1:])
    assert mdata["rna"].X.flags.writeable


def changed(frame, value):
    frame = frame.copy()
    frame.iloc[1, 2] = value
    return frame


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (changed(table("m"), np.nan), "NaN or infinite.*'m1'"),
        (changed(table("m"), -np.inf), "NaN or infinite"),
        (2 ** table("m"), "counts or linear"),
        (table("m").T, "cell_line table is probably transposed"),
        (table("m", genes=range(100, 180)), "share no genes"),
        (table("m", genes=range(75, 180)), "share 5 genes"),
        (table("m").rename(columns={"g1": "g0"}), "duplicate feature names.*'g0'"),
        (table("m").rename(index={"m1": "m0"}), "duplicate sample names.*'m0'"),
        (table("m").rename(index={"m1": "t2"}), "same sample names.*'t2'"),
        (table("m").assign(name="x"), "not numbers: 'name'"),
        (table("m").mul([1, 0, 1, 1], axis=0), "constant across genes in 'm1'"),
        (table("m").iloc[:0], "is empty"),
        ({}, "no modality"),
    ],
)
def test_bad_tables_are_named(models, message):
    with pytest.raises(ValueError, match=message):
        oa.pp.combine(tumor=table("t"), cell_line=models)


def test_bad_calls_are_named():
    with pytest.raises(ValueError, match="both tables are probably transposed"):
        oa.pp.combine(tumor=table("t").T, cell_line=table("m").T)
    with pytest.raises(ValueError, match="at least one kind of model"):
        oa.pp.combine(tumor=table("t"))
    with pytest.raises(TypeError, match="read_matrix"):
        oa.pp.combine(tumor="tumors.csv", cell_line=table("m"))


def test_normal_tissue_is_not_taken_for_a_tumor(caplog):
    tumors = table("t").set_axis(["TCGA-AA-0001-01A", "TCGA-AA-0001-11A", "TCGA-AA-0002-06", "own"])
    mdata = oa.pp.combine(tumor=tumors, cell_line=table("m"))
    pd.testing.assert_index_equal(mdata.obs_names[:4], pd.Index([*tumors.index.delete(1), "m0"]), exact=False)
    np.testing.assert_array_equal(mdata["rna"].X[:3], tumors.iloc[[0, 2, 3]])
    assert "TCGA-AA-0001-11A" in caplog.text
