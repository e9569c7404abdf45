"""Read what lies along the genome: copy number segments and gene positions."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from oncoalign._utils.paths import PathName
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.genome import PLACE, SEGMENT_VALUES, SEGMENTS, chromosome_names
from oncoalign.io._formats import depmap
from oncoalign.io._text.columns import numbers_in, read_columns
from oncoalign.io._text.files import open_text
from oncoalign.io._text.layout import open_table

BED_GENE = re.compile(r"(?!#|track|browser)(?P<chrom>\S+)\s+(?P<start>\S+)\s+(?P<end>\S+)\s+(?P<gene>\S+)")
GTF_GENE = re.compile(r'(?P<chrom>\S+)\t[^\t]*\tgene\t(?P<start>\S+)\t(?P<end>\S+)\t.*gene_name "(?P<gene>[^"]+)"')


def has_segment_columns(header: list[str]) -> bool:
    """Say whether a header has a place and a value, and no genes."""
    names = set(map(headers.plain, header[:50]))
    return all(names.intersection(options) for options in (*PLACE.values(), SEGMENT_VALUES)) and not any(
        names.intersection(options) for options in (headers.SYMBOL, headers.PROBE)
    )


def holds_segments(path: PathName) -> bool:
    r"""Say whether a copy number file is one for :func:`read_segments`, and not for :func:`read_matrix`.

    Parameters
    ----------
    path
        A file or folder that either function reads.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "tumors.seg")
    >>> _ = path.write_text("ID,chrom,loc.start,loc.end,seg.mean\nt1,chr8,1,5000,0.7\n")
    >>> oa.io.holds_segments(path)
    True
    """
    path = Path(path)
    if path.is_dir() or path.suffix.lower() in (".h5ad", ".parquet", ".pq"):
        return False
    with open_table(path) as layout:
        return has_segment_columns(layout.header)


def read_segments(path: PathName) -> pd.DataFrame:
    r"""Read copy number segments (`.seg`) from cBioPortal, Firehose, CCLE, the GDC or DepMap.

    The file does not say its genome build, so choose gene positions to match.

    Parameters
    ----------
    path
        A delimited text file, which may be compressed, or a workbook.

    Returns
    -------
    A table with `sample`, `chrom` (`1` to `22`, `X`, `Y`), `start`, `end` and `value`, in the file's own scale, for
    :func:`oncoalign.pp.segments_to_genes`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "tumors.seg")
    >>> _ = path.write_text("ID,chrom,loc.start,loc.end,seg.mean\nt1,chr8,1,5000,0.7\n")
    >>> oa.io.read_segments(path).iloc[0].to_dict()
    {'sample': 't1', 'chrom': '8', 'start': 1, 'end': 5000, 'value': 0.7}
    """
    with open_table(Path(path)) as layout:
        # The format fixes no names, only that the sample stands before the chromosome.
        before = [a for a, b in pairwise(map(headers.plain, layout.names)) if b in headers.CHROM]
        wanted = SEGMENTS | {"sample": (*SEGMENTS["sample"], *before)}
        flags = {flag: [flag] for flag in depmap.DEFAULT_FLAGS if headers.find(layout.header, [flag])}
        table = read_columns(layout, wanted | flags, "segments")
    table = _placed(table.loc[depmap.is_default(table), list(wanted)], "sample", layout.path, layout.separator)
    return table.assign(value=numbers_in(table["value"], layout.path, layout.separator))


def read_gene_positions(path: PathName) -> pd.DataFrame:
    r"""Read where genes lie, from a table with named columns (such as BioMart's), a BED file or a GTF file.

    Parameters
    ----------
    path
        The file, which may be compressed. BED and GTF are told by their names.

    Returns
    -------
    A table with `gene`, `chrom`, `start` and `end`, counted from 1 with both ends included, for
    :func:`oncoalign.pp.segments_to_genes`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "genes.bed")
    >>> _ = path.write_text("chr8 999 2000 MYC\n")
    >>> oa.io.read_gene_positions(path).iloc[0].to_dict()
    {'gene': 'MYC', 'chrom': '8', 'start': 1000, 'end': 2000}
    """
    path = Path(path)
    suffixes = path.name.lower().split(".")[1:]
    if "gtf" in suffixes or "bed" in suffixes:
        with open_text(path) as file:
            found = filter(None, map((GTF_GENE if "gtf" in suffixes else BED_GENE).match, file))
            table = pd.DataFrame([line.groupdict() for line in found], columns=["gene", *PLACE], dtype=object)
        separator = "\t"
    else:
        with open_table(path) as layout:
            wanted = {"gene": (*headers.SYMBOL, "name"), **PLACE}
            table, separator = read_columns(layout, wanted, "a table of gene positions"), layout.separator
    table = _placed(table.dropna(subset="gene"), "gene", path, separator)
    if table.empty:
        raise ValueError(f"{path} names no genes. Give a file with gene symbols and their positions.")
    return table.assign(start=table["start"] + ("bed" in suffixes))


def _placed(table: pd.DataFrame, owner: str, path: Path, separator: str) -> pd.DataFrame:
    """Give chromosomes one spelling, and make positions whole numbers."""
    start, end = (numbers_in(table[name], path, separator) for name in ("start", "end"))
    is_whole = (start % 1 == 0) & (end % 1 == 0) & (start <= end)
    if (bad := ~is_whole | table[[owner, "chrom"]].isna().any(axis=1).to_numpy()).any():
        raise ValueError(
            f"{path} has a row without a {owner}, a chromosome, or a whole start at or before its end: "
            f"{table[bad].iloc[0].tolist()}. Correct or delete it."
        )
    chrom = chromosome_names(table["chrom"])
    return table.assign(chrom=chrom, start=start.astype(np.int64), end=end.astype(np.int64)).reset_index(drop=True)
