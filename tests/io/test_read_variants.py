"""A file as people save it gives the same result as a clean one, or a message that names the cause."""

import bz2
import gzip
import lzma
import re
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import oncoalign as oa
from oncoalign.io._text import files, limits

CLEAN = {
    oa.io.read_matrix: "gene,a,697,c\nTP53,1.5,2.25,NA\nMYC,0.125,-3,1e-3\nKRAS,4,5,6\n",
    oa.io.read_samples: "sample,lineage,purity,site\n697,blood,0.5,NA\nA549,lung,0.25,x\nH23,lung,1,y\n",
    oa.io.read_segments: "ID,chrom,loc.start,loc.end,seg.mean\n697,1,5,90,-8e-04\n697,X,5,20,0.5\nb,2,1,7,NA\n",
}


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


VARIANTS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " "),
    "decimal commas": lambda text: re.sub(r"(\d)\.", r"\1,", text.replace(",", ";")),
    "tabs and decimal commas": lambda text: re.sub(r"(\d)\.", r"\1,", text.replace(",", "\t")),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "title": lambda text: "Results, batch 2\n\n" + text,
    "padded title": lambda text: "Results,,,\n,,,\n" + text,
    "export details": lambda text: "Exported by,the core,today\nVersion,2\n\n" + text,
    "groups above the header": lambda text: "Who" + "," * text.partition("\n")[0].count(",") + "What\n" + text,
    "sep line": lambda text: "sep=,\n" + text,
    "comments": lambda text: "#a,b,c,d\n#1,1,1,1\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n  \n"),
    "trailing separator": each_line(lambda line: line + ","),
    "padding": lambda text: text.replace(",", " ,  "),
    "empty first column": each_line(lambda line: "," + line),
    "all quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "R's short header": lambda text: text.partition(",")[2],
    "R's row numbers": lambda text: "".join(f'"{i or ""}",{line}\n' for i, line in enumerate(text.splitlines())),
    "other missing values": lambda text: text.replace("NA", "#n/a"),
    "letter case": lambda text: re.sub("gene|sample|lineage|chrom|seg.mean", lambda match: match[0].upper(), text),
    "typographic minus": lambda text: text.replace(",-", ",−"),
    "total row": lambda text: text + "Total" + ",9" * text.partition("\n")[0].count(",") + "\n",
}


