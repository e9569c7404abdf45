"""The package's logger, progress bars, and the listing of names in messages."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

logger = logging.getLogger("oncoalign")

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once a loop has run for three seconds."""
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=3, leave=False, mininterval=1)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Hide the package's warnings, where nobody could act on them."""

    def is_no_warning(record: logging.LogRecord) -> bool:
        return record.levelno != logging.WARNING

    logger.addFilter(is_no_warning)
    try:
        yield
    finally:
        logger.removeFilter(is_no_warning)


def some(names: Collection[object], most: int = 5) -> str:
    """Quote the first few names, and count the rest."""
    shown = ", ".join(repr(str(name)) for name in islice(names, most)) or "none"
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
