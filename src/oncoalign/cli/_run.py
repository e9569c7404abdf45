"""`oncoalign run`: from the user's files to a folder of results."""

import importlib.util
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import oncoalign as oa
from oncoalign.cli import _names
from oncoalign.cli._console import logger
from oncoalign.cli._labels import check_column, filled
from oncoalign.cli._outputs import staged, write_record
from oncoalign.cli._values import selection

if TYPE_CHECKING:
    import pandas as pd

CONNECT_SECONDS = 10

#: Options that would do nothing without another.
NEEDS = (
    *((option, "gene_sets") for option in ("drivers", "tumor_meth", "score_by")),
    *((option, "tumor_meth") for option in ("model_meth", "meth_reference", "manifest")),
    *((f"tumor_{table}", "tumors") for table in ("sheet", "cna", "mut")),
    *((f"model_{table}", "models") for table in ("sheet", "cna", "mut")),
    ("meth_reference_sheet", "meth_reference"),
)
#: Options that take an alignment of one's own.
NOT_WITH_ATLAS = ("gene_sets", "flavor", "keep", "scheduler")


def main(args: Namespace) -> None:
    """Check, read, analyse and write."""
    if not (args.tumors and args.models):
        args.atlas = args.atlas or True
    _check(args)
    with staged(args.out, _names.OF_RUN, args, _names.RUN_RECORD) as folder, _cluster(args.scheduler):
        if args.atlas:
            from oncoalign.cli import _against

            _against.run(args, folder)
        else:
            _run(args, folder)
    logger.info("done: the results are in %s", args.out)


def _check(args: Namespace) -> None:
    if not (args.tumors or args.models):
        raise ValueError("Give --tumors, --models or both. With no data of your own, use `oncoalign rank`.")
    for option in NOT_WITH_ATLAS:
        if args.atlas and getattr(args, option):
            raise ValueError(f"--{option} needs both --tumors and --models, and no --atlas.".replace("_", "-"))
    if args.gene_positions and not (args.tumor_cna or args.model_cna):
        raise ValueError("--gene-positions needs --tumor-cna or --model-cna. Give both, or neither.")
    for option, needed in NEEDS:
        if getattr(args, option) and not getattr(args, needed):
            raise ValueError(f"--{option} needs --{needed}. Give both, or neither.".replace("_", "-"))
    if "ctdpathsim" in args.flavor and not args.gene_sets:
        raise ValueError("--flavor ctdpathsim needs --gene-sets. Give both, or neither.")
    if args.genes != "all" and not args.hgnc:
        raise ValueError(f"--genes {args.genes} needs --hgnc. Give both, or neither.")


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    if importlib.util.find_spec("distributed") is None:
        raise ValueError("--scheduler needs Dask. Install it with: pip install 'oncoalign[dask]'")
    from distributed import Client

    logger.info("connecting to %s", address)
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}. Check --scheduler, as in tcp://host:8786."
        ) from error
    if not client.nthreads():
        logger.warning("The cluster has no workers yet. The run waits for one.")
    return client


def _run(args: Namespace, folder: Path) -> None:
    from oncoalign.cli import _analysis
    from oncoalign.cli._cohort import read_cell_types, read_cohort
    from oncoalign.cli._reader import Reader

    gene_sets = args.gene_sets and oa.io.read_gene_sets(args.gene_sets)
    drivers = args.drivers and oa.io.read_gene_list(args.drivers)
    reader = Reader(args)
    mdata = read_cohort(reader)
    if "leiden" in mdata.obs:
        logger.warning("The run makes a column 'leiden' of its own, so that of the inputs is now 'input_leiden'.")
        mdata.obs["input_leiden"] = mdata.obs.pop("leiden")
    tumors = mdata.obs[mdata.obs["kind"] == "tumor"]
    labels = _labels(tumors, args.label)
    models = selection(args.model_where)
    if args.score_by:
        check_column(tumors, args.score_by, "--score-by")
    if args.gene_sets:  # first, since its inputs have more ways to be wrong
        _analysis.score(
            mdata,
            cell_types=args.meth_reference and read_cell_types(reader, probes="meth_probes" in mdata.mod),
            flavor="ctdpathsim" if "ctdpathsim" in args.flavor else None,
            seed=args.seed,
            gene_sets=gene_sets,
            drivers=drivers,
            groupby=args.score_by,
        )
    flavor: Any = "celligner" if "celligner" in args.flavor else None
    _analysis.align(mdata, labels, flavor=flavor, keep=args.keep, seed=args.seed)
    _analysis.write(mdata, labels, folder, seed=args.seed, report=args.report, models=models)
    write_record(folder / _names.RUN_RECORD, args, mdata.uns, simulated=False)


def _labels(tumors: "pd.DataFrame", asked: list[str]) -> list[str]:
    for label in asked:
        check_column(tumors, label, "--label")
    if asked or "lineage" in filled(tumors):
        return list(dict.fromkeys(asked)) or ["lineage"]
    logger.warning(
        "The tumors have no column 'lineage', so models get no calls and are ranked for all tumors together. "
        "Add one with --tumor-sheet, or name another with --label."
    )
    return []
