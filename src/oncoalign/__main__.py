"""The command line as a process of its own: `oncoalign`, or `python -m oncoalign`."""

import gc
import sys

from oncoalign.cli import main


def start() -> None:
    """Run the command and exit. The libraries' million objects live to the end, so they are seldom collected."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    start()
