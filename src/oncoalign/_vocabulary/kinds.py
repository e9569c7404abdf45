"""What sheets call tumors and the kinds of model."""

import re

import pandas as pd

from oncoalign._vocabulary.headers import plain

TUMOR, CELL_LINE = "tumor", "cell_line"
MODELS = {
    "organoid": r"organoids?|tumou?roids?|pdx?os?",
    "xenograft": r"xenografts?|[pc]dxs?",
    "neurosphere": r"neurospheres?",
    CELL_LINE: r"cell ?lines?|reprogrammed cells",
    "next_generation_model": r"next generation cancer model",
}
TISSUE = r"tumou?rs?|tissue|primary|metasta\w+|patient|biopsy"
#: Best first.
COLUMNS = (
    *("modeltype", "modelkind", "modelsystem", "specimentype", "sampletype", "samplekind", "culturetype", "type"),
    *("model", "growthpattern"),
)


def kind_of(description: object) -> str | None:
    """Return the kind that some words name. The last model counts, as in `xenograft-derived organoid`."""
    words = re.sub(r"[\W_]+", " ", str(description).lower()).partition(" from ")[0]
    found = [(m.start(), kind) for kind, form in MODELS.items() for m in re.finditer(rf"\b(?:{form})\b", words)]
    return max(found)[1] if found else TUMOR if re.search(rf"\b(?:{TISSUE})\b", words) else None


def kinds_in(sheet: pd.DataFrame) -> pd.Series:
    """Return each sample's kind, or NaN, by the best column that names a model.

    Another column cannot tell tumors: in a sheet of models, `Primary Tumor` says where they came from.
    """
    columns = {plain(name): column.astype(object) for name, column in sheet.items() if plain(name) in COLUMNS}
    for column in (columns[name] for name in COLUMNS if name in columns):
        kinds = column.map({text: kind_of(text) for text in column.dropna().unique()}).astype(object)
        if kinds.isin(MODELS).any():
            return kinds
    return pd.Series(None, index=sheet.index, dtype=object)
