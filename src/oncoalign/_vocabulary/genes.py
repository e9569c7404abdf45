"""Gather a gene's symbol and ids from its name and its other labels."""

import re

import numpy as np
import pandas as pd

from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.identifiers import ENSEMBL, ENTREZ, FAMILIAR_SYMBOLS, ID_FORMS, SYMBOL, id_system, share
from oncoalign._vocabulary.missing import as_text

_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|may|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
DATES = (
    rf"\d\d?[-./ ]+{_MONTH}\w*\.?(?:[-./ ]\d+)?|{_MONTH}[-./ ]\d\d"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?|\d\d?[/.]\d\d?[/.]\d{2,4}"
)
#: Days since 1900, which is what is left of a date once its format is cleared.
SERIAL_DATES = r"(?:3[6-9]|4[0-7])\d{3}"

_ENSEMBL = f"(?P<ensembl_id>{ID_FORMS[ENSEMBL]})"
_ENTREZ = r"(?P<entrez_id>\d+)(?:\.0)?"
#: `TP53`, `7157`, `ENSG00000141510.16`, `TP53 (7157)` (in R, `TP53..7157.`), `TP53|7157`, or GISTIC's `TP53|chr17`.
_ANY_ID = re.compile(
    rf"^(?:(?P<symbol>.*?)(?: \(|\.\.|\|))??(?:{_ENSEMBL}|{_ENTREZ}|(?<=\|)chr\w+)[).]?$", re.IGNORECASE
)


def split_ids(names: pd.Index | pd.Series) -> pd.DataFrame:
    """Take gene names apart into `symbol`, `ensembl_id` (without its version) and `entrez_id`."""
    names = pd.Series(names.to_numpy(dtype=object), dtype=object)
    ids = names.str.extract(_ANY_ID).astype(object)
    ids["symbol"] = ids["symbol"].where(ids.notna().any(axis=1), names).where(ids["symbol"] != "?")
    ids["ensembl_id"] = ids["ensembl_id"].map(lambda id_: id_.partition(".")[0].upper(), na_action="ignore")
    return ids.astype(object)


def gene_ids(names: pd.Series, labels: pd.DataFrame) -> pd.DataFrame:
    """Gather each gene's `symbol`, `ensembl_id` and `entrez_id` from its name and its other labels."""
    ids = split_ids(names)
    labels = labels.reset_index(drop=True).apply(as_text) if labels.shape[1] else labels
    if id_system(names) == SYMBOL:  # a bare number among symbols is more likely a date than an Entrez id
        is_serial = names.astype(object).str.fullmatch(SERIAL_DATES, na=False).to_numpy(dtype=bool)
        ids.loc[is_serial, "symbol"] = names.to_numpy()[is_serial]
        ids.loc[is_serial, "entrez_id"] = np.nan
    for name, column in labels.items():
        system = id_system(column)
        if system == ENSEMBL:
            ids["ensembl_id"] = ids["ensembl_id"].where(ids["ensembl_id"].notna(), split_ids(column)["ensembl_id"])
        elif "entrez" in headers.plain(name) or (system == ENTREZ and headers.plain(name) in headers.ENTREZ):
            entrez = split_ids(column)["entrez_id"]  # cBioPortal and GISTIC write 0 or a negative number for none
            ids["entrez_id"] = ids["entrez_id"].where(ids["entrez_id"].notna(), entrez.where(entrez != "0"))
    if symbols := _symbol_column(labels.drop(columns=[names.name], errors="ignore"), names):
        own = split_ids(labels[symbols])["symbol"]
        ids["symbol"] = own.where(own.notna(), ids["symbol"])
    dates = ids["symbol"][ids["symbol"].str.fullmatch(f"{DATES}|{SERIAL_DATES}", case=False, na=False).astype(bool)]
    if len(dates):
        logger.warning(
            "A spreadsheet turned these gene symbols into dates: %s. They were symbols such as SEPT2 or MARCH1, and "
            "match no gene without an id beside them. Restore them from the original file.",
            some(dates.unique(), 40),
        )
    return ids


def _symbol_column(labels: pd.DataFrame, names: pd.Series) -> str | None:
    """Find a column of symbols, if the names themselves are something else."""
    if headers.plain(names.name) in headers.SYMBOL and id_system(names) == SYMBOL:
        return None
    texts = [
        str(name) for name, column in labels.items() if id_system(column) == SYMBOL and share(column, r"\S+") > 0.9
    ]
    if named := headers.find(texts, headers.SYMBOL):
        return named
    if share(names, FAMILIAR_SYMBOLS) > 0.1:
        return None
    if id_system(names) != SYMBOL and (named := headers.find(texts, ("description", "name"))):
        return named
    return next((name for name in texts if share(labels[name], FAMILIAR_SYMBOLS) > 0.1), None)
