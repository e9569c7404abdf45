"""Layouts of today's downloads, written here with made-up values."""

import gzip

import numpy as np
import pandas as pd
import pytest

import oncoalign as oa


def write(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def series(n, table=True):
    def line(field, cell):
        return "\t".join([field, *(cell(i) for i in range(n))]) + "\n"

    return (
        "".join(f'!Series_summary\t"Part {i}, of; many"\n' for i in range(250))
        + "\n"
        + line("!Sample_title", lambda i: f'"T{i}"')
        + line("!Sample_characteristics_ch1", lambda i: '"age: 6:1"' if i else '"disease: ovarian cancer"')
        + line("!Sample_extract_protocol_ch1", lambda i: '"' + "As usual. " * 20 + '"') * 12
        + "!series_matrix_table_begin\n"
        + line('"ID_REF"', lambda i: f'"GSM{i}"')
        + (line('"7_at"', lambda i: f"{i}.5") + line('"8_at"', lambda i: "null" if i else "2")) * table
        + "!series_matrix_table_end\n"
    )


@pytest.mark.parametrize("n", [2, 400])
def test_geo(tmp_path, n):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(series(n).encode()))
    adata = oa.io.read_matrix(tmp_path / "a.txt.gz")
    assert (adata.n_obs, list(adata.var_names)) == (n, ["7_at", "8_at"])
    np.testing.assert_array_equal(adata.X[:2], [[0.5, 2], [1.5, np.nan]])
    assert adata.obs.loc["GSM1", ["title", "age"]].tolist() == ["T1", "6:1"]
    assert adata.obs["lineage"].dropna().to_dict() == {"GSM0": "ovary"}


def test_a_geo_series_without_values_is_a_sheet(tmp_path):
    path = write(tmp_path, series(2, table=False))
    with pytest.raises(ValueError, match="supplementary file"):
        oa.io.read_matrix(path)
    obs = oa.io.attach_samples(pd.DataFrame({"TP53": [1.0, 2.0]}, index=["T1", "T0"]), path).obs
    assert obs["geo_accession"].tolist() == ["GSM1", "GSM0"]


@pytest.mark.parametrize(
    "text",
    [
        "model_id,,SIDM1,SIDM2\nmodel_name,,697,B\ngene_id,symbol,,\nSIDG1,PTEN,1,2\nSIDG2,MET,3,4\n",
        "model_name,697,B\nmodel_id,SIDM1,SIDM2\nsource,Sanger,Broad\nsymbol,,\nPTEN,1,2\nMET,3,4\n",
    ],
)
def test_cell_model_passports(tmp_path, text):
    adata = oa.io.read_matrix(write(tmp_path, text))
    assert adata.to_df().to_dict("index") == {"SIDM1": {"PTEN": 1, "MET": 3}, "SIDM2": {"PTEN": 2, "MET": 4}}
    assert list(adata.obs["model_name"]) == ["697", "B"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model_id,model_name,tissue,cancer_type\nSIDM1,A,Ovary,Other Solid Cancers\n", {"lineage": "ovary"}),
        ("sample\t_PATIENT\tcancer type abbreviation\nA\tP\tUVM\n", {"lineage": "eye", "patient": "P"}),
        ("sample\t_primary_disease\nA\tkidney papillary cell carcinoma\n", {"lineage": "kidney"}),
        ("Sample ID\tCase ID\tSpecimen Type\nA, B\tC-1, C-1\t3D Organoid\n", {"patient": "C-1", "kind": "organoid"}),
    ],
)
def test_sheets(tmp_path, text, expected):
    assert oa.io.read_samples(write(tmp_path, text)).iloc[0][list(expected)].to_dict() == expected


def test_a_stray_byte_late_in_a_sheet(tmp_path):
    text = (
        "sample\t_primary_site\n"
        + "".join(f"s{i}\tLung\n" for i in range(30_000))
        + "z\tSympathetic\xcaNervous System\n"
    )
    (tmp_path / "a.txt").write_bytes(text.encode("cp1252"))
    assert len(oa.io.read_samples(tmp_path / "a.txt")) == 30_001


def test_depmap_profiles_and_segments(tmp_path):
    text = ",ProfileID,is_default_entry,ModelID,MET (4233)\n0,PR-1,False,ACH-000001,9\n1,PR-2,True,ACH-000001,1.5\n"
    assert oa.io.read_matrix(write(tmp_path, text)).to_df().to_dict() == {"MET": {"ACH-000001": 1.5}}
    text = "ModelID,IsDefaultEntryForModel,Chrom,Start,End,RelCopyRatio\nA,No,chr7,1,9,1\nA,Yes,chr7,1,9,2.5\n"
    assert oa.io.read_segments(write(tmp_path, text))["value"].tolist() == [2.5]


def test_a_gct_has_features_in_rows(tmp_path):
    adata = oa.io.read_matrix(write(tmp_path, "#1.2\n1\t2\nName\tDescription\tMET\tKIT\nx_at\tna\t1\t2\n"))
    assert list(adata.obs_names) == ["MET", "KIT"]


@pytest.mark.parametrize("old_manifest", [False, True])
@pytest.mark.parametrize("old_betas", [False, True])
def test_epic_v2_meets_the_older_arrays(old_manifest, old_betas):
    new, old = ["cg00000001_TC11", "cg00000001_TC12", "cg00000002_BO21"], ["cg00000001", "cg00000002"]
    betas = pd.DataFrame(
        [[0.25, 0.75]] if old_betas else [[0, 0.5, 0.75]], index=["a"], columns=old if old_betas else new
    )
    manifest = pd.DataFrame({"probe": old if old_manifest else new, "gene": "MET", "region": "5UTR"})
    assert oa.pp.probes_to_genes(betas, manifest).X.tolist() == [[0.5]]


def test_the_cases(shared):
    cases = shared / "cases"
    shapes = {"with_positions.csv": (2, 4), "with_test_results.csv": (2, 4), "with_summaries.csv": (3, 4)}
    shapes |= {"gdc_hcmi": (3, 6), "cmp_rnaseq_tpm_2022.csv": (2, 6), "cmp_rnaseq_merged_rsem_tpm.csv": (2, 6)}
    shapes |= {"GSE1_series_matrix.txt": (3, 3), "probes.gct": (2, 3), "depmap_25Q2_expression.csv": (2, 3)}
    assert {name: oa.io.read_matrix(cases / name).shape for name in shapes} == shapes
    assert list(oa.io.read_samples(cases / "metastases.csv")["lineage"]) == ["colorectal", "breast", "kidney"]
    toil = oa.io.read_samples(cases / "xena_toil_phenotype.txt")
    assert list(toil["lineage"]) == ["lung", "peripheral_nervous_system"]
