"""Read counts to TMM-normalized log counts per million."""

import numpy as np
from anndata import AnnData

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats import tmm
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger, some


@documented
def log_cpm(counts: Table, *, min_cpm: float = 1.0, min_samples: int = 10, prior_count: float = 2.0) -> AnnData:
    """Filter read counts, normalize them by TMM, and return log2 counts per million, as edgeR does.

    This prepares counts for :func:`oncoalign.get.differential`. For the alignment, use
    :func:`oncoalign.pp.convert_expression`.

    Parameters
    ----------
    counts
        Read counts of samples by genes, as an AnnData or DataFrame. It is not changed.
    min_cpm, min_samples
        Keep the genes with more than `min_cpm` counts per million in at least `min_samples` samples.
    prior_count
        Added to each count of a library of average size, before the logarithm.

    Returns
    -------
    A new AnnData of the kept genes, with the input's `obs` and `var`, and with `obs["library_size"]` (over the kept
    genes) and `obs["tmm_factor"]`.

    Examples
    --------
    >>> import oncoalign as oa, pandas as pd
    >>> counts = pd.DataFrame({"a": [10, 20], "b": [30, 60], "c": [50, 100], "d": [10, 820]}, index=["s1", "s2"])
    >>> oa.pp.log_cpm(counts, min_samples=2).obs["tmm_factor"].round(2).tolist()
    [2.24, 0.45]
    """
    check_count("min_samples", min_samples, 0)
    if not prior_count > 0:
        raise ValueError(f"`prior_count` must be positive, since zero has no logarithm; it is {prior_count!r}.")
    adata = as_anndata(counts, "The table of counts")
    rows = Rows(adata.X)
    n_expressed = rows.sum(_above, per_row=[_library_sizes(rows, adata) * min_cpm / 1e6])
    if not (kept := n_expressed >= min_samples).any():
        raise ValueError(
            f"No gene has more than {min_cpm} counts per million in {min_samples} of the {adata.n_obs} samples. "
            "Lower `min_samples` to the size of your smallest group."
        )
    logger.info("log_cpm: kept %d of %d genes.", kept.sum(), len(kept))
    rows = rows.subset(columns=kept)
    sizes = _library_sizes(rows, adata)
    factors = tmm.tmm_factors(rows, sizes)
    return AnnData(
        tmm.log_cpm(rows, sizes * factors, prior_count),
        obs=adata.obs.assign(library_size=sizes, tmm_factor=factors),
        var=adata.var[kept].copy(),
    )


def _library_sizes(rows: Rows, adata: AnnData) -> np.ndarray:
    sizes, lowest = rows.stack(_sum_and_minimum)
    if (bad := ~(np.isfinite(sizes) & (lowest >= 0))).any():
        raise ValueError(
            f"There are negative or missing counts in {some(adata.obs_names[bad])}. Give raw read counts, without gaps."
        )
    if (bad := sizes == 0).any():
        raise ValueError(f"There are no reads of expressed genes in {some(adata.obs_names[bad])}. Drop those samples.")
    return sizes


def _sum_and_minimum(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return block.sum(axis=1, dtype=float), block.min(axis=1)


def _above(block: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.count_nonzero(block > thresholds[:, None], axis=0)
