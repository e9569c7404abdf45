"""Similarity of tumors and models in aligned expression."""

from scipy import sparse

from oncoalign._core.arrays.blocks import Rows
from oncoalign._core.linalg.correlation import best_pairs, pearson
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import FEWEST_GENES, Flavor, check_flavor
from oncoalign._data.similarities import BYTES_PER_PAIR, to_obsp
from oncoalign._data.store import claim, store
from oncoalign._data.trust import has_space
from oncoalign._utils.checks import check_count, check_fits
from oncoalign._utils.docstrings import documented
from oncoalign._utils.errors import InputError


@documented
def similarity(
    data: Data,
    *,
    flavor: Flavor = None,
    keep: int | None = None,
    alignment: str = keys.ALIGNED,
    key_added: str = keys.SIMILARITY,
    modality: str = keys.RNA,
    batch_key: str | None = None,
    tumor_label: str | None = None,
    copy: bool = False,
) -> Data | None:
    """Score every tumor against every model, by the alignment.

    By default a score is the product of the two rows of `obsm["X_aligned"]`: a correlation of cancer biology, which is
    near 0 for unrelated samples. In the published method it is Pearson's correlation over all aligned genes.

    Parameters
    ----------
    %(data)s
    flavor
        It follows the alignment's. `"celligner"` refuses an alignment of another flavor.
    keep
        Store only the pairs that are among the `keep` best of their tumor or of their model. Use it when all pairs
        would not fit in memory; such a similarity is refused before any work.
    %(alignment)s
    %(key_added)s
    %(modality)s
    %(kinds)s
    %(copy)s

    Returns
    -------
    `obsp["similarity"]`
        A sparse matrix with tumors in rows and models in columns. Read it with :func:`oncoalign.get.similarity`.

    Examples
    --------
    %(compared_example)s
    >>> oa.get.similarity(mdata).shape
    (600, 150)
    """
    check_flavor(flavor)
    check_count("keep", keep)
    cohort = Cohort(data, batch_key, tumor_label, copy=copy)
    step = claim(cohort, key_added, similarity, locals(), obsp=[key_added])
    adata = cohort.modality(modality)
    cohort.require_both(adata)
    cohort.steps.inputs(modality, even_lazy=True)
    tumors, models = cohort.sides(adata, alignment)
    fit = cohort.data.uns.get(alignment, {})
    if flavor and fit and not cohort.params(alignment).get("flavor"):
        raise InputError(
            f"The alignment {alignment!r} is not the published one.", "Align with {} too.", "flavor", flavor
        )
    flavor = cohort.params(alignment).get("flavor", flavor)
    left, right = Rows(tumors.matrix, tumors.rows), Rows(models.matrix, models.rows)
    if in_space := has_space(fit):
        points = cohort.obsm(keys.embedding(alignment))
        left, right = (Rows(points.loc[side.names].to_numpy()) for side in (tumors, models))
    elif adata.n_vars < FEWEST_GENES:
        raise ValueError(f"A correlation over {adata.n_vars} genes means little. Keep at least {FEWEST_GENES}.")
    if keep is None:
        size, what = BYTES_PER_PAIR * len(tumors) * len(models), f"A similarity of {len(tumors):,} by {len(models):,}"
        check_fits(size, what, "Keep each sample's best matches only, as with {}.", "keep", 100)
        scores = left.dense() @ right.dense().T if in_space else pearson(left, right)
        matrix = to_obsp(cohort, scores, tumors.names, models.names)
    else:
        kept = best_pairs(left, right, keep, correlate=not in_space)
        places = cohort.positions(tumors.names)[kept.row], cohort.positions(models.names)[kept.col]
        matrix = sparse.csr_matrix((kept.data, places), shape=(len(cohort.names),) * 2)
    params = {"flavor": flavor, "keep": keep, "alignment": alignment, "modality": modality}
    store(
        cohort,
        step,
        params=params,
        info={"in_space": in_space},
        needs=cohort.steps.writers("layers", alignment),
        obsp={key_added: matrix},
    )
    return cohort.result
