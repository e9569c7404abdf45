"""Turn cells of text into numbers."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oncoalign._utils.errors import InputError
from oncoalign._vocabulary.missing import MISSING

#: Generous, so that a badly written number is reported, and its column is not set aside as text.
_NUMBER = re.compile(r"\W*(inf|\d[\d\W]*(e[-+]?\d+)?)", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Say whether a cell is meant as a number."""
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    """Say whether a cell is neither a number nor missing."""
    return not is_number(cell) and cell.lower() not in MISSING


def is_fraction(cell: str) -> bool:
    """Say whether a cell is a number that is not whole, as no identifier is."""
    return re.fullmatch(r"-?(\d*[.,]0*[1-9]\d*|[\d.,]+[eE]-\d+)", cell) is not None


def decimal_mark(cells: Iterable[str], separator: str, where: object) -> str:
    """Tell the decimal mark from some cells, and refuse numbers such as `1,234` that could be read in two ways."""
    marked = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
    usual, other = (",", ".") if separator == ";" else (".", ",")
    unusual = [cell for cell in marked if other in cell]
    if not unusual or any(usual in cell for cell in marked):
        return usual
    if all(re.fullmatch(rf"-?[1-9]\d{{0,2}}([{other}]\d{{3}})+", cell) for cell in unusual):
        raise InputError(
            f"In {where}, the {other!r} in {unusual[0]!r} could mark decimals or thousands.",
            "Save the file without thousands separators, or, for decimals, pass {}.",
            "decimal",
            other,
        )
    return other


def to_numbers(cells: pa.Array, decimal: str, dtype: type, locate: Callable[[int], str]) -> np.ndarray:
    """Convert strings, which may be padded. `locate` says where the cell at a position came from, for the error."""
    cells = pc.utf8_trim_whitespace(cells)
    text = pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING, cells.type)), None, cells)
    text = pc.replace_substring(text, "−", "-")
    if decimal == ",":  # a point among decimal commas may separate thousands, so it must not parse
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    try:
        return text.cast(pa.from_numpy_dtype(dtype)).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        valid = pc.match_substring_regex(text, r"(?i)^[-+]?(inf(inity)?|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)$")
        position = pc.index(valid, False).as_py()
        raise ValueError(
            f"{cells[position].as_py()!r} in {locate(position)} is not a number. Write numbers with {decimal!r} as "
            "the decimal mark and no thousands separators, and missing values as NA."
        ) from None
