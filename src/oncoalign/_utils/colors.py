"""The colours of labels, which the plots and the report share."""

from collections.abc import Iterable, Iterator
from colorsys import hls_to_rgb
from itertools import chain, count
from typing import Any

import pandas as pd

#: Ordered so that the first few differ most.
COLORS = (
    *("#2a6fb0", "#e8832a", "#2f9e5b", "#d23c4b", "#8a5cc2", "#19b3c4", "#e377b8", "#8c5a3c", "#b5b82e", "#3a4c9c"),
    *("#f2c230", "#0f6b5c", "#8e1f4f", "#7fb2f0", "#f59a8a", "#7ed08a", "#4f2a85", "#c9a26b", "#c92fb5", "#5b6b1e"),
    *("#b9a2e8", "#a63a0c", "#5f8a9c", "#66e0cf", "#55473f", "#5560f0", "#a8718a", "#79c410", "#ff5c1f", "#9a7d0a"),
    *("#f7b8d9", "#0a4a2a", "#ff3f8e", "#9db89a", "#00546e", "#5c0f12", "#b455ff", "#ffc78a", "#00a2ff", "#3d3d5c"),
)
#: The labels that own the first of those colours, in the same order. The commonest cancers come first.
OWNERS = (
    *("lung", "breast", "colorectal", "blood", "central_nervous_system", "kidney", "ovary", "skin", "pancreas"),
    *("lymphocyte", "liver", "upper_aerodigestive", "uterus", "prostate", "gastric", "urinary_tract", "soft_tissue"),
    *("bone", "thyroid", "esophagus", "cervix", "peripheral_nervous_system", "plasma_cell", "bile_duct", "eye"),
    *("lung_small_cell", "germ_cell", "adrenal", "thymus", "kidney_chromophobe"),
)


def _more_colors() -> Iterator[str]:
    """Yield colours without end. Steps of an irrational length keep them apart."""
    for n in count():
        rgb = hls_to_rgb(n * 0.6180339887 % 1, 0.3 + 0.45 * (n * 0.7548776662 % 1), 0.4 + 0.5 * (n * 0.569840291 % 1))
        yield "#" + "".join(f"{round(255 * part):02x}" for part in rgb)


def label_colors(labels: Iterable[Any]) -> dict[Any, str]:
    """Give each distinct label a colour of its own, in sorted order. Missing labels get none.

    A known lineage has the same colour in any company. Other labels take the colours that are left.
    """
    names = sorted({label for label in labels if pd.notna(label)}, key=str)
    unclaimed = dict(zip(OWNERS, COLORS, strict=False))
    owned = {name: unclaimed.pop(str(name).lower().replace(" ", "_"), None) for name in names}
    taken = set(owned.values())
    free = (color for color in chain(COLORS, _more_colors()) if color not in taken)
    return {name: color or next(free) for name, color in owned.items()}
