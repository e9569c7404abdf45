"""Turn a request to stop into an exception, so that temporary files are removed on the way out."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

#: The signals that have arrived during this command.
received: list[int] = []


def _stop(number: int, frame: object) -> None:
    received.append(number)
    raise KeyboardInterrupt


@contextmanager
def caught() -> Iterator[None]:
    """Raise KeyboardInterrupt on each of the signals, except those that are ignored, as under `nohup`."""
    received.clear()
    before = {number: signal.getsignal(number) for number in STOPS}
    for number, handler in before.items():
        if handler is not signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def ignore() -> None:
    """Let the command finish from here on, whatever arrives."""
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)
