"""Plots of the tables from differential tests, enrichment, transferred screens and the comparison of methods."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from oncoalign._utils.docstrings import documented
from oncoalign._utils.log import some
from oncoalign.pl import _style
from oncoalign.pl._style import BLUE, FAINT, INK, MUTED, RED


@documented
def volcano(table: pd.DataFrame, *, n_labels: int = 10, fdr: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw each feature's effect against its significance.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.get.differential`.
    n_labels
        Name up to this many of the most significant features, where there is room.
    fdr
        Colour the features whose q-value is lower.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> ax = oa.pl.volcano(oa.get.differential(mdata, "kind", "tumor"))
    """
    _style.check_table(table, ["effect", "p_value", "q_value"], "oa.get.differential")
    table = table.dropna(subset="p_value").sort_values("p_value", kind="stable")
    height = -np.log10(table["p_value"].clip(lower=1e-300))
    ax = _style.axes(ax)
    ax.scatter(table["effect"], height, s=9, c=_by_direction(table["effect"], table["q_value"], fdr), linewidths=0)
    ax.margins(x=0.15)
    spans, named = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1), np.empty((0, 2))
    for name, x, y in zip(_style.literals(table.index[:n_labels]), table["effect"], height, strict=False):
        if not (np.abs(named - (x, y)) < spans * (0.16, 0.04)).all(axis=1).any():
            shift, side = (3, "left") if x > 0 else (-3, "right")
            ax.annotate(name, (x, y), (shift, 0), textcoords="offset points", ha=side, va="center", fontsize=7)
            named = np.vstack([named, (x, y)])
    ax.set(xlabel="Effect", ylabel="-log10 p", title=f"{(table['q_value'] < fdr).sum():,} features at q < {fdr}")
    return ax


