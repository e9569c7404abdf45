"""Where the public files live."""

from typing import NamedTuple


class Source(NamedTuple):
    """A public file."""

    #: `None` where only figshare's listing knows it.
    url: str | None
    #: A pattern that the file's first bytes hold, and an error page does not.
    mark: bytes
    md5: str | None = None
    size: int | None = None
    #: The figshare article that lists the file.
    article: str | None = None
    #: The number of lines, for a file with no checksum whose name states it.
    lines: int | None = None


FIGSHARE_ARTICLES = "https://api.figshare.com/v2/articles/"
HGNC_ARCHIVE = "https://storage.googleapis.com/public-download-files/hgnc/archive/archive/quarterly/tsv/"
TREEHOUSE = "https://xena.treehouse.gi.ucsc.edu/download/"
MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.2.Hs/"

TUMOR_EXPRESSION = "TumorCompendium_v10_PolyA_hugo_log2tpm_58581genes_2019-07-25.tsv"
TUMOR_SAMPLES = "clinical_TumorCompendium_v10_PolyA_2020-01-28.tsv"
CELLIGNER_SAMPLES = "Celligner_info.csv"
MUTATIONS = "24Q4/OmicsSomaticMutations.csv"
CRISPR_LINES = "24Q4/CRISPRScreenMap.csv"
PRISM_LINES = "Repurposing_Public_24Q2_Cell_Line_Meta_Data.csv"
CRISPR = "19Q4/Achilles_gene_effect.csv"
PRISM = "secondary-screen-replicate-collapsed-logfold-change.csv"
PRISM_TREATMENTS = "secondary-screen-replicate-collapsed-treatment-info.csv"
HGNC = "hgnc_complete_set_2026-07-07.txt"
REACTOME = "ReactomePathways.gmt.zip"
HALLMARK = "h.all.v2023.2.Hs.symbols.gmt"
GO_BP = "c5.go.bp.v2023.2.Hs.symbols.gmt"
DRIVERS = "IntOGen-Drivers-20230531.zip"
PROBES = "humanmethylation450_15017482_v1-2.csv"

#: Each DepMap release's expression and sample sheet.
DEPMAP = {
    "19Q4": ("19Q4/CCLE_expression_full.csv", "19Q4/sample_info.csv"),
    "24Q4": ("24Q4/OmicsExpressionProteinCodingGenesTPMLogp1.csv", "24Q4/Model.csv"),
}

_GENES, ZIP = rb"\w \(\w+\)", rb"^PK\x03\x04"
_19Q4, _24Q4, _PRISM = "11384241", "27993248/versions/1", "9393293"


def _figshare(article: str, number: int, mark: bytes, md5: str | None = None, size: int | None = None) -> Source:
    return Source(f"https://ndownloader.figshare.com/files/{number}", mark, md5, size, article)


#: By each file's place in the cache.
SOURCES = {
    DEPMAP["19Q4"][0]: _figshare(_19Q4, 20234343, _GENES, "f40d4734899efc99c0c40e77c8f79c63", 646_185_698),
    DEPMAP["19Q4"][1]: _figshare(_19Q4, 20274744, rb"DepMap_ID", "2b239bf8bcbbb267bbe13351ac9c5109", 350_874),
    DEPMAP["24Q4"][0]: _figshare(_24Q4, 51065489, _GENES, "71794802b750ce77c422dad0720a40af", 506_628_654),
    DEPMAP["24Q4"][1]: _figshare(_24Q4, 51065297, rb"ModelID", "675210d17675f3517b0ce39a3c274f16", 645_696),
    MUTATIONS: _figshare(_24Q4, 51065732, rb"HugoSymbol", "7bdba347a1602fe96d5654a74d6e52f1", 338_945_382),
    CRISPR_LINES: _figshare(_24Q4, 51065159, rb"ModelID", "dda4409d030d486e8a66915990731a62", 36_443),
    CRISPR: _figshare(_19Q4, 20234073, _GENES),
    PRISM_LINES: _figshare("25917643", 46630978, rb"depmap_id"),
    PRISM: _figshare(_PRISM, 20237757, rb"BRD-\w+"),
    PRISM_TREATMENTS: _figshare(_PRISM, 20237763, rb"column_name"),
    CELLIGNER_SAMPLES: Source(None, rb"sampleID", article="11965269/versions/5"),
    TUMOR_EXPRESSION: Source(TREEHOUSE + TUMOR_EXPRESSION, rb"\t(TH|TCGA|TARGET)", lines=1 + 58_581),
    TUMOR_SAMPLES: Source(TREEHOUSE + TUMOR_SAMPLES, rb"\tdisease"),
    HGNC: Source(HGNC_ARCHIVE + HGNC, rb"hgnc_id\t", "cd41d33955722de9ac0e14a2557ef5fc", 16_913_890),
    REACTOME: Source("https://reactome.org/download/current/" + REACTOME, ZIP),
    HALLMARK: Source(MSIGDB + HALLMARK, rb"^HALLMARK_"),
    GO_BP: Source(MSIGDB + GO_BP, rb"^GOBP_"),
    DRIVERS: Source("https://www.intogen.org/download?file=" + DRIVERS, ZIP),
    PROBES: Source("https://webdata.illumina.com/downloads/productfiles/humanmethylation450/" + PROBES, rb"IlmnID"),
}
