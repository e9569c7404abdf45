"""`oncoalign atlas`: download the public data, and build the reference that the other commands fall back on."""

from argparse import Namespace

import oncoalign as oa
from oncoalign.cli._console import logger
from oncoalign.cli._wording import counted


def main(args: Namespace) -> None:
    """Build the atlas unless it is there, and say what it holds."""
    reference = oa.datasets.atlas(files=args.files, rebuild=args.force)
    logger.info("done: the atlas of %s is in %s", counted(reference.obs["kind"]), oa.datasets.cache_dir())
    logger.info("try: oncoalign rank --where subtype=basal")
