"""Share genes among the pathways that hold them, and pool their evidence within each."""

import numpy as np
import pandas as pd
from scipy import sparse


class Pools:
    """The product `x @ y + activities(x) @ activities(y)`, in which a pathway's genes also agree with each other.

    A gene in n sets gives each a share of 1 / n. So a set that is listed twice counts once.
    """

    def __init__(self, gene_sets: pd.DataFrame, genes: pd.Index) -> None:
        columns = genes.get_indexer(gene_sets["target"])
        rows, names = pd.factorize(gene_sets["source"][columns >= 0])
        columns = columns[columns >= 0]
        shares = 1 / np.bincount(columns)[columns]
        loadings = (shares / np.sqrt(np.bincount(rows, shares)[rows])).astype(np.float32)
        self.loadings = sparse.csr_array((loadings, (rows, columns)), shape=(len(names), len(genes)))

    def lengths(self, profiles: np.ndarray) -> np.ndarray:
        """Return the root of each row's product with itself."""
        return np.sqrt(np.vecdot(profiles, profiles) + np.square(self.loadings @ profiles.T).sum(axis=0))

    def pooled(self, profiles: np.ndarray) -> np.ndarray:
        """Add to each gene its pathways' means. The plain product with another profile is then the pooled one."""
        return profiles + (self.loadings.T @ (self.loadings @ profiles.T)).T

    def terms(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Split the products of paired rows over the genes."""
        return (one * self.pooled(other) + other * self.pooled(one)) / 2
