"""Bring the sources' names for sites and diseases to one vocabulary of lineages: that of the Celligner paper."""

import re

#: The first match counts. Capitals are TCGA's and TARGET's project codes.
PATTERNS = {
    "fibroblast": r"^fibroblast",
    "plasma_cell": r"myeloma|plasma.cell",
    "blood": r"leuka?emia|^myeloid|myeloproliferative|myelodysplas|^blood|-(LAML|AML|ALL)\b",
    "lymphocyte": r"lymphom|hodgkin|mature [bt]|sezary|-DLBC",
    "eye": r"^eye|uveal|ocular|retinoblastoma|-UVM",
    "peripheral_nervous_system": r"peripheral.nervous|neuroblastoma|autonomic.ganglia|-NBL",
    "nerve": r"nerve sheath",
    "adrenal": r"adren|pheochromocytoma|paraganglioma|-(ACC|PCPG)",
    "central_nervous_system": (
        r"central.nervous|^cns|brain|glio|astrocyt|medulloblastoma|ependym|choroid plexus|meningioma|craniopharyng"
        r"|neuroepithelial|embryonal tumor|-(GBM|LGG)"
    ),
    "pineal": r"pineal",
    "bone": r"^bone|osteosarcoma|ewing|chondrosarcoma|chordoma|melanotic neuroectodermal|-OS\b",
    "bile_duct": r"bile|biliary|cholangio|gallbladder|ampulla|-CHOL",
    "liver": r"liver|hepat(?!obiliary)|-LIHC",
    "kidney": r"kidney|\brenal|wilms|-(KICH|KIRC|KIRP|WT|CCSK)",
    "urinary_tract": r"bladder|urinary|urothelial|-BLCA",
    "cervix": r"cervi[xc]|-CESC",
    "uterus": r"uter(us|ine)|endometri|-(UCEC|UCS)",
    "ovary": r"ovar(y|ian)|-OV\b",
    "breast": r"breast|-BRCA",
    "lung": r"lung|pulmonary|pleura|mesothelioma|-(LUAD|LUSC|MESO)",
    "gastric": r"stomach|\bgastric|gastrointestinal stromal|-STAD",
    "esophagus": r"esophag(us|eal)|-ESCA",
    "colorectal": r"colon|colorectal|rect(um|al)|bowel|large.intestine|-(COAD|READ)",
    "pancreas": r"pancrea|acinar cell|-PAAD",
    "prostate": r"prostat|-PRAD",
    "skin": r"skin|melanoma|-SKCM",
    "thyroid": r"thyroid|-THCA",
    "thymus": r"thym(us|oma|ic)|-THYM",
    "germ_cell": r"germ.cell|testi[sc]|seminoma|-TGCT",
    "nasopharynx": r"nasopharyn",
    "upper_aerodigestive": r"head.(and|&).neck|aerodigestive|nut midline|-HNSC",
    "soft_tissue": r"soft.tissue|sarcoma|rhabdoid|fibroma|desmoplastic|epithelioid|myoepithelial|-SARC",
}

#: Sites that span several lineages, where the disease has to tell.
BROAD_SITES = r"esophagus/stomach|lymphoid|haematopoietic_and_lymphoid_tissue"


def lineage_of(*descriptions: object) -> str | None:
    """Return the lineage of the first description that tells it, or else the first description itself."""
    texts = [text for text in descriptions if isinstance(text, str) and text != "NS"]
    for text in texts:
        if not re.fullmatch(BROAD_SITES, text, re.IGNORECASE):
            for lineage, pattern in PATTERNS.items():
                if re.search(pattern, text, re.IGNORECASE):
                    return lineage
            if text is texts[0]:
                break
    return re.sub(r"\W+", "_", texts[0].lower()) if texts else None
