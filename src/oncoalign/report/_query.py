"""The user's own samples, as :func:`oncoalign.tl.project` left them."""

from typing import Any

import pandas as pd

from oncoalign import get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._utils.log import some
from oncoalign.report._arrays import pack
from oncoalign.report._rankings import nearest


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

    return {
        "tumors": among(cohort.tumors),
        "models": among(cohort.models),
        "remoteness": pack(query.column(keys.REMOTENESS).astype(float)),
        "coverage": pack(query.column(keys.GENE_COVERAGE).astype(float)),
    }
