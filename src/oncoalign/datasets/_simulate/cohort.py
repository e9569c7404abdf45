"""A simulated multi-omic cohort with planted truth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from oncoalign._data import keys
from oncoalign._data.gene_sets import gene_set_table
from oncoalign._data.storable import storable
from oncoalign._utils.checks import check_choice, check_count, check_fits
from oncoalign._utils.docstrings import documented
from oncoalign.datasets._simulate import omics
from oncoalign.datasets._simulate.samples import CELL_TYPES, SUBTYPES_PER_LINEAGE, Samples, draw_samples, numbered
from oncoalign.pp import combine

MODALITIES = (keys.RNA, keys.METH, keys.CNA, keys.METH_PROBES)
N_DRUGS = 24
N_SORTED_REPLICATES = 5


@documented
def simulate(
    *,
    n_tumors: int = 600,
    n_models: int = 150,
    n_genes: int = 2000,
    modalities: Sequence[str] = (keys.RNA, keys.METH, keys.CNA),
    seed: int = 0,
) -> MuData:
    """Simulate tumors and cell lines, with the truth that each method tries to recover.

    Nothing in it is real. Each lineage has two subtypes, which differ in every modality. The number of lineages grows
    with `n_tumors`; the last have only cell lines, and those before them only tumors. Tumors are mixtures of cancer,
    immune and stromal cells. Cell lines share a culture effect; some are undifferentiated, and a few pairs come from
    one patient. Beside expression, which every sample has, about 3% of the samples lack each modality.

    Parameters
    ----------
    n_tumors, n_models, n_genes
        The cohort's size: at least 12 tumors, 4 cell lines and 100 genes.
    modalities
        Any of `"rna"`, `"meth"`, `"cna"` and `"meth_probes"` (tumors only). The choice does not change their values.
    %(seed)s

    Returns
    -------
    A MuData as from :func:`oncoalign.pp.combine`, with the kinds `"tumor"` and `"cell_line"`. Its `obs` holds the true
    `lineage`, `subtype`, `purity` (tumors only), `patient` and `undifferentiated`, and `uns["simulated"]` holds:

    `gene_sets`
        A table of `source` and `target`: one set for each planted effect, and some with no effect.
    `drivers`
        The names of the driver genes.
    `reference`
        An AnnData of sorted normal cells with `obs["cell_type"]`: betas of the probes if there are any, else of genes.
    `screen`
        An AnnData of cell lines by drugs, with gaps. Lower values mean more sensitive.
    `proportions`, `responses`
        Tables of the tumors' true cell proportions (`"cancer"` first) and true drug responses.

    Examples
    --------
    %(small_example)s
    >>> mdata["rna"].shape
    (80, 300)
    """
    modalities = [modalities] if isinstance(modalities, str) else list(modalities)
    for modality in modalities:
        check_choice("modalities", modality, MODALITIES)
    if not set(modalities) - {keys.METH_PROBES}:
        raise ValueError("`modalities` must hold one that cell lines have too: 'rna', 'meth' or 'cna'.")
    check_count("n_tumors", n_tumors, 12)
    check_count("n_models", n_models, 4)
    check_count("n_genes", n_genes, 100)
    check_fits(8 * (n_tumors + n_models) * n_genes * len(modalities), "This cohort", "Ask for a smaller one.")

    rng, *streams = np.random.default_rng(seed).spawn(1 + len(MODALITIES))
    stream = dict(zip(MODALITIES, streams, strict=True))
    samples = draw_samples(rng, n_tumors, n_models)
    genes = omics.draw_genes(rng, n_genes, samples)
    segments = omics.draw_segments(rng, samples, genes)
    methylomes = {name: omics.Methylome(stream[name], genes) for name in (keys.METH, keys.METH_PROBES)}
    features = dict.fromkeys(MODALITIES, pd.DataFrame(index=genes.names))
    features[keys.METH_PROBES] = pd.DataFrame({"gene": genes.names}, index=numbered("simcg", n_genes))
    deconvolved = keys.METH_PROBES if keys.METH_PROBES in modalities else keys.METH
    sorted_cells = {name: methylome.sorted_cells(N_SORTED_REPLICATES) for name, methylome in methylomes.items()}

    tumor, cell_line = {}, {}
    for name in sorted(set(modalities), key=MODALITIES.index):
        if name in methylomes:
            matrix = methylomes[name].betas(samples)
        else:
            measure = omics.expression if name == keys.RNA else omics.copy_number
            matrix = measure(stream[name], samples, genes, segments)
        gaps = 0.03 if name != keys.RNA and keys.RNA in modalities else 0
        tumor[name] = _measured(stream[name], matrix[:n_tumors], samples.obs[:n_tumors], features[name], gaps)
        if name != keys.METH_PROBES:
            cell_line[name] = _measured(stream[name], matrix[n_tumors:], samples.obs[n_tumors:], features[name], gaps)
    mdata = combine(tumor=tumor, cell_line=cell_line)
    for part in (mdata, *mdata.mod.values()):
        part.obs["undifferentiated"] = part.obs["undifferentiated"].astype(bool)

    responses = _drug_responses(rng, samples)
    proportions = pd.DataFrame(samples.proportions, index=samples.obs.index, columns=["cancer", *CELL_TYPES])
    mdata.uns[keys.SIMULATED] = storable(
        {
            "params": {"n_tumors": n_tumors, "n_models": n_models, "n_genes": n_genes, "seed": seed},
            "gene_sets": gene_set_table({name: genes.names[members] for name, members in genes.sets.items()}),
            "drivers": genes.names[genes.drivers],
            "reference": _reference(sorted_cells[deconvolved], features[deconvolved].index),
            "screen": _screen(rng, responses[n_tumors:]),
            "proportions": proportions[:n_tumors],
            "responses": responses[:n_tumors],
        }
    )
    return mdata


def _measured(
    rng: np.random.Generator, matrix: np.ndarray, obs: pd.DataFrame, var: pd.DataFrame, gaps: float
) -> AnnData:
    """Leave out the share `gaps` of the samples, rounded up."""
    if gaps:
        kept = rng.permutation(len(obs)) >= gaps * len(obs)
        matrix, obs = matrix[kept], obs[kept]
    return AnnData(matrix, obs=obs, var=var)


def _reference(betas: np.ndarray, features: pd.Index) -> AnnData:
    obs = pd.DataFrame({"cell_type": np.repeat(CELL_TYPES, N_SORTED_REPLICATES)}, index=numbered("SIM-N", len(betas)))
    return AnnData(betas, obs=storable(obs), var=pd.DataFrame(index=features))


def _drug_responses(rng: np.random.Generator, samples: Samples) -> pd.DataFrame:
    """Return every sample's true response, from its lineage, its subtype and its strongest programmes."""
    by_subtype = np.repeat(rng.normal(0, 0.8, (len(samples.lineages), N_DRUGS)), SUBTYPES_PER_LINEAGE, axis=0)
    by_subtype += rng.normal(0, 0.7, by_subtype.shape)
    responses = (
        rng.normal(2, 1, N_DRUGS)
        + samples.identity[:, None] * by_subtype[samples.subtype]
        + samples.programmes[:, :4] @ rng.normal(0, 0.3, (4, N_DRUGS))
        + np.outer(samples.obs["undifferentiated"], rng.normal(0, 1, N_DRUGS))
    )
    return pd.DataFrame(responses.astype(np.float32), index=samples.obs.index, columns=numbered("simdrug_", N_DRUGS))


def _screen(rng: np.random.Generator, responses: pd.DataFrame) -> AnnData:
    measured = (responses.to_numpy() + rng.normal(0, 0.3, responses.shape)).astype(np.float32)
    measured[rng.random(measured.shape) < 0.1] = np.nan
    return AnnData(measured, obs=pd.DataFrame(index=responses.index), var=pd.DataFrame(index=responses.columns))
