"""One figure that says which model to take, how sure that is, and why."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from oncoalign import get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.gene_sets import GeneSets
from oncoalign._data.selection import Selection, select_tumors
from oncoalign._utils.checks import check_count
from oncoalign._utils.docstrings import documented
from oncoalign._utils.verdict_limits import FAIR, FARTHEST, GOOD
from oncoalign.pl import _choose, _style

#: The most driver events, and the most genes or pathways that agree and that depart.
N_EVENTS, N_REASONS = 8, 6
ROW_HEIGHT = 0.23


@documented
def choice(
    data: Data,
    tumors: Selection | None = None,
    *,
    models: Selection | None = None,
    n: int = 10,
    drivers: str | Sequence[str] | None = None,
    gene_sets: GeneSets | None = None,
    key: str = keys.SIMILARITY,
    ax: Axes | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> dict[str, Axes]:
    """Draw which models suit some tumors best, how sure that is, and why.

    The figure shows the tables of :func:`oncoalign.get.rank_models`, :func:`oncoalign.get.driver_events` and, for the
    first model, :func:`oncoalign.get.explain_genes`. A part for which the data holds nothing is left out.

    Parameters
    ----------
    data
        A cohort, a reference or a projected query. Only a cohort holds the expression that explains a match.
    %(tumors)s
    %(models)s
    n
        The number of models.
    %(drivers)s
    gene_sets
        Explain the match by these pathways, as :func:`oncoalign.get.explain_pathways` does, in place of single genes.
    %(key)s
    ax
        Axes whose place the parts take. By default a new figure is made.
    %(kinds)s

    Returns
    -------
    The axes of each part: `"similarity"`, `"rank"` and, where they are drawn, `"drivers"` and `"explanation"`.

    Examples
    --------
    %(compared_example)s
    >>> list(oa.pl.choice(mdata, {"subtype": "sim_01a"}))
    ['similarity', 'rank', 'explanation']
    """
    check_count("n", n)
    whole = get.cohort(data)
    cohort = Cohort(data, batch_key, tumor_label) if whole is data else Cohort(whole)
    kinds = {"batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    selected = select_tumors(cohort, tumors)
    ranking = get.rank_models(whole, selected, models=models, key=key, **kinds).dropna(subset="rank")  # type: ignore[arg-type]
    _style.check_table(ranking, [], "oa.get.rank_models")
    shown, best = ranking.head(n), ranking.index[0]
    named = {} if drivers is None else {"drivers": drivers, "min_share": 0}
    events = get.driver_events(whole, selected, **named, **kinds)  # type: ignore[arg-type]
    events = events.loc[:, events.loc[shown.index].notna().any()].iloc[:, :N_EVENTS]
    reasons = _reasons(cohort, best, selected, gene_sets, cohort.alignment_of(key))

    n_reasons = None if reasons is None else min(2 * N_REASONS, len(reasons))
    axes = _arrange(ax, len(shown), events.shape[1], n_reasons)
    _draw_similarity(_style.row_axes(axes["similarity"], _choose.described(shown)), shown)
    _choose.draw_ranks(_style.row_axes(axes["rank"], [""] * len(shown)), shown)
    axes["rank"].set(xlabel="Rank and 95% interval", xlim=(0, None))
    titles = {"similarity": "Which model?", "rank": "How sure?"}
    name = str(shown.get("name", shown.index.to_series()).iloc[0])
    if "drivers" in axes:
        _draw_events(_style.row_axes(axes["drivers"], [""] * len(shown)), events.loc[shown.index], events.loc[selected])
        titles["drivers"] = "Drivers"
    if reasons is not None:
        _choose.explanation(reasons, n=N_REASONS, ax=axes["explanation"])
        titles["explanation"] = f"Why? Where {name} agrees with the tumors, and where it departs"
    for part in axes.keys() - {"explanation"}:
        axes[part].set_ylim(top=-1.3)  # room for the verdicts' names
    for part, title in titles.items():
        axes[part].set_title(_style.literal(title), loc="left", fontsize=9, fontweight="bold")
        axes[part].xaxis.label.set_fontsize(8)
    headline = _style.literal(_headline(ranking, name))
    if ax is None:
        axes["rank"].figure.suptitle(headline, x=0.01, ha="left", fontsize=11)
    return axes


def _headline(ranking: pd.DataFrame, name: str) -> str:
    best, n = ranking.iloc[0], ranking["n_tumors"].max()
    tumors = "this tumor" if n == 1 else f"these {n:,} tumors"
    if pd.isna(best["verdict"]):
        answer = f"{name} is nearest to {tumors}, but the data cannot say whether it is a good match."
    elif best["verdict"] == "poor":
        answer = f"None of {len(ranking):,} models is a good or fair match for {tumors}. The nearest is {name}."
    else:
        answer = f"{name} is the best of {len(ranking):,} models for {tumors}, and a {best['verdict']} match."
    others = int((ranking["rank_low"].iloc[1:] == 1).sum())
    return answer + f"\n{others:,} other{'s' * (others > 1)} could also rank first." * bool(others)


def _reasons(
    cohort: Cohort, model: str, tumors: pd.Index, gene_sets: GeneSets | None, layer: str
) -> pd.DataFrame | None:
    """Explain a match by the aligned expression, if that of the model and of other samples is there."""
    rna = cohort.modalities.get(keys.RNA, cohort.data)
    if layer not in getattr(rna, "layers", ()) or model not in rna.obs_names:
        return None
    options = {"layer": layer, "batch_key": cohort.batch_key, "tumor_label": cohort.tumor_label}
    if gene_sets is None:
        return get.explain_genes(cohort.data, model, tumors, **options)  # type: ignore[arg-type]
    return get.explain_pathways(cohort.data, model, tumors, gene_sets=gene_sets, **options)  # type: ignore[arg-type]


def _arrange(ax: Axes | None, n_models: int, n_events: int, n_reasons: int | None) -> dict[str, Axes]:
    """Put the models' parts side by side, and the explanation below them."""
    widths = {"similarity": 4.0, "rank": 2.0} | ({"drivers": 0.5 + 0.25 * n_events} if n_events else {})
    heights = [ROW_HEIGHT * (rows + 1) for rows in (n_models, n_reasons) if rows is not None]
    if ax is None:
        from matplotlib import pyplot as plt

        size = (sum(widths.values()) + 3.6, sum(heights) + 0.8 * len(heights) + 1 + 0.7 * bool(n_events))
        figure = plt.figure(figsize=size, layout="constrained")
        grid = figure.add_gridspec(len(heights), len(widths), width_ratios=[*widths.values()], height_ratios=heights)
    elif (place := ax.get_subplotspec()) is None:
        raise ValueError("`ax` must be one of a grid of axes, as from `plt.subplots`.")
    else:
        figure = ax.figure  # type: ignore[assignment]
        grid = place.subgridspec(len(heights), len(widths), width_ratios=[*widths.values()], height_ratios=heights)  # type: ignore[assignment]
        ax.remove()
    axes = {name: figure.add_subplot(grid[0, column]) for column, name in enumerate(widths)}
    return axes if n_reasons is None else axes | {"explanation": figure.add_subplot(grid[1, :])}


