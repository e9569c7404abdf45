"""`oncoalign project`: place new samples on the map of a result."""

from argparse import Namespace

import pandas as pd
from anndata import AnnData

import oncoalign as oa
from oncoalign.cli import _names
from oncoalign.cli._console import logger
from oncoalign.cli._outputs import staged, write_record
from oncoalign.cli._result import open_reference, read_result, reader_for
from oncoalign.cli._tables import samples


def main(args: Namespace) -> None:
    """Read, project and write."""
    with staged(args.out, _names.OF_PROJECT, args, _names.PROJECT_RECORD) as folder:
        reference, result = open_reference(args.result)
        simulated = "simulated" in reference.uns
        genes, labels = pd.Index(reference.uns["reference"]["genes"]), reference.uns["reference"]["params"]["labels"]
        reader = reader_for(reference, args)
        paths = [args.query, *(args.bridge or ())]
        query, *bridge = (reader.named_like(reader.expression(path), path, genes) for path in paths)
        for sheet in args.query_sheet:
            query = reader.annotated(query, sheet)
        oa.tl.project(query, reference, kind=args.kind, bridge=(bridge[0], bridge[1]) if bridge else None)

        oa.io.write_table(samples(query), folder / _names.PROJECTED_SAMPLES)
        oa.io.write_table(_nearest(query, reference, list(labels), args.top), folder / _names.PROJECTED_NEAREST)
        if args.report and "X_umap" in reference.obsm:
            title = "New samples on a simulated map" if simulated else None
            label = next(iter(labels), None)
            oa.report.write(
                read_result(result) if result else oa.get.cohort(reference),
                folder / _names.PROJECTED_REPORT,
                label=label,
                query=query,
                title=title,
            )
        oa.io.write(query, folder / _names.PROJECTED)
        write_record(folder / _names.PROJECT_RECORD, args, query.uns, simulated=simulated)
    logger.info("done: the results for %s samples are in %s", f"{query.n_obs:,}", args.out)


def _nearest(query: AnnData, reference: AnnData, labels: list[str], top: int) -> pd.DataFrame:
    """List each new sample's most similar reference samples, of each kind."""
    parts = []
    for kind in reference.obs["kind"].unique():
        for sample, scores in oa.get.projected_similarity(query, kind=kind).iterrows():
            best = scores.nlargest(top)
            columns = {"rank": range(1, len(best) + 1), "neighbor": best.index, "similarity": best.to_numpy()}
            parts.append(pd.DataFrame({"sample": sample, "kind": kind, **columns}))
    table = pd.concat(parts).sort_values("sample", key=query.obs_names.get_indexer, kind="stable", ignore_index=True)
    return table.join(reference.obs[labels].add_prefix("neighbor_"), on="neighbor")
