"""What models are called: their usual names, and finding one by any of its names."""

from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from oncoalign._data.cohort import Cohort
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.sample_names import are_cut_alike, loose_name


def _text(cohort: Cohort, column: str) -> pd.Series:
    """Return a column's filled cells as text. Spellings stay apart, since `TT` and `Tt` may be two models."""
    text = cohort.column(column).dropna().astype(object).convert_dtypes().astype(str).astype(object)
    return text[text.str.strip() != ""]


def usual_names(cohort: Cohort) -> pd.Series:
    """Return each sample's usual name, or its name in the data where it has no other."""
    return cohort.once("usual names", lambda: _usual_names(cohort))


def _usual_names(cohort: Cohort) -> pd.Series:
    columns = [column for name in headers.USUAL_NAME if (column := cohort.find_column([name]))]
    names = pd.concat([*(_text(cohort, column) for column in columns), cohort.names.to_series().astype(object)])
    return names[~names.index.duplicated()].reindex(cohort.names).rename("name")


def find_models(cohort: Cohort, texts: Iterable[str]) -> list[str]:
    """Return the sample name of each model that is given by its name, its usual name or an id, in any spelling."""
    columns = [column for name in headers.MODEL_NAMES if (column := cohort.find_column([name]))]
    aliases = pd.concat([cohort.models.to_series().astype(object), *(_text(cohort, column) for column in columns)])
    by_letters: dict[str, list[tuple[str, str]]] = {}
    for model, alias in aliases[aliases.index.isin(cohort.models)].items():
        by_letters.setdefault(_letters(alias), []).append((str(model), alias))
    models = set(cohort.models)
    return [text if text in models else _find(text, by_letters) for text in texts]


def find_model(cohort: Cohort, model: str) -> str:
    """Return the sample name of one model, as :func:`find_models` does."""
    if not isinstance(model, str) or model in cohort.tumors:
        raise ValueError(f"`model` must be the name of one model, such as {some(cohort.models, 3)}, not {model!r}.")
    return model if model in cohort.names else find_models(cohort, [model])[0]


def _letters(name: str) -> str:
    return loose_name(name).replace(" ", "")


def _find(text: str, by_letters: dict[str, list[tuple[str, str]]]) -> str:
    """Take the nearest spelling there is, unless two models share it: `KM-H2` and `KMH-2` are two cell lines."""
    alike = [(model, alias) for model, alias in by_letters.get(_letters(text), []) if are_cut_alike(text, alias)]
    for spelling in (str, str.casefold, loose_name, _letters):
        found = {model: alias for model, alias in alike if spelling(alias) == spelling(text)}
        if len(found) > 1:
            choices = some([f"{model} ({alias})" for model, alias in found.items()])
            raise InputError(f"{text!r} could be {choices}.", "Give the one that you mean by its first name here.")
        for model, alias in found.items():
            if spelling is _letters:  # a gap between digits may count
                logger.warning("Took %r for the model %r.", text, alias)
            return model
    near = [alias for key in get_close_matches(_letters(text), by_letters, 3, 0.7) for _, alias in by_letters[key]]
    cure = f"Did you mean {some(dict.fromkeys(near))}?" if near else "Give its usual name or its id."
    raise InputError(f"No model is named {text!r}.", cure)
