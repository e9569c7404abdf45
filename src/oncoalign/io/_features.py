"""Name a matrix's features from its label columns."""

import numpy as np
import pandas as pd

from oncoalign._vocabulary import headers
from oncoalign._vocabulary.genes import gene_ids
from oncoalign._vocabulary.identifiers import (
    PROBES,
    id_system,
)
from oncoalign._vocabulary.missing import as_text
from oncoalign.io._formats import rrbs

#: Rows that tools and people add below or above the genes.
SUMMARY_ROWS = rf"N_(?:unmapped|multimapping|noFeature|ambiguous)|__\w+|(?:NA_)+NA|{headers.FOOTER}"


def name_features(labels: pd.DataFrame) -> pd.DataFrame:
    """Return `var`, with NaN in its index for rows that are no features. The first label is the identifier."""
    labels = labels.reset_index(drop=True).apply(as_text)
    own = labels.iloc[:, 0]
    others = labels.iloc[:, 1:]
    if id_system(own) == PROBES:
        var, names = others, own
    elif headers.find(labels, rrbs.MARKS):
        var, names = rrbs.windows(labels)
    else:
        ids = gene_ids(own, labels)
        is_bare_id = ids["symbol"].isna() & own.notna() & ~own.str.contains("|", regex=False, na=False)
        names = pd.Series(ids.to_numpy()[np.arange(len(ids)), ids.notna().to_numpy().argmax(axis=1)], dtype=object)
        names = names.mask(is_bare_id, own)
        known = (*headers.SYMBOL, *headers.ENSEMBL, *headers.ENTREZ)
        rest = others[[name for name in others if headers.plain(name) not in known]]
        var = pd.concat([ids[["ensembl_id", "entrez_id"]].dropna(axis=1, how="all"), rest], axis=1)
    is_summary = own.str.fullmatch(SUMMARY_ROWS, case=False, na=False).astype(bool)
    return var.set_axis(pd.Index(names.mask(is_summary), dtype=object).rename(None))