@documented
def gsea(table: pd.DataFrame, *, n: int = 15, fdr: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw the normalized enrichment scores of the most significant gene sets.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.get.gsea`.
    n
        The number of sets.
    fdr
        Sets whose q-value is not lower are grey.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> genes = oa.get.differential(mdata, "kind", "tumor")
    >>> table = oa.get.gsea(genes["effect"], mdata.uns["simulated"]["gene_sets"], n_permutations=1000)
    >>> ax = oa.pl.gsea(table)
    """
    _style.check_table(table, ["nes", "q_value"], "oa.get.gsea")
    top = table.sort_values("q_value", kind="stable").head(n).sort_values("nes", ascending=False)
    ax = _style.row_axes(ax, [name if len(name) <= 55 else f"{name[:54]}…" for name in top.index.astype(str)], 7)
    bars = ax.barh(range(len(top)), top["nes"], color=_by_direction(top["nes"], top["q_value"], fdr))
    ax.bar_label(bars, [f"q = {q:.1g}" for q in top["q_value"]], padding=3, fontsize=7, color=MUTED)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.margins(x=0.35)
    ax.set_xlabel("Normalized enrichment score")
    return ax


@documented
def method_comparison(
    table: pd.DataFrame,
    *,
    scores: str | Sequence[str] = ("agreement", "vote_agreement", "match_auc"),
    ax: Axes | None = None,
) -> Axes:
    """Draw the methods' scores, sorted by the first.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.metrics.compare_methods`, or any table of methods by scores, such as rows from
        :func:`oncoalign.metrics.kmeans_rand_index` or :func:`oncoalign.metrics.forest_accuracy`.
    scores
        The columns to draw.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(small_example)s
    >>> ax = oa.pl.method_comparison(oa.metrics.compare_methods(mdata, "lineage", ["oncoalign", "combat"]))
    """
    columns = [scores] if isinstance(scores, str) else list(scores)
    _style.check_table(table, columns, "oa.metrics.compare_methods")
    table = table.sort_values(columns[0], ascending=False, kind="stable")
    ax = _dot_rows(ax, table.index, {column: table[column] for column in columns})
    ax.set_xlabel("Score")
    return ax


@documented
def response_concordance(table: pd.DataFrame, *, n: int = 30, ax: Axes | None = None) -> Axes:
    """Draw, for each drug, how often the least and the most similar tumors and models respond alike.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.metrics.response_concordance`.
    n
        The number of rows, those with the most tumors first.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> truth = mdata.uns["simulated"]
    >>> responses = (truth["responses"] > 2).stack().rename_axis(["patient", "drug"]).reset_index(name="resistant")
    >>> table = oa.metrics.response_concordance(mdata, responses, truth["screen"], sensitive_below=2, filters=False)
    >>> ax = oa.pl.response_concordance(table)
    """
    columns = {"least similar (z < -1)": "concordance_low", "most similar (z > 1)": "concordance_high"}
    _style.check_table(table, ["group", "drug", "n_tumors", *columns.values()], "oa.metrics.response_concordance")
    top = table.dropna(subset=list(columns.values()), how="all").nlargest(n, "n_tumors")
    if top.empty:
        raise ValueError("The filters left no extreme score for any drug. See `dropped_by`, or use `filters=False`.")
    names = top["drug"] if top["group"].nunique() == 1 else top["group"].astype(str) + ": " + top["drug"]
    names = names + " (" + top["n_tumors"].astype(str) + ")"
    ax = _dot_rows(ax, names, {text: top[column] for text, column in columns.items()})
    ax.set(xlabel="Share of pairs that respond alike", ylabel="Drug (tumors)", xlim=(-0.03, 1.03))
    return ax


@documented
def screen_predictions(table: pd.DataFrame, feature: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw one drug's or gene's predictions, with their intervals, from the lowest tumor to the highest.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.get.screen_predictions`.
    feature
        The drug or gene. It may be left out if the table has only one.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> oa.tl.transfer_screen(mdata, mdata.uns["simulated"]["screen"])
    >>> table = oa.get.screen_predictions(mdata, tumors={"lineage": "sim_01"})
    >>> ax = oa.pl.screen_predictions(table, table["feature"].iloc[0])
    """
    _style.check_table(table, ["tumor", "feature", "prediction", "lower", "upper"], "oa.get.screen_predictions")
    features = list(table["feature"].unique())
    feature = features[0] if feature is None and len(features) == 1 else feature
    if feature not in features:
        raise ValueError(f"Name the drug or gene to draw with `feature=`. The table has {some(features, 20)}.")
    rows = table[table["feature"] == feature]
    shown = rows.dropna(subset="prediction").sort_values("prediction")
    ax, places = _style.axes(ax), np.arange(1, len(shown) + 1)
    ax.vlines(places, shown["lower"], shown["upper"], color=FAINT, linewidth=1.2)
    ax.scatter(places, shown["prediction"], s=8, color=BLUE, linewidths=0, zorder=2)
    if len(shown) <= 30:
        ax.set_xticks(places, _style.literals(shown["tumor"]), rotation=90)
    ax.set(
        xlabel=f"{len(shown):,} tumors; {len(rows) - len(shown):,} more have no near model",
        ylabel="Prediction and interval",
        title=_style.literal(feature),
    )
    return ax


@documented
def transfer_validation(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how well each feature was predicted for held-out models, against the baseline.

    Parameters
    ----------
    table
        The result of :func:`oncoalign.metrics.validate_transfer`.
    %(ax)s

    Returns
    -------
    The axes. Above the diagonal, the transfer predicts better than the label's mean.

    Examples
    --------
    %(simulated_example)s
    >>> table = oa.metrics.validate_transfer(mdata, mdata.uns["simulated"]["screen"], method="uncorrected")
    >>> ax = oa.pl.transfer_validation(table)
    """
    _style.check_table(table, ["r2", "r2_baseline"], "oa.metrics.validate_transfer")
    table = table.dropna(subset=["r2", "r2_baseline"])
    wins = table["r2"] > table["r2_baseline"]
    ax = _style.axes(ax, 4.4, 4.2)
    ax.scatter(table["r2_baseline"], table["r2"], s=12, c=np.where(wins, BLUE, MUTED), alpha=0.7, linewidths=0)
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(limits, limits, color=INK, linewidth=0.8)
    ax.set(xlim=limits, ylim=limits, xlabel="R² of the label's mean", ylabel="R² of the transfer")
    ax.set_title(f"The transfer wins for {wins.sum():,} of {len(wins):,}")
    return ax


def _by_direction(effects: pd.Series, q_values: pd.Series, fdr: float) -> np.ndarray:
    return np.where(q_values < fdr, np.where(effects > 0, RED, BLUE), FAINT)


def _dot_rows(ax: Axes | None, names: pd.Index | pd.Series, series: Mapping[str, pd.Series]) -> Axes:
    """Draw one row for each name, with one mark for each series."""
    ax = _style.row_axes(ax, names, 6.5)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    marks = [
        ax.scatter(values, range(len(names)), s=26, color=color, marker=marker, alpha=0.85, linewidths=0)
        for values, color, marker in zip(series.values(), cycle(_style.COLORS), cycle(_style.MARKERS))
    ]
    _style.legend(ax, marks, series)
    return ax
