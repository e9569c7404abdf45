"""Plots of the tables for choosing models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.verdict_limits import FAIR, GOOD
from oncoalign.pl import _style

LONGEST_NOTE = 45
_NOT_JUDGED = "not judged"
_VERDICT_COLORS = {**_style.VERDICT_COLORS, _NOT_JUDGED: _style.MUTED}


def _names(table: pd.DataFrame, ids: pd.Series | pd.Index) -> list[str]:
    """Return the usual names where the table has them, and else these."""
    return [str(name) for name in table.get("name", ids)]


def described(table: pd.DataFrame) -> list[str]:
    """Name each sample, with its lineage and subtype where they are known."""
    known = table[table.columns.intersection(["lineage", "subtype"])].to_numpy()
    notes = [", ".join(str(value) for value in row if pd.notna(value)) for row in known]
    notes = [note if len(note) <= LONGEST_NOTE else note[: LONGEST_NOTE - 1] + "…" for note in notes]
    return [f"{name} ({note})" if note else name for name, note in zip(_names(table, table.index), notes, strict=True)]


def verdict_colors(table: pd.DataFrame) -> list[str]:
    """Return each row's colour."""
    return [_VERDICT_COLORS[verdict] for verdict in table["verdict"].astype(object).where(pd.notna, _NOT_JUDGED)]


def _color_verdicts(ax: Axes, table: pd.DataFrame) -> list[str]:
    """Return each row's colour, and explain the colours in a legend."""
    known = table["verdict"].notna()
    shown = [*_style.VERDICT_COLORS] * bool(known.any()) + [_NOT_JUDGED] * (not known.all())
    _style.legend(ax, [Patch(color=_VERDICT_COLORS[name]) for name in shown], shown, title="Verdict")
    return verdict_colors(table)


def draw_ranks(ax: Axes, table: pd.DataFrame) -> pd.Series:
    """Draw each row's rank with its interval, and return where the intervals end."""
    rank, low, high = (table[name].fillna(table["rank"]).astype(float) for name in ("rank", "rank_low", "rank_high"))
    colors, rows = verdict_colors(table), np.arange(len(table))
    ax.hlines(rows, low, high, colors=colors, linewidth=3, alpha=0.4)
    ax.scatter(rank, rows, c=colors, s=30, zorder=3)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return high


def _note_rows(ax: Axes, ends: pd.Series, notes: list[str]) -> None:
    for row, (end, note) in enumerate(zip(ends, _style.literals(notes), strict=True)):
        ax.annotate(note, (end, row), (5, 0), textcoords="offset points", va="center", fontsize=7, color=_style.MUTED)


