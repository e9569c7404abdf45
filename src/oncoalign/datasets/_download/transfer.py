"""Bring one file over HTTP, going on from where an earlier try stopped."""

import re
import time
from collections.abc import Callable
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm.auto import tqdm

from oncoalign import __version__
from oncoalign._utils.log import logger

TIMEOUT_SECONDS = 60
#: Tries in a row that bring nothing new. The pause before each is twice the one before.
TRIES, FIRST_PAUSE_SECONDS = 4, 0.5
BROKEN = (requests.ConnectionError, requests.exceptions.ChunkedEncodingError)


def new_session() -> requests.Session:
    """Return a session that asks again when a server is busy or out of reach."""
    session = requests.Session()
    retry = Retry(TRIES, backoff_factor=FIRST_PAUSE_SECONDS, status_forcelist=(429, 500, 502, 503, 504))
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    # Positions in a compressed answer would not be positions in the file.
    session.headers.update({"Accept-Encoding": "identity", "User-Agent": f"oncoalign/{__version__}"})
    return session


def announced_size(session: requests.Session, url: str) -> int | None:
    """Ask a server for a file's size."""
    with session.get(url, stream=True, timeout=TIMEOUT_SECONDS) as answer:
        answer.raise_for_status()
        return int(answer.headers.get("Content-Length", 0)) or None


def size_of(part: Path) -> int:
    """Return the bytes that have arrived."""
    return part.stat().st_size if part.exists() else 0


def version_file(part: Path) -> Path:
    """Return the file that says of which version of its source `part` is the start."""
    return part.with_suffix(".version")


def transfer(session: requests.Session, url: str, part: Path, bar: tqdm, is_whole: Callable[[], bool]) -> None:
    """Complete `part`, or raise. `is_whole` judges its contents, where the server does not mark the end."""
    most, idle = size_of(part), 0
    while True:
        with session.get(url, headers=_rest_of(part), stream=True, timeout=TIMEOUT_SECONDS) as answer:
            try:
                if _receive(answer, part, bar) or is_whole():
                    return
                problem = "the server does not say how long the file is, and what came may be cut short"
            except BROKEN as error:
                problem = f"the connection keeps breaking ({error})"
        most, idle = (size_of(part), 0) if size_of(part) > most else (most, idle + 1)
        if idle == TRIES:
            raise OSError(problem)
        logger.info("asking for the rest of %s", part.stem)
        time.sleep(FIRST_PAUSE_SECONDS * 2**idle)


def _rest_of(part: Path) -> dict[str, str]:
    if not size_of(part):
        return {}
    version = version_file(part).read_text() if version_file(part).exists() else ""
    return {"Range": f"bytes={size_of(part)}-"} | ({"If-Range": version} if version else {})


def _receive(answer: requests.Response, part: Path, bar: tqdm) -> bool:
    """Add an answer to `part`. Return whether the server has vouched that this is all."""
    headers, have = answer.headers, size_of(part)
    span = re.fullmatch(r"bytes (?:(\d+)-\d+|\*)/(\d+)", headers.get("Content-Range", ""))
    if answer.status_code in (206, 416):  # the rest, or there is no rest
        if span and int(span[1] or span[2]) == have:
            if span[1]:
                _append(answer, part, bar)
            return size_of(part) == int(span[2])
        part.unlink(missing_ok=True)
        return False
    answer.raise_for_status()
    if have and (answer.status_code != 200 or "text/html" in headers.get("Content-Type", "")):
        raise OSError("the server answers with a web page")  # which must not replace what has arrived
    part.write_bytes(b"")
    tag = headers.get("ETag", "")
    version_file(part).write_text(tag if tag.startswith('"') else headers.get("Last-Modified", ""))
    _append(answer, part, bar)
    return "Content-Length" in headers or "chunked" in headers.get("Transfer-Encoding", "").lower()


def _append(answer: requests.Response, part: Path, bar: tqdm) -> None:
    bar.update(size_of(part) - bar.n)
    with part.open("ab") as file:
        for chunk in answer.iter_content(2**16):
            bar.update(file.write(chunk))
