"""The tumors' methylation, as the deconvolution reads it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncoalign._core.deconvolution.cancer_fraction import outside_normal_range
from oncoalign._core.stats.moments import filled, moments
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.reference_cells import FEWEST_FEATURES, ReferenceCells
from oncoalign._data.scales import check_expression, checked_betas
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some

FEWEST_TUMORS = 5
#: The marker test's threshold, as in EDec.
MAX_P = 1e-5
N_GENES = 8000


class TumorBetas:
    """The tumors' side of a methylation modality. Making it takes one pass over the data, and :meth:`read` another."""

    def __init__(self, cohort: Cohort, modality: str | None) -> None:
        self.modality = modality or (keys.METH_PROBES if keys.METH_PROBES in cohort.modalities else keys.METH)
        adata = cohort.modality(self.modality)
        self.features = adata.var_names
        self.rows = cohort.sides(adata)[0]
        check_enough_tumors(len(self.rows))
        self.moments = checked_betas(self.rows, "the tumors")
        self._is_usable = self.moments.n_measured >= len(self.rows) / 2
        self.usable = self.features[self._is_usable]

    def choose(
        self, markers: Sequence[str] | None, cells: ReferenceCells | None, n_markers: int, *, published: bool
    ) -> pd.Index:
        """Return the features to fit: the user's, the reference's markers, or the most variable."""
        pool = self.usable if cells is None else cells.features
        if markers is not None:
            chosen = pool[pool.isin(markers)]
        elif cells is None:
            n_variable = n_markers if published else 2 * n_markers
            chosen = pool[np.argsort(-self.moments.variance[self._is_usable], kind="stable")[:n_variable]]
        elif published:
            chosen = cells.markers(n_markers, MAX_P)
        else:
            gaps = outside_normal_range(self.moments.mean[self.features.get_indexer(pool)], cells.means.to_numpy())
            chosen = cells.markers(n_markers, max_p=1).union(pool[np.argsort(-gaps, kind="stable")[:n_markers]])
        if len(chosen) < FEWEST_FEATURES:
            raise InputError(
                f"Only {len(chosen)} markers are left, too few to deconvolve. A marker must be measured in half of the "
                "tumors and in any reference, and the published flavor wants it to pass a t test between cell types.",
                f"Name at least {FEWEST_FEATURES} of the features ({some(pool, 3)}) with {{}}.",
                "markers",
            )
        return self.features[self.features.isin(chosen)]

    def read(self, markers: pd.Index) -> pd.DataFrame:
        """Return the tumors that have at least half of the markers, with gaps filled by the marker's mean."""
        columns = self.features.get_indexer(markers)
        betas = self.rows.subset(columns=columns).dense().astype(np.float64)
        measured = np.isnan(betas).mean(axis=1) <= 0.5
        if not measured.all():
            logger.warning("Not deconvolved, since they lack most markers: %s.", some(self.rows.names[~measured]))
        check_enough_tumors(int(measured.sum()))
        betas = filled(betas[measured], self.moments.mean[columns])
        return pd.DataFrame(betas, index=self.rows.names[measured], columns=markers, copy=False)


def variable_expression(cohort: Cohort, modality: str, names: pd.Index) -> pd.DataFrame:
    """Return the most variable genes of those named tumors that have expression, in the order of `names`."""
    adata = cohort.modality(modality)
    tumors = cohort.sides(adata)[0]
    is_named = tumors.names.isin(names)
    if not is_named.any():
        return pd.DataFrame()
    rows, present = tumors.subset(is_named), tumors.names[is_named]
    check_expression(rows, present, adata.var_names, "the tumors")
    genes = np.argsort(-moments(rows).variance, kind="stable")[:N_GENES]
    return pd.DataFrame(rows.subset(columns=genes).dense(), index=present, copy=False).loc[names[names.isin(present)]]


def check_enough_tumors(n_tumors: int, n_components: int = 0) -> None:
    """Refuse a cohort that so many learned profiles would fit exactly."""
    if n_tumors < (least := max(FEWEST_TUMORS, n_components + 1)):
        fewer = f", or ask for fewer than {n_components} components" if least > FEWEST_TUMORS else ""
        raise ValueError(
            f"There are too few tumors to deconvolve: {n_tumors}, where at least {least} are needed, since profiles "
            f"are learned from the cohort. Add tumors{fewer}, or go on without a deconvolution."
        )
