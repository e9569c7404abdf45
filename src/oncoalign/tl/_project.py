"""Place new samples on a frozen map."""

from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.alignment import classifier
from oncoalign._core.alignment.placement import REMOTE, Map, Placed, place, umap_positions
from oncoalign._core.arrays.blocks import Rows
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.scales import check_expression, in_log2
from oncoalign._data.store import store
from oncoalign._utils.checks import check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign.tl._classify import VOTERS, call_columns
from oncoalign.tl._reference import LENGTH, open_reference

LEAST_COVERAGE = 0.5


@documented
def project(
    query: Data,
    reference: AnnData | str | PathLike[str],
    *,
    kind: str | None = None,
    bridge: tuple[Table, Table] | None = None,
    modality: str = keys.RNA,
    copy: bool = False,
) -> Data | None:
    """Place new models or tumors on a reference's map. Each sample's result depends on that sample alone.

    No label of the query is read. Genes are matched by name, and a missing gene or a NaN is left out. A sample with
    under half of the reference's genes is refused.

    Parameters
    ----------
    query
        The new samples, as log2(x+1) expression. One is enough.
    reference
        What :func:`build_reference` returned, or the `.h5ad` file that it was saved to.
    kind
        The kind whose fitted correction applies, such as `"cell_line"` or `"tumor"`. By default a sample's own
        `obs["kind"]` counts, unless the sample is remote from that kind. Otherwise, and for a kind that the reference
        has not seen, each sample gets the correction of the kind that it lies nearest to.
    bridge
        Two tables of the same samples: first as measured like the query, then as measured like the reference. Their
        mean difference in each gene is taken off the query.
    %(modality)s
    copy
        Return a changed copy, and leave `query` as it is.

    Returns
    -------
    `obs["<label>_pred"]`, `obs["<label>_confidence"]`, `obs["<label>_unmatched"]`
        As in :func:`classify`, for each of the reference's labels.
    `obs["correction"]`, `obs["remoteness"]`
        The kind whose correction was used, and the distance from its mean: about 1 for a typical sample, and above 2
        for another platform.
    `obs["gene_coverage"]`
        The share of the reference's genes that were measured.
    `obsm["X_aligned"]`, `obsm["X_umap"]`
        The coordinates; the second if the reference has a UMAP.
    `obsm["similarity"]`
        The similarity to every reference sample. Read it with :func:`oncoalign.get.projected_similarity`.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate(modalities=("rna",))
    >>> known, new = mdata[:-5].copy(), mdata["rna"][-5:].copy()
    >>> oa.tl.align(known)
    >>> oa.tl.project(new, oa.tl.build_reference(known, labels="lineage"))
    >>> new.obsm["X_aligned"].shape
    (5, 70)
    """
    reference, fitted = open_reference(reference)
    contents = reference.uns[keys.REFERENCE]
    kinds, genes = pd.Index(contents["kinds"]), pd.Index(contents["genes"])
    cohort = Cohort(query, copy=copy, all_tumors_by_default=True)
    adata = in_log2(as_anndata(cohort.modality(modality), "The query"), "The query")
    names = adata.obs_names
    check_fits(12 * len(names) * reference.n_obs, "The similarity to the reference", "Project a part at a time.")

    offset = pd.Series(0.0, index=genes) if bridge is None else _bridge_offset(*bridge).reindex(genes).dropna()
    shared = np.flatnonzero(adata.var_names.isin(offset.index))
    if len(shared) < LEAST_COVERAGE * len(genes):
        raise InputError(
            f"The query{' and its bridge have' if bridge else ' has'} {len(shared):,} of the reference's "
            f"{len(genes):,} genes, and at least half are needed. The reference has {some(genes, 3)}; the query has "
            f"{some(adata.var_names, 3)}.",
            "Put genes in columns, and match their identifiers with {}.",
            "oa.pp.map_genes",
        )
    rows, present = Rows(adata.X, columns=shared), adata.var_names[shared]
    check_expression(rows, names, present, "the query", gaps=True)

    hints = (
        kinds.get_indexer(cohort.kinds_in(adata)) if cohort.has_column(cohort.batch_key) else np.full(len(names), -1)
    )
    if kind in kinds:
        allowed = kinds.get_indexer([kind])
    else:
        allowed = np.arange(len(kinds))
        if kind is not None:
            logger.warning("The reference has no kind %r, so the nearest of %s is used.", kind, some(kinds))
            hints[:] = -1
    constants = offset[present].to_numpy(dtype=np.float32), genes.get_indexer(present), fitted, allowed
    placed = Placed(*rows.stack(_place, *constants, per_row=[hints]))
    _review(placed, names)

    similarity = placed.products[:, :1] + placed.products[:, 1:] @ np.asarray(reference.X).T
    similarity /= reference.obs[LENGTH].to_numpy(dtype=np.float32)
    obs = {
        keys.CORRECTION: pd.Series(kinds[placed.kinds], index=names),
        keys.REMOTENESS: pd.Series(placed.remoteness, index=names),
        keys.GENE_COVERAGE: pd.Series(placed.coverage, index=names),
    }
    for label in contents["params"]["labels"]:
        voters = ((reference.obs[keys.KIND] == kinds[0]) & reference.obs[label].notna()).to_numpy()
        classes, class_names = pd.factorize(reference.obs[label].astype(str)[voters], sort=True)
        calls = classifier.call(
            similarity[:, voters], classes, k=VOTERS["models"], by_vote=False, noise=len(genes) ** -0.5
        )
        obs |= call_columns(label, calls, class_names, names)
    embeddings = {keys.X_ALIGNED: placed.points, keys.SIMILARITY: similarity}
    if keys.X_UMAP in reference.obsm:
        known = reference.obsm[keys.X_ALIGNED], reference.obsm[keys.X_UMAP]
        embeddings[keys.X_UMAP] = umap_positions(placed.points, *map(np.asarray, known))
    params = {"kind": kind, "bridged": bridge is not None, "modality": modality}
    info = {"samples": reference.obs_names, "kinds": list(reference.obs[keys.KIND])}
    store(
        cohort,
        keys.PROJECT,
        params=params,
        reads=[modality],
        info=info,
        obs=obs,
        modality=modality,
        embeddings=embeddings,
    )
    return cohort.result


