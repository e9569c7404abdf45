"""Each sample's activity in each pathway."""

import numpy as np
import pandas as pd

from oncoalign._core.arrays.blocks import PRODUCT_BYTES, Rows, row_slices
from oncoalign._core.stats.moments import moments
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.gene_sets import GeneSets, linear_activities
from oncoalign._data.storable import storable
from oncoalign._data.store import claim, store
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign.io import read_gene_sets

SLOTS = ("score_ulm", "padj_ulm")


@documented
def pathway_activities(
    data: Data,
    gene_sets: GeneSets,
    *,
    min_genes: int = 5,
    layer: str | None = keys.ALIGNED,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Estimate each sample's activity in each pathway, with decoupler's univariate linear model.

    Each gene is first centred on its mean over all samples, so that an activity is relative to the average sample.

    Parameters
    ----------
    %(data)s
    gene_sets
        A table with `source`, `target` and perhaps `weight`, a mapping of names to genes, or the path of a GMT file.
    min_genes
        Sets with fewer measured genes are left out.
    layer
        The values to use. In the aligned ones, tumors and models can be compared; `None` takes `.X`.
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obsm["score_ulm"]`, `obsm["padj_ulm"]`
        Tables of samples by pathways: the t values, and their adjusted p-values. They are on the modality too, where
        `decoupler.pp.get_obsm` reads them. A `/` in a pathway's name becomes `_`, since files cannot hold it.

    Examples
    --------
    %(aligned_example)s
    >>> oa.tl.pathway_activities(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> mdata["rna"].obsm["score_ulm"]["SIM_MESENCHYMAL"].shape
    (750,)
    """
    check_count("min_genes", min_genes)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    step = claim(cohort, keys.PATHWAY_ACTIVITIES, pathway_activities, locals(), obsm=SLOTS)
    adata, net = cohort.modality(modality), read_gene_sets(gene_sets)
    rows = Rows(cohort.sides(adata, layer)[0].matrix)
    summary = moments(rows)
    known = summary.n_measured > 0
    parts = []
    for part in row_slices(len(rows), 8 * rows.shape[1], 4 * PRODUCT_BYTES):
        centred = np.nan_to_num(rows.subset(np.arange(part.start, part.stop), known).dense() - summary.mean[known])
        parts.append(
            linear_activities(pd.DataFrame(centred, adata.obs_names[part], adata.var_names[known]), net, min_genes)
        )
    tables = (storable(pd.concat(blocks)).set_axis(adata.obs_names) for blocks in zip(*parts, strict=True))
    store(
        cohort,
        step,
        params={"min_genes": min_genes, "layer": layer, "modality": modality},
        needs=cohort.steps.writers("layers", layer) if layer else [],
        reads=[modality],
        modality=modality,
        embeddings=dict(zip(SLOTS, tables, strict=True)),
    )
    return cohort.result
