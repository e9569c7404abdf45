"""Tell whether a table has its genes in rows or in columns."""

from typing import Literal, TypeAlias

import pandas as pd

from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.identifiers import gene_likeness

Axis: TypeAlias = Literal["rows", "columns"]

#: How much more gene-like one axis must be than the other.
MARGIN = 0.1
#: What the name of the first column counts for: enough alone, but the identifiers can overrule it.
CORNER = 0.15
#: What we and pandas call a first column that has no name.
UNNAMED = ("column1", "index", "unnamed0")


def without_row_count(labels: pd.DataFrame) -> pd.DataFrame:
    """Drop an unnamed first column of numbers, if there are other labels."""
    numbers = pd.to_numeric(labels.iloc[:, 0], errors="coerce")
    is_unnamed = headers.plain(labels.columns[0]) in UNNAMED
    return labels.iloc[:, 1:] if labels.shape[1] > 1 and is_unnamed and numbers.notna().all() else labels


def identifier_first(labels: pd.DataFrame) -> pd.DataFrame:
    """Put the column that names the rows before any that only describe them, such as a chromosome."""
    labels = without_row_count(labels)
    names = [name for name in labels if headers.plain(name) in headers.IDENTIFYING]
    first = labels.columns[0]
    if names and first not in names and headers.is_label(first) and headers.plain(first) not in UNNAMED:
        return labels[[names[0], *labels.columns.drop(names[0])]]
    return labels


def evidence_for_rows(labels: pd.DataFrame, columns: pd.Index) -> float:
    """Return a score that is positive if the rows are genes, and negative if the columns are."""
    corner = headers.plain(labels.columns[0])
    says_samples = corner in headers.SAMPLE and corner != "sample"  # Xena heads its genes with "sample"
    scores = [gene_likeness(column) for _, column in labels.iloc[:, :3].items()]
    rows = scores[0] if abs(scores[0]) >= MARGIN else max(scores, key=abs)
    return rows - gene_likeness(columns) + CORNER * ((corner in headers.FEATURE) - says_samples)


def gene_axis(labels: pd.DataFrame, columns: pd.Index, where: object) -> Axis:
    """Tell where the genes are, or ask."""
    evidence = evidence_for_rows(labels, columns)
    if abs(evidence) < MARGIN:
        raise InputError(
            f"Cannot tell whether the genes of {where} are its rows ({some(labels.iloc[:, 0], 3)}) or its columns "
            f"({some(columns, 3)}).",
            "Say 'rows' or 'columns' with {}, or head the first column 'gene' or 'sample_id'.",
            "genes_in",
        )
    return "rows" if evidence > 0 else "columns"
