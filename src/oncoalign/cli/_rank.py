"""`oncoalign rank`: the models of a result or of the atlas, best first, for chosen tumors."""

from argparse import Namespace

import pandas as pd

import oncoalign as oa
from oncoalign.cli._console import logger, show
from oncoalign.cli._outputs import staged
from oncoalign.cli._result import open_atlas, read_result, result_file

KEYS = {
    "alignment": ("similarity",),
    "multiomic": ("pathway_similarity",),
    "consensus": ("similarity", "pathway_similarity"),
}
ON_SCREEN = 20


def main(args: Namespace) -> None:
    """Show or save the table."""
    if args.where and args.tumors:
        raise ValueError("Choose tumors with --where or with --tumors, not both.")
    if args.result and args.atlas:
        raise ValueError("Give a result or --atlas, not both. To place samples on the atlas, use `oncoalign run`.")
    if args.panel and args.by == "consensus":
        raise ValueError("--panel needs one score. Use --by alignment or --by multiomic.")
    if args.out is None:
        show(_table(args).head(args.top or args.panel or ON_SCREEN))
        return
    if args.out.suffix not in (".csv", ".tsv"):
        raise ValueError(f"--out must name a file that ends in .csv or .tsv, not {args.out}.")
    with staged(args.out.parent, [args.out.name], args) as folder:
        oa.io.write_table(_table(args).iloc[: args.top], folder / args.out.name)
    logger.info("done: the table is in %s", args.out)


def _table(args: Namespace) -> pd.DataFrame:
    keys = KEYS[args.by]
    given = args.result or args.atlas
    data = oa.get.cohort(read_result(result_file(given), keys) if given else open_atlas(None))
    if "simulated" in data.uns:
        logger.warning("This cohort is simulated.")
    where = {name: [v for n, v in args.where if n == name] for name, _ in args.where}
    tumors = args.tumors or where or None
    if args.panel:
        return oa.get.panel(data, tumors, k=args.panel, key=keys[0]).models
    if args.by == "consensus":
        return oa.get.consensus_ranking(data, tumors, keys=keys)
    return oa.get.rank_models(data, tumors, key=keys[0], groupby=next(reversed(where), None), seed=args.seed)
