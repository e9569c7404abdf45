"""Copy number segments to genes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data.storable import text_index
from oncoalign._utils.checks import check_fits
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.genome import PLACE, SEGMENTS, chromosome_names

#: Chromosomes are laid end to end, this far apart.
CHROMOSOME_LENGTH = 2**32


def segments_to_genes(segments: pd.DataFrame, genes: pd.DataFrame) -> AnnData:
    """Give each gene the mean of the segments that it overlaps, weighted by the length of the overlap.

    Parameters
    ----------
    segments
        A table of `sample`, `chrom`, `start`, `end` and `value`, as from :func:`oncoalign.io.read_segments`. The
        values keep their scale; see :func:`convert_copy_number`.
    genes
        A table of `gene` (or `symbol`), `chrom`, `start` and `end` in the same genome build, as from
        :func:`oncoalign.io.read_gene_positions`. A gene with several rows gets the mean over all of them.

    Returns
    -------
    An AnnData of samples by genes, with NaN where no segment covers a gene. Genes covered in no sample are left out.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> segments = pd.DataFrame({"sample": "a", "chrom": "8", "start": [1, 126], "end": [125, 900], "value": [0, 2]})
    >>> genes = pd.DataFrame({"gene": ["MYC"], "chrom": "chr8", "start": 101, "end": 200})
    >>> oa.pp.segments_to_genes(segments, genes).X.tolist()
    [[1.5]]
    """
    segments = _tidy(segments, SEGMENTS, "segments", "read_segments")
    genes = _tidy(genes, {"gene": headers.SYMBOL, **PLACE}, "genes", "read_gene_positions")
    chromosomes = pd.Index(segments["chrom"].unique())
    placed = genes[genes["chrom"].isin(chromosomes)].sort_values(["chrom", "start"])
    gene_of, names = pd.factorize(placed["gene"].astype(str))
    sample_of, samples = pd.factorize(segments["sample"].astype(str))
    check_fits(8 * len(samples) * len(names), "The table of samples by genes", "Give fewer genes.")

    spans, values = _spans(segments, chromosomes), segments["value"].to_numpy(dtype=float)
    if not np.isfinite(values).all():
        raise ValueError("Some segments have an infinite value. Drop them, or clip their values.")
    places = _spans(placed, chromosomes)
    order = np.argsort(places[:, 0], kind="stable")
    gene_of, (starts, ends) = gene_of[order], places[order].T.copy()
    by_sample = pd.Series(sample_of).groupby(sample_of).indices
    matrix = np.empty((len(samples), len(names)), dtype=np.float32)
    for sample, own in by_sample.items():
        total, covered = (
            np.bincount(gene_of, area, len(names)) for area in _areas(spans[own], values[own], starts, ends)
        )
        matrix[sample] = total / np.where(covered > 0.5, covered, np.nan)

    kept = ~np.isnan(matrix).all(axis=0)
    if not kept.any():
        raise ValueError(
            f"No segment overlaps a gene. The segments lie on {some(chromosomes)} and the genes on "
            f"{some(genes['chrom'].unique())}; give both in one genome build."
        )
    logger.info("segments_to_genes: %s of %s genes are covered.", f"{kept.sum():,}", f"{genes['gene'].nunique():,}")
    obs, var = (pd.DataFrame(index=text_index(index).rename(None)) for index in (samples, names[kept]))
    return AnnData(matrix if kept.all() else matrix.compress(kept, axis=1), obs=obs, var=var)


def _tidy(table: pd.DataFrame, wanted: Mapping[str, Sequence[str]], what: str, reader: str) -> pd.DataFrame:
    """Return the wanted columns under their own names, without gaps, and with one spelling of chromosomes."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"`{what}` must be a table from `oa.io.{reader}`, not {type(table).__name__}.")
    found = {name: headers.find(table, options) for name, options in wanted.items()}
    if absent := [name for name, column in found.items() if column is None]:
        raise ValueError(
            f"`{what}` has no column {some(absent)}. Rename its columns, or read it with `oa.io.{reader}`."
        )
    table = table[list(found.values())].set_axis(list(found), axis=1).dropna()
    if (table["start"] > table["end"]).any():
        raise ValueError(f"`{what}` has rows that end before they start. Swap their start and end.")
    codes, spellings = pd.factorize(table["chrom"])
    merged, chromosomes = pd.factorize(chromosome_names(pd.Series(spellings.astype(str))))
    return table.assign(chrom=pd.Categorical.from_codes(merged[codes], chromosomes))


def _spans(table: pd.DataFrame, chromosomes: pd.Index) -> np.ndarray:
    """Return each row's first position and the one after its last, on one line."""
    offsets = chromosomes.get_indexer(table["chrom"])[:, None] * CHROMOSOME_LENGTH
    return table[["start", "end"]].to_numpy(dtype=np.int64) + [0, 1] + offsets


def _areas(spans: np.ndarray, heights: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
    """Return the area that spans of these heights, and of height 1, have from each start to its end.

    The spans may overlap. `starts` is sorted, so the few edges are looked up in it, and not the other way round.
    """
    order = np.argsort(spans.ravel())
    edges, signs = np.r_[0, spans.ravel()[order]], 1 - 2 * (order % 2)
    depth = np.r_[0, np.cumsum(signs)]
    counts = np.diff(np.searchsorted(starts, edges[1:]), prepend=0, append=len(starts))
    # Most genes lie between two edges. Only the others need the running area.
    cut = np.flatnonzero(ends > np.repeat(np.r_[edges[1:], np.iinfo(np.int64).max], counts))
    bounds = np.array([starts[cut], ends[cut]])
    steps, lengths, areas = np.searchsorted(edges[1:], bounds, "right"), (ends - starts).astype(float), []
    for level in (np.r_[0, np.cumsum(signs * heights[order // 2])] * (depth > 0), depth.astype(float)):
        before = np.r_[0, np.cumsum(level[:-1] * np.diff(edges))][steps]
        within = level[steps] * (bounds - edges[steps])
        areas.append(np.repeat(level, counts) * lengths)
        areas[-1][cut] = (before[1] - before[0]) + (within[1] - within[0])
    return areas
