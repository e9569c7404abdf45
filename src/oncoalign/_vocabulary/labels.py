"""Labels that differ only in case, spaces or underscores are one label."""

import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

from oncoalign._utils.log import logger, some

#: Labels hardly meet if, on both sides, less than this share of the samples has one that the other side has too.
FEW_MEET = 0.2


@lru_cache(maxsize=2**16, typed=True)
def label_key(label: object) -> str:
    """Reduce a label to what tells it from others. A gap between digits counts, so `1_1` is not `11`."""
    text = unicodedata.normalize("NFKC", str(label)).casefold().rstrip(". ")
    return re.sub(r"[\s_]+", "", re.sub(r"(?<=\d)[\s_]+(?=\d)", "\0", text))


def one_spelling(labels: pd.Series, *preferred: pd.Series) -> pd.Series:
    """Give each label its commonest spelling in the first of `preferred` that has it, or else among `labels`."""
    seen = {label for source in (*preferred, labels) for label in source.dropna().unique()}
    if len(set(map(label_key, seen))) == len(seen):
        return labels.astype(object).where(labels.notna())
    spellings: dict[str, object] = {}
    for source in (*preferred, labels):
        counts = source.astype(object).value_counts()
        for label, _ in sorted(sorted(counts.items(), key=str, reverse=True), key=lambda pair: -pair[1]):
            spellings.setdefault(label_key(label), label)
    respelled = {label: spellings[label_key(label)] for label in labels.dropna().unique()}
    return labels.astype(object).map(respelled).astype(object)


def warn_if_few_meet(name: str, labels: pd.Series, is_tumor: np.ndarray) -> None:
    """Say so if the two sides seem to name their labels differently."""
    a, b = labels[is_tumor].dropna().astype(object), labels[~is_tumor].dropna().astype(object)
    if len(a) and len(b) and max(a.isin(b).mean(), b.isin(a).mean()) < FEW_MEET:
        logger.warning(
            "Hardly any label in column %r is on both sides: the tumors have %s, and the models %s. If these mean the "
            "same, spell them alike, or calls will seem to contradict the labels. If they are other cancers, go on.",
            name,
            *(some(side.value_counts().index, 4) for side in (a, b)),
        )
