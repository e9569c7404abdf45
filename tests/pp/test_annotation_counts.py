"""What the inputs' own annotation says of kinds, labels and scales reaches the results."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scanpy as sc

import oncoalign as oa
from oncoalign.cli import main


def table(prefix, n=4, **obs):
    values = np.random.default_rng(0).uniform(0, 9, (n, 60))
    names, genes = [f"{prefix}{i}" for i in range(n)], [f"ZNF{i}" for i in range(60)]
    return ad.AnnData(values, obs=pd.DataFrame(obs, index=names), var=pd.DataFrame(index=genes))


def kinds(**inputs):
    return oa.pp.combine(**{"tumor": table("t"), **inputs}).obs["kind"].astype(str).to_dict()


def test_a_sheet_sets_the_kind_in_every_modality():
    lines = table("m", ModelType=["Cell Line", "Organoid", None, "Xenograft"])
    found = kinds(cell_line={"rna": lines, "cna": lines.to_df() / 9 - 0.5})
    assert [found[name] for name in lines.obs_names] == ["cell_line", "organoid", "cell_line", "xenograft"]
    assert kinds(cell_line=lines, organoid=table("o"))["m1"] == "organoid"


def test_a_keyword_may_rename_one_kind():
    grafts = table("x", model_type="Xenograft")
    assert [kinds(**{keyword: grafts})["x0"] for keyword in ("pdx", "mine", "cell_line")] == [
        "pdx",
        "mine",
        "xenograft",
    ]
    assert kinds(tumor=grafts, cell_line=table("m"))["x0"] == "tumor"


def test_one_table_of_tumors_and_their_organoids(caplog):
    both = table("h", specimen_type=["Solid Tissue", "3D Organoid"] * 2)
    assert kinds(tumor=both, organoid=both) == {"h0": "tumor", "h2": "tumor", "h1": "organoid", "h3": "organoid"}
    assert "Left out of the kind 'tumor'" in caplog.text


def test_combine_unifies_labels_and_says_if_they_do_not_meet(caplog):
    tumors = table("t", lineage=["soft_tissue", "breast"] * 2)
    obs = oa.pp.combine(tumor=tumors, cell_line=table("m", 6, lineage=["Soft Tissue", "BREAST "] * 3)).obs
    assert set(obs["lineage"]) == {"soft_tissue", "breast"} and "Hardly" not in caplog.text
    oa.pp.combine(tumor=tumors, cell_line=table("m", lineage=["SARC", "BRCA"] * 2))
    assert "Hardly any label" in caplog.text


def test_labels_are_one_in_a_users_own_object(caplog):
    mdata = oa.datasets.simulate()
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    lineage, is_tumor = mdata.obs["lineage"].astype(str), mdata.obs["kind"] == "tumor"
    mdata.obs["site"] = lineage.where(is_tumor, lineage.str.upper().str.replace("_", " "))
    mdata.obs["other"] = lineage.where(is_tumor, "x" + lineage)
    for label in ("lineage", "site"):
        oa.tl.classify(mdata, label)
    pd.testing.assert_series_equal(oa.metrics.agreement(mdata, "site"), oa.metrics.agreement(mdata, "lineage"))
    assert "Hardly" not in caplog.text
    picked = [oa.get.rank_models(mdata, tumors={"site": value}) for value in ("sim_01", "Sim 01")]
    pd.testing.assert_frame_equal(*picked)
    oa.tl.classify(mdata, "other")
    assert "Hardly any label in column 'other'" in caplog.text


def test_natural_logarithms_in_a_query_and_in_a_users_own_object():
    mdata = oa.datasets.simulate()
    plain = mdata["rna"].copy()
    logged = sc.pp.log1p(ad.AnnData(2**plain.X - 1, obs=plain.obs, var=plain.var), copy=True)
    with pytest.raises(ValueError, match="not in base 2"):
        oa.tl.align(logged)
    oa.tl.align(mdata)
    reference = oa.tl.build_reference(mdata, labels="lineage")
    placed = [oa.tl.project(query[:5].copy(), reference, copy=True).obsm["X_aligned"] for query in (plain, logged)]
    np.testing.assert_allclose(*placed, atol=1e-2)


def test_the_error_for_gaps_names_the_genes():
    tumors = table("t")
    tumors.X[1:, [3, 7]], tumors.X[0] = np.nan, np.nan
    with pytest.raises(ValueError, match="genes 'ZNF3', 'ZNF7' of 't1'.* every gene of 't0'"):
        kinds(tumor=tumors, cell_line=table("m"))


def test_epic_v2_tumors_meet_an_older_reference():
    probes = pd.DataFrame(
        [[0, 0.5, 1]] * 4, index=table("t").obs_names, columns=["cg01_TC11", "cg01_TC12", "cg02_BO21"]
    )
    merged = oa.pp.combine(tumor={"rna": table("t"), "meth_probes": probes}, cell_line=table("m"))["meth_probes"]
    assert merged.to_df().iloc[0].to_dict() == {"cg01": 0.25, "cg02": 1}


def test_the_command_line_takes_kinds_from_a_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rna = oa.datasets.simulate()["rna"]
    tumors, models = (rna[(rna.obs["kind"] == "tumor") == side] for side in (True, False))
    tumors.to_df().to_csv("t.csv", index_label="sample_id")
    models.to_df().to_csv("m.csv", index_label="sample_id")
    types = pd.Series("Cell Line", models.obs_names, name="ModelType")
    types.iloc[:2] = "Organoid", "Tumor"
    types.to_csv("sheet.csv", index_label="ModelID")
    assert (
        main(
            [
                "run",
                "--tumors",
                "t.csv",
                "--models",
                "m.csv",
                "--model-sheet",
                "sheet.csv",
                "--out",
                "out",
                "--no-report",
            ]
        )
        == 0
    )
    found = pd.read_csv("out/samples.csv", index_col=0)["kind"].reindex(types.index[:3])
    assert found.fillna("left out").tolist() == ["organoid", "left out", "cell_line"]
