"""Download files into the cache: say their size, show progress, and let in only what has been checked."""

import errno
import logging
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import requests
from filelock import FileLock
from tqdm.auto import tqdm

from oncoalign._utils.files import NO_ROOM
from oncoalign._utils.log import logger
from oncoalign.datasets._download import figshare
from oncoalign.datasets._download.checks import check, proves_whole
from oncoalign.datasets._download.sources import Source
from oncoalign.datasets._download.transfer import announced_size, new_session, size_of, transfer, version_file


def download(paths: Mapping[str, Path]) -> None:
    """Bring each named file to its path, the smallest first, so that a dead address shows early."""
    with new_session() as session:
        sources = figshare.listed(session, list(paths))
        wanted = {paths[name]: source for name, source in sources.items()}
        for path, source in wanted.items():
            with _explained(path, wanted):
                if source.url is None:
                    raise OSError("figshare's listing, which has its address, is out of reach or lacks it")
                wanted[path] = source._replace(size=source.size or announced_size(session, source.url))
        _announce(wanted)
        for path in sorted(wanted, key=lambda path: wanted[path].size or sys.maxsize):
            with _explained(path, wanted), FileLock(path.parent / ".lock"):  # another process may be at it
                if not path.exists():
                    _download(session, wanted[path], path)


def _part(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def _bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 0.1):,.1f} MB"


def _say(text: str) -> None:
    """Log a line. A download of gigabytes is announced even where logging was never set up."""
    logger.info(text)
    if logger.level == logging.NOTSET and not logger.isEnabledFor(logging.INFO):
        sys.stderr.write(f"{text}\n")


def _announce(wanted: Mapping[Path, Source]) -> None:
    for path in wanted:
        path.parent.mkdir(parents=True, exist_ok=True)
    folder = min(path.parent for path in wanted)
    total = sum(max(source.size - size_of(_part(path)), 0) for path, source in wanted.items() if source.size)
    untold = "".join(f", and {path.name}, of unknown size" for path, source in wanted.items() if not source.size)
    _say(f"to download into {folder}: {_bytes(total)}{untold}")
    if total > (free := shutil.disk_usage(folder).free):
        problem = f"{_bytes(total)} are needed, and {_bytes(free)} are free. Set ONCOALIGN_DATA to use another disk"
        raise OSError(errno.ENOSPC, problem, str(folder))


def _download(session: requests.Session, source: Source, path: Path) -> None:
    part = _part(path)
    size = f" ({_bytes(source.size)})" if source.size else ""
    _say(f"{'resuming' if size_of(part) else 'downloading'} {path.name}{size}")
    hidden = logger.level > logging.INFO or None  # None hides it where nobody is watching
    with tqdm(total=source.size, initial=size_of(part), unit="B", unit_scale=True, leave=False, disable=hidden) as bar:
        transfer(session, str(source.url), part, bar, lambda: proves_whole(part, source))
    version_file(part).unlink(missing_ok=True)
    try:
        check(part, source, "the answer")
    except ValueError:
        part.unlink()
        raise
    part.replace(path)


@contextmanager
def _explained(path: Path, wanted: Mapping[Path, Source]) -> Iterator[None]:
    """Make a failure say how to get all that is still missing by hand."""
    try:
        yield
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise OSError(error.errno, error.strerror, str(path)) from error
        cause = "its server cannot be reached" if isinstance(error, requests.ConnectionError) else str(error)
        kept = " What has arrived is kept, and the next try goes on from there." if size_of(_part(path)) else ""
        by_hand = [f"{_address(source)} and save it as {to}" for to, source in wanted.items() if not to.exists()]
        raise OSError(
            f"Could not download {path.name}: {cause.rstrip('.')}.{kept} Try again, or do it by hand: get "
            + "; get ".join(by_hand)
        ) from error


def _address(source: Source) -> str:
    return source.url or f"it from https://doi.org/10.6084/m9.figshare.{source.article}".replace("/versions/", ".v")
