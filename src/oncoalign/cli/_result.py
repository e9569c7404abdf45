"""Open what `run` wrote, and references."""

import warnings
from argparse import Namespace
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import anndata as ad
import h5py
import mudata
from anndata import AnnData

import oncoalign as oa
from oncoalign._data.cohort import Data, quiet_mudata
from oncoalign.cli import _names
from oncoalign.cli._console import logger

if TYPE_CHECKING:
    from oncoalign.cli._reader import Reader

#: The modalities by which samples can be selected.
EVENTS = ("mut", "cna", "gistic")


def result_file(given: Path) -> Path:
    """Return the file in a folder that `run` or `project` wrote, or the file itself."""
    if not given.is_dir():
        return given
    paths = [given / name for name in (_names.RESULT, _names.PROJECTED, _names.REFERENCE)]
    return next(filter(Path.exists, paths), paths[0])


@contextmanager
def _opening(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, TypeError) as error:
        problem = f"is not a {what}" if path.exists() else "does not exist"
        raise ValueError(f"{path} {problem}. Give the folder that `oncoalign run` wrote.") from error


def read_result(path: Path, keys: Collection[str] | None = None) -> Data:
    """Read a result's samples, events and the similarities in `keys` (by default all), but not its larger matrices."""
    with _opening(path, "result"), h5py.File(path) as file:
        if "uns/reference" in file:
            return ad.read_h5ad(path)
        file["uns/oncoalign"]  # refuses any other HDF5 file
        obs, modalities = ad.io.read_elem(file["obs"]), file.get("mod", ())
        events = {name: ad.io.read_elem(modalities[name]) for name in EVENTS if name in modalities}
        with quiet_mudata():
            data = mudata.MuData({"rna": AnnData(obs=obs[[]]), **events})
        data.obs = obs
        data.obsm.update({key: ad.io.read_elem(v) for key, v in file["obsm"].items() if key not in modalities})
        data.obsp.update({key: ad.io.read_elem(v) for key, v in file["obsp"].items() if keys is None or key in keys})
        data.uns.update(ad.io.read_elem(file["uns"]))
        return data


def freeze(mdata: mudata.MuData) -> AnnData:
    """Build a result's reference, for the labels that its models were called for."""
    if "project" in mdata.uns:
        raise ValueError("This run placed its samples on a reference, and has no map of its own. Give that reference.")
    labels = [column.removesuffix("_pred") for column in mdata.obs if column.endswith("_pred") and column in mdata.uns]
    return oa.tl.build_reference(mdata, labels=labels, columns=["subtype"] * ("subtype" in mdata.obs))


def open_reference(given: Path) -> tuple[AnnData, Path | None]:
    """Return the reference, and the file of the whole result if that was given too."""
    if given.suffix == ".h5mu" and given.is_file():  # a reference beside it may be another run's
        with _opening(given, "result"), warnings.catch_warnings(action="ignore"):
            return freeze(mudata.read_h5mu(given)), given
    path, result = (given / _names.REFERENCE, given / _names.RESULT) if given.is_dir() else (given, None)
    if result and result.exists() and not path.exists():
        return open_reference(result)
    with _opening(path, "reference"), h5py.File(path) as file:
        file["uns/reference"]  # refuses any other HDF5 file
    return oa.tl.build_reference(ad.read_h5ad(path)), result if result and result.exists() else None


def open_atlas(given: Path | Literal[True] | None) -> AnnData:
    """Return the reference that `--atlas` names, or else the public one, which is never downloaded from here."""
    return open_reference(given)[0] if isinstance(given, Path) else oa.datasets.atlas(build=False)


def reader_for(reference: AnnData, args: Namespace) -> "Reader":
    """Return a reader of samples to place. The public atlas brings the table through which gene names meet."""
    from oncoalign.cli._reader import Reader

    if "simulated" in reference.uns:
        logger.warning("This reference is simulated.")
    reader = Reader(args)
    if reader.hgnc is None and "atlas" in reference.uns:
        reader.hgnc = reference.uns["atlas"]["hgnc"]
    return reader
