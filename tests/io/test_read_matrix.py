"""Every known layout of a matrix gives the values that were written."""

import gzip
import tracemalloc

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

import oncoalign as oa
from oncoalign.io._text import grid

NAN = np.nan
LAYOUTS = {
    "depmap_old.csv": (
        ",TSPAN6 (ENSG00000000003),ENSG00000000005,DPM1 (ENSG00000000419)\nACH-000001,1,2,3\nACH-000002,4,5,6\n",
        {"ACH-000001": [1, 2, 3], "ACH-000002": [4, 5, 6]},
        ["TSPAN6", "ENSG00000000005", "DPM1"],
    ),
    "depmap_2025.csv": (
        ",SequencingID,ModelID,IsDefaultEntryForModel,ModelConditionID,IsDefaultEntryForMC,TSPAN6 (7105),TNMD (64102)\n"
        "0,CDS-a,ACH-000001,No,MC-1,Yes,9,9\n1,CDS-b,ACH-000001,Yes,MC-2,Yes,1,2\n2,CDS-c,ACH-000002,Yes,MC-3,No,3,4\n",
        {"ACH-000001": [1, 2], "ACH-000002": [3, 4]},
        ["TSPAN6", "TNMD"],
    ),
    "treehouse.tsv": (
        "Gene\tTH03_0027_S01\tTCGA-A2-A04P-01\n5S_rRNA\t0\t1.5\nA1BG\t2\t3\n",
        {"TH03_0027_S01": [0, 2], "TCGA-A2-A04P-01": [1.5, 3]},
        ["5S_rRNA", "A1BG"],
    ),
    "HiSeqV2": (
        "sample\tTCGA-A2-A04P-01\nARHGEF10L\t9.5\nHIF3A\t-9.9658\n",
        {"TCGA-A2-A04P-01": [9.5, -9.9658]},
        ["ARHGEF10L", "HIF3A"],
    ),
    "ccle.gct": (
        "#1.2\n3\t2\nName\tDescription\t22RV1_PROSTATE\t697\nENSG00000169429.6\tIL8\t1\t2\n"
        "ENSG00000201000.1\tY_RNA\t0\t0\nENSG00000202000.1\tY_RNA\t5\t6\n",
        {"22RV1_PROSTATE": [1, 5], "697": [2, 6]},
        ["IL8", "Y_RNA"],
    ),
    "annotated.gct": (
        "#1.3\n2\t2\t1\t2\nid\tscore\ta\tb\nsite\tna\tlung\tskin\nage\tna\t61\t45\nTP53\t0.5\t1\t2\nMYC\t0.7\t3\t4\n",
        {"a": [1, 3], "b": [2, 4]},
        ["TP53", "MYC"],
    ),
    "gistic.txt": (
        "Gene Symbol\tLocus ID\tCytoband\tT1\tT2\nACAP3\t116983\t1p36.33\t-2\t0\nSNORA2|chr1\t-12\t1p36.1\t1\t2\n",
        {"T1": [-2, 1], "T2": [0, 2]},
        ["ACAP3", "SNORA2"],
    ),
    "cbioportal.txt": (
        "Hugo_Symbol\tEntrez_Gene_Id\tP1\tP2\nAGRN\t\tNA\t7\nAGRN\t375790\t1\t2\n\t55210\t3\tNA\n",
        {"P1": [1, 3], "P2": [2, NAN]},
        ["AGRN", "55210"],
    ),
    "cbioportal_long.txt": (
        "Hugo_Symbol\tEntrez_Gene_Id\tSample_Id\tValue\tcbp_driver\nAGRN\t375790\t697\t2\t\nACP3\t55\t697\t0\t\n"
        "AGRN\t375790\tP2\t-1\tPutative_Driver\n",
        {"697": [2, 0], "P2": [-1, NAN]},
        ["AGRN", "ACP3"],
    ),
    "generic_assay.txt": (
        "ENTITY_STABLE_ID\tNAME\tDESCRIPTION\tTRANSCRIPT_ID\tP1\ncg00000292\tATP2A1\t1stExon\tNA\t0.5\n"
        "cg00002426\tATP2A1\tBody\tNA\t0.25\n",
        {"P1": [0.5, 0.25]},
        ["cg00000292", "cg00002426"],
    ),
    "firehose_rsem.txt": (
        "Hybridization REF\tP1\tP2\ngene_id\tnormalized_count\tnormalized_count\n?|100130426\t0\t1\nA1BG|1\t2\t3\n",
        {"P1": [0, 2], "P2": [1, 3]},
        ["100130426", "A1BG"],
    ),
    "firehose_betas.txt": (
        "Hybridization REF\tP1\tP1\tP1\tP1\tP2\tP2\tP2\tP2\nComposite Element REF"
        + "\tBeta_value\tGene_Symbol\tChromosome\tGenomic_Coordinate" * 2
        + "\ncg00000029\t0.5\tRBL2\t16\t53468112\t0.25\tRBL2\t16\t53468112\n",
        {"P1": [0.5], "P2": [0.25]},
        ["cg00000029"],
    ),
    "featurecounts.txt": (
        "# featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\nTP53\t17;17\t1;9\t5;20\t-;-\t17\t30\n",
        {"a.bam": [30]},
        ["TP53"],
    ),
    "one.level3betas.txt": ("cg00000029\tNA\ncg00000108\t0.25\n", {"one": [NAN, 0.25]}, ["cg00000029", "cg00000108"]),
    "positions_first.tsv": (
        "chr\tstart\tend\tgene\ta\n1\t5\t9\tXYZ\t2\n1\t15\t19\tQRS\t3\n",
        {"a": [2, 3]},
        ["XYZ", "QRS"],
    ),
    "prism.csv": (
        ",ACH-000001,ACH-000002\nBRD:BRD-A1,-1,NA\nBRD:BRD-A2,0.5,2\n",
        {"ACH-000001": [-1, 0.5], "ACH-000002": [NAN, 2]},
        ["BRD:BRD-A1", "BRD:BRD-A2"],
    ),
    "gdsc.csv": (
        "CELL_LINE_NAME,DRUG_ID,DRUG_NAME,LN_IC50,AUC\n"
        "697,1,Erlotinib,1,0.9\n697,2,Erlotinib,2,0.8\n"
        "A549,3,Nutlin,4,0.7\n",
        {"697": [1.5, NAN], "A549": [NAN, 4]},
        ["Erlotinib", "Nutlin"],
    ),
    "title_as_wide_as_table.csv": ("Results, batch 2\ngene,697\nTP53,1.5\n", {"697": [1.5]}, ["TP53"]),
    "named_like_labels.csv": ("gene,patient,model\nTP53,1.5,2.5\n", {"patient": [1.5], "model": [2.5]}, ["TP53"]),
}


