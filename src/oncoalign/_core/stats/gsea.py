"""Preranked gene set enrichment, with each permutation shared by all set sizes as in fgsea (Sergushichev 2016)."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numba
import numpy as np

from oncoalign._core.arrays.blocks import add, row_slices
from oncoalign._core.arrays.threads import in_threads
from oncoalign._utils.compiled import kernel
from oncoalign._utils.log import progress


class Enrichment(NamedTuple):
    """One entry for each set. A leading edge holds places in the ranking, the most extreme first."""

    score: np.ndarray
    normalized: np.ndarray
    p_value: np.ndarray
    leading_edges: Sequence[np.ndarray]


def enrichment(weights: np.ndarray, sets: Sequence[np.ndarray], n_permutations: int, seed: int) -> Enrichment:
    """Score sets of ascending places in a ranking, whose genes have these weights, against random sets."""
    scores, edges = zip(*(_observed(weights, places) for places in sets), strict=True)
    score = np.array(scores)
    sizes, size_of = np.unique([len(places) for places in sets], return_inverse=True)
    # Each set is judged by the random scores of its own sign: the positive ones come first, then the negated.
    null_of = size_of + len(sizes) * (score < 0)
    parts = row_slices(n_permutations, 8 * max(len(sets), sizes[-1]))

    def permute(number: int) -> tuple[np.ndarray, ...]:
        rng, part = np.random.default_rng([seed, number]), parts[number]
        draws = _draw(rng, len(weights), part.stop - part.start, sizes[-1])
        null = _null_scores(weights, draws, np.argsort(draws, axis=1), sizes)
        null = np.concatenate([null, -null])
        n_extreme = np.count_nonzero(null[null_of] >= np.abs(score)[:, None] - 1e-12, axis=1)
        return np.count_nonzero(null >= 0, axis=1), np.maximum(null, 0).sum(axis=1), n_extreme

    counts = progress(in_threads(permute, range(len(parts))), "Permuting genes", len(parts))
    n_same_sign, sums, n_extreme = reduce(add, counts)
    normalized = score * n_same_sign[null_of] / np.where(sums > 0, sums, np.nan)[null_of]
    return Enrichment(score, normalized, (n_extreme + 1) / (n_same_sign[null_of] + 1), edges)


def _observed(weights: np.ndarray, places: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the running sum's largest departure from zero, and the genes that lead up to it."""
    steps = weights[places] if weights[places].any() else np.ones(len(places))
    steps = steps / steps.sum()
    after = np.cumsum(steps) - (places - np.arange(len(places))) / (len(weights) - len(places))
    before = after - steps
    # fgsea finds both edges from the height before each gene's step, so a positive one can reach past the peak.
    if after.max() >= -before.min():
        return after.max(), places[: before.argmax() + 1]
    return before.min(), places[before.argmin() :][::-1]


def _draw(rng: np.random.Generator, n_genes: int, n_draws: int, size: int) -> np.ndarray:
    """Draw genes without replacement. One shuffle of all genes is cut into as many draws as it holds."""
    per_shuffle = n_genes // size
    shuffles = rng.permuted(np.tile(np.arange(n_genes), (-(-n_draws // per_shuffle), 1)), axis=1)
    return np.ascontiguousarray(shuffles[:, : per_shuffle * size].reshape(-1, size)[:n_draws])


@kernel(nogil=True, error_model="numpy")
def _null_scores(weights: np.ndarray, draws: np.ndarray, orders: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Score the first `size` genes of each draw, for every size; `orders`, which sorts each draw, is used up.

    Going from the largest size down, each walk along the ranking also drops the genes that have left the set. So a
    draw is sorted once, and costs the sum of the distinct sizes however many sets there are.
    """
    n_draws, largest = draws.shape
    scores = np.empty((len(sizes), n_draws))
    drawn, totals = np.empty(largest), np.empty(largest)
    for i in range(n_draws):
        places, order = draws[i], orders[i]
        total = 0.0
        for j in range(largest):
            drawn[j] = weights[places[j]]
            total += drawn[j]
            totals[j] = total
        length = largest
        for s in range(len(sizes) - 1, -1, -1):
            size = sizes[s]
            total = totals[size - 1]
            scale, even = (1 / total, 0.0) if total > 0 else (0.0, 1 / size)
            miss = 1 / (len(weights) - size)
            hits, top, bottom, kept = 0.0, 0.0, 0.0, 0
            for j in range(length):
                gene = order[numba.uint64(j)]
                if gene < size:
                    misses = (places[numba.uint64(gene)] - kept) * miss
                    bottom = min(bottom, hits - misses)
                    hits += drawn[numba.uint64(gene)] * scale + even
                    top = max(top, hits - misses)
                    order[numba.uint64(kept)] = gene  # unsigned, to spare numba's test for negative indices
                    kept += 1
            length = size
            scores[s, i] = top if top >= -bottom else bottom
    return scores
