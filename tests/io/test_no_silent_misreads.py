"""What could be misread in silence is read rightly, or left out with a warning."""

import numpy as np
import pandas as pd
import pytest

import oncoalign as oa

N = 300


def sheet(tmp_path, **columns):
    table = pd.DataFrame(columns)
    table.set_axis([f"s{i}" for i in range(len(table))]).to_csv(tmp_path / "sheet.csv", index_label="sample")
    return oa.io.read_samples(tmp_path / "sheet.csv")


@pytest.mark.parametrize(
    ("ours", "theirs", "meet"),
    [
        ("Q2-3", "Q23", False),
        ("Q23", "Q2_3", False),
        ("1.10", "11.0", False),
        ("KM-H2", "KMH-2", False),
        ("ER+ 1", "ER- 1", False),
        ("CD34+", "CD34", False),
        ("A'", "A", False),
        ("Q2.3", "q2-3", True),
        ("HCT-116", "HCT116", True),
        ("NCIH23", "NCI-H23", True),
        ("X22Rv1", "22RV1", True),
        ("Tumör 1", "tumor_1", True),
    ],
)
def test_loose_names(ours, theirs, meet, caplog):
    table = pd.DataFrame({"TP53": [1.0, 2.0]}, index=["same", ours])
    obs = oa.io.attach_samples(table, pd.DataFrame({"age": [1.0, 2.0]}, index=["same", theirs])).obs
    assert obs["age"].notna().tolist() == [True, meet]
    assert ("no single row" in caplog.text) != meet


def test_an_x_that_belongs_to_the_name_stays():
    table = pd.DataFrame({"TP53": [1.0, 2.0]}, index=["11", "X12"])
    obs = oa.io.attach_samples(table, pd.DataFrame({"age": [1.0, 2.0]}, index=["11", "12"])).obs
    assert obs["age"].notna().tolist() == [True, False]


def test_a_column_of_partners_does_not_outvote_the_ids():
    partners = pd.DataFrame({"partner": ["b", "a", "c"]}, index=pd.Index(["a", "b", "z"], name="sample"))
    with pytest.raises(ValueError, match="column="):
        oa.io.attach_samples(pd.DataFrame({"TP53": [1.0, 2.0, 3.0]}, index=list("abc")), partners)


def samples(scale, n=6, n_genes=N):
    rng = np.random.default_rng(0)
    counts = rng.poisson(
        rng.lognormal(4, 2.5, (n_genes, 1)) * rng.lognormal(0, 0.5, (n_genes, n)) * np.geomspace(1, 5, n)
    )
    values = {"counts": counts, "log2": np.log2(counts + 1).round(3), "tpm": (counts / counts.sum(0) * 1e6).round(2)}
    return pd.DataFrame(values[scale], index=[f"ZNF{i}" for i in range(n_genes)], columns=[f"s{i}" for i in range(n)])


def read(tmp_path, table, **options):
    table.to_csv(tmp_path / "a.csv", index_label="gene")
    return oa.io.read_matrix(tmp_path / "a.csv", **options)


EXTRAS = {
    "positions": lambda t, r: [r.integers(1, 23, N), start := r.integers(10**5, 2 * 10**8, N), start + 9000],
    "chromosomes with X": lambda t, r: [r.choice(["1", "17", "X"], N)],
    "test results": lambda t, r: [r.normal(size=N), r.uniform(0.1, 0.6, N), r.random(N), r.random(N) ** 0.5],
    "summaries": lambda t, r: [t.mean(axis=1).round(2), t.median(axis=1), t.std(axis=1).round(2), t.sum(axis=1)],
    "group means": lambda t, r: [t.iloc[:, :3].mean(axis=1), t.iloc[:, 3:].mean(axis=1)],
    "maximum": lambda t, r: [t.max(axis=1)],
    "lengths": lambda t, r: [r.integers(400, 9000, N)],
    "GC content": lambda t, r: [r.uniform(0.3, 0.7, N)],
}


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("scale", ["counts", "log2", "tpm"])
@pytest.mark.parametrize("extra", EXTRAS)
def test_columns_are_told_from_samples_by_their_values(tmp_path, caplog, extra, scale, first):
    table = samples(scale)
    columns = EXTRAS[extra](table, np.random.default_rng(1))
    extras = pd.DataFrame({f"v{i}": np.asarray(column) for i, column in enumerate(columns)}, index=table.index)
    adata = read(tmp_path, pd.concat([extras, table] if first else [table, extras], axis=1))
    assert (list(adata.obs_names), list(adata.var)) == (list(table), list(extras))
    np.testing.assert_allclose(adata.X.T, table, rtol=1e-6)
    assert "'v0'" in caplog.text or (first and extra == "chromosomes with X")


