"""Take TCGA and TARGET barcodes apart."""

import re

import numpy as np
import pandas as pd

from oncoalign._vocabulary.headers import plain

_BARCODE = re.compile(r"^(?P<patient>TCGA-\w\w-\w{4}|TARGET-\d\d-\w{6})(?:-(?P<code>\d\d)(?P<rest>[A-Z]?(?:-.*)?))?$")


def parse_barcodes(names: pd.Index | pd.Series) -> pd.DataFrame:
    """Return `patient`, the sample type's `code`, the `rest`, and `sample`. What a name lacks is NaN."""
    text = pd.Series([re.sub("[._]", "-", str(name).upper()) for name in names], dtype=object)
    parts = text.str.extract(_BARCODE).astype(object)
    return parts.assign(sample=parts["patient"].str.cat(parts["code"], sep="-") if parts["code"].count() else np.nan)


def is_normal(obs: pd.DataFrame) -> np.ndarray:
    """Flag normals and controls: barcodes of the types 10 to 29, and samples whose sheet gives their type as normal."""
    normal = np.array(pd.to_numeric(parse_barcodes(obs.index)["code"]).between(10, 29))
    for name, column in obs.items():
        if plain(name) in ("sampletype", "tissuetype"):
            normal |= column.astype(str).str.contains(r"(?i)(?<![a-z])normal(?!.like)", na=False).to_numpy(dtype=bool)
    return normal
