"""Where the public files live. A checksum is given only where the publisher lists one."""

from typing import NamedTuple


class Source(NamedTuple):
    """A public file."""

    url: str
    #: A pattern that the file's first bytes hold, and an error page does not.
    mark: bytes
    checksum: str | None = None


FIGSHARE = "https://ndownloader.figshare.com/files/"
TREEHOUSE = "https://xena.treehouse.gi.ucsc.edu/download/"
MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.2.Hs/"

TUMOR_EXPRESSION = "TumorCompendium_v10_PolyA_hugo_log2tpm_58581genes_2019-07-25.tsv"
TUMOR_SAMPLES = "clinical_TumorCompendium_v10_PolyA_2020-01-28.tsv"
CRISPR = "19Q4/Achilles_gene_effect.csv"
PRISM = "secondary-screen-replicate-collapsed-logfold-change.csv"
PRISM_TREATMENTS = "secondary-screen-replicate-collapsed-treatment-info.csv"
HGNC = "hgnc_complete_set_2025-04-01.txt"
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

_GENES, _ZIP = rb"\w \(\w+\)", rb"^PK\x03\x04"

#: By each file's place in the cache.
SOURCES = {
    DEPMAP["19Q4"][0]: Source(FIGSHARE + "20234343", _GENES, "md5:f40d4734899efc99c0c40e77c8f79c63"),
    DEPMAP["19Q4"][1]: Source(FIGSHARE + "20274744", rb"DepMap_ID", "md5:2b239bf8bcbbb267bbe13351ac9c5109"),
    DEPMAP["24Q4"][0]: Source(FIGSHARE + "51065489", _GENES, "md5:71794802b750ce77c422dad0720a40af"),
    DEPMAP["24Q4"][1]: Source(FIGSHARE + "51065297", rb"ModelID", "md5:675210d17675f3517b0ce39a3c274f16"),
    CRISPR: Source(FIGSHARE + "20234073", _GENES),
    PRISM: Source(FIGSHARE + "20237757", rb"BRD-\w+"),
    PRISM_TREATMENTS: Source(FIGSHARE + "20237763", rb"column_name"),
    TUMOR_EXPRESSION: Source(TREEHOUSE + TUMOR_EXPRESSION, rb"\t(TH|TCGA|TARGET)"),
    TUMOR_SAMPLES: Source(TREEHOUSE + TUMOR_SAMPLES, rb"\tdisease"),
    HGNC: Source(
        "https://storage.googleapis.com/public-download-files/hgnc/archive/archive/quarterly/tsv/" + HGNC, rb"hgnc_id\t"
    ),
    REACTOME: Source("https://reactome.org/download/current/" + REACTOME, _ZIP),
    HALLMARK: Source(MSIGDB + HALLMARK, rb"^HALLMARK_"),
    GO_BP: Source(MSIGDB + GO_BP, rb"^GOBP_"),
    DRIVERS: Source("https://www.intogen.org/download?file=" + DRIVERS, _ZIP),
    PROBES: Source("https://webdata.illumina.com/downloads/productfiles/humanmethylation450/" + PROBES, rb"IlmnID"),
}
