"""Contrastive PCA (Abid et al. 2018) of within-cluster covariances, as an operator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oncoalign._core.arrays.blocks import PRODUCT_BYTES, Rows
from oncoalign._core.linalg.pca import fix_signs, orthonormal

#: Up to this width, a product with the big matrix costs little more than reading it.
BLOCK_WIDTH = 16
MOST_PASSES = 100
#: The residual of an eigenvector, relative to the largest eigenvalue, at which the iteration stops.
TOLERANCE = {np.dtype(np.float32): 1e-3, np.dtype(np.float64): 1e-9}
#: The same, for eigenvalues that are only shown. Their error is about its square.
LOOSE_TOLERANCE = 2e-2


class Clustered(NamedTuple):
    """Samples, their clusters numbered from 0, and the clusters' means."""

    rows: Rows
    labels: np.ndarray
    means: np.ndarray


def _scatter_times(block: np.ndarray, labels: np.ndarray, vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    # Residual scores sum to zero within each cluster, so the second factor needs no centring.
    return (vectors.T @ block.T - centres[:, labels]) @ block


def _covariance_times(side: Clustered, vectors: np.ndarray) -> np.ndarray:
    dtype = side.rows.dtype
    centres = (side.means @ vectors).T.astype(dtype)
    scatter = side.rows.sum(
        _scatter_times, vectors.astype(dtype), centres, per_row=[side.labels], block_bytes=PRODUCT_BYTES
    )
    return scatter.T.astype(np.float64) / max(len(side.rows) - 1, 1)


def contrastive_pca(
    foreground: Clustered, background: Clustered, n_comps: int, *, n_values: int = 10, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    r"""Find the directions in which the foreground varies more within its clusters than the background does.

    They are the eigenvectors of :math:`C_\mathrm{fg} - C_\mathrm{bg}` with the highest signed eigenvalues. Neither
    covariance is formed.

    Returns
    -------
    At least `n_values` eigenvalues, highest first, and the first `n_comps` eigenvectors as columns.
    """
    n_genes = foreground.rows.shape[1]
    tolerances = np.full(min(max(n_comps, n_values), n_genes), LOOSE_TOLERANCE)
    tolerances[:n_comps] = TOLERANCE[foreground.rows.dtype]
    start = np.random.default_rng(seed).standard_normal((n_genes, max(BLOCK_WIDTH, len(tolerances) + 4)))
    values, vectors = _block_lanczos(
        lambda block: _covariance_times(foreground, block) - _covariance_times(background, block), start, tolerances
    )
    vectors = vectors[:, :n_comps]
    return values, vectors * fix_signs(vectors)


def _block_lanczos(
    apply: Callable[[np.ndarray], np.ndarray], start: np.ndarray, tolerances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the highest eigenpairs of a symmetric operator, one for each tolerance.

    SciPy's solvers apply the operator to one vector at a time, or restart; each application here is a pass over the
    data, so this one keeps the whole Krylov basis.
    """
    block = orthonormal(start)
    basis = np.empty((len(start), 0))
    projected = np.empty((0, 0))
    for _ in range(MOST_PASSES):
        image = apply(block)
        basis = np.hstack([basis, block])
        overlap = basis.T @ image
        projected = np.pad(projected, (0, block.shape[1]))
        projected[:, -block.shape[1] :] = overlap
        values, rotation = np.linalg.eigh(projected, UPLO="U")
        scale = np.abs(values).max()
        values, rotation = values[::-1][: len(tolerances)], rotation[:, ::-1][:, : len(tolerances)]
        rest = image - basis @ overlap
        residuals = np.linalg.norm(rest @ rotation[-block.shape[1] :], axis=0)
        if (residuals <= tolerances * max(values[0], 1e-3 * scale)).all():
            break
        block = orthonormal(rest, floor=1e-12 * scale)
        block = orthonormal(block - basis @ (basis.T @ block), floor=0.5)
        if not block.size:
            break
    return values, basis @ rotation
