"""What the page needs to choose models: finished rankings for groups, and the scores to rank any other selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign import get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.trust import Judge
from oncoalign._utils import verdict_limits
from oncoalign._utils.log import without_warnings
from oncoalign.report._arrays import pack, pack_scores

TITLES = {keys.SIMILARITY: "expression", keys.PATHWAY_SIMILARITY: "multi-omic"}
MODALITIES = {keys.RNA: "RNA", keys.METH: "methylation", keys.CNA: "copy number", keys.MUT: "mutations"}
N_NEAREST = 25
#: A column's smaller groups, past this many, are ranked in the page when asked for.
MOST_GROUPS = 150
#: The room for all pairs' scores, which keeps a page of the Celligner paper's size under 30 MB.
SCORE_BYTES = 10e6
#: A browser holds a byte or two for each pair. Past this many, only the groups are ranked.
MOST_PAIRS = 2e8
#: The rounding of each column of a ranking.
STEPS = {"rank": 1, "rank_low": 1, "rank_high": 1, "similarity": 1e-4, "specificity": 1e-3, "distance": 1e-3}
#: That of the aligned points, which keeps a distance within 0.001 of Python's.
POINT_STEP = 1e-6
VERDICT_RULE = {
    "limits": [verdict_limits.GOOD, verdict_limits.FAIR],
    "share": verdict_limits.SHARE,
    "least": verdict_limits.LEAST_SIMILARITY,
    "farthest": verdict_limits.FARTHEST,
}


def _best(scores: np.ndarray, k: int) -> np.ndarray:
    costs = np.fmin(-scores, np.inf, order="C")  # NaN is the worst
    best = np.argpartition(costs, k - 1, axis=1)[:, :k]
    return np.take_along_axis(best, np.take_along_axis(costs, best, axis=1).argsort(axis=1), axis=1)


def nearest(scores: np.ndarray, positions: np.ndarray) -> dict[str, Any]:
    """Pack each row's best columns, best first, as their `positions` among all samples and their scores."""
    k = min(N_NEAREST, scores.shape[1])
    best = np.vstack([_best(part, k) for part in np.array_split(scores, 1 + scores.size // 2**20)])
    values = pack(np.take_along_axis(scores, best, axis=1), STEPS["similarity"])
    return {"k": k, "samples": pack(positions[best], 1), "scores": values}


def _ranked(data: AnnData, groupby: str, key: str, scores: pd.DataFrame) -> pd.DataFrame | None:
    """Rank the models for the largest groups of one column."""
    sizes = data.obs.loc[scores.index[scores.notna().any(axis=1)], groupby].value_counts()
    fewest = sizes.iloc[MOST_GROUPS] + 1 if len(sizes) > MOST_GROUPS else 1
    return get.rank_groups(data, groupby, key=key, min_tumors=fewest) if (sizes >= fewest).any() else None


def _grouping(
    table: pd.DataFrame, labels: pd.Series, models: pd.Index, parts: dict[str, pd.DataFrame]
) -> dict[str, Any]:
    """Pack the rankings for the groups of one column, as arrays of groups by models."""
    groups = table.index.unique(0)
    table = table.reindex(pd.MultiIndex.from_product([groups, models]))
    columns = {name: pack(table[name].to_numpy(float, na_value=np.nan), step) for name, step in STEPS.items()}
    rivals, rival_names = pd.factorize(table["rival"])
    columns["rival"] = pack(rivals, 1)
    columns["verdict"] = pack(table["verdict"].cat.codes, 1)
    for title, part in parts.items():
        columns[title] = pack(part.groupby(labels[part.index]).mean().reindex(groups), 0.01)
    return {"groups": list(groups), "rivals": list(rival_names), "parts": list(parts), "columns": columns}


def similarity_keys(cohort: Cohort) -> list[str]:
    """List the entries of `obsp` that the page shows."""
    parts = [keys.per_modality(keys.PATHWAY_SIMILARITY, name) for name in MODALITIES]
    return [key for key in (*TITLES, *parts) if key in cohort.data.obsp]


def _for_selections(data: AnnData, key: str, scores: pd.DataFrame, judge: Judge, n_bytes: float) -> dict[str, Any]:
    """Give what the page needs to rank a selection of its own: all pairs' scores, and what tumors ask of a model."""
    block = scores.to_numpy(dtype=np.float32)
    found: dict[str, Any] = {"modelError": judge.model_error(block), "pairs": None}
    space = keys.embedding(Cohort(data).alignment_of(key))
    if data.uns.get(key, {}).get("in_space") and space in data.obsm:
        tumors, models = (data.obsm[space][data.obs_names.get_indexer(names)] for names in scores.axes)
        found["points"] = pack(tumors, POINT_STEP)
        if key == keys.SIMILARITY:  # each score, whether it was kept or not, is the product of two points
            models = np.where(np.isnan(np.fmax.reduce(block, axis=0))[:, None], np.nan, models)
            return found | {"pairs": {"right": pack(models, POINT_STEP), "lowest": pack(np.fmin.reduce(block, axis=1))}}
    return found | {"pairs": pack_scores(block, n_bytes)} if block.size <= MOST_PAIRS else found


def similarities(data: AnnData, groupings: Sequence[str]) -> tuple[list[dict[str, Any]], dict[str, pd.DataFrame]]:
    """Describe each similarity: its rankings, and each model's nearest tumors. Also return the first one's rankings."""
    present = [key for key in TITLES if key in data.obsp]
    described: list[dict[str, Any]] = []
    first: dict[str, pd.DataFrame] = {}
    for key in present:
        scores, judge = get.similarity(data, key), Judge(Cohort(data), key)
        stored = {title: keys.per_modality(key, name) for name, title in MODALITIES.items()}
        parts = {title: get.similarity(data, part) for title, part in stored.items() if part in data.obsp}
        with without_warnings():  # the page itself says why verdicts are missing
            tables = {name: table for name in groupings if (table := _ranked(data, name, key, scores)) is not None}
        first, refusal = first or tables, judge.refusal and str(judge.refusal)
        if refusal and described and not described[0]["refusal"]:
            refusal = f"The {TITLES[key]} score gives no verdicts; look for those under the {TITLES[present[0]]} score."
        packed = {name: _grouping(table, data.obs[name], scores.columns, parts) for name, table in tables.items()}
        described.append(
            {
                "title": TITLES[key],
                "refusal": refusal,
                "groupings": list(map(packed.get, groupings)),
                "nearest": nearest(scores.to_numpy(dtype=np.float32).T, data.obs_names.get_indexer(scores.index)),
                **_for_selections(data, key, scores, judge, SCORE_BYTES / len(present)),
            }
        )
    return described, first
