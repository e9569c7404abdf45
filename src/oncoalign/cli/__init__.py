"""The `oncoalign` command. Nothing heavy is imported until the options have been checked."""

import importlib
import sys
from collections.abc import Sequence

from oncoalign.cli import _signals
from oncoalign.cli._console import console, describe, logger
from oncoalign.cli._parser import parse

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = parse(sys.argv[1:] if argv is None else argv)
    with console(quiet=args.quiet) as args.warnings, _signals.caught():
        try:
            importlib.import_module(f"oncoalign.cli._{args.command}").main(args)
        except (Exception, KeyboardInterrupt) as error:
            if args.debug:
                raise
            # A library may have turned the interruption into an error of its own.
            if _signals.received:
                logger.error("Interrupted. No result was written or changed.")
                return 128 + _signals.received[0]
            if not isinstance(error, BrokenPipeError):
                logger.error(describe(error))
            return 1
    return 0
