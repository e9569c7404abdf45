"""Check what the user says of pathways, genes and modalities."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from oncoalign._utils.log import logger, some

Weights: TypeAlias = Mapping[str, float] | pd.Series


def chosen_sets(table: pd.DataFrame, pathways: str | Iterable[str] | None) -> pd.DataFrame:
    """Narrow a table of gene sets to the named ones."""
    if pathways is None:
        return table
    names, known = [pathways] if isinstance(pathways, str) else list(pathways), pd.Index(table["source"].unique())
    if not names:
        raise ValueError("`pathways` is empty. Name some of the gene sets, or leave it out to use all.")
    if unknown := [name for name in names if name not in known]:
        alike = known[known.str.contains(str(unknown[0]), case=False, regex=False)]
        raise ValueError(f"No gene set is named {some(unknown)}. Choose from {some(alike if len(alike) else known)}.")
    return table[table["source"].isin(names)].reset_index(drop=True)


def _numbers(name: str, weights: Weights | None) -> pd.Series:
    if not isinstance(weights, Mapping | pd.Series | None):
        raise TypeError(f"`{name}` must map names to numbers, but is a {type(weights).__name__}.")
    numbers = pd.to_numeric(pd.Series({} if weights is None else weights), errors="coerce").astype(float)
    numbers.index = numbers.index.astype(str).astype(object)
    if len(bad := numbers.index[~np.isfinite(numbers) | (numbers < 0) | numbers.index.duplicated()]):
        raise ValueError(f"`{name}` must give each name one number of 0 or more. Mend {some(bad)}.")
    return numbers


def checked_gene_weights(weights: Weights | None, measured: pd.Index) -> pd.Series:
    """Return the weights of the genes that were measured."""
    numbers = _numbers("gene_weights", weights)
    if len(absent := numbers.index.difference(measured)):
        if len(absent) == len(numbers):
            raise ValueError(f"No gene of `gene_weights` ({some(absent, 3)}) is measured. Use the data's identifiers.")
        logger.warning("These genes of `gene_weights` are not measured: %s.", some(absent))
    return numbers.drop(absent)


def checked_modality_weights(weights: Weights | None, roles: Collection[str]) -> dict[str, float]:
    """Return the weights of some of the modalities that are scored."""
    numbers = _numbers("modality_weights", weights)
    if unknown := [role for role in numbers.index if role not in roles]:
        raise ValueError(f"`modality_weights` names {some(unknown)}, which is not scored. Choose from {some(roles)}.")
    if (numbers == 0).sum() == len(roles):
        raise ValueError("`modality_weights` are all 0. Give some modality a weight.")
    return dict(numbers.items())
