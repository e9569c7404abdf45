"""The commands and their options."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from oncoalign import __version__
from oncoalign.cli._values import Source, at_least, condition, existing, for_file, source
from oncoalign.cli._wording import OPTIONS

#: The arguments whose options take FILE=VALUE: what each says about a file, and its choices.
ABOUT_A_FILE: dict[str, tuple[str, tuple[str, ...]]] = {
    "unit": ("the unit of expression", ("log2", "tpm", "fpkm", "counts", "linear", "toil", "log1p")),
    "scale": ("the scale of copy number", ("log2_ratio", "ratio", "log2_ratio_plus_1", "copies", "gistic")),
    "genes_in": ("where the genes are", ("rows", "columns")),
    "decimal": ("the decimal sign", (".", ",")),
    "sheet": ("the sheet of a workbook", ()),
    "value": ("the column to read, where a sample has several", ()),
    "labels": ("a column of numbers that is no sample or gene", ()),
    "sample_sheet": ("the sample sheet of a GDC folder", ()),
    "index": ("a sample sheet's column of sample names", ()),
}
FILE: dict[str, Any] = {"type": existing, "metavar": "FILE"}
MANY: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
CONDITION: dict[str, Any] = {"type": condition, "action": "append", "default": [], "metavar": "COLUMN=VALUE"}
MODEL_FILES: dict[str, Any] = {"type": source, "metavar": "[KIND=]FILE", **MANY}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"oncoalign: error: {message}. See `{self.prog} --help`.\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Read the command line. Beside the options, the result has `inputs`, every file named, and `command_line`."""
    parser = _Parser(prog="oncoalign", description="Find the laboratory models that stand in best for tumors.")
    parser.add_argument("--version", action="version", version=f"oncoalign {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_options, usage, summary in (
        ("demo", _demo, "[--out DIR]", "run everything on a simulated cohort"),
        ("atlas", _atlas, "[--files DIR]", "download public tumors and cell lines, and build the atlas of them"),
        ("run", _run, "[--tumors FILE] [--models FILE] --out DIR", "compare your samples; write tables and a report"),
        ("rank", _rank, "[RESULT] [--where COLUMN=VALUE]", "rank the models of the atlas or a result for some tumors"),
        ("project", _project, "RESULT --query FILE --out DIR", "place new samples on a result's map"),
    ):
        command = commands.add_parser(
            name,
            prog=f"oncoalign {name}",
            usage=f"%(prog)s {usage} [options]",
            help=summary,
            description=f"{summary.capitalize()}.",
            allow_abbrev=False,
        )
        add_options(command)
        command.add_argument("--force", action="store_true", help="replace earlier outputs (never an input)")
        command.add_argument("--quiet", action="store_true", help="show no progress")
        command.add_argument("--debug", action="store_true", help="show the traceback of an error")
    args = parser.parse_args(argv)
    named = [value for name, value in vars(args).items() if name != "out"]
    values = [item for value in named for item in (value if isinstance(value, list) else [value])]
    args.inputs = [v.path if isinstance(v, Source) else v for v in values if isinstance(v, Source | Path)]
    for name in ABOUT_A_FILE:
        for path, _ in getattr(args, name, ()):
            if not any(map(path.samefile, args.inputs)):
                commands.choices[args.command].error(f"argument {_flag(name)}: {path} is none of the inputs")
    args.command_line = shlex.join(["oncoalign", *argv])
    return args


def _flag(argument: str) -> str:
    return OPTIONS[argument].split()[0]


def _seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="the random seed (default: 0)")


def _candidates(parser: argparse.ArgumentParser) -> None:
    text = "choose among these models only, as in KRAS=mutated or crispr_screen=yes"
    parser.add_argument("--model-where", **CONDITION, help=text)


