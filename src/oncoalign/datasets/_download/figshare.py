"""Ask figshare for the address, size and checksum of a file."""

from pathlib import PurePath
from typing import Any

import requests

from oncoalign._utils.log import logger
from oncoalign.datasets._download import sources
from oncoalign.datasets._download.sources import Source
from oncoalign.datasets._download.transfer import TIMEOUT_SECONDS


def listed(session: requests.Session, names: list[str]) -> dict[str, Source]:
    """Return each file's source, as figshare's listing has it. Where that is silent, what we know stands."""
    known = {name: sources.SOURCES[name] for name in names}
    listings = {article: _files(session, article) for article in {s.article for s in known.values()} if article}
    for name, source in known.items():
        entry = listings.get(source.article or "", {}).get(PurePath(name).name, {})
        md5 = entry.get("computed_md5") or entry.get("supplied_md5") or None
        if entry.get("download_url") and source.md5 in (None, md5):  # a later upload may have taken the name
            known[name] = source._replace(url=entry["download_url"], size=entry.get("size"), md5=md5)
    return known


def _files(session: requests.Session, article: str) -> dict[str, dict[str, Any]]:
    try:
        answer = session.get(sources.FIGSHARE_ARTICLES + article, timeout=TIMEOUT_SECONDS)
        answer.raise_for_status()
        return {entry["name"]: entry for entry in answer.json()["files"]}
    except (OSError, KeyError, TypeError):  # the errors of requests, even for bad JSON, are OSErrors
        logger.info("figshare gives no list of the files of article %s", article)
        return {}
