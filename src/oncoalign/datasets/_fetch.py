"""Download a public file once, and keep it."""

import os
import re
import sys
from pathlib import Path

import pooch

from oncoalign._utils.paths import check_is_data
from oncoalign.datasets._registry import SOURCES

TIMEOUT_SECONDS = 60


def cache_dir() -> Path:
    """Return the folder that holds the downloads: `$ONCOALIGN_DATA`, or else the system's cache folder.

    Examples
    --------
    >>> import oncoalign as oa
    >>> oa.datasets.cache_dir().is_absolute()
    True
    """
    return Path(os.environ.get("ONCOALIGN_DATA") or pooch.os_cache("oncoalign")).expanduser().absolute()


def fetch(name: str) -> Path:
    """Return the path of a public file, downloading it if need be. Only a checked file enters the cache."""
    source, path = SOURCES[name], cache_dir() / name

    def download(url: str, temporary: str, cache: pooch.Pooch | None) -> None:
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20, timeout=TIMEOUT_SECONDS)(
            url, temporary, cache
        )
        check_is_data(Path(temporary), "the answer")
        with open(temporary, "rb") as file:
            start = file.read(4096)
        if not re.search(source.mark, start):
            raise ValueError(f"the answer is not that file: it starts with {start[:60]!r}")

    try:
        pooch.retrieve(source.url, source.checksum, fname=path.name, path=path.parent, downloader=download)
    except (OSError, ValueError) as error:
        damaged = " The copy that is there has another checksum than the published one." if path.exists() else ""
        raise OSError(
            f"Could not download {path.name}. Get it from {source.url} and save it as {path}.{damaged} Cause: {error}"
        ) from error
    return path
