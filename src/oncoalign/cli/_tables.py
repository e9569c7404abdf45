"""The tables of a result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import oncoalign as oa
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import without_warnings
from oncoalign.cli import _names
from oncoalign.cli._values import Where

N_BOOT = 200


def tables(mdata: MuData, labels: Sequence[str], seed: int, models: Where) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the name and content of each table that this result has."""
    yield _names.SAMPLES, samples(mdata)
    yield from choices(mdata, labels, seed, models)
    yield _names.MODEL_RICH, oa.get.model_rich_clusters(mdata, labels[0] if labels else None)
    if labels:
        yield _names.CALLS, by_label(labels, lambda label: oa.get.calls(mdata, label))
        yield _names.DISCORDANT, by_label(labels, lambda label: oa.get.discordant_models(mdata, label))
    if "pathway_similarity" in mdata.obsp and mdata.obsp["pathway_similarity"].nnz:  # the published one may be empty
        yield _names.MULTIOMIC_RANKINGS, _rankings(mdata, labels, "pathway_similarity", seed, models)
    if "proportions" in mdata.obsm:
        yield _names.PROPORTIONS, mdata.obsm["proportions"].dropna(how="all").rename_axis("sample")


def choices(mdata: MuData, labels: Sequence[str], seed: int, models: Where) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the tables that choose models for each group of tumors."""
    events = oa.get.driver_events(mdata, min_share=0)
    is_tumor = mdata.obs["kind"] == "tumor"
    has_events = bool((events[is_tumor].notna().any() & events[~is_tumor].notna().any()).any())
    yield _names.RANKINGS, (rankings := _rankings(mdata, labels, "similarity", seed, models, drivers=has_events))
    if columns := groupings(mdata, labels):
        gaps = by_label(columns, lambda label: oa.get.model_gaps(mdata, label, models=models).rename_axis("group"))
        yield _names.GAPS, gaps
    # A panel for every subtype of a large cohort would be slow, and seldom read.
    label = rankings.index[0][0]
    groups = {(label, group): {label: group} for group in rankings.loc[label].index.unique(0)}
    with without_warnings():  # a group with no panel has no rows
        panels = {name: oa.get.panel(mdata, tumors, models=models).models for name, tumors in groups.items()}
    yield _names.PANELS, pd.concat(panels).rename_axis(["label", "group", "model"])
    if has_events:
        combinations = {}
        for name, tumors in groups.items():
            with suppress(InputError):  # this group's tumors were not sequenced
                combinations[name] = oa.get.driver_gaps(mdata, tumors, models=models)
        if combinations:
            yield _names.DRIVER_GAPS, pd.concat(combinations).rename_axis(["label", "group", "events"])


def samples(data: MuData | AnnData) -> pd.DataFrame:
    """Return all that is known of each sample, with its place on the map."""
    places = np.asarray(data.obsm.get("X_umap", [])).T
    return data.obs.assign(**{f"umap_{n + 1}": values for n, values in enumerate(places)}).rename_axis("sample")


def by_label(labels: Sequence[str], table_of: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    """Stack one table for each label."""
    return pd.concat({label: table_of(label) for label in labels}, names=["label"]).swaplevel()


def groupings(mdata: MuData, labels: Sequence[str]) -> list[str]:
    """Return the columns by which tumors are grouped: the labels, and the study if there are several."""
    studies = mdata.obs.loc[mdata.obs["kind"] == "tumor"].get("study", pd.Series())
    return list(dict.fromkeys([*labels, *["study"] * (studies.nunique() > 1)]))


def _rankings(
    mdata: MuData, labels: Sequence[str], key: str, seed: int, models: Where, *, drivers: bool = False
) -> pd.DataFrame:
    """Rank the models for each group of tumors. Without labels, all tumors are one group."""
    scored = mdata.obs[mdata.obsp[key].getnnz(axis=1) > 0]
    usable = [label for label in groupings(mdata, labels) if scored[label].count()] or ["kind"]
    rankings = {
        label: oa.get.rank_groups(mdata, label, key=key, models=models, drivers=drivers, n_boot=N_BOOT, seed=seed)
        for label in usable
    }
    return pd.concat(rankings).rename_axis(["label", "group", "model"])
