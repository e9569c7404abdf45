"""Open text files and workbooks."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some
from oncoalign._utils.paths import check_is_data
from oncoalign.io._text.limits import SMALLER, STEP_BYTES, Limited, damage_named

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 200_000_000
#: What spreadsheets save. A longer list would make a few accented letters easier to mistake.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp932", "gb18030")
NOT_TEXT = "is not text in one encoding. If it is a workbook or an archive, end its name in .xlsx or .zip."
#: The encoding is told from this much of a file.
JUDGED_BYTES = 2**24


def _only_member(packed: IO[bytes]) -> IO[bytes]:
    with damage_named(packed.name):
        archive = zipfile.ZipFile(packed)
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) == 1:
            return archive.open(names[0])
    raise ValueError(f"{packed.name} holds {some(names)}. Unpack it, and name the one file to read.")


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """Open text in any usual compression and encoding. Every kind of line ending is read as a newline."""
    import chardet
    from xopen import xopen

    check_is_data(path)
    with path.open("rb") as packed:
        source = _only_member(packed) if path.suffix.lower() == ".zip" else packed
        with damage_named(path):
            unpacked = xopen(source, "rb", threads=0)
        file = io.BufferedReader(limited := Limited(unpacked, packed), STEP_BYTES)
        found = chardet.detect(file.read(JUDGED_BYTES), max_bytes=JUDGED_BYTES, include_encodings=ENCODINGS)
        limited.look_ahead()
        file.seek(0)
        try:
            yield io.TextIOWrapper(file, (found["encoding"] or "ascii").replace("ascii", "utf-8"))
        except UnicodeError as error:
            raise ValueError(f"{path} {NOT_TEXT}") from error
        except MemoryError as error:
            if any(isinstance(told, InputError) for told in error.args):
                raise
            raise MemoryError(InputError(f"{path} does not fit in memory.", SMALLER)) from error
        except csv.Error as error:
            raise ValueError(f"{path} has an open quote, or a cell that is too long ({error}). Correct it.") from error


def read_worksheet(path: Path, sheet: str | None) -> list[list[str]]:
    """Return the rows of a workbook's table, without its empty columns."""
    check_is_data(path)
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_WORKBOOK_BYTES // 10**6} MB for workbooks. Save it as CSV.")
    with damage_named(path, "not a readable workbook"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_fits(4 * sum(part.file_size for part in archive.infolist()), f"Reading {path}", "Save it as CSV.")
                if part := archive.testzip():  # calamine would read damaged numbers
                    raise zipfile.BadZipFile(f"{part} fails its checksum")
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    filled = [cells.loc[:, (cells != "").any()] for name, cells in sheets.items() if sheet in (None, name)]
    tables = [cells for cells in filled if min(cells.shape) > 1 or (len(filled) == 1 and cells.size)]
    if len(tables) != 1:
        cause = f"{path} has the sheets {some(sheets)}, and exactly one table is needed."
        raise InputError(cause, "Name its sheet with {}, or save it as a file of its own.", "sheet")
    return [[" ".join(str(cell).split()) for cell in row] for row in tables[0].to_numpy()]
