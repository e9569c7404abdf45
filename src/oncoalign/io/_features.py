"""Name a matrix's features from its label columns, and choose among features that share a name."""

import re
from typing import Any

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.identifiers import (
    ENSEMBL,
    ENTREZ,
    FAMILIAR_SYMBOLS,
    ID_FORMS,
    PROBES,
    SYMBOL,
    id_system,
    share,
)
from oncoalign.io._table import as_text

#: Rows that tools and people add below or above the genes.
SUMMARY_ROWS = rf"N_(?:unmapped|multimapping|noFeature|ambiguous)|__\w+|(?:NA_)+NA|{headers.FOOTER}"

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


def name_features(labels: pd.DataFrame) -> pd.DataFrame:
    """Return `var`, with NaN in its index for rows that are no features. The first label is the identifier."""
    labels = labels.reset_index(drop=True).apply(as_text)
    own = labels.iloc[:, 0]
    others = labels.iloc[:, 1:]
    if id_system(own) == PROBES:
        var, names = others, own
    elif headers.find(labels, ("avgcoverage", "cpgsiteshg19")):
        var, names = others.assign(gene=_window_genes(labels)), own
        repeat = names.groupby(names).cumcount().fillna(0).astype(int)  # CCLE gives different clusters one id
        names = names.where(repeat == 0, names + "#" + (repeat + 1).astype(str).astype(object))
    else:
        ids = gene_ids(own, labels)
        is_bare_id = ids["symbol"].isna() & own.notna() & ~own.str.contains("|", regex=False, na=False)
        names = ids.bfill(axis=1).iloc[:, 0].mask(is_bare_id, own)
        known = (*headers.SYMBOL, *headers.ENSEMBL, *headers.ENTREZ)
        rest = others[[name for name in others if headers.plain(name) not in known]]
        var = pd.concat([ids[["ensembl_id", "entrez_id"]].dropna(axis=1, how="all"), rest], axis=1)
    is_summary = own.str.fullmatch(SUMMARY_ROWS, case=False, na=False).astype(bool)
    return var.set_axis(pd.Index(names.mask(is_summary), dtype=object).rename(None))


def _window_genes(labels: pd.DataFrame) -> pd.Series:
    """Return the gene of each RRBS window: from its own column, or from an id such as `SGIP1_1_66998638_66999638`."""
    if column := headers.find(labels, headers.SYMBOL):
        return labels[column]
    form = r"^(?!chr[\dXY]+_\d+_\d+$)(.+?)_(?:(?:chr)?[\dXYMT]+_\d+_)?\d+$"
    return labels.iloc[:, 0].str.extract(form, expand=False)


def _count_and_sum(block: np.ndarray) -> tuple[Any, Any]:
    return (~np.isnan(block)).sum(axis=0), np.nansum(block, axis=0, dtype=np.float64)


def best_of_each(names: pd.Index, matrix: Any, rank: np.ndarray | None = None) -> np.ndarray:
    """Return the ascending positions of the columns to keep: one for each name, and none for a missing name.

    Among namesakes the lowest `rank` wins, then the fewest missing values, then the highest mean, then the first.
    """
    keep = np.array(names.notna())
    repeated = np.flatnonzero(names.duplicated(keep=False) & keep)
    if len(repeated):
        count, total = Rows(matrix[:, repeated]).sum(_count_and_sum)
        order = repeated[np.lexsort((-total, -count, np.zeros(len(repeated)) if rank is None else rank[repeated]))]
        keep[order[names[order].duplicated()]] = False
        logger.warning(
            "Kept one of each repeated gene (the best identified, then the most complete, then the highest): %s.",
            some(names[repeated].unique()),
        )
    return np.flatnonzero(keep)
