"""Write files so that a failure leaves what was there before."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, and rename it to `path` if the block succeeds."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    with tempfile.TemporaryDirectory(prefix=".oncoalign-", dir=path.parent) as folder:
        temporary = Path(folder) / path.name
        yield temporary
        if temporary.is_dir() and path.is_dir():  # a zarr store cannot be renamed over another
            path.rename(Path(folder) / f"{path.name}.old")
        temporary.replace(path)
