"""Say so when a path is not the data that its name promises."""

import re
from os import PathLike
from pathlib import Path
from typing import TypeAlias

PathName: TypeAlias = str | PathLike[str]


def check_is_data(path: Path, name: str | None = None) -> None:
    """Refuse a missing file, and what a failed download leaves: nothing, a web page or a Git LFS pointer."""
    if not path.is_file():
        problem = "is a folder, where a file is needed" if path.is_dir() else "does not exist"
        raise FileNotFoundError(f"{path} {problem}. Check the path.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start, name = file.read(512), name or str(path)
    if not start:
        raise ValueError(f"{name} is empty. Download or save it again.")
    if re.match(r"(?i)\s*<(!doctype|html|head|body|\?xml|!--)", start):
        raise ValueError(
            f"{name} is an HTML or XML web page, not data. Download the file itself, in a browser if the site asks "
            "for a login."
        )
    if start.startswith("version https://git-lfs"):
        raise ValueError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull`, or download the file itself.")
