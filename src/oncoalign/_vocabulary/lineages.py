"""Bring names and codes of diseases to the lineages of the Celligner paper. What is in doubt gets none."""

import re
import tomllib
from functools import cache
from importlib.resources import files

import pandas as pd

from oncoalign._vocabulary.headers import plain

#: Blood cancers, which keep their lineage in any organ. The first match counts.
BLOOD = {
    "plasma_cell": r"myeloma|plasma cell|plasmacytoma",
    "blood": r"\w*leukemi\w*|myeloid|myelo(prolif|dyspl|fibro)\w*|mastocytosis|aml|mds|lymphoblastic|blood cancers?",
    "lymphocyte": r"lymphoma\w*|hodgkins?|burkitts?|lymphoproliferative|dlbcl|ptld",
}
#: Organs. In a metastasis they may be its site.
ORGANS = {
    "adrenal": r"adrenal",
    "bile_duct": r"bile|biliary|gallbladder|ampulla\w*",
    "bone": r"bones?",
    "breast": r"breast|mammary",
    "central_nervous_system": r"central nervous|cns|brain|cerebell\w+|choroid plexus|pineal|pituitary",
    "cervix": r"(endo)?cervi(x|cal)",
    "colorectal": r"colon(ic)?|rect(um|al)|bowel|(large|small) intestin\w+|c(a?)ecum|duoden\w+|appendi\w+|anal|anus",
    "esophagus": r"esophag(us|eal)",
    "eye": r"eye|uveal?|ocular|conjunctival?|lacrimal|choroidal",
    "gastric": r"stomach|gastric",
    "germ_cell": r"test(is|es|icular)",
    "kidney": r"kidney|renal",
    "liver": r"liver|hepatic",
    "lung": r"lungs?|(pleuro)?pulmonary|bronch\w+|pleural?",
    "ovary": r"ovar(y|ian)|fallopian",
    "pancreas": r"pancrea(s|tic)",
    "penis": r"peni(s|le)",
    "peripheral_nervous_system": r"(peripheral|sympathetic) nervous|autonomic ganglia|nerve sheath",
    "peritoneum": r"peritone(um|al)",
    "prostate": r"prostat(e|ic)",
    "skin": r"skin|cutaneous|sweat gland",
    "soft_tissue": r"soft tissues?",
    "thymus": r"thym(us|ic)",
    "thyroid": r"thyroid",
    "upper_aerodigestive": (
        r"head (and )?neck|aerodigestive|oral|tongue|tonsil\w*|(naso|oro|hypo)?(l|ph)aryn\w+|sinonasal|salivary"
    ),
    "urinary_tract": r"bladder|urinary|ureth\w+|ureter\w*|urachal",
    "uterus": r"uter(us|ine)|endometri(um|al)",
    "vulva_vagina": r"vulva\w*|vaginal?",
}
#: Diseases that name their origin, wherever they are found.
DISEASES = {
    "adrenal": r"adrenocortical|pheochromocytoma|paraganglioma",
    "bile_duct": r"cholangio\w+",
    "bone": r"(osteo|chondro)sarcoma|ewings?|chordoma",
    "central_nervous_system": (
        r"(?!para)\w*glio(ma|blast|sarc|neuronal)\w*"
        r"|\w*(astro|neuro|ganglio)cytoma|medulloblastoma|\w*ependym\w+|meningioma"
        r"|craniopharyngioma|neuroepithelial|pineo\w+|gbm"
    ),
    "colorectal": r"colorectal|crc",
    "eye": r"retinoblastoma",
    "germ_cell": r"seminoma\w*",
    "kidney": r"wilms|nephroblastoma|(cc)?rcc",
    "liver": r"hepato(cellular|blastoma|ma)|hcc",
    "lung": r"n?sclc",
    "ovary": r"brenner",
    "pancreas": r"pancreatoblastoma|pdac",
    "peripheral_nervous_system": r"(ganglio)?neuroblastoma|ganglioneuroma|schwannoma|neurofibroma",
    "thymus": r"thymoma",
    "urinary_tract": r"urothelial",
    "uterus": r"trophoblastic|hydatidiform",
}
#: Diseases of several organs: their lineage if no organ is named, and the organs that give them theirs.
ROVING = {
    r"(?<!mucosal )melanoma": ("skin", "eye"),
    r"(?!carcino|adeno|osteo|chondro|glio)\w*sarcoma": ("soft_tissue", "bone uterus cervix breast liver kidney"),
    r"mesothelioma": ("lung", "peritoneum"),
    r"germ cell|teratoma|yolk sac|embryonal carcinoma|dysgerminoma": (
        "germ_cell",
        "ovary central_nervous_system vulva_vagina",
    ),
}
#: Phrases whose words would mislead, and what is read in their place.
REWORDED = {
    r"(?<=leuk)ae|\boe(?=soph)|(?<=ph)ae(?=o)": "e",
    r"gall bladder": "gallbladder",
    r"renal pelvis": "urinary",
    r"uter(ine|us) cervi\w+|cervix uteri": "cervix",
    r"(intra|extra) ?hepatic|bone marrow|cervical (lymph|node|spin)\w*|(pleural|peritoneal) (effusion|fluid)": "",
    r"\b(non|not) (?!hodgkin|semin)\w+|\w+ like\b|\b(gastric|colonic|intestinal) type|lymphoblastoid": "",
}
#: Codes of OncoTree that people also use for other diseases, as they do with most of its shorter ones.
AMBIGUOUS = ("PNET", "SRCC", "CSCC", "PSCC", "MSCC", "USCC", "RSCC", "ACCC", "MASC", "LIPO", "HEMA", "PAST", "EPIS")

