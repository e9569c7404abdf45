"""Spearman correlations in which every pair of samples has its own genes.

No pair sorts anything. Each profile is sorted once; a pair marks its genes in a bit set in that order, and a gene's
rank among them is the number of marks before it.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from oncoalign._core.arrays.threads import in_threads
from oncoalign._core.stats.ranks import sorted_positions
from oncoalign._utils.compiled import kernel

#: With two genes, a correlation is always 1 or -1.
FEWEST_GENES = 3
#: So many tumors' positions stay in the cache while the models' stream past.
TUMORS_PER_TASK = 16


class Masks(NamedTuple):
    """For each sample and gene, whether it is differential, in an enriched pathway, and measured."""

    differential: np.ndarray
    in_pathway: np.ndarray
    measured: np.ndarray

    def packed(self) -> np.ndarray:
        """Return samples by masks by 64-bit words."""
        n_samples, n_genes = self.measured.shape
        bits = np.zeros((n_samples, len(self), -(-n_genes // 64) * 8), dtype=np.uint8)
        for number, mask in enumerate(self):
            bits[:, number, : -(-n_genes // 8)] = np.packbits(mask, axis=1, bitorder="little")
        return bits.view(np.uint64)


def pair_mask(one: Masks, other: Masks) -> np.ndarray:
    """Return a pair's genes: differential in either, in a pathway of either, and measured in both."""
    return (one.differential | other.differential) & (one.in_pathway | other.in_pathway) & one.measured & other.measured


def pair_spearman(
    profiles: np.ndarray, profiles_of: np.ndarray, tumor_bits: np.ndarray, models: np.ndarray, model_bits: np.ndarray
) -> np.ndarray:
    """Correlate every tumor with every model over the genes of :func:`pair_mask`; NaN where that is undefined.

    Parameters
    ----------
    profiles, profiles_of
        Profiles by genes, and for each tumor the numbers of its profiles, padded with -1. A tumor with several gets the
        mean correlation of those that are not constant.
    models
        The models' :func:`sorted_positions`.
    tumor_bits, model_bits
        The packed :class:`Masks`.
    """
    scores = np.full((len(tumor_bits), len(models)), np.nan, dtype=np.float32)

    def run(first: int) -> None:
        part = slice(first, first + TUMORS_PER_TASK)
        used = np.setdiff1d(profiles_of[part], -1)
        numbers = np.where(profiles_of[part] < 0, -1, np.searchsorted(used, profiles_of[part]))
        ranks = np.empty((2, profiles.shape[1]), dtype=np.int64)
        genes = np.empty(profiles.shape[1], dtype=np.uint32)
        marks = np.empty((2, model_bits.shape[2] + 1), dtype=np.uint64)
        positions = sorted_positions(profiles[used])
        _score(positions, numbers, tumor_bits[part], models, model_bits, scores[part], genes, marks, ranks)

    list(in_threads(run, range(0, len(scores), TUMORS_PER_TASK)))
    return scores


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return numba.uint64(numba.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


# Unsigned indices spare numba its test for negative ones.
ONE, SHIFT, LOW_BITS = np.uint64(1), np.uint64(6), np.uint64(63)


@kernel(nogil=True)
def _centred_ranks(positions: np.ndarray, genes: np.ndarray, n: int, marks: np.ndarray, ranks: np.ndarray) -> Any:
    """Write twice the centred mid-ranks of the first `n` genes, and return their sum of squares."""
    for word in range(marks.shape[1]):
        marks[0, word] = 0
    for i in range(n):
        own = np.uint64(positions[genes[i], 0])
        marks[0, own >> SHIFT] |= ONE << (own & LOW_BITS)
    before = np.uint64(0)
    for word in range(marks.shape[1]):
        marks[1, word] = before
        before += _count_bits(marks[0, word])
    squares = np.int64(0)
    for i in range(n):
        rank = np.int64(-n)
        for end in (1, 2):
            edge = np.uint64(positions[genes[i], end])
            earlier = marks[0, edge >> SHIFT] & ((ONE << (edge & LOW_BITS)) - ONE)
            rank += np.int64(marks[1, edge >> SHIFT] + _count_bits(earlier))
        ranks[i] = rank
        squares += rank * rank
    return squares


@kernel(nogil=True)
def _score(
    profiles: np.ndarray,
    profiles_of: np.ndarray,
    tumor_bits: np.ndarray,
    models: np.ndarray,
    model_bits: np.ndarray,
    scores: np.ndarray,
    genes: np.ndarray,
    marks: np.ndarray,
    ranks: np.ndarray,
) -> None:
    of_model, of_tumor = ranks[0], ranks[1]
    for m in range(len(models)):
        for t in range(len(tumor_bits)):
            n = 0
            for w in range(model_bits.shape[2]):
                word = (tumor_bits[t, 0, w] | model_bits[m, 0, w]) & (tumor_bits[t, 1, w] | model_bits[m, 1, w])
                word &= tumor_bits[t, 2, w] & model_bits[m, 2, w]
                while word:
                    genes[n] = 64 * w + np.int64(_count_bits(~word & (word - ONE)))
                    word &= word - ONE
                    n += 1
            if n < FEWEST_GENES:
                continue
            model_squares = float(_centred_ranks(models[m], genes, n, marks, of_model))
            total, count = 0.0, 0
            for slot in range(profiles_of.shape[1]):
                if profiles_of[t, slot] >= 0:
                    squares = model_squares * _centred_ranks(profiles[profiles_of[t, slot]], genes, n, marks, of_tumor)
                    product = 0
                    for i in range(n):
                        product += of_model[i] * of_tumor[i]
                    if squares > 0:
                        total += product / np.sqrt(squares)
                        count += 1
            if count:
                scores[t, m] = total / count
