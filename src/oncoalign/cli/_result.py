"""Open what `run` wrote."""

from pathlib import Path

import anndata as ad
import h5py
from anndata import AnnData

from oncoalign.cli import _names


def result_file(given: Path) -> Path:
    """Return the result.h5mu of a folder, or the file itself."""
    return given / _names.RESULT if given.is_dir() else given


def read_result(path: Path, keys: tuple[str, ...] | None = None) -> AnnData:
    """Read a result's samples and the similarities in `keys` (by default all), but not its far larger matrices."""
    try:
        with h5py.File(path) as file:
            obs, uns = ad.io.read_elem(file["obs"]), ad.io.read_elem(file["uns"])
            obsm = {key: ad.io.read_elem(v) for key, v in file["obsm"].items() if key not in file.get("mod", ())}
            obsp = {key: ad.io.read_elem(v) for key, v in file["obsp"].items() if keys is None or key in keys}
    except (OSError, KeyError) as error:
        raise ValueError(_not_a_result(path)) from error
    if "oncoalign" not in uns:
        raise ValueError(_not_a_result(path))
    return AnnData(obs=obs, obsm=obsm, obsp=obsp, uns=uns)


def _not_a_result(path: Path) -> str:
    problem = "is not a readable result" if path.exists() else "does not exist"
    return f"{path} {problem}. Give the folder that `oncoalign run` wrote, or its {_names.RESULT}."
