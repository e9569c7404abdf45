"""Plots of the deconvolution and of the multi-omic similarity."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from oncoalign._core.alignment.breadth import evenly
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign.pl import _style

MODALITIES = {keys.RNA: "Expression", keys.METH: "Methylation", keys.CNA: "Copy number", keys.MUT: "Mutations"}
CANCER_COLORS = ("#7f1d1d", "#c8402f", "#ef9484", "#4a0f0f", "#f8cbc2")
NORMAL_COLORS = ("#2a6fb0", "#2f9e5b", "#f2c230", "#8a5cc2", "#19b3c4", "#b5b82e", "#1d3b73", "#7fb2f0", "#7ed08a")
MOST_NAMES = 40
LONGEST_NAME = 55
#: More rows or columns than a picture has pixels, and more pairs than a density needs. All would exhaust memory.
MOST_CELLS, MOST_PAIRS = 3000, 2_000_000


def _colorbar(ax: Axes, image: Any, label: str) -> None:
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.8)
    bar.set_label(_style.literal(label), fontsize=8)
    bar.ax.tick_params(labelsize=8)


@documented
def proportions(
    data: Data, *, batch_key: str | None = None, tumor_label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each tumor's cell proportions as a stack, by descending cancer fraction or else first component.

    Parameters
    ----------
    %(data)s
    %(kinds)s
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> oa.tl.deconvolve_methylation(mdata, reference=mdata.uns["simulated"]["reference"])
    >>> ax = oa.pl.proportions(mdata)
    """
    cohort = Cohort(data, batch_key, tumor_label, all_tumors_by_default=True)
    table = cohort.obsm(keys.PROPORTIONS)
    n_cancer = len(cohort.data.uns.get(keys.PROPORTIONS, {}).get("cancer_components", ()))
    shares = table.to_numpy()[np.argsort(-table.iloc[:, : n_cancer or 1].sum(axis=1).to_numpy())]
    others = NORMAL_COLORS if n_cancer and table.shape[1] - n_cancer <= len(NORMAL_COLORS) else _style.COLORS
    colors = [*np.resize(CANCER_COLORS, n_cancer), *others]
    ax = _style.axes(ax, 6.5, 3.4)
    bands = ax.stackplot(np.arange(len(shares) + 1), np.r_[shares, shares[-1:]].T, colors=colors, step="post", lw=0)
    ax.set(xlim=(0, len(shares)), ylim=(0, 1), xticks=[], xlabel=f"{len(shares):,} tumors", ylabel="Proportion")
    _style.legend(ax, bands[::-1], table.columns[::-1])
    return ax


