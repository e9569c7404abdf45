"""GEO's series matrix: lines that start with `!` describe the samples, and the table follows."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from oncoalign._vocabulary.missing import as_text
from oncoalign.io._formats.clinical import standard_columns
from oncoalign.io._text.grid import Grid, read_grid
from oncoalign.io._text.layout import Layout

KEPT = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name", "!Sample_platform_id": "platform"}


def samples(layout: Layout) -> pd.DataFrame | None:
    """Return the samples' titles and characteristics, by accession, if the file is a series matrix."""
    rows = [row for row in layout.top if row]
    begin = next((i for i, row in enumerate(rows[:-1]) if row[0] == "!series_matrix_table_begin"), None)
    if begin is None:
        return None
    names = [name for name in rows[begin + 1][1:] if name]
    found: list[dict[str, str]] = [{} for _ in names]
    for field, *cells in rows[:begin]:
        for sample, cell in zip(found, cells, strict=False):
            if field in KEPT:
                sample[KEPT[field]] = cell
            elif field == "!Sample_characteristics_ch1" and cell:  # one line may hold another key for each sample
                key, colon, value = cell.partition(":")
                key, value = (key.strip(), value.strip()) if colon else ("characteristics", cell)
                sample[key] = f"{sample[key]}; {value}" if key in sample else value
    table = pd.DataFrame(found, index=pd.Index(names, dtype=object))
    return table.apply(as_text) if table.size else table


def read(layout: Layout, labels: Collection[str], decimal: str | None) -> Grid | None:
    """Read the table if it is a series matrix."""
    if (obs := samples(layout)) is None:
        return None
    begin = next(i for i, row in enumerate(layout.top) if row[:1] == ["!series_matrix_table_begin"])
    at = next(i for i in range(begin + 1, len(layout.top)) if layout.top[i])
    if layout.top[at + 1 :] and layout.top[at + 1][:1] == ["!series_matrix_table_end"]:
        raise ValueError(
            f"{layout.path} describes samples but holds no values, as is usual for sequencing. Read the series' "
            "supplementary file, with this one as its sample sheet."
        )
    grid = read_grid(layout.below(layout.top[at], at + 1), labels, decimal)
    return replace(grid, obs=obs.assign(**standard_columns(obs, layout.path))[obs.index.isin(grid.columns)])