def write(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(tmp_path, name):
    text, values, features = LAYOUTS[name]
    adata = oa.io.read_matrix(write(tmp_path, text, name))
    assert (list(adata.obs_names), list(adata.var_names), adata.X.dtype) == (list(values), features, np.float32)
    np.testing.assert_array_equal(adata.X, np.float32(list(values.values())))
    oa.io.write(adata, tmp_path / "saved.h5ad")
    pd.testing.assert_frame_equal(
        oa.io.read_matrix(tmp_path / "saved.h5ad").to_df(),
        adata.to_df(),
        check_index_type=False,
        check_column_type=False,
    )


def test_ids_beside_symbols_are_kept(tmp_path):
    assert list(oa.io.read_matrix(write(tmp_path, LAYOUTS["depmap_2025.csv"][0])).var["entrez_id"]) == ["7105", "64102"]
    var = oa.io.read_matrix(write(tmp_path, LAYOUTS["ccle.gct"][0])).var
    assert list(var["ensembl_id"]) == ["ENSG00000169429", "ENSG00000202000"]


@pytest.mark.parametrize(
    ("header", "first", "second", "last"),
    [
        (
            "locus_id\tCpG_sites_hg19",
            "SGIP1_1_66998638_66999638\t1:66998970;1:66998973",
            "Y_RNA_X_5_1005\tX:7",
            "NA_NA\tNA",
        ),
        (
            "TSS_id\tgene\tchr\tfpos\ttpos\tstrand",
            "a_1\tSGIP1\t1\t5\t9\t+",
            "b_1\tY_RNA\tX\t5\t9\t-",
            "NA" + "\tNA" * 5,
        ),
        ("cluster_id\tgene_name\tCpG_sites_hg19", "c_1\tSGIP1\t1:5", "c_1\tY_RNA\t1:9", "NA\tNA\tNA"),
    ],
)
def test_rrbs_gives_windows_with_their_genes(tmp_path, header, first, second, last):
    text = (
        f"{header}\tavg_coverage\tDMS53_LUNG\tEMPTY_SKIN\n{first}\t25.5\t 0.5\t    NaN\n{second}\t80\t0.25\t     NA\n"
        f"{last}\tNA\t     NA\t     NA\n"
    )
    adata = oa.io.read_matrix(write(tmp_path, text, "rrbs.txt"))
    assert list(adata.var["gene"]) == ["SGIP1", "Y_RNA"]
    assert adata.var_names.is_unique
    np.testing.assert_array_equal(adata.X, [[0.5, 0.25], [NAN, NAN]])


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "csv.zip", "xlsx", "parquet", "h5ad"])
def test_formats_in_both_orientations(tmp_path, suffix, transposed):
    frame = pd.DataFrame([[1.5, 2, 0], [4, NAN, 6]], index=["697", "A549"], columns=["TP53", "MYC", "QRS"], dtype="f4")
    saved, path = frame.T if transposed else frame, tmp_path / f"table.{suffix}"
    if suffix == "h5ad":
        oa.io.write(ad.AnnData(saved.astype(float)), path)
    elif suffix == "xlsx":
        saved.rename(index={"697": 697}, columns={"697": 697}).to_excel(path)
    else:
        getattr(saved, f"to_{suffix.partition('.')[0]}")(path)
    adata = oa.io.read_matrix(path)
    assert (list(adata.obs_names), list(adata.var_names), adata.X.dtype) == (["697", "A549"], list(frame), np.float32)
    np.testing.assert_array_equal(adata.X, frame)
    assert adata.X.flags.writeable


