"""Open a matrix that is too large for memory."""

from os import PathLike
from pathlib import Path

import anndata as ad
import h5py
from anndata import AnnData

from oncoalign._data.scales import LOG1P

CHUNK_BYTES = 2**26


def read_lazy(path: str | PathLike[str]) -> AnnData:
    """Open an `.h5ad` file or a zarr store, with its annotation in memory and its matrix as a Dask array.

    anndata's own `read_lazy` works too, but cuts an `.h5ad` matrix into tiles, which workers must then exchange to
    put whole rows together. This needs the `dask` extra.

    Parameters
    ----------
    path
        An AnnData of samples by features. A cluster's workers must see it under the same path.

    Returns
    -------
    An AnnData with `X`, `obs` and `var` only, and scanpy's `uns["log1p"]` if it is there.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import oncoalign as oa
    >>> path = pathlib.Path(tempfile.mkdtemp(), "samples.h5ad")
    >>> oa.io.write(oa.datasets.simulate(n_tumors=60, n_models=20, n_genes=300)["rna"], path)
    >>> oa.io.read_lazy(path).X.compute().shape
    (80, 300)
    """
    import zarr

    path = Path(path).resolve(strict=True)
    try:
        store = zarr.open_group(path, mode="r") if path.is_dir() else h5py.File(path)
        obs, var = (ad.io.read_elem(store[name]) for name in ("obs", "var"))
        stored = store["X"]
        uns = {LOG1P: ad.io.read_elem(store[f"uns/{LOG1P}"])} if f"uns/{LOG1P}" in store else {}
    except (OSError, KeyError) as error:
        raise ValueError(f"{path} is no AnnData with a matrix in `.X`. Save it again.") from error
    rows = max(1, min(len(obs), CHUNK_BYTES // (4 * max(1, len(var)))))
    # A sparse matrix can be cut along one axis only, and a zarr array has chunks of its own.
    chunks = (rows, len(var)) if isinstance(stored, h5py.Dataset) else None
    return AnnData(ad.experimental.read_elem_lazy(stored, chunks=chunks), obs=obs, var=var, uns=uns)
