"""Bring tumors and models into one MuData."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from oncoalign._core.arrays.blocks import Rows, is_lazy
from oncoalign._core.arrays.concatenate import concatenate
from oncoalign._data import keys
from oncoalign._data.cohort import quiet_mudata
from oncoalign._data.inputs import Table
from oncoalign._data.scales import check_expression, check_mutations
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary.barcodes import is_normal
from oncoalign._vocabulary.identifiers import PROBES, id_system
from oncoalign.pp._prepare import on_our_scale, sorted_by_sheet, unify_labels

#: An overlap below this, if it is also under half of the smaller table, is an accident of unlike identifiers.
FEW_FEATURES = 50


Study: TypeAlias = Table | Mapping[str, Table]


def combine(**kinds: Study | Sequence[Study]) -> MuData:
    """Put tumors and models into one MuData, matching genes and samples by name.

    Expression keeps the genes that every table has. Mutations keep the genes of all tables, and other modalities all
    of the tumors' features, since the deconvolution uses them; a sample gets NaN where it was not measured. Normal
    tissue among the tumors, as told by a TCGA barcode or a sample type column, is left out. What is dropped is logged
    and listed in `uns["combine"]`. Models whose sheet calls them organoids or xenografts get that kind, labels that
    differ only in spelling are made one, and scanpy's natural logarithms are converted. The inputs are not changed,
    and Dask-backed inputs stay lazy.

    Parameters
    ----------
    **kinds
        `tumor=`, and one keyword for each kind of model, such as `cell_line=` or `organoid=`. Each is a table of
        samples by features (AnnData or DataFrame), taken as expression, or a mapping from modality to such a table:
        `"rna"` is log2(x+1), `"meth"` gene-level betas, `"meth_probes"` the tumors' array probes, `"cna"` log2
        ratios, `"gistic"` thresholded copy number calls, and `"mut"` 1 where a gene is mutated and 0 where it is not.
        A sample may lack any modality. A list holds several studies of one kind, as in `tumor=[mine, tcga]`; the
        alignment gives each its own offset.

    Returns
    -------
    A MuData with `obs["kind"]` and the inputs' own `obs` columns. If an input's own `kind` column says something
    else than its keyword, it is kept as `obs["input_kind"]`. With a list, `obs["study"]` holds `"tumor_1"` and so
    on, where an input has no such column of its own. Matrices are float32 unless all their inputs are float64.

    Examples
    --------
    >>> import oncoalign as oa
    >>> rna = oa.datasets.simulate()["rna"]
    >>> is_tumor = rna.obs["kind"] == "tumor"
    >>> mdata = oa.pp.combine(tumor=rna[is_tumor], cell_line=rna[~is_tumor])
    >>> list(mdata.obs["kind"].cat.categories)
    ['tumor', 'cell_line']
    """
    if keys.TUMOR not in kinds or len(kinds) < 2:
        raise ValueError(
            f"`combine` needs tumors and at least one kind of model, but got only {some(kinds)}. "
            "Call it as `oa.pp.combine(tumor=..., cell_line=...)`."
        )
    inputs, kind_of = dict[str, dict[str, AnnData]](), dict[str, str]()
    for kind in sorted(kinds, key=lambda kind: kind != keys.TUMOR):
        given = kinds[kind]
        listed = (
            {f"{kind}_{n}": one for n, one in enumerate(given, 1)} if isinstance(given, list | tuple) else {kind: given}
        )
        if not listed or listed.keys() & inputs.keys():
            raise ValueError(f"`{kind}=` is an empty list, or has the name of another kind's study. Fill or rename it.")
        inputs |= {study: _modalities(study, tables) for study, tables in listed.items()}
        kind_of |= dict.fromkeys(listed, kind)
    inputs, kind_of = sorted_by_sheet(inputs, kind_of)
    of_tumors = [study for study in inputs if kind_of[study] == keys.TUMOR]
    normals = [name for study in of_tumors for name in _drop_normals(inputs[study])]
    by_modality: dict[str, dict[str, AnnData]] = {}
    for study, modalities in inputs.items():
        for modality, adata in modalities.items():
            by_modality.setdefault(modality, {})[study] = adata
    features = {modality: _features(modality, parts, of_tumors) for modality, parts in by_modality.items()}
    obs = unify_labels(_annotation(inputs, kind_of))

    with quiet_mudata():
        mdata = MuData({name: _stack(name, parts, features[name], obs) for name, parts in by_modality.items()})
    mdata.obs = obs.loc[mdata.obs_names].set_axis(text_index(mdata.obs_names))
    dropped = {name: _dropped(name, parts, features[name]) for name, parts in by_modality.items()}
    mdata.uns[keys.COMBINE] = storable(
        {"params": {"kinds": list(obs[keys.KIND].cat.categories)}, "dropped": dropped, "normals": normals}
    )
    return mdata


def _modalities(kind: str, given: Any) -> dict[str, AnnData]:
    tables = given if isinstance(given, Mapping) else {keys.RNA: given}
    if not tables:
        raise ValueError(f"`{kind}=` holds no modality. Give at least one, as in `{kind}={{'rna': table}}`.")
    return {modality: on_our_scale(table, kind, modality) for modality, table in tables.items()}


def _drop_normals(tumors: dict[str, AnnData]) -> list[str]:
    """Replace each of the tumors' tables that holds normal tissue by a view without it, and name those samples."""
    normals = sorted({name for adata in tumors.values() for name in adata.obs_names[is_normal(_in_memory(adata.obs))]})
    if normals:
        logger.warning("Left out normal tissue: %s. To keep it, pass it as a kind of its own.", some(normals))
        tumors |= {modality: adata[~adata.obs_names.isin(normals)] for modality, adata in tumors.items()}
        if not all(adata.n_obs for adata in tumors.values()):
            raise ValueError(f"A table of tumors holds only normal tissue: {some(normals)}. Check the input.")
    return normals


