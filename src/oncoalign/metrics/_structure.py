"""Whether the tumors' rows of a similarity carry their annotation: CTDPathSim2.0's k-means and forest."""

import numpy as np
import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented

#: The most tumors that one tree is grown on, which bounds the forest's cost.
TUMORS_PER_TREE = 2000


@documented
def kmeans_rand_index(
    data: Data,
    label: str = "lineage",
    *,
    min_tumors: int = 10,
    key: str = keys.SIMILARITY,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.Series:
    """Cluster the tumors by their similarities to the models, and compare the clusters with a label.

    k-means makes as many clusters as there are labels. An absent pair takes the lowest similarity that is stored.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column to compare with.
    min_tumors
        Leave out the labels with fewer tumors.
    %(key)s
    %(seed)s
    %(kinds)s

    Returns
    -------
    `rand_index` as in the paper, which is high even by chance when there are many labels; `adjusted_rand_index`, which
    is 0 by chance; `n_tumors` and `n_labels`.

    Examples
    --------
    %(combat_example)s
    >>> bool(oa.metrics.kmeans_rand_index(mdata, key="combat")["rand_index"] > 0.7)
    True
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score, rand_score

    profiles, classes = _profiles(Cohort(data, batch_key, tumor_label), label, key, min_tumors)
    clusters = KMeans(classes.max() + 1, n_init=3, random_state=seed).fit_predict(profiles)
    scores = {
        "rand_index": rand_score(classes, clusters),
        "adjusted_rand_index": adjusted_rand_score(classes, clusters),
    }
    return _with_sizes(scores, classes, key)


@documented
def forest_accuracy(
    data: Data,
    label: str = "lineage",
    *,
    min_tumors: int = 10,
    key: str = keys.SIMILARITY,
    seed: int = 0,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> pd.Series:
    """Train a random forest to tell a tumor's label from its similarities to the models, and test it.

    It learns on three quarters of each label's tumors. An absent pair takes the lowest similarity that is stored.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column to learn.
    min_tumors
        Leave out the labels with fewer tumors.
    %(key)s
    %(seed)s
    %(kinds)s

    Returns
    -------
    On the held-out quarter: `accuracy`, `balanced_accuracy` (its mean over labels) and `majority_accuracy` (of always
    naming the commonest label). Also `n_tumors` and `n_labels`.

    Examples
    --------
    %(combat_example)s
    >>> bool(oa.metrics.forest_accuracy(mdata, key="combat")["accuracy"] > 0.9)
    True
    """
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import train_test_split

    profiles, classes = _profiles(Cohort(data, batch_key, tumor_label), label, key, min_tumors)
    train, test, known, truth = train_test_split(profiles, classes, test_size=0.25, stratify=classes, random_state=seed)
    forest = RandomForestClassifier(max_samples=min(len(train), TUMORS_PER_TREE), n_jobs=-1, random_state=seed)
    called = forest.fit(train, known).predict(test)
    scores = {
        "accuracy": np.mean(called == truth),
        "balanced_accuracy": balanced_accuracy_score(truth, called),
        "majority_accuracy": np.mean(truth == np.bincount(known).argmax()),
    }
    return _with_sizes(scores, classes, key)


def _profiles(cohort: Cohort, label: str, key: str, min_tumors: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the similarities of the tumors whose label is common enough, and those labels as numbers."""
    check_count("min_tumors", min_tumors, 4)
    scores = from_obsp(cohort, key).dropna(how="all").dropna(axis=1, how="all")
    labels = cohort.labels(label)[scores.index]
    labels = labels[labels.map(labels.value_counts()) >= min_tumors]
    if labels.nunique() < 2:
        raise ValueError(
            f"Fewer than two values of column {label!r} have {min_tumors} tumors with a similarity. "
            "Choose another label, or lower `min_tumors`."
        )
    profiles = scores.loc[labels.index].to_numpy()
    return np.nan_to_num(profiles, nan=np.nanmin(profiles)), pd.factorize(labels, sort=True)[0]


def _with_sizes(scores: dict[str, float], classes: np.ndarray, key: str) -> pd.Series:
    return pd.Series({**scores, "n_tumors": len(classes), "n_labels": classes.max() + 1}, name=key)