@documented
def rank_models(ranking: pd.DataFrame, *, n: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the best models' ranks with their intervals, coloured by verdict, each with its mean similarity.

    Parameters
    ----------
    ranking
        The table from :func:`oncoalign.get.rank_models`.
    n
        The number of models.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> ax = oa.pl.rank_models(oa.get.rank_models(mdata, {"subtype": "sim_01a"}), n=10)
    """
    _style.check_table(ranking, ["rank", "rank_low", "rank_high", "similarity", "verdict"], "oa.get.rank_models")
    check_count("n", n)
    table = ranking.dropna(subset="rank").head(n)
    ax = _style.row_axes(ax, described(table), width=7.5)
    _color_verdicts(ax, table)
    _note_rows(ax, high := draw_ranks(ax, table), [f"{value:.3f}" for value in table["similarity"]])
    ax.set(xlabel="Rank, 95% interval and mean similarity", xlim=(0.2, 1.15 * high.max() + 1))
    return ax


@documented
def model_gaps(gaps: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how far the best model lies from each group of tumors, against the limits of the verdicts.

    Without verdicts, its mean similarity is drawn.

    Parameters
    ----------
    gaps
        The table from :func:`oncoalign.get.model_gaps`.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> ax = oa.pl.model_gaps(oa.get.model_gaps(mdata, "lineage"))
    """
    _style.check_table(gaps, ["n_tumors", "model", "similarity", "distance", "verdict"], "oa.get.model_gaps")
    ax = _style.row_axes(ax, [f"{name} ({count:,})" for name, count in gaps["n_tumors"].items()], width=7)
    judged = gaps["distance"].notna().any()
    lengths = gaps["distance" if judged else "similarity"].fillna(0)
    ax.barh(np.arange(len(gaps)), lengths, height=0.7, color=_color_verdicts(ax, gaps))
    _note_rows(ax, lengths.clip(lower=0), _names(gaps, gaps["model"]))
    ax.margins(x=0.25)
    ax.set_xlabel("Best model's mean similarity")
    if judged:
        for limit in (GOOD, FAIR):
            ax.axvline(limit, color=_style.FAINT, linewidth=1, zorder=0)
        ax.set_xlabel(f"Best model's distance (good up to {GOOD}, fair up to {FAIR})")
    return ax


@documented
def panel(chosen: tuple[pd.DataFrame, pd.DataFrame] | pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw a panel's coverage curve: the share of the tumors that is covered as each model is added.

    Parameters
    ----------
    chosen
        The result of :func:`oncoalign.get.panel`, or its table of models.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> ax = oa.pl.panel(oa.get.panel(mdata, k=8))
    """
    table = chosen[0] if isinstance(chosen, tuple) else chosen
    if isinstance(table, pd.DataFrame) and table.empty and "coverage" in table:
        ax = _style.axes(ax, 7, 1)
        ax.set_axis_off()
        ax.set_title("No model is a good or fair match for enough of these tumors", loc="left", fontsize=9)
        return ax
    _style.check_table(table, ["coverage", "n_new", "verdict"], "oa.get.panel")
    ax = _style.row_axes(ax, described(table), width=7.5)
    rows, coverage, colors = np.arange(len(table)), table["coverage"], _color_verdicts(ax, table)
    ax.barh(rows, coverage, height=0.7, color=_style.FAINT)
    ax.barh(rows, np.diff(coverage, prepend=0), height=0.7, left=coverage.shift(fill_value=0), color=colors)
    _note_rows(ax, coverage, [f"+{count:,}" for count in table["n_new"]])
    ax.set_xticks(np.linspace(0, 1, 5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Tumors covered as each model is added", xlim=(0, 1.15))
    ax.set_title(f"{1 - coverage.iloc[-1]:.0%} of the tumors stay uncovered", loc="left", fontsize=9)
    return ax


@documented
def nearest_tumors(nearest: pd.DataFrame, color: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a model's similarity to its nearest tumors.

    Parameters
    ----------
    nearest
        The table from :func:`oncoalign.get.nearest_tumors`.
    color
        The table's column that gives the colours. By default `"lineage"`, where it has one.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> ax = oa.pl.nearest_tumors(oa.get.nearest_tumors(mdata, "SIM-M002"), "subtype")
    """
    _style.check_table(nearest, ["similarity", *([color] if color else [])], "oa.get.nearest_tumors")
    labels = nearest.reindex(columns=[color or "lineage"]).iloc[:, 0]
    palette = _style.palette(labels)
    ax = _style.row_axes(ax, nearest.index, width=6)
    colors = [palette.get(label, _style.MUTED) for label in labels]
    ax.scatter(nearest["similarity"], np.arange(len(nearest)), c=colors, s=30)
    ax.grid(axis="y", color=_style.FAINT, linewidth=0.5)
    ax.set_xlabel("Similarity to the model")
    if palette:
        _style.legend(ax, [Patch(color=shade) for shade in palette.values()], palette, title=labels.name)
    return ax


@documented
def explanation(table: pd.DataFrame, *, n: int = 10, ax: Axes | None = None) -> Axes:
    """Draw the genes or pathways in which a model agrees most with the tumors, and those in which it departs most.

    Parameters
    ----------
    table
        The table from :func:`oncoalign.get.explain_genes` or :func:`oncoalign.get.explain_pathways`.
    n
        The most rows of each status.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(aligned_example)s
    >>> ax = oa.pl.explanation(oa.get.explain_genes(mdata, "SIM-M002", {"subtype": "sim_01a"}))
    """
    _style.check_table(table, ["model_score", "tumor_score", "status"], "oa.get.explain_genes")
    check_count("n", n)
    shown = pd.concat([table[table["status"] == status].head(n) for status in ("agrees", "departs")])
    if shown.empty:
        shown = table.head(n)
    ax = _style.row_axes(ax, shown.index, width=5.5 + 0.06 * shown.index.astype(str).str.len().max())
    rows = np.arange(len(shown))
    colors = {"agrees": _VERDICT_COLORS["good"], "departs": _style.RED, "neutral": _style.MUTED}
    ax.axvline(0, color=_style.FAINT, linewidth=1, zorder=0)
    ax.hlines(rows, shown["tumor_score"], shown["model_score"], [colors[name] for name in shown["status"]], lw=2.5)
    handles = {
        "tumors": ax.scatter(shown["tumor_score"], rows, s=22, color=_style.INK, zorder=4),
        "model": ax.scatter(shown["model_score"], rows, s=48, color="white", edgecolors=_style.INK, zorder=3),
        **{name: Line2D([], [], color=colors[name], lw=2.5) for name in shown["status"]},
    }
    _style.legend(ax, list(handles.values()), handles)
    ax.set_xlabel("Score against all other samples")
    return ax


@documented
def consensus_ranking(ranking: pd.DataFrame, *, n: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the best models' ranks under each similarity, and mark the models on which these disagree.

    Parameters
    ----------
    ranking
        The table from :func:`oncoalign.get.consensus_ranking`. To see the disputed models, pass only their rows.
    n
        The number of models.
    %(ax)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> oa.tl.rival_similarity(mdata, "combat")
    >>> ranking = oa.get.consensus_ranking(mdata, {"subtype": "sim_01a"}, keys=["similarity", "combat"])
    >>> ax = oa.pl.consensus_ranking(ranking)
    """
    _style.check_table(ranking, ["mean_percentile", "favored_by"], "oa.get.consensus_ranking")
    check_count("n", n)
    table = ranking.head(n)
    ranks = table.filter(regex="^rank_").astype(float).rename(columns=lambda name: name.removeprefix("rank_"))
    ax = _style.row_axes(ax, described(table), width=8)
    rows = np.arange(len(table))
    colors = np.where(table["favored_by"].notna(), _style.RED, _style.FAINT).tolist()
    ax.hlines(rows, ranks.min(axis=1), ranks.max(axis=1), colors=colors, linewidth=2)
    handles = [
        ax.scatter(ranks[key], rows, s=28, color=color, marker=marker, alpha=0.85, zorder=3)
        for key, color, marker in zip(ranks, _style.COLORS, 5 * _style.MARKERS, strict=False)
    ]
    _style.legend(ax, [*handles, Line2D([], [], color=_style.RED, lw=2)], [*ranks, "they disagree"])
    ax.set(xscale="log", xlabel="Rank under each similarity")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    return ax