@pytest.mark.parametrize(
    "names",
    [
        ["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"],
        ["logFC", "logCPM", "F", "PValue", "FDR"],
        ["Tumor vs normal: fold change", "q-value", "mean_tumor", "rowMeans", "Max TPM", "tx_start"],
    ],
)
def test_columns_are_told_from_samples_by_their_names(tmp_path, names):
    kept = ["SD_1", "SEM", "P1_start", "total_RNA_2", "T"]
    table = pd.DataFrame(1.5, index=["TP53"], columns=kept + names)
    assert list(read(tmp_path, table).obs_names) == kept


@pytest.mark.parametrize("scale", ["counts", "log2"])
@pytest.mark.parametrize("extra", ["positions", "test results", "summaries"])
def test_a_few_rows_are_enough_for_plain_cases(tmp_path, extra, scale):
    table = samples(scale, n=4)
    columns = EXTRAS[extra](table, np.random.default_rng(1))
    wide = table.assign(**{f"v{i}": column for i, column in enumerate(columns)})
    assert list(read(tmp_path, wide[table.min(axis=1) > 4][:6]).obs_names) == list(table)


def test_rows_of_statistics_are_no_samples_and_max_is_a_gene(tmp_path):
    table = samples("log2").rename(index={"ZNF0": "MAX"}).T
    table.loc["across"], table.loc["SD"] = table.mean(), table.std()
    adata = read(tmp_path, table)
    assert (adata.shape, adata.var_names[0]) == ((6, N), "MAX")


