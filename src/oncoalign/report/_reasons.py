"""Why models match groups of tumors: the names of the genes and pathways, and the models' driver events."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oncoalign import get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign.report._arrays import pack

#: Explained are each group's first models, and every model for the group that it resembles most.
BEST_MODELS = 10
#: A smaller group's genes would be those of single patients.
FEWEST_TUMORS = 3
#: An event is common in a group from this share of its tumors.
COMMON = 0.1
MOST_GENES, MOST_PATHWAYS = 8, 4
#: A second or two of work: pairs times genes, and that times the gene sets. The best ranked pairs come first.
GENE_WORK, PATHWAY_WORK = 2e7, 4e9


def _pairs(rankings: Mapping[str, pd.DataFrame], measured: pd.Index, cohort: Cohort) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    for groupby, ranking in rankings.items():
        table = ranking.dropna(subset="rank").rename_axis(["group", "model"])[["rank", "similarity"]].reset_index()
        wanted = table["rank"] <= BEST_MODELS
        if not parts:
            wanted |= table.index.isin(table.groupby("model")["similarity"].idxmax())
        sizes = cohort.labels(groupby)[cohort.tumors.intersection(measured)].value_counts()
        possible = table["model"].isin(measured) & table["group"].isin(sizes.index[sizes >= FEWEST_TUMORS])
        parts.append(table[wanted & possible].assign(column=groupby))
    return pd.concat(parts).sort_values("rank", kind="stable", ignore_index=True)[["column", "group", "model"]]


def _named(explain: Callable[..., pd.DataFrame], pairs: pd.DataFrame) -> dict[str, Any]:
    """Pack a row for each name that explains a pair: the pair's number, the name's, and two flags."""
    tables = {
        groupby: explain(part.groupby("group")["model"].agg(list).to_dict(), groupby=groupby)
        for groupby, part in pairs.groupby("column")
    }
    table = pd.concat(tables)
    codes, names = pd.factorize(table.index.get_level_values(-1))
    departs = table["status"] == "departs"
    is_higher = table["departure"].where(departs, table["agreement"]) > 0
    numbers = pd.MultiIndex.from_frame(pairs).get_indexer(table.index.droplevel(-1))
    rows = np.column_stack([numbers, codes, departs, is_higher])
    return {"pairs": len(pairs), "names": list(map(str, names)), "rows": pack(rows, 1)}


def reasons(cohort: Cohort, rankings: Mapping[str, pd.DataFrame]) -> dict[str, Any] | None:
    """Explain the best matches in the rankings of each column's groups, if there is aligned expression."""
    rna = cohort.modalities.get(keys.RNA, cohort.data)
    if not rankings or keys.ALIGNED not in getattr(rna, "layers", ()):
        return None
    pairs = _pairs(rankings, rna.obs_names, cohort).head(int(GENE_WORK / rna.n_vars))
    if pairs.empty or len(rna) - cohort.is_tumor.sum() < 3:
        return None
    kinds: dict[str, Any] = {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    found = {
        "pairs": pairs.assign(model=cohort.positions(pairs["model"])).to_numpy().tolist(),
        "genes": _named(partial(get.explain_genes, cohort.data, top=MOST_GENES, **kinds), pairs),
    }
    sets = cohort.data.uns.get(keys.PATHWAY_SIMILARITY, {}).get("gene_sets")
    if sets is not None and sets.loc[sets["target"].isin(rna.var_names), "source"].value_counts().max() >= 5:
        explain = partial(get.explain_pathways, cohort.data, gene_sets=sets, top=MOST_PATHWAYS, **kinds)
        found["pathways"] = _named(explain, pairs.head(1 + int(PATHWAY_WORK / rna.n_vars / sets["source"].nunique())))
    return found


def driver_events(cohort: Cohort, groupings: Sequence[str]) -> dict[str, Any] | None:
    """Give each model's driver events, and the share of the common ones in each group, but no single tumor's."""
    kinds: dict[str, Any] = {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    table = get.driver_events(cohort.data, min_share=0, **kinds).astype(float).reindex(cohort.names).sort_index(axis=1)
    if table.loc[cohort.models].isna().all(axis=None):
        return None
    common = {}
    for groupby in groupings:
        groups = table.loc[cohort.tumors].groupby(cohort.labels(groupby))
        shares = groups.mean().where(groups.count() >= FEWEST_TUMORS)
        common[groupby] = [
            (group, list(row[row >= COMMON].sort_values(ascending=False, kind="stable").round(2).items()))
            for group, row in shares.iterrows()
        ]
    return {"names": list(table), "carried": pack(table.loc[cohort.models].T, 1), "common": common}
