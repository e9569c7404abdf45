"""`oncoalign rank`: the models of a result or of the atlas, best first, for chosen tumors."""

import shlex
from argparse import Namespace
from typing import Any

import pandas as pd

import oncoalign as oa
from oncoalign.cli._console import logger, show
from oncoalign.cli._outputs import staged
from oncoalign.cli._result import open_atlas, read_result, result_file
from oncoalign.cli._values import selection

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
    if args.model_where and args.models:
        raise ValueError("Choose models with --model-where or with --models, not both.")
    if args.drivers is not None and (args.panel or args.by == "consensus"):
        raise ValueError("--drivers goes with one ranking or with --driver-gaps, not with --panel or --by consensus.")
    if args.result and args.atlas:
        raise ValueError("Give a result or --atlas, not both. To place samples on the atlas, use `oncoalign run`.")
    if (args.panel or args.driver_gaps) and args.by == "consensus":
        option = "--panel" if args.panel else "--driver-gaps"
        raise ValueError(f"{option} needs one score. Use --by alignment or --by multiomic.")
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
    where = selection(args.where)
    chosen: dict[str, Any] = {"tumors": args.tumors or where, "models": args.models or selection(args.model_where)}
    if not (chosen["tumors"] or args.panel):
        _warn_if_mixed(data.obs[data.obs["kind"] == "tumor"])
    if args.panel:
        return oa.get.panel(data, **chosen, k=args.panel, key=keys[0]).models
    if args.driver_gaps:
        return oa.get.driver_gaps(data, **chosen, drivers=args.drivers or None, key=keys[0])
    if args.by == "consensus":
        return oa.get.consensus_ranking(data, **chosen, keys=keys)
    groupby = next((name for name in reversed(where or {}) if name in data.obs), None)
    drivers = args.drivers or args.drivers is not None
    return oa.get.rank_models(data, **chosen, key=keys[0], groupby=groupby, drivers=drivers, seed=args.seed)


def _warn_if_mixed(tumors: pd.DataFrame) -> None:
    for column in ("study", "lineage"):
        if column in tumors and len(values := tumors[column].dropna().astype(str).unique()) > 1:
            message = "This is for all %s tumors together, whose %s varies. To choose some, add --where %s."
            logger.warning(message, f"{len(tumors):,}", column, shlex.quote(f"{column}={values[0]}"))
            return