_ORGAN = rf"\b(?:{'|'.join(ORGANS.values())})\b"
_METASTASIS = r"\b(?:metasta\w+|mets?|secondary|spread|invading|involving|carcinomatosis|biopsy)\b"
_USUAL_SITES = r"liver|hepatic|bone|brain|periton"


@cache
def _table(field: str) -> dict[str, str]:
    lineages = tomllib.loads((files(__package__) / "diseases.toml").read_text(encoding="utf-8"))
    between = r"[|\n]" if field == "names" else r"\s"
    entries = ((entry, name) for name, lists in lineages.items() for entry in re.split(between, lists.get(field, "")))
    return {plain(entry): name for entry, name in entries if entry.strip()}


def lineages_of(descriptions: pd.Series) -> pd.Series:
    """Return the lineage that each name or code tells, or NaN. The column as a whole says whose codes it holds."""
    texts = {text: plain(text) for text in descriptions.dropna().unique()}
    own = [key for key in texts.values() if key not in _table("codes")]
    is_oncotree = "oncotree" in plain(descriptions.name) or sum(key in _table("oncotree") for key in own) > max(
        3, 0.8 * len(own)
    )
    found = {text: (is_oncotree and _table("oncotree").get(key)) or _lineage(str(text)) for text, key in texts.items()}
    return descriptions.astype(object).map(found).astype(object)


def _lineage(text: str) -> str | None:
    key = plain(re.sub(r"(?i)^(TCGA|TARGET)[-_ ]", "", text).replace("umour", "umor"))
    if lineage := _table("names").get(key) or _table("codes").get(key):
        return lineage
    if len(key) > 3 and key.upper() not in AMBIGUOUS and key in _table("oncotree"):
        return _table("oncotree")[key]
    words = re.sub(r"[\W_]+", " ", text.lower())
    for phrase, meant in REWORDED.items():
        words = re.sub(phrase, meant, words)
    if re.match(r"fibroblasts?\b", words):
        return "fibroblast"
    if blood := _named(BLOOD, words):
        return blood[0]
    if re.search(r"unknown (primary|origin)|secondary malignant", words):
        return None
    organs = " ".join(_origins(words)) if re.search(_METASTASIS, words) else words
    found = {*_named(ORGANS, organs), *_named(DISEASES, words)}
    for disease, (usual, others) in ROVING.items():
        if re.search(rf"\b(?:{disease})s?\b", words) and not (found and found <= set(others.split())):
            found.add(usual)
    return found.pop() if len(found) == 1 else None


def _named(patterns: dict[str, str], words: str) -> list[str]:
    return [lineage for lineage, pattern in patterns.items() if re.search(rf"\b(?:{pattern})\b", words)]


def _origins(words: str) -> list[str]:
    """Return the phrases in which an organ is said to be where a metastasis came from."""
    disease = r"(?:cancer|\w*carcinoma|\w*sarcoma|melanoma|primary|origin)\b"
    between = rf"(?:(?!{_METASTASIS}|{_ORGAN}|(?:of|from|with)\b)\w+ ){{0,3}}"
    phrases = (
        rf"(?<!\bto )(?<!\bin )(?<!\bthe ){_ORGAN} {between}{disease}|(?:{disease} of|from|primary) (?:the )?{_ORGAN}"
    )
    found = [phrase[0] for phrase in re.finditer(phrases, words)]
    # `Metastatic liver cancer` is said of cancer that went to the liver, too.
    return [text for text in found if re.search("from|primary|origin", text) or not re.search(_USUAL_SITES, text)]
