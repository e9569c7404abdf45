"""Write a set of files, with a record of what made them, so that either all appear or nothing changes."""

import json
import platform
from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import oncoalign as oa
from oncoalign._utils.files import staging
from oncoalign.cli import _stops

PACKAGES = ("anndata", "mudata", "numpy", "scipy", "pandas", "numba", "igraph", "matplotlib", "plotly")


@contextmanager
def staged(folder: Path, names: Collection[str], args: Namespace, record: str | None = None) -> Iterator[Path]:
    """Yield a temporary folder, and move its files into `folder` if the block succeeds.

    Parameters
    ----------
    folder
        Where the files go. It is made if need be, and removed again on failure.
    names
        All that the command may write. A clash with any is refused before the block runs.
    args
        Gives `force` and `inputs`.
    record
        The JSON file that lists a command's `outputs`. An earlier run's are removed, rewritten or not.
    """
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"{folder} is a file, where a folder is needed. Choose another --out.")
    _check_free(folder, names, args)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with staging(folder, [name for name in _recorded(folder, record) if name in names]) as work:
            try:
                yield work
            finally:
                _stops.ignore_signals()
            _stops.raise_swallowed()
            _check_free(folder, names, args)
    finally:
        for path in made:
            with suppress(OSError):  # it holds the results
                path.rmdir()


def _check_free(folder: Path, names: Collection[str], args: Namespace) -> None:
    taken = [path for name in names if (path := folder / name).exists() or path.is_symlink()]
    for path in taken:
        if path.exists() and any(given.exists() and path.samefile(given) for given in args.inputs):
            raise FileExistsError(f"{path} is an input, and an output would replace it. Choose another --out.")
        if path.is_dir():
            raise FileExistsError(f"{path} is a folder, where a file is to be written. Choose another --out.")
    if taken and not args.force:
        more = f" (and {len(taken) - 1} more of the outputs)" if taken[1:] else ""
        raise FileExistsError(f"{taken[0]}{more} already exists. Choose another --out, or replace with --force.")


def _recorded(folder: Path, record: str | None) -> list[str]:
    if record:
        with suppress(OSError, ValueError, KeyError, TypeError):  # there is none, or it is not ours
            return list(json.loads((folder / record).read_bytes())["outputs"])
    return []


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
        "checks": uns["trust"]["checks"].to_dict("records") if "trust" in uns else [],
        "warnings": args.warnings,
        "outputs": sorted([path.name, *(file.name for file in path.parent.iterdir())]),
    }
    path.write_text(json.dumps(record, indent=2, default=lambda value: value.tolist()) + "\n")
