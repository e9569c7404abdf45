"""A methylation reference: samples of sorted cells, each with a cell type."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.deconvolution.markers import choose_markers
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.probes import by_site
from oncoalign._data.scales import checked_betas
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some

#: With fewer features than this, proportions would be guesses.
FEWEST_FEATURES = 10
CELL_TYPE = "cell_type"


def _as_atlas(table: pd.DataFrame, usable: pd.Index | None) -> pd.DataFrame:
    """Return a table of betas with one row for each cell type. Atlases list a probe once for each type it marks."""
    if len(table.columns) and not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
        table = table.set_index(table.columns[0])
    rows, columns = (len(axis) if usable is None else axis.isin(usable).sum() for axis in table.axes)
    if rows > columns:
        return table[~table.index.duplicated()].T
    return table.loc[:, ~table.columns.duplicated()]


@dataclass(frozen=True)
class ReferenceCells:
    """Samples by features without gaps, the number of each sample's type, and the types in order of appearance."""

    betas: np.ndarray
    classes: np.ndarray
    types: pd.Index
    features: pd.Index

    @classmethod
    def read(cls, reference: Table, cell_type_key: str, usable: pd.Index | None = None) -> "ReferenceCells":
        """Keep the `usable` features that were measured in every type. A gap gets its type's mean.

        A table without any annotation is an atlas, whose samples are named after their types.
        """
        if isinstance(reference, pd.DataFrame):
            reference = _as_atlas(reference, usable)
        reference = as_anndata(reference, "The reference")
        if cell_type_key == CELL_TYPE and reference.obs.columns.empty:
            reference = as_anndata(_as_atlas(reference.to_df(), usable), "The reference")
            reference.obs[CELL_TYPE] = reference.obs_names
        reference = by_site(reference)
        if cell_type_key not in reference.obs or reference.obs[cell_type_key].isna().any():
            raise ValueError(
                f"The reference must be an AnnData that gives every sample's cell type in column {cell_type_key!r}. "
                f"Fill that column, or name another with `cell_type_key=`; it has {some(list(reference.obs))}."
            )
        checked_betas(Rows(reference.X), "the reference")
        features = reference.var_names
        shared = np.arange(len(features)) if usable is None else np.flatnonzero(features.isin(usable))
        betas = Rows(reference.X, columns=shared).dense().astype(np.float64)
        classes, types = pd.factorize(np.asarray(reference.obs[cell_type_key].astype(str), dtype=object))
        if np.isnan(betas).any():
            betas = np.where(np.isnan(betas), pd.DataFrame(betas).groupby(classes).mean().to_numpy()[classes], betas)
        complete = ~np.isnan(betas).any(axis=0)
        if usable is not None and complete.sum() < FEWEST_FEATURES:
            raise InputError(
                f"The reference and the tumors share {complete.sum() or 'no'} measured probes or genes, too few to "
                f"deconvolve. The reference has {some(features, 3)}; the tumors have {some(usable, 3)}.",
                "Give the tumors' methylation by probe, bring the reference to genes with {}, or leave it out.",
                "oa.pp.probes_to_genes",
            )
        names = storable(pd.DataFrame(columns=types)).columns  # the types become the names of stored columns
        return cls(betas[:, complete], classes, names, text_index(features[shared[complete]]))

    @property
    def means(self) -> pd.DataFrame:
        """Types by features."""
        means = [self.betas[self.classes == number].mean(axis=0) for number in range(len(self.types))]
        return pd.DataFrame(np.array(means), index=self.types, columns=self.features)

    def markers(self, n_markers: int, max_p: float) -> pd.Index:
        """Return the features that tell the types apart best. A single type has none."""
        if len(self.types) < 2:
            return self.features[:0]
        return self.features[choose_markers(self.betas, self.classes, n_markers, max_p)]
