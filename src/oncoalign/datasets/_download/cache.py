"""Keep each public file once it is whole, and find the ones that were fetched by hand."""

import os
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from oncoalign.datasets._download.sources import SOURCES


def cache_dir() -> Path:
    """Return the folder that holds the downloads: `$ONCOALIGN_DATA`, or else the system's cache folder.

    Examples
    --------
    >>> import oncoalign as oa
    >>> oa.datasets.cache_dir().is_absolute()
    True
    """
    return Path(os.environ.get("ONCOALIGN_DATA") or platformdirs.user_cache_dir("oncoalign")).expanduser().absolute()


def fetch(name: str) -> Path:
    """Return the path of a public file, downloading it if need be."""
    return fetch_all([name])[name]


def fetch_all(names: Sequence[str], folder: Path | None = None) -> dict[str, Path]:
    """Return the paths of public files: in `folder`, where they stay, or in the cache. The rest is downloaded."""
    from oncoalign.datasets._download.checks import check
    from oncoalign.datasets._download.download import download

    if folder and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder. Name the one that holds the downloaded files.")
    found = {name: path for name in names if (path := _find(name, folder))}
    for name, path in found.items():
        try:
            check(path, SOURCES[name], str(path))
        except ValueError as error:
            raise OSError(f"{error} Replace it, or delete it to have it downloaded.") from error
    missing = {name: cache_dir() / name for name in names if name not in found}
    if missing:
        download(missing)
    return found | missing


def _find(name: str, folder: Path | None) -> Path | None:
    by_hand = [folder / f"{n}{end}" for n in (name, Path(name).name) for end in ("", ".gz")] if folder else []
    return next((path for path in (*by_hand, cache_dir() / name) if path.is_file()), None)
