"""Run the command line as `python -m oncoalign`."""

import sys

from oncoalign.cli import main

if __name__ == "__main__":
    sys.exit(main())
