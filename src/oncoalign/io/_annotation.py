"""Read annotation: methylation array manifests and HGNC's table of genes."""

from pathlib import Path

import numpy as np
import pandas as pd

from oncoalign._utils.paths import PathName
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.headers import HGNC_COLUMNS
from oncoalign._vocabulary.missing import as_text
from oncoalign.io._text.columns import read_columns
from oncoalign.io._text.layout import open_table

PROBE_GENES = ("ucscrefgenename", "genenames", *headers.SYMBOL)
REGIONS = ("ucscrefgenegroup", "region")
DISTANCES = ("disttotss", "positiontotss", "distancetotss")


def read_manifest(path: PathName) -> pd.DataFrame:
    r"""Read which genes a methylation array's probes lie in, from Illumina's manifest or a table like it.

    Manifests that give a distance to the transcription start in place of a region (27K, the Zhou lab's, the GDC's older
    files) get `TSS200` or `TSS1500` for probes within that many bases upstream, and `Body` otherwise.

    Parameters
    ----------
    path
        A delimited text file, which may be compressed.

    Returns
    -------
    A table with one row for each `probe`, `gene` and `region`, for :func:`oncoalign.pp.probes_to_genes`. Controls and
    probes outside genes are left out.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "manifest.csv")
    >>> _ = path.write_text("IlmnID,UCSC_RefGene_Name,UCSC_RefGene_Group\ncg00000029,RBL2,TSS1500\n")
    >>> oa.io.read_manifest(path).iloc[0].to_dict()
    {'probe': 'cg00000029', 'gene': 'RBL2', 'region': 'TSS1500'}
    """
    with open_table(Path(path)) as layout:
        wanted = {"probe": (*headers.PROBE, "name", "column1"), "gene": PROBE_GENES, "region": (*REGIONS, *DISTANCES)}
        table = read_columns(layout, wanted, "a methylation manifest").dropna(subset=["probe", "gene"])
    genes, regions = table["gene"].str.split(";"), table["region"].fillna("").str.split(";")
    # One region may stand for all of a probe's genes.
    regions = regions.where(regions.str.len() > 1, regions * genes.str.len())
    if (uneven := regions.str.len() != genes.str.len()).any():
        raise ValueError(
            f"In {path}, probe {table['probe'][uneven].iloc[0]!r} lists more or fewer regions than genes. "
            "Download the manifest again."
        )
    table = table.assign(gene=genes, region=regions).explode(["gene", "region"], ignore_index=True)
    table = table.apply(as_text).dropna(subset="gene")
    if not headers.find(layout.header, REGIONS):
        distance = pd.to_numeric(table["region"], errors="coerce")
        upstream = distance.abs() if headers.find(layout.header, ["distancetotss"]) else -distance  # 27K has no sign
        named = np.select([upstream.between(0, 200), upstream.between(0, 1500)], ["TSS200", "TSS1500"], "Body")
        table["region"] = pd.Series(named, index=table.index, dtype=object).where(distance.notna())
    return table.drop_duplicates(ignore_index=True)


def read_hgnc(path: PathName) -> pd.DataFrame:
    r"""Read HGNC's complete set, or a custom download from genenames.org.

    Parameters
    ----------
    path
        A delimited text file, which may be compressed.

    Returns
    -------
    One row for each approved gene, as text: `symbol`, `hgnc_id`, `locus_group`, `entrez_id`, `ensembl_gene_id`,
    `prev_symbol` and `alias_symbol` (lists joined by `|`), for :func:`oncoalign.pp.map_genes`. A column that the file
    lacks is empty.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "hgnc.csv")
    >>> _ = path.write_text("symbol,entrez_id,prev_symbol\nERBB2,2064,NGL\n")
    >>> oa.io.read_hgnc(path).loc[0, ["symbol", "prev_symbol"]].tolist()
    ['ERBB2', 'NGL']
    """
    with open_table(Path(path)) as layout:
        wanted = {key: names for key, names in HGNC_COLUMNS.items() if headers.find(layout.header, names)}
        table = read_columns(layout, {"symbol": HGNC_COLUMNS["symbol"], **wanted}, "an HGNC table")
    table = table.reindex(columns=list(HGNC_COLUMNS)).astype(object)
    is_withdrawn = (table.pop("status").astype(str) + table["symbol"].astype(str)).str.contains(
        "(?i)withdrawn", na=False
    )
    lists = {name: table[name].str.replace(r",\s*", "|", regex=True) for name in ("prev_symbol", "alias_symbol")}
    return table.assign(**lists)[~is_withdrawn].dropna(subset="symbol").reset_index(drop=True)