def _place(
    block: np.ndarray, hints: np.ndarray, offset: np.ndarray, columns: np.ndarray, fitted: Map, allowed: np.ndarray
) -> tuple[np.ndarray, ...]:
    return place(block - offset, hints, columns, fitted, allowed)


def _bridge_offset(like_query: Table, like_reference: Table) -> pd.Series:
    one, other = (in_log2(as_anndata(table, "A bridge"), "A bridge") for table in (like_query, like_reference))
    samples, genes = one.obs_names.intersection(other.obs_names), one.var_names.intersection(other.var_names)
    if not len(samples) or not len(genes):
        raise ValueError(
            f"The two bridge tables share {len(samples)} samples and {len(genes)} genes. They must name the same "
            "samples in rows and the same genes in columns."
        )
    measured = [Rows(table[samples, genes].X) for table in (one, other)]
    for rows in measured:
        check_expression(rows, samples, genes, "the bridge", gaps=True)
    return pd.DataFrame(measured[0].dense() - measured[1].dense(), columns=genes).mean()


def _review(placed: Placed, names: pd.Index) -> None:
    if (sparse := placed.coverage < LEAST_COVERAGE).any():
        raise ValueError(
            f"Over half of the reference's genes are missing in {some(names[sparse])}. Drop those samples."
        )
    if (remote := placed.remoteness > REMOTE).any():
        cause = (
            f"{some(names[remote])} lie far from every sample of their kind in the reference, as another platform does."
        )
        cure = "Give samples measured on both as {}, or align them as a kind of their own."
        logger.warning(InputError(cause, cure, "bridge"))
