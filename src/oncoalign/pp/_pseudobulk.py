"""Turn single cells into bulk-like profiles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from oncoalign._core.arrays.blocks import is_lazy, row_slices
from oncoalign._data.cohort import missing
from oncoalign._data.scales import MAX_LOG2_EXPRESSION
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.checks import check_count, check_fits, check_unique
from oncoalign._utils.compiled import provide_cache
from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import logger, progress, some

#: The size that a block of cells would have if it were dense; sparse blocks take a small part of it.
BLOCK_BYTES = 2**28


@documented
def pseudobulk(
    cells: AnnData, groupby: str | Sequence[str], *, layer: str | None = None, min_cells: int = 10
) -> AnnData:
    """Sum the counts of each sample or cluster of cells, and return them as log2(counts per million + 1).

    UMI counts do not grow with a gene's length, so this is the scale of log2(TPM + 1). The result can be given to
    :func:`oncoalign.pp.combine` or :func:`oncoalign.tl.project` like any table of samples.

    Parameters
    ----------
    cells
        Raw counts of cells by genes: dense, sparse, backed or lazy. They are read a block of cells at a time.
    groupby
        The `obs` column, or columns, whose values define a profile. Cells with a missing value are left out.
    layer
        The layer that holds the counts. By default `.X`.
    min_cells
        Groups with fewer cells are left out, and logged.

    Returns
    -------
    An AnnData with one row for each group, named by its values joined with `_`. Its `obs` holds `n_cells`, `n_counts`
    and each column of `cells.obs` that is constant within every group, such as a sample's lineage.

    Examples
    --------
    >>> import anndata, numpy as np, oncoalign as oa
    >>> cells = anndata.AnnData(np.array([[3, 0], [0, 1], [0, 5]]), obs={"sample": ["a", "a", "b"]})
    >>> oa.pp.pseudobulk(cells, "sample", min_cells=1).to_df().astype(float).round(1)
          0     1
    a  19.5  17.9
    b   0.0  19.9
    """
    if not isinstance(cells, AnnData):
        raise TypeError(f"`cells` must be an AnnData, not {type(cells).__name__}. Of a MuData, give `mdata['rna']`.")
    check_count("min_cells", min_cells)
    check_unique(cells.var_names, "gene names", "the cells")
    if layer is not None and layer not in cells.layers:
        raise missing(layer, "layers", [name for name in cells.layers if name])
    if (counts := cells.X if layer is None else cells.layers[layer]) is None:
        raise ValueError("The cells have no matrix in `.X`. Name the layer of counts with `layer=`.")
    annotation, var = (part if isinstance(part, pd.DataFrame) else part.to_memory() for part in (cells.obs, cells.var))
    group, obs = _groups(annotation, [groupby] if isinstance(groupby, str) else list(groupby), min_cells)

    sums = _sum_counts(counts, group, len(obs))
    obs["n_counts"] = totals = sums.sum(axis=1)
    if (totals == 0).any():
        raise ValueError(f"The cells of {some(obs.index[totals == 0])} have no counts at all. Filter them out first.")
    sums *= 1e6 / totals[:, None]
    return AnnData(np.log2(sums + 1).astype(np.float32), obs=storable(obs), var=storable(var))


def _groups(obs: pd.DataFrame, columns: list[str], min_cells: int) -> tuple[np.ndarray, pd.DataFrame]:
    """Return each cell's group number (-1 if it is left out), and the groups' annotation."""
    for column in columns:
        if column not in obs:
            raise missing(column, "obs", list(obs))
    grouped = obs.groupby([obs[column].rename(None) for column in columns], observed=True)
    sizes = grouped.size()
    names = text_index(["_".join(map(str, key)) for key in sizes.index.to_frame().itertuples(index=False)])
    check_unique(names, "group names", f"the joined columns {some(columns)}")
    kept = sizes.to_numpy() >= min_cells
    if not kept.any():
        raise ValueError(
            f"No group of {some(columns)} has {min_cells} cells. Lower `min_cells`, or use broader groups."
        )
    if not kept.all():
        logger.warning("Left out groups with fewer than %d cells: %s.", min_cells, some(names[~kept]))
    constant = obs.columns[(grouped.nunique(dropna=False)[kept] == 1).all()]
    table = grouped.first().loc[kept, constant].set_axis(names[kept]).assign(n_cells=sizes.to_numpy()[kept])
    return pd.Index(np.flatnonzero(kept)).get_indexer(grouped.ngroup()), table


def _sum_counts(counts: Any, group: np.ndarray, n_groups: int) -> np.ndarray:
    provide_cache()
    import scanpy as sc

    check_fits(24 * n_groups * counts.shape[1], "The table of profiles", "Use broader groups.")
    sums = np.zeros((n_groups, counts.shape[1]))
    largest, whole = 0.0, True
    for rows in progress(row_slices(len(group), 8 * counts.shape[1], BLOCK_BYTES), "Summing cells"):
        if not (used := group[rows] >= 0).any():
            continue
        block = counts[rows].compute() if is_lazy(counts) else counts[rows]
        block = sparse.csr_matrix(block, dtype=np.float64)[used]
        if not np.isfinite(block.data).all() or (block.data < 0).any():
            raise ValueError(
                "The cells have negative, NaN or infinite values, so they are not counts. "
                "Name the layer of raw counts with `layer=`."
            )
        largest, whole = block.data.max(initial=largest), whole and np.array_equal(block.data, np.rint(block.data))
        part = AnnData(block)
        part.obs["group"] = pd.Categorical(group[rows][used].astype(str))
        summed = sc.get.aggregate(part, "group", "sum")
        sums[summed.obs_names.astype(int)] += summed.layers["sum"]
    if not whole and largest < MAX_LOG2_EXPRESSION:  # counts corrected for ambient RNA are fractions too, but larger
        raise ValueError(
            f"The cells hold fractions of at most {largest:.1f}, so they look log-normalised, and raw counts are due. "
            "Name their layer with `layer=`, or pass `cells.raw.to_adata()`."
        )
    return sums
