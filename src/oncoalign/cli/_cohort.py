"""Gather the files of `oncoalign run` into one MuData."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from anndata import AnnData
from mudata import MuData

import oncoalign as oa
from oncoalign.cli._console import logger
from oncoalign.cli._gaps import without_gaps
from oncoalign.cli._reader import Reader, has_probes
from oncoalign.cli._wording import counted, first_few

DEFAULT_KIND = "cell_line"


class Part(NamedTuple):
    """One modality of one file."""

    modality: str
    path: Path
    table: AnnData
    kind: str | None = None


def read_cohort(reader: Reader) -> MuData:
    """Read, annotate and combine all tumors and models."""
    tumors = read_tumors(reader)
    models = read_models(reader, tumors["rna"].var_names)
    tumors["rna"] = reader.named_like(tumors["rna"], reader.args.tumors, next(iter(models.values()))["rna"].var_names)
    mdata = oa.pp.combine(tumor=tumors, **models)
    logger.info("combined %s, on %s genes", counted(mdata.obs["kind"]), f"{mdata['rna'].n_vars:,}")
    return mdata


def read_cell_types(reader: Reader, *, probes: bool) -> AnnData:
    """Read the methylation reference, for tumors with `probes` or with genes."""
    args = reader.args
    cells = reader.methylation(args.meth_reference)
    if args.meth_reference_sheet:
        cells = reader.annotated(cells, args.meth_reference_sheet)
        if "cell_type" not in cells.obs or cells.obs["cell_type"].isna().any():
            raise ValueError(
                f"{args.meth_reference_sheet} must give each reference sample's type in column 'cell_type'."
            )
    if "cell_type" not in cells.obs:
        logger.info("%s: each sample is taken for a cell type of its own", args.meth_reference)
        cells.obs["cell_type"] = cells.obs_names
    return reader.probes_to_genes(cells, args.meth_reference) if has_probes(cells) and not probes else cells


def read_tumors(reader: Reader) -> dict[str, AnnData]:
    """Read the tumors' tables, by modality."""
    args = reader.args
    parts = [Part("rna", args.tumors, reader.expression(args.tumors))]
    if path := args.tumor_meth:
        table = reader.methylation(path)
        parts.append(Part("meth_probes" if has_probes(table) else "meth", path, table))
        if has_probes(table) and args.model_meth:
            parts.append(Part("meth", path, reader.probes_to_genes(table, path)))
    if path := args.tumor_cna:
        ratios, calls = reader.copy_number(path)
        parts += [Part("cna", path, ratios)] + ([] if calls is None else [Part("gistic", path, calls)])
    if path := args.tumor_mut:
        parts.append(Part("mut", path, reader.mutations(path)))
    parts = _annotated(reader, parts, args.tumor_sheet)
    tables = oa.pp.match_barcodes({part.modality: part.table for part in parts})
    _check_samples_meet([part._replace(table=tables[part.modality]) for part in parts], "--tumor-sheet")
    return tables | {"rna": without_gaps(tables["rna"], args.tumors)}


def read_models(reader: Reader, genes: pd.Index) -> dict[str, dict[str, AnnData]]:
    """Read the models' tables, by kind and modality."""
    args = reader.args
    parts = []
    for kind, path in args.models:
        table = reader.named_like(reader.expression(path), path, genes)
        parts.append(Part("rna", path, without_gaps(table, path), kind))
    for kind, path in args.model_meth:
        table = reader.methylation(path)
        parts.append(Part("meth", path, reader.probes_to_genes(table, path) if has_probes(table) else table, kind))
    parts += [Part("cna", path, reader.copy_number(path)[0], kind) for kind, path in args.model_cna]
    parts += [Part("mut", path, reader.mutations(path), kind) for kind, path in args.model_mut]
    parts = _annotated(reader, parts, args.model_sheet)
    _check_samples_meet(parts, "--model-sheet")

    by_kind: dict[str, dict[str, AnnData]] = {}
    known: dict[str, str] = {}
    for part in parts:
        kinds = _kinds(part, known, {other.kind for other in parts})
        part = part._replace(table=part.table[kinds.index]) if len(kinds) < part.table.n_obs else part
        if part.modality == "rna":
            known |= kinds.to_dict()
        for kind in kinds.unique():
            if part.modality in by_kind.setdefault(kind, {}):
                raise ValueError(
                    f"{part.path} and an earlier file both hold models of the kind {kind!r}. Give each file a kind of "
                    f"its own, as in other={part.path}, so that each gets its own correction."
                )
            by_kind[kind][part.modality] = part.table if (kinds == kind).all() else part.table[kinds == kind].copy()
    return by_kind


def _kinds(part: Part, known: dict[str, str], named: set[str | None]) -> pd.Series:
    """Return each model's kind: as the user named it, as in its expression file, or as its own column says."""
    obs = part.table.obs
    if part.kind:
        return pd.Series(part.kind, index=obs.index)
    default = next(iter(known.values())) if part.modality != "rna" and len(set(known.values())) == 1 else DEFAULT_KIND
    own = obs["kind"].dropna().astype(str).to_dict() if "kind" in obs else {}
    if len(set(own.values())) > 1:  # another file's models need a correction of their own
        own = {name: f"{kind}_2" if kind in named else kind for name, kind in own.items()}
    told = own if part.modality == "rna" else own | known
    kinds = pd.Series([told.get(name) or default for name in obs.index], index=obs.index)
    if (kinds == "tumor").all():
        raise ValueError(
            f"{part.path} is given as models, but its column 'kind' says 'tumor'. Check the order of the files, or "
            f"name another kind, as in other={part.path}."
        )
    if len(tumors := kinds.index[kinds == "tumor"]):
        logger.warning("%s: left out of the models, since they are tumors: %s", part.path, first_few(tumors))
    return kinds.drop(tumors)


def _annotated(reader: Reader, parts: list[Part], sheets: Sequence[Path]) -> list[Part]:
    """Attach each sheet to the tables that it describes. Where omics must meet, samples take the sheet's names."""
    rename = any(part.modality != "rna" for part in parts)
    for sheet in sheets:
        failures = []
        for number, part in enumerate(parts):
            try:
                parts[number] = part._replace(table=reader.annotated(part.table, sheet, rename=rename))
            except ValueError as error:
                failures.append((part.path, error))
        if len(failures) == len(parts):
            raise failures[0][1]
        for path, _ in failures:
            logger.info("%s does not describe the samples of %s", sheet, path)
    return parts


def _check_samples_meet(parts: Sequence[Part], sheet_option: str) -> None:
    expressed = pd.Index([name for part in parts if part.modality == "rna" for name in part.table.obs_names])
    for part in parts:
        if not part.table.obs_names.isin(expressed).any():
            raise ValueError(
                f"No sample of {part.path} ({first_few(part.table.obs_names)}) has expression "
                f"({first_few(expressed)}). Use the same names, or give a {sheet_option} that lists both."
            )
