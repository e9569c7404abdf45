"""Read the public files that the atlas is made of into one cohort."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from anndata import AnnData
from xopen import xopen

from oncoalign import io, pp
from oncoalign._data.storable import storable, text_index
from oncoalign.datasets._download import sources

LINE_EXPRESSION, LINE_SAMPLES = sources.DEPMAP["24Q4"]
FILES = (
    *(sources.HGNC, sources.CELLIGNER_SAMPLES, sources.TUMOR_EXPRESSION),
    *(LINE_EXPRESSION, LINE_SAMPLES, sources.MUTATIONS, sources.CRISPR_LINES, sources.PRISM_LINES),
)
#: What is kept of DepMap's sheet, and under which name.
LINE_COLUMNS = {
    "CellLineName": "name",
    **{name: name for name in ("lineage", "subtype", "patient")},
    "OncotreePrimaryDisease": "disease",
    "PrimaryOrMetastasis": "site",
    "Sex": "sex",
    "GrowthPattern": "growth",
    "RRID": "rrid",
    "SourceDetail": "supplier",
    "CatalogNumber": "catalog_number",
}
#: The same for Celligner's table, which gives the tumors' annotation.
TUMOR_COLUMNS = {name: name for name in ("lineage", "subtype", "patient", "disease", "sex")}
#: Each screen's list of lines, and its column of model ids.
SCREENS = {"crispr_screen": (sources.CRISPR_LINES, "ModelID"), "drug_screen": (sources.PRISM_LINES, "depmap_id")}


def read_tumors(paths: Mapping[str, Path], hgnc: pd.DataFrame, published: pd.DataFrame) -> AnnData:
    """Read Treehouse's protein-coding genes, with Celligner's annotation."""
    coding = hgnc.loc[hgnc["locus_group"].str.startswith("protein-coding", na=False)]
    names = coding.reindex(columns=["symbol", "prev_symbol", "alias_symbol"]).stack().dropna().astype(str)
    tumors = _rows_of(paths[sources.TUMOR_EXPRESSION], set(names.str.upper().str.split("|").explode()))
    tumors.obs = _columns(published.reindex(tumors.obs_names), TUMOR_COLUMNS)
    return pp.map_genes(tumors, hgnc, keep="protein_coding")


def _rows_of(path: Path, symbols: set[str]) -> AnnData:
    """Read only some genes of Treehouse's matrix. All of them would take three times the memory."""
    genes: list[str] = []

    def wanted(lines: Iterable[bytes]) -> Iterator[np.ndarray]:
        for line in lines:
            gene = line[: line.find(b"\t")].decode()
            if gene.upper() in symbols:
                genes.append(gene)
                cells = pc.split_pattern(pa.array([line[len(gene) + 1 :].rstrip()]), "\t").flatten()
                yield cells.cast(pa.float32()).to_numpy().reshape(len(samples))

    with xopen(path, "rb", threads=0) as file:
        samples = file.readline().decode().split()[1:]
        try:
            values = np.fromiter(wanted(file), np.dtype((np.float32, len(samples))))
        except ValueError as error:
            raise ValueError(f"{path} is damaged at the gene {genes[-1]}. Download it again.") from error
    obs, var = (pd.DataFrame(index=text_index(pd.Index(names))) for names in (samples, genes))
    return AnnData(values.T, obs=obs, var=var)


def read_lines(paths: Mapping[str, Path], hgnc: pd.DataFrame, published: pd.DataFrame) -> AnnData:
    """Read DepMap's lines, with their screens, and Celligner's subtype for those that it has."""
    lines = pp.map_genes(io.read_matrix(paths[LINE_EXPRESSION]), hgnc, keep="protein_coding")
    sheet = io.read_samples(paths[LINE_SAMPLES]).reindex(lines.obs_names)
    theirs = published.reindex(lines.obs_names)
    # DepMap has since corrected some lines' origin, and with it the subtype is void.
    subtype = theirs["subtype"].where(theirs["lineage"] == sheet["lineage"])
    lines.obs = _columns(sheet.assign(subtype=subtype.where(subtype.notna(), sheet["subtype"])), LINE_COLUMNS)
    for name, (file, column) in SCREENS.items():
        lines.obs[name] = lines.obs_names.isin(pd.read_csv(paths[file], usecols=[column])[column])
    return lines


def read_driver_mutations(path: Path, hgnc: pd.DataFrame) -> AnnData:
    """Flag hotspot mutations, and the likely loss of a tumor suppressor, by DepMap's own marks."""
    marks = ["Hotspot", "LikelyLoF", "TumorSuppressorHighImpact"]
    calls = pd.read_csv(path, usecols=["ModelID", "HugoSymbol", *marks], dtype=dict.fromkeys(marks, "boolean"))
    hotspot, lost, suppressor = (calls[mark].fillna(False) for mark in marks)
    drivers = calls[hotspot | (lost & calls["HugoSymbol"].isin(calls["HugoSymbol"][suppressor]))]
    table = drivers.groupby(["ModelID", "HugoSymbol"]).size().unstack(fill_value=0).clip(upper=1)
    table = table.reindex(calls["ModelID"].unique(), fill_value=0).rename_axis(index=None, columns=None)
    return pp.map_genes(table.astype(np.float32), hgnc)


def _columns(sheet: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    return storable(sheet[[name for name in names if name in sheet]].rename(columns=names))
