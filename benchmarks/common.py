"""What the benchmark scripts share: the cohorts, a timer and fresh processes."""

import gc
import json
import os
import resource
import subprocess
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
        gc.collect()  # a MuData holds cycles, so the last run's would still be in memory
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_gb():
    """Return the most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6 / 1.024)


def simulated_sides(**size):
    """Return simulated tumors and cell lines, expression only, as two AnnData."""
    import oncoalign as oa

    rna = oa.datasets.simulate(**size, modalities=("rna",))["rna"]
    return [rna[rna.obs["kind"] == kind].copy() for kind in ("tumor", "cell_line")]


def in_own_process(function, *arguments, env=None):
    """Call a function of the running script in a fresh process. Arguments and result travel as JSON."""
    module = sys.modules["__main__"].__spec__.name
    code = (
        "import json, logging, sys; logging.disable(logging.WARNING);"
        f"from {module} import {function.__name__} as f; print(json.dumps(f(*json.loads(sys.argv[1]))))"
    )
    command = [sys.executable, "-W", "ignore", "-c", code, json.dumps(arguments)]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | (env or {}))
    return json.loads(done.stdout.splitlines()[-1])


def load_trials():
    """Import the module of questions with known answers, which stands beside the yardstick."""
    load_yardstick()
    import trials

    return trials