def test_h5ad_keeps_annotation_and_takes_symbols_from_var(tmp_path):
    var = pd.DataFrame({"feature_name": ["TP53", "MYC"]}, index=["ENSG00000141510", "ENSG00000136997"])
    obs = pd.DataFrame({"lineage": ["lung"]}, index=["a"])
    oa.io.write(ad.AnnData(sparse.csr_matrix([[1, 2]]), obs=obs, var=var), tmp_path / "a.h5ad")
    adata = oa.io.read_matrix(tmp_path / "a.h5ad")
    assert (list(adata.var_names), list(adata.obs["lineage"]), adata.X.dtype) == (["TP53", "MYC"], ["lung"], np.float32)


def test_ambiguous_orientation_is_asked_for(tmp_path):
    path = write(tmp_path, ",a,b\nx,1,2\n")
    with pytest.raises(ValueError, match="genes_in"):
        oa.io.read_matrix(path)
    assert list(oa.io.read_matrix(path, genes_in="rows").var_names) == ["x"]
    assert list(oa.io.read_matrix(path, genes_in="columns").var_names) == ["a", "b"]


def test_identifiers_overrule_a_corner_left_by_transposing(tmp_path):
    assert list(oa.io.read_matrix(write(tmp_path, "gene,TP53,MYC\nHeLa,1,2\n")).obs_names) == ["HeLa"]


def test_labels_option(tmp_path):
    adata = oa.io.read_matrix(write(tmp_path, "gene,score,a\nTP53,0.5,2\n"), labels=["score"])
    assert (list(adata.obs_names), list(adata.var["score"])) == (["a"], ["0.5"])


