"""Celligner (Warren et al. 2021), with the clusters given. Matrices are samples by genes."""

from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist

from .limma import indicators, moderated_f, residuals


def shared_neighbor_graph(points, k=20):
    neighbors = [set(np.argsort(row)[:k]) for row in cdist(points, points)]
    jaccard = np.array([[len(a & b) / len(a | b) for b in neighbors] for a in neighbors])
    return np.where(jaccard >= 1 / 15, jaccard, 0)


def selected_genes(tumors, models, tumor_clusters, model_clusters, n_top=1000):
    tops = [np.argsort(-moderated_f(*side))[:n_top] for side in ((tumors, tumor_clusters), (models, model_clusters))]
    return np.union1d(*tops)


def contrastive_components(tumors, models, tumor_clusters, model_clusters, n=4):
    """Return the highest eigenvalues, and their vectors as columns, each with its largest entry positive."""
    of_tumors = np.cov(residuals(indicators(tumor_clusters), tumors), rowvar=False)
    of_models = np.cov(residuals(indicators(model_clusters), models), rowvar=False)
    values, vectors = np.linalg.eigh(of_tumors - of_models)
    values, vectors = values[::-1][:n], vectors[:, ::-1][:, :n]
    return values, vectors * [np.sign(max(vector, key=abs)) for vector in vectors.T]


def without(vectors, values):
    return values - values @ vectors @ vectors.T


def mutual_pairs(tumors, models, k_tumors=50, k_models=5):
    distances = cdist(tumors, models)
    return {
        (t, m)
        for t in range(len(tumors))
        for m in np.argsort(distances[t])[:k_models]
        if t in np.argsort(distances[:, m])[:k_tumors]
    }


def corrected_tumors(tumors, models, genes, pairs, k=5):
    paired = sorted({t for t, _ in pairs})

    def corrections(tumors, models):
        return np.array([np.mean([models[m] - tumors[t] for t, m in pairs if t == own], axis=0) for own in paired])

    direction = corrections(tumors, models).mean(axis=0)
    direction /= np.linalg.norm(direction)
    tumors, models = (x - np.outer((x - x.mean(axis=0)) @ direction, direction) for x in (tumors, models))
    vectors, moves = corrections(tumors, models), []
    for distances in cdist(tumors[:, genes], tumors[paired][:, genes]):
        nearest = np.argsort(distances)[:k]
        bandwidth = 3 * distances[nearest[int(np.ceil(k / 2)) - 1]]
        weights = (1 - np.minimum(distances[nearest] / bandwidth, 1) ** 3) ** 3
        moves.append(np.average(vectors[nearest], axis=0, weights=weights))
    return tumors + moves


def similarity(tumors, models):
    return np.corrcoef(tumors, models)[: len(tumors), len(tumors) :]


def vote(similarity, tumor_labels, k=25):
    """Return each model's call and its share of the votes. A tie goes to the first label in the alphabet."""
    calls, shares = [], []
    for scores in similarity.T:
        votes = Counter(tumor_labels[np.argsort(-scores)[:k]])
        calls.append(max(sorted(votes), key=votes.get))
        shares.append(votes[calls[-1]] / k)
    return calls, shares
