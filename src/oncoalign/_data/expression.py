"""Checked expression of tumors and models, as the steps of the alignment share it."""

import hashlib
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.alignment.cpca import Clustered
from oncoalign._core.alignment.scale import on_rank_scale
from oncoalign._core.alignment.studies import Survey
from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.stats.anova import Groups, summarize
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.scales import check_expression, log_base
from oncoalign._data.storable import storable
from oncoalign._data.store import Step, store
from oncoalign._utils.checks import check_choice
from oncoalign._utils.errors import InputError

Flavor: TypeAlias = Literal["celligner"] | None

FEWEST_GENES = 30
FEWEST_TUMORS = 3
MOST_STUDIES = 200


def check_flavor(flavor: Flavor) -> None:
    """Refuse an unknown flavor."""
    check_choice("flavor", flavor, (None, "celligner"))


class Expression:
    """One modality's matrix, with a fingerprint that tells whether a stored fit was made on exactly this data."""

    def __init__(self, cohort: Cohort, modality: str) -> None:
        adata = cohort.modality(modality)
        cohort.require_both(adata)
        self.cohort, self.modality = cohort, modality
        self.names, self.genes = adata.obs_names, adata.var_names
        self.tumors, self.models = cohort.sides(adata)
        if len(self.genes) < FEWEST_GENES or len(self.tumors) < FEWEST_TUMORS:
            raise InputError(
                f"The alignment needs at least {FEWEST_GENES} shared genes and {FEWEST_TUMORS} tumors, but there are "
                f"{len(self.genes)} genes and {len(self.tumors)} tumors. Check that samples are rows and genes "
                "columns, and that both sides use the same gene identifiers.",
                "To place a few tumors on an existing map, use {}.",
                "oa.tl.project",
            )
        if log_base(adata) not in (None, 2) and keys.X_ALIGNED not in adata.obsm:
            cause = f"Modality {modality!r} is not in base 2, as scanpy's note uns['log1p'] says."
            raise InputError(
                cause, "Convert it with {}, or delete the note if it is outdated.", "oa.pp.convert_expression"
            )
        self.rows = Rows(self.tumors.matrix)
        self.kind = cohort.kinds_in(adata)
        self.is_tumor = self.kind == cohort.tumor_label
        kinds, counts = np.unique(self.kind[~self.is_tumor], return_counts=True)
        #: The kinds of model, the commonest first.
        self.model_kinds: list[str] = list(kinds[np.argsort(-counts, kind="stable")])
        checksums = check_expression(self.rows, self.names, self.genes, f"modality {modality!r}")
        text = "\t".join([cohort.tumor_label, *self.names.tolist(), *self.kind, *self.genes.tolist()])
        self.fingerprint = hashlib.sha256(text.encode() + checksums.tobytes()).hexdigest()
        cohort.steps.inputs(modality, even_lazy=True)
        self._groups: dict[bytes, Groups] = {}

    @property
    def adata(self) -> AnnData:
        """The modality. It is looked up each time, since storing into a view replaces it."""
        return self.cohort.modality(self.modality)

    def by_gene(self, columns: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """Make a `varm` entry with one column for each kind."""
        return storable(pd.DataFrame(dict(columns), index=self.genes)).set_axis(self.genes)

    def is_current(self, key: str) -> bool:
        """Say whether the stored step `key` was fitted on this very data."""
        return self.cohort.data.uns.get(key, {}).get("fingerprint") == self.fingerprint and not self.cohort.steps.stale(
            key
        )

    def params(self, key: str) -> dict[str, Any]:
        """Return the parameters with which step `key` was last run; none if it never was."""
        return {name: value for name, value in self.cohort.params(key).items() if name != "modality"}

    def store(
        self, step: Step | str, params: Mapping[str, Any], info: Mapping[str, Any] | None = None, **slots: Any
    ) -> None:
        """Store a step that was fitted on this data."""
        info = {"fingerprint": self.fingerprint, **(info or {})}
        params = {**params, "modality": self.modality}
        store(self.cohort, step, params=params, reads=[self.modality], info=info, modality=self.modality, **slots)

    def cluster_numbers(self, mask: np.ndarray, column: str) -> np.ndarray:
        """Group the masked samples by kind and by an `obs` column."""
        # Clusters of an earlier alignment are a fair grouping, though this fit outdates them.
        values = self.cohort.labels(column, check=False).loc[self.names[mask]]
        if values.isna().any():
            raise InputError(f"Column {column!r} is empty for some samples.", "Fill it in, or leave out {}.", "groupby")
        return pd.factorize(self.kind[mask] + "\t" + values.to_numpy())[0]

    def groups(self, mask: np.ndarray, column: str) -> tuple[np.ndarray, Groups]:
        """Return the masked samples' :meth:`cluster_numbers`, and a summary of those clusters."""
        labels = self.cluster_numbers(mask, column)
        key = mask.tobytes() + labels.tobytes()
        if key not in self._groups:
            self._groups[key] = summarize(self.rows.subset(mask), labels)
        return labels, self._groups[key]

    def clustered(self, mask: np.ndarray, column: str) -> Clustered:
        """Return the masked samples in the groups of :meth:`groups`."""
        labels, groups = self.groups(mask, column)
        return Clustered(self.rows.subset(mask), labels, groups.means)

    def studies(self, study_key: str | None) -> tuple[np.ndarray, pd.DataFrame]:
        """Return each sample's study, and each study's `kind`, name and size: tumors first, and then by name."""
        names = pd.Series(self.kind, self.names)
        if study_key is not None or self.cohort.has_column(keys.STUDY):
            names = self.cohort.labels(study_key or keys.STUDY)[self.names].fillna(names)
        samples = pd.DataFrame({"is_model": ~self.is_tumor, "kind": self.kind, "study": names.to_numpy()})
        grouped = samples.groupby(list(samples))
        if grouped.ngroups > MOST_STUDIES:
            raise InputError(
                f"Column {study_key or keys.STUDY!r} names {grouped.ngroups:,} studies; {MOST_STUDIES} is the limit. "
                "A study is a set of samples that were prepared and measured alike.",
                "Merge such sets, or name another column with {}.",
                "study_key",
            )
        return grouped.ngroup().to_numpy(), grouped.size().reset_index(name="n_samples").drop(columns="is_model")

    def survey(self, study_key: str | None, groupby: str | None) -> tuple[Survey, pd.DataFrame]:
        """Put the samples on the rank scale, and summarise their studies, of which a table is returned too."""
        study, table = self.studies(study_key)
        clusters = None if groupby is None else self.cluster_numbers(np.ones(len(study), dtype=bool), groupby)
        scaled = Rows(self.rows.transform(on_rank_scale, dtype=np.float32))
        is_tumor = (table["kind"] == self.cohort.tumor_label).to_numpy()
        return Survey(scaled, study, is_tumor, np.argsort(self.names.to_numpy(dtype=str)), clusters), table
