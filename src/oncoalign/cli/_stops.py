"""Stop a command on a signal, even where a library swallows the interruption."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

#: The signals that have arrived during this command.
received: list[int] = []


def _stop(number: int, frame: object) -> None:
    received.append(number)
    raise KeyboardInterrupt


@contextmanager
def watched() -> Iterator[None]:
    """Raise KeyboardInterrupt on each of the signals, except those that are ignored, as under `nohup`."""
    received.clear()
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    for number, handler in handlers.items():
        if handler is not signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def ignore_signals() -> None:
    """Let the command finish from here on, whatever arrives."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def raise_swallowed() -> None:
    """Raise an interruption that a library has swallowed."""
    if received:
        raise KeyboardInterrupt
