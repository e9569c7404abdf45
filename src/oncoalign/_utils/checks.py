"""Checks on users' input that several functions share. Each error names the cause and the cure."""

import functools
import inspect
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import pandas as pd

from oncoalign._utils.errors import InputError
from oncoalign._utils.log import some
from oncoalign._utils.memory import free_memory

F = TypeVar("F", bound=Callable[..., Any])

#: What each numeric annotation admits, NumPy's numbers included, and the words for it.
NUMBERS: dict[Any, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    int | None: (Integral | None, "a whole number or None"),
    float | None: (Real | None, "a number or None"),
}


def numbers_checked(function: F) -> F:
    """Make a function refuse, before any work, a value that is no number where its annotation asks for one."""
    parameters = inspect.signature(function).parameters
    numeric = {name: NUMBERS[p.annotation] for name, p in parameters.items() if p.annotation in NUMBERS}

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name, value in (*zip(parameters, args, strict=False), *kwargs.items()):
            if name in numeric:
                kind, words = numeric[name]
                if not isinstance(value, kind) or isinstance(value, bool) or value != value:
                    default = f"Leave it out for the default, {parameters[name].default!r}."
                    raise ValueError(f"`{name}` must be {words}, not {value!r}. {default}")
        check_count("seed", kwargs.get("seed"), 0)
        return function(*args, **kwargs)

    return cast(F, checked) if numeric else function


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
    free, where = free_memory()
    if n_bytes > free:
        cause = f"{what} needs {n_bytes / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB is free {where}."
        raise MemoryError(InputError(cause, cure, argument, value))
