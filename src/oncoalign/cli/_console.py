"""What the user sees: progress on standard output, warnings and errors on standard error."""

import logging
import os
import re
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from oncoalign.cli import _stops
from oncoalign.cli._wording import step_done, worded

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("oncoalign")
#: Some of the library's lines begin with one.
FUNCTION_NAME = r"^[a-z]+(_[a-z]+)+: "


class _Console(logging.Handler):
    def __init__(self, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self.started = time.perf_counter()
        self.warnings: list[str] = []
        self.steps: set[object] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.args, tuple) and str(record.msg).startswith("%s: done in"):
            text = "" if (step := record.args[0]) in self.steps else step_done(str(step)) or ""
            self.steps.add(step)
        else:
            text = re.sub(FUNCTION_NAME, "", record.msg) % record.args if record.args else worded(record.msg)
        text = " ".join(text.split())
        if record.levelno < logging.WARNING:
            _stops.raise_swallowed()  # between two steps is the earliest chance
            with suppress(OSError):  # the work goes on when nobody reads along
                if text:
                    say(f"[{time.perf_counter() - self.started:5.1f} s] {text}")
        elif text not in self.warnings:
            self.warnings.append(text)
            sys.stderr.write(f"oncoalign: {record.levelname.lower()}: {text}\n")


def say(text: str) -> None:
    """Write a line to standard output, at once."""
    try:
        sys.stdout.write(f"{text}\n")
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        raise


def show(table: "pd.DataFrame") -> None:
    """Write a table to standard output, with the usual name first and no empty column."""
    if table.empty:
        return say("There is none.")
    table = table.dropna(axis=1, how="all")
    table = table[sorted(table, key=lambda column: column != "name")].reset_index()
    cells = table.astype(object).where(table.notna(), "-").map(lambda v: f"{v:.3f}" if isinstance(v, float) else v)
    say(cells.to_string(index=False))


def _show_warning(message: Warning | str, category: type[Warning], *_: object) -> None:
    if not issubclass(category, DeprecationWarning | FutureWarning):  # those are for programmers
        logger.warning("%s", message)


@contextmanager
def console(*, quiet: bool) -> Iterator[list[str]]:
    """Show the package's log and the libraries' warnings, a line each. Yield the list that the warnings go to."""
    handler, before = _Console(quiet), (logger.level, logger.propagate)
    logger.addHandler(handler)
    logger.setLevel(handler.level)
    logger.propagate = False
    # Where the home is read-only, matplotlib takes a temporary cache, and says so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            yield handler.warnings
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before[0])
        logger.propagate = before[1]


def describe(error: BaseException) -> str:
    """Say what went wrong, without a traceback."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, ValueError | OSError | MemoryError):
        return worded(error) or "Out of memory. Try --keep, --scheduler, or a larger machine."
    return f"Unexpected {type(error).__name__} ({error}). Run again with --debug, and report what it prints."