def _folder(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    text = "the folder for the results" + (f" (default: {default})" if default else "")
    parser.add_argument("--out", type=Path, required=not default, default=default, metavar="DIR", help=text)
    parser.add_argument("--no-report", dest="report", action="store_false", help="leave out the HTML report")


def _reading(parser: argparse.ArgumentParser, *left_out: str) -> None:
    add = parser.add_argument_group(
        "reading files", "Seldom needed: where a file does not tell, the error names the option. Each may be repeated."
    ).add_argument
    add("--hgnc", **FILE, help="HGNC's table of genes, through which Ensembl ids, Entrez ids and old symbols meet")
    for name, (text, choices) in ABOUT_A_FILE.items():
        if name not in left_out:
            options: dict[str, Any] = {"type": for_file(choices), "action": "append", "default": [], "dest": name}
            listed = f": {', '.join(map(repr, choices))}" if choices else ""
            add(_flag(name), **options, metavar="FILE=VALUE", help=text + listed)


def _demo(parser: argparse.ArgumentParser) -> None:
    _folder(parser, "oncoalign-demo")
    _seed(parser)


def _atlas(parser: argparse.ArgumentParser) -> None:
    text = "a folder of source files fetched by hand; only those that it lacks are downloaded"
    parser.add_argument("--files", type=existing, metavar="DIR", help=text)


def _run(parser: argparse.ArgumentParser) -> None:
    _folder(parser)
    add = parser.add_argument_group(
        "samples", "CSV, TSV, GCT, xlsx, parquet, h5ad, zarr or a GDC folder, with genes in rows or columns."
    ).add_argument
    add("--tumors", **FILE, **MANY, help="the tumors' expression, a file for each study (default: the atlas's tumors)")
    text = "the models' expression (default: the atlas's). KIND is by default their column 'kind', or 'cell_line'"
    add("--models", **MODEL_FILES, help=text)
    text = "place the samples on this reference, or with no FILE on the public atlas, even if both sides are given"
    add("--atlas", **FILE, nargs="?", const=True, help=text)
    add("--tumor-sheet", **FILE, **MANY, help="sample sheets for the tumors, such as one with their lineage")
    add("--model-sheet", **FILE, **MANY, help="sample sheets for the models")

    add = parser.add_argument_group("analysis").add_argument
    text = "the tumors' columns to call models for and to rank by (default: lineage, if there is one)"
    add("--label", dest="label", metavar="COLUMN", **MANY, help=text)
    text = "use the published alignment (celligner), the published multi-omic score (ctdpathsim), or both"
    add("--flavor", choices=("celligner", "ctdpathsim"), metavar="NAME", **MANY, help=text)
    text = "keep all genes (the default), those of the Celligner paper, or protein-coding ones; needs --hgnc"
    add("--genes", choices=("all", "celligner", "protein_coding"), default="all", help=text)
    add("--keep", type=at_least(1), metavar="N", help="keep only each sample's N best similarities, to save memory")
    add("--scheduler", metavar="ADDRESS", help="read h5ad and zarr lazily, and compute on this Dask cluster")
    _candidates(parser)
    _seed(parser)

    add = parser.add_argument_group(
        "driver events", "To select by, to show in rankings, and for the multi-omic score."
    ).add_argument
    add("--tumor-mut", **FILE, help="the tumors' mutations: a MAF file, a folder of them, or a table of 0 and 1")
    add("--model-mut", **MODEL_FILES, help="the models' mutations, likewise or in one of DepMap's tables")
    add("--tumor-cna", **FILE, help="the tumors' copy number, by gene or as segments")
    add("--model-cna", **MODEL_FILES, help="the models' copy number")
    add("--gene-positions", **FILE, help="a GTF, BED or table of genes, which brings segments to genes")

    add = parser.add_argument_group("multi-omic score", "It is computed if there are gene sets.").add_argument
    add("--gene-sets", **FILE, help="pathways, as a GMT file")
    add("--drivers", **FILE, help="driver genes: one a line, or a table with a column 'symbol' or 'gene'")
    add("--tumor-meth", **FILE, help="the tumors' methylation, as betas of genes, array probes or RRBS windows")
    add("--model-meth", **MODEL_FILES, help="the models' methylation")
    add("--meth-reference", **FILE, help="betas of sorted normal cells, named by type or with a column 'cell_type'")
    add("--meth-reference-sheet", **FILE, help="a sample sheet with that column")
    add("--manifest", **FILE, help="the array's manifest, which brings probes to genes")
    add("--score-by", metavar="COLUMN", help="score each group of tumors, such as a cancer type, on its own")
    _reading(parser)


def _rank(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "the folder that `run` or `project` wrote, or its result.h5mu (default: the atlas)"
    add("result", type=existing, nargs="?", metavar="RESULT", help=text)
    add("--atlas", **FILE, help="a reference to use in place of the public atlas")
    text = "choose tumors, as in lineage=lung or KRAS=mutated (default: all). Values of one column add up"
    add("--where", **CONDITION, help=text)
    add("--tumors", metavar="NAME", **MANY, help="choose tumors by name")
    _candidates(parser)
    add("--models", metavar="NAME", **MANY, help="choose models by their usual name or id, in any spelling")
    text = "show which of these genes' events each model carries (default: the tumors' common driver events)"
    add("--drivers", nargs="*", metavar="GENE", help=text)
    text = "rank by the alignment (the default), the multi-omic score, or the consensus of both"
    add("--by", choices=("alignment", "multiomic", "consensus"), default="alignment", help=text)
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--panel", type=at_least(1), metavar="K", help="pick up to K models that together cover the tumors best")
    text = "list the tumors' combinations of driver events, first those that no good model carries"
    instead("--driver-gaps", action="store_true", help=text)
    add("--top", type=at_least(1), metavar="N", help="list N models (default: 20 on the screen, all in a file)")
    add("--out", type=Path, metavar="FILE", help="save the table as CSV, or as TSV if the name ends in .tsv")
    _seed(parser)


def _project(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "the folder that `run` wrote, its reference.h5ad, or its result.h5mu"
    add("result", type=existing, metavar="RESULT", help=text)
    add("--query", **FILE, required=True, help="the new samples' expression, in any form that `run` reads")
    add("--query-sheet", **FILE, **MANY, help="sample sheets for them")
    add("--kind", help="whose correction applies, such as tumor or cell_line (default: the nearest kind)")
    text = "the same samples twice: measured like the query, then like the reference"
    add("--bridge", **FILE, nargs=2, help=text)
    add("--top", type=at_least(1), default=25, metavar="N", help="list N nearest samples of each kind (default: 25)")
    _folder(parser)
    _reading(parser, "scale")
