"""Downloads, against a server on the loopback interface. No test here knows a way to the real addresses."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import oncoalign as oa
from oncoalign.datasets import _registry as registry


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
    registry.REACTOME: zipped("ReactomePathways.gmt", "Signaling by WNT\tR-HSA-1\tAPC\n"),
    registry.HALLMARK: b"HALLMARK_HYPOXIA\tna\tPGK1\n",
    registry.GO_BP: b"GOBP_MITOSIS\tna\tPLK1\n",
    registry.DRIVERS: zipped("drivers/Compendium_Cancer_Genes.tsv", "SYMBOL\tCOHORT\nTP53\ta\nKRAS\ta\nTP53\tb\n"),
    registry.PROBES: b"[Assay]\nIlmnID,UCSC_RefGene_Name,UCSC_RefGene_Group\ncg00000029,RBL2,TSS1500\n",
}


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Serve FILES, and point every source at them."""
    state = SimpleNamespace(files=dict(FILES), requests=[], status=200, promised_extra=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            body = state.files[self.path[1:]]
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(body) + state.promised_extra))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ONCOALIGN_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, source in registry.SOURCES.items():
            checksum = source.checksum and f"md5:{hashlib.md5(FILES[name]).hexdigest()}"
            url = f"http://127.0.0.1:{httpd.server_port}/{name}"
            monkeypatch.setitem(registry.SOURCES, name, source._replace(url=url, checksum=checksum))
        state.stop = lambda: (httpd.shutdown(), httpd.server_close())
        yield state
        httpd.shutdown()


def cached(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize(("release", "line"), [("19Q4", [2, 1]), ("24Q4", [8, 7])])
def test_the_papers_cohort_is_one_call_and_is_cached(server, release, line):
    mdata = oa.datasets.celligner(release)
    assert list(mdata["rna"].var_names) == ["TP53", "CXCL8"]
    assert mdata["rna"].X.tolist() == [[4, 6], line]
    assert mdata.obs[["kind", "lineage"]].to_numpy().tolist() == [["tumor", "colorectal"], ["cell_line", "colorectal"]]
    oa.datasets.celligner(release)
    assert len(server.requests) == 5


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
    ("body", "status", "promised_extra", "cause"),
    [
        (b"<!doctype html><title>Verify that you are human</title>", 200, 0, "web page"),
        (b'{"message": "Too many requests"}', 200, 0, "not that file"),
        (b"", 202, 0, "empty"),
        (FILES[registry.HGNC], 404, 0, "404"),
        (FILES[registry.HGNC], 200, 100, "IncompleteRead"),
    ],
    ids=["page", "message", "empty", "status", "cut short"],
)
def test_a_failure_is_never_cached(server, tmp_path, body, status, promised_extra, cause):
    server.files[registry.HGNC], server.status, server.promised_extra = body, status, promised_extra
    with pytest.raises(OSError, match=cause):
        oa.datasets.hgnc()
    assert cached(tmp_path) == []


def test_a_wrong_checksum_is_refused(server, tmp_path):
    server.files[LINE_SHEET] += b"ACH-000002,lung,NSCLC\n"
    with pytest.raises(OSError, match="MD5 hash"):
        oa.datasets.depmap()
    assert cached(tmp_path) == []


def test_offline_the_error_says_what_to_put_where(server, tmp_path):
    server.stop()
    with pytest.raises(OSError, match="Could not download") as error:
        oa.datasets.hgnc()
    assert f"Get it from {registry.SOURCES[registry.HGNC].url} and save it as {tmp_path / registry.HGNC}" in str(
        error.value
    )
    (tmp_path / registry.HGNC).write_bytes(FILES[registry.HGNC])
    assert len(oa.datasets.hgnc()) == 3
