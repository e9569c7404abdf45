"""`oncoalign project`: place new samples on the map of a result."""

from argparse import Namespace
from pathlib import Path

import anndata as ad
import pandas as pd
from anndata import AnnData

import oncoalign as oa
from oncoalign.cli import _names
from oncoalign.cli._console import logger
from oncoalign.cli._outputs import staged
from oncoalign.cli._reader import Reader
from oncoalign.cli._record import write_record
from oncoalign.cli._result import read_result, result_file
from oncoalign.cli._tables import samples


def main(args: Namespace) -> None:
    """Read, project and write."""
    with staged(args.out, _names.OF_PROJECT, args, _names.PROJECT_RECORD) as folder:
        reference, result = _open(args.result)
        simulated = "simulated" in reference.uns
        if simulated:
            logger.warning("This reference is simulated.")
        genes, labels = pd.Index(reference.uns["reference"]["genes"]), reference.uns["reference"]["params"]["labels"]
        reader = Reader(args)
        query = reader.expression(args.query, genes)
        for sheet in args.query_sheet:
            query = reader.annotated(query, sheet)
        bridge = args.bridge and tuple(reader.expression(path, genes) for path in args.bridge)
        oa.tl.project(query, reference, kind=args.kind, bridge=bridge)

        oa.io.write_table(samples(query), folder / _names.PROJECTED_SAMPLES)
        oa.io.write_table(_nearest(query, reference, list(labels), args.top), folder / _names.PROJECTED_NEAREST)
        if args.report and result:
            title = "New samples on a simulated map" if simulated else None
            label = next(iter(labels), None)
            oa.report.write(
                read_result(result), folder / _names.PROJECTED_REPORT, label=label, query=query, title=title
            )
        oa.io.write(query, folder / _names.PROJECTED)
        write_record(folder / _names.PROJECT_RECORD, args, query.uns, simulated=simulated)
    logger.info("done: the results for %s samples are in %s", f"{query.n_obs:,}", args.out)


def _open(given: Path) -> tuple[AnnData, Path | None]:
    """Return the reference, and the result that it was made from if that was given too."""
    result = result_file(given) if given.is_dir() or given.suffix == ".h5mu" else None
    path = result.with_name(_names.REFERENCE) if result else given
    if not path.exists():
        raise ValueError(
            f"{path} does not exist. Give the folder that `oncoalign run` wrote; with --flavor celligner it makes none."
        )
    try:
        reference = ad.read_h5ad(path)
    except (OSError, TypeError) as error:
        raise ValueError(f"{path} is not a readable reference. Give the folder that `oncoalign run` wrote.") from error
    if "reference" not in reference.uns:
        raise ValueError(
            f"{path} is not a reference. Give the folder that `oncoalign run` wrote, and samples as --query."
        )
    if result and result.name != _names.RESULT:
        raise ValueError(f"{result} was renamed, so {path} may be another run's. Give its own reference instead.")
    return reference, result if result and result.exists() else None


def _nearest(query: AnnData, reference: AnnData, labels: list[str], top: int) -> pd.DataFrame:
    """List each new sample's most similar reference samples, of each kind."""
    parts = []
    for kind in reference.uns["reference"]["kinds"]:
        for sample, scores in oa.get.projected_similarity(query, kind=kind).iterrows():
            best = scores.nlargest(top)
            columns = {"rank": range(1, len(best) + 1), "neighbor": best.index, "similarity": best.to_numpy()}
            parts.append(pd.DataFrame({"sample": sample, "kind": kind, **columns}))
    table = pd.concat(parts).sort_values("sample", key=query.obs_names.get_indexer, kind="stable", ignore_index=True)
    return table.join(reference.obs[labels], on="neighbor", rsuffix="_of_neighbor")
