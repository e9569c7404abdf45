"""Write files so that a failure leaves what was there before."""

import errno
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staging(folder: Path, outdated: Collection[str] = ()) -> Iterator[Path]:
    """Yield a hidden folder. If the block succeeds, all its files move into `folder`, and the `outdated` ones go."""
    with tempfile.TemporaryDirectory(prefix=".oncoalign-", dir=folder, ignore_cleanup_errors=True) as hidden:
        yield (work := Path(hidden))
        new = sorted(path.name for path in work.iterdir())
        old = [path for name in {*new, *outdated} if (path := folder / name).exists() or path.is_symlink()]
        if len(new) == 1 and not outdated and not ((work / new[0]).is_dir() and (folder / new[0]).is_dir()):
            old = []  # one rename replaces a single file, so that it is never absent
        moves = [(path, work / f"{path.name}.old") for path in old] + [(work / name, folder / name) for name in new]
        for n_done, (source, target) in enumerate(moves):
            try:
                source.replace(target)
            except OSError:
                for origin, moved in reversed(moves[:n_done]):
                    moved.replace(origin)
                raise


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, and rename it to `path` if the block succeeds."""
    path = Path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    try:
        with staging(path.parent) as work:
            yield work / path.name
    except OSError as error:
        if error.errno in NO_ROOM:
            error.filename = str(path)
        raise
