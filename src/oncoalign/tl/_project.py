"""Place new samples on a frozen map."""

from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData

from oncoalign._core.alignment import classifier
from oncoalign._core.alignment.breadth import evenly
from oncoalign._core.alignment.placement import NEW_MODEL, UNKNOWN, Frozen, Placed, place, umap_positions
from oncoalign._core.arrays.blocks import Rows
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.inputs import Table, as_anndata
from oncoalign._data.reference_samples import mixed_guess, samples_of
from oncoalign._data.references import unfreeze
from oncoalign._data.scales import check_expression, in_log2
from oncoalign._data.store import store
from oncoalign._data.trust import LEAST_LEVEL_AGREEMENT, failure, is_broad, own_checks
from oncoalign._utils.checks import check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError
from oncoalign._utils.log import logger, some
from oncoalign._utils.verdict_limits import REMOTE
from oncoalign._vocabulary import headers
from oncoalign.tl._classify import VOTERS, call_columns
from oncoalign.tl._reference import open_reference

LEAST_COVERAGE = 0.5
#: Tables that share this much of the shorter list of genes name them alike.
NAMES_MEET = 0.1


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
    under half of the reference's genes is refused. Afterwards :func:`oncoalign.get.rank_models` and its kin take the
    query: they rank the reference's models for the query's tumors, and the query's models among the reference's.

    Parameters
    ----------
    query
        The new samples, as log2(x+1) expression. One is enough.
    reference
        What :func:`build_reference` returned, or the `.h5ad` file that it was saved to.
    kind
        What the samples are, such as `"cell_line"` or `"tumor"`; by default each sample's own `obs["kind"]`. A kind of
        model that the reference has not seen is corrected like the nearest that it has. A sample of no stated kind is
        taken for the kind that it resembles.
    bridge
        Two tables of the same samples: first as measured like the query, then as measured like the reference. Their
        mean difference in each gene is taken off the query.
    %(modality)s
    copy
        Return a changed copy, and leave `query` as it is.

    Returns
    -------
    `obs["<label>_pred"]`, `obs["<label>_confidence"]`, `obs["<label>_unmatched"]`
        As in :func:`classify`, for each of the reference's labels. The confidence falls with the remoteness,
        and with missing genes.
    `obs["correction"]`, `obs["remoteness"]`
        The kind whose correction was used, and the distance from its mean: about 1 for a sample measured like the
        reference's, and up to 2 for another laboratory or platform.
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
    reference = open_reference(reference)
    contents = reference.uns[keys.REFERENCE]
    (frozen, kinds), genes = unfreeze(contents), pd.Index(contents["genes"])
    cohort = Cohort(query, copy=copy, all_tumors_by_default=True)
    adata = in_log2(as_anndata(cohort.modality(modality), "The query"), "The query")
    names = adata.obs_names
    check_fits(12 * len(names) * reference.n_obs, "The similarity to the reference", "Project a part at a time.")

    offset = pd.Series(0.0, index=genes) if bridge is None else _bridge_offset(*bridge).reindex(genes).dropna()
    shared = np.flatnonzero(adata.var_names.isin(offset.index))
    if len(shared) < LEAST_COVERAGE * len(genes):
        cause = (
            f"The query{' and its bridge have' if bridge else ' has'} {len(shared):,} of the reference's "
            f"{len(genes):,} genes, and at least half are needed."
        )
        if len(shared) > NAMES_MEET * min(len(genes), adata.n_vars):
            raise InputError(
                cause, "Give a table of all genes, or align these samples with the reference's expression."
            )
        raise InputError(
            f"{cause} The reference has {some(genes, 3)}; the query has {some(adata.var_names, 3)}.",
            "Put genes in columns, and match their identifiers with {}.",
            "oa.pp.map_genes",
        )
    rows, present = Rows(adata.X, columns=shared), adata.var_names[shared]
    check_expression(rows, names, present, "the query", gaps=True)

    constants = offset[present].to_numpy(dtype=np.float32), genes.get_indexer(present), frozen
    declared = _declared(cohort, adata, kind, kinds)
    placed = Placed(*rows.stack(_place, *constants, per_row=[declared]))
    if (declared == UNKNOWN).all() and (mixed := mixed_guess(pd.Series(kinds[placed.kinds]), kinds[0])):
        logger.warning(mixed)
    trusted = _review(placed, names)
    remote = names[~trusted]
    if failed := failure(list(own_checks(contents["studies"]))):
        logger.warning(failed)
        trusted[:] = False

    similarity = placed.points[:, : reference.n_vars] @ np.asarray(reference.X).T
    obs = {
        keys.CORRECTION: pd.Series(kinds[placed.kinds], index=names),
        keys.REMOTENESS: pd.Series(placed.remoteness, index=names),
        keys.GENE_COVERAGE: pd.Series(placed.coverage, index=names),
    }
    # Without a broad study all similarities are high, and the confidence must come from their spread.
    scale = classifier.Scale() if is_broad(contents["studies"]) else _scale_of(reference)
    doubt = np.maximum(placed.remoteness, 1) / placed.coverage
    for label in contents["params"]["labels"]:
        voters = ((reference.obs[keys.KIND] == kinds[0]) & reference.obs[label].notna()).to_numpy()
        classes, class_names = pd.factorize(reference.obs[label].astype(str)[voters], sort=True)
        calls = classifier.call(similarity[:, voters], classes, scale, k=VOTERS["models"], by_vote=False, doubt=doubt)
        obs |= call_columns(label, calls.trusting(trusted), class_names, names)
    embeddings = {keys.X_ALIGNED: placed.points, keys.SIMILARITY: similarity}
    if keys.X_UMAP in reference.obsm:
        known = reference.obsm[keys.X_ALIGNED], reference.obsm[keys.X_UMAP]
        embeddings[keys.X_UMAP] = umap_positions(placed.points, *map(np.asarray, known))
    params = {"kind": kind, "bridged": bridge is not None, "modality": modality}
    info = {"samples": reference.obs_names, "kinds": list(reference.obs[keys.KIND]), "remote": remote}
    info |= {"has_kinds": cohort.has_column(cohort.batch_key), keys.REFERENCE: samples_of(reference)}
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


