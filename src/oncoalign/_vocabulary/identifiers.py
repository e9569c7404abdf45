"""Tell kinds of identifier from their form."""

import pandas as pd

SYMBOL = "gene symbols"
ENSEMBL = "Ensembl ids"
ENTREZ = "Entrez ids"
PROBES = "array probes"
JOINED = "symbols joined to ids"

#: Forms that a symbol never has.
ID_FORMS = {
    ENSEMBL: r"ENS[A-Z]*G(?:\d{11}|R\d{10})(?:\.\d+)?(?:_\d+)?(?:_PAR_Y)?",
    ENTREZ: r"\d+",
    "HGNC ids": r"HGNC:\d+",
    PROBES: r"cg\d{8}\w*|ch\.\w+\.\w+",
    JOINED: r".+ \((?:ENS[A-Z]*G[\d.]+|\d+)\)|.+\|\d+",
}

#: Large gene families and much-studied genes. A third of any list of symbols matches, and next to no sample name.
FAMILIAR_SYMBOLS = (
    r"(?:ABC[A-G]|ACO[TX]|ACS[LMS]|ADAM|ADAMTS|ADCY|AKAP|AKR|AKT|ALDH|ANKRD|ANXA|ARHGAP|ARHGEF|ARID|ARL|ATAD|ATF|ATG|ATP"
    r"|BCL|BMP|BRCA|BRD|CACN[ABG]|CASP|CCDC|CCL|CCN[A-Y]|CCR|CD|CDC|CDH|CDK|CDKN|CEP|CHD|CLDN|CLEC|COL|COX|CREB|CTNN[ABD]"
    r"|CXC[LR]|CYP|DDX|DEF[AB]|DHX|DNAH|DNAJ[ABC]|DNMT|DUSP|E2F|EIF|EPH[AB]|ERBB|ERCC|ESR|ETV|FAM|FBX[LOW]|FGF|FGFR|FLT"
    r"|FOX[A-S]|FZD|GALNT|GATA|GPR|GST[AMPT]|HDAC|HIST|HOX[A-D]|HSP[AB]?|IDH|IFN[AG]|IGF|IGFBP|IG[HKL][VJD]|IL|IRF|ITG[AB]"
    r"|JAK|KCN[A-V]|KDM|KIAA|KIF|KLF|KLHL|KLK|KMT|KRT|KRTAP|LINC|LOC|LRRC|MAGE[ABC]|MAP|MAPK|MCM|MDM|MED|METTL|MIR|MMP"
    r"|MRP[LS]|MSH|MUC|MY[HLO]|NDUF[ABSV]|NKX|NOTCH|NUP|PARP|PAX|PCDH[ABG]*|PDE|PIK|POLR|POU|PPP|PRDM|PRSS|PSM[A-G]|PTPN"
    r"|RAB|RAD|RBM|RNF|RNU|RP[LS]|S100A|SERPIN[A-I]|SLC|SMAD|SMARC[A-E]|SNOR[AD]|SNX|SOX|STAT|STK|TBC|TBX|TGFB|TLR|TMEM"
    r"|TNFRSF|TNFSF|TP|TRIM|TSPAN|TTC|TUB[AB]|UBE|UGT|USP|VPS|WDR|WNT|ZBTB|ZNF)\d[A-Z\d-]*"
    r"|OR\d+[A-Z]\d+P?|C[\dXY]+orf\d+|HLA-\w+|MT-\w+|.+-AS\d|RP\d+-\d+\w+\.\d+|A[CLP]\d{6}\.\d+|gene[ _-]?\d+"
    r"|A1BG|A1CF|A2M|ABL1|ACTB|ALB|ALK|APC|ATM|ATRX|B2M|BAP1|BRAF|CFH|CFTR|DPM1|EGFR|EPCAM|EZH2|FGR|GAPDH|GCLC|[HKN]RAS"
    r"|KEAP1|KIT|MET|MITF|MKI67|MLH1|MTOR|MYC|MYCN|NF1|NF2|PDGFRA|PGR|PTEN|PTPRC|RB1|RET|SCYL3|TERT|TNF|TNMD|VEGFA|VHL|VIM"
)

FAMILIAR_SAMPLES = (
    r"(?:TCGA|TARGET|GTEX)[-._].+|ACH[-.]\d{6}.*|PR-\w{6}|SIDM\d{5}|THR?\d\d_\d{4}_S\d+|(?:GSM|[SE]RR)\d+"
    r"|[A-Z\d]+_(?:LUNG|SKIN|BREAST|OVARY|PROSTATE|PANCREAS|STOMACH|KIDNEY|LIVER|BONE|[A-Z_]+_(?:TISSUE|SYSTEM|TRACT)"
    r"|LARGE_INTESTINE)|(?:sample|tumou?r|patient|model|(?:cell.?)?line|organoid|PD[OX])[ _.-]?\w+|[ST][_-]?\d+"
)


def share(names: pd.Index | pd.Series, form: str) -> float:
    """Return the share of the names that have a form, judged from an even sample."""
    present = pd.Series(names, dtype=object).dropna()
    sample = present.iloc[:: max(1, len(present) // 500)].astype(str).astype(object)
    return float(sample.str.fullmatch(form, case=False).mean()) if len(sample) else 0.0


def id_system(names: pd.Index | pd.Series) -> str:
    """Name the kind of identifier that most of the names are."""
    return next((system for system, form in ID_FORMS.items() if share(names, form) > 0.5), SYMBOL)


def gene_likeness(names: pd.Index | pd.Series) -> float:
    """Score names from -1, surely samples, to 1, surely genes or probes."""
    system = id_system(names)
    if system == ENTREZ:  # samples are numbered too, but closely, and seldom by the hundred
        numbers = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce")
        return 0.3 if len(numbers) >= 200 and numbers.max() - numbers.min() > 3 * len(numbers) else 0.0
    return 1.0 if system != SYMBOL else share(names, FAMILIAR_SYMBOLS) - share(names, FAMILIAR_SAMPLES)
