"""One door for MuData and AnnData: samples, kinds, modalities and stored results, all matched by name.

Each method that returns a stored result refuses a stale one.
"""

import time
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from oncoalign._core.arrays.blocks import Rows
from oncoalign._data import keys
from oncoalign._data.steps import Steps
from oncoalign._utils.checks import check_unique
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some
from oncoalign._utils.memo import once
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.labels import one_spelling

T = TypeVar("T")

NO_EXPRESSION = (
    "A reference holds its samples' coordinates, but not their expression. With it, or with samples placed on it, you "
    "can rank models, pick a panel, draw the map and write the report, and `oa.get.cohort` opens it for metrics.",
    "For this step, align the expression of both sides: your own, or the public data from {}.",
    "oa.datasets.celligner()",
)

if TYPE_CHECKING:  # mudata ships no types, and a union with an untyped class accepts anything

    class Data(Protocol):
        """A MuData or an AnnData."""

        obs: Any
        obs_names: Any
        obsm: Any
        obsp: Any
        uns: Any

        def __getitem__(self, index: Any, /) -> Any: ...
        def copy(self) -> Any: ...

else:
    Data = MuData | AnnData


@contextmanager
def quiet_mudata() -> Iterator[None]:
    """Hide mudata's warnings on its own deprecations, and on gene symbols that modalities share by design."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="mudata")
        warnings.filterwarnings("ignore", "var_names are not unique|Cannot join columns|From 0.4 ")
        yield


def missing(key: str, where: str, present: Sequence[str]) -> ValueError:
    """Make the error for an absent key, naming the call that makes it where there is one."""
    if call := keys.made_by(key):
        return InputError(f"There is no {key!r} in the data.", "Run {} first.", call)
    where = "columns" if where == "obs" else f"entries of {where}"
    return InputError(f"There is no {key!r} among the {where}. They are {some(present, 20)}.")


class Cohort:
    """A MuData or AnnData, seen as tumors and models.

    Parameters
    ----------
    data
        The user's object.
    batch_key, tumor_label
        Where kinds are found. `None` takes what earlier steps used, or the package's names.
    copy
        Work on a copy, which :attr:`result` then returns.
    all_tumors_by_default
        Take every sample for a tumor if there is no column of kinds.
    """

    def __init__(
        self,
        data: Data,
        batch_key: str | None = None,
        tumor_label: str | None = None,
        *,
        copy: bool = False,
        all_tumors_by_default: bool = False,
    ) -> None:
        if not isinstance(data, MuData | AnnData):
            raise TypeError(f"Expected a MuData or AnnData, not {type(data).__name__}. Build one with `oa.pp.combine`.")
        self.started = time.perf_counter()
        check_unique(data.obs_names, "sample names", "the data")
        if isinstance(data, MuData):
            once(data, "is current", lambda: _check_current(data))
        with quiet_mudata():
            self.data: Any = data.copy() if copy else data
        self.copied = copy
        self.names: pd.Index = data.obs_names
        self.steps = Steps(self)
        remembered = data.uns.get(keys.REGISTRY, {})
        self.batch_key: str = batch_key or remembered.get("batch_key", keys.KIND)
        self.tumor_label: str = str(remembered.get("tumor_label", keys.TUMOR) if tumor_label is None else tumor_label)
        self.kind = self._read_kinds(all_tumors=all_tumors_by_default and batch_key is None)
        self.is_tumor: np.ndarray = self.kind == self.tumor_label

    def _read_kinds(self, *, all_tumors: bool) -> np.ndarray:
        if not self.has_column(self.batch_key):
            if all_tumors:
                return np.full(len(self.names), self.tumor_label, dtype=object)
            self._refuse_if_only_placed()
            raise ValueError(
                f"There is no column {self.batch_key!r} that tells tumors from models. "
                "Build the object with `oa.pp.combine`, or name your own column with `batch_key=`."
            )
        kind = self.column(self.batch_key, check=False)
        if kind.isna().any():
            raise ValueError(
                f"Column {self.batch_key!r} is empty for {some(self.names[kind.isna()])}. Fill it in, or drop them."
            )
        return kind.astype(str).to_numpy(dtype=object)

    def _refuse_if_only_placed(self) -> None:
        """Where something is absent from a reference or a query, say why. Aligning those would be no cure."""
        if {keys.REFERENCE, keys.PROJECT} & {*self.data.uns} and keys.ALIGNED not in self.data.uns:
            raise InputError(*NO_EXPRESSION)

    @property
    def result(self) -> Data | None:
        """What a function with a `copy` argument returns."""
        return self.data if self.copied else None

    @cached_property
    def tumors(self) -> pd.Index:
        """The tumors' names."""
        return self.names[self.is_tumor]

    @cached_property
    def models(self) -> pd.Index:
        """The models' names."""
        return self.names[~self.is_tumor]

    @property
    def modalities(self) -> Mapping[str, AnnData]:
        """The modalities of a MuData; none for an AnnData."""
        return self.data.mod if isinstance(self.data, MuData) else {}

    def once(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Answer a question about the data as :func:`~oncoalign._utils.memo.once` does. Do not edit the answer."""
        return once(self.data, (question, self.batch_key, self.tumor_label), answer)

    def modality(self, name: str) -> AnnData:
        """Return the named modality of a MuData, or the AnnData itself."""
        if isinstance(self.data, MuData) and name not in self.data.mod:
            raise ValueError(f"There is no modality {name!r}. The data has {some(self.data.mod)}; name one of those.")
        if keys.REFERENCE in self.data.uns:  # its columns are dimensions, which would pass for genes
            raise InputError(*NO_EXPRESSION)
        adata = self.modalities.get(name, self.data)
        check_unique(adata.var_names, "feature names", f"modality {name!r}")
        return adata

    def positions(self, names: pd.Index) -> np.ndarray:
        """Return where the named samples stand in the whole object."""
        return self.names.get_indexer(names)

    def kinds_in(self, adata: AnnData) -> np.ndarray:
        """Return the kind of each row of a modality."""
        return self.kind[self.positions(adata.obs_names)]

    def sides(self, adata: AnnData, layer: str | None = None) -> tuple["Side", "Side"]:
        """Split a modality into its tumors and its models. Either may be empty; see :meth:`require_both`."""
        if not adata.n_vars:
            raise InputError("This cohort has samples, but not their expression.", *NO_EXPRESSION[1:])
        matrix = adata.X if layer is None else self.read("layers", layer, adata)
        if matrix is None:
            raise ValueError("The data has no matrix in `.X`. Put the measured values there.")
        is_tumor = self.kinds_in(adata) == self.tumor_label
        return Side(matrix, is_tumor, adata.obs_names), Side(matrix, ~is_tumor, adata.obs_names)

    def require_both(self, adata: AnnData | None = None) -> None:
        """Refuse an object, or a modality, that lacks tumors or lacks models."""
        kinds = sorted(set(self.kind if adata is None else self.kinds_in(adata)))
        if self.tumor_label not in kinds:
            raise ValueError(
                f"No sample here has the kind {self.tumor_label!r}; the kinds are {some(kinds)}. "
                "Add tumors, or say which kind they are with `tumor_label=`."
            )
        if len(kinds) < 2:
            raise ValueError(
                "There is only one kind here: every sample is a tumor. "
                "Add models, as in `oa.pp.combine(tumor=..., cell_line=...)`."
            )

    def has_column(self, name: str) -> bool:
        """Say whether :meth:`column` would find `name`."""
        return any(name in part.obs for part in (self.data, *self.modalities.values()))

    def find_column(self, names: Sequence[str]) -> str | None:
        """Return the `obs` column that goes by the first of some names, whatever its case and punctuation."""
        return headers.find([name for part in (self.data, *self.modalities.values()) for name in part.obs], names)

    def column(self, name: str, *, check: bool = True) -> pd.Series:
        """Return an `obs` column for all samples: the global one, or else one pieced together from the modalities."""
        if check:
            self.steps.check("obs", name)
        if name in self.data.obs:
            return self.data.obs[name]
        parts = [adata.obs[name].dropna() for adata in self.modalities.values() if name in adata.obs]
        if not parts:
            raise missing(name, "obs", list(self.data.obs))
        joined = pd.concat([part for part in parts if len(part)] or parts[:1])
        return joined[~joined.index.duplicated()].reindex(self.names)

    def labels(self, name: str, *, check: bool = True) -> pd.Series:
        """Return an `obs` column as text, with NaN where it is missing or blank.

        Labels that differ only in case, spaces or underscores take the tumors' spelling. Calls follow their labels.
        """
        column = self.column(name, check=check)
        return self.once(("labels", name), lambda: self._as_labels(column, name))

    def _as_labels(self, column: pd.Series, name: str) -> pd.Series:
        if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all():  # a gap turns 1, 2, 3 into floats
            column = column.astype("Int64")
        text = column.astype(str).astype(object)
        text = text.where(column.notna() & (text.str.strip() != ""))
        source = name.rpartition(keys.pred(""))[0]
        return one_spelling(
            text, self.labels(source, check=False) if source and self.has_column(source) else text[self.is_tumor]
        )

    def obsm(self, key: str) -> pd.DataFrame:
        """Return the rows of an `obsm` entry that are not wholly NaN, by sample name."""
        value = self.read("obsm", key)
        if not isinstance(value, pd.DataFrame):
            value = pd.DataFrame(np.asarray(value), index=self.names)
        # Neither library checks a frame's index against the samples.
        return value.reindex(self.names).dropna(how="all")

    def uns(self, key: str) -> Mapping[str, Any]:
        """Return what a step stored in `uns`."""
        return self.read("uns", key)

    def read(self, attribute: str, key: str, adata: AnnData | None = None) -> Any:
        """Return an entry of the whole object, or of a modality. One that is absent or stale is refused."""
        entries = getattr(self.data if adata is None else adata, attribute)
        if key not in entries:
            self._refuse_if_only_placed()
            raise missing(key, attribute, [name for name in entries if name])
        self.steps.check(attribute, key)
        return entries[key]

    def params(self, key: str) -> dict[str, Any]:
        """Return the parameters with which a step was last run, stale or not; none if it never was."""
        stored = self.data.uns.get(key, {}).get("params", {})
        return {name: value.item() if isinstance(value, np.generic) else value for name, value in stored.items()}

    def alignment_of(self, key: str) -> str:
        """Return the alignment that a similarity or a map was made from; the usual one if it names none."""
        return self.params(key).get("alignment") or keys.ALIGNED


class Side(Rows):
    """The rows of one side of a modality, with their sample names."""

    def __init__(self, matrix: Any, mask: np.ndarray, names: pd.Index) -> None:
        super().__init__(matrix, np.flatnonzero(mask))
        self.names = names[mask]


def _check_current(mdata: MuData) -> None:
    """Refuse a MuData whose map from samples to modality rows is out of date."""
    for name, adata in mdata.mod.items():
        check_unique(adata.obs_names, "sample names", f"modality {name!r}")
        rows = adata.obs_names.get_indexer(mdata.obs_names) + 1
        # A view's map still counts the rows of its parent.
        if np.count_nonzero(rows) != adata.n_obs or not (
            mdata.is_view or (name in mdata.obsmap and np.array_equal(np.ravel(mdata.obsmap[name]), rows))
        ):
            raise ValueError(
                f"Modality {name!r} changed after the MuData was built, so its sample map is stale. "
                "Call `mdata.update()` first."
            )
