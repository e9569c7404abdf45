"""Any input gives a table or one of our own errors, and input past a limit is refused before it is parsed."""

import bz2
import gzip
import io
import lzma
import os
import traceback
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oncoalign as oa
from oncoalign.io._text import layout, limits

FUZZ = settings(max_examples=int(os.environ.get("ONCOALIGN_FUZZ", "20")), derandomize=True)
MATRIX = "gene,a,697,c\nTP53,1.5,2.25,NA\nMYC,0.125,-3,1e-3\nKRAS,4,5,6\nMET,7,8,9.5\n"
SEEDS = {
    "matrix.csv": (oa.io.read_matrix, MATRIX),
    "depmap.csv": (oa.io.read_matrix, ",ModelID,is_default_entry,MET (4233),KIT (3815)\n0,ACH-000001,True,1,2.5\n"),
    "long.csv": (oa.io.read_matrix, "gene,sample,value\nTP53,a,1\nMYC,b,2\n"),
    "one.tsv": (oa.io.read_matrix, "cg00000029\t0.5\ncg00000108\tNA\n"),
    "a.gct": (oa.io.read_matrix, "#1.3\n1\t2\t1\t1\nid\tx\ta\tb\nsite\tna\tlung\tskin\nTP53\t0.5\t1\t2\n"),
    "passports.csv": (oa.io.read_matrix, "model_id,,A,B\nmodel_name,,a,b\ngene_id,symbol,,\nSIDG1,MET,1,2\n"),
    "firehose.txt": (oa.io.read_matrix, "Hybridization REF\tP1\ngene_id\tcount\nA1BG|1\t2\n"),
    "rrbs.txt": (oa.io.read_matrix, "locus_id\tavg_coverage\tA_LUNG\nMET_7_5_1005\t25.5\t0.5\n"),
    "geo.txt": (
        oa.io.read_matrix,
        "!Sample_title\ta\tb\n!Sample_characteristics_ch1\tdisease: glioma\tage: 5\n!series_matrix_table_begin\n"
        "ID_REF\tGSM1\tGSM2\nMET\t1\t2\n!series_matrix_table_end\n",
    ),
    "sheet.csv": (oa.io.read_samples, "sample,patient,cancer_type,model_type,age\na,P1,LUAD,PDX,5\nb,P2,glioma,,6\n"),
    "a.seg": (oa.io.read_segments, "ID\tchrom\tstart\tend\tseg.mean\n697\t1\t5\t90\t-0.5\nb\tX\t1\t7\tNA\n"),
    "manifest.csv": (oa.io.read_manifest, "IlmnID,UCSC_RefGene_Name,UCSC_RefGene_Group\ncg1,A;B,Body;TSS200\n"),
    "hgnc.tsv": (oa.io.read_hgnc, "symbol\tprev_symbol\tstatus\nCXCL8\tIL8\tApproved\n"),
    "a.bed": (oa.io.read_gene_positions, "chr17\t10\t20\tTP53\n"),
    "a.gmt": (oa.io.read_gene_sets, "A\tx\tMET\tKIT\nB\t\tMYC\n"),
    "genes.csv": (oa.io.read_gene_list, "symbol,role\nMET,Act\n"),
}
PIECES = [*',;\t "\n\r#!-.0\0\x1f²é', "", "\n\n", "NA", "gene", "sample", "1e999", "9" * 25, "Total", "index"]


def read_or_refuse(reader, path):
    """Return the table, or nothing if the package itself refused the file by name."""
    try:
        return reader(path)
    except ValueError as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if not (last.filename.startswith(oa.__path__[0]) and last.line.startswith("raise") and path.name in str(error)):
            raise
    return None


@pytest.mark.parametrize("name", SEEDS)
@FUZZ
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 200), st.sampled_from([0, 1, 2, 4, 9, 30, 200]), st.sampled_from(PIECES)), max_size=4
    )
)
def test_damaged_text(tmp_path, name, edits):
    reader, text = SEEDS[name]
    for at, n_lost, piece in edits:
        at %= len(text) + 1
        text = text[:at] + piece + text[at + n_lost :]
    (tmp_path / name).write_bytes(text.encode())
    table = read_or_refuse(reader, tmp_path / name)
    assert table is not None or edits
    if table is not None and reader is oa.io.read_matrix:
        assert table.obs_names.is_unique and table.var_names.is_unique and table.X.dtype == np.float32


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def workbook(data):
    pd.read_csv(io.BytesIO(data)).to_excel(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped, "xlsx": workbook}


@pytest.mark.parametrize("suffix", PACKERS)
@FUZZ
@given(at=st.integers(0, 5000), byte=st.integers(0, 255), cut=st.booleans())
def test_damaged_archives_give_the_right_table_or_none(tmp_path, suffix, at, byte, cut):
    data, path = PACKERS[suffix](MATRIX.encode()), tmp_path / f"a.{suffix}"
    at %= len(data)
    path.write_bytes(data[:at] + (b"" if cut else bytes([byte]) + data[at + 1 :]))
    if (table := read_or_refuse(oa.io.read_matrix, path)) is not None:
        np.testing.assert_array_equal(table.X.T, pd.read_csv(io.StringIO(MATRIX), index_col=0).astype("f4"))


@FUZZ
@given(
    names=st.lists(st.from_regex(r"S[a-z0-9 ,;_-]{0,8}[0-9]", fullmatch=True), min_size=1, max_size=6, unique=True),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Batch 2, as sent; final", "# a, b"]),
)
def test_any_saved_sheet_comes_back(tmp_path, names, separator, encoding, ending, title):
    sheet = pd.DataFrame({"site": "Zürich, left; top", "purity": 0.25}, index=pd.Index(names, name="sample"))
    text = sheet.to_csv(sep=separator, decimal="," if separator == ";" else ".", lineterminator="\n")
    (tmp_path / "a.txt").write_bytes((f"{title}\n\n" * bool(title) + text).replace("\n", ending).encode(encoding))
    assert oa.io.read_samples(tmp_path / "a.txt").to_dict() == sheet.to_dict()


@pytest.mark.parametrize("name", ["matrix.csv", "sheet.csv", "a.gmt", "a.bed"])
def test_a_huge_line_anywhere(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 2**20)
    reader, text = SEEDS[name]
    (tmp_path / name).write_text(text + (text.splitlines()[-1] + "\n") * 5000 + "x" * 2**22 + "\n")
    with pytest.raises(ValueError, match="line past the limit"):
        reader(tmp_path / name)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "zip"])
def test_a_file_that_expands_hugely(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "FREE_BYTES", 2**22)
    (tmp_path / f"a.{suffix}").write_bytes(PACKERS[suffix](b"gene,a\n" + b"MET,1\n" * 10**6))
    with pytest.raises(ValueError, match="500 times its size"):
        oa.io.read_matrix(tmp_path / f"a.{suffix}")


def test_too_many_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MAX_COLUMNS", 3)
    (tmp_path / "a.csv").write_text(MATRIX)
    with pytest.raises(ValueError, match="limit of 3 columns"):
        oa.io.read_matrix(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["matrix.csv", "sheet.csv", "a.gmt"])
def test_what_does_not_fit_in_memory_is_named(tmp_path, monkeypatch, name):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100))
    reader, text = SEEDS[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(MemoryError, match=name):
        reader(tmp_path / name)
