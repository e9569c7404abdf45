"""`oncoalign run` against a reference: place the user's samples, and rank with the reference's on the other side."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import oncoalign as oa
from oncoalign._data import keys
from oncoalign._data.cohort import quiet_mudata
from oncoalign.cli import _analysis, _names, _tables
from oncoalign.cli._cohort import named_like, read_models, read_tumors
from oncoalign.cli._console import logger, show
from oncoalign.cli._labels import check_column, filled
from oncoalign.cli._methods import write_methods
from oncoalign.cli._outputs import write_record
from oncoalign.cli._reader import Reader
from oncoalign.cli._result import open_atlas, reader_for
from oncoalign.cli._values import selection
from oncoalign.cli._wording import counted, first_few

#: The report's column of groups among the user's tumors.
OWN_TUMORS = "your tumors"
ON_SCREEN = 10


def run(args: Namespace, folder: Path) -> None:
    """Read, project, rank and write."""
    reference = open_atlas(args.atlas)
    query = _read_query(reader_for(reference, args), pd.Index(reference.uns["reference"]["genes"]))
    oa.tl.project(query, reference)
    cohort = oa.get.cohort(query)
    tumors, called = cohort.obs[cohort.obs["kind"] == "tumor"], list(reference.uns["reference"]["params"]["labels"])
    for label in args.label:
        check_column(tumors, label, "--label")
    labels = list(dict.fromkeys(args.label)) or [
        n for n in (["lineage"] if args.tumors else called) if n in filled(tumors)
    ]

    tables = dict(_all_tables(query, cohort, labels, called, args))
    for name, table in tables.items():
        oa.io.write_table(table, folder / name)
        logger.info("made %s", name)
    if "X_umap" in cohort.obsm:
        color = next(iter(called), None)
        title = "Your samples on a simulated map" if "simulated" in cohort.uns else None
        _analysis.draw_map(query, color or "kind", title, folder / _names.MAP)
        if args.report:
            _write_report(query, labels, color, title, folder)
    else:
        logger.warning("The reference has no map, so there is no picture and no report.")
    oa.io.write(query, folder / _names.RESULT)
    write_methods(
        folder / _names.METHODS,
        cohort,
        labels,
        args.seed,
        selection(args.model_where),
        query=query,
        reference=reference,
    )
    steps = {"reference": reference.uns["reference"], **query.uns, "trust": cohort.uns.get("trust")}
    write_record(
        folder / _names.RUN_RECORD, args, {k: v for k, v in steps.items() if v}, simulated="simulated" in cohort.uns
    )
    if called:
        _say_calls(query.obs, called[0])
    if not args.quiet:
        _summarize(tables)


def _read_query(reader: Reader, genes: pd.Index) -> MuData:
    """Read the user's tumors, models or both. A gene that one file lacks is missing for its samples only."""
    tumors = named_like(reader, read_tumors(reader), genes) if reader.args.tumors else []
    parts: dict[str, list[AnnData]] = {}
    for modality, _, table, kind in (*tumors, *read_models(reader, genes)):
        part = AnnData(table.to_df().astype(np.float32), obs=table.obs.astype(object).assign(kind=kind))
        parts.setdefault(modality, []).append(part)
    names = pd.Index(np.concatenate([part.obs_names for part in parts["rna"]]))
    if not names.is_unique:
        raise ValueError(f"Several files have the samples {first_few(names[names.duplicated()])}. Rename one file's.")
    with quiet_mudata():
        joined = {m: ad.concat(p, join="outer", fill_value=np.nan) for m, p in parts.items()}
        query = MuData({m: AnnData(a.to_df()[a.obs_names.isin(names)]) for m, a in joined.items()})
    query.obs = oa.io.attach_samples(query["rna"][:, :1], joined["rna"].obs).obs
    logger.info("read %s", counted(query.obs["kind"]))
    return query


def _all_tables(
    query: MuData, cohort: MuData, labels: Sequence[str], called: Sequence[str], args: Namespace
) -> Iterator[tuple[str, pd.DataFrame]]:
    own = cohort.obs_names[cohort.obs["source"] == "query"]
    yield _names.SAMPLES, _tables.samples(query)
    if called:
        yield (
            _names.CALLS,
            _tables.by_label(
                called, lambda label: oa.get.calls(cohort, label).filter(own, axis=0).rename_axis("sample")
            ),
        )
    tables = dict(_tables.choices(cohort, labels, args.seed, selection(args.model_where)))
    yield from tables.items()
    if args.models:
        rows = tables[_names.RANKINGS].reset_index()
        rows = rows[rows["model"].isin(own)].join(
            rows.groupby(["label", "group"])["rank"].max().rename("of"), on=["label", "group"]
        )
        rows.insert(4, "of", rows.pop("of"))
        if not args.tumors:  # of the reference's many groups, each model's nearest
            rows = rows.sort_values("similarity", ascending=False).drop_duplicates(["model", "label"]).sort_index()
        yield _names.OWN_MODELS, rows.set_index("model")


def _write_report(query: MuData, labels: Sequence[str], color: str | None, title: str | None, folder: Path) -> None:
    whole = oa.get.cohort(query, background=True)
    is_own, kinds = whole.obs["source"] == "query", whole.obs["kind"].astype(str)
    groupings = [*filter(None, [color]), *labels]
    if (is_own_tumor := is_own & (kinds == "tumor")).any():
        groups = "your " + whole.obs[labels[0]].astype("string") if labels else pd.Series("all", whole.obs_names)
        whole.obs[OWN_TUMORS] = groups.astype(object).where(is_own_tumor)
        groupings = [OWN_TUMORS, *groupings[:1]]
    oa.report.write(whole, folder / _names.REPORT, label=color, title=title, groupby=groupings, query=query)
    logger.info("made %s", _names.REPORT)


def _say_calls(obs: pd.DataFrame, label: str) -> None:
    unmatched = obs[keys.unmatched(label)].astype(bool)
    if len(counts := obs.loc[~unmatched, keys.pred(label)].astype(str).value_counts()):
        logger.info("your samples' %s calls: %s", label, first_few([f"{name} {n:,}" for name, n in counts.items()]))
    if unmatched.any():
        say = logger.warning if unmatched.mean() > 0.5 else logger.info
        say("%d of your %d samples match no %s among the reference's tumors.", unmatched.sum(), len(obs), label)


def _summarize(tables: dict[str, pd.DataFrame]) -> None:
    """Show the answer: the user's models if there are any, or else the best for the largest group of tumors."""
    if len(rows := tables.get(_names.OWN_MODELS, pd.DataFrame())):
        rows = rows[rows["label"] == rows["label"].iloc[0]].sort_values("rank")
        logger.info("your best models, each with its group of tumors (all are in %s):", _names.OWN_MODELS)
        show(rows[["group", "rank", "of", "similarity", "verdict"]].head(ON_SCREEN))
    else:
        rankings = tables[_names.RANKINGS]
        label, group, _ = rankings["n_tumors"].idxmax()
        logger.info("the best models for your %s:", "tumors" if label == "kind" else f"tumors of {label} {group}")
        show(rankings.xs((label, group)).head(ON_SCREEN))
