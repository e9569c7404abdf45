"""The samples as the page sees them: their annotation, their places on the maps, and the user's own among them."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._utils.colors import COLORS, label_colors
from oncoalign._vocabulary.headers import MODEL_NAMES, PATIENT, USUAL_NAME, plain
from oncoalign._vocabulary.lineages import lineages_of
from oncoalign.report._arrays import pack, pack_exact

#: A column with more values than this cannot be told apart by colour.
MOST_CATEGORIES = 200
MAPS = {keys.X_UMAP: "aligned", keys.X_UMAP_UNALIGNED: "before alignment"}
QUERY_KIND = "your samples"
#: TCGA's projects, by which the search finds a lineage.
PROJECTS = (
    *("ACC", "BLCA", "BRCA", "CESC", "CHOL", "COAD", "DLBC", "ESCA", "GBM", "HNSC", "KICH", "KIRC", "KIRP", "LAML"),
    *("LGG", "LIHC", "LUAD", "LUSC", "MESO", "OV", "PAAD", "PCPG", "PRAD", "READ", "SARC", "SKCM", "STAD", "TGCT"),
    *("THCA", "THYM", "UCEC", "UCS", "UVM"),
)


def _is_amount(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _can_colour(column: pd.Series) -> bool:
    """Tell groups and amounts from identifiers, free text and dates, which stay out of a page that gets passed on."""
    values = column.dropna()
    if values.empty or column.dtype.kind in "mM" or pd.api.types.infer_dtype(values) in ("date", "datetime"):
        return False
    if _is_amount(values):
        return bool((values % 1 != 0).any()) or values.nunique() <= 0.9 * len(values)
    return values.astype(str).nunique() <= min(MOST_CATEGORIES, len(values) / 2)


def _values(cohort: Cohort, name: str) -> pd.Series:
    return cohort.column(name).astype(float) if _is_amount(cohort.column(name)) else cohort.labels(name)


def annotation(
    cohort: Cohort, labels: Sequence[str], results: Sequence[str], wanted: Sequence[str] | None
) -> pd.DataFrame:
    """Return the kinds, the `labels` as text, the `results`, and the `wanted` columns or all that can colour a map."""
    if wanted is None:
        parts = (cohort.data, *cohort.modalities.values())
        copies = tuple(f"{name}:" for name in cohort.modalities)  # mudata's prefixed copies of the modalities' columns
        names = dict.fromkeys(name for part in parts for name in part.obs if not str(name).startswith(copies))
        wanted = [name for name in names if plain(name) not in PATIENT and _can_colour(cohort.column(name))]
    texts = {name: cohort.labels(name) for name in (cohort.batch_key, *labels)}
    return pd.DataFrame(texts | {name: _values(cohort, name) for name in (*results, *wanted) if name not in texts})


def _colors(values: pd.Series, is_tumor: np.ndarray) -> dict[str, str]:
    """Colour the groups. Past what can be told apart, those with the fewest tumors, and then samples, get none."""
    sizes = pd.DataFrame({"tumors": is_tumor, "samples": 1}).groupby(values.to_numpy()[: len(is_tumor)]).sum()
    largest = sizes.sort_values(["tumors", "samples"], ascending=False, kind="stable").index[: len(COLORS)]
    return label_colors(largest)


def _column(name: str, values: pd.Series, colors: Mapping[str, str]) -> dict[str, Any]:
    if _is_amount(values):
        return {"name": str(name), "values": pack_exact(values.to_numpy(dtype=np.float64, na_value=np.nan))}
    codes, levels = pd.factorize(values, sort=True)
    packed = pack(np.where(codes < 0, np.nan, codes), 1)
    return {"name": str(name), "levels": list(levels), "colors": list(map(colors.get, levels)), "values": packed}


def _query_annotation(query: Cohort, table: pd.DataFrame, results: Sequence[str]) -> pd.DataFrame:
    """Return the query's results, and its values in the columns of `table`."""
    columns = {name: _values(query, name) for name in filter(query.has_column, results)}
    for name in filter(query.has_column, table):
        text = query.labels(name)
        columns[name] = pd.to_numeric(text, errors="coerce") if _is_amount(table[name]) else text
    return pd.DataFrame(columns, index=query.names).dropna(axis=1, how="all")


def _places(cohort: Cohort, key: str) -> np.ndarray:
    if key not in cohort.data.obsm:
        return np.full((len(cohort.names), 2), np.nan)
    return cohort.obsm(key).reindex(cohort.names).to_numpy(dtype=np.float64)[:, :2]


def samples(cohort: Cohort, table: pd.DataFrame, query: Cohort | None, results: Sequence[str]) -> dict[str, Any]:
    """Describe every sample. The user's own come after the cohort's."""
    cohorts = [cohort] if query is None else [cohort, query]
    if query is not None:
        own = _query_annotation(query, table, results).assign(**{cohort.batch_key: QUERY_KIND})
        table = pd.concat([table, own], ignore_index=True)
    colors = {name: {} if _is_amount(table[name]) else _colors(table[name], cohort.is_tumor) for name in table}
    colors |= {keys.pred(name): colors[name] for name in table}  # a call has the colour of what it names
    names = [str(name) for part in cohorts for name in part.names]

    def of_models(*headers: str) -> list[str]:
        return list(cohort.labels(name)[cohort.models].fillna("")) if (name := cohort.find_column(headers)) else []

    return {
        "names": names,
        "fingerprint": f"{zlib.crc32(repr(names).encode()):x}",
        "aliases": of_models(*USUAL_NAME),
        "accessions": list(filter(None, map(of_models, MODEL_NAMES))),
        "projects": dict(zip(PROJECTS, lineages_of(pd.Series(PROJECTS)).fillna(""), strict=True)),
        "isTumor": pack(cohort.is_tumor, 1),
        "columns": [_column(name, table[name], colors[name]) for name in table],
        "maps": [
            {"title": title, "places": pack(np.vstack([_places(part, key) for part in cohorts]))}
            for key, title in MAPS.items()
            if key in cohort.data.obsm
        ],
    }


def slim(cohort: Cohort, table: pd.DataFrame, similarities: Sequence[str]) -> AnnData:
    """Gather, without copying a similarity, what `get` and `metrics` read, with the kinds remembered."""
    alignments = {keys.ALIGNED, *map(cohort.alignment_of, similarities)}
    spaces = [key for key in (*map(keys.embedding, alignments), keys.X_UNALIGNED) if key in cohort.data.obsm]
    return AnnData(
        obs=table.rename(columns=str),
        obsm={key: cohort.obsm(key).reindex(cohort.names).to_numpy() for key in spaces},
        obsp={key: cohort.read("obsp", key) for key in similarities},
        uns={key: cohort.data.uns[key] for key in (*alignments, *similarities) if key in cohort.data.uns}
        | {keys.REGISTRY: {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}},
    )
