"""Time the import and each command as a fresh process, with its peak memory. It needs Linux or macOS."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import PAPER_SIZE, SHARED

ONCOALIGN = ["-m", "oncoalign"]
#: A child inherits its parent's peak memory, so even the inputs are made in a process of their own.
SIMULATE = """
import oncoalign as oa
rna = oa.datasets.simulate(modalities=["rna"], **{size})["rna"]
for kind in ("tumor", "cell_line"):
    oa.io.write(rna[rna.obs["kind"] == kind].copy(), kind + ".h5ad")
oa.io.write(rna[-100:].copy(), "query.h5ad")
"""


def measure(arguments, folder):
    """Return the seconds and the peak gigabytes of one Python process."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"This failed: {' '.join(map(str, arguments))}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def cohort_commands(name, tumors, models, query, lineage, target):
    out = f"result-{Path(tumors).stem}"
    yield f"`run`, {name}", [*ONCOALIGN, "run", "--tumors", tumors, "--models", models, "--out", out], target
    yield f"`rank`, {name}", [*ONCOALIGN, "rank", out, "--where", f"lineage={lineage}"], None
    project = [*ONCOALIGN, "project", out, "--query", query, "--out"]
    yield f"`project`, {name}", [*project, f"{out}-new"], None
    yield f"`project --no-report`, {name}", [*project, f"{out}-bare", "--no-report"], None


def commands(size):
    """Yield each row's name, Python's arguments, and the target in seconds. A row without a name is not shown."""
    yield "`import oncoalign`", ["-c", "import oncoalign"], 2
    yield "`--help`", [*ONCOALIGN, "--help"], 0.5
    yield "`demo`, empty numba cache", [*ONCOALIGN, "demo", "--out", "first"], 30
    yield "`demo`, again", [*ONCOALIGN, "demo", "--out", "second"], 15
    if SHARED.is_dir():
        files = [SHARED.resolve() / f"data/expression/{n}.h5ad" for n in ("tcga_tumors", "gdsc_lines", "hpa_lines")]
        yield from cohort_commands("TCGA and GDSC", *files, "skin", None)
    yield None, ["-c", SIMULATE.format(size=size)], None
    name = "simulated, {n_tumors:,} + {n_models:,} by {n_genes:,}".format(**size)
    target = 45 if size == PAPER_SIZE else None
    yield from cohort_commands(name, "tumor.h5ad", "cell_line.h5ad", "query.h5ad", "sim_01", target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the paper's samples and genes")
    scale = parser.parse_args().scale
    print("| Command | Seconds | Target | Peak memory (GB) |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments, target in commands({key: round(n * scale) for key, n in PAPER_SIZE.items()}):
            elapsed, peak = measure(arguments, Path(folder))
            if name:
                print(f"| {name} | {elapsed:.2f} | {target or '–'} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()
