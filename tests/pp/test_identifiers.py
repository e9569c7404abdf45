"""Genes and TCGA barcodes meet, however they are written."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncoalign as oa

HGNC = pd.DataFrame(
    [
        ("CXCL8", "protein-coding gene", "3576", "ENSG00000169429", "IL8", "NAP1|TP53"),
        ("TP53", "protein-coding gene", "7157", "ENSG00000141510", None, "P53|NAP1"),
        ("SEPTIN2", "protein-coding gene", "4735", None, "SEPT2", None),
        ("IGKC", "other", "3514", None, None, None),
        ("XIST", "non-coding RNA", "7503", None, None, None),
        ("PTENP1", "pseudogene", "11191", None, None, None),
    ],
    columns=["symbol", "locus_group", "entrez_id", "ensembl_gene_id", "prev_symbol", "alias_symbol"],
)


def genes(*names):
    return pd.DataFrame([np.arange(len(names), dtype=float)], index=["a"], columns=list(names))


def samples(*names):
    return genes(*names).T


@pytest.mark.parametrize(
    "name",
    ["CXCL8", "il8", "3576", "ENSG00000169429.10", "OLD (3576)", "OLD (ENSG00000169429)", "?|3576", "OLD..3576."],
)
def test_every_form_of_id_meets(name):
    mapped = oa.pp.map_genes(genes(name), HGNC)
    assert mapped.var["input_name"].to_dict() == {"CXCL8": name}


def test_the_surest_route_wins_and_doubtful_aliases_are_not_used():
    mapped = oa.pp.map_genes(genes("TP53", "P53", "NAP1", "IL8", "il8"), HGNC)
    assert mapped.to_df().loc["a"].to_dict() == {"TP53": 0, "NAP1": 2, "CXCL8": 4}


@pytest.mark.parametrize(
    ("keep", "expected"),
    [("all", ["TP53", "IGKC", "XIST", "PTENP1", "NEW"]), ("celligner", ["TP53", "IGKC"]), ("protein_coding", ["TP53"])],
)
def test_filters(keep, expected):
    table = genes("TP53", "IGKC", "XIST", "PTENP1", "NEW", "ENSG00000999999")
    assert list(oa.pp.map_genes(table, HGNC, keep=keep).var_names) == expected


def test_an_id_restores_a_symbol_that_became_a_date(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("Hugo_Symbol,Entrez_Gene_Id,a\nTP53,7157,1\n2-Sep,4735,2\n")
    assert list(oa.pp.map_genes(oa.io.read_matrix(tmp_path / "a.csv"), HGNC).var_names) == ["TP53", "SEPTIN2"]
    assert "dates: '2-Sep'" in caplog.text


def test_without_hgnc():
    table = genes("tp53", "MYC (4609)", "C1ORF112", "ENSG00000999999")
    assert list(oa.pp.map_genes(table).var_names) == ["TP53", "MYC", "C1orf112"]
    with pytest.raises(ValueError, match="hgnc="):
        oa.pp.map_genes(genes("ENSG00000141510"))
    with pytest.raises(ValueError, match="needs an HGNC table"):
        oa.pp.map_genes(table, keep="celligner")
    with pytest.raises(ValueError, match="probes_to_genes"):
        oa.pp.map_genes(genes("cg00000029"))


@given(st.permutations(["TP53", "P53", "7157", "IL8", "il8", "SEPT2", "XIST"]))
def test_order_does_not_matter_and_mapping_twice_changes_nothing(order):
    table = genes("TP53", "P53", "7157", "IL8", "il8", "SEPT2", "XIST")
    mapped = oa.pp.map_genes(table[order], HGNC)
    expected = {"TP53": 2, "CXCL8": 4, "SEPTIN2": 5, "XIST": 6}
    assert mapped.to_df().loc["a"].to_dict() == oa.pp.map_genes(mapped, HGNC).to_df().loc["a"].to_dict() == expected


def test_real_ensembl_ids_give_their_symbols(shared):
    path = shared / "data/annotation/hgnc_2018-04.tsv.gz"
    truth = pd.read_table(path).dropna(subset="ensembl_gene_id").drop_duplicates("ensembl_gene_id", keep=False)
    mapped = oa.pp.map_genes(genes(*(truth["ensembl_gene_id"] + ".7")), path)
    assert list(mapped.var_names) == list(truth["symbol"])


def test_barcodes_meet_across_omics():
    rna = samples("TCGA-A2-A04P-06A-11R", "TCGA-A2-A04P-01B-11R", "TCGA-A2-A04P-01A-31R", "TCGA-A2-A04P-11A", "TH03_1")
    meth = samples("tcga.a2.a04p.01a", "TCGA-A2-A04P-10A", "TARGET-20-PAEFGT-09A-01R", "TARGET-20-PAEFGT-14A")
    matched = oa.pp.match_barcodes({"rna": rna, "meth": meth, "cna": samples("TCGA-A2-A04P", "TCGA-A2-ZZZZ")})
    assert {name: table.to_df()["a"].to_dict() for name, table in matched.items()} == {
        "rna": {"TCGA-A2-A04P-06": 0, "TCGA-A2-A04P-01": 2, "TH03_1": 4},
        "meth": {"TCGA-A2-A04P-01": 0, "TARGET-20-PAEFGT-09": 2},
        "cna": {"TCGA-A2-A04P-01": 0, "TCGA-A2-ZZZZ": 1},
    }
    assert matched["rna"].obs.loc["TCGA-A2-A04P-01"].tolist() == ["TCGA-A2-A04P", "TCGA-A2-A04P-01A-31R"]
    assert "TCGA-A2-A04P-11" in oa.pp.match_barcodes(rna, keep_normals=True).obs_names


def test_a_sheet_can_say_what_is_normal():
    adata = ad.AnnData(samples("a", "b", "c"))
    adata.obs["Sample Type"] = ["Primary Tumor", "Solid Tissue Normal", None]
    adata.obs["subtype"] = ["normal", "basal", "basal"]
    assert list(oa.pp.match_barcodes(adata).obs_names) == ["a", "c"]
    with pytest.raises(ValueError, match="Every sample"):
        oa.pp.match_barcodes(adata[["b"]])
