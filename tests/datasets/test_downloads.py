"""Downloads, against a server on the loopback interface. No test here knows a way to the real addresses."""

import gzip
import io
import logging
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from tests.loopback.server import Fault, serving

import oncoalign as oa
from oncoalign.datasets._download import sources as registry
from oncoalign.datasets._download.cache import fetch, fetch_all


def zipped(name, text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


LINES, LINE_SHEET = registry.DEPMAP["19Q4"]
FILES = {
    LINES: b",IL8 (ENSG00000169429),TP53 (ENSG00000141510),XIST (ENSG00000229807)\nACH-000001,1,2,3\n",
    LINE_SHEET: b"DepMap_ID,lineage,lineage_subtype\nACH-000001,colorectal,colorectal_adenocarcinoma\n",
    registry.DEPMAP["24Q4"][0]: b",CXCL8 (3576),TP53 (7157)\nACH-000001,7,8\n",
    registry.DEPMAP["24Q4"][1]: b"ModelID,OncotreeLineage\nACH-000001,Bowel\n",
    registry.TUMOR_EXPRESSION: b"Gene\tTCGA-AA-3517-01\nTP53\t4\nXIST\t5\nCXCL8\t6\n",
    registry.TUMOR_SAMPLES: b"th_sampleid\tdisease\nTCGA-AA-3517-01\tcolon adenocarcinoma\n",
    registry.HGNC: b"hgnc_id\tsymbol\tlocus_group\tprev_symbol\nHGNC:1\tCXCL8\tprotein-coding gene\tIL8\n"
    b"HGNC:2\tTP53\tprotein-coding gene\t\nHGNC:3\tXIST\tnon-coding RNA\t\n",
    registry.CRISPR: b",SOX10 (6663)\nACH-000001,-1.5\n",
    registry.PRISM: b",BRD-A1::2.5::HTS,BRD-A1::10::HTS,BRD-A1::2.4::MTS\n"
    b"ACH-000001,-1,-9,-2\nACH-000002_FAILED_STR,1,1,1\n",
    registry.PRISM_TREATMENTS: b"column_name,broad_id,dose,name,moa\nBRD-A1::2.5::HTS,BRD-A1,2.5,erlotinib,EGFR\n"
    b"BRD-A1::10::HTS,BRD-A1,10,erlotinib,EGFR\nBRD-A1::2.4::MTS,BRD-A1,2.4,erlotinib,EGFR\n",
    registry.CELLIGNER_SAMPLES: b"sampleID,subtype\nACH-000001,basal\n",
    registry.REACTOME: zipped("ReactomePathways.gmt", "Signaling by WNT\tR-HSA-1\tAPC\n"),
    registry.HALLMARK: b"HALLMARK_HYPOXIA\tna\tPGK1\n",
    registry.GO_BP: b"GOBP_MITOSIS\tna\tPLK1\n",
    registry.DRIVERS: zipped("drivers/Compendium_Cancer_Genes.tsv", "SYMBOL\tCOHORT\nTP53\ta\nKRAS\ta\nTP53\tb\n"),
    registry.PROBES: b"[Assay]\nIlmnID,UCSC_RefGene_Name,UCSC_RefGene_Group\ncg00000029,RBL2,TSS1500\n",
}
#: Of the one, nothing is known beforehand; of the other, its number of lines.
PLAIN, COUNTED = registry.TUMOR_SAMPLES, registry.TUMOR_EXPRESSION
LONG = b"th_sampleid\tdisease\n" + b"".join(b"TH01_%06d_S01\tglioma\n" % i for i in range(20_000))


@pytest.fixture(autouse=True)
def server(tmp_path):
    for name, body in FILES.items():
        (path := tmp_path / "served" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
    with serving(tmp_path / "served", tmp_path / "cache") as state:
        yield state


def cached(pattern="[!.]*"):
    return [path.name for path in oa.datasets.cache_dir().rglob(pattern) if path.is_file()]


@pytest.mark.parametrize(("release", "line"), [("19Q4", [2, 1]), ("24Q4", [8, 7])])
def test_the_papers_cohort_is_one_call_and_is_cached(server, release, line):
    mdata = oa.datasets.celligner(release)
    assert list(mdata["rna"].var_names) == ["TP53", "CXCL8"]
    assert mdata["rna"].X.tolist() == [[4, 6], line]
    assert mdata.obs[["kind", "lineage"]].to_numpy().tolist() == [["tumor", "colorectal"], ["cell_line", "colorectal"]]
    assert len({name for name, _ in server.requests}) == 5
    server.requests.clear()
    oa.datasets.celligner(release)
    assert server.requests == []


def test_screens():
    assert oa.datasets.crispr().to_df().to_dict() == {"SOX10": {"ACH-000001": -1.5}}
    prism = oa.datasets.prism()
    assert prism.to_df().to_dict() == {"erlotinib": {"ACH-000001": -1.5}}
    assert list(prism.var["moa"]) == ["EGFR"]


def test_annotation():
    genes = [oa.datasets.gene_sets(name)["target"].item() for name in ("reactome", "hallmark", "go_bp")]
    assert genes == ["APC", "PGK1", "PLK1"]
    assert oa.datasets.drivers() == ["KRAS", "TP53"]
    assert oa.datasets.probes().to_numpy().tolist() == [["cg00000029", "RBL2", "TSS1500"]]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(body=b"<!doctype html><title>Verify that you are human</title>"), "web page"),
        (Fault(body=b'{"message": "Too many requests"}'), "not that file"),
        (Fault(202), "empty"),
        (Fault(404), "404"),
        (Fault(503), "503"),
        (Fault(cut=0), "keeps breaking"),
    ],
    ids=["page", "message", "empty", "status", "busy", "cut short"],
)
def test_a_failure_is_never_cached(server, fault, cause):
    server.faults = [fault] * 20
    with pytest.raises(OSError, match=cause):
        oa.datasets.hgnc()
    assert registry.HGNC not in cached()
    server.faults = []
    assert len(oa.datasets.hgnc()) == 3
    assert cached() == [registry.HGNC]


