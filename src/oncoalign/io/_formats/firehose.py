"""Firehose's matrices, whose second header row says what each of a sample's columns holds."""

from collections.abc import Collection

from oncoalign._vocabulary.headers import FEATURE, is_label, plain
from oncoalign.io._text.grid import Grid, read_grid
from oncoalign.io._text.layout import Layout


def read(layout: Layout, labels: Collection[str], decimal: str | None) -> Grid | None:
    """Read the table if it is Firehose's."""
    header, below = layout.header, layout.rows[0]
    if len(header) != len(below) or plain(header[0]) != "hybridizationref" or plain(below[0]) not in FEATURE:
        return None
    names = [second if is_label(second) else first for first, second in zip(header, below, strict=True)]
    return read_grid(layout.below(names, layout.top.index(below) + 1), labels, decimal)
