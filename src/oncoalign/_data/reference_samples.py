"""What a reference keeps of its samples, and the small cohort that it stands for, alone or with a query."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from oncoalign._core.arrays.blocks import Rows
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, quiet_mudata
from oncoalign._data.events import AMPLIFIED_FROM, MODEL_DELETED_BELOW
from oncoalign._data.similarities import BYTES_PER_PAIR, to_obsp
from oncoalign._data.storable import storable, text_index
from oncoalign._utils.checks import check_fits
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._vocabulary import headers

#: The modalities that say which driver events a sample carries.
EVENTS = (keys.MUT, keys.CNA, keys.GISTIC)
SPACES = (keys.X_ALIGNED, keys.X_UMAP)
#: The column that tells a query's samples from its reference's, and its two values.
SOURCE, QUERY, REFERENCE = "source", "query", "reference"


def model_annotation(cohort: Cohort, labels: Sequence[str]) -> pd.DataFrame:
    """Return what names and describes the models, their calls, and their screens, but nothing about their donors."""
    present = {name for part in (cohort.data, *cohort.modalities.values()) for name in part.obs}
    calls = [column(label) for label in labels for column in (keys.pred, keys.confidence, keys.unmatched)]
    screens = sorted(name for name in present if headers.plain(name).endswith("screen"))
    wanted = (*(cohort.find_column([name]) for name in headers.MODEL_NAMES), "lineage", "subtype", *screens, *calls)
    table = pd.DataFrame({name: cohort.column(name) for name in wanted if name and name in present}, index=cohort.names)
    if donors := cohort.find_column(headers.PATIENT):  # a panel needs to know only which models share one
        codes = pd.Series(pd.factorize(cohort.labels(donors)[cohort.models])[0], cohort.models)
        table["patient"] = ("donor " + codes.astype(str)).where(codes >= 0)
    return table.loc[cohort.models]


def model_events(cohort: Cohort, names: pd.Index) -> dict[str, Any]:
    """Return the named models' mutations, amplifications and deletions, in a form that `uns` can hold."""
    events = {}
    for modality in EVENTS:
        if modality in cohort.modalities:
            adata = cohort.modality(modality)
            if len(kept := adata.obs_names[adata.obs_names.isin(names)]):
                values = Rows(adata.X, adata.obs_names.get_indexer(kept)).dense().astype(np.float32)
                if modality == keys.CNA:
                    values[(values > MODEL_DELETED_BELOW) & (values < AMPLIFIED_FROM)] = 0
                events[modality] = {"samples": kept, "genes": adata.var_names, "values": sparse.csr_matrix(values)}
    return events


def samples_of(reference: AnnData) -> dict[str, Any]:
    """Return all of a reference but its model. A projected query keeps this."""
    contents = reference.uns[keys.REFERENCE]
    spaces = {key: np.asarray(reference.obsm[key]) for key in SPACES if key in reference.obsm}
    return {
        "obs": reference.obs,
        "obsm": spaces | {keys.X_ALIGNED: np.asarray(reference.X)},
        **{name: contents[name] for name in ("studies", "params", "events", "checks") if name in contents},
        keys.SIMULATED: keys.SIMULATED in reference.uns,
    }


def tumor_kind(known: Mapping[str, Any]) -> str:
    """Return what a reference calls its tumors."""
    return str(known["studies"].loc[known["studies"]["is_tumor"], "kind"].iloc[0])


def _tables(known: Mapping[str, Any]) -> dict[str, list[pd.DataFrame]]:
    """Return the reference's part of `obs`, of each space and of each kind of event."""
    obs = known["obs"]
    tables = {key: pd.DataFrame(values, index=obs.index) for key, values in known["obsm"].items()}
    for name, events in known.get("events", {}).items():
        tables[name] = pd.DataFrame(events["values"].toarray(), index=events["samples"], columns=events["genes"])
    return {name: [table] for name, table in {"obs": obs, **tables}.items()}


def of_reference(reference: AnnData) -> MuData:
    """Return a reference's tumors and models as a cohort."""
    known = samples_of(reference)
    return _assemble(_tables(known), known, [])


def mixed_guess(kinds: pd.Series, tumor: str) -> InputError | None:
    """Word the doubt if, of samples whose kinds had to be guessed, only some were taken for tumors."""
    if (n := int((kinds == tumor).sum())) in (0, len(kinds)):
        return None
    return InputError(
        f"The samples' kinds were guessed: {n:,} look like tumors, and {len(kinds) - n:,} like models. Such guesses "
        "often fail for another laboratory, so no models are ranked until you say what the samples are.",
        "Project them again with their kind, as in {}. If they are of several, give them a column 'kind'.",
        "kind",
        kinds.mode()[0],
    )