def test_odd_samples_stay(tmp_path):
    table = samples("counts")
    table = table.assign(shallow=table["s0"] // 200, deep=table["s1"] * 40, empty=0, twin=table["s2"])
    assert list(read(tmp_path, table).obs_names) == list(table)
    means = table.iloc[:, :2].set_axis(["mean_a", "mean_b"], axis=1)
    assert read(tmp_path, means).n_obs == 2


def test_the_judgement_can_be_turned_off_and_results_alone_are_refused(tmp_path):
    table = samples("log2").assign(SD=0.5)
    assert read(tmp_path, table, labels="gene").n_obs == 7
    with pytest.raises(ValueError, match="no samples"):
        read(tmp_path, table.iloc[:, :2].set_axis(["logFC", "padj"], axis=1))


def test_no_real_sample_is_set_aside(shared, tmp_path):
    for name in ("expression/pdac_models", "multiomic/lines_cna", "methylation/moss_atlas"):
        table = oa.io.read_matrix(shared / f"data/{name}.h5ad").to_df().iloc[:40, :500]
        for n in (4, 12, len(table)):
            assert read(tmp_path, table[:n].T, genes_in="rows").n_obs == n


LINEAGES = {
    "Pancreatic cancer, metastatic to liver": "pancreas",
    "Lung metastasis of osteosarcoma": "bone",
    "Brain metastasis from lung adenocarcinoma": "lung",
    "Ovarian metastasis of gastric cancer": "gastric",
    "Metastatic carcinoma of the prostate in bone": "prostate",
    "Melanoma brain mets": "skin",
    "Uveal melanoma liver metastasis": "eye",
    "Metastatic breast cancer": "breast",
    "Hepatic metastasis": None,
    "Metastatic adenocarcinoma in the liver": None,
    "Metastatic carcinoma, lung": None,
    "Metastatic brain tumor": None,
    "Secondary malignant neoplasm of bone": None,
    "Melanoma (brain)": None,
    "Metastatic adenocarcinoma of the liver": None,
    "Peritoneal carcinomatosis": None,
    "Cervical lymph node": None,
    "Bone marrow": None,
    "Breast and ovarian cancer": None,
    "Squamous cell carcinoma": None,
    "Cancer of Unknown Primary": None,
    "Hepatobiliary Cancer": None,
    "Other Solid Cancers": None,
    "PNET": None,
    "SS": None,
    "Gastric lymphoma": "lymphocyte",
    "Intrahepatic Cholangiocarcinoma": "bile_duct",
    "Gall bladder cancer": "bile_duct",
    "Renal pelvis urothelial carcinoma": "urinary_tract",
    "Endometrioid Ovarian Cancer": "ovary",
    "Gastric Type Mucinous Carcinoma": "cervix",
    "Carcinoma of the uterine cervix": "cervix",
    "Uterine Leiomyosarcoma": "uterus",
    "Sarcomatoid Renal Cell Carcinoma": "kidney",
    "Olfactory Neuroblastoma": "central_nervous_system",
    "Ganglioneuroblastoma": "peripheral_nervous_system",
    "Craniopharyngioma": "central_nervous_system",
    "pheochromocytoma & paraganglioma": "adrenal",
    "Oesophageal adenocarcinoma": "esophagus",
    "Acute myeloid leukaemia": "blood",
    "Merkel Cell Carcinoma": "skin",
    "TCGA-KIRP": "kidney",
    "TARGET-ALL-P2": "blood",
    "TGCT": "germ_cell",
    "hgsoc": "ovary",
}


def test_a_lineage_is_right_or_missing(tmp_path, caplog):
    found = sheet(tmp_path, cancer_type=list(LINEAGES))["lineage"]
    assert dict(zip(LINEAGES, found.where(found.notna(), None), strict=True)) == LINEAGES
    assert "17 samples get no lineage" in caplog.text


def test_whose_codes_a_column_holds(tmp_path):
    assert sheet(tmp_path, ONCOTREE_CODE=["TGCT", "SS"])["lineage"].tolist() == ["soft_tissue", "lymphocyte"]
    assert sheet(tmp_path, cancer_type=["IDC", "ILC", "UM", "ES"])["lineage"].tolist() == [
        "breast",
        "breast",
        "eye",
        "bone",
    ]
    assert "lineage" not in sheet(tmp_path, **{"Project ID": ["CPTAC-2"], "tissue": ["liver"]})


def test_codes_and_names_agree_with_depmaps_tissues(shared, tmp_path):
    models = oa.io.read_samples(shared / "data/annotation/depmap_model.tsv.gz").dropna(subset="OncotreeCode")
    for column, name in (("OncotreeCode", "oncotree_code"), ("OncotreeSubtype", "cancer_type")):
        found = sheet(tmp_path, **{name: list(models[column])})["lineage"].to_numpy()
        assert (found == models["lineage"]).mean() > 0.99


@pytest.mark.parametrize(
    ("column", "words", "kinds"),
    [
        ("model_type", ["Cell Line", "Organoid"], ["cell_line", "organoid"]),
        ("Type", ["PDX", "PDX-derived organoid"], ["xenograft", "organoid"]),
        ("Specimen Type", ["Solid Tissue", "3D Organoid"], ["tumor", "organoid"]),
        ("sample_type", ["Primary Tumor", "Metastatic"], []),
    ],
)
def test_kinds(tmp_path, column, words, kinds):
    assert list(sheet(tmp_path, **{column: words}).get("kind", [])) == kinds
