"""Cell Model Passports' matrices: a few rows name and describe the models, and the next heads the genes' columns."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from oncoalign._vocabulary import headers
from oncoalign._vocabulary.missing import as_text
from oncoalign.io._text.grid import Grid, read_grid
from oncoalign.io._text.layout import Layout


def read(layout: Layout, labels: Collection[str], decimal: str | None) -> Grid | None:
    """Read the table if it has such a header."""
    filled = [(i, row) for i, row in enumerate(layout.top[:12]) if any(row)]
    above: dict[str, list[str]] = {}
    for at, row in filled:
        if headers.plain(row[0]) in headers.FEATURE and (name := headers.find(above, (*headers.SAMPLE, "modelname"))):
            n_labels = next((i for i, cell in enumerate(above[name]) if i and cell), 0)
            if not n_labels or any(row[n_labels:]):
                return None
            obs = pd.DataFrame(
                {key: cells[n_labels:] for key, cells in above.items() if len(cells) == len(above[name])}
            )
            grid = read_grid(layout.below([*row[:n_labels], *obs[name]], at + 1), labels, decimal)
            obs = obs.apply(as_text).set_index(name)
            return replace(grid, obs=obs[obs.index.isin(grid.columns)])
        above[row[0]] = row
    return None
