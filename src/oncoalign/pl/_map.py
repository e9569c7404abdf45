"""Draw tumors and models on a plane, and name the groups where they lie."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb, to_rgba_array
from matplotlib.lines import Line2D

from oncoalign._core.linalg.neighbors import nearest
from oncoalign._data.cohort import Cohort
from oncoalign.pl import _style

FONT_SIZE = 7.5
#: Labels beyond the commonest ones are drawn in grey.
MOST_LABELS = 2 * len(_style.COLORS)


@dataclass(frozen=True)
class Coloring:
    """Each sample's colour, and what the colours stand for: labels, or a scale of numbers."""

    title: str
    values: pd.Series
    rgba: np.ndarray
    palette: dict[str, str]
    scale: ScalarMappable | None = None


def coloring(cohort: Cohort, column: str) -> Coloring:
    """Colour by an `obs` column. The labels with the most tumors get the most distinct colours."""
    values = cohort.column(column)
    if pd.api.types.is_float_dtype(values) or (pd.api.types.is_integer_dtype(values) and values.nunique() > 20):
        numbers = values.astype(float)
        scale = ScalarMappable(Normalize(numbers.min(), numbers.max()), "viridis")
        rgba = np.where(numbers.isna().to_numpy()[:, None], to_rgba_array(_style.FAINT), scale.to_rgba(numbers))
        return Coloring(column, numbers, rgba, {}, scale)
    labels = cohort.labels(column)
    counts = pd.Series(cohort.is_tumor, cohort.names).groupby(labels).agg(["sum", "size"])
    order = counts.sort_values(["sum", "size"], ascending=False, kind="stable").index[:MOST_LABELS]
    colors = np.resize(_style.COLORS, len(order)).tolist()
    rgba = to_rgba_array([*colors, _style.FAINT])[order.get_indexer(labels)]
    return Coloring(column, labels.where(labels.isin(order)), rgba, dict(zip(order, colors, strict=True)))


def _markers(cohort: Cohort) -> dict[str, str]:
    kinds = pd.unique(cohort.kind[~cohort.is_tumor])
    return dict(zip(kinds, np.resize(list(_style.MARKERS), len(kinds)).tolist(), strict=True))


def draw_points(ax: Axes, cohort: Cohort, coordinates: pd.DataFrame, colors: Coloring) -> None:
    """Draw tumors as small dots, and models over them as outlined marks."""
    order = np.random.default_rng(0).permutation(len(coordinates))  # so that no group hides another
    rows, points = cohort.positions(coordinates.index)[order], coordinates.to_numpy()[order, :2]
    size = float(np.clip(400 / np.sqrt(len(points)), 2.5, 16))
    dots = {"s": size, "alpha": 0.5, "linewidths": 0, "rasterized": True}
    marks = {"s": 6 + 1.5 * size, "edgecolors": _style.INK, "linewidths": 0.45}
    styles = {cohort.tumor_label: dots} | {kind: marks | {"marker": mark} for kind, mark in _markers(cohort).items()}
    for kind, style in styles.items():
        chosen = cohort.kind[rows] == kind
        ax.scatter(
            points[chosen, 0], points[chosen, 1], c=colors.rgba[rows[chosen]], label=_style.literal(kind), **style
        )
    ax.margins(0.08)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=_style.FAINT)


