"""Each gene's variation between and within groups, and limma's moderated F statistic."""

from typing import NamedTuple

import numpy as np

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.neighbors import as_sparse
from oncoalign._core.stats.moderation import moderate
from oncoalign._core.stats.moments import power_sums


class Groups(NamedTuple):
    """The groups' sizes, their means (groups by genes), and each gene's sum of squares within them."""

    sizes: np.ndarray
    means: np.ndarray
    within: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """Each gene's mean over all samples."""
        return self.means[0] if len(self.sizes) == 1 else self.sizes @ self.means / self.sizes.sum()

    @property
    def between(self) -> np.ndarray:
        """Each gene's sum of squares between the groups."""
        return self.sizes @ (self.means - self.mean) ** 2

    @property
    def variance(self) -> np.ndarray:
        """Each gene's sample variance over all samples."""
        return (self.within + self.between) / max(self.sizes.sum() - 1, 1)


def _shifted_sums(block: np.ndarray, labels: np.ndarray, n_groups: int, origin: np.ndarray) -> np.ndarray:
    return power_sums(block - origin, as_sparse(labels[:, None], n_groups))


def summarize(rows: Rows, labels: np.ndarray | None = None) -> Groups:
    """Summarise groups numbered from 0, or all rows as one group, in one pass. A gene with a gap gets NaN."""
    labels = np.zeros(len(rows), dtype=int) if labels is None else labels
    sizes = np.bincount(labels)
    # Measured from one sample, the squares do not cancel in float32, and a constant gene gives exactly zero.
    origin = rows.subset(np.arange(1)).dense()[0]
    sums = rows.sum(_shifted_sums, len(sizes), origin, per_row=[labels])
    means = sums[:-1] / sizes[:, None]
    return Groups(sizes, means + origin, np.maximum(sums[-1] - sizes @ means**2, 0))


def moderated_f(groups: Groups, *, trend: bool = True) -> np.ndarray:
    r"""Return :math:`F = \mathrm{SS_{between}} / (K - 1) / \tilde s^2`, with the moderated variance of limma.

    The prior is fitted to the genes that vary; the others get 0. With a single group, or with one sample in each,
    there is no F, and the genes are scored by their sum of squares.
    """
    n, n_groups = groups.sizes.sum(), len(groups.sizes)
    between = groups.between
    varies = groups.within + between > 1e-12
    if n_groups in (1, n) or varies.sum() < 2:
        return np.where(varies, groups.within + between, 0)
    df = n - n_groups
    variance = moderate(groups.within[varies] / df, df, groups.mean[varies] if trend else None).variance
    f = np.zeros(len(between))
    f[varies] = between[varies] / (n_groups - 1) / np.maximum(variance, 1e-30)
    return f


def top_genes(scores: np.ndarray, n_top: int) -> np.ndarray:
    """Mark the `n_top` highest scores, leaving out zeros."""
    chosen = np.zeros(len(scores), dtype=bool)
    chosen[np.argsort(-scores, kind="stable")[:n_top]] = True
    return chosen & (scores > 0)
