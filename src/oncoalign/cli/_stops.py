"""Notice the two things that stop a command from outside, a signal and a full disk, even where a library hides them."""

import errno
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

#: The signals that have arrived during this command.
received: list[int] = []
#: The errors that arose where Python cannot raise them, as when HDF5 fails to flush a data set that goes out of use.
_unraised: list[BaseException] = []


def _stop(number: int, frame: object) -> None:
    received.append(number)
    raise KeyboardInterrupt


def _keep(unraisable: Any) -> None:
    _unraised.append(unraisable.exc_value)


@contextmanager
def watched() -> Iterator[None]:
    """Raise KeyboardInterrupt on each of the signals, except those that are ignored, as under `nohup`."""
    received.clear()
    _unraised.clear()
    handlers, hooks = {number: signal.getsignal(number) for number in SIGNALS}, (sys.unraisablehook, sys.excepthook)
    for number, handler in handlers.items():
        if handler is not signal.SIG_IGN:
            signal.signal(number, _stop)
    # Cython prints such an error through the second hook, and then hands it to the first.
    sys.unraisablehook, sys.excepthook = _keep, lambda *_: None
    try:
        yield
    finally:
        sys.unraisablehook, sys.excepthook = hooks
        for number, handler in handlers.items():
            signal.signal(number, handler)


def ignore_signals() -> None:
    """Let the command finish from here on, whatever arrives."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def raise_hidden() -> None:
    """Raise an interruption or a lack of room that a library has swallowed."""
    if received:
        raise KeyboardInterrupt
    for error in filter(no_room, _unraised):
        raise error


def no_room(error: BaseException) -> str | None:
    """Return the system's words if a write failed for lack of room. HDF5 buries the cause in a long message."""
    buried = re.search(r"errno = (\d+)", str(error))
    number = int(buried[1]) if buried else getattr(error, "errno", None)
    return os.strerror(number) if isinstance(number, int) and number in NO_ROOM else None