def _in_memory(frame: Any) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else frame.to_memory()


def _features(modality: str, parts: Mapping[str, AnnData], of_tumors: Sequence[str]) -> pd.Index:
    """Choose a modality's features, in the order of its first table."""
    (first_kind, first), *others = parts.items()
    kept = first.var_names
    for kind, adata in others:
        shared = kept[adata.var_names.get_indexer(kept) >= 0]
        if modality == keys.MUT:  # each table may hold only the few genes that its samples have mutated
            unlike = not len(shared) and (
                id_system(kept) != id_system(adata.var_names)
                or kept.isin(adata.obs_names).any()
                or adata.var_names.isin(first.obs_names).any()
            )
        else:
            unlike = len(shared) < min(FEW_FEATURES, len(kept) / 2, adata.n_vars / 2)
        if unlike:
            raise _why_unshared(modality, len(shared), {first_kind: first, kind: adata})
        if modality == keys.RNA:
            kept = shared
        elif kind in of_tumors or modality == keys.MUT:
            kept = kept.union(adata.var_names, sort=False)
    return text_index(kept)


def _why_unshared(modality: str, n_shared: int, pair: Mapping[str, AnnData]) -> InputError:
    (one, a), (other, b) = pair.items()
    start = f"The {one} and {other} {modality} tables share {n_shared or 'no'} genes or features"
    for kind, rows, names in (
        (f"the {one} table is", a.obs_names, b.var_names),
        (f"the {other} table is", b.obs_names, a.var_names),
        ("both tables are", a.obs_names, b.obs_names),
    ):
        if rows.isin(names).sum() > n_shared:
            cure = "Put samples in rows and genes in columns, or read it with {}."
            return InputError(f"{start}: {kind} probably transposed.", cure, "genes_in", "rows")
    cause = f"{start}. One has {some(a.var_names, 3)}; the other has {some(b.var_names, 3)}."
    if PROBES in (id_system(a.var_names), id_system(b.var_names)):
        return InputError(cause, "Bring array probes to genes with {}.", "oa.pp.probes_to_genes")
    return InputError(cause, "Bring both to the same identifiers with {}.", "oa.pp.map_genes")


