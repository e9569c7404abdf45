"""Public annotation: genes, gene sets, drivers and array probes."""

import zipfile
from typing import Literal

import pandas as pd

from oncoalign import io
from oncoalign._utils.checks import check_choice
from oncoalign.datasets._download import sources
from oncoalign.datasets._download.cache import fetch

COLLECTIONS = {"reactome": sources.REACTOME, "hallmark": sources.HALLMARK, "go_bp": sources.GO_BP}
DRIVER_TABLE = "Compendium_Cancer_Genes.tsv"


def hgnc() -> pd.DataFrame:
    """Fetch HGNC's table of genes, as of July 2026, for :func:`oncoalign.pp.map_genes`.

    Returns
    -------
    The table of :func:`oncoalign.io.read_hgnc`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> genes = oa.datasets.hgnc()  # doctest: +SKIP
    """
    return io.read_hgnc(fetch(sources.HGNC))


def gene_sets(collection: Literal["reactome", "hallmark", "go_bp"] = "reactome") -> pd.DataFrame:
    """Fetch Reactome's pathways, or MSigDB's Hallmark sets or GO biological processes.

    Parameters
    ----------
    collection
        Reactome is the release that was current at the first call; the others are from MSigDB 2023.2.

    Returns
    -------
    The table of :func:`oncoalign.io.read_gene_sets`, with gene symbols.

    Examples
    --------
    >>> import oncoalign as oa
    >>> sets = oa.datasets.gene_sets("hallmark")  # doctest: +SKIP
    """
    check_choice("collection", collection, COLLECTIONS)
    return io.read_gene_sets(fetch(COLLECTIONS[collection]))


def drivers() -> list[str]:
    """Fetch IntOGen's cancer driver genes (2023), for :func:`oncoalign.tl.pathway_similarity`.

    Returns
    -------
    The sorted symbols.

    Examples
    --------
    >>> import oncoalign as oa
    >>> symbols = oa.datasets.drivers()  # doctest: +SKIP
    """
    path = fetch(sources.DRIVERS)
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.rpartition("/")[2] == DRIVER_TABLE]
        if not names:
            raise ValueError(f"{path} does not hold {DRIVER_TABLE}. Delete it, so that it is downloaded again.")
        with archive.open(names[0]) as file:
            return sorted(pd.read_table(file, usecols=["SYMBOL"])["SYMBOL"].dropna().unique())


def probes() -> pd.DataFrame:
    """Fetch Illumina's 450K manifest, for :func:`oncoalign.pp.probes_to_genes`. It covers most 27K probes too.

    Returns
    -------
    The table of :func:`oncoalign.io.read_manifest`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> manifest = oa.datasets.probes()  # doctest: +SKIP
    """
    return io.read_manifest(fetch(sources.PROBES))
