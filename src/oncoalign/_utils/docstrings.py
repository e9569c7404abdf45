"""Docstring entries that many public functions share."""

import re
import textwrap

from oncoalign._utils.checks import F, numbers_checked

_SIMULATED = ">>> import oncoalign as oa\n>>> mdata = oa.datasets.simulate()"
_ALIGNED = _SIMULATED + "\n>>> oa.tl.align(mdata)"
_COMPARED = _ALIGNED + "\n>>> oa.tl.similarity(mdata)"

SHARED = {
    "data": "data\n    Tumors and models, as made by :func:`oncoalign.pp.combine`, or your own MuData or AnnData.",
    "modality": "modality\n    The modality that holds log2(x+1) expression. Not used for an AnnData.",
    "kinds": (
        "batch_key\n    The `obs` column that holds each sample's kind."
        ' By default the one that earlier steps used, or `"kind"`.\n'
        "tumor_label\n    The kind that marks tumors; every other kind is a model."
        ' By default the one that earlier steps used, or `"tumor"`.'
    ),
    "key": "key\n    The similarity in `obsp` to use.",
    "alignment": "alignment\n    The alignment to use: the `key_added` that :func:`oncoalign.tl.align` was given.",
    "calls": (
        "label\n    The `obs` column that was classified.\n"
        "key\n    The `key_added` that :func:`oncoalign.tl.classify` was given, if any."
    ),
    "key_added": "key_added\n    The key under which the result is stored.",
    "tumors": (
        "tumors\n    The tumors to consider: a boolean mask, sample names, one name, or a mapping such as"
        '\n    `{"lineage": "lung", "KRAS": "mutated"}`. Models in a mask are ignored. By default all tumors.'
    ),
    "models": (
        "models\n    The models to choose from, given as tumors are, or by their usual names or ids in any spelling:"
        '\n    `{"KRAS": "mutated"}` or `["MCF-7", "T47D"]`. Their verdicts stay the same. By default all models.'
    ),
    "drivers": (
        "drivers\n    The genes whose mutations, amplifications and deletions count. By default about 170 well-known"
        " ones."
    ),
    "screen": (
        "screen\n    Models by drugs or genes, as an AnnData or DataFrame. NaN marks what was not measured.\n"
        "id_key\n    The `obs` column that holds the names by which the screen knows the models."
        " By default their sample names."
    ),
    "flavor": 'flavor\n    `"celligner"` is the published method. By default, the best method that we have.',
    "seed": "seed\n    Seed of the random numbers. The same input and seed give the same result.",
    "copy": "copy\n    Return a changed copy, and leave `data` as it is.",
    "ax": "ax\n    The axes to draw on. By default a new figure is made.",
    "returns_axes": "Returns\n-------\nThe axes.",
    "simulated_example": _SIMULATED,
    "small_example": _SIMULATED.replace("()", "(n_tumors=60, n_models=20, n_genes=300)"),
    "combat_example": _SIMULATED + '\n>>> oa.tl.rival_similarity(mdata, "combat")',
    "mutated_example": (
        ">>> import oncoalign as oa, pandas as pd\n"
        '>>> tumors = pd.DataFrame({"TP53": [1, 1, 1, 0], "KRAS": [1, 1, 0, 0]}, index=["t1", "t2", "t3", "t4"])\n'
        '>>> lines = pd.DataFrame({"TP53": [1, 0], "KRAS": [0, 1]}, index=["m1", "m2"])\n'
        '>>> mdata = oa.pp.combine(tumor={"mut": tumors}, cell_line={"mut": lines})'
    ),
    "aligned_example": _ALIGNED,
    "compared_example": _COMPARED,
    "classified_example": _COMPARED + '\n>>> oa.tl.classify(mdata, "lineage")',
}


def documented(function: F) -> F:
    """Replace each docstring line such as `%(copy)s` with the shared entry, and check the numeric arguments."""
    if function.__doc__:
        function.__doc__ = re.sub(
            r"^( *)%\((\w+)\)s$", lambda m: textwrap.indent(SHARED[m[2]], m[1]), function.__doc__, flags=re.MULTILINE
        )
    return numbers_checked(function)