def draw_key(ax: Axes, cohort: Cohort, colors: Coloring) -> None:
    """Explain the marks and the colours, to the right of the axes."""

    def mark(marker: str, size: float, face: str, edge: str = "none") -> Line2D:
        return Line2D([], [], ls="", marker=marker, ms=size, mfc=face, mec=edge, mew=0.7)

    entries = [(cohort.tumor_label, mark("o", 3.5, _style.MUTED))]
    entries += [(kind, mark(marker, 5.5, "white", _style.INK)) for kind, marker in _markers(cohort).items()]
    if colors.scale is not None:
        bar = ax.figure.colorbar(colors.scale, cax=ax.inset_axes((1.04, 0, 0.025, 0.5)))
        bar.set_label(_style.literal(colors.title), fontsize=8)
        bar.ax.tick_params(labelsize=8)
    else:
        entries += [("", mark("", 0, "none"))]
        entries += [(name, mark("s", 6.5, color)) for name, color in sorted(colors.palette.items())]
        if colors.values.isna().any():
            entries += [("other or unknown", mark("s", 6.5, _style.FAINT))]
    names, handles = zip(*entries, strict=True)
    options = {"labelspacing": 0.3, "handletextpad": 0.2, "columnspacing": 0.6, "borderaxespad": 0}
    _style.legend(ax, handles, names, ncols=-(-len(entries) // 36), fontsize=FONT_SIZE, **options)


def _anchor(points: np.ndarray, own: np.ndarray, is_tumor: np.ndarray) -> np.ndarray | None:
    """Return the heart of a label's tumors, or else of its models; nothing if these are few or scattered."""
    if own.sum() < 3:
        return None
    members = points[own & is_tumor] if (own & is_tumor).any() else points[own]
    members = members[:: 1 + len(members) // 300]
    heart = members[nearest(members, members, max(2, len(members) // 3))[1][:, -1].argmin()]
    around = nearest(heart[None], points, min(20, 2 * own.sum()))[0]
    return heart if own[around].mean() >= 0.4 else None


def _covered(points: np.ndarray, centres: np.ndarray, half: np.ndarray) -> np.ndarray:
    """Count the points (the last axis but one) in each box of these centres and half sizes."""
    return (np.abs(points - centres) < half).all(axis=-1).sum(axis=-1)


def name_groups(ax: Axes, cohort: Cohort, coordinates: pd.DataFrame, colors: Coloring) -> None:
    """Write each label near its group, in the spot that hides the fewest points and crosses no other label."""
    rows = cohort.positions(coordinates.index)
    labels, is_tumor = colors.values.to_numpy()[rows], cohort.is_tumor[rows]
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    extent = 0.95 * np.array(ax.bbox.size) * 72 / ax.figure.dpi  # all lengths below are in typographic points
    points = (coordinates.to_numpy(dtype=float)[:, :2] - low) / (high - low) * extent
    angles, radii = np.meshgrid(np.linspace(0, 2 * np.pi, 16, endpoint=False), np.arange(4, 70, 6))
    directions = np.column_stack([np.cos(angles).ravel(), np.sin(angles).ravel()])
    obstacles = points[:: 1 + len(points) // 3000]
    boxes, halves, leaders = np.empty((3, 0, 2))
    for name, color in colors.palette.items():
        if (anchor := _anchor(points, labels == name, is_tumor)) is None:
            continue
        half = np.array([0.31 * len(name) + 0.3, 0.75]) * FONT_SIZE
        spots = anchor + directions * (radii.reshape(-1, 1) + half)
        lines = np.linspace(anchor, spots, 20, axis=1)
        clashes = (
            _covered(boxes, spots[:, None], half + halves)
            + _covered(leaders, spots[:, None], half)
            + _covered(lines[:, :, None], boxes, halves).sum(axis=1)
            + ((spots < half) | (spots > extent - half)).any(axis=1)
        )
        cost = np.where(clashes, np.inf, 14 * np.sqrt(_covered(obstacles, spots[:, None], half + 2)) + radii.ravel())
        if np.isfinite(cost[best := cost.argmin()]):
            boxes, halves = np.vstack([boxes, spots[best]]), np.vstack([halves, half])
            leaders = np.vstack([leaders, lines[best]])
            _write(ax, name, color, anchor / extent, spots[best] / extent)


def _write(ax: Axes, name: str, color: str, anchor: np.ndarray, position: np.ndarray) -> None:
    rgb = np.array(to_rgb(color))
    dark = tuple(rgb * min(1, 0.42 / (rgb @ [0.3, 0.59, 0.11])))  # pale colours cannot be read as text
    text = ax.annotate(
        _style.literal(name),
        tuple(anchor),
        tuple(position),
        xycoords="axes fraction",
        ha="center",
        va="center",
        color=dark,
        fontsize=FONT_SIZE,
        fontweight="bold",
        path_effects=[patheffects.withStroke(linewidth=2.2, foreground="white")],
        arrowprops={"arrowstyle": "-", "color": dark, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 2},
        bbox={"pad": 1, "visible": False},
    )
    text.set_in_layout(False)
