"""Tell kinds of gene identifier from their form."""

import pandas as pd

SYMBOL = "gene symbols"

#: Forms that a symbol never has.
ID_FORMS = {
    "Ensembl ids": r"ENS[A-Z]*G\d{11}(\.\d+)?(_PAR_Y)?",
    "Entrez ids": r"\d+",
    "HGNC ids": r"HGNC:\d+",
    "array probes": r"cg\d{8}\w*|ch\.\w+\.\w+",
    "symbols joined to ids": r".+ \((ENS[A-Z]*G[\d.]+|\d+)\)|.+\|\d+",
}


def id_system(names: pd.Index) -> str:
    """Name the kind of identifier that most of the names are."""
    sample = names[:: max(1, len(names) // 500)].astype(str)
    return next((system for system, form in ID_FORMS.items() if sample.str.fullmatch(form).mean() > 0.5), SYMBOL)
