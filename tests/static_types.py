"""Calls that mypy must refuse. It reports an `ignore` here that is not needed."""

from anndata import AnnData
from mudata import MuData

import oncoalign as oa


def only_containers_are_data(mdata: MuData, adata: AnnData) -> None:
    oa.tl.align(mdata)
    oa.tl.align(adata)
    oa.tl.align(42)  # type: ignore[arg-type]
    oa.get.similarity("result.h5mu")  # type: ignore[arg-type]
