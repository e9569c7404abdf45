"""Find the columns of a matrix that are no samples: annotation, summaries of the samples, and results of tests."""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from oncoalign._vocabulary.headers import plain

_UNIT = r"(?:expr(?:ession)?|tpm|fpkm|cpm|counts?|reads|values?|all)?"
#: Whole names, since `SD_1` may be a patient with stable disease.
_WHOLE = re.compile(
    rf"(?:row|gene|overall)?(?:sd|std|stddev|var|sum|total|min(?:imum)?|max(?:imum)?|cv|iqr|mad|range|rank){_UNIT}"
    r"|row(?:means|sums|medians|sds|vars)|aveexpr|logcpm|lfcse|(?:t|z|wald|test)(?:stat(?:istic)?|score|value)|stat(?:istic)?"
    r"|standard(?:deviation|error)|dispersion"
)
#: Words within a name, as in `mean_tumor` or `A vs B: FDR`.
_WORD = re.compile(
    r"(?<![a-z])(?:[pq].?val(?:ue)?s?|p.?adj(?:ust(?:ed)?)?|adj.?p|fdr|(?:log.?(?:2|10)?.?)?fold.?change|log.?2?.?fc|lfc"
    r"|(?:base.?)?mean|avg|average|median|stdev|variance)(?![a-z])"
)
#: Names that mean a statistic only in the midst of others.
_SHORT = ("t", "z", "f", "p", "q", "lr", "se", "fc", "score")

FEWEST_ROWS = 4
#: With fewer rows than this, values could look odd by chance, so only the plainest evidence counts.
ENOUGH_ROWS = 20
#: More odd columns than this are a second group of samples.
MOST_ODD = 12


def by_name(names: pd.Index) -> np.ndarray:
    """Flag the names of statistics. If all are such, as in a table of group means, those are the samples."""
    keys = [plain(name) for name in names]
    spaced = (re.sub(r"(?<=[a-z])(?=Mean|Median|Avg)", " ", str(name)).lower() for name in names)
    flags = np.array(
        [bool(_WHOLE.fullmatch(key) or _WORD.search(text)) for key, text in zip(keys, spaced, strict=True)], dtype=bool
    )
    for i in range(1, len(keys)):
        if flags[i - 1] and (
            keys[i] in _SHORT and flags[i + 1 : i + 2].all() or keys[i - 1 : i + 1] == ["adjpval", "b"]
        ):
            flags[i] = True
    is_mean = np.array([re.search("mean|avg|average|median", key) is not None for key in keys], dtype=bool)
    return ~is_mean if flags.all() and is_mean.any() else flags


