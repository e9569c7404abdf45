"""Regress a screen on the models' expression: a Gaussian process over all genes, plus a few genes of large effect."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from oncoalign._core.arrays.blocks import PRODUCT_BYTES, Rows, row_slices
from oncoalign._core.linalg.pca import pca

#: With fewer screened models than this, a regression learns less than the mean of similar models does.
FEWEST_REGRESSED = 50
#: Added to each gene's variance before it is standardised, as a share of the mean one.
VARIANCE_FLOOR = 0.1
#: The ratios of noise to what expression as a whole explains, among which each feature's is chosen.
NOISE = np.array([0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100], dtype=np.float32)
#: How many single genes may act on a feature, and the prior variance of such an effect, as a share of the noise.
N_SINGLE, SINGLE_VARIANCE = 2, 0.03
#: Beyond this many standard deviations a gene is overexpressed, and its excess, times TAIL, may act too.
OUTLYING, TAIL = 1.5, 2.0
#: The most factors that the features share, such as a model's sensitivity to all drugs. Each needs ten features.
N_FACTORS = 10
#: The rounds of the iterations that gaps make necessary.
GAP_ROUNDS = 5


class Profiles(NamedTuple):
    """Samples by genes, twice: aligned, and with the differences within each study as large as they were measured."""

    aligned: np.ndarray
    measured: np.ndarray


def _standard(values: np.ndarray, models: np.ndarray) -> np.ndarray:
    variances = models.var(axis=0)
    return (values - models.mean(axis=0)) / np.sqrt(variances + VARIANCE_FLOOR * variances.mean() + 1e-12)


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    lengths = [np.sqrt(np.vecdot(side, side)) + 1e-12 for side in (left, right)]
    return np.expm1(left @ right.T / np.outer(*lengths)) / np.float32(np.e - 1)


def _with_tails(genes: np.ndarray) -> np.ndarray:
    return np.hstack([genes, TAIL * np.maximum(genes - OUTLYING, 0)])


class _Process:
    """The models' kernel, by its eigenvectors."""

    def __init__(self, kernel: np.ndarray) -> None:
        self.kernel = kernel
        strengths, self.axes = np.linalg.eigh(kernel)
        self.strengths = np.maximum(strengths, 0)[:, None]

    def noise(self, centred: np.ndarray, share: np.ndarray) -> np.ndarray:
        """Return each feature's noise ratio, averaged in logs by its likelihood. Gaps hold 0, and weaken the kernel."""
        squares, fits = (self.axes.T @ centred) ** 2, []
        for noise in NOISE:
            variances = share * self.strengths + (1 - share) + noise
            scale = (squares / variances).mean(axis=0) + 1e-30
            fits.append(-(np.log(variances).sum(axis=0) + len(squares) * np.log(scale)) / 2)
        weights = np.exp(fits - np.max(fits, axis=0))
        return np.exp(np.log(NOISE) @ weights / weights.sum(axis=0))

    def solve(self, values: np.ndarray, observed: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Solve (K + noise) x = values on each feature's measured models, by preconditioned conjugate gradients."""
        solution, residual = np.zeros_like(values), values * observed
        direction, last = solution, np.ones_like(noise)
        for _ in range(1 if observed.all() else GAP_ROUNDS):
            guess = self.axes @ (self.axes.T @ residual / (self.strengths + noise)) * observed
            size = (residual * guess).sum(axis=0) + 1e-30
            direction, last = guess + size / last * direction, size
            image = (self.kernel @ direction + noise * direction) * observed
            step = size / ((direction * image).sum(axis=0) + 1e-30)
            solution, residual = solution + step * direction, residual - step * image
        return solution


def _single_effect(scores: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Return the posterior mean effects if one gene acts, or as likely none. The arguments are genes by features."""
    variances = 1 / (precisions + 1 / SINGLE_VARIANCE)
    effects = scores * variances
    evidence = (np.log(variances / SINGLE_VARIANCE) + scores * effects) / 2
    best = np.maximum(evidence.max(axis=0), 0)
    odds = np.exp(np.maximum(evidence - best, -40))
    return effects * odds / (odds.sum(axis=0) + len(odds) * np.exp(-best))


class _Regression:
    """What all features' fits share."""

    def __init__(self, tumors: Profiles, models: Profiles) -> None:
        aligned, single = _standard(models.aligned, models.aligned), _with_tails(_standard(*[models.measured] * 2))
        self.process, self.models = _Process(_kernel(aligned, aligned)), single - single.mean(axis=0)
        self.across = np.empty((len(tumors.aligned), len(aligned)), dtype=np.float32)
        self.tumors = np.empty((len(tumors.aligned), single.shape[1]), dtype=np.float32)
        for part in row_slices(len(self.across), aligned[0].nbytes, PRODUCT_BYTES):
            self.across[part] = _kernel(_standard(tumors.aligned[part], models.aligned), aligned)
            self.tumors[part] = _with_tails(_standard(tumors.measured[part], models.measured))
        # A gene's effect is not carried beyond the range in which it was seen.
        self.tumors.clip(single.min(axis=0), single.max(axis=0), out=self.tumors)
        self.tumors -= single.mean(axis=0)
        self.gene_squares = (self.models.T @ self.process.axes) ** 2
        self.tumor_squares = (self.across @ self.process.axes) ** 2

    def predict(self, values: np.ndarray) -> np.ndarray:
        """Return the tumors' predictions of each column, and their variances, for values of about unit variance."""
        parts = row_slices(values.shape[1], 4 * self.models.shape[1])
        return np.concatenate([self._predict(values[:, part]) for part in parts], axis=2)

    def _predict(self, values: np.ndarray) -> np.ndarray:
        observed = np.isfinite(values)
        counts = np.maximum(observed.sum(axis=0), 1).astype(np.float32)
        centred, share = np.where(observed, values, 0).astype(np.float32), counts / len(values)
        noise = self.process.noise(centred, share)
        # Measuring a share of the models is about as telling as measuring all with more noise.
        inverse = 1 / (self.process.strengths + (noise + (1 - share) / 2) / share)
        weights = self.process.solve(centred, observed, noise)
        scale = (weights * centred).sum(axis=0) / np.maximum(counts - 1, 1) + 1e-12

        precisions, root = self.gene_squares @ inverse * noise, np.sqrt(noise / scale)
        effects = np.zeros_like(precisions)
        for _ in range(N_SINGLE):
            found = _single_effect(self.models.T @ (weights * root), precisions) * (noise / root)
            explained = self.models @ found
            change = self.process.solve(explained, observed, noise)
            # With gaps the precisions are approximate, so the step stops where the fit is best.
            step = ((weights * explained).sum(axis=0) / ((change * explained).sum(axis=0) + 1e-30)).clip(0, 1)
            effects += step * found
            weights -= step * change
        variance = scale * (noise + np.maximum(1 - self.tumor_squares @ inverse, 0)) * (1 + 1 / counts)
        return np.array([self.across @ weights + self.tumors @ effects, variance])


def _shared_factors(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return models by factors, and factors by features, filling the gaps from the factors in turn."""
    observed = np.isfinite(standard)
    enough = observed.sum(axis=0) >= min(len(standard) / 2, 8 * N_FACTORS)
    n_factors = min(N_FACTORS, int(enough.sum()) // 10, len(standard) // 10)
    scores, loadings = np.zeros((len(standard), 0), np.float32), np.zeros((0, standard.shape[1]), np.float32)
    for _ in range(0 if n_factors == 0 else 1 if observed.all() else 3 * GAP_ROUNDS):
        fit = pca(Rows(np.where(observed, standard, scores @ loadings) * enough), n_factors + 1)
        if len(fit.variance) < 2:
            break
        spread = np.sqrt(fit.variance[:-1]) + 1e-6
        beyond_noise = 1 - np.minimum(fit.variance[-1] / spread**2, 1)  # the next component stands for the noise
        scores = (fit.scores[:, :-1] / spread).astype(np.float32)
        loadings = (fit.components[:, :-1] * spread * beyond_noise).T.astype(np.float32)
    return scores, loadings


def regress(tumors: Profiles, models: Profiles, values: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the tumors' predictions of `values` (models by features, with gaps), and their intervals' half widths.

    The factors that the features share are predicted first, and then what is left of each feature.
    """
    counts = np.maximum(np.isfinite(values).sum(axis=0), 1)
    mean = np.nansum(values, axis=0, dtype=float) / counts
    unit = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / counts)
    standard = ((values - mean) / np.where(unit > 0, unit, 1)).astype(np.float32)
    scores, loadings = _shared_factors(standard)
    both = _Regression(tumors, models).predict(np.hstack([scores, standard - scores @ loadings]))
    shared, own = np.split(both, [len(loadings)], axis=2)
    prediction = mean + unit * (own[0] + shared[0] @ loadings)
    margin = unit * stdtrit(counts - 1, (1 + level) / 2) * np.sqrt(own[1] + shared[1] @ loadings**2)
    return prediction, margin
