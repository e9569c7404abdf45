"""A random forest on the order of gene pairs, in the manner of CancerCellNet (Peng et al. 2021)."""

from collections import Counter

import numpy as np

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.correlation import unit_rows

#: For each class: training tumors, marker genes in each direction, and pairs.
N_TRAINING, N_MARKERS, N_PAIRS = 60, 25, 70
MOST_PAIRS_PER_GENE = 3
N_SHUFFLED = 70
N_TREES = 300


def class_probabilities(tumors: Rows, classes: np.ndarray, models: Rows, seed: int) -> np.ndarray:
    """Return classes (numbered from 0) by models. What a column lacks of 1 went to the class of shuffled profiles."""
    from sklearn.ensemble import RandomForestClassifier

    rng = np.random.default_rng(seed)
    n_classes = classes.max() + 1
    chosen = np.sort(
        np.concatenate([rng.permutation(np.flatnonzero(classes == c))[:N_TRAINING] for c in range(n_classes)])
    )
    expression, classes = tumors.subset(chosen).dense(), classes[chosen]
    templates = unit_rows((classes == np.arange(n_classes)[:, None]).astype(expression.dtype))
    markers = np.argsort(np.nan_to_num(templates @ unit_rows(expression.T).T), axis=1)
    markers = np.hstack([markers[:, :N_MARKERS], markers[:, -N_MARKERS:]])
    pairs = [_best_pairs(expression, np.unique(genes), t) for genes, t in zip(markers, templates, strict=True)]
    first, second = np.unique(np.concatenate(pairs), axis=0).T

    shuffled = rng.permuted(expression[rng.integers(len(expression), size=N_SHUFFLED)], axis=1)
    training = np.concatenate([_above(part, first, second) for part in (expression, shuffled)])
    forest = RandomForestClassifier(N_TREES, class_weight="balanced", n_jobs=-1, random_state=seed)
    forest.fit(training, np.concatenate([classes, np.full(N_SHUFFLED, n_classes)]))
    forest.set_params(n_jobs=1)  # threads would add up the trees in an order that varies
    return forest.predict_proba(models.stack(_above, first, second))[:, :n_classes].T.astype(np.float32)


def _above(block: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return block[:, first] > block[:, second]


def _best_pairs(expression: np.ndarray, genes: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Pick the pairs of these genes whose order correlates best with a class, using no gene too often."""
    first, second = np.triu_indices(len(genes), 1)
    orders = _above(expression[:, genes], first, second).T.astype(template.dtype)
    uses: Counter[int] = Counter()
    picked = []
    for i in np.argsort(-np.abs(np.nan_to_num(unit_rows(orders) @ template)), kind="stable"):
        pair = genes[first[i]], genes[second[i]]
        if max(uses[pair[0]], uses[pair[1]]) < MOST_PAIRS_PER_GENE:
            uses.update(pair)
            picked.append(pair)
    return np.array(picked[:N_PAIRS])
