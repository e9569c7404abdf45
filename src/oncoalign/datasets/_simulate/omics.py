"""The genes of a simulated cohort, and the measurements that follow from them and from the samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from oncoalign._core.arrays.blocks import row_slices
from oncoalign.datasets._simulate.samples import CELL_TYPES, N_PROGRAMMES, SUBTYPES_PER_LINEAGE, Samples, numbered

N_SEGMENTS = 40
N_NAMED_PROGRAMMES = 10
N_INERT_SETS = 20


@dataclass(frozen=True)
class Genes:
    """What acts on each gene. Effects are log2 changes, with one column for each gene."""

    names: pd.Index
    #: Planted gene sets, as gene positions.
    sets: dict[str, np.ndarray]
    drivers: np.ndarray
    baseline: np.ndarray
    #: One row for each subtype, its lineage's effect included.
    subtypes: np.ndarray
    #: One row for each programme, then the culture effect, then the undifferentiated state.
    loadings: np.ndarray
    #: One row for each of `CELL_TYPES`.
    normal_cells: np.ndarray
    #: The chromosomal segment that holds each gene.
    segment: np.ndarray
    #: The log2 copy ratio of each subtype in each segment.
    segment_changes: np.ndarray


def draw_genes(rng: np.random.Generator, n_genes: int, samples: Samples) -> Genes:
    """Draw effects that are strong in one gene set each, and faint in all other genes."""
    set_size = int(np.clip(n_genes // 40, 12, 200))
    sets: dict[str, np.ndarray] = {}

    def effects(names: pd.Index | list[str], strong: float, faint: float) -> np.ndarray:
        rows = rng.normal(0, faint, (len(names), n_genes))
        for name, row in zip(names, rows, strict=True):
            members = sets[name.upper()] = np.sort(rng.choice(n_genes, set_size, replace=False))
            row[members] += strong * rng.uniform(0.5, 1.5, set_size)
        return rows

    subtypes = np.repeat(effects(samples.lineages, 3.0, 0.5), SUBTYPES_PER_LINEAGE, axis=0)
    subtypes += effects(samples.subtypes, 2.0, 0.2)
    programmes = np.vstack(
        [
            effects(numbered("sim_programme_", N_NAMED_PROGRAMMES), 4.0, 0.75),
            rng.standard_normal((N_PROGRAMMES - N_NAMED_PROGRAMMES, n_genes)),
        ]
    )
    programmes *= 0.4 / np.sqrt(np.arange(3, N_PROGRAMMES + 3))[:, None]  # variance falls as 1 / rank
    states = [effects(["sim_culture"], 2.0, 0.7), effects(["sim_mesenchymal"], 3.5, 0.45)]
    normal_cells = effects(list(CELL_TYPES), 6.0, 0.6) + rng.normal(0, 0.6, n_genes)
    effects(numbered("sim_inert_", N_INERT_SETS), 0.0, 0.0)

    baseline = np.where(rng.random(n_genes) < 0.25, rng.normal(-1.5, 1.5, n_genes), rng.normal(4.0, 1.7, n_genes))
    for name in CELL_TYPES:  # cancer cells hardly express the markers of normal cells
        baseline[sets[name.upper()]] = rng.normal(0, 1, set_size)
    return Genes(
        names=numbered("SIMG", n_genes),
        sets=sets,
        drivers=np.unique([rng.choice(sets[name.upper()], set_size // 6) for name in samples.subtypes]),
        baseline=baseline.astype(np.float32),
        subtypes=subtypes.astype(np.float32),
        loadings=np.vstack([programmes, *states]).astype(np.float32),
        normal_cells=normal_cells.astype(np.float32),
        segment=np.arange(n_genes) * N_SEGMENTS // n_genes,
        segment_changes=_copy_changes(rng, len(samples.subtypes), 0.2),
    )


def _copy_changes(rng: np.random.Generator, n: int, rate: float) -> np.ndarray:
    return rng.choice(np.array([-0.8, 0, 0.8], dtype=np.float32), (n, N_SEGMENTS), p=[rate / 2, 1 - rate, rate / 2])


def draw_segments(rng: np.random.Generator, samples: Samples, genes: Genes) -> np.ndarray:
    """Return the cancer cells' log2 copy ratios: most of their subtype's changes, and a few of their own."""
    inherited = genes.segment_changes[samples.subtype]
    return inherited * (rng.random(inherited.shape) < 0.85) + _copy_changes(rng, len(inherited), 0.06)


def _in_blocks(samples: Samples, genes: Genes, block: Callable[[slice], np.ndarray]) -> np.ndarray:
    matrix = np.empty((len(samples.obs), len(genes.names)), dtype=np.float32)
    for rows in row_slices(len(matrix), matrix[0].nbytes):
        matrix[rows] = block(rows)
    return matrix


def _noise(rng: np.random.Generator, like: np.ndarray, spread: float) -> np.ndarray:
    noise = rng.standard_normal(like.shape, dtype=np.float32)
    noise *= spread
    return noise


def _mix(cancer: np.ndarray, normal: np.ndarray, proportions: np.ndarray) -> np.ndarray:
    cancer *= proportions[:, :1]
    cancer += proportions[:, 1:] @ normal
    return cancer


def expression(rng: np.random.Generator, samples: Samples, genes: Genes, segments: np.ndarray) -> np.ndarray:
    """Return log2(x + 1) of cancer and normal cells mixed on the linear scale."""
    activities = np.column_stack([samples.programmes, samples.culture, samples.obs["undifferentiated"]])
    normal = np.exp2(genes.baseline + genes.normal_cells)
    dosage = 0.6 * segments

    def block(rows: slice) -> np.ndarray:
        cancer = activities[rows] @ genes.loadings
        cancer += genes.baseline
        cancer += samples.identity[rows, None] * genes.subtypes[samples.subtype[rows]]
        cancer += dosage[rows].take(genes.segment, axis=1)
        mixed = _mix(np.exp2(cancer, out=cancer), normal, samples.proportions[rows])
        mixed *= np.exp2(_noise(rng, mixed, 0.45))
        mixed += 1
        return np.log2(mixed, out=mixed)

    return _in_blocks(samples, genes, block)


def copy_number(rng: np.random.Generator, samples: Samples, genes: Genes, segments: np.ndarray) -> np.ndarray:
    """Return log2 copy ratios, diluted by the diploid normal cells."""
    diluted = np.log2(1 + samples.proportions[:, :1] * (np.exp2(segments) - 1))

    def block(rows: slice) -> np.ndarray:
        ratios = diluted[rows].take(genes.segment, axis=1)
        return ratios + _noise(rng, ratios, 0.06)

    return _in_blocks(samples, genes, block)


class Methylome:
    """One methylation feature for each gene. A gene that a subtype switches on loses methylation there."""

    def __init__(self, rng: np.random.Generator, genes: Genes) -> None:
        self.rng, self.genes = rng, genes
        n_genes = len(genes.names)
        self.logits = (rng.choice([-2.0, 1.5], n_genes) + rng.normal(0, 0.7, n_genes)).astype(np.float32)
        # Each cell type has the opposite state at some features, which makes them its markers.
        flipped = rng.random((len(CELL_TYPES), n_genes)) < 0.12
        logits = np.where(flipped, -1.5 * self.logits, self.logits) + rng.normal(0, 0.3, flipped.shape)
        self.normal = expit(logits).astype(np.float32)
        self.cancer_shift = rng.normal(0, 1.0, n_genes).astype(np.float32)

    def _measure(self, betas: np.ndarray) -> np.ndarray:
        return np.clip(betas + _noise(self.rng, betas, 0.02), 0.001, 0.999)

    def betas(self, samples: Samples) -> np.ndarray:
        """Return the betas of cancer and normal cells mixed."""

        def block(rows: slice) -> np.ndarray:
            logits = -0.8 * samples.identity[rows, None] * self.genes.subtypes[samples.subtype[rows]]
            logits += (
                self.logits + self.cancer_shift + 0.3 * samples.culture[rows, None] + _noise(self.rng, logits, 0.3)
            )
            return self._measure(_mix(expit(logits), self.normal, samples.proportions[rows]))

        return _in_blocks(samples, self.genes, block)

    def sorted_cells(self, replicates: int) -> np.ndarray:
        """Return the betas of pure normal cells, `replicates` rows for each of `CELL_TYPES`."""
        return self._measure(np.repeat(self.normal, replicates, axis=0))
