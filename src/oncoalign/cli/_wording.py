"""Reword the library's messages, which name Python arguments, so that they name options."""

import re
import shlex
from collections.abc import Collection
from itertools import islice
from pathlib import Path

#: The option that stands for each argument of the readers and converters. Each takes FILE=VALUE.
FILE_OPTIONS = {
    "unit": "--unit",
    "scale": "--scale",
    "genes_in": "--genes-in",
    "decimal": "--decimal",
    "sheet": "--worksheet",
    "value": "--value-column",
    "labels": "--skip-column",
    "sample_sheet": "--gdc-sheet",
    "index": "--id-column",
    "column": "--id-column",
}
_ARGUMENT = re.compile(rf"`({'|'.join(FILE_OPTIONS)})(?:=\[?'?(.*?)'?\]?)?`")

PHRASES = {
    r"=VALUE:? '": "=VALUE, with one of '",
    r"`oa\.io\.read_samples`": "one of the sheet options",
    r"There is no 'pathway_similarity' in obsp": "This result has no multi-omic score",
    r"; added .*": "",
    r"^convert_\w+: ": "",
    r",? (?:or use all probes with `promoters_only=False`|or check `to=`)": "",
    r" Name at least \d+ of the features .* with `markers=`\.": "",
    r"Read it with `oa\.io\.read_(?:hgnc|manifest)`": "Give the file as it was published",
    r" `oa\.pp\.match_barcodes` drops it\.": "",
    r", or `keep_normals=True`": "",
    r" Pass `lengths=` for TPM\.": " Add a column 'Length' for TPM.",
    r"`hgnc=oa\.datasets\.hgnc\(\)`|`oa\.pp\.map_genes`": "--hgnc FILE",
    r"; give array probes as 'meth_probes'": "",
    r"`keep='(\w+)'`": r"--genes \1",
    r"`oa\.tl\.similarity\(data, keep=(\d+)\)`": r"--keep \1",
    r"Read it lazily, with Dask": "Save it as .h5ad or .zarr, and use --scheduler",
    r"`oa\.pp\.convert_expression`": "--unit FILE=UNIT",
    r"`oa\.pp\.convert_copy_number`": "--scale FILE=SCALE",
    r"`oa\.pp\.probes_to_genes`": "--manifest FILE",
    r"Give the tumors' probes as 'meth_probes'": "Give the tumors' probes as --tumor-meth",
    r"Use `oa\.io\.read_segments`, then `oa\.pp\.segments_to_genes`": "Give it as --tumor-cna or --model-cna",
    r", with `\.T`": ", or use --genes-in FILE=rows",
    r"`oa\.tl\.project`": "`oncoalign project`",
    r"`bridge=`": "--bridge",
    r"`groupby`": "--score-by",
    r"`key`": "--by",
    r"`oa\.tl\.align\(data\)` without a flavor first": "`oncoalign run` without --flavor celligner",
    r"`oa\.tl\.build_reference`, and pass the query first": "`oncoalign run`",
    r"`oa\.tl\.pathway_similarity\(.*?\)`": "`oncoalign run` with --gene-sets",
    r"Give names from `data\.obs_names`, or pick a group with .*": "Give names from samples.csv, or use --where.",
    r"`data\.obs`": "samples.csv",
    r"obs\[('[^']*')\]": r"column \1",
    r"obsp\[('[^']*')\]": r"the score \1",
    r" in obs\. It holds": " among the columns. They are",
}


def reword(message: str, path: Path | None = None) -> str:
    """Return the message with options in place of arguments. `path` is the file that it is about."""
    file = shlex.quote(str(path)) if path else "FILE"
    message = _ARGUMENT.sub(lambda found: f"{FILE_OPTIONS[found[1]]} {file}={found[2] or 'VALUE'}", message)
    for python, shell in PHRASES.items():
        message = re.sub(python, shell, message)
    return message


def first_few(names: Collection[str]) -> str:
    """List up to five names."""
    return ", ".join(islice(names, 5)) + (", ..." if len(names) > 5 else "")