def _draw_similarity(ax: Axes, table: pd.DataFrame) -> None:
    """Draw the mean similarities over the ranges of the verdicts, beside those to each model's rival group."""
    rows, similarity = np.arange(len(table)), table["similarity"]
    ax.scatter(similarity, rows, c=_choose.verdict_colors(table), s=36, zorder=3)
    rivals = similarity - table["specificity"]
    ax.scatter(rivals, rows, s=24, facecolors="white", edgecolors=_style.MUTED, linewidths=0.9, zorder=2)
    for row in np.flatnonzero(table["specificity"] < 0):
        text, point = _style.literal(table["rival"].iloc[row]), (rivals.iloc[row], row)
        ax.annotate(text, point, (5, 0), textcoords="offset points", va="center", fontsize=6.5, color=_style.MUTED)
    ax.margins(x=0.3 if (table["specificity"] < 0).any() else 0.1)
    ax.set_xlabel("Mean similarity to the tumors" + "\n○ to the nearest other group" * bool(rivals.notna().any()))
    if (distance := table["distance"].iloc[0]) < FARTHEST:
        asked = distance * similarity.iloc[0]
        low, high = ax.get_xlim()
        edges = [max(high, 1.15 * asked / GOOD), asked / GOOD, asked / FAIR, min(low, 0.85 * asked / FAIR)]
        for (verdict, color), right, left in zip(_style.VERDICT_COLORS.items(), edges, edges[1:], strict=False):
            ax.axvspan(left, right, color=color, alpha=0.1, linewidth=0, zorder=0)
            ax.text((left + right) / 2, -0.8, verdict, ha="center", va="center", fontsize=7, color=_style.MUTED)
        ax.set_xlim(edges[-1], edges[0])


def _draw_events(ax: Axes, models: pd.DataFrame, tumors: pd.DataFrame) -> None:
    """Mark the events that each model carries, lacks, or was not measured for."""
    values = models.to_numpy(float, na_value=np.nan)
    styles = {
        "carries": (values == 1, {"marker": "s", "mfc": _style.INK, "mec": _style.INK}),
        "lacks": (values == 0, {"marker": "s", "mfc": "white", "mec": _style.MUTED}),
        "not measured": (np.isnan(values), {"marker": "_", "mec": _style.MUTED}),
    }
    handles = [
        ax.add_line(Line2D(*np.nonzero(where)[::-1], ls="", ms=7, mew=0.8, **style))  # type: ignore[arg-type]
        for where, style in styles.values()
    ]
    shares = tumors.astype("Float64").mean()
    labels = [name if pd.isna(share) else f"{name} in {share:.0%}" for name, share in shares.items()]
    ax.set_xticks(range(len(labels)), _style.literals(labels), rotation=50, ha="right", rotation_mode="anchor")
    ax.tick_params(axis="x", labelsize=7)
    ax.set_xlim(-0.6, len(labels) - 0.4)
    _style.legend(ax, handles, styles)
