"""Read gene sets and lists of genes."""

import csv
from os import PathLike
from pathlib import Path

import pandas as pd

from oncoalign._data.gene_sets import GeneSets, gene_set_table
from oncoalign._utils.checks import check_fits
from oncoalign._utils.paths import PathName
from oncoalign._vocabulary import headers
from oncoalign.io._text.files import open_text
from oncoalign.io._text.layout import MAX_TITLE_ROWS, open_rows


def read_gene_sets(path: GeneSets) -> pd.DataFrame:
    r"""Read a GMT file, such as Reactome's or MSigDB's, as a table that decoupler takes too.

    Each line holds a set's name, a description and its genes, separated by tabs. Names may have spaces, and the
    description may be empty. Sets that share a name are kept apart as `name (description)`.

    Parameters
    ----------
    path
        The file, which may be compressed (`.gz`, `.zip`). A mapping of names to genes, or a table like the result, is
        checked and returned as a table.

    Returns
    -------
    One row for each set and gene, with the set in `source` and the gene in `target`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "sets.gmt")
    >>> _ = path.write_text("RAS\ta description\tKRAS\tNRAS\n")
    >>> oa.io.read_gene_sets(path)["target"].tolist()
    ['KRAS', 'NRAS']
    """
    if not isinstance(path, str | PathLike):
        return gene_set_table(path)
    sets: dict[str, dict[str, list[str]]] = {}
    with open_text(Path(path)) as file:
        for line in file:
            cells = [cell.strip().strip('"') for cell in line.split("\t")]
            if genes := [gene for gene in cells[2:] if gene]:
                sets.setdefault(cells[0], {}).setdefault(cells[1], []).extend(genes)
            elif len(cells) == 1 and len(cells[0].replace(",", " ").split()) > 2 and not cells[0].startswith("#"):
                raise ValueError(
                    f"{path} has a line without tabs: {cells[0][:60]!r}. "
                    "In a GMT file, tabs separate each set's name, description and genes."
                )
    if not sets:
        raise ValueError(f"{path} holds no gene sets. Each line needs a name, a description and genes, between tabs.")
    n_genes = sum(len(genes) for namesakes in sets.values() for genes in namesakes.values())
    check_fits(150 * n_genes, f"The table of the gene sets in {path}", "Give fewer sets.")
    pairs = [
        (name if len(namesakes) == 1 else f"{name} ({description})", gene)
        for name, namesakes in sets.items()
        for description, genes in namesakes.items()
        for gene in dict.fromkeys(genes)
    ]
    return pd.DataFrame(pairs, columns=["source", "target"])


def read_gene_list(path: PathName) -> list[str]:
    r"""Read gene symbols, such as the drivers for :func:`oncoalign.tl.pathway_similarity`.

    Parameters
    ----------
    path
        A text file or workbook with one column or one row of genes, or a table with a column `symbol` or `gene`.

    Returns
    -------
    Each symbol once, in the file's order.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "drivers.txt")
    >>> _ = path.write_text("KRAS\nTP53\n")
    >>> oa.io.read_gene_list(path)
    ['KRAS', 'TP53']
    """
    with open_rows(Path(path)) as layout:
        cells = csv.reader(file, delimiter=layout.separator) if (file := layout.rest()) else layout.top
        rows = [row for row in ([cell.strip() for cell in row] for row in cells) if any(row) and row[0][:1] != "#"]
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if name := headers.find(row, (*headers.SYMBOL, "genes")):
            at = row.index(name)
            rows = [below[at : at + 1] if len(below) > 1 else below for below in rows[i + 1 :]]
            break
    genes = [gene for row in rows for gene in row if gene]
    if not genes or 1 < len(rows) < len(genes):
        raise ValueError(f"{path} is no list of genes. Give one gene a line, or a table with a column 'symbol'.")
    return list(dict.fromkeys(genes))
