"""The atlas's sources, each against a few rows whose right reading is plain."""

import pandas as pd
import pytest

import oncoalign as oa
from oncoalign.datasets._download import atlas_inputs, sources

HGNC = pd.DataFrame(
    {
        "symbol": ["CXCL8", "TP53", "KRAS", "TTN", "XIST"],
        "prev_symbol": ["IL8|SCYB8", None, None, None, None],
        "locus_group": ["protein-coding gene"] * 4 + ["non-coding RNA"],
    }
)
FILES = {
    sources.TUMOR_EXPRESSION: "Gene\tTH03_0027_S01\tTCGA-D8-A27H-01\nXIST\t9\t9\n"
    "IL8\t1.5\t2\n5S_rRNA\t0\t0\nTP53\t3\t4e-1\n",
    sources.CELLIGNER_SAMPLES: "sampleID,lineage,subtype,type,Primary/Metastasis\nTCGA-D8-A27H-01,breast,basal,tumor,\n"
    "TH03_0027_S01,bone,osteosarcoma,tumor,\nACH-000001,breast,basal A,CL,\nACH-000002,lung,carcinoid,CL,\n",
    atlas_inputs.LINE_EXPRESSION: ",TP53 (7157)\nACH-000003,1\nACH-000002,2\nACH-000001,3\n",
    atlas_inputs.LINE_SAMPLES: "ModelID,CellLineName,OncotreeLineage,OncotreeSubtype\n"
    "ACH-000001,A,Breast,Breast Neoplasm\nACH-000002,B,Skin,Melanoma\nACH-000003,C,Bowel,Colon Adenocarcinoma\n",
    sources.CRISPR_LINES: "ScreenID,ModelID\nSC-1,ACH-000001\nSC-2,ACH-000001\n",
    sources.PRISM_LINES: "row_id,depmap_id\na,ACH-000003\nb,\n",
    sources.MUTATIONS: "HugoSymbol,TumorSuppressorHighImpact,LikelyLoF,Hotspot,ModelID\n"
    "KRAS,False,False,True,ACH-000001\n"
    "TP53,True,True,False,ACH-000001\nTP53,False,True,False,ACH-000002\nKRAS,False,True,False,ACH-000002\n"
    "TTN,False,True,,ACH-000003\nTP53,False,False,False,ACH-000003\n",
}


@pytest.fixture
def paths(tmp_path):
    (tmp_path / "24Q4").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return {name: tmp_path / name for name in FILES}


@pytest.fixture
def published(paths):
    return oa.io.read_samples(paths[sources.CELLIGNER_SAMPLES])


def test_tumors_have_coding_genes_and_celligners_subtypes(paths, published):
    tumors = atlas_inputs.read_tumors(paths, HGNC, published)
    assert list(tumors.var_names) == ["CXCL8", "TP53"]
    assert tumors.X.ravel().tolist() == pytest.approx([1.5, 3, 2, 0.4])
    assert tumors.obs["subtype"].to_dict() == {"TH03_0027_S01": "osteosarcoma", "TCGA-D8-A27H-01": "basal"}
    paths[sources.TUMOR_EXPRESSION].write_text(FILES[sources.TUMOR_EXPRESSION][:-6])
    with pytest.raises(ValueError, match="damaged at the gene TP53"):
        atlas_inputs.read_tumors(paths, HGNC, published)


def test_lines_keep_celligners_subtype_only_with_its_lineage(paths, published):
    obs = atlas_inputs.read_lines(paths, HGNC, published).obs.set_index("name")
    assert obs["subtype"].to_dict() == {"A": "basal A", "B": "Melanoma", "C": "Colon Adenocarcinoma"}
    assert [list(obs.index[obs[screen]]) for screen in ("crispr_screen", "drug_screen")] == [["A"], ["C"]]


def test_drivers_are_hotspots_and_lost_suppressors(paths):
    table = atlas_inputs.read_driver_mutations(paths[sources.MUTATIONS], HGNC).to_df()
    assert table.to_dict("list") == {"KRAS": [1, 0, 0], "TP53": [1, 1, 0]}
