"""What all plots share: axes, colours, and keeping users' text literal."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from oncoalign._utils.colors import COLORS
from oncoalign._utils.log import some

INK = "#22272e"
MUTED = "#6e7781"
FAINT = "#d5d9de"
BLUE = "#2a6fb0"
RED = "#c8402f"
#: Colour maps for amounts, and for values on both sides of zero.
SEQUENTIAL = "Blues"
DIVERGING = "RdBu_r"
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


def palette(labels: Iterable[Any]) -> dict[Any, str]:
    """Give each distinct label a colour, in sorted order. Missing labels get none: draw them in `FAINT`."""
    return dict(zip(sorted({label for label in labels if pd.notna(label)}, key=str), cycle(COLORS)))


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
