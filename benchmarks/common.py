"""What the benchmark scripts share: the real cohorts and a timer."""

import os
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("ONCOALIGN_SHARED", Path(__file__).parents[2] / "shared"))

#: Tumors, cell lines and genes in the Celligner paper.
PAPER_SIZE = {"n_tumors": 12_236, "n_models": 1_249, "n_genes": 19_188}


def load_yardstick():
    """Import the module that loads the real cohorts and scores them."""
    if not SHARED.is_dir():
        sys.exit(f"This benchmark needs the real cohorts in {SHARED}; set ONCOALIGN_SHARED to their folder.")
    sys.path.insert(0, str(SHARED))
    import yardstick

    return yardstick


def seconds(function, repeats=1):
    """Return the shortest time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)
