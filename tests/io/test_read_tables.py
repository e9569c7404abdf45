"""Sample sheets, segments, annotation and gene sets."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import oncoalign as oa
from oncoalign._data.gene_sets import gene_set_table, membership


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def samples(*names):
    return pd.DataFrame({"TP53": np.arange(len(names), dtype=float)}, index=list(names))


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (
            "ModelID,PatientID,OncotreeLineage,OncotreeSubtype\n"
            "ACH-000001,PT-1,Esophagus/Stomach,Stomach Adenocarcinoma",
            "ACH-000001",
            {"lineage": "gastric", "subtype": "Stomach Adenocarcinoma", "patient": "PT-1"},
        ),
        (
            'DepMap_ID,Subtype,lineage,lineage_subtype\nACH-000002,"AML, M3",blood,AML',
            "ACH-000002",
            {"lineage": "blood", "subtype": "AML"},
        ),
        (
            "CCLE_ID\tdepMapID\tSite_Primary\tHist_Subtype1\nX_LARGE_INTESTINE\tNA\tlarge_intestine\tadenocarcinoma",
            "X_LARGE_INTESTINE",
            {"lineage": "colorectal", "subtype": "adenocarcinoma"},
        ),
        (
            "th_dataset_id\tdisease\nTH03_0027_S01\tcolon adenocarcinoma\nTCGA-A2-A04P-01\tglioma",
            "TH03_0027_S01",
            {"lineage": "colorectal", "subtype": "colon adenocarcinoma", "patient": "TH03_0027"},
        ),
        (
            "#P\tS\tT\tD\n" * 4 + "PATIENT_ID\tSAMPLE_ID\tCANCER_TYPE\tCANCER_TYPE_DETAILED\n"
            "P1\tP1-T\tHepatobiliary Cancer\tCholangiocarcinoma",
            "P1-T",
            {"lineage": "bile_duct", "subtype": "Cholangiocarcinoma", "patient": "P1"},
        ),
        (
            "tissue,My name,Lineage,coating,age\nx,007,LUNG,None,61\nx,008,lung,,5\ny,009,lung,,7",
            "007",
            {"lineage": "lung", "coating": "None", "age": 61},
        ),
    ],
)
def test_sample_sheets(file, text, name, expected):
    assert oa.io.read_samples(file(text)).loc[name, list(expected)].to_dict() == expected


def test_repeated_samples_in_a_sheet(file):
    path = file("sample,well,lineage\na,A1,lung\na,A2,skin\n")
    with pytest.raises(ValueError, match="duplicate sample names"):
        oa.io.read_samples(path)
    assert list(oa.io.read_samples(path, index="well").index) == ["A1", "A2"]


def test_oncotree_lineages_agree_with_the_papers(shared):
    ours = oa.io.read_samples(shared / "data/annotation/depmap_model.tsv.gz")["lineage"]
    theirs = pd.read_table(shared / "data/annotation/celligner_published.tsv.gz", index_col=0, usecols=[0, 4])[
        "lineage"
    ]
    both = ours.index.intersection(theirs.index)
    assert len(both) > 1200
    assert (ours[both] == theirs[both]).mean() > 0.95


def test_attach_finds_the_column_and_can_rename(file, caplog):
    sheet = file("ModelID,CCLEName,lineage\nACH-000001,22RV1_PROSTATE,prostate\nACH-000002,A549_LUNG,lung\n")
    table = samples("A549_LUNG", "other", "X22RV1_PROSTATE")
    obs = oa.io.attach_samples(table, sheet, rename=True).obs
    assert obs["lineage"].dropna().to_dict() == {"ACH-000002": "lung", "ACH-000001": "prostate"}
    assert list(obs.index) == ["ACH-000002", "other", "ACH-000001"]
    assert "no single row for 'other'" in caplog.text
    with pytest.raises(ValueError, match="No column"):
        oa.io.attach_samples(samples("z"), sheet)


def test_attach_barcodes_and_patients(file):
    table = samples("TCGA-A2-A04P-01A-31R", "TCGA-A2-A04P-06A-11R")
    of_samples = file("PATIENT_ID\tSAMPLE_ID\tsite\nTCGA-A2-A04P\tTCGA-A2-A04P-01\tprimary\n")
    assert list(oa.io.attach_samples(table, of_samples).obs["site"].notna()) == [True, False]
    of_patients = file("PATIENT_ID\tAGE\nTCGA-A2-A04P\t36\n")
    attached = oa.io.attach_samples(table, of_patients, rename=True)
    assert attached.obs["AGE"].to_dict() == dict.fromkeys(table.index, 36)

    first = oa.io.attach_samples(samples("T1", "T2"), file("SAMPLE_ID\tPATIENT_ID\nT1\tP1\nT2\tP1\n"))
    assert list(oa.io.attach_samples(first, file("PATIENT_ID\tAGE\nP1\t50\n")).obs["AGE"]) == [50, 50]
    assert "AGE" not in first.obs


def test_attach_asks_when_two_columns_disagree():
    sheet = pd.DataFrame({"before": ["a", "b"], "after": ["b", "a"], "dose": [1.0, 2.0]})
    with pytest.raises(ValueError, match="column="):
        oa.io.attach_samples(samples("a", "b"), sheet)
    assert list(oa.io.attach_samples(samples("a", "b"), sheet, column="after").obs["dose"]) == [2, 1]


@pytest.mark.parametrize(
    "text",
    [
        "ID\tchrom\tloc.start\tloc.end\tnum.mark\tseg.mean\n697\t23\t5\t1e+05\t7\t-8e-04\n",
        "GDC_Aliquot\tChromosome\tStart\tEnd\tNum_Probes\tSegment_Mean\n697\tchrX\t5\t100000\t7\t-0.0008\n",
        ",ModelID,IsDefaultEntryForModel,CONTIG,START,END,SEGMENT_COPY_NUMBER\n0,697,No,1,1,2,3\n1,697,Yes,X,5,100000,-8e-4",
    ],
)
def test_segments(file, text):
    assert oa.io.holds_segments(file(text))
    assert oa.io.read_segments(file(text)).to_dict("records") == [
        {"sample": "697", "chrom": "X", "start": 5, "end": 100_000, "value": -0.0008}
    ]


def test_what_is_not_segments(file):
    assert not oa.io.holds_segments(file("gene\ta\nTP53\t1\n"))
    with pytest.raises(ValueError, match="not segments"):
        oa.io.read_segments(file("gene\ta\nTP53\t1\n"))
    with pytest.raises(ValueError, match="start at or before its end"):
        oa.io.read_segments(file("ID\tchrom\tstart\tend\tvalue\na\t1\t9\t5\t0\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "Gene name\tChromosome/scaffold name\tGene start (bp)\tGene end (bp)\nTP53\t17\t11\t20\n"),
        ("a.bed", "track name=genes\nchr17\t10\t20\tTP53\n"),
        (
            "a.gtf",
            "##gtf\n" + "".join(f'chr17\tx\t{k}\t11\t20\t.\t-\t.\tgene_name "TP53";\n' for k in ("gene", "exon")),
        ),
    ],
)
def test_gene_positions(file, name, text):
    positions = oa.io.read_gene_positions(file(text, name))
    assert positions.to_dict("records") == [{"gene": "TP53", "chrom": "17", "start": 11, "end": 20}]


def test_illumina_manifest(file):
    text = (
        "Illumina, Inc.\n[Heading]\nDescriptor File Name,a.bpm\nAssay Format,Infinium 2\nLoci Count ,3\n[Assay]\n"
        "IlmnID,Name,AddressA_ID,CHR,UCSC_RefGene_Name,UCSC_RefGene_Group\n"
        "cg00000001,cg00000001,1,1,A;A;B,5'UTR;5'UTR;Body\ncg00000002,cg00000002,2,1,,\n"
        "cg00000003,cg00000003,3,X,C,3'UTR\n[Controls]\n21630339,STAINING,-99,DNP(20K)\n"
    )
    assert oa.io.read_manifest(file(text)).to_dict("list") == {
        "probe": ["cg00000001", "cg00000001", "cg00000003"],
        "gene": ["A", "B", "C"],
        "region": ["5'UTR", "Body", "3'UTR"],
    }


def test_manifest_with_distances(file):
    manifest = oa.io.read_manifest(file("probeID\tgeneNames\tdistToTSS\ncg00000001\tA;B;C\t-50;-900;4000\n"))
    assert list(manifest["region"]) == ["TSS200", "TSS1500", "Body"]


def test_hgnc_custom_download(file):
    text = (
        "HGNC ID\tApproved symbol\tStatus\tPrevious symbols\tNCBI Gene ID\n"
        "HGNC:1\tCXCL8\tApproved\tIL8, SCYB8\t3576\nHGNC:2\tOLD\tEntry Withdrawn\t\t\n"
    )
    table = oa.io.read_hgnc(file(text))
    assert table[["symbol", "prev_symbol", "entrez_id"]].to_numpy().tolist() == [["CXCL8", "IL8|SCYB8", "3576"]]


GMT = "Signaling by EGFR\tR-HSA-1\tEGFR\tKRAS\tEGFR\t\r\n\r\nSignaling by WNT\t\tAPC\r\n"
SETS = {"Signaling by EGFR": ["EGFR", "KRAS"], "Signaling by WNT": ["APC"]}


def test_gmt_keeps_spaces_in_names_and_the_first_gene(file, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.gmt.zip", "w") as archive:
        archive.writestr("a.gmt", GMT)
    for path in (file(GMT), tmp_path / "a.gmt.zip"):
        assert oa.io.read_gene_sets(path).groupby("source")["target"].agg(list).to_dict() == SETS
    assert list(oa.io.read_gene_sets(file("A\t1\tx\nA\t2\ty\n"))["source"]) == ["A (1)", "A (2)"]
    with pytest.raises(ValueError, match="tabs"):
        oa.io.read_gene_sets(file("set na EGFR KRAS\n"))


def test_membership_takes_every_form(file):
    for gene_sets in (SETS, gene_set_table(SETS), file(GMT)):
        names, matrix = membership(oa.io.read_gene_sets(gene_sets), ["KRAS", "MYC", "EGFR"])
        assert (list(names), matrix.toarray().tolist()) == (list(SETS), [[1, 0, 1], [0, 0, 0]])
    with pytest.raises(ValueError, match="use gene symbols .* has Ensembl ids"):
        membership(SETS, ["ENSG00000146648", "ENSG00000133703", "APC"])


@pytest.mark.parametrize("second_id", ["ACH-000002", ""])
def test_a_sheet_with_two_kinds_of_id_loses_neither_rows_nor_ids(tmp_path, second_id):
    path = tmp_path / "sheet.csv"
    path.write_text(f"Sample,lineage,depmap_id\nA549,lung,ACH-000001\nMINE,skin,{second_id}\n")
    obs = oa.io.attach_samples(pd.DataFrame({"TP53": [1.0, 2.0]}, index=["MINE", "A549"]), path).obs
    assert obs["lineage"].tolist() == ["skin", "lung"]
    assert obs.loc["A549", "depmap_id"] == "ACH-000001"


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nMYC \n\nTP53\n",
        "TP53, MYC\n",
        "Gene symbol\nTP53\nMYC\n",
        "# made by hand, 2024\nrole;Symbol\nLoF;TP53\nAct;MYC\n",
        "Our drivers\n\ngene\trole\nTP53\tloss, often\nMYC\tgain\n",
    ],
)
def test_gene_lists(file, text):
    assert oa.io.read_gene_list(file(text)) == ["TP53", "MYC"]


def test_tabs_outrank_lists_within_cells(file):
    text = "probeID\tgeneNames\tdistToTSS\n" + "cg00000001\tA;B;C;D;E\t-50;-900;4000;5;6\n" * 50
    assert list(oa.io.read_manifest(file(text))["gene"]) == list("ABCDE")
