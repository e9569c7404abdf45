"""Draw tumors and models on a plane, and name the groups where they lie."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb, to_rgba_array
from matplotlib.lines import Line2D

from oncoalign._core.linalg.neighbors import nearest
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._utils.colors import label_colors
from oncoalign.pl import _style

FONT_SIZE = 7.5
#: Labels beyond the commonest ones are drawn in grey.
MOST_LABELS = 120
KEY_ROWS = 40


@dataclass(frozen=True)
class Coloring:
    """Each sample's colour, and what the colours stand for: labels, or a scale of numbers."""

    title: str
    values: pd.Series
    rgba: np.ndarray
    palette: dict[str, str]
    scale: ScalarMappable | None = None


@dataclass(frozen=True)
class Marks:
    """The samples that stand out, and the names to write beside some of them."""

    tumors: pd.Index
    models: pd.Index
    projected: pd.Index
    names: dict[Hashable, str]


def number_coloring(numbers: pd.Series) -> Coloring:
    """Colour by a number of each sample."""
    scale = ScalarMappable(Normalize(numbers.min(), numbers.max()), "viridis")
    rgba = np.where(numbers.isna().to_numpy()[:, None], to_rgba_array(_style.FAINT), scale.to_rgba(numbers))
    return Coloring(str(numbers.name), numbers, rgba, {}, scale)


def label_coloring(cohort: Cohort, labels: pd.Series, colors: dict[str, str]) -> Coloring:
    """Colour by a label of each sample. The palette starts with the labels that have the most tumors."""
    counts = pd.Series(cohort.is_tumor, cohort.names).groupby(labels).agg(["sum", "size"])
    order = counts.sort_values(["sum", "size"], ascending=False, kind="stable").index
    order = order[order.isin(colors)][:MOST_LABELS]
    palette = {label: colors[label] for label in order}
    rgba = to_rgba_array([*palette.values(), _style.FAINT])[order.get_indexer(labels)]
    return Coloring(str(labels.name), labels.where(labels.isin(order)), rgba, palette)


def column_coloring(cohort: Cohort, column: str) -> Coloring:
    """Colour by an `obs` column. A call has the colour of the label that it names."""
    values = cohort.column(column)
    if pd.api.types.is_float_dtype(values) or (pd.api.types.is_integer_dtype(values) and values.nunique() > 20):
        return number_coloring(values.astype(float).rename(column))
    labels, source = cohort.labels(column).rename(column), column.removesuffix(keys.pred(""))
    known = cohort.labels(source) if cohort.has_column(source) else labels
    return label_coloring(cohort, labels, label_colors([*labels, *known]))


def _markers(cohort: Cohort, marks: Marks) -> dict[str, str]:
    kinds = pd.unique(cohort.kind[~cohort.is_tumor & ~cohort.names.isin(marks.projected)])
    return dict(zip(kinds, np.resize(list(_style.MARKERS), len(kinds)).tolist(), strict=True))


def draw_points(ax: Axes, cohort: Cohort, coordinates: pd.DataFrame, colors: Coloring, marks: Marks) -> None:
    """Draw tumors as small dots, models over them as outlined marks, and the marked samples on top."""
    coordinates = coordinates.iloc[np.random.default_rng(0).permutation(len(coordinates))]  # no group hides another
    names, points = coordinates.index, coordinates.to_numpy()
    rows = cohort.positions(names)

    def scatter(chosen: np.ndarray, **style: object) -> None:
        if chosen.any():
            ax.scatter(points[chosen, 0], points[chosen, 1], c=colors.rgba[rows[chosen]], **style)  # type: ignore[arg-type]

    size = float(np.clip(400 / np.sqrt(len(points)), 2.5, 16))
    projected, chosen = names.isin(marks.projected), names.isin([*marks.tumors, *marks.models])
    fade = 0.3 if chosen.any() or projected.any() else 1
    plain, is_tumor = ~chosen & ~projected, cohort.is_tumor[rows]
    dots = {"s": size, "alpha": 0.5 * fade**0.5, "linewidths": 0, "rasterized": True}
    scatter(plain & is_tumor, label=_style.literal(cohort.tumor_label), **dots)
    for kind, marker in _markers(cohort, marks).items():
        own, style = cohort.kind[rows] == kind, {"marker": marker, "edgecolors": _style.INK}
        scatter(own & plain, s=6 + 1.5 * size, linewidths=0.45, alpha=fade, label=_style.literal(kind), **style)
        scatter(own & chosen & ~projected, s=40 + 2 * size, linewidths=1.1, zorder=4, **style)
    scatter(is_tumor & chosen & ~projected, s=1.6 * size, linewidths=0, zorder=2, rasterized=True)
    stars = float(np.clip(400 / np.sqrt(1 + len(marks.projected)), 25, 150))
    halo = [patheffects.withStroke(linewidth=3, foreground="white")]
    scatter(projected, path_effects=halo, s=stars, marker="*", edgecolors=_style.INK, linewidths=0.7, zorder=5)
    ax.margins(0.08)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=_style.FAINT)