def by_values(values: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Flag those of the `judged` columns that summarize others, or hold another kind of number than the samples."""
    flags = np.zeros(values.shape[1], dtype=bool)
    columns = np.flatnonzero(judged)
    if len(values) < FEWEST_ROWS or len(columns) < 3:
        return flags
    rows = np.unique(np.linspace(0, len(values) - 1, np.clip(500_000 // len(columns), 50, 500)).astype(int))
    sample = values[np.ix_(rows, columns)].astype(np.float64)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # of empty columns
        odd = _summaries(sample)
        if len(unlike := np.flatnonzero(~odd)[_unlike(sample[:, ~odd])]) <= MOST_ODD:
            odd[unlike] = True
            if len(unlike):  # they may have stood between the samples and their summaries
                odd[~odd] = _summaries(sample[:, ~odd])
    flags[columns] = odd & (not odd.all())
    return flags


def _runs(n_rows: int, n: int) -> Iterator[tuple[int, int]]:
    """Yield the runs of columns that a summary may be of. Each is a chance of a false find, so few rows get few."""
    starts = range(1 if n_rows < ENOUGH_ROWS else n if n <= 16 else 3)
    yield from ((a, b) for a in starts for b in range(a + 2, n + 1) if b - a < n and (n <= 16 or b >= n - 8))


def _summaries(sample: np.ndarray) -> np.ndarray:
    """Flag columns that are a statistic of a run of others: far closer to it than to any one of those."""
    sample = sample[:: max(1, min(sample.size // 5000, len(sample) // 25))]
    n = sample.shape[1]
    flags = np.zeros(n, dtype=bool)
    for start, stop in sorted(_runs(*sample.shape), key=lambda run: run[1]):
        if flags[start:stop].any():
            continue
        run = sample[:, start:stop]
        mean, sd, low, high = np.nanmean(run, 1), np.nanstd(run, 1, ddof=1), np.nanmin(run, 1), np.nanmax(run, 1)
        median = np.median(run, 1)
        statistics = np.stack(
            [
                mean,
                median,
                np.nansum(run, 1),
                sd,
                np.nanstd(run, 1),
                sd**2,
                sd / mean,
                sd / np.sqrt(stop - start),
                low,
                high,
                high - low,
            ]
        )
        for j in (*range(start), *range(stop, n)):
            column = sample[:, j]
            if len(np.unique(column[np.isfinite(column)])) < FEWEST_ROWS:
                continue
            errors = np.abs(statistics - column)
            is_known = np.isfinite(errors)
            error = np.where(
                is_known.sum(1) >= FEWEST_ROWS, np.where(is_known, errors, 0).sum(1) / is_known.sum(1), np.inf
            ).min()
            if error < 0.02 * np.nanstd(column):
                flags[j] |= error < 0.02 * np.nanmean(np.abs(run - column[:, None]), 0).min() and _is_varied(
                    run, column
                )
    return flags


def _is_varied(run: np.ndarray, column: np.ndarray) -> bool:
    """Say whether the run's columns are more than multiples of one, and the column more than a few outliers."""
    spread = np.linalg.svd(np.nan_to_num(run, posinf=0, neginf=0), compute_uv=False)
    return bool(spread[1] > 1e-4 * spread[0] and np.nanmax(np.abs(column)) < 1e12)


def _unlike(sample: np.ndarray) -> np.ndarray:
    """Flag columns whose numbers differ in kind from those of the samples."""
    sizes = np.where((sample != 0) & np.isfinite(sample), np.abs(sample), np.nan)
    count = np.isfinite(sizes).sum(0)
    ordered = np.sort(sizes, axis=0)
    typical, high = (np.take_along_axis(ordered, at[None], 0)[0] for at in (count // 2 - (count == 0), count - 1))
    whole, negative = (sizes % 1 == 0).sum(0) / count, (sample < 0).sum(0) / count
    is_varied = (np.diff(ordered, axis=0) > 0).sum(0) >= FEWEST_ROWS - 1
    is_plain = is_varied & (negative == 0) & (high < 3e8)

    is_position = is_plain & (whole == 1) & (typical > 1e6) & (ordered[0] > 1e3)
    is_position &= (is_plain & (typical < 1e5)).sum() >= 2
    # The samples are the commonest sort of column. Abundances outrank the rest, of which tests give several.
    is_abundance = is_plain & ~is_position & (typical > 1)
    sorts = [is_abundance & (whole == 1), is_abundance & (whole < 1), is_varied & ~is_position & ~is_abundance]
    votes = [(weight * sort.sum(), -sort.argmax()) for weight, sort in zip((3, 3, 1), sorts, strict=True)]
    peers = sorts[max(range(3), key=lambda i: votes[i] if sorts[i].sum() >= 2 else (0, 0))]
    if peers.sum() < 2:
        return is_position
    usual_whole, usual_negative, usual, usual_high = (np.median(x[peers]) for x in (whole, negative, typical, high))

    odd = is_position | (is_varied & (usual_whole == 1) & (20 < usual < 1e6) & (whole < 0.5) & (high < min(usual, 50)))
    if len(sample) < ENOUGH_ROWS:
        is_small = (high <= 1) | ((negative >= 0.15) & (typical < usual / 3))
        odd |= is_varied & is_small & (whole < 0.5) & (2 < usual < 1e6 and usual_negative == 0)
        return odd | (is_position.any() & (whole == 1) & (high <= 25) & (usual > 50 or usual_whole < 0.5))
    differs = (
        ((usual_negative == 0) & (negative > 0.15))  # fold changes, strands
        | ((usual > 1) & (high <= 1) & (whole < 0.5))  # p-values, GC content
        | ((usual_whole == 1) & (whole < 0.5))
        | ((usual_whole < 0.3) & (whole == 1) & (high > 2))  # lengths, ids, ranks
        | (typical > 3 * usual_high)
        | (is_position.any() & (whole == 1) & (high <= 25) & (usual_high > 100))  # chromosomes
        | _has_own_floor(sample, peers)
    )
    return odd | (differs & (count >= ENOUGH_ROWS / 2))


def _has_own_floor(sample: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """Flag columns that, as lengths among counts, stay high where the samples fall to zero, and do not follow them."""
    profile, floors = np.nanmedian(sample[:, peers], axis=1), np.nanmin(sample, axis=0)
    flags = (floors > max(20, np.nanquantile(sample[:, peers], 0.25))) & (np.median(floors[peers]) <= 1)
    for j in np.flatnonzero(flags):
        flags[j] = pd.Series(sample[:, j]).rank().corr(pd.Series(profile).rank()) < 0.5
    return flags
