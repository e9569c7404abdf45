"""Word the library's errors with options, where in Python they name arguments and calls."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable
from contextvars import ContextVar
from itertools import islice
from pathlib import Path

from oncoalign._utils.errors import InputError

#: What stands for each `argument` of an InputError. A cure that needs any other is left out.
OPTIONS = {
    "unit": "--unit {file}={value}",
    "scale": "--scale {file}={value}",
    "genes_in": "--genes-in {file}={value}",
    "decimal": "--decimal {file}={value}",
    "sheet": "--worksheet {file}={value}",
    "value": "--value-column {file}={value}",
    "labels": "--skip-column {file}={value}",
    "sample_sheet": "--gdc-sheet {file}={value}",
    "index": "--id-column {file}={value}",
    "column": "--id-column {file}={value}",
    "hgnc": "--hgnc FILE",
    "keep": "--keep {value}",
    "flavor": "--flavor {value}",
    "kind": "--kind {value}",
    "bridge": "--bridge",
    "groupby": "--score-by",
    "key": "--by",
    "drivers": "`oncoalign rank` and --drivers GENE",
    "rebuild": "`oncoalign atlas --force`",
    "oa.datasets.atlas": "`oncoalign atlas`",
    "data.obs": "samples.csv",
    "data.obs_names": "samples.csv",
    "oa.io.read_lazy": "h5ad or zarr inputs and --scheduler",
    "oa.io.read_samples": "one of the sheet options",
    "oa.io.read_segments": "--tumor-cna or --model-cna",
    "oa.pp.combine": "--atlas for the first, or a second file after --tumors",
    "oa.pp.convert_copy_number": "--scale {file}={value}",
    "oa.pp.convert_expression": "--unit {file}={value}",
    "oa.pp.map_genes": "--hgnc FILE",
    "oa.pp.probes_to_genes": "--manifest FILE",
    "oa.tl.build_reference": "`oncoalign run`",
    "oa.tl.pathway_similarity": "`oncoalign run` with --gene-sets",
    "oa.tl.project": "`oncoalign project`",
}

#: What each step has done, by its key. The steps within another are not shown.
STEPS = {
    "cpca": "found what normal cells add to the tumors",
    "aligned": "aligned the tumors and models",
    "similarity": "compared every tumor with every model",
    "trust": "checked the alignment",
    "umap": "laid out the map",
    "umap_unaligned": "laid out the map before alignment",
    "leiden": "found clusters",
    "model_rich": "looked for clusters of models that have few tumors",
    "proportions": "estimated each tumor's cell types",
    "pathway_similarity": "compared tumors and models pathway by pathway",
    "project": "placed your samples on the reference",
}


#: The file that is being read, which an error or a warning is then about.
reading: ContextVar[Path | None] = ContextVar("reading", default=None)


def step_done(key: str) -> str | None:
    """Say in a user's words that the step of this key has run."""
    return f"called each model's {key.removesuffix('_pred')}" if key.endswith("_pred") else STEPS.get(key)


def worded(message: object) -> str:
    """Return the text of an error or a warning."""
    if isinstance(message, MemoryError) and message.args and isinstance(message.args[0], InputError):
        message = message.args[0]
    if not isinstance(message, InputError) or "{}" not in message.cure:
        return str(message)
    if not (option := OPTIONS.get((message.argument or "").partition("(")[0])):
        return message.cause
    file, value = str(reading.get() or "FILE"), "VALUE" if message.value is None else str(message.value)
    return message.worded(option.format(file=shlex.quote(file), value=shlex.quote(value)))


def counted(kinds: Iterable[str]) -> str:
    """Count samples by kind, as in `40 tumors and 1 cell line`."""
    counts = [
        f"{n:,} {kind.replace('_', ' ')}{'s' * (n > 1 and kind[-1] != 's')}" for kind, n in Counter(kinds).items()
    ]
    return " and ".join(filter(None, [", ".join(counts[:-1]), counts[-1]]))


def first_few(names: Collection[str]) -> str:
    """List up to five names."""
    return ", ".join(islice(names, 5)) + (", ..." if len(names) > 5 else "")
