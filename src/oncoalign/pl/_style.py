"""What all plots share: axes, colours, and keeping users' text literal."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from oncoalign._utils.colors import COLORS as COLORS
from oncoalign._utils.colors import label_colors
from oncoalign._utils.log import some

INK = "#22272e"
MUTED = "#6e7781"
FAINT = "#d5d9de"
BLUE = "#2a6fb0"
RED = "#c8402f"
#: Colour maps for amounts, and for values on both sides of zero.
SEQUENTIAL = "Blues"
DIVERGING = "RdBu_r"
VERDICT_COLORS = {"good": "#1b8a78", "fair": "#e8b030", "poor": RED}
MARKERS = "o^sDPvX*"


def axes(ax: Axes | None, width: float = 5.0, height: float = 3.6) -> Axes:
    """Return `ax`, or the axes of a new figure of this size in inches, in the package's style."""
    if ax is None:
        from matplotlib import pyplot as plt

        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelsize=8)
    ax.set_axisbelow(True)
    return ax


def row_axes(
    ax: Axes | None, names: Sequence[Any] | pd.Index | pd.Series, width: float = 5.5, margin: float = 1.3
) -> Axes:
    """Return axes with one named row for each name, at heights 0, 1, ... from the top. Sizes are in inches."""
    ax = axes(ax, width, margin + 0.21 * len(names))
    ax.set_yticks(range(len(names)), literals(names))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    return ax


def literal(text: object) -> str:
    """Escape users' text, so that matplotlib does not read what stands between dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def literals(texts: Iterable[object]) -> list[str]:
    """Escape each of several texts."""
    return [literal(text) for text in texts]


def palette(labels: pd.Series) -> dict[Any, str]:
    """Give each label its colour. Those of a categorical column keep theirs in any subset of its rows."""
    colors = label_colors(labels.cat.categories if labels.dtype == "category" else labels)
    return {label: colors[label] for label in sorted(labels.dropna().unique(), key=str)}


def legend(ax: Axes, handles: Sequence[Any], labels: Iterable[object], title: object = None, **options: Any) -> None:
    """Put a legend to the right of the axes. Labels stay literal, even those that start with an underscore."""
    defaults: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (1.01, 1),
        "frameon": False,
        "fontsize": 8,
        "title_fontsize": 8,
    }
    heading = None if title is None else literal(title)
    box = ax.legend(handles, [" "] * len(handles), title=heading, alignment="left", **(defaults | options))
    for text, label in zip(box.get_texts(), literals(labels), strict=True):
        text.set_text(label)


def check_table(table: pd.DataFrame, columns: Iterable[str], made_by: str) -> None:
    """Refuse anything but a table with rows and these columns, naming the call that makes one."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Expected the table that `{made_by}` returns, not {type(table).__name__}.")
    if absent := [column for column in columns if column not in table]:
        raise ValueError(f"The table has no column {some(absent)}. Pass the table that `{made_by}` returns.")
    if table.empty:
        raise ValueError(f"The table from `{made_by}` has no rows, so there is nothing to draw.")
