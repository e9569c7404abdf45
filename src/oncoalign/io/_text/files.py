"""Open text files and workbooks."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some
from oncoalign._utils.paths import check_is_data

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 200_000_000
#: What spreadsheets save. A longer list would make a few accented letters easier to mistake.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "gb18030")
#: The encoding is told from this much of a file.
JUDGED_BYTES = 2**24


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise ValueError(f"{path} holds {some(names)}. Unpack it, and name the one file to read.")
        return archive.open(names[0])


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """Open text in any usual compression and encoding. Every kind of line ending is read as a newline."""
    import chardet
    from xopen import xopen

    check_is_data(path)
    try:
        with xopen(_only_member(path) if path.suffix.lower() == ".zip" else path, "rb", threads=0) as file:
            found = chardet.detect(file.read(JUDGED_BYTES), max_bytes=JUDGED_BYTES, include_encodings=ENCODINGS)
            file.seek(0)
            yield io.TextIOWrapper(file, (found["encoding"] or "ascii").replace("ascii", "utf-8"))
    except UnicodeError as error:
        raise ValueError(f"{path} is not text in one encoding. Save it as 'CSV UTF-8' or as .xlsx.") from error
    except (EOFError, OSError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{path} is cut short, damaged or misnamed ({error}). Download it again.") from error


def read_worksheet(path: Path, sheet: str | None) -> list[list[str]]:
    """Return the rows of a workbook's table, without its empty columns."""
    from python_calamine import CalamineError

    check_is_data(path)
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_WORKBOOK_BYTES // 10**6} MB for workbooks. Save it as CSV.")
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise ValueError(f"{path} is not a readable workbook ({error}). Save it again, or as CSV.") from error
    filled = [cells.loc[:, (cells != "").any()] for name, cells in sheets.items() if sheet in (None, name)]
    tables = [cells for cells in filled if min(cells.shape) > 1 or (len(filled) == 1 and cells.size)]
    if len(tables) != 1:
        cause = f"{path} has the sheets {some(sheets)}, and exactly one table is needed."
        raise InputError(cause, "Name its sheet with {}, or save it as a file of its own.", "sheet")
    return [[str(cell).replace("\n", " ").strip() for cell in row] for row in tables[0].to_numpy()]