@documented
def components(
    data: Data, *, batch_key: str | None = None, tumor_label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the correlation of each methylation component with each cell type of the reference, over the markers.

    Parameters
    ----------
    %(data)s
    %(kinds)s
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> oa.tl.deconvolve_methylation(mdata, reference=mdata.uns["simulated"]["reference"])
    >>> ax = oa.pl.components(mdata)
    """
    stored = Cohort(data, batch_key, tumor_label, all_tumors_by_default=True).uns(keys.PROPORTIONS)
    if "correlation" not in stored:
        raise ValueError("The deconvolution had no reference to compare with. Run it again with `reference=`.")
    table = stored["correlation"]
    ax = _style.axes(ax, 3.2 + 0.4 * table.shape[1], 1.8 + 0.3 * len(table))
    image = ax.imshow(table, cmap=_style.DIVERGING, norm=Normalize(-1, 1), aspect="auto")
    for (row, column), value in np.ndenumerate(table):
        color = "white" if abs(value) > 0.6 else _style.INK
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=7, color=color)
    ax.set_xticks(range(table.shape[1]), _style.literals(table.columns), rotation=45, ha="right")
    ax.set_yticks(range(len(table)), _style.literals(table.index))
    ax.set(xlabel="Reference", ylabel="Component")
    _colorbar(ax, image, "Correlation")
    return ax


def _arranged(cohort: Cohort, names: pd.Index, groupby: str | None) -> tuple[pd.Index, pd.Series, np.ndarray]:
    """Return the samples in groups, the places of the names to show, and the borders between groups."""
    if groupby is None:
        return names, pd.Series(np.arange(len(names)), names).head(len(names) * (len(names) <= MOST_NAMES)), np.empty(0)
    labels = cohort.labels(groupby)[names].fillna("unknown").sort_values(kind="stable")
    sizes = labels.value_counts().sort_index()
    middles = sizes.cumsum() - (sizes + 1) / 2
    return labels.index, middles[sizes >= len(names) / MOST_NAMES], sizes.cumsum().to_numpy()[:-1] - 0.5


@documented
def similarity_heatmap(
    data: Data,
    key: str = keys.PATHWAY_SIMILARITY,
    *,
    groupby: str | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a similarity as a heat map of tumors by models. Pairs without a score are grey.

    Of more than 3,000 tumors or models, an even spread is drawn.

    Parameters
    ----------
    %(data)s
    %(key)s
    groupby
        An `obs` column by which to group both sides. By default they are ordered by their mean score.
    %(kinds)s
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> oa.tl.pathway_similarity(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> ax = oa.pl.similarity_heatmap(mdata, groupby="lineage")
    """
    cohort = Cohort(data, batch_key, tumor_label)
    scores = from_obsp(cohort, key)
    tumors, y_ticks, y_borders = _arranged(cohort, scores.mean(axis=1).sort_values(ascending=False).index, groupby)
    models, x_ticks, x_borders = _arranged(cohort, scores.mean().sort_values(ascending=False).index, groupby)
    ax = _style.axes(ax, 7, 5)
    ax.set_facecolor(_style.FAINT)
    signed = scores.min(axis=None) < 0
    cmap, norm = (_style.DIVERGING, CenteredNorm()) if signed else (_style.SEQUENTIAL, None)
    shown = scores.loc[tuple(names[evenly(len(names), MOST_CELLS)] for names in (tumors, models))]
    extent = (-0.5, len(models) - 0.5, len(tumors) - 0.5, -0.5)
    image = ax.imshow(shown, cmap=cmap, norm=norm, aspect="auto", interpolation="nearest", extent=extent)
    ax.hlines(y_borders, -0.5, len(models) - 0.5, color=_style.MUTED, lw=0.4)
    ax.vlines(x_borders, -0.5, len(tumors) - 0.5, color=_style.MUTED, lw=0.4)
    ax.set_xticks(x_ticks, _style.literals(x_ticks.index), rotation=90)
    ax.set_yticks(y_ticks, _style.literals(y_ticks.index))
    ax.set(xlabel=f"{len(models):,} models", ylabel=f"{len(tumors):,} tumors")
    _colorbar(ax, image, key)
    return ax


@documented
def modality_agreement(
    data: Data,
    x: str = keys.RNA,
    y: str = keys.METH,
    *,
    key: str = keys.PATHWAY_SIMILARITY,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the density of the pairs' correlations in one modality against those in another.

    Parameters
    ----------
    %(data)s
    x, y
        Two of `"rna"`, `"meth"`, `"cna"` and `"mut"`.
    %(key)s
    %(kinds)s
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> oa.tl.pathway_similarity(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> ax = oa.pl.modality_agreement(mdata, x="rna", y="cna")
    """
    cohort = Cohort(data, batch_key, tumor_label)
    cohort.uns(key)
    across, up = (from_obsp(cohort, keys.per_modality(key, name)).to_numpy().ravel() for name in (x, y))
    both = np.flatnonzero(~np.isnan(across + up))
    if not len(both):
        raise ValueError(f"No pair has a score in both {x!r} and {y!r}. Choose other modalities.")
    if is_sample := len(both) > MOST_PAIRS:
        both = np.random.default_rng(0).choice(both, MOST_PAIRS)
    ax = _style.axes(ax, 4.8, 3.8)
    image = ax.hexbin(across[both], up[both], gridsize=45, mincnt=1, norm=LogNorm(), cmap="viridis_r", lw=0.1)
    ax.set(xlabel=f"{MODALITIES.get(x, x)} correlation", ylabel=f"{MODALITIES.get(y, y)} correlation")
    _colorbar(ax, image, f"Pairs, of {MOST_PAIRS:,} drawn at random" if is_sample else "Pairs")
    return ax


@documented
def pair_pathways(table: pd.DataFrame, n: int = 15, *, ax: Axes | None = None) -> Axes:
    """Draw the pathways that raise or lower one pair's score most, with each modality's part.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.get.pair_pathways`.
    n
        The number of pathways, taken by the size of their `strength`. Of those with the same genes, one is drawn.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> oa.tl.pathway_similarity(mdata, mdata.uns["simulated"]["gene_sets"])
    >>> table = oa.get.pair_pathways(mdata, mdata.obs_names[0], mdata.obs_names[-1])
    >>> ax = oa.pl.pair_pathways(table)
    """
    _style.check_table(table, ["pathway", "strength", "contribution"], "oa.get.pair_pathways")
    check_count("n", n)
    table = table.dropna(subset="strength").drop_duplicates(["strength", "contribution"])
    shown = table.loc[table["strength"].abs().nlargest(n).index].sort_values("contribution", ascending=False)
    names = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in shown["pathway"]]
    ax = _style.row_axes(ax, names, width=8)
    ends, bars = np.zeros((2, len(shown))), {}
    for (modality, label), color in zip(MODALITIES.items(), _style.COLORS, strict=False):
        if modality in shown:
            part = shown[modality].to_numpy()
            side = (part > 0).astype(int), np.arange(len(shown))
            bars[label] = ax.barh(side[1], part, left=ends[side], color=color, height=0.7)
            ends[side] += part
    ax.axvline(0, color=_style.INK, lw=0.8)
    ax.use_sticky_edges = False
    ax.set_xlabel("Contribution to the score")
    _style.legend(ax, list(bars.values()), bars)
    return ax
