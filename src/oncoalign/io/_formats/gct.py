"""GCT, versions 1.2 and 1.3: a line of sizes, then features in rows."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from oncoalign.io._text.grid import Grid, read_grid
from oncoalign.io._text.layout import Layout


def read(layout: Layout, labels: Collection[str], decimal: str | None) -> Grid | None:
    """Read the table if it is a GCT. Its sizes are rows and samples, then (from 1.3) columns and rows of annotation."""
    filled = [i for i, row in enumerate(layout.top[:9]) if any(row)]
    if len(filled) < 3 or layout.top[filled[0]][0] not in ("#1.2", "#1.3"):
        return None
    n_rows, _, n_labels, n_skipped, *_ = [int(cell) for cell in layout.top[filled[1]] if cell.isdecimal()] + [0] * 4
    header = layout.top[filled[2]]
    grid = read_grid(layout.below(header, filled[2] + 1 + n_skipped), [*labels, *header[: n_labels + 1]], decimal)
    if n_rows != len(grid.values):
        raise ValueError(
            f"{layout.path} announces {n_rows:,} rows in its second line, but has {len(grid.values):,}. Download it "
            "again, or correct that line."
        )
    return replace(grid, obs=pd.DataFrame(index=grid.columns))