def _scale_of(reference: AnnData) -> classifier.Scale:
    """Return the mean and spread of the similarities among the reference's own samples."""
    points = np.asarray(reference.X)[evenly(reference.n_obs, 1000)]
    own = points @ points.T
    return classifier.Scale(float(own.mean()), float(own.std()))


def _declared(cohort: Cohort, adata: AnnData, kind: str | None, kinds: pd.Index) -> np.ndarray:
    """Return the number of each sample's stated kind among the reference's."""
    if kind is None and not cohort.has_column(cohort.batch_key):
        return np.full(adata.n_obs, UNKNOWN)
    stated = cohort.kinds_in(adata) if kind is None else np.full(adata.n_obs, kind, dtype=object)
    plain = {headers.plain(name): number for number, name in enumerate(kinds)}
    plain |= dict.fromkeys(map(headers.plain, (cohort.tumor_label, keys.TUMOR, "tumour")), 0)
    numbers = np.array(
        [plain.get(name, plain.get(name.removesuffix("s"), NEW_MODEL)) for name in map(headers.plain, stated)]
    )
    if len(unseen := np.unique(stated[numbers == NEW_MODEL])):
        message = "The reference has no kind %s, so those samples are placed as models, with the correction for %s."
        logger.warning(message, some(unseen), some(kinds[1:]))
    return numbers


def _place(block: np.ndarray, declared: np.ndarray, offset: np.ndarray, columns: np.ndarray, frozen: Frozen) -> tuple:
    return place(block - offset, declared, columns, frozen)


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


def _review(placed: Placed, names: pd.Index) -> np.ndarray:
    """Refuse samples with too few genes, and return a mask of those that resemble anything that the reference saw."""
    if (sparse := placed.coverage < LEAST_COVERAGE).any():
        raise ValueError(
            f"Over half of the reference's genes are missing in {some(names[sparse])}. Drop those samples."
        )
    if (remote := (placed.remoteness > REMOTE) | (placed.agreement < LEAST_LEVEL_AGREEMENT)).any():
        cause = (
            f"{some(names[remote])} lie far from all that the reference has seen, so they count as unmatched. Their "
            "gene names may be out of step with the values, or their genes centred."
        )
        logger.warning(InputError(cause, "If it is another platform, give samples measured on both as {}.", "bridge"))
    return ~remote
