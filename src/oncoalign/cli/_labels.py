"""Check the columns that the options name."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def filled(tumors: "pd.DataFrame") -> list[str]:
    """List the columns in which some tumor has a value."""
    return [str(name) for name, column in tumors.items() if column.dropna().astype(str).str.strip().ne("").any()]


def check_column(tumors: "pd.DataFrame", name: str, option: str) -> None:
    """Refuse a column in which no tumor has a value."""
    if name not in (names := filled(tumors)):
        raise ValueError(
            f"{option}: no tumor has a value in a column {name!r}. Choose from {', '.join(names[:30])}; "
            "or add it with --tumor-sheet."
        )
