"""The `oncoalign` command. Nothing heavy is imported until the options have been checked."""

import importlib
import sys
from collections.abc import Sequence

from oncoalign._utils.files import NO_ROOM
from oncoalign.cli import _stops
from oncoalign.cli._console import console, describe, logger
from oncoalign.cli._parser import parse

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, by default that of this process, and return its exit status."""
    args = parse(sys.argv[1:] if argv is None else argv)
    with console(quiet=args.quiet) as args.warnings, _stops.watched():
        try:
            importlib.import_module(f"oncoalign.cli._{args.command}").main(args)
        except (Exception, KeyboardInterrupt) as error:
            if args.debug:
                raise
            if _stops.received:  # a library may have turned the interruption into an error of its own
                logger.error("Interrupted. No result was written or changed.")
                return 128 + _stops.received[0]
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                cure = "No result was changed; make room, and run again."
                logger.error(
                    "Cannot write to %s: %s. %s",
                    getattr(args, "out", error.filename) or "the output",
                    error.strerror,
                    cure,
                )
            elif not isinstance(error, BrokenPipeError):
                logger.error(describe(error))
            return 1
    return 0