def of_query(query: Cohort, *, background: bool) -> MuData:
    """Return a query's samples with its reference's models, and its reference's tumors if needed or wanted."""
    record = query.uns(keys.PROJECT)
    if keys.REFERENCE not in record:
        raise InputError("These samples were placed by an earlier version.", "Run {} again.", "oa.tl.project")
    known, correction = record[keys.REFERENCE], query.labels(keys.CORRECTION).dropna()
    tumor, names = tumor_kind(known), correction.index
    stated = record["params"].get("kind") or (query.kind[query.positions(names)] if record["has_kinds"] else correction)
    kinds = pd.Series(stated, names, dtype=object).mask(correction == tumor, tumor)
    if stated is correction and (mixed := mixed_guess(kinds, tumor)):
        if not background:  # or a patient's tumor would be recommended as a model
            raise mixed
        logger.warning(mixed)

    tables = _tables(known)
    if (kinds == tumor).any() and not background:
        tables["obs"] = [known["obs"][known["obs"][keys.KIND] != tumor]]
    theirs = tables["obs"][0].index
    renamed = {name: f"{name} (query)" for name in names.intersection(theirs)}
    own = {
        "obs": query.data.obs.loc[names]
        .rename(columns={SOURCE: f"input_{SOURCE}"})
        .assign(**{keys.KIND: kinds, SOURCE: QUERY})
    }
    own |= {key: query.obsm(key).iloc[:, : values.shape[1]] for key, values in known["obsm"].items()}
    own |= {name: query.modality(name).to_df() for name in EVENTS if name in query.modalities}
    tables = {name: [table[table.index.isin(theirs)]] for name, (table,) in tables.items()}
    tables["obs"] = [tables["obs"][0].assign(**{SOURCE: REFERENCE})]
    for name, table in own.items():
        tables.setdefault(name, []).insert(0, table[table.index.isin(names)].rename(index=renamed))

    remote = names.intersection(record["remote"])
    cause = f"{some(remote)} lie far from all that the reference has seen, so no model or tumor can be matched to them."
    far = InputError(cause, "If it is another platform, give samples measured on both as {}.", "bridge")
    if len(remote) == len(names):
        raise far
    if len(remote):
        logger.warning(far)
    return _assemble(tables, known, [renamed.get(name, name) for name in remote])


def _assemble(tables: Mapping[str, list[pd.DataFrame]], known: Mapping[str, Any], unscored: Sequence[str]) -> MuData:
    obs = tables["obs"][0] if len(tables["obs"]) == 1 else pd.concat([part.astype(object) for part in tables["obs"]])
    obs = storable(obs)
    modalities = {keys.RNA: AnnData(obs=obs[[]])}
    for name in filter(tables.__contains__, EVENTS):
        table = pd.concat(tables[name])
        table = table[table.index.isin(obs.index)].astype(np.float32)
        modalities[name] = AnnData(table.set_axis(text_index(table.index)).set_axis(text_index(table.columns), axis=1))
    with quiet_mudata():
        mdata = MuData(modalities)
    mdata.obs = obs
    for key in filter(tables.__contains__, SPACES):
        mdata.obsm[key] = pd.concat(tables[key]).loc[obs.index].to_numpy(np.float32)
    mdata.uns[keys.REGISTRY] = {"batch_key": keys.KIND, "tumor_label": tumor_kind(known)}
    mdata.uns[keys.ALIGNED] = {"params": known["params"]["align"], "studies": known["studies"]}
    mdata.uns[keys.SIMILARITY] = {"params": {"flavor": None, "alignment": keys.ALIGNED}, "in_space": True}
    if "checks" in known:
        mdata.uns[keys.TRUST] = {"params": {"alignment": keys.ALIGNED}, "checks": known["checks"]}
    if known[keys.SIMULATED]:
        mdata.uns[keys.SIMULATED] = True

    cohort = Cohort(mdata)
    cohort.require_both()
    size = BYTES_PER_PAIR * len(cohort.tumors) * len(cohort.models)
    check_fits(size, "The similarity of all tumors and models", "Take a subset of the samples.")
    points = np.where(obs.index.isin(unscored)[:, None], np.float32("nan"), mdata.obsm[keys.X_ALIGNED])
    scores = points[cohort.is_tumor] @ points[~cohort.is_tumor].T
    mdata.obsp[keys.SIMILARITY] = to_obsp(cohort, scores, cohort.tumors, cohort.models)
    return mdata
