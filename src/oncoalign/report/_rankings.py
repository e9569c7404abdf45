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
from oncoalign.report._arrays import pack, pack_scores

TITLES = {keys.SIMILARITY: "expression", keys.PATHWAY_SIMILARITY: "multi-omic"}
MODALITIES = {keys.RNA: "RNA", keys.METH: "methylation", keys.CNA: "copy number"}
N_NEAREST = 25
#: A column's smaller groups, past this many, are ranked in the page when asked for.
MOST_GROUPS = 150
#: The room for all pairs' scores, which keeps a page of the Celligner paper's size under 30 MB.
SCORE_BYTES = 10e6
#: A browser holds a byte or two for each pair. Past this many, only the groups are ranked.
MOST_PAIRS = 2e8
#: The rounding of each column of a ranking. `None` keeps 16 bits.
STEPS = {"rank": 1, "rank_low": 1, "rank_high": 1, "similarity": None, "specificity": 1e-3, "distance": 1e-3}


def nearest(scores: np.ndarray, positions: np.ndarray) -> dict[str, Any]:
    """Pack each row's best columns, best first, as their `positions` among all samples and their scores."""
    costs = np.nan_to_num(-scores, copy=False, nan=np.inf)
    k = min(N_NEAREST, scores.shape[1])
    best = np.argpartition(costs, k - 1, axis=1)[:, :k]
    best = np.take_along_axis(best, np.take_along_axis(costs, best, axis=1).argsort(axis=1), axis=1)
    return {"k": k, "samples": pack(positions[best], 1), "scores": pack(np.take_along_axis(scores, best, axis=1))}


def _grouping(
    data: AnnData, groupby: str, key: str, scores: pd.DataFrame, parts: dict[str, pd.DataFrame]
) -> dict[str, Any] | None:
    """Pack the rankings for the groups of one column, as arrays of groups by models."""
    sizes = data.obs.loc[scores.index[scores.notna().any(axis=1)], groupby].value_counts()
    fewest = sizes.iloc[MOST_GROUPS] + 1 if len(sizes) > MOST_GROUPS else 1
    if not (sizes >= fewest).any():
        return None
    table = get.rank_groups(data, groupby, key=key, min_tumors=fewest)
    groups = table.index.unique(0)
    table = table.reindex(pd.MultiIndex.from_product([groups, scores.columns]))
    columns = {name: pack(table[name].to_numpy(float, na_value=np.nan), step) for name, step in STEPS.items()}
    rivals, rival_names = pd.factorize(table["rival"])
    columns["rival"] = pack(rivals, 1)
    columns["verdict"] = pack(table["verdict"].cat.codes, 1)
    for title, part in parts.items():
        columns[title] = pack(part.groupby(data.obs.loc[part.index, groupby]).mean().reindex(groups), 0.01)
    return {"groups": list(groups), "rivals": list(rival_names), "parts": list(parts), "columns": columns}


def similarity_keys(cohort: Cohort) -> list[str]:
    """List the entries of `obsp` that the page shows."""
    parts = [keys.per_modality(keys.PATHWAY_SIMILARITY, name) for name in MODALITIES]
    return [key for key in (*TITLES, *parts) if key in cohort.data.obsp]


def similarities(data: AnnData, groupings: Sequence[str]) -> list[dict[str, Any]]:
    """Describe each similarity: the groups' rankings, each model's nearest tumors, and the scores of all pairs."""
    present = [key for key in TITLES if key in data.obsp]
    described = []
    for key in present:
        scores = get.similarity(data, key)
        stored = {title: keys.per_modality(key, name) for name, title in MODALITIES.items()}
        parts = {title: get.similarity(data, part) for title, part in stored.items() if part in data.obsp}
        block = scores.to_numpy(dtype=np.float32)
        judge = Judge(Cohort(data), key)
        described.append(
            {
                "title": TITLES[key],
                "hasVerdicts": not judge.refusal,
                "modelError": judge.model_error(block),
                "groupings": [_grouping(data, groupby, key, scores, parts) for groupby in groupings],
                "nearest": nearest(np.ascontiguousarray(block.T), data.obs_names.get_indexer(scores.index)),
                "pairs": pack_scores(block, SCORE_BYTES / len(present)) if block.size <= MOST_PAIRS else None,
            }
        )
    return described


def verdict_rule(data: AnnData) -> dict[str, Any]:
    """Give the aligned space and the limits by which the page judges models for a selection of its own."""
    points = data.obsm.get(keys.X_ALIGNED)
    return {
        "limits": [verdict_limits.GOOD, verdict_limits.FAIR],
        "share": verdict_limits.SHARE,
        "least": verdict_limits.LEAST_SIMILARITY,
        "farthest": verdict_limits.FARTHEST,
        "points": None if points is None else pack(points),
    }
