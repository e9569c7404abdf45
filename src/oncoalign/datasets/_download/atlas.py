"""The atlas: a reference of public tumors and cell lines, built once and cached."""

from pathlib import Path
from typing import TYPE_CHECKING

from anndata import AnnData

from oncoalign import io, metrics, pp, tl
from oncoalign._data import keys
from oncoalign._data.references import read_reference
from oncoalign._data.storable import storable
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, without_warnings
from oncoalign._utils.paths import PathName
from oncoalign.datasets._download import sources
from oncoalign.datasets._download.cache import cache_dir, fetch_all

if TYPE_CHECKING:
    import pandas as pd
    from mudata import MuData

FILE = "atlas.h5ad"
LABELS = ("lineage", "subtype")
CREDIT = (
    "tumors of the Treehouse Tumor Compendium v10 PolyA (https://treehousegenomics.soe.ucsc.edu), which includes TCGA "
    "and TARGET, cell lines of DepMap 24Q4 Public (doi:10.25452/figshare.plus.27993248.v1), and subtypes published "
    "with Celligner (doi:10.6084/m9.figshare.11965269.v5)"
)


def atlas(*, files: PathName | None = None, rebuild: bool = False, build: bool = True) -> AnnData:
    """Return a reference of Treehouse's 12,236 tumors and DepMap's cell lines, to choose models in and to project on.

    The first call downloads several gigabytes, says so first, and builds the reference. It is kept as `atlas.h5ad` in
    :func:`cache_dir`, and later calls only read that. See :doc:`/atlas`.

    Parameters
    ----------
    files
        A folder of the source files, fetched by hand. Only those that it lacks are downloaded.
    rebuild
        Build it again, although it is there.
    build
        With `False`, an atlas that is not there yet is an error, and nothing is downloaded.

    Returns
    -------
    A reference, as from :func:`oncoalign.tl.build_reference`, with the labels `lineage` and `subtype`. The lines carry
    their driver mutations, and `crispr_screen` and `drug_screen` in `obs`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> oa.get.rank_models(oa.datasets.atlas(), tumors={"subtype": "basal"})  # doctest: +SKIP
    """
    path = cache_dir() / FILE
    if not path.exists() and not build:
        raise InputError(f"There is no atlas in {path.parent} yet.", "Run {} once, to make it.", "oa.datasets.atlas()")
    if rebuild or not path.exists():
        reference = _build(*_read(None if files is None else Path(files).expanduser()))
        path.parent.mkdir(parents=True, exist_ok=True)
        io.write(reference, path)
    try:
        return read_reference(path)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is damaged.", "Build it again with {}.", "rebuild", True) from error


def _read(folder: Path | None) -> "tuple[MuData, pd.DataFrame]":
    from oncoalign.datasets._download import atlas_inputs as inputs

    paths = fetch_all(inputs.FILES, folder)
    with without_warnings():  # of dropped genes and unlabelled lines, in files that are fixed
        hgnc, published = io.read_hgnc(paths[sources.HGNC]), io.read_samples(paths[sources.CELLIGNER_SAMPLES])
        logger.info("reading the cell lines")
        lines = inputs.read_lines(paths, hgnc, published)
        mutations = inputs.read_driver_mutations(paths[sources.MUTATIONS], hgnc)
        logger.info("reading the tumors")
        tumors = inputs.read_tumors(paths, hgnc, published)
        of_lines = {keys.RNA: lines, keys.MUT: mutations[mutations.obs_names.isin(lines.obs_names)]}
        mdata = pp.combine(tumor=tumors, cell_line=of_lines)
    logger.info("they share %s protein-coding genes", f"{mdata[keys.RNA].n_vars:,}")
    return mdata, hgnc


def _build(mdata: "MuData", hgnc: "pd.DataFrame") -> AnnData:
    columns = list(mdata.obs.columns.difference([keys.KIND, "patient"], sort=False))
    tl.align(mdata)
    tl.similarity(mdata)
    for label in LABELS:
        tl.classify(mdata, label)
    metrics.trust(mdata, LABELS[0])
    tl.umap(mdata)
    reference = tl.build_reference(mdata, labels=LABELS, columns=columns)
    reference.uns["atlas"] = storable({"credit": CREDIT, "hgnc": hgnc.reset_index(drop=True)})
    return reference
