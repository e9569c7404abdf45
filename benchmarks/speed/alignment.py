"""Time combine + align + similarity + classify, first and warm, beside a plain version and one matrix product.

Name the cohorts to time: gdsc, paper. Each figure comes from a process of its own.
"""

import sys

import numpy as np
import pandas as pd

import oncoalign as oa
from benchmarks.common import PAPER_SIZE, in_own_process, load_yardstick, peak_gb, seconds, simulated_sides
from benchmarks.tables import markdown


def ours(tumors, lines, flavor=None):
    mdata = oa.pp.combine(tumor=tumors, cell_line=lines)
    oa.tl.align(mdata, flavor=flavor)
    oa.tl.similarity(mdata, flavor=flavor)
    oa.tl.classify(mdata, "lineage", flavor=flavor)


def plain(tumors, lines):
    """Run Celligner as one would first write it, with scanpy and scikit-learn."""
    import scanpy as sc
    from scipy.sparse.linalg import eigsh
    from sklearn.decomposition import PCA
    from sklearn.feature_selection import f_classif
    from sklearn.neighbors import NearestNeighbors

    genes = tumors.var_names.intersection(lines.var_names)
    sides, covariances, selected = [tumors[:, genes].copy(), lines[:, genes].copy()], [], set()
    for side in sides:
        sc.pp.pca(side, n_comps=70)
        sc.pp.neighbors(side, n_neighbors=20, transformer="sklearn")
        sc.tl.leiden(side, resolution=5, flavor="igraph", n_iterations=2)
        frame = side.to_df()
        residuals = (frame - frame.groupby(side.obs["leiden"], observed=True).transform("mean")).to_numpy()
        covariances.append(np.cov(residuals.T, dtype=np.float32))
        selected |= set(np.argsort(-np.nan_to_num(f_classif(side.X, side.obs["leiden"])[0]))[:1000])
    cpcs = eigsh(covariances[0] - covariances[1], 4, which="LA")[1]
    t, m = (side.X - side.X @ cpcs @ cpcs.T for side in sides)
    selected = sorted(selected)

    def neighbors(queries, points, k):
        return NearestNeighbors(n_neighbors=k).fit(points[:, selected]).kneighbors_graph(queries[:, selected])

    pairs = neighbors(t, m, 5).multiply(neighbors(m, t, 50).T).tocsr()
    paired = np.flatnonzero(pairs.getnnz(axis=1))
    partners = pairs[paired].multiply(1 / pairs[paired].sum(axis=1)).astype(np.float32)
    direction = (partners @ m - t[paired]).mean(axis=0)
    direction /= np.linalg.norm(direction)
    t, flat = (x - np.outer((x - x.mean(axis=0)) @ direction, direction) for x in (t, m))
    vectors = partners @ flat - t[paired]
    distances, indices = NearestNeighbors(n_neighbors=5).fit(t[paired][:, selected]).kneighbors(t[:, selected])
    weights = (1 - np.minimum(distances / np.maximum(3 * distances[:, [2]], 1e-8), 1) ** 3) ** 3
    for k in range(5):
        t += (weights[:, k] / weights.sum(axis=1))[:, None] * vectors[indices[:, k]]
    PCA(70).fit_transform(np.vstack([t, m]))
    t, m = (sc.pp.scale(x.T).T for x in (t, m))
    similarity = pd.DataFrame(t @ m.T / len(genes), index=tumors.obs_names)
    return similarity.apply(lambda column: tumors.obs.loc[column.nlargest(25).index, "lineage"].mode()[0])


def measure(cohort, method, first=False):
    if cohort == "gdsc":
        pair = load_yardstick().pan_cancer("gdsc")
        tumors, lines = pair.tumor["rna"], pair.model["rna"]
    else:
        tumors, lines = simulated_sides(**PAPER_SIZE)
    if method == "one product":
        genes = tumors.var_names.intersection(lines.var_names)
        left, right = (np.ascontiguousarray(side[:, genes].X) for side in (tumors, lines))
        return seconds(lambda: left @ right.T, 5), None
    function = {"default": ours, "celligner": lambda t, m: ours(t, m, "celligner"), "plain": plain}[method]
    if first:
        return seconds(lambda: function(tumors, lines)), peak_gb()
    function(tumors[::10, :500].copy(), lines[:, lines.var_names.isin(tumors.var_names[:500])].copy())
    return seconds(lambda: function(tumors, lines), 1 if method == "plain" else 3), peak_gb()


if __name__ == "__main__":
    for cohort in sys.argv[1:] or ["gdsc", "paper"]:
        methods = ("one product", "default", "celligner", "plain")
        rows = {method: in_own_process(measure, cohort, method) for method in methods}
        rows["default, first call"] = min(in_own_process(measure, cohort, "default", True) for _ in range(3))
        table = pd.DataFrame(rows, index=["seconds", "peak GB"], dtype=float).T.rename_axis("method")
        table.insert(1, "products", table["seconds"] / table["seconds"].iloc[0])
        markdown(cohort, table)