def result(reader, path, text):
    path.write_bytes(text.encode())
    read = reader(path)
    table = read.to_df() if reader is oa.io.read_matrix else read.drop(columns="LINEAGE", errors="ignore")
    return table.sort_index(axis=1).to_csv(index_label="")


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("reader", CLEAN, ids=lambda reader: reader.__name__)
def test_variant_gives_the_same(tmp_path, reader, variant):
    text, path = CLEAN[reader], tmp_path / "a.csv"
    assert result(reader, path, VARIANTS[variant](text)) == result(reader, path, text)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "Łódź_µ"),
        ("utf-16", "Łódź_µ"),
        ("cp1252", "Tumör_5µg"),
        ("cp1252", "São Paulo"),
        ("cp1251", "опухоль"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_encodings_and_compression_need_no_name(tmp_path, encoding, name, pack):
    (tmp_path / "a.txt").write_bytes(pack(f"gene\t{name}\r\nTP53\t1.5\r\nMYC\t2\r\n".encode(encoding)))
    assert oa.io.read_matrix(tmp_path / "a.txt").to_df().to_dict("index") == {name: {"TP53": 1.5, "MYC": 2}}


def test_names_in_the_last_column(tmp_path):
    reversed_ = each_line(lambda line: ",".join(line.split(",")[::-1]))(CLEAN[oa.io.read_matrix])
    (tmp_path / "a.csv").write_text(reversed_)
    np.testing.assert_array_equal(oa.io.read_matrix(tmp_path / "a.csv")[["a", "697", "c"], "KRAS"].X.ravel(), [4, 5, 6])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"\n<!DOCTYPE html><html>Please verify", "web page"),
        ("a.tsv.gz", b"<html>", "web page"),
        ("a.xlsx", b"<html>", "web page"),
        ("a.h5ad", b"version https://git-lfs.github.com/spec/v1\n", "LFS pointer"),
        ("a.parquet", b"gene,a\n", "not a readable parquet"),
        ("a.h5ad", b"gene,a\n", "not a readable h5ad"),
        ("a.xlsx", b"gene,a\n", "not a readable workbook"),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"gene,a\n", "no rows of data"),
        ("a.csv", b"TP53\nMYC\n", "not a table"),
        ("a.csv.gz", gzip.compress(b"gene,a\nTP53,1\n" * 99)[:-12], "cut short"),
        ("a.csv", b"TP53,1,2\nMYC,3,4\n", "no header"),
        ("a.csv", b"a,b\n1.5,2\n2.5,3\n", "does not name its rows"),
        ("a.csv", b"a,b,gene\n1,2,TP53\n", "ids or values"),
        ("a.csv", b"gene,a,b\nTP53,1,2\nMYC,3,4\nKRAS,5", "Line 4 .* 2 cells"),
        ("a.csv", b"gene,a,b\nTP53,1,2\nMYC,3,4,5\nKRAS,5,6\n", "Line 3 .* 4 cells"),
        ("a.csv", b"gene,a\nTP53,1,2\nMYC,3,4\n", "one name fewer"),
        ("a.csv", b"gene,a,,c\nTP53,1,2,3\n", "has no name"),
        ("a.csv", b"gene,a,a\nTP53,1,2\n", "duplicate sample names"),
        ("a.csv", b"gene,a,b\nTP53,1,2\n\nMYC,3,low\n", "'low' in line 4, column 'b'"),
        ("a.csv", b"gene,a,b\nTP53,1,2.5-\n", "'2.5-' in line 2"),
        ("a.tsv", b"gene\ta\nTP53\t1,234\n", "decimals or thousands"),
        ("a.csv", b"gene;a\nTP53;1.234\n", "decimals or thousands"),
        ("a.csv", b"gene;a\nTP53;1,5\nMYC;1.234\n", "'1.234' in line 3"),
        ("a.gct", b"#1.2\n2\t1\nName\tDescription\ta\nTP53\tna\t1\n", "announces 2 rows"),
        ("a.csv", b"gene,sample,value\nTP53,a,1\nTP53,a,2\n", "different values"),
        ("a.csv", b"gene,sample,level\nTP53,a,1\nTP53,b,2\nMYC,a,3\nMYC,b,4\n", "`value=` one of 'level'"),
        ("a.csv", b"ModelID,Name,Site,Age\nACH-000001,x,lung,60\n", "sample sheet"),
        ("a.seg", CLEAN[oa.io.read_segments].encode(), "read_segments"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        oa.io.read_matrix(tmp_path / name)


def test_a_quoted_cell_of_several_lines(tmp_path):
    (tmp_path / "a.csv").write_text('gene,description,a\nTP53,"one\ntwo, three",1.5\nMYC,3" long,2\n')
    assert oa.io.read_matrix(tmp_path / "a.csv").X.tolist() == [[1.5, 2]]


def test_decimal_option_settles_the_doubt(tmp_path):
    (tmp_path / "a.tsv").write_text("gene\ta\nTP53\t1,250\n")
    assert oa.io.read_matrix(tmp_path / "a.tsv", decimal=",").X.tolist() == [[1.25]]


def test_limits(tmp_path, monkeypatch):
    path = tmp_path / "a.csv"
    path.write_text("gene,a,b\n" + "TP53,1,2\n" * 1000 + "a broken line that is never reached")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(MemoryError, match="Split the table"):
        oa.io.read_matrix(path)
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 5)
    with pytest.raises(ValueError, match="limit of 5 bytes"):
        oa.io.read_matrix(path)
    monkeypatch.setattr(files, "MAX_WORKBOOK_BYTES", 5)
    with pytest.raises(ValueError, match="limit .* workbooks"):
        oa.io.read_matrix(path.rename(tmp_path / "a.xlsx"))