@pytest.mark.parametrize("resumes", [True, False])
@pytest.mark.parametrize("framing", ["length", "chunks", "close"])
def test_a_broken_download_is_completed(server, framing, resumes):
    (server.folder / COUNTED).write_bytes(LONG)
    registry.SOURCES[COUNTED] = registry.SOURCES[COUNTED]._replace(lines=20_001, mark=b"glioma")
    server.framing, server.resumes = framing, resumes
    server.faults = [Fault(), Fault(cut=140_000), Fault(503), Fault(cut=140_000)]
    assert fetch(COUNTED).read_bytes() == LONG
    assert cached() == [COUNTED]
    assert not resumes or server.requests[-1][1] > 200_000


@pytest.mark.parametrize("name", [PLAIN, COUNTED, registry.HGNC, registry.REACTOME, registry.CRISPR])
@pytest.mark.parametrize("framing", ["length", "chunks", "close"])
def test_a_body_cut_anywhere_is_never_cached(server, name, framing):
    server.framing, server.resumes = framing, False
    for cut in (len(FILES[name]) - 1, FILES[name].find(b"\n") + 1):
        server.faults = [Fault(cut=cut)] * 20
        with pytest.raises(OSError, match="Could not download"):
            fetch(name)
        assert cached(name.rpartition("/")[2]) == []


def test_without_a_length_the_server_is_asked_whether_that_was_all(server):
    server.framing = "close"
    assert fetch(PLAIN).read_bytes() == FILES[PLAIN]
    assert server.requests[-1] == (PLAIN, len(FILES[PLAIN]))


@pytest.mark.parametrize("changed", [False, True])
def test_a_later_call_resumes_unless_the_file_has_changed(server, changed):
    (server.folder / PLAIN).write_bytes(LONG)
    server.faults = [Fault(), Fault(cut=200_000), Fault(body=b"<html>Down for maintenance")]
    with pytest.raises(OSError, match="web page. What has arrived is kept"):
        fetch(PLAIN)
    (server.folder / PLAIN).write_bytes(body := LONG.replace(b"TH01", b"TH02") if changed else LONG)
    assert fetch(PLAIN).read_bytes() == body
    assert server.requests[-1][1] > 100_000


def test_two_at_once_get_one_whole_file(server):
    (server.folder / PLAIN).write_bytes(LONG)
    with ThreadPoolExecutor(4) as pool:
        assert all(path.read_bytes() == LONG for path in pool.map(fetch, [PLAIN] * 4))


def test_a_wrong_checksum_is_refused(server):
    (server.folder / LINE_SHEET).write_bytes(FILES[LINE_SHEET].replace(b"01", b"02"))
    with pytest.raises(OSError, match="MD5 sum"):
        fetch(LINE_SHEET)
    assert cached() == []


def test_figshares_listing_gives_addresses_and_checksums(server):
    assert registry.SOURCES[registry.CELLIGNER_SAMPLES].url is None
    assert fetch(registry.CELLIGNER_SAMPLES).read_bytes() == FILES[registry.CELLIGNER_SAMPLES]
    assert registry.SOURCES[registry.CRISPR].md5 is None
    server.faults = [Fault(body=FILES[registry.CRISPR].replace(b"-1.5", b"-9.5"))]
    with pytest.raises(OSError, match="MD5 sum"):
        oa.datasets.crispr()


def test_without_the_listing_known_addresses_serve(server):
    server.lists = False
    assert oa.datasets.depmap().shape == (1, 3)
    with pytest.raises(OSError, match="doi.org/10.6084/m9.figshare.11965269.v5 and save it as"):
        fetch(registry.CELLIGNER_SAMPLES)


def test_the_size_is_said_first_and_must_fit(server, monkeypatch, caplog, capsys):
    (server.folder / PLAIN).write_bytes(LONG)
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=100_000))
    with caplog.at_level(logging.WARNING), pytest.raises(OSError, match="0.5 MB are needed, and 0.1 MB are free"):
        fetch_all([PLAIN, LINES])
    assert capsys.readouterr().err == f"to download into {oa.datasets.cache_dir()}: 0.5 MB\n"
    assert cached() == []


def test_files_fetched_by_hand_are_checked_and_read_where_they_are(server, tmp_path):
    (tmp_path / "sample_info.csv").write_bytes(FILES[LINE_SHEET])
    (packed := tmp_path / f"{COUNTED}.gz").write_bytes(gzip.compress(FILES[COUNTED]))
    paths = fetch_all([LINE_SHEET, COUNTED], tmp_path)
    assert paths == {LINE_SHEET: tmp_path / "sample_info.csv", COUNTED: packed}
    assert server.requests == []
    for short in (gzip.compress(FILES[COUNTED])[:-9], gzip.compress(FILES[COUNTED][:-8])):
        packed.write_bytes(short)
        with pytest.raises(OSError, match="cut short"):
            fetch_all([COUNTED], tmp_path)


def test_offline_the_error_says_what_to_put_where(server):
    server.stop()
    with pytest.raises(OSError, match="Could not download") as error:
        oa.datasets.hgnc()
    path = oa.datasets.cache_dir() / registry.HGNC
    assert f"get {registry.SOURCES[registry.HGNC].url} and save it as {path}" in str(error.value)
    path.write_bytes(FILES[registry.HGNC])
    assert len(oa.datasets.hgnc()) == 3
