"""Our UMAP against umap-learn's. That library compiles for half a minute, so no other test imports it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from oncoalign._core.linalg.neighbors import neighbor_graph
from oncoalign._core.linalg.umap import fuzzy_graph, umap

K = 10


def kept_neighbors(points, layout):
    """Give the share of each point's nearest neighbours that are among its nearest in the layout."""
    before, after = (np.argsort(cdist(x, x), axis=1)[:, 1 : K + 1] for x in (points, layout))
    return np.mean([len(set(a) & set(b)) / K for a, b in zip(before, after, strict=True)])


@pytest.mark.filterwarnings("ignore::FutureWarning:umap")
def test_neighbors_are_kept_as_well_as_by_umap_learn(aligned):
    from umap import UMAP

    points = np.asarray(aligned.obsm["X_aligned"])
    layouts = [
        umap(points, fuzzy_graph(*neighbor_graph(points, K)), min_dist=0.5),
        UMAP(n_neighbors=K, min_dist=0.5, random_state=0, n_jobs=1).fit_transform(points),
        points[:, :2],
    ]
    ours, theirs, start = (kept_neighbors(points, layout) for layout in layouts)
    assert ours > theirs - 0.02 > start
    ours, theirs, start = (trustworthiness(points, layout, n_neighbors=K) for layout in layouts)
    assert ours > theirs - 0.005 > start