def draw_key(ax: Axes, cohort: Cohort, colors: Coloring, marks: Marks) -> None:
    """Explain the marks and the colours, to the right of the axes."""

    def mark(marker: str, size: float, face: str, edge: str = "none") -> Line2D:
        return Line2D([], [], ls="", marker=marker, ms=size, mfc=face, mec=edge, mew=0.7)

    entries = [(cohort.tumor_label, mark("o", 3.5, _style.MUTED))]
    entries += [(kind, mark(m, 5.5, "white", _style.INK)) for kind, m in _markers(cohort, marks).items()]
    entries += [("projected", mark("*", 9, "white", _style.INK))] * bool(len(marks.projected))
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
    _style.legend(ax, handles, names, ncols=-(-len(entries) // KEY_ROWS), fontsize=FONT_SIZE, **options)


def key_width(colors: Coloring) -> float:
    """Return about how many inches the key needs."""
    names = sorted(colors.palette)
    columns = np.array_split(np.array([len(name) for name in names], dtype=int), 1 + (len(names) + 4) // KEY_ROWS)
    return sum(0.4 + 0.056 * lengths.max(initial=12) for lengths in columns)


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
    across, up = (np.abs(points[..., i] - centres[..., i]) < half[..., i] for i in range(2))
    return np.count_nonzero(across & up, axis=-1)


def _groups(
    points: np.ndarray, labels: np.ndarray, is_tumor: np.ndarray, palette: dict[str, str]
) -> Iterator[tuple[str, str, np.ndarray]]:
    for name, color in palette.items():
        if (anchor := _anchor(points, labels == name, is_tumor)) is not None:
            yield name, color, anchor


def write_names(
    ax: Axes,
    cohort: Cohort,
    coordinates: pd.DataFrame,
    palette: dict[str, str],
    labels: pd.Series,
    names: dict[Hashable, str],
) -> None:
    """Name some samples, and then the palette's groups, each in the spot that hides the fewest points.

    A group's name is left out if it would cross another.
    """
    rows = cohort.positions(coordinates.index)
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    extent = 0.95 * np.array(ax.bbox.size) * 72 / ax.figure.dpi  # all lengths below are in typographic points
    points = (coordinates.to_numpy(dtype=float)[:, :2] - low) / (high - low) * extent
    angles, radii = np.meshgrid(np.linspace(0, 2 * np.pi, 24, endpoint=False), np.arange(6, 100, 7))
    directions = np.column_stack([np.cos(angles).ravel(), np.sin(angles).ravel()])
    obstacles = points[:: 1 + len(points) // 3000]
    named = np.flatnonzero(coordinates.index.isin(list(names)))
    boxes, halves, leaders = np.empty((0, 2)), np.empty((0, 2)), np.empty((0, 2))
    samples = [(names[coordinates.index[row]], None, points[row]) for row in named]
    for name, color, anchor in [*samples, *_groups(points, labels.to_numpy()[rows], cohort.is_tumor[rows], palette)]:
        half = np.array([(0.31 if color else 0.34) * len(name) + 0.3, 0.7]) * FONT_SIZE
        spots = anchor + directions * (radii.reshape(-1, 1) + half)
        lines = np.linspace(anchor, spots, 20, axis=1)
        clashes = (
            5 * _covered(boxes, spots[:, None], half + halves)
            + 5 * _covered(points[named], spots[:, None], half + 4)
            + _covered(leaders, spots[:, None], half)
            + _covered(lines[:, :, None], boxes, halves).sum(axis=1)
            + (radii.ravel() > 70) * bool(color)
            + 20 * ((spots < half) | (spots > extent - half)).any(axis=1)
        )
        cost = 1e4 * clashes + 14 * np.sqrt(_covered(obstacles, spots[:, None], half + 2)) + radii.ravel()
        if not clashes[best := cost.argmin()] or color is None:
            boxes, halves = np.vstack([boxes, spots[best]]), np.vstack([halves, half])
            leaders = np.vstack([leaders, lines[best]])
            _write(ax, name, color, anchor / extent, spots[best] / extent)


def _write(ax: Axes, name: str, color: str | None, anchor: np.ndarray, position: np.ndarray) -> None:
    """Write a group's name in its colour, or a sample's in plain ink."""
    rgb = np.array(to_rgb(color or _style.INK))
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
        fontweight="bold" if color else "normal",
        path_effects=[patheffects.withStroke(linewidth=2.2, foreground="white")],
        arrowprops={"arrowstyle": "-", "color": dark, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 2},
        bbox={"pad": 1, "visible": False},
    )
    text.set_in_layout(False)
