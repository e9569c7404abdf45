"""Tell a whole and right file from an error page, another file, or one that was cut short."""

import hashlib
import re
import zipfile
from pathlib import Path

from xopen import xopen

from oncoalign._utils.paths import check_is_data
from oncoalign.datasets._download.sources import ZIP, Source


def check(path: Path, source: Source, name: str) -> None:
    """Raise a ValueError if the file, which may be compressed, contradicts what is known of its source."""
    check_is_data(path, name)
    digest, n_lines, last = hashlib.md5(usedforsecurity=False), 0, b""
    try:
        with xopen(path, "rb", threads=0) as file:
            block = file.read(4096)
            if not re.search(source.mark, block):
                raise ValueError(f"{name} is not that file: it starts with {block[:60]!r}.")
            while block and (source.md5 or source.lines):
                if source.md5:
                    digest.update(block)
                n_lines, last, block = n_lines + block.count(b"\n"), block[-1:], file.read(2**22)
    except EOFError as error:
        raise ValueError(f"{name} is cut short.") from error
    if source.md5 not in (None, digest.hexdigest()):
        raise ValueError(f"{name} is cut short, damaged or of another release: its MD5 sum is not {source.md5}.")
    if source.lines and (n_lines := n_lines + (last != b"\n")) < source.lines:
        raise ValueError(f"{name} is cut short: it has {n_lines:,} of {source.lines:,} lines.")
    if source.mark == ZIP and not zipfile.is_zipfile(path):
        raise ValueError(f"{name} is cut short: it lacks the end of a zip archive.")


def proves_whole(path: Path, source: Source) -> bool:
    """Say whether the contents alone show that nothing is missing."""
    try:
        check(path, source, path.name)
    except (ValueError, FileNotFoundError):
        return False
    with path.open("rb") as file:
        file.seek(-1, 2)
        return bool(source.md5 or source.mark == ZIP or (source.lines and file.read() == b"\n"))
