"""Time and peak memory of `io.read_matrix`, beside pyarrow's CSV parser alone.

Two tables are written and read: Treehouse's (genes in rows, tabs) and DepMap's (genes in columns, commas). The first
takes about 5 GB of disk. Each reading runs in a fresh process. The bare parser is told the column types, keeps its own
columnar table, and is given the best of several block sizes.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks.common import PAPER_SIZE
from oncoalign.io import read_matrix

N_GENES = 58_581
BLOCK_SIZES = (2**25, 2**27)


def write_table(path, separator, corner, rows, columns):
    """Write log expression with six decimals, half of it zeros. Rows are drawn from a few hundred."""
    rng = np.random.default_rng(0)
    values = np.maximum(rng.normal(0, 4, (min(200, len(rows)), len(columns))), 0).round(6)
    lines = [separator.join(map(str, row)) for row in values.tolist()]
    with path.open("w") as file:
        file.write(separator.join([corner, *columns]) + "\n")
        file.writelines(f"{name}{separator}{lines[i % len(lines)]}\n" for i, name in enumerate(rows))


def bare(path, separator, columns, block_size):
    return csv.read_csv(
        path,
        csv.ReadOptions(block_size=block_size),
        csv.ParseOptions(delimiter=separator),
        csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.float32())),
    )


def measure(function, *arguments):
    """Return the seconds that a call takes, and the bytes by which it raises the process's peak memory."""
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    function(*arguments)
    elapsed = time.perf_counter() - start
    return elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    ) - before


def in_fresh_process(*call):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(measure, *call).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the full number of rows in each file")
    parser.add_argument("--folder", help="where to write the temporary tables")
    options = parser.parse_args()
    genes = [f"ZNF{i}" for i in range(N_GENES)]
    tables = {
        "Treehouse": ("\t", "Gene", genes, [f"TH01_{i:04}_S01" for i in range(PAPER_SIZE["n_tumors"])]),
        "DepMap": (
            ",",
            "",
            [f"ACH-{i:06}" for i in range(PAPER_SIZE["n_models"])],
            [f"{gene} (ENSG{i:011})" for i, gene in enumerate(genes)],
        ),
    }
    print("| Table | Rows × columns | read_matrix | Bare parser | Time ratio | Peak memory | × float32 | Bare peak |")
    print("|---" * 8 + "|")
    for name, (separator, corner, rows, columns) in tables.items():
        rows = rows[: max(1, round(len(rows) * options.scale))]
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            path = Path(folder) / "table.txt"
            write_table(path, separator, corner, rows, columns)
            their_time, their_peak = min(in_fresh_process(bare, path, separator, columns, size) for size in BLOCK_SIZES)
            our_time, our_peak = in_fresh_process(read_matrix, path)
        size = 4 * len(rows) * len(columns)
        print(
            f"| {name} | {len(rows):,} × {len(columns):,} | {our_time:.1f} s | {their_time:.1f} s "
            f"| {our_time / their_time:.2f} | {our_peak / 1e9:.2f} GB | {our_peak / size:.2f} "
            f"| {their_peak / 1e9:.2f} GB |"
        )


if __name__ == "__main__":
    main()
