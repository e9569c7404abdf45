"""The samples of a simulated cohort, and what is true of each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oncoalign._data.storable import text_index

CELL_TYPES = ("sim_t_cell", "sim_b_cell", "sim_myeloid", "sim_fibroblast", "sim_endothelial")
SUBTYPES_PER_LINEAGE = 2
N_PROGRAMMES = 120


def numbered(prefix: str, count: int) -> pd.Index:
    """Return `count` names that sort in the order of their numbers."""
    digits = max(2, len(str(count)))
    return text_index([f"{prefix}{i:0{digits}}" for i in range(1, count + 1)])


@dataclass(frozen=True)
class Samples:
    """Tumors, then cell lines. Every array has one row for each sample."""

    obs: pd.DataFrame
    lineages: pd.Index
    subtypes: pd.Index
    #: Positions in `subtypes`.
    subtype: np.ndarray
    #: How strongly a sample shows its lineage and subtype: about 1, and near 0 if it is undifferentiated.
    identity: np.ndarray
    #: The strength of the culture effect: 0 in tumors.
    culture: np.ndarray
    #: The activity of each expression programme.
    programmes: np.ndarray
    #: The share of cancer cells, then of each of `CELL_TYPES`.
    proportions: np.ndarray


def _assign(rng: np.random.Generator, n: int, lineages: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Draw subtypes: half of the samples are dealt out evenly, so that no lineage is empty."""
    even = np.resize(lineages, max(n // 2, min(n, len(lineages))))
    uneven = rng.choice(lineages, n - len(even), p=weights[lineages] / weights[lineages].sum())
    lineage = np.sort(np.concatenate([even, uneven]))
    return (lineage * SUBTYPES_PER_LINEAGE + np.arange(n) % SUBTYPES_PER_LINEAGE)[rng.permutation(n)]


def draw_samples(rng: np.random.Generator, n_tumors: int, n_models: int) -> Samples:
    """Draw a cohort whose last lineages have only models, and those before them only tumors."""
    n = n_tumors + n_models
    n_lineages = max(4, round(np.sqrt(n_tumors) / 3))
    one_sided = max(1, n_lineages // 10)
    shared, only_tumors, only_models = np.split(np.arange(n_lineages), [-2 * one_sided, -one_sided])
    weights = rng.lognormal(0, 0.6, n_lineages)
    subtype = np.concatenate(
        [
            _assign(rng, n_tumors, np.concatenate([shared, only_tumors]), weights),
            _assign(rng, n_models, np.concatenate([shared, only_models]), weights),
        ]
    )
    is_model = np.arange(n) >= n_tumors
    programmes = rng.standard_normal((n, N_PROGRAMMES), dtype=np.float32)
    undifferentiated = np.zeros(n, dtype=bool)
    candidates = np.flatnonzero(is_model & np.isin(subtype // SUBTYPES_PER_LINEAGE, shared))
    undifferentiated[rng.choice(candidates, n_models // 12, replace=False)] = True

    patient = np.arange(n)
    siblings, elders = rng.choice(np.flatnonzero(is_model), (2, max(1, n_models // 30)), replace=False)
    lineage = subtype // SUBTYPES_PER_LINEAGE
    spare = np.bincount(lineage[is_model])[lineage[siblings]] > 1  # a lineage keeps its only line
    siblings, elders = siblings[spare], elders[spare]
    for values in (patient, subtype, undifferentiated):
        values[siblings] = values[elders]
    programmes[siblings] = 0.95 * programmes[elders] + 0.3 * programmes[siblings]

    purity = np.where(is_model, 1.0, 0.15 + 0.83 * rng.beta(4, 2.2, n))
    normal = rng.dirichlet([2.0, 1.0, 2.0, 3.0, 1.0], n) * (1 - purity)[:, None]
    lineages = numbered("sim_", n_lineages)
    subtypes = text_index([lineage + letter for lineage in lineages for letter in "ab"])
    obs = pd.DataFrame(
        {
            "lineage": lineages[subtype // SUBTYPES_PER_LINEAGE],
            "subtype": subtypes[subtype],
            "purity": np.where(is_model, np.nan, purity),
            "patient": numbered("SIM-P", n)[patient],
            "undifferentiated": undifferentiated,
        },
        index=text_index([*numbered("SIM-T", n_tumors), *numbered("SIM-M", n_models)]),
    )
    return Samples(
        obs=obs,
        lineages=lineages,
        subtypes=subtypes,
        subtype=subtype,
        identity=(np.where(undifferentiated, 0.15, 1.0) * rng.normal(1, 0.12, n)).astype(np.float32),
        culture=(is_model * rng.normal(1, 0.15, n)).astype(np.float32),
        programmes=programmes,
        proportions=np.column_stack([purity, normal]).astype(np.float32),
    )
