"""Checks on users' input that several functions share. Each error names the cause and the cure."""

from collections.abc import Collection
from numbers import Integral

import pandas as pd

from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        raise ValueError(f"`{name}` must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse anything but `None` or a whole number of at least `least`."""
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise ValueError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")


def check_unique(names: pd.Index, what: str, where: str) -> None:
    """Refuse repeated names."""
    if not names.is_unique:
        repeated = names[names.duplicated()].unique()
        raise ValueError(
            f"There are duplicate {what} in {where}: {some(repeated)}. Keep one of each, merge them, or rename them."
        )


def check_fits(n_bytes: float, what: str, cure: str, argument: str | None = None, value: object = None) -> None:
    """Refuse, before any work, a result that needs more memory than is free. The cure is as in an InputError."""
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        cause = f"{what} needs {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free."
        raise MemoryError(InputError(cause, cure, argument, value))
