"""The default alignment's first step: what varies within each study, and which of it speaks for normal cells."""

from typing import NamedTuple

import numpy as np

from oncoalign._core.alignment.breadth import count_groups, evenly, say
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.neighbors import as_sparse, nearest
from oncoalign._core.linalg.pca import fix_signs, pca, weighted_sums
from oncoalign._core.stats.anova import summarize

#: The model is fitted on the most variable genes, and on at most so many samples of a study.
N_GENES, MOST_SAMPLES = 2000, 3000
N_COMPONENTS = 70
#: A study of this many samples counts half as much as a very large one.
HALF_WEIGHT = 10
#: A sample's difference from this many neighbours is variation within a kind of cancer, not between kinds.
N_NEIGHBORS = 20


class Study(NamedTuple):
    """One study's samples, thinned and in an order that does not depend on the input's."""

    is_tumor: bool
    #: How far its own statistics are trusted, from 0 to 1.
    weight: float
    #: The samples' row numbers, and their differences from the study's mean in the chosen genes.
    rows: np.ndarray
    centred: np.ndarray
    #: The user's own clusters of those samples, if any.
    clusters: np.ndarray | None

    def local_residuals(self, scores: np.ndarray) -> np.ndarray:
        """Return each sample's difference from its cluster, or else from its neighbours."""
        if self.clusters is not None:
            members = as_sparse(np.unique(self.clusters, return_inverse=True)[1][:, None], len(scores))
            return scores - members @ (members.T @ scores / np.maximum(members.sum(axis=0), 1)[:, None])
        around = nearest(scores, scores, N_NEIGHBORS + 1)[0]  # the sample itself is among them
        n = around.shape[1]
        return (scores - as_sparse(around, len(scores)) @ scores / n) * np.float32(np.sqrt(n / max(n - 1, 1)))


def covariance(centred: np.ndarray) -> np.ndarray:
    """Return the mean outer product of the rows."""
    return (centred.T @ centred).astype(np.float64) / len(centred)


class Survey:
    """All studies, on the genes that vary most within them.

    Parameters
    ----------
    scaled
        All samples on the rank scale.
    study
        Each sample's study, numbered from 0.
    is_tumor
        For each study, whether it holds tumors.
    order
        The row numbers, sorted by something that identifies a sample, such as its name.
    clusters
        Each sample's cluster, to stand in for its neighbours.
    """

    def __init__(
        self, scaled: Rows, study: np.ndarray, is_tumor: np.ndarray, order: np.ndarray, clusters: np.ndarray | None
    ) -> None:
        self.scaled, self.study, self.is_tumor = scaled, study, is_tumor
        summaries = [
            summarize(rows := scaled.subset(study == s), np.zeros(len(rows), int)) for s in range(len(is_tumor))
        ]
        sizes = np.bincount(study)
        self.weights = sizes / (sizes + HALF_WEIGHT)
        self.shares = self.weights / self.weights.sum()
        #: Studies by all genes.
        self.all_means = np.array([summary.mean for summary in summaries], dtype=np.float32)
        variances = np.array([summary.within for summary in summaries]) / sizes[:, None]
        self.genes = np.argsort(-self.shares @ variances, kind="stable")[:N_GENES]
        self.means, self.variances = self.all_means[:, self.genes], variances[:, self.genes]
        if not self.variances[is_tumor].any():
            raise ValueError("Within each study all tumors have the same expression, so there is nothing to align.")

        self.studies = []
        for number, mean in enumerate(self.means):
            rows = order[study[order] == number]
            rows = rows[evenly(len(rows), MOST_SAMPLES)]
            values = scaled.subset(np.sort(rows), self.genes).dense()[np.argsort(np.argsort(rows))]
            own = None if clusters is None else clusters[rows]
            self.studies.append(Study(bool(is_tumor[number]), self.weights[number], rows, values - mean, own))

        self.components = self.principal_axes(np.ones(len(self.genes), dtype=np.float32), N_COMPONENTS)
        self.scores = [own.centred @ self.components for own in self.studies]
        self.n_groups = np.array([count_groups(scores) for scores in self.scores])
        #: How far a pattern that runs through a study is a nuisance. With up to two groups, it may be a subtype.
        self.wide = np.maximum(1 - 2 / self.n_groups, 0)

    def principal_axes(self, gene_weights: np.ndarray, n_comps: int) -> np.ndarray:
        """Return the main directions of variation within studies. No study's offset can reach them."""
        stacked = np.empty((sum(len(own.rows) for own in self.studies), len(self.genes)), dtype=np.float32)
        start = 0
        for own, share in zip(self.studies, self.shares, strict=True):
            scale = gene_weights * np.float32(np.sqrt(share / len(own.rows)))
            np.multiply(own.centred, scale, out=stacked[start : (start := start + len(own.rows))])
        found = pca(Rows(stacked), n_comps)
        return found.components[:, found.variance > 1e-9 * found.variance[0]]

    def side_mean(self, values: list[np.ndarray] | np.ndarray, *, tumors: bool, by_breadth: float = 1) -> np.ndarray:
        """Average one value for each study over the studies of one side.

        What a narrow study shows may be peculiar to its lineage, so broad ones count more, as far as `by_breadth` says.
        """
        shares = self.shares * (self.is_tumor == tumors) * say(self.n_groups) ** by_breadth
        return np.tensordot(shares / shares.sum(), np.asarray(values), 1)

    def loadings(self, scores: list[np.ndarray]) -> np.ndarray:
        """Regress all genes, within studies, on scores of each study's samples. Returns scores by genes."""
        weights, gram = np.zeros((len(self.study), scores[0].shape[1])), 0.0
        for own, share, values in zip(self.studies, self.shares, scores, strict=True):
            values = values - values.mean(axis=0)
            weights[own.rows] = share * values / len(values)
            gram += share * covariance(values)
        used = np.sort(np.concatenate([own.rows for own in self.studies]))
        products = self.scaled.subset(used).sum(weighted_sums, per_row=[weights[used]])
        return np.linalg.pinv(gram, 1e-6, hermitian=True).astype(np.float32) @ products


class NormalCells(NamedTuple):
    """The directions in which tumors differ from their neighbours and models do not."""

    #: All eigenvalues, highest first.
    eigenvalues: np.ndarray
    #: Chosen genes by components: what gives a sample's scores.
    axes: np.ndarray
    #: Components by all genes: how each gene follows a score.
    slopes: np.ndarray


def find_normal_cells(survey: Survey, n_comps: int) -> NormalCells:
    """Run contrastive PCA on the local covariances of tumors and of models, within the survey's components."""
    residuals = [own.local_residuals(scores) for own, scores in zip(survey.studies, survey.scores, strict=True)]
    local = [
        covariance(r) * (1 if own.is_tumor else own.weight) for own, r in zip(survey.studies, residuals, strict=True)
    ]
    values, vectors = np.linalg.eigh(survey.side_mean(local, tumors=True) - survey.side_mean(local, tumors=False))
    vectors = vectors[:, ::-1][:, :n_comps].astype(np.float32)
    vectors *= fix_signs(survey.components @ vectors)
    scores = [r @ vectors * own.is_tumor for own, r in zip(survey.studies, residuals, strict=True)]
    return NormalCells(values[::-1], survey.components @ vectors, survey.loadings(scores))
