"""CCLE's bisulfite sequencing, whose rows are windows of the genome."""

import pandas as pd

from oncoalign._vocabulary import headers

MARKS = ("avgcoverage", "cpgsiteshg19")
#: The gene in an id such as `SGIP1_1_66998638_66999638`.
GENE_IN_ID = r"^(?!chr[\dXY]+_\d+_\d+$)(.+?)_(?:(?:chr)?[\dXYMT]+_\d+_)?\d+$"


def windows(labels: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Return the windows' `var`, with their genes, and their names."""
    ids, column = labels.iloc[:, 0], headers.find(labels, headers.SYMBOL)
    var = labels.iloc[:, 1:].assign(gene=labels[column] if column else ids.str.extract(GENE_IN_ID, expand=False))
    repeat = ids.groupby(ids).cumcount().fillna(0).astype(int)  # CCLE gives different clusters one id
    return var, ids.where(repeat == 0, ids + "#" + (repeat + 1).astype(str).astype(object))
