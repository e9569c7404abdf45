"""Open what `run` wrote."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import anndata as ad
import h5py
import mudata
from anndata import AnnData

import oncoalign as oa
from oncoalign.cli import _names


def result_file(given: Path) -> Path:
    """Return the result.h5mu of a folder, or the file itself."""
    return given / _names.RESULT if given.is_dir() else given


@contextmanager
def _opening(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, TypeError) as error:
        problem = f"is not a {what}" if path.exists() else "does not exist"
        raise ValueError(f"{path} {problem}. Give the folder that `oncoalign run` wrote.") from error


def read_result(path: Path, keys: Collection[str] | None = None) -> AnnData:
    """Read a result's samples and the similarities in `keys` (by default all), but not its far larger matrices."""
    with _opening(path, "result"), h5py.File(path) as file:
        file["uns/oncoalign"]  # refuses any other HDF5 file
        obsm = {key: ad.io.read_elem(v) for key, v in file["obsm"].items() if key not in file.get("mod", ())}
        obsp = {key: ad.io.read_elem(v) for key, v in file["obsp"].items() if keys is None or key in keys}
        return AnnData(obs=ad.io.read_elem(file["obs"]), obsm=obsm, obsp=obsp, uns=ad.io.read_elem(file["uns"]))


def freeze(mdata: mudata.MuData) -> AnnData:
    """Build a result's reference, for the labels that its models were called for."""
    labels = [column.removesuffix("_pred") for column in mdata.obs if column.endswith("_pred") and column in mdata.uns]
    reference = oa.tl.build_reference(mdata, labels=labels)
    if "simulated" in mdata.uns:
        reference.uns["simulated"] = True
    return reference


def open_reference(given: Path) -> tuple[AnnData, Path | None]:
    """Return the reference, and the file of the whole result if that was given too."""
    if given.suffix == ".h5mu" and given.is_file():  # a reference beside it may be another run's
        with _opening(given, "result"), warnings.catch_warnings(action="ignore"):
            return freeze(mudata.read_h5mu(given)), given
    path, result = (given / _names.REFERENCE, result_file(given)) if given.is_dir() else (given, None)
    if result and result.exists() and not path.exists():
        return open_reference(result)
    with _opening(path, "reference"), h5py.File(path) as file:
        file["uns/reference"]  # refuses any other HDF5 file
    return ad.read_h5ad(path), result if result and result.exists() else None
