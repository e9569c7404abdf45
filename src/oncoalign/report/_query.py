"""The user's own samples, as :func:`oncoalign.tl.project` left them."""

from typing import Any

import pandas as pd

from oncoalign import get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._utils.log import some
from oncoalign._utils.verdict_limits import REMOTE
from oncoalign.report._rankings import nearest


def _placements(cohort: Cohort) -> pd.DataFrame:
    """Say how each projected sample was corrected, and whether it lies too far from the reference to be believed."""
    amounts = {"remoteness": keys.REMOTENESS, "coverage": keys.GENE_COVERAGE}
    table = pd.DataFrame({name: cohort.column(key).astype(float).round(4) for name, key in amounts.items()})
    is_named = cohort.names.isin(cohort.data.uns.get(keys.PROJECT, {}).get("remote", []))
    return table.assign(correction=cohort.labels(keys.CORRECTION), remote=is_named | (table["remoteness"] > REMOTE))


def placement_check(cohort: Cohort, label: str | None) -> dict[str, str] | None:
    """Check the projected samples of a query, or of a cohort made from one, as :func:`oncoalign.metrics.trust` does."""
    if not all(map(cohort.has_column, (keys.REMOTENESS, keys.GENE_COVERAGE, keys.CORRECTION))):
        return None
    if (placements := _placements(cohort).dropna()).empty:
        return None
    unmatched = placements["remote"]
    if label and cohort.has_column(keys.unmatched(label)):
        unmatched = cohort.labels(keys.unmatched(label))[placements.index] == "True"
    remoteness, remote = placements["remoteness"], placements["remote"]
    corrections = ", ".join(f"{n:,} as {kind}" for kind, n in placements["correction"].value_counts().items())
    answer = (
        f"They were corrected ({corrections}), and have a remoteness of {remoteness.min():.1f} to "
        f"{remoteness.max():.1f}; up to {REMOTE} passes."
    )
    if (unmatched := unmatched & ~remote).any():
        answer = f"No labelled tumor here resembles {some(placements.index[unmatched], 3)}. {answer}"
    if remote.any():
        answer = (
            f"Far from all that the reference has seen: {some(placements.index[remote], 3)}. Their gene names may be "
            f"out of step with the values, their genes centred, or their platform in need of a bridge. {answer}"
        )
    grade = "fail" if remote.all() else "caution" if (remote | unmatched).any() else "pass"
    return {"question": "Are your samples like those on this map?", "grade": grade, "answer": answer}


def own_samples(query: Cohort, cohort: Cohort) -> dict[str, Any]:
    """Describe how well each sample could be placed, and its nearest tumors and models."""
    scores = get.projected_similarity(query.data).reindex(query.names)
    if len(unknown := scores.columns.difference(cohort.names)):
        raise ValueError(
            f"The query was placed on another map: its reference holds {some(unknown, 3)}, and the data does not. "
            "Pass the data that the reference was built from, or project the query again."
        )
    if keys.X_UMAP not in query.data.obsm:
        raise ValueError(
            "The query has no place on the map, since its reference had no UMAP. "
            "Run `oa.tl.build_reference` after `oa.tl.umap`, and project the query again."
        )

    def among(names: pd.Index) -> dict[str, Any] | None:
        side = scores.loc[:, scores.columns.isin(names)]
        return nearest(side.to_numpy(), cohort.positions(side.columns)) if side.size else None

    placements = _placements(query).to_dict("records")
    return {"tumors": among(cohort.tumors), "models": among(cohort.models), "placements": placements}
