"""Attach a sample sheet to a matrix."""

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.storable import storable
from oncoalign._utils.checks import check_unique
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.paths import PathName
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.barcodes import is_normal, parse_barcodes
from oncoalign._vocabulary.sample_names import are_cut_alike, loose_name, without_r_prefix
from oncoalign.io._samples import read_samples


def attach_samples(
    data: Table, samples: pd.DataFrame | PathName, *, column: str | None = None, rename: bool = False
) -> AnnData:
    """Add a sample sheet's columns to `obs`, finding the column that holds the matrix's sample names.

    Names match exactly, or else without regard to case and punctuation (`MDA-MB-231` and R's `MDA.MB.231`), or else as
    TCGA barcodes of different lengths. Punctuation between digits counts, so `P1-1` is not `P11`.
    A sheet of patients is matched through `obs["patient"]`.

    Parameters
    ----------
    data
        Samples by features.
    samples
        A sheet, or a file for :func:`read_samples`.
    column
        The sheet's column of sample names. By default the index or column that matches the most samples.
    rename
        Give the matched samples the names in the sheet's index. With DepMap's sheet, this turns CCLE names into
        model ids, so that omics from both meet.

    Returns
    -------
    A new AnnData that shares the matrix of `data`. Where the sheet has a value, it replaces that of an `obs` column of
    the same name. Samples that the sheet lacks stay, and are logged.

    Examples
    --------
    >>> import pandas as pd
    >>> import oncoalign as oa
    >>> table = pd.DataFrame({"TP53": [4.0]}, index=["MDA.MB.231"])
    >>> sheet = pd.DataFrame({"name": ["MDA-MB-231"], "lineage": ["breast"]}, index=["ACH-000768"])
    >>> oa.io.attach_samples(table, sheet, rename=True).obs["lineage"].to_dict()
    {'ACH-000768': 'breast'}
    """
    adata = as_anndata(data, "The table")
    sheet = samples if isinstance(samples, pd.DataFrame) else read_samples(samples)
    rows = _best_rows(adata.obs_names, sheet, column)
    of_patients = headers.plain(sheet.index.name) in headers.PATIENT
    if of_patients and (rows < 0).all() and "patient" in adata.obs:
        rows = _look_up(adata.obs["patient"].astype(object), sheet.index.to_series())
    if (rows < 0).all():
        raise ValueError(
            f"No column of the sample sheet holds the table's sample names, such as {some(adata.obs_names, 3)}; the "
            f"sheet has {some(sheet.index, 3)}. Give the sheet that belongs to this table."
        )
    if (rows < 0).any():
        logger.warning("The sample sheet has no single row for %s.", some(adata.obs_names[rows < 0]))

    obs = adata.obs.copy()
    renaming = rename and not of_patients and not isinstance(sheet.index, pd.RangeIndex)
    # Where another column held the names, the sheet's own ids are annotation too.
    named_by_ids = renaming or sheet.index[rows[rows >= 0]].tolist() == obs.index[rows >= 0].tolist()
    columns = sheet.reset_index(drop=named_by_ids or sheet.index.name in (None, *sheet))
    for name, values in columns.reindex(rows).set_axis(obs.index).items():
        obs[name] = values.astype(object).where(values.notna(), obs[name].astype(object)) if name in obs else values
    if renaming:
        obs.index = pd.Index(np.where(rows < 0, obs.index, sheet.index[rows]))
        check_unique(obs.index, "sample names", "the renamed table")
    layers = {key: layer for key, layer in adata.layers.items() if key is not None}
    slots = {slot: dict(getattr(adata, slot)) for slot in ("uns", "varm", "obsp", "varp")}
    obsm = {k: v.set_axis(obs.index) if isinstance(v, pd.DataFrame) else v for k, v in adata.obsm.items()}
    return AnnData(adata.X, obs=storable(obs), var=adata.var.copy(), layers=layers, obsm=obsm, **slots)


def _best_rows(names: pd.Index, sheet: pd.DataFrame, column: str | None) -> np.ndarray:
    """Return each sample's row in the sheet, or -1, by the column that matches most."""
    candidates = (
        {} if isinstance(sheet.index, pd.RangeIndex) else {sheet.index.name or "index": sheet.index.to_series()}
    )
    candidates |= {name: values for name, values in sheet.items() if column or values.dtype.kind != "f"}
    if column is not None:
        if column not in candidates:
            raise ValueError(f"The sample sheet has no column {column!r}. Choose from {some(candidates, 20)}.")
        candidates = {column: candidates[column]}
    elif headers.plain(sheet.index.name) in headers.SAMPLE and parse_barcodes(names)["code"].count():
        # In a sheet of samples, the patient would give a metastasis the row of its primary.
        candidates = {name: keys for name, keys in candidates.items() if headers.plain(name) not in headers.PATIENT}
    matches = {name: _match(names, keys) for name, keys in candidates.items()}
    counts = {name: int((rows >= 0).sum()) for name, rows in matches.items()}
    if not any(counts.values()):
        return np.full(len(names), -1)
    best, *ties = (name for name, count in counts.items() if count == max(counts.values()))
    rivals = [
        name
        for name in {*ties, sheet.index.name} & set(matches)
        if ((matches[name] != matches[best]) & (matches[name] >= 0) & (matches[best] >= 0)).any()
    ]
    if rivals and headers.plain(best) not in headers.SAMPLE:
        raise InputError(
            f"The columns {some([best, *sorted(rivals)])} of the sheet all hold the names.",
            "Pick one with {}.",
            "column",
        )
    return matches[best]


def _look_up(wanted: pd.Series, keys: pd.Series) -> np.ndarray:
    """Return the position of each wanted key, or -1 if it is absent or repeated."""
    usable = np.flatnonzero(keys.notna() & (keys != "") & ~keys.duplicated(keep=False))
    found = pd.Index(keys.iloc[usable], dtype=object).get_indexer(pd.Index(wanted, dtype=object))
    return np.append(usable, -1)[found]


def _look_up_loosely(wanted: pd.Series, keys: pd.Series) -> np.ndarray:
    wanted, keys = without_r_prefix(wanted, keys), without_r_prefix(keys, wanted)
    loose = wanted.map(loose_name)
    rows = _look_up(loose.mask(loose.duplicated(keep=False)), keys.map(loose_name, na_action="ignore"))
    return np.array(
        [row if row >= 0 and are_cut_alike(name, keys[row]) else -1 for name, row in zip(wanted, rows, strict=True)]
    )


def _match(names: pd.Index, keys: pd.Series) -> np.ndarray:
    wanted = pd.Series(names, dtype=object)
    keys = keys.astype(object).map(str, na_action="ignore").astype(object).reset_index(drop=True)
    attempts = []
    ours = parse_barcodes(names)
    if ours["patient"].count() and (theirs := parse_barcodes(keys))["patient"].count():
        is_tumor = ~is_normal(pd.DataFrame(index=keys))
        attempts += [
            (ours["sample"], theirs["sample"].mask(theirs["sample"].duplicated())),
            (ours["patient"], theirs["patient"].where(theirs["code"].isna())),
            (ours["patient"].where(ours["code"].isna()), theirs["patient"].where(is_tumor)),
        ]
    rows = _look_up(wanted, keys)
    if (rows < 0).any():
        rows = np.where(rows < 0, _look_up_loosely(wanted, keys), rows)
    for attempt in attempts:
        rows = np.where(rows < 0, _look_up(*attempt), rows)
    return rows