def _annotation(inputs: Mapping[str, Mapping[str, AnnData]], kinds: Mapping[str, str]) -> pd.DataFrame:
    """Merge the `obs` tables. Where a sample's modalities disagree, the first one counts."""
    frames = {}
    for kind, modalities in inputs.items():
        merged = pd.concat([_own_columns(adata) for adata in modalities.values()])
        frames[kind] = merged if merged.index.is_unique else merged.groupby(level=0, sort=False).first()
    obs = pd.concat(frames.values())
    study_of = pd.Series(np.repeat(list(frames), [len(frame) for frame in frames.values()]), obs.index)
    kind_of = study_of.map(kinds).to_numpy()
    if (repeated := obs.index.duplicated(keep=False)).any():
        raise ValueError(
            f"The same sample names occur in {some(study_of[repeated].unique())}: "
            f"{some(obs.index[repeated].unique())}. Names must be unique; add a prefix to one side's."
        )
    if keys.KIND in obs:
        own = obs.pop(keys.KIND)
        if (own.notna() & (own != kind_of)).any():
            name = keys.INPUT_KIND
            while name in obs:
                name += "_"
            logger.warning("An input's own 'kind' column differs from its keyword; it is kept as column %r.", name)
            obs[name] = own
    obs.insert(0, keys.KIND, pd.Categorical(kind_of, categories=text_index(list(dict.fromkeys(kinds.values())))))
    if (study_of != kind_of).any():
        obs[keys.STUDY] = obs.get(keys.STUDY, study_of).astype(object).where(pd.notna, study_of)
    result = storable(obs)
    if renamed := [f"{old} -> {new}" for old, new in zip(obs, result, strict=True) if str(old) != new]:
        logger.warning("Renamed columns that could not be saved: %s.", some(renamed))
    return result


def _own_columns(adata: AnnData) -> pd.DataFrame:
    return _in_memory(adata.obs).astype(object).set_axis(text_index(adata.obs_names))


def _stack(modality: str, parts: Mapping[str, AnnData], features: pd.Index, obs: pd.DataFrame) -> AnnData:
    names = text_index(np.concatenate([adata.obs_names for adata in parts.values()]))
    matrices: list[Any] = [adata.X for adata in parts.values()]
    lazy = any(map(is_lazy, matrices))
    if not lazy:
        check_fits(
            4 * len(names) * len(features), f"The {modality} matrix", "Read it lazily, with {}.", "oa.io.read_lazy"
        )
    matrix = concatenate(matrices, [adata.var_names.get_indexer(features) for adata in parts.values()])
    for study, adata in () if lazy else parts.items():  # a lazy matrix is checked when it is first read
        rows = names.get_indexer(adata.obs_names)
        if modality == keys.RNA:
            check_expression(Rows(matrix, rows), names[rows], features, f"kind {study!r}")
        elif modality == keys.MUT:
            check_mutations(Rows(matrix, rows), f"kind {study!r}")
    var = _in_memory(next(iter(parts.values())).var)
    return AnnData(matrix, obs=obs.loc[names].set_axis(names), var=storable(var.reindex(features)))


def _dropped(modality: str, parts: Mapping[str, AnnData], features: pd.Index) -> dict[str, pd.Index]:
    dropped = {kind: adata.var_names[features.get_indexer(adata.var_names) < 0] for kind, adata in parts.items()}
    counts = (f"{len(names):,} from {_known_as(kind, parts[kind])}" for kind, names in dropped.items() if len(names))
    if listed := ", ".join(counts):
        logger.warning("%s: kept %s features; dropped the unshared: %s.", modality, f"{len(features):,}", listed)
    return dropped


def _known_as(study: str, adata: AnnData) -> str:
    """Return the name that a table gives its study, if it gives one."""
    own = _in_memory(adata.obs).get(keys.STUDY, pd.Series()).dropna().unique()
    return str(own[0]) if len(own) == 1 else study
