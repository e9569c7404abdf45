"""Write down what made a set of outputs."""

import json
import platform
from argparse import Namespace
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import oncoalign as oa

PACKAGES = ("anndata", "mudata", "numpy", "scipy", "pandas", "numba", "igraph", "matplotlib", "plotly")


def write_record(path: Path, args: Namespace, uns: Mapping[str, Any], **facts: Any) -> None:
    """Save the command, versions, inputs, each step's parameters, the warnings, and the names of the files beside."""
    versions = {"oncoalign": oa.__version__, "python": platform.python_version()}
    record = {
        "command": args.command_line,
        **facts,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: metadata.version(name) for name in PACKAGES},
        "inputs": [str(given.resolve()) for given in args.inputs],
        "parameters": {step: v["params"] for step, v in uns.items() if isinstance(v, Mapping) and "params" in v},
        "warnings": args.warnings,
        "outputs": sorted([path.name, *(file.name for file in path.parent.iterdir())]),
    }
    path.write_text(json.dumps(record, indent=2, default=lambda value: value.tolist()) + "\n")
