"""Plots of the alignment and of the calls made from it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.docstrings import documented
from oncoalign.pl import _style

UNMATCHED = "unmatched"


@documented
def cpc_eigenvalues(data: Data, *, ax: Axes | None = None) -> Axes:
    """Draw the variance that the tumors have in excess of the models along each contrastive component.

    Parameters
    ----------
    %(data)s
    %(ax)s

    Returns
    -------
    The axes. The components that the alignment removes are coloured.

    Examples
    --------
    %(aligned_example)s
    >>> ax = oa.pl.cpc_eigenvalues(mdata)
    """
    stored = Cohort(data, all_tumors_by_default=True).uns(keys.CPCA)
    values, n_removed = np.asarray(stored["eigenvalues"]), int(stored["params"]["n_comps"])
    numbers = np.arange(1, len(values) + 1)
    ax = _style.axes(ax)
    removed = numbers <= n_removed
    for name, part, color in (("removed", removed, _style.RED), ("kept", ~removed, _style.FAINT)):
        if part.any():
            ax.bar(numbers[part], values[part], color=color, label=name)
    ax.axhline(0, color=_style.MUTED, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Contrastive component", ylabel="Excess variance in tumors", xlim=(0.3, len(values) + 0.7))
    ax.legend(frameon=False, fontsize=8)
    return ax


@documented
def cpc_purity(
    data: Data,
    component: int = 1,
    *,
    purity: str = "purity",
    ax: Axes | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Axes:
    """Draw the tumors' scores on a contrastive component against their purity.

    Parameters
    ----------
    %(data)s
    component
        The component, counted from 1.
    purity
        The `obs` column of purities, such as `"cancer_fraction"` from the deconvolution.
    %(ax)s
    %(kinds)s

    Returns
    -------
    The axes. The title gives Pearson's correlation.

    Examples
    --------
    %(aligned_example)s
    >>> ax = oa.pl.cpc_purity(mdata, 1, purity="purity")
    """
    cohort = Cohort(data, batch_key, tumor_label)
    scores = cohort.obsm(keys.X_CPCA)
    if component not in range(1, scores.shape[1] + 1):
        raise ValueError(f"`component` must be between 1 and {scores.shape[1]}, not {component!r}.")
    points = pd.DataFrame({"x": cohort.column(purity)[cohort.is_tumor], "y": scores.iloc[:, component - 1]}).dropna()
    if len(points) < 3 or not pd.api.types.is_numeric_dtype(points["x"]):
        raise ValueError(f"Column {purity!r} must hold numbers for at least three tumors. Name another with `purity=`.")
    ax = _style.axes(ax, 4.4, 3.8)
    ax.scatter(points["x"], points["y"], s=8, color=_style.BLUE, alpha=0.5, linewidths=0, rasterized=True)
    ax.set(xlabel=_style.literal(purity), ylabel=f"Contrastive component {component}")
    ax.set_title(f"r = {points['x'].corr(points['y']):.2f}, {len(points):,} tumors", loc="left", fontsize=9)
    return ax


@documented
def classification(
    data: Data,
    label: str = "lineage",
    *,
    key: str | None = None,
    ax: Axes | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Axes:
    """Draw what the models of each annotation were called by :func:`oncoalign.tl.classify`, as a heat map.

    Annotations that no tumor has, and that can therefore never be called, stand below a line. Models that resemble
    none of the tumors have a column of their own.

    Parameters
    ----------
    %(data)s
    %(calls)s
    %(ax)s
    %(kinds)s

    Returns
    -------
    The axes. Each cell gives a number of models, and its colour their share of the row.

    Examples
    --------
    %(classified_example)s
    >>> ax = oa.pl.classification(mdata, "lineage")
    """
    cohort = Cohort(data, batch_key, tumor_label)
    labels = cohort.labels(label)
    called = cohort.labels(keys.pred(key or label))[~cohort.is_tumor]
    if cohort.has_column(flags := keys.unmatched(key or label)):
        called = called.mask(cohort.column(flags)[~cohort.is_tumor].astype("boolean").fillna(False), UNMATCHED)
    counts = pd.crosstab(labels[~cohort.is_tumor].fillna("not annotated"), called)
    if counts.empty:
        raise ValueError(f"No model has a call for {label!r}. Run `{keys.made_by(keys.pred(label))}` first.")
    possible = counts.index.isin(labels[cohort.is_tumor])
    matched = list(counts.index[possible])
    rows, columns = [*matched, *counts.index[~possible]], [*matched, *counts.columns.difference(matched)]
    columns.sort(key=lambda name: name == UNMATCHED)
    table = counts.reindex(index=rows, columns=columns, fill_value=0).to_numpy()
    shares = table / table.sum(axis=1, keepdims=True)

    ax = _style.row_axes(ax, rows, width=3.6 + 0.24 * len(columns), margin=2.2)
    image = ax.imshow(shares, cmap=_style.SEQUENTIAL, vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(table):
        color = "white" if shares[row, column] > 0.55 else _style.INK
        ax.text(column, row, str(table[row, column]), ha="center", va="center", fontsize=6.5, color=color)
    if 0 < len(matched) < len(rows):
        ax.axhline(len(matched) - 0.5, color=_style.INK, linewidth=0.8)
    if columns[-1] == UNMATCHED:
        ax.axvline(len(columns) - 1.5, color=_style.INK, linewidth=0.8)
    ax.set_xticks(range(len(columns)), _style.literals(columns), rotation=45, ha="right", rotation_mode="anchor")
    ax.set(xlabel="Called", ylabel="Annotated")
    ax.figure.colorbar(image, ax=ax, shrink=0.5, label="Share of the row's models").ax.tick_params(labelsize=8)
    return ax


@documented
def similarity_by_label(
    data: Data,
    label: str = "lineage",
    *,
    key: str = keys.SIMILARITY,
    ax: Axes | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Axes:
    """Draw, for the tumors of each label, the mean similarity of its own models beside that of all other models.

    Parameters
    ----------
    %(data)s
    label
        The `obs` column that groups tumors and models.
    %(key)s
    %(ax)s
    %(kinds)s

    Returns
    -------
    The axes, with the labels whose own models match best at the top.

    Examples
    --------
    %(compared_example)s
    >>> ax = oa.pl.similarity_by_label(mdata, "lineage")
    """
    cohort = Cohort(data, batch_key, tumor_label)
    labels = cohort.labels(label)
    means = from_obsp(cohort, key).groupby(labels[cohort.is_tumor]).mean()
    if means.empty:
        raise ValueError(f"No tumor has a label in column {label!r}. Name another column.")
    own = means.index.to_numpy()[:, None] == labels[~cohort.is_tumor].to_numpy()
    order = np.argsort(-means.where(own).median(axis=1).to_numpy(), kind="stable")
    values, own = means.to_numpy()[order], own[order]
    heights = np.arange(len(values))[:, None] + np.random.default_rng(0).uniform(-0.27, 0.27, values.shape)

    ax = _style.row_axes(ax, means.index[order], width=6.8, margin=2.0)
    handles = [
        ax.scatter(values[own], heights[own], s=13, color=_style.BLUE, edgecolors="white", linewidths=0.3, zorder=3),
        ax.scatter(values[~own], heights[~own], s=5, color=_style.FAINT, linewidths=0, rasterized=True),
    ]
    ax.set(xlabel=_style.literal(f"A model's mean {key} to the tumors"), ylabel=_style.literal(f"Tumors' {label}"))
    _style.legend(ax, handles, [f"same {label}", "other"], title="Models")
    return ax
