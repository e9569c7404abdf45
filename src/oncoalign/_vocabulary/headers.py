"""The names that columns go by, compared without regard to case, spaces or punctuation."""

import re
from collections.abc import Iterable

SYMBOL = ("hugosymbol", "hgncsymbol", "genesymbol", "symbol", "approvedsymbol", "genename", "externalgenename", "gene")
ENSEMBL = ("ensemblgeneid", "ensemblid", "ensembl", "genestableid")
ENTREZ = ("entrezgeneid", "entrezid", "entrez", "entrezgene", "ncbigeneid", "locusid", "geneid")
PROBE = ("ilmnid", "probeid", "probe", "compositeelementref", "cpg", "idref")
WINDOW = ("locusid", "tssid", "clusterid")
FEATURE = (*SYMBOL, *ENSEMBL, *ENTREZ, *PROBE, *WINDOW, "genes", "feature", "entitystableid", "hybridizationref")

#: Best first.
SAMPLE = (
    *("modelid", "depmapid", "thdatasetid", "thsampleid", "sampleid", "samplename", "sample", "samples", "barcode"),
    *("tumorsamplebarcode", "ccleid", "cclename", "sangermodelid", "celllinename", "cellline", "model", "profileid"),
    "gdcaliquot",
)
#: The name by which a model is known, where samples are named by accession number.
USUAL_NAME = ("name", "celllinename", "strippedcelllinename", "modelname")
#: All that a model may be called by.
MODEL_NAMES = (
    *USUAL_NAME,
    *("modelid", "depmapid", "sangermodelid", "ccleid", "cclename", "cellline", "cosmicid", "rrid", "cellosaurusid"),
)
PATIENT = ("patientid", "patient", "caseid", "bcrpatientbarcode")

CHROM = ("chrom", "chromosome", "chr", "chromosomename", "chromosomescaffoldname", "seqnames", "seqname", "contig")
START = ("start", "locstart", "startposition", "startpos", "genestartbp", "chromstart", "txstart")
END = ("end", "locend", "endposition", "endpos", "geneendbp", "chromend", "txend", "stop")
LENGTH = ("length", "genelength", "effectivelength")

HGNC_COLUMNS = {
    "symbol": ("symbol", "approvedsymbol"),
    "hgnc_id": ("hgncid",),
    "locus_group": ("locusgroup",),
    "entrez_id": ENTREZ,
    "ensembl_gene_id": ENSEMBL,
    "prev_symbol": ("prevsymbol", "previoussymbols"),
    "alias_symbol": ("aliassymbol", "aliassymbols"),
    "status": ("status",),
}

IDENTIFYING = frozenset((*FEATURE, *SAMPLE, *PATIENT, "id", "name"))

#: Columns of a matrix that describe its rows, though they may hold numbers or be empty.
_DESCRIBING = re.compile(
    "|".join(IDENTIFYING)
    + rf"|(gene|tx|transcript|feature|hg19|hg38)?({'|'.join((*CHROM, *START, *END, *LENGTH))}|strand|tss)"
    r"(bp|hg19|hg38)?"
    + r"|.*entrez.*|.*coverage|(gene|ncbi|hgnc|refseq|transcript|cosmic)(id|ids|type|biotype)|description|cytoband"
    r"|[ft]?pos|position|width|mapinfo|genomiccoordinate|positiontotss|cpgsites.*|gc(content|percent)"
    r"|index|unnamed0|basemean|total|mean|average|isdefaultentry.*|sequencingid|modelconditionid"
)

#: The first cell of a row that people add below a table.
FOOTER = r"(?:grand )?totals?:?|```"


def plain(name: object) -> str:
    """Reduce a name to lower-case letters and digits."""
    return re.sub(r"[\W_]+", "", str(name).lower())


def find(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the column that has the earliest of `names`."""
    by_name = {plain(column): column for column in reversed(list(columns))}
    return next((by_name[name] for name in names if name in by_name), None)


def is_label(name: str) -> bool:
    """Say whether a column of this name describes rows, and is neither a sample nor a gene."""
    return _DESCRIBING.fullmatch(plain(name)) is not None
