"""The default flavor of the deconvolution, which knows which components are the cancer."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncoalign._core.deconvolution import cancer_fraction, dilution
from oncoalign._core.deconvolution.mixtures import Mixture
from oncoalign._core.deconvolution.reference_limits import inseparable, measured_range
from oncoalign._data import keys
from oncoalign._data.tumor_betas import FEWEST_TUMORS
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some

#: A 90% interval reaches this many standard errors to either side.
INTERVAL_WIDTH = 1.645


class Deconvolved(NamedTuple):
    """A fit of the named tumors, its cancer components first, with the `obs` columns and the fixed profiles."""

    fit: Mixture
    tumors: pd.Index
    components: list[str]
    n_cancer: int = 0
    obs: dict[str, pd.Series] | None = None
    normals: pd.DataFrame | None = None


def numbered(prefix: str, n: int) -> list[str]:
    """Name `n` components."""
    return [f"{prefix}_{number + 1}" for number in range(n)]


def _columns(fraction: np.ndarray, error: np.ndarray, tumors: pd.Index) -> dict[str, pd.Series]:
    found = pd.Series(fraction, index=tumors).clip(0, 1)
    return {
        keys.CANCER_FRACTION: found,
        keys.CANCER_FRACTION_LOW: (found - INTERVAL_WIDTH * error).clip(lower=0).fillna(0),
        keys.CANCER_FRACTION_HIGH: (found + INTERVAL_WIDTH * error).clip(upper=1).fillna(1),
    }


def without_reference(betas: pd.DataFrame, expression: pd.DataFrame, k: int | None, max_iter: int) -> Deconvolved:
    """Estimate the cancer fractions, then fit components to them."""
    values = np.ascontiguousarray(betas)
    fraction, error = dilution.estimate(values, expression.to_numpy(), betas.index.isin(expression.index))
    obs, told = _columns(fraction, error, betas.index), ~np.isnan(fraction)
    if not told.all():
        cause = (
            f"The cancer fraction of {(~told).sum()} of {len(told)} tumors cannot be told, and is left empty "
            f"({some(betas.index[~told], 3)}). Their methylation has no changes of their own beyond noise, as when "
            "samples hold no cancer, or all the same one."
        )
        logger.warning(InputError(cause, "Give the methylation of normal cells with {}.", "reference"))
    if told.sum() < max(FEWEST_TUMORS, (k or 0) + 1):
        fit = cancer_fraction.unnamed(values, k, max_iter)
        return Deconvolved(fit, betas.index, numbered("component", len(fit.profiles)), 0, obs)
    fit = cancer_fraction.with_known_fractions(values[told], fraction[told], k, max_iter)
    n_cancer = len(fit.profiles) - 1
    return Deconvolved(fit, betas.index[told], [*numbered("cancer", n_cancer), "normal_1"], n_cancer, obs)


def with_reference(
    betas: pd.DataFrame, means: pd.Series, normals: pd.DataFrame, k: int | None, max_iter: int
) -> Deconvolved:
    """Fit cancer components beside the `normals`. Those and the tumors' `means` hold all features, not only markers."""
    if taken := [name for name in normals.index if re.fullmatch(r"cancer_\d+", name)]:
        raise ValueError(f"The reference must hold normal cells only, but has {some(taken)}. Drop or rename those.")
    if suspect := [name for name in normals.index if re.search("cancer|tumou?r|malignant", name, re.IGNORECASE)]:
        logger.warning("The reference's %s count as normal cells. Drop those that are cancer cells.", some(suspect))
    low, width = measured_range(means[normals.columns].to_numpy(), normals.to_numpy())
    if (low, width) != (0, 1):
        logger.info("The reference's betas of 0 and 1 read as %.2f and %.2f in the tumors.", low, low + width)
    values = (np.ascontiguousarray(betas) - low) / width
    fit = cancer_fraction.with_known_normals(values, normals[betas.columns].to_numpy(), k, max_iter)
    n_cancer = len(fit.profiles) - len(normals)
    error = cancer_fraction.standard_errors(values, fit, n_cancer)
    obs = _columns(fit.proportions[:, :n_cancer].sum(axis=1), error, betas.index)
    if obs[keys.CANCER_FRACTION_LOW].median() > 0 and not dilution.have_own_changes(values):
        obs[keys.CANCER_FRACTION_LOW] *= 0
        logger.warning(
            "What counts as cancer here is the same in all tumors, so it may be a normal cell type that the reference "
            "lacks. The intervals of the cancer fraction reach down to 0."
        )

    members = inseparable(values, fit, n_cancer)
    names = [" + ".join(normals.index[group]) for group in members]
    if joined := [name for name in names if name not in normals.index]:
        logger.warning("These data cannot tell some cell types apart, which are reported together: %s.", some(joined))
    weights = members * (fit.proportions[:, n_cancer:].mean(axis=0) + 1e-9)
    normals = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True) @ normals.to_numpy(), names, normals.columns)
    normals = (low + width * normals).clip(0, 1)
    fit = Mixture(
        np.hstack([fit.proportions[:, :n_cancer], fit.proportions[:, n_cancer:] @ members.T]),
        np.vstack([low + width * fit.profiles[:n_cancer], normals[betas.columns]]),
        fit.rss * width**2,
    )
    return Deconvolved(fit, betas.index, [*numbered("cancer", n_cancer), *names], n_cancer, obs, normals)
