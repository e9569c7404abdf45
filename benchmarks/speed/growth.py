"""How time and memory grow with the cohort and its shape, and the size from which pynndescent wins."""

import sys
import tracemalloc

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.common import PAPER_SIZE, in_own_process, seconds, simulated_sides
from benchmarks.speed.alignment import ours
from benchmarks.tables import markdown
from oncoalign._core.linalg import neighbors

FORMS = {"float32": np.asarray, "float64": np.float64, "sparse": sparse.csr_matrix, "Fortran order": np.asfortranarray}


def measure(n_tumors, n_models, n_genes, form="float32"):
    ours(*simulated_sides(n_tumors=100, n_models=30, n_genes=200))
    sides = simulated_sides(n_tumors=n_tumors, n_models=n_models, n_genes=n_genes)
    for side in sides:
        side.X = FORMS[form](side.X)
    took = seconds(lambda: ours(*sides), 2)
    tracemalloc.start()
    ours(*sides)
    return n_tumors, n_models, n_genes, form, took, tracemalloc.get_traced_memory()[1] / 1e9


def shapes():
    cases = [(n, 1249, 8000) for n in (12_236, 122_360)] + [(200, 20_000, 19_188), (3000, 500, 60_000)]
    cases += [(*PAPER_SIZE.values(), form) for form in FORMS]
    columns = ["tumors", "models", "genes", "input", "seconds", "GB beyond the input"]
    table = pd.DataFrame([in_own_process(measure, *case) for case in cases], columns=columns)
    markdown("Shapes", table.set_index("tumors"), digits=1)


def search():
    from pynndescent import NNDescent

    from oncoalign._core.arrays.blocks import Rows
    from oncoalign._core.linalg.pca import pca

    NNDescent(np.random.default_rng(0).random((5000, 70), dtype=np.float32))
    rows = {}
    for n in (12_500, 50_000, 100_000, 200_000):
        points = pca(Rows(simulated_sides(n_tumors=n, n_models=10, n_genes=2000)[0].X), 70).scores
        found = []
        exact = seconds(lambda p=points, f=found: f.append(neighbors.nearest(p, p, 20)[0]))
        approximate = seconds(lambda p=points, f=found: f.append(neighbors.approximate_graph(p, 20, seed=0)[0]))
        rows[n] = exact, approximate, (found[0][:, :, None] == found[1][:, None]).any(axis=2).mean()
    markdown("Neighbours", pd.DataFrame(rows, index=["exact, s", "pynndescent, s", "recall"]).T.rename_axis("points"))


if __name__ == "__main__":
    for section in sys.argv[1:] or ["shapes", "search"]:
        {"shapes": shapes, "search": search}[section]()
