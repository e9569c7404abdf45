"""Whether similar tumors and models respond alike to a drug: CTDPathSim2.0's concordance test."""

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.inputs import Table
from oncoalign._data.screens import identifiers, screened
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import some

#: The paper's settings: scores are pooled to three decimals, and its four filters.
STEPS_PER_UNIT = 1000
MIN_MATCH_RATIO, EXTREME_SCORE, MAX_OVERLAP_P, MIN_DIFFERENCE = 0.2, 1, 0.05, 0.1


@documented
def response_concordance(
    data: Data,
    responses: pd.DataFrame,
    screen: Table,
    *,
    id_key: str | None = None,
    patient: str | None = None,
    groupby: str | None = None,
    sensitive_below: float = -2.0,
    filters: bool = True,
    key: str = keys.SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.DataFrame:
    """Measure, drug by drug, whether a tumor and a model respond alike more often when they are more similar.

    The similarities of each group are z-scored and pooled to three decimals. The paper's four filters drop a drug with
    fewer than 0.2 matching pairs for each mismatch, a drug without scores both above 1 and below -1, a score that is
    not enriched in pairs with response data (hypergeometric p < 0.05), and a score whose shares of matches and
    mismatches differ by less than 0.1. No p-value is given, since pairs that share a sample are not independent.

    Parameters
    ----------
    %(data)s
    responses
        The columns `patient`, `drug` and `resistant`, as from :func:`oncoalign.get.drug_response`. Drugs are matched
        to the screen by name, in any case. A patient whose courses of one drug disagree is left out for that drug.
    %(screen)s
    patient
        The `obs` column that holds the tumors' patients. By default their sample names.
    groupby
        The `obs` column of cancer types, each of which is tested on its own. By default all tumors are one group.
    sensitive_below
        A model is sensitive if its value is lower. The default is the paper's, for ln IC50 in µM.
    filters
        Apply the four filters.
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each `group` and `drug`, with `n_tumors`, `n_pairs` and `concordance` (the share of pairs that respond
    alike) before any filter. On the `n_scores` scores that pass: `concordance_low` and `concordance_high` among pairs
    below -1 and above 1, and Spearman's `correlation` of score and concordance. `dropped_by` names the filter that
    left nothing: `"match_ratio"`, `"score_range"`, `"overlap"` or `"match_difference"`.

    Examples
    --------
    %(combat_example)s
    >>> truth = mdata.uns["simulated"]
    >>> responses = (truth["responses"] > 2).stack().rename_axis(["patient", "drug"]).reset_index(name="resistant")
    >>> table = oa.metrics.response_concordance(
    ...     mdata, responses, truth["screen"], sensitive_below=2, filters=False, key="combat"
    ... )
    >>> bool(table["concordance_high"].mean() > table["concordance_low"].mean())
    True
    """
    cohort = Cohort(data, batch_key, tumor_label)
    scores = from_obsp(cohort, key)
    measured = screened(cohort, screen, id_key, scores.columns)
    in_models = (measured >= sensitive_below).astype(float).where(measured.notna()).reindex(scores.columns)
    in_tumors = _resistance(responses, identifiers(cohort, scores.index, patient), measured.columns)
    groups = pd.Series("all", index=scores.index) if groupby is None else cohort.labels(groupby)[scores.index]

    rows = []
    for group, block in scores.groupby(groups):
        values = block.to_numpy()
        present = np.isfinite(values)
        if not present.any():
            continue
        z = (values - np.nanmean(values, dtype=float)) / (np.nanstd(values, dtype=float) or 1)
        steps = np.rint(np.where(present, z, 0) * STEPS_PER_UNIT).astype(int)
        levels = np.arange(steps.min(), steps.max() + 1) / STEPS_PER_UNIT
        steps -= steps.min()
        n_all = np.bincount(steps[present], minlength=len(levels))
        for drug, column in in_tumors.loc[block.index].dropna(axis=1, how="all").items():
            treated = column.notna().to_numpy()
            gaps = column.to_numpy()[treated, None] - in_models[drug].to_numpy()
            if (known := present[treated] & np.isfinite(gaps)).any():
                counts = (np.bincount(steps[treated][known], w, len(levels)) for w in (None, gaps[known] == 0))
                summary = _summary(levels, n_all, *counts, filters=filters)
                rows.append({"group": group, "drug": drug, "n_tumors": known.any(axis=1).sum(), **summary})
    if not rows:
        raise ValueError("No treated tumor has a similarity to a model that was screened with its drug.")
    return pd.DataFrame(rows)


def _resistance(responses: pd.DataFrame, patients: pd.Series, drugs: pd.Index) -> pd.DataFrame:
    """Return tumors by the screen's drugs: 1 for resistant, 0 for sensitive, NaN for unknown."""
    if absent := [column for column in ("patient", "drug", "resistant") if column not in responses]:
        raise ValueError(f"`responses` has no column {some(absent)}. Make the table with `oa.get.drug_response`.")
    known = responses.dropna(subset="resistant")
    if not known["resistant"].isin([True, False, 0, 1]).all():
        raise ValueError("`responses['resistant']` must hold True and False. Recode it.")
    spelling = {drug.casefold(): drug for drug in drugs}
    names = known["drug"].astype(str)
    drug = names.where(names.isin(drugs), names.str.casefold().map(spelling))
    if drug.isna().all():
        raise ValueError(
            f"The responses ({some(names.unique(), 3)}) and the screen ({some(drugs, 3)}) share no drug. "
            "Spell the drugs alike."
        )
    shares = known["resistant"].astype(float).groupby([known["patient"].astype(str), drug]).mean().unstack()
    if not patients.isin(shares.index).any():
        raise ValueError(
            f"The responses are of {some(shares.index, 3)}, but the tumors are {some(patients.dropna(), 3)}. "
            "Name the `obs` column that holds their patients with `patient=`."
        )
    return shares.where(shares.isin([0, 1])).reindex(patients).set_axis(patients.index)


def _summary(
    levels: np.ndarray, n_all: np.ndarray, n_pairs: np.ndarray, n_matches: np.ndarray, *, filters: bool
) -> dict[str, object]:
    """Filter one drug's counts at each score, and summarize what is left."""
    from scipy.stats import hypergeom, spearmanr

    levels, n_all_here, n_matches, n_pairs = (values[n_pairs > 0] for values in (levels, n_all, n_matches, n_pairs))
    total, matches, shares = n_pairs.sum(), n_matches.sum(), n_matches / n_pairs
    low, high = levels < -EXTREME_SCORE, levels > EXTREME_SCORE
    kept, dropped_by = np.ones(len(levels), dtype=bool), None
    if filters:
        # Thousands of scores share a few hundred pairs of counts, and each tail is costly.
        _, first, same = np.unique(n_all_here * (total + 1) + n_pairs, return_index=True, return_inverse=True)
        tails = hypergeom.sf(n_pairs[first] - 1, n_all.sum(), total, n_all_here[first])[same]
        passes = {
            "match_ratio": matches >= MIN_MATCH_RATIO * (total - matches),
            "score_range": low.any() and high.any(),
            "overlap": tails < MAX_OVERLAP_P,
            "match_difference": np.abs(2 * n_matches - n_pairs) >= MIN_DIFFERENCE * n_pairs - 1e-9,
        }
        for name, passed in passes.items():
            kept &= passed
            if not kept.any():
                dropped_by = name
                break

    def concordance(where: np.ndarray) -> float:
        return n_matches[where].sum() / n_pairs[where].sum() if where.any() else np.nan

    varies = kept.sum() > 2 and np.ptp(shares[kept]) > 0
    return {
        "n_pairs": total,
        "concordance": matches / total,
        "n_scores": kept.sum(),
        "concordance_low": concordance(kept & low),
        "concordance_high": concordance(kept & high),
        "correlation": spearmanr(levels[kept], shares[kept]).statistic if varies else np.nan,
        "dropped_by": dropped_by,
    }
