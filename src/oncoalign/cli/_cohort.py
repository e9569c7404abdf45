"""Gather the files of `oncoalign run` into one MuData."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
    models = read_models(reader, tumors[0].table.var_names)
    kinds = as_studies([*named_like(reader, tumors, models[0].table.var_names), *models])
    mdata = oa.pp.combine(**{kind: studies if studies[1:] else studies[0] for kind, studies in kinds.items()})
    logger.info("combined %s, on %s genes", counted(mdata.obs["kind"]), f"{mdata['rna'].n_vars:,}")
    return mdata


def named_like(reader: Reader, parts: Sequence[Part], genes: pd.Index) -> list[Part]:
    """Name the genes of the expression tables as the other side does."""
    return [p._replace(table=reader.named_like(p.table, p.path, genes)) if p.modality == "rna" else p for p in parts]


def as_studies(parts: Sequence[Part]) -> dict[str, list[dict[str, AnnData]]]:
    """Make a study of each file of expression. Another table's sample joins its expression, or else the first study."""
    kinds: dict[str, list[dict[str, AnnData]]] = {}
    for modality, path, table, kind in parts:
        studies = kinds.setdefault(str(kind), [])
        if modality == "rna":
            if (files := [p.path for p in parts if (p.modality, p.kind) == ("rna", kind)])[1:]:
                is_clear = [file.name for file in files].count(path.name) == 1
                table.obs["study"] = table.obs.get("study", path.name if is_clear else str(path))
            studies.append({modality: table})
            continue
        studies += [] if studies else [{}]
        homes = {name: n for n, study in enumerate(studies) if "rna" in study for name in study["rna"].obs_names}
        numbers = table.obs_names.map(lambda name, homes=homes: homes.get(name, 0))
        for number in numbers.unique():
            if modality in studies[number]:
                raise ValueError(f"{path} and an earlier file hold the same omics of one study. Merge the two files.")
            studies[number][modality] = _rows(table, numbers == number)
    return kinds


def _rows(table: AnnData, mask: Any) -> AnnData:
    return table if mask.all() else table[mask].copy()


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


def read_tumors(reader: Reader) -> list[Part]:
    """Read the tumors' tables, expression first."""
    args = reader.args
    parts = [Part("rna", path, reader.expression(path)) for path in args.tumors]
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
    tables = oa.pp.match_barcodes({f"{part.path} ({part.modality})": part.table for part in parts})
    parts = [part._replace(table=tables[f"{part.path} ({part.modality})"], kind="tumor") for part in parts]
    _check_samples_meet(parts, "--tumor-sheet")
    return [
        part._replace(table=without_gaps(part.table, part.path)) if part.modality == "rna" else part for part in parts
    ]


def read_models(reader: Reader, genes: pd.Index) -> list[Part]:
    """Read the models' tables, expression first, each split by kind."""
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

    split: list[Part] = []
    known: dict[str, str] = {}
    for part in parts:
        kinds = _kinds(part, known)
        if part.modality == "rna":
            known |= kinds.to_dict()
        for kind in kinds.unique():
            is_kind = part.table.obs_names.isin(kinds.index[kinds == kind])
            split.append(part._replace(table=_rows(part.table, is_kind), kind=kind))
    return split


def _kinds(part: Part, known: dict[str, str]) -> pd.Series:
    """Return each model's kind: as the user named it, as in its expression file, or as its own column says."""
    obs = part.table.obs
    if part.kind:
        return pd.Series(part.kind, index=obs.index)
    default = next(iter(known.values())) if part.modality != "rna" and len(set(known.values())) == 1 else DEFAULT_KIND
    own = obs["kind"].dropna().astype(str).to_dict() if "kind" in obs else {}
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
