"""Make TCGA and TARGET barcodes meet across omics, and drop normals."""

from collections.abc import Mapping
from typing import overload

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary.barcodes import is_normal, parse_barcodes


@overload
def match_barcodes(data: Table, *, keep_normals: bool = ...) -> AnnData: ...
@overload
def match_barcodes(data: Mapping[str, Table], *, keep_normals: bool = ...) -> dict[str, AnnData]: ...
def match_barcodes(data: Table | Mapping[str, Table], *, keep_normals: bool = False) -> AnnData | dict[str, AnnData]:
    """Drop normal tissue, and cut TCGA and TARGET barcodes to the sample, as in `TCGA-A2-A04P-01`.

    A primary and a metastasis of one patient stay two samples. Of several vials or aliquots of one sample, the first
    in alphabetical order is kept. A bare patient barcode takes the name of that patient's tumor in the other tables:
    the one with the lowest type code, which is the primary if there is one. Other names are left as they are.

    Normals are barcodes of the types 10 to 29, and samples that an `obs` column named like `Sample Type` or
    `Tissue Type` calls normal.

    Parameters
    ----------
    data
        A table of samples by features, or a mapping from modality to such tables. They are not changed.
    keep_normals
        Keep the normals.

    Returns
    -------
    A new AnnData, or a dict of them for :func:`oncoalign.pp.combine`. Tables with barcodes gain `obs["patient"]` and
    `obs["barcode"]`, the former name. A table that needs no change is returned itself.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> rna = pd.DataFrame({"TP53": [4.0, 5.0]}, index=["TCGA.A2.A04P.01A.31R", "TCGA.A2.A04P.11A.12R"])
    >>> cna = pd.DataFrame({"TP53": [-0.5]}, index=["TCGA-A2-A04P"])
    >>> [list(table.obs_names) for table in oa.pp.match_barcodes({"rna": rna, "cna": cna}).values()]
    [['TCGA-A2-A04P-01'], ['TCGA-A2-A04P-01']]
    """
    if not isinstance(data, Mapping):
        return match_barcodes({"given": data}, keep_normals=keep_normals)["given"]
    tables = {name: as_anndata(table, f"The {name} table") for name, table in data.items()}
    tumors = parse_barcodes(pd.Index([name for t in tables.values() for name in t.obs_names[~is_normal(t.obs)]]))
    first_tumor = dict(tumors.dropna().sort_values("code", ascending=False)[["patient", "sample"]].to_numpy())
    return {name: _matched(table, first_tumor, name, keep_normals) for name, table in tables.items()}


def _matched(adata: AnnData, first_tumor: Mapping[str, str], table: str, keep_normals: bool) -> AnnData:
    parts = parse_barcodes(adata.obs_names)
    drop = is_normal(adata.obs) & (not keep_normals)
    if drop.all():
        raise ValueError(f"Every sample of the {table} table is normal tissue. Give tumors.")
    if drop.any():
        logger.warning("Dropped normal tissue from the %s table: %s.", table, some(adata.obs_names[drop]))
    elif not parts["patient"].count():
        return adata

    names = np.array(adata.obs_names, dtype=object)
    for better in (parts["patient"], parts["patient"].map(first_tumor), parts["sample"]):
        names = np.where(better.notna(), better, names)
    order = parts[~drop].sort_values("rest", kind="stable").index.to_numpy()
    repeats = order[pd.Index(names[order]).duplicated()]
    if len(repeats):
        logger.warning("Dropped further aliquots from the %s table: %s.", table, some(adata.obs_names[repeats]))
    drop[repeats] = True

    result = (adata[~drop] if drop.any() else adata).copy()  # a copy through a view takes ten times as long
    obs = result.obs
    if parts["patient"].count():
        patient = parts["patient"][~drop].set_axis(obs.index)
        if "patient" in obs:
            patient = obs["patient"].astype(object).where(obs["patient"].notna(), patient)
        obs = obs.assign(patient=patient, barcode=obs.get("barcode", obs.index))
    result.obs_names = text_index(names[~drop])
    result.obs = storable(obs.set_axis(result.obs_names))
    return result
