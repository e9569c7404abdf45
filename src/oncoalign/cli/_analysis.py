"""The steps that `run` and `demo` share, from a combined cohort to the files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from anndata import AnnData
from mudata import MuData

import oncoalign as oa
from oncoalign._utils.memo import unchanged
from oncoalign.cli import _names
from oncoalign.cli._console import logger
from oncoalign.cli._methods import write_methods
from oncoalign.cli._result import freeze
from oncoalign.cli._tables import groupings, tables
from oncoalign.cli._values import Where


@unchanged()
def align(
    mdata: MuData, labels: Sequence[str], *, flavor: Literal["celligner"] | None, keep: int | None, seed: int
) -> None:
    """Align, compare, call, lay out and cluster."""
    oa.tl.align(mdata, flavor=flavor, seed=seed)
    oa.tl.similarity(mdata, flavor=flavor, keep=keep)
    for label in labels:
        oa.tl.classify(mdata, label, flavor=flavor)
    oa.metrics.trust(mdata, next(iter(labels), None))
    oa.tl.umap(mdata, seed=seed)
    oa.tl.umap(mdata, aligned=False, seed=seed)
    oa.tl.leiden(mdata, seed=seed)
    oa.tl.model_rich_clusters(mdata, groupby="leiden")


def score(
    mdata: MuData, *, cell_types: AnnData | None, flavor: Literal["ctdpathsim"] | None, seed: int, **options: Any
) -> None:
    """Deconvolve the tumors if they have methylation, and compute the multi-omic score."""
    betas = [mdata[name] for name in ("meth_probes", "meth") if name in mdata.mod]
    if any((table.obs["kind"] == "tumor").any() for table in betas):
        oa.tl.deconvolve_methylation(mdata, cell_types, flavor=flavor, seed=seed)
    oa.tl.pathway_similarity(mdata, flavor=flavor, **options)


@unchanged()
def write(mdata: MuData, labels: Sequence[str], folder: Path, *, seed: int, report: bool, models: Where = None) -> None:
    """Write all outputs but the record."""
    oa.io.write(mdata, folder / _names.RESULT, meanwhile=lambda: _describe(mdata, labels, folder, seed, report, models))
    logger.info("made %s", _names.RESULT)
    if mdata.uns["aligned"]["params"]["flavor"] is None:
        oa.io.write(freeze(mdata), folder / _names.REFERENCE)
        logger.info("made %s", _names.REFERENCE)


def _describe(mdata: MuData, labels: Sequence[str], folder: Path, seed: int, report: bool, models: Where) -> None:
    title = "Simulated tumors and cell lines" if "simulated" in mdata.uns else None
    for name, table in tables(mdata, labels, seed, models):
        oa.io.write_table(table, folder / name)
        logger.info("made %s", name)
    color = labels[0] if labels else "kind"
    draw_map(_with_studies_named(mdata, color), color, title, folder / _names.MAP)
    write_methods(folder / _names.METHODS, mdata, labels, seed, models)
    if report:
        groupby = groupings(mdata, [*labels, *["subtype"] * (len(labels) < 2 and "subtype" in mdata.obs)])
        oa.report.write(mdata, folder / _names.REPORT, label=next(iter(labels), None), title=title, groupby=groupby)
        logger.info("made %s", _names.REPORT)


def _with_studies_named(mdata: MuData, label: str) -> MuData | AnnData:
    """Let a study that has no labels go by its name, or the user's own samples would be the faintest on the map."""
    if "study" not in mdata.obs:
        return mdata
    values, studies = (mdata.obs[name].astype(object) for name in (label, "study"))
    named = values.mask(values.isna().groupby(studies, dropna=False).transform("all"), studies)
    return AnnData(obs=mdata.obs[["kind"]].assign(**{label: named}), obsm={"X_umap": mdata.obsm["X_umap"]})


def draw_map(mdata: MuData | AnnData, color: str, title: str | None, path: Path) -> None:
    """Save the map as a picture."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6.5), layout="constrained")
    FigureCanvasAgg(figure)
    oa.pl.embedding(mdata, color, ax=figure.subplots())
    if title:
        figure.suptitle(title)
    figure.savefig(path, dpi=160)
    logger.info("made %s", path.name)