def test_workbook_with_several_tables(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, value in (("raw", 1), ("clean", 2)):
            pd.DataFrame({"gene": ["TP53"], "a": [value]}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(ValueError, match="'raw', 'clean'.*sheet="):
        oa.io.read_matrix(tmp_path / "book.xlsx")
    assert oa.io.read_matrix(tmp_path / "book.xlsx", sheet="clean").X.tolist() == [[2]]


def test_symbols_turned_into_dates_are_named(tmp_path, caplog):
    genes = ["TP53", "MYC", "KRAS", "1-Mar", "Sep-02", "44450", pd.Timestamp("2020-09-07")]
    pd.DataFrame({"gene": genes, "a": range(7)}).to_excel(tmp_path / "a.xlsx", index=False)
    oa.io.read_matrix(tmp_path / "a.xlsx")
    assert "dates: '1-Mar', 'Sep-02', '44450', '2020-09-07" in caplog.text


def star(scale):
    return (
        "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\ttpm_unstranded\tfpkm_unstranded\n"
        + "".join(f"N_{name}\t\t\t2389002\t\t\n" for name in ("unmapped", "multimapping", "noFeature", "ambiguous"))
        + f"ENSG00000000003.15\tTSPAN6\tprotein_coding\t{scale}00\t{scale}.5\t1\n"
        + "ENSG00000002586.20_PAR_Y\tCD99\tprotein_coding\t0\t0\t0\n"
        + f"ENSG00000002586.20\tCD99\tprotein_coding\t7\t{scale}0\t1\n"
    )


def gdc_folder(folder, texts):
    rows = ["File ID\tFile Name\tData Type\tProject ID\tCase ID\tSample ID\tSample Type"]
    for i, (sample, text) in enumerate(texts.items()):
        (folder / f"id{9 - i}").mkdir()
        write(folder / f"id{9 - i}", text, "counts.tsv")
        kind = "Solid Tissue Normal" if sample.endswith("11A") else "Primary Tumor"
        rows.append(f"id{9 - i}\tcounts.tsv\tQuantification\tTCGA-BRCA\t{sample[:12]}\t{sample}\t{kind}")
    return write(folder, "\n".join(rows), "gdc_sample_sheet.2024-01-01.tsv")


def test_gdc_star_folder(tmp_path, caplog):
    sheet = gdc_folder(tmp_path, {"TCGA-A2-A04P-01A": star(4), "TCGA-A2-A04P-11A": star(5)})
    adata = oa.io.read_matrix(tmp_path)
    assert adata.to_df().to_dict("index") == {
        "TCGA-A2-A04P-01A": {"TSPAN6": 4.5, "CD99": 40},
        "TCGA-A2-A04P-11A": {"TSPAN6": 5.5, "CD99": 50},
    }
    assert adata.obs[["lineage", "patient"]].iloc[0].tolist() == ["breast", "TCGA-A2-A04P"]
    assert "normal tissue: 'TCGA-A2-A04P-11A'" in caplog.text
    np.testing.assert_allclose(oa.pp.convert_expression(adata).X, np.log2(adata.X + 1))
    assert oa.io.read_matrix(tmp_path, value="unstranded").X.tolist() == [[400, 7], [500, 7]]
    moved = sheet.rename(tmp_path / "cart.tsv")
    with pytest.raises(ValueError, match="sample sheet"):
        oa.io.read_matrix(tmp_path)
    assert oa.io.read_matrix(tmp_path, sample_sheet=moved).n_obs == 2


def test_gdc_betas_are_matched_by_probe(tmp_path):
    gdc_folder(tmp_path, {"a": "cg00000029\t0.5\ncg00000108\tNA\n", "b": "cg00000108\t0.75\ncg00000029\t0.25\n"})
    np.testing.assert_array_equal(oa.io.read_matrix(tmp_path).X, [[0.5, NAN], [0.25, 0.75]])
    write(tmp_path / "id8", "cg00000108\t0.75\n", "counts.tsv")
    with pytest.raises(ValueError, match="other genes or probes"):
        oa.io.read_matrix(tmp_path)


@given(
    values=arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=12), elements={"allow_infinity": False}),
    separator=st.sampled_from(",\t;"),
    transposed=st.booleans(),
    quoting=st.integers(0, 2),
)
def test_any_matrix_comes_back_exactly(tmp_path, monkeypatch, values, separator, transposed, quoting):
    monkeypatch.setattr(grid, "BLOCK_CHARACTERS", 100)
    names = [f'ACH-{i:06} "a", b; c' for i in range(len(values))]
    frame = pd.DataFrame(values, index=names, columns=[f"ZNF{i}" for i in range(values.shape[1])])
    decimal = "," if separator == ";" else "."
    (frame.T if transposed else frame).to_csv(tmp_path / "a.txt", sep=separator, decimal=decimal, quoting=quoting)
    adata = oa.io.read_matrix(tmp_path / "a.txt")
    assert (list(adata.obs_names), list(adata.var_names)) == (names, list(frame))
    np.testing.assert_array_equal(adata.X, values)


def test_dropping_a_repeated_gene_needs_no_second_matrix(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "BLOCK_CHARACTERS", 2**18)
    n_genes, n_samples = 4000, 4000
    with gzip.open(tmp_path / "a.csv.gz", "wt", compresslevel=1) as file:
        file.write("gene," + ",".join(f"S{i}" for i in range(n_samples)) + "\n")
        file.writelines(f"ZNF{max(i, 1)}" + f",{i % 7}" * n_samples + "\n" for i in range(n_genes))
    tracemalloc.start()
    adata = oa.io.read_matrix(tmp_path / "a.csv.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(adata.X[-1], np.arange(1, n_genes) % 7)
    assert peak < 2 * adata.X.nbytes


def test_real_cbioportal_files_agree_with_pandas(shared):
    for name in ("cna_log2", "expression_median", "methylation_hm27"):
        path = shared / f"data/formats/cbioportal_data_{name}.txt"
        expected = pd.read_table(path, index_col=0).drop(columns="Entrez_Gene_Id").T
        adata = oa.io.read_matrix(path)
        assert (list(adata.obs_names), list(adata.var_names)) == (list(expected.index), list(expected))
        np.testing.assert_allclose(adata.X, expected, rtol=1e-6)
