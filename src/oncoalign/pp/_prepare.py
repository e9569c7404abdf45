"""What :func:`combine` does to its inputs on the strength of their own annotation."""

import pandas as pd
from anndata import AnnData

from oncoalign._data import keys
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.probes import by_site
from oncoalign._data.scales import in_log2
from oncoalign._data.storable import storable
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary.kinds import CELL_LINE, MODELS, TUMOR, kind_of, kinds_in
from oncoalign._vocabulary.labels import one_spelling, warn_if_few_meet

#: Tables by study and modality.
Inputs = dict[str, dict[str, AnnData]]


def on_our_scale(table: Table, kind: str, modality: str) -> AnnData:
    """Return a table as an AnnData, with scanpy's logarithms in base 2, and EPICv2's probes named by site."""
    adata = as_anndata(table, where := f"The {kind} {modality} table")
    if modality == keys.RNA:
        return in_log2(adata, where)
    return by_site(adata) if modality in (keys.METH, keys.METH_PROBES) else adata


def sorted_by_sheet(inputs: Inputs, kinds: dict[str, str]) -> tuple[Inputs, dict[str, str]]:
    """Give models the kind that their sheet says, and leave out samples that it puts on the other side.

    `kinds` gives each study's kind. Models that move become a study of their own.
    """
    result: Inputs = {}
    kinds = dict(kinds)
    for study, tables in inputs.items():
        keyword = kinds[study]
        told = pd.concat([kinds_in(_obs(adata)).dropna() for adata in tables.values()])
        told = told[~told.index.duplicated()]
        own = _own_kind(keyword, told)
        moved = told[told != own] if own else told[:0]
        result[study] = _only(tables, moved.index, inside=False)
        for kind, names in moved.index.groupby(moved).items():
            if TUMOR in (keyword, kind):
                logger.warning("Left out of the kind %r, since their sheet says %r: %s.", keyword, kind, some(names))
                continue
            name = next(n for n in (kind, *(f"{kind}_{i}" for i in range(2, len(kinds) + 3))) if n not in kinds)
            logger.warning("Given as %r, but of the kind %r, as their sheet says: %s.", keyword, kind, some(names))
            result[name], kinds[name] = _only(tables, names, inside=True), kind
    result = {study: tables for study, tables in result.items() if tables}
    return result, {study: kinds[study] for study in result}


def _own_kind(keyword: str, told: pd.Series) -> str | None:
    """Return the kind that stays under a keyword, or `None` if all stay.

    The keyword for cell lines is believed least. Any other may rename a table of one kind, even to tumors.
    """
    meant = TUMOR if keyword == TUMOR else kind_of(keyword) if kind_of(keyword) in MODELS else None
    if meant == CELL_LINE:
        return meant
    if told.nunique() < 2 or (meant == TUMOR and TUMOR not in told.to_numpy()):
        return None
    return meant or told[told != TUMOR].mode()[0]


def _obs(adata: AnnData) -> pd.DataFrame:
    return adata.obs if isinstance(adata.obs, pd.DataFrame) else adata.obs.to_memory()


def _only(tables: dict[str, AnnData], names: pd.Index, *, inside: bool) -> dict[str, AnnData]:
    masks = {modality: adata.obs_names.isin(names) == inside for modality, adata in tables.items()}
    return {m: tables[m] if mask.all() else tables[m][mask] for m, mask in masks.items() if mask.any()}


def unify_labels(obs: pd.DataFrame) -> pd.DataFrame:
    """Spell the models' lineages and subtypes as the tumors' are, and say so if the lineages hardly meet."""
    is_tumor = (obs[keys.KIND] == keys.TUMOR).to_numpy()
    names = [name for name in ("lineage", "subtype") if name in obs and obs[name].dtype == "category"]
    obs = obs.assign(**{name: storable(one_spelling(obs[name], obs[name][is_tumor])) for name in names})
    if "lineage" in obs:
        warn_if_few_meet("lineage", obs["lineage"], is_tumor)
    return obs
