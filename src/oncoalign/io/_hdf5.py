"""Write h5ad and h5mu files so that HDF5 never sees a write fail.

After a failed write HDF5 cannot close its file, and crashes the interpreter, at once or at exit. anndata's and
mudata's own writers take only a path, so the file is opened here, and filled through anndata's element writer.
"""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
from anndata import AnnData
from anndata.experimental import write_dispatched
from mudata import MuData

from oncoalign import __version__

#: An h5mu file starts with a block that names its format.
MUDATA_HEADER_BYTES = 512
MUDATA_VERSION = "0.1.0"
MUDATA_SLOTS = ("obsm", "varm", "obsp", "varp", "uns", "obsmap", "varmap")


class _PatientFile(io.FileIO):
    """A file that keeps its first failure in `error` rather than raise it, and drops all writes from then on."""

    error: BaseException | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0


def write_hdf5(data: MuData | AnnData, path: Path, meanwhile: Callable[[], object]) -> None:
    """Save an AnnData as h5ad, or a MuData as h5mu. A full disk is a plain OSError."""
    for adata in [data] if isinstance(data, AnnData) else data.mod.values():
        adata.strings_to_categoricals()
        if adata.raw is not None:
            adata.strings_to_categoricals(adata.raw.var)
    # Python raises KeyboardInterrupt in the main thread only, so in another it cannot cut a write short either.
    with _PatientFile(path, "w+") as file, ThreadPoolExecutor(1) as thread:
        try:
            filling = thread.submit(_fill, file, data)
            meanwhile()
            filling.result()
        except BaseException as error:  # noqa: BLE001
            file.error = file.error or error
    if file.error:
        raise file.error


def _fill(file: _PatientFile, data: MuData | AnnData) -> None:
    def unless_failed(write: Callable[..., None], *element: Any, dataset_kwargs: Any, iospec: Any) -> None:
        if not file.error:
            write(*element, dataset_kwargs=dataset_kwargs)

    is_plain = isinstance(data, AnnData)
    # The format of HDF5 1.8 is the first whose attributes can list the names of over some 4,000 columns.
    with h5py.File(file, "w", libver="v108", userblock_size=0 if is_plain else MUDATA_HEADER_BYTES) as root:
        _keep_metadata(root)
        if is_plain:
            return write_dispatched(root, "/", data, unless_failed)
        elements = {name: data.strings_to_categoricals(getattr(data, name).copy()) for name in ("obs", "var")}
        elements |= {name: dict(getattr(data, name)) for name in MUDATA_SLOTS}
        elements["mod"] = dict(data.mod)
        root.attrs.update({"encoding-type": "MuData", "encoding-version": MUDATA_VERSION, "axis": data.axis})
        for name, element in elements.items():
            write_dispatched(root, name, element, unless_failed)
        root.require_group("mod").attrs["mod-order"] = list(data.mod)
    file.seek(0)
    file.write(f"MuData (format-version={MUDATA_VERSION};creator=oncoalign;creator-version={__version__})".encode())


def _keep_metadata(root: h5py.File) -> None:
    """Have HDF5 read nothing back: a write may have been dropped, and 2.0 fails on reloading a very long attribute."""
    cache = root.id.get_mdc_config()
    cache.evictions_enabled = cache.incr_mode = cache.flash_incr_mode = cache.decr_mode = 0
    root.id.set_mdc_config(cache)
