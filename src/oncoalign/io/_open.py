"""Open users' files, compressed or not, and say so when they are not the data that their names promise."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd

from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some

PathName: TypeAlias = str | PathLike[str]

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 200_000_000

#: What the first bytes of a failed or misnamed download look like, and what to do about each.
IMPOSTORS = {
    rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)": (
        "an HTML or XML web page, not data. Download the file itself, in a browser if the site asks for a login"
    ),
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`, or download the file itself",
}
MISNAMED = {
    rb"\x1f\x8b": "compressed with gzip. Unpack it, or end its name in .gz",
    rb"PK\x03\x04": "a zip archive or a workbook. End its name in .zip or .xlsx",
}


def check_is_data(path: Path, name: str | None = None) -> None:
    """Refuse a missing or empty file, a web page and a Git LFS pointer."""
    if not path.is_file():
        problem = "is a folder, where a file is needed" if path.is_dir() else "does not exist"
        raise FileNotFoundError(f"{path} {problem}. Check the path.")
    with path.open("rb") as file:
        _check_start(file.read(512), IMPOSTORS, name or str(path))


def _check_start(start: bytes, signatures: dict[bytes, str], name: str) -> None:
    if not start:
        raise ValueError(f"{name} is empty. Download or save it again.")
    for signature, verdict in signatures.items():
        if re.match(signature, start):
            raise ValueError(f"{name} is {verdict}.")


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise ValueError(
                f"{path} must hold one file, but holds {some(names)}. Unpack it, and name the one to read."
            )
        return archive.open(names[0])


UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """Open a UTF-8 file, unpacking it if its name says so. Every kind of line ending is read as a newline."""
    check_is_data(path)
    unpack = UNPACKERS.get(path.suffix.lower())
    try:
        with io.TextIOWrapper(unpack(path) if unpack else path.open("rb"), encoding="utf-8-sig") as file:
            _check_start(file.buffer.peek(512), IMPOSTORS | MISNAMED, str(path))  # type: ignore[attr-defined]
            yield file
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not text in the UTF-8 encoding. Save it as 'CSV UTF-8' or as .xlsx.") from error
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise ValueError(
            f"{path} is cut short, damaged, or not a {path.suffix} file ({error}). Download it again, or rename it."
        ) from error


def workbook_as_text(path: Path, sheet: str | None) -> io.StringIO:
    """Return a workbook's table as tab-separated text, so that it is read like any other."""
    from python_calamine import CalamineError

    check_is_data(path)
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_WORKBOOK_BYTES // 10**6} MB for workbooks. Save it as CSV.")
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise ValueError(f"{path} is not a readable workbook ({error}). Save it again, or as CSV.") from error
    filled = {name: cells.loc[:, (cells != "").any()] for name, cells in sheets.items() if sheet in (None, name)}
    tables = [cells for cells in filled.values() if min(cells.shape) > 1]
    if len(tables) != 1:
        raise InputError(
            f"{path} has the sheets {some(sheets)}, and exactly one table is needed.",
            "Name its sheet with {}, or save it as a file of its own.",
            "sheet",
        )
    return io.StringIO(tables[0].to_csv(sep="\t", header=False, index=False, lineterminator="\n"))
