"""Pick tumors or models by a mask, by name, by their annotation, or by what has happened to a gene."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from oncoalign._data import events
from oncoalign._data.cohort import Cohort, missing
from oncoalign._data.model_names import find_models
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.labels import one_spelling

Selection: TypeAlias = str | Sequence[str] | Sequence[bool] | Mapping[str, Any] | np.ndarray | pd.Series | pd.Index

#: The change that each state of a gene is about, and whether a sample has it.
STATES = {
    **{change: (change, 1) for change in (events.MUTATED, events.AMPLIFIED, events.DELETED)},
    **{f"not {change}": (change, 0) for change in (events.MUTATED, events.AMPLIFIED, events.DELETED)},
    "wild type": (events.MUTATED, 0),
}
_STATE_OF = {headers.plain(state): state for state in STATES} | {
    **dict.fromkeys(("mut", "mutant", "mutation"), events.MUTATED),
    **dict.fromkeys(("amp", "amplification"), events.AMPLIFIED),
    **dict.fromkeys(("del", "deletion"), events.DELETED),
    "wt": "wild type",
}
_FLAGS = dict.fromkeys(("true", "yes", "1"), "True") | dict.fromkeys(("false", "no", "0"), "False")


def select_tumors(cohort: Cohort, selection: Selection | None) -> pd.Index:
    """Return the tumors picked by a mask, names, one name, or a mapping of `obs` columns or genes to values."""
    return _select(cohort, selection, cohort.is_tumor, "tumor")


def select_models(cohort: Cohort, selection: Selection | None) -> pd.Index:
    """Return the models picked in the same ways. They also go by their usual names and ids."""
    return _select(cohort, selection, ~cohort.is_tumor, "model")


def _select(cohort: Cohort, selection: Selection | None, side: np.ndarray, noun: str) -> pd.Index:
    picked = side.copy()
    if isinstance(selection, Mapping):
        for name, values in selection.items():
            wanted = [str(value) for value in (values if pd.api.types.is_list_like(values) else [values])]
            picked &= (_by_column if cohort.has_column(name) else _by_gene)(cohort, name, wanted, side, noun)
        if side.any() and not picked.any():
            raise InputError(f"The selection holds no {noun}s: none meets all of its conditions.", "Give fewer.")
    elif selection is not None:
        picked &= _listed(cohort, [selection] if isinstance(selection, str) else selection, noun)
    if not picked.any():
        raise InputError(f"The selection holds no {noun}s.", "Check its names or values against {}.", "data.obs")
    return cohort.names[picked]


def _by_column(cohort: Cohort, name: str, wanted: list[str], side: np.ndarray, noun: str) -> np.ndarray:
    column = cohort.labels(name)
    known = sorted(column[side].dropna().unique())
    if not known:
        raise InputError(f"No {noun} has a value in column {name!r}.", "Select by another.")
    if noun == "model" and headers.plain(name) in headers.MODEL_NAMES:
        column = cohort.column(name).astype(str)
        others = find_models(cohort, set(wanted) - set(column[side]))
        return column.isin(wanted).to_numpy() | cohort.names.isin(others)
    if {value.casefold() for value in known} <= {"true", "false"}:
        wanted = [_FLAGS.get(value.casefold(), value) for value in wanted]
    wanted = one_spelling(pd.Series(wanted, dtype=object), column).tolist()
    if unknown := [value for value in wanted if value not in known]:
        raise InputError(f"No {noun} has {name} {some(unknown)}.", f"Choose from {some(known, 40)}.")
    return column.isin(wanted).to_numpy()


def _by_gene(cohort: Cohort, name: str, wanted: list[str], side: np.ndarray, noun: str) -> np.ndarray:
    states = [_STATE_OF.get(headers.plain(value), "") for value in wanted]
    gene = events.measured_genes(cohort).get(str(name).upper())
    if gene is None and not any(states):
        raise missing(name, "obs", list(cohort.data.obs))
    if not all(states):
        raise InputError(f"A gene such as {name} cannot be {some(wanted)}.", f"Choose from {some(STATES, 9)}.")
    changes = {change: table.iloc[:, 0].to_numpy() for change, table in events.changes(cohort, [gene or name]).items()}
    picked = np.zeros(len(side), dtype=bool)
    for state in states:
        change, value = STATES[state]
        what = "mutations" if change == events.MUTATED else "copy number"
        if (unmeasured := np.isnan(changes[change][side])).all():
            cure = f"Check the gene's symbol, or add a table of the {noun}s' {what}."
            raise InputError(f"The data holds no {what} of {name} for any {noun}.", cure)
        if unmeasured.any():
            logger.info("%d of %d %ss were not measured for %s of %s.", unmeasured.sum(), side.sum(), noun, what, name)
        picked |= (changes[change] == value) & ~((state == "wild type") & (changes[events.DELETED] == 1))
    return picked


def _listed(cohort: Cohort, selection: Any, noun: str) -> np.ndarray:
    """Read names, or a mask."""
    series = selection if isinstance(selection, pd.Series) else pd.Series(list(selection))
    if pd.api.types.infer_dtype(series) != "boolean":
        names = pd.Index(series.astype(str))
        unknown = names.difference(cohort.names)
        if len(unknown) and noun == "tumor":
            cure = "Give names from {}, or pick a group by a column."
            raise InputError(f"No sample is named {some(unknown)}.", cure, "data.obs_names")
        return cohort.names.isin([*names, *(find_models(cohort, unknown) if len(unknown) else [])])
    flags = series.astype("boolean").to_numpy(dtype=bool, na_value=False)
    if not isinstance(series.index, pd.RangeIndex):
        return cohort.names.isin(series.index[flags])
    if len(flags) != len(cohort.names):
        raise ValueError(
            f"The mask has {len(flags):,} entries, but there are {len(cohort.names):,} samples. "
            "Give one entry for each row of `data.obs`, or a Series indexed by sample name."
        )
    return flags
