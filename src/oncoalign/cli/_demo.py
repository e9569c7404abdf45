"""`oncoalign demo`: everything, on a simulated cohort."""

from argparse import Namespace

import oncoalign as oa
from oncoalign.cli import _names
from oncoalign.cli._console import logger
from oncoalign.cli._outputs import staged, write_record

LABELS = ("lineage", "subtype")


def main(args: Namespace) -> None:
    """Simulate, analyse and write."""
    with staged(args.out, _names.OF_RUN, args, _names.RUN_RECORD) as folder:
        logger.info("making a simulated cohort: none of its samples, genes or results is real")
        from oncoalign.cli import _analysis

        mdata = oa.datasets.simulate(seed=args.seed)
        truth = mdata.uns["simulated"]
        knowledge = {"cell_types": truth["reference"], "gene_sets": truth["gene_sets"], "drivers": truth["drivers"]}
        _analysis.score(mdata, flavor=None, seed=args.seed, **knowledge)
        _analysis.align(mdata, LABELS, flavor=None, keep=None, seed=args.seed)
        _analysis.write(mdata, LABELS, folder, seed=args.seed, report=args.report)
        write_record(folder / _names.RUN_RECORD, args, mdata.uns, simulated=True)
    logger.info("done: the results for the simulated cohort are in %s", args.out)
