"""What tables call places in the genome."""

import pandas as pd

from oncoalign._vocabulary import headers

PLACE = {"chrom": headers.CHROM, "start": headers.START, "end": headers.END}
SEGMENT_VALUES = (
    "segmean",
    "segmentmean",
    "segmentcopynumber",
    "copynumber",
    "relcopyratio",
    "copyratio",
    "log2ratio",
    "log2",
    "value",
)
SEGMENTS = {"sample": (*headers.SAMPLE, "id"), **PLACE, "value": SEGMENT_VALUES}


def chromosome_names(spellings: pd.Series) -> pd.Series:
    """Give chromosomes one spelling: `1` to `22`, `X`, `Y` and `MT`."""
    return (
        spellings.str.upper().str.removeprefix("CHR").str.removesuffix(".0").replace({"23": "X", "24": "Y", "M": "MT"})
    )
