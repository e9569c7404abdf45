"""What sample sheets say of lineage, subtype, patient and kind, whoever published them."""

from functools import reduce

import pandas as pd

from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers
from oncoalign._vocabulary.barcodes import parse_barcodes
from oncoalign._vocabulary.kinds import kinds_in
from oncoalign._vocabulary.labels import one_spelling
from oncoalign._vocabulary.lineages import lineages_of

#: The columns that tell a tumor's origin. For each sample, the first that does counts.
ORIGINS = (
    *("oncotreelineage", "oncotreecode", "oncotreesubtype", "oncotreeprimarydisease"),  # DepMap, cBioPortal
    *("siteprimary", "histsubtype1", "typerefined"),  # CCLE
    *("cancertypedetailed", "cancertypedetail", "cancertype"),  # cBioPortal, Cell Model Passports
    *("cancertypeabbreviation", "cancertypeacronym", "primarydisease", "primarydiseaseortissue"),  # Xena
    *("disease", "projectid", "projectidproject", "primarysite"),  # Treehouse, the GDC
)
#: A column that marks a source, and that source's column of subtypes.
SUBTYPES = {
    "oncotreelineage": "oncotreesubtype",
    "siteprimary": "histsubtype1",
    "thdatasetid": "disease",
    "thsampleid": "disease",
    "cancertypedetailed": "cancertypedetailed",
    "cancertypedetail": "cancertypedetail",
}


def standard_columns(cells: pd.DataFrame, where: object) -> dict[str, pd.Series]:
    """Return `lineage`, `subtype`, `patient` and `kind`, where the sheet tells them."""
    columns = {headers.plain(name): column for name, column in reversed(list(cells.items()))}
    # The old DepMap sheet's own `Subtype` is free text, and its `lineage_subtype` is the vocabulary.
    subtypes = ("lineagesubtype", "subtype", *(name for mark, name in SUBTYPES.items() if mark in columns))
    subtype = next((columns[name] for name in subtypes if name in columns), None)
    if subtype is not None and "siteprimary" in columns:
        subtype = subtype.mask(subtype == "NS")  # not specified
    labels = {"lineage": columns["lineage"] if "lineage" in columns else _lineage(columns, where), "subtype": subtype}
    standard = {name: one_spelling(values) for name, values in labels.items() if values is not None}
    if patient := headers.find(cells, headers.PATIENT):
        standard["patient"] = cells[patient].str.replace(
            r"^(.+?)(?:, ?\1)+$", r"\1", regex=True
        )  # the GDC's pooled samples
    elif (barcodes := parse_barcodes(cells.index)["patient"].set_axis(cells.index)).count():
        donors = cells.index.str.extract(r"^(THR?\d+_\d+)_S\d+$", expand=False)  # Treehouse's own samples
        standard["patient"] = barcodes.where(barcodes.notna(), donors)
    if "kind" not in cells and not (kinds := kinds_in(cells)).dropna().isin(["cell_line"]).all():
        standard["kind"] = kinds
    return standard


def _lineage(columns: dict[str, pd.Series], where: object) -> pd.Series | None:
    # In Cell Model Passports the tissue is the origin. Elsewhere it may be where a metastasis was cut out.
    is_passport = {"modelname", "cancertype"} <= columns.keys()
    told = [columns[name] for name in (*ORIGINS, *["tissue"] * is_passport) if name in columns]
    if not told:
        return None
    lineage = reduce(lambda first, second: first.where(first.notna(), second), map(lineages_of, told))
    if len(unknown := pd.concat([column[lineage.isna()] for column in told]).dropna().unique()):
        logger.warning(
            "%s: %d samples get no lineage, since none can be told from %s. A column 'lineage' would give them one.",
            where,
            lineage.isna().sum(),
            some(unknown),
        )
    return lineage if lineage.count() else None
