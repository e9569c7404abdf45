# ruff: noqa: E501
import gzip
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncoalign as oa

MAF = """#version 2.4
Hugo_Symbol\tEntrez_Gene_Id\tChromosome\tStart_Position\tEnd_Position\tVariant_Classification\tTumor_Sample_Barcode\tMutation_Status\tNote
KRAS\t3845\t12\t25398284\t25398284\tMissense_Mutation\tA\tSomatic\t
KRAS\t3845\t12\t25398285\t25398285\tMissense_Mutation\tA\t\t
TP53\t7157\t17\t7577120\t7577120\t5'UTR\tA\t\t
TP53\t7157\t17\t7577121\t7577121\tSplice_Site\t007\t\t
KRAS\t3845\t12\t25398284\t25398284\tMissense_Mutation\t007\tWildtype\t
TP53\t7157\t17\t7577122\t7577122\tSplice_Region\tC\t\t
Unknown\t0\t1\t5\t5\tIGR\tC\t\t
"""
EXPECTED = {"A": {"KRAS": 1, "TP53": 0}, "007": {"KRAS": 0, "TP53": 1}, "C": {"KRAS": 0, "TP53": 0}}
DEPMAP = """,Chrom,Pos,VariantInfo,HugoSymbol,LikelyLoF,Hotspot,ModelID,IsDefaultEntryForModel
0,chr5,1,upstream_gene_variant,TERT,False,True,ACH-000001,Yes
1,chr17,2,stop_gained&splice_region_variant,TP53,True,False,ACH-000001,Yes
2,chr17,3,splice_donor_5th_base_variant&intron_variant,TP53,False,False,ACH-000002,Yes
3,chr17,4,frameshift_variant,TP53,True,False,ACH-000002,No
"""


def read(folder, name, text, **options):
    (folder / name).write_text(text)
    return oa.io.read_matrix(folder / name, **options).to_df().to_dict("index")


@pytest.mark.parametrize("text", [MAF, MAF.replace("\t", ";").replace("\n", "\r\n"), MAF.partition("\n")[2]])
def test_a_maf_is_zeros_and_ones(tmp_path, caplog, text):
    with caplog.at_level(logging.WARNING):
        assert read(tmp_path, "data_mutations.txt", text) == EXPECTED
    assert not caplog.records


def test_a_folder_of_mafs_is_one_table(tmp_path, caplog):
    lines = MAF.splitlines(keepends=True)
    for name, rows in {"a": lines[2:5], "b": lines[5:], "empty": []}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.masked.maf.gz").write_bytes(gzip.compress("".join(lines[:2] + rows).encode()))
    assert oa.io.read_matrix(tmp_path).to_df().to_dict("index") == EXPECTED
    assert "lists no variant" in caplog.text
    (tmp_path / "a" / "a.rna_seq.augmented_star_gene_counts.tsv").touch()
    with pytest.raises(ValueError, match="sample sheet"):
        oa.io.read_matrix(tmp_path)


def test_a_sparse_matrix_keeps_every_model(tmp_path):
    values = np.random.default_rng(0).choice(3, (60, 300), p=(0.99, 0.007, 0.003))
    table = pd.DataFrame(values, [f"ACH-{i:06}" for i in range(60)], [f"ZNF{i} ({i + 1})" for i in range(300)])
    table.to_csv(path := tmp_path / "OmicsSomaticMutationsMatrixDamaging.csv")
    np.testing.assert_array_equal(oa.io.read_matrix(path).X, values > 0)


@pytest.mark.parametrize(("value", "first"), [(None, (1, 1)), ("Hotspot", (1, 0)), ("likely_lof", (0, 1))])
def test_depmaps_list(tmp_path, value, first):
    assert read(tmp_path, "OmicsSomaticMutations.csv", DEPMAP, value=value) == {
        "ACH-000001": dict(zip(("TERT", "TP53"), first, strict=True)),
        "ACH-000002": {"TERT": 0, "TP53": 0},
    }


def test_depmaps_old_list_is_named_by_model(tmp_path):
    text = "Hugo_Symbol,Variant_Classification,Tumor_Sample_Barcode,DepMap_ID\nBRAF,Missense_Mutation,A375_SKIN,ACH-000219\n"
    assert read(tmp_path, "CCLE_mutations.csv", text) == {"ACH-000219": {"BRAF": 1}}


def test_depmaps_matrix_loses_zygosity_and_other_matrices_do_not(tmp_path):
    text = ",KRAS (3845),TP53 (7157)\nACH-000001,2.0,0.0\nACH-000002,1.0,2.0\n"
    assert read(tmp_path, "OmicsSomaticMutationsMatrixHotspot.csv", text)["ACH-000001"] == {"KRAS": 1, "TP53": 0}
    assert read(tmp_path, "OmicsAbsoluteCNGene.csv", text)["ACH-000001"] == {"KRAS": 2, "TP53": 0}


def test_what_cannot_be_understood_is_said(tmp_path, caplog):
    assert read(tmp_path, "a.maf", MAF.replace("Splice_Site", "Odd"))["007"]["TP53"] == 0
    assert "'Odd'" in caplog.text
    for value, cause in (("Driver", "no column"), ("Pos", "true and false")):
        with pytest.raises(ValueError, match=cause):
            read(tmp_path, "a.csv", DEPMAP, value=value)


EFFECTS = {"Frame_Shift_Del": 1, "Silent": 0, "inframe_deletion": 1, "3'Flank": 0, "nonsynonymous SNV": 1}
EFFECTS |= {"synonymous_variant": 0, "Nonstop_Mutation": 1, "splice_acceptor_variant": 1, "Intron": 0, "start_lost": 1}


@given(st.lists(st.tuples(*map(st.sampled_from, (["APC", "RB1", "NF1"], list(EFFECTS), ["s1", "s2"]))), min_size=1))
def test_any_list_matches_a_plain_pivot(tmp_path_factory, rows):
    table = pd.DataFrame(rows, columns=["Hugo_Symbol", "Variant_Classification", "Tumor_Sample_Barcode"])
    counts = table["Variant_Classification"].map(EFFECTS)
    expected = counts.groupby([table["Tumor_Sample_Barcode"], table["Hugo_Symbol"]]).max().unstack(fill_value=0)
    assert read(tmp_path_factory.mktemp("maf"), "a.maf", table.to_csv(sep="\t", index=False)) == expected.to_dict(
        "index"
    )
