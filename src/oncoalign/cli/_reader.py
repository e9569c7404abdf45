"""Read one input at a time, and bring it to the package's scales."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anndata as ad
import pandas as pd
from anndata import AnnData

import oncoalign as oa
from oncoalign.cli._console import logger
from oncoalign.cli._wording import reading, worded


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Make an error name the file, and errors and warnings name the options for that file."""
    token = reading.set(path)
    try:
        yield
    except ValueError as error:
        message = worded(error)
        raise ValueError(message if str(path) in message else f"{path}: {message}") from error
    finally:
        reading.reset(token)


def has_probes(table: AnnData) -> bool:
    """Say whether the features are the probes of a methylation array."""
    return table.var_names.str.contains(r"cg\d{3}").mean() > 0.5


class Reader:
    """Reads files as the options say."""

    def __init__(self, args: Namespace) -> None:
        self.args = args
        self.hgnc = args.hgnc and oa.io.read_hgnc(args.hgnc)

    def options(self, path: Path, *names: str) -> dict[str, Any]:
        """Return those of the named arguments that the user gave for this file."""
        given = {name: [value for file, value in getattr(self.args, name) if file.samefile(path)] for name in names}
        return {name: values if name == "labels" else values[-1] for name, values in given.items() if values}

    def matrix(self, path: Path) -> AnnData:
        """Read samples by features, as they are."""
        logger.info("reading %s", path)
        options = self.options(path, "genes_in", "labels", "value", "decimal", "sheet", "sample_sheet")
        with about(path):
            if getattr(self.args, "scheduler", None) and path.suffix.lower() in (".h5ad", ".zarr"):
                table = oa.io.read_lazy(path)
            elif path.suffix.lower() == ".zarr":
                table = ad.read_zarr(path)
            else:
                return oa.io.read_matrix(path, **options)
        return table.T if options.get("genes_in") == "rows" else table

    def sheet(self, path: Path) -> pd.DataFrame:
        """Read a sample sheet."""
        with about(path):
            return oa.io.read_samples(path, **self.options(path, "index", "sheet"))

    def annotated(self, table: AnnData, sheet: Path, *, rename: bool = False) -> AnnData:
        """Add a sample sheet's columns."""
        samples = self.sheet(sheet)
        with about(sheet):
            return oa.io.attach_samples(table, samples, column=self.options(sheet, "index").get("index"), rename=rename)

    def expression(self, path: Path) -> AnnData:
        """Read expression as log2(x + 1)."""
        table = self.matrix(path)
        with about(path):
            return self._by_symbol(oa.pp.convert_expression(table, **self.options(path, "unit")))

    def named_like(self, table: AnnData, path: Path, genes: pd.Index) -> AnnData:
        """Without HGNC's table, fall back on the file's own symbols if most of its genes are not among `genes`."""
        if self.hgnc is not None or table.var_names.isin(genes).sum() >= min(len(genes), table.n_vars) / 2:
            return table
        with about(path):
            return oa.pp.map_genes(table)

    def methylation(self, path: Path) -> AnnData:
        """Read betas: of probes if the file has those, else of genes."""
        table = self.matrix(path)
        with about(path):
            if has_probes(table):
                return table
            return self._by_symbol(oa.pp.windows_to_genes(table) if "gene" in table.var else table)

    def probes_to_genes(self, table: AnnData, path: Path) -> AnnData:
        """Average the probes that were read from `path`."""
        if not self.args.manifest:
            raise ValueError(f"{path} holds array probes. Bring them to genes with --manifest FILE.")
        manifest = oa.io.read_manifest(self.args.manifest)
        with about(path):
            return self._by_symbol(oa.pp.probes_to_genes(table, manifest))

    def copy_number(self, path: Path) -> tuple[AnnData, AnnData | None]:
        """Read copy number as log2 ratios of genes. If the file holds GISTIC's calls, return those too."""
        with about(path):
            is_segments = oa.io.holds_segments(path)
        if is_segments and not self.args.gene_positions:
            raise ValueError(f"{path} holds segments. Bring them to genes with --gene-positions FILE.")
        if is_segments:
            table = oa.pp.segments_to_genes(
                oa.io.read_segments(path), oa.io.read_gene_positions(self.args.gene_positions)
            )
        else:
            table = self.matrix(path)
        with about(path):
            table = self._by_symbol(table)
            ratios = oa.pp.convert_copy_number(table, **self.options(path, "scale"))
        return ratios, table if ratios is not table and ratios.uns["converted_from"] == "gistic" else None

    def mutations(self, path: Path) -> AnnData:
        """Read 0 and 1 by gene."""
        table = self.matrix(path)
        with about(path):
            return self._by_symbol(table)

    def _by_symbol(self, table: AnnData) -> AnnData:
        if self.hgnc is None:
            return table
        return oa.pp.map_genes(table, self.hgnc, keep=getattr(self.args, "genes", "all"))
