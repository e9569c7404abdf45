"""The tumors, cell lines and screens of the Celligner paper."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from oncoalign import io, pp
from oncoalign._data.storable import storable
from oncoalign._utils.checks import check_choice
from oncoalign.datasets._download import sources
from oncoalign.datasets._download.annotation import hgnc
from oncoalign.datasets._download.cache import fetch, fetch_all

#: The dose that the paper used, in micromolar.
PRISM_DOSE = 2.5


def _annotated(matrix: str, sheet: str) -> AnnData:
    paths = fetch_all([sheet, matrix])
    samples = io.read_samples(paths[sheet])
    return io.attach_samples(io.read_matrix(paths[matrix]), samples)


def treehouse() -> AnnData:
    """Fetch the paper's 12,236 tumors: the Treehouse Tumor Compendium v10 PolyA, with TCGA and TARGET.

    Returns
    -------
    log2(TPM + 1) of 58,581 genes, which takes 2.9 GB of memory, with `lineage`, `subtype` and `patient` in `obs`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> tumors = oa.datasets.treehouse()  # doctest: +SKIP
    """
    return _annotated(sources.TUMOR_EXPRESSION, sources.TUMOR_SAMPLES)


def depmap(release: Literal["19Q4", "24Q4"] = "19Q4") -> AnnData:
    """Fetch the expression of DepMap's cell lines.

    Parameters
    ----------
    release
        The paper's, or the last that DepMap put on figshare. For later ones, download the files from the portal
        yourself, and use :func:`oncoalign.io.read_matrix`.

    Returns
    -------
    log2(TPM + 1), by model id and gene symbol, with the release's sample sheet in `obs`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> lines = oa.datasets.depmap("24Q4")  # doctest: +SKIP
    """
    check_choice("release", release, sources.DEPMAP)
    return _annotated(*sources.DEPMAP[release])


def celligner(release: Literal["19Q4", "24Q4"] = "19Q4") -> MuData:
    """Fetch the paper's tumors and cell lines, combined and ready for :func:`oncoalign.tl.align`.

    Genes pass the paper's filter, by a newer HGNC table than the paper's, so their number differs a little from 19,188.

    Parameters
    ----------
    release
        The DepMap release. By default the paper's.

    Returns
    -------
    A MuData with the modality `rna`, and the kinds `tumor` and `cell_line`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.celligner()  # doctest: +SKIP
    >>> oa.tl.align(mdata, flavor="celligner")  # doctest: +SKIP
    """
    check_choice("release", release, sources.DEPMAP)
    genes = hgnc()
    lines = pp.map_genes(depmap(release), genes, keep="celligner")
    return pp.combine(tumor=pp.map_genes(treehouse(), genes, keep="celligner"), cell_line=lines)


def crispr() -> AnnData:
    """Fetch the paper's CRISPR screen: Achilles gene effects from DepMap 19Q4.

    Returns
    -------
    Model ids by gene symbols. A lower value is a stronger dependency.

    Examples
    --------
    >>> import oncoalign as oa
    >>> effects = oa.datasets.crispr()  # doctest: +SKIP
    """
    return io.read_matrix(fetch(sources.CRISPR))


def prism() -> AnnData:
    """Fetch the paper's drug screen: PRISM's secondary screen, at 2.5 µM.

    Returns
    -------
    Log fold changes in viability, model ids by compound names, with the treatments' annotation in `var`. Doses
    within 20% of 2.5 µM count. A compound that was screened several times is
    averaged, and takes the annotation of its first screen. Lines that failed their identity check are left out.

    Examples
    --------
    >>> import oncoalign as oa
    >>> viability = oa.datasets.prism()  # doctest: +SKIP
    """
    treatments = io.read_samples(fetch(sources.PRISM_TREATMENTS), index="column_name")
    changes = io.read_matrix(fetch(sources.PRISM), genes_in="columns").to_df()
    used = treatments[np.isclose(treatments["dose"], PRISM_DOSE, rtol=0.2) & treatments.index.isin(changes.columns)]
    names = used["name"].where(used["name"].notna(), used["broad_id"])
    means = (
        changes.loc[~changes.index.str.contains("FAILED"), used.index].T.groupby(names.to_numpy(), sort=False).mean()
    )
    var = used.drop(columns="name").set_axis(pd.Index(names.to_numpy()))[~names.duplicated().to_numpy()]
    return AnnData(means.to_numpy(np.float32).T.copy(), obs=storable(means.T[[]]), var=storable(var))
