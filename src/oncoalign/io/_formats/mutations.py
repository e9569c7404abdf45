"""Read lists of variants, such as MAF files and DepMap's, as 1 where a gene's protein is changed and 0 elsewhere."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign.io._formats import depmap
from oncoalign.io._text.columns import read_cells
from oncoalign.io._text.grid import SMALLER, Grid
from oncoalign.io._text.layout import Layout, open_rows, open_table

#: The columns that say what a variant does, best first.
EFFECTS = ("variantclassification", "variantinfo", "molecularconsequence", "consequence", "mutationtype", "effect")
#: The words of the MAF format, of the Sequence Ontology and of ANNOVAR.
CHANGING = (
    r"(?i)missense|nonsense(?!.mediated)|non.?stop|non.?synonymous|frame.?shift|in.?frame|protein.altering"
    r"|splice.(?:site|(?:acceptor|donor).variant)|ess.splice|^splicing|translation.start|(?:start|stop).?(?:gain|los|codon)"
    r"|transcript.ablation"
)
SILENT = (
    r"(?i)silent|synonymous|intron|intergenic|utr|flank|stream|splice|coding|retained|^(?:igr|\w*rna|targeted.region)$"
)
OTHER_OMICS = r"counts|betas|copy_number|\.results"
#: A call of this status was not confirmed.
REFUTED = ("wildtype", "loh")
TRUE, FALSE = ("true", "yes", "y", "1"), ("false", "no", "n", "0")


def _columns(layout: Layout) -> tuple[str, str, str] | None:
    """Return the columns of samples, genes and effects, if this is a list of variants."""
    sample, gene, effect = (headers.find(layout.header, names) for names in (headers.SAMPLE, headers.SYMBOL, EFFECTS))
    if not (sample and gene and effect):
        return None
    at = layout.header.index(effect)
    is_told = any(
        re.search(CHANGING, cell) or re.search(SILENT, cell) for row in layout.rows for cell in row[at : at + 1]
    )
    return (sample, gene, effect) if is_told or headers.plain(effect) == EFFECTS[0] else None


def _variants(layout: Layout, value: str | None) -> pd.DataFrame | None:
    """Return each variant's `sample` and `gene`, and whether it `counts`."""
    if not (columns := _columns(layout)):
        return None
    sample, gene, effect = columns
    chosen = headers.find(layout.header, [headers.plain(value)]) if value else None
    if value and not chosen:
        raise InputError(f"{layout.path} has no column {value!r}.", "Give {} a column of true and false.", "value")
    hotspot, status, default = (
        headers.find(layout.header, names) for names in (["hotspot"], ["mutationstatus"], depmap.DEFAULT_FLAGS)
    )
    cells = read_cells(layout, {name for name in (*columns, chosen, hotspot, status, default) if name})
    cells = cells[depmap.is_default(cells)]

    def has(column: str | None, words: Iterable[str]) -> pd.Series:
        return cells[column].astype("string").str.lower().isin(words) if column else pd.Series(False, cells.index)

    effects = cells[effect].dropna().unique()
    changing = [word for word in effects if re.search(CHANGING, word)]
    if unknown := [word for word in effects if word not in changing and not re.search(SILENT, word)]:
        logger.warning("%s: variants of these unknown effects do not count: %s.", layout.path, some(unknown))
    counts = has(chosen, TRUE) if chosen else cells[effect].isin(changing) | has(hotspot, TRUE)
    if chosen and not (has(chosen, TRUE + FALSE) | cells[chosen].isna()).all():
        raise InputError(f"Column {chosen!r} of {layout.path} is not true and false.", "Give {} one that is.", "value")
    genes = cells[gene].mask(cells[gene] == "Unknown")
    return pd.DataFrame({"sample": cells[sample], "gene": genes, "counts": counts & ~has(status, REFUTED)})


def _spread(variants: pd.DataFrame, path: Path) -> Grid:
    rows, genes = pd.factorize(variants["gene"], sort=True)
    columns, samples = pd.factorize(variants["sample"])
    if n_unnamed := np.count_nonzero(columns < 0):
        logger.warning("%s: left out %d variants that name no sample.", path, n_unnamed)
    check_fits(4 * len(genes) * len(samples), f"Reading {path}", SMALLER)
    matrix = np.zeros((len(genes), len(samples)), np.float32)
    counts = variants["counts"].to_numpy(bool) & (rows >= 0) & (columns >= 0)
    matrix[rows[counts], columns[counts]] = 1
    obs = pd.DataFrame(index=pd.Index(samples, dtype=object))
    return Grid(pd.DataFrame({"symbol": genes}, dtype=object), obs.index, matrix, obs)


def read(layout: Layout, value: str | None) -> Grid | None:
    """Read the table if it lists variants. `value` names a column that says which of them count."""
    variants = _variants(layout, value)
    return None if variants is None else _spread(variants, layout.path)


def read_folder(folder: Path, value: str | None) -> Grid | None:
    """Read a folder if it holds MAF files and no other omics, as the GDC gives one for each tumor."""
    files, parts = sorted(folder.rglob("[!.]*")), []
    if any(re.search(OTHER_OMICS, path.name) for path in files):
        return None
    for path in (path for path in files if path.name.endswith((".maf", ".maf.gz"))):
        with open_rows(path) as layout:
            if sum(any(row) and not row[0].startswith("#") for row in layout.top) < 2:
                logger.warning("%s lists no variant, and so names no sample.", path)
                continue
        with open_table(path) as layout:
            if (variants := _variants(layout, value)) is None:
                raise ValueError(f"{path} lacks Hugo_Symbol, Tumor_Sample_Barcode or Variant_Classification.")
        parts.append(variants)
    return _spread(pd.concat(parts), folder) if parts else None


def merge_zygosity(values: np.ndarray, path: Path) -> None:
    """Turn the 2 of DepMap's mutation matrices, which means that no normal copy is left, into 1."""
    if "mutation" in path.name.lower() and all(np.isin(row[row == row], (0, 1, 2)).all() for row in values):
        np.minimum(values, 1, out=values)
