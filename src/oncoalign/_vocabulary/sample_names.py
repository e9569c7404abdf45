"""Tell whether two spellings are one sample's name."""

import re
import unicodedata
from itertools import accumulate

import pandas as pd


def _pieces(name: str) -> list[str]:
    """Cut a name at its punctuation. Signs, as in `CD34+` and `ER-`, and primes are part of it."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return re.findall(r"(?:[^\W_]|[+'*]|-+(?=\s|$)(?<!\s-))+", bare.casefold())


def loose_name(name: str) -> str:
    """Drop case and punctuation, except between digits: `P1-1` is `P1.1`, but not `P11`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(_pieces(name)))


def are_cut_alike(one: str, other: str) -> bool:
    """Say whether one name only leaves out punctuation of the other. `KM-H2` and `KMH-2` are two cell lines."""
    a, b = (set(accumulate(map(len, _pieces(name)))) for name in (one, other))
    return a <= b or b <= a


def without_r_prefix(names: pd.Series, others: pd.Series) -> pd.Series:
    """Drop the X that R puts before a digit, unless either side shows that it is part of the names."""
    is_own = names.str.match(r"\d", na=False).any() or others.str.match(r"X\d", na=False).any()
    return names if is_own else names.str.replace(r"^X(?=\d)", "", regex=True)
