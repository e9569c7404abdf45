"""The other methods that the papers compare with."""

from typing import Literal, get_args

Baseline = Literal["uncorrected", "combat", "yu", "tsi", "tc", "euclidean", "jaccard", "gene_pair_forest"]
BASELINES: tuple[Baseline, ...] = get_args(Baseline)
