"""Similarity of tumors and models in aligned expression."""

from scipy import sparse

from oncoalign._core.linalg.correlation import best_pearson, pearson
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.expression import FEWEST_GENES, Flavor, check_flavor
from oncoalign._data.similarities import BYTES_PER_PAIR, to_obsp
from oncoalign._data.store import claim, store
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
    """Correlate every tumor with every model, over all genes of the aligned expression.

    Parameters
    ----------
    %(data)s
    flavor
        Both flavors take Pearson's correlation; what differs is the layer that :func:`align` made. `"celligner"`
        refuses an alignment of another flavor.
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
    if flavor and "frame" in fit:
        raise InputError(
            f"The alignment {alignment!r} is not the published one.", "Align with {} too.", "flavor", flavor
        )
    flavor = cohort.params(alignment).get("flavor", flavor)
    if adata.n_vars < FEWEST_GENES:
        raise ValueError(f"A correlation over {adata.n_vars} genes means little. Keep at least {FEWEST_GENES}.")
    if keep is None:
        size, what = BYTES_PER_PAIR * len(tumors) * len(models), f"A similarity of {len(tumors):,} by {len(models):,}"
        check_fits(size, what, "Keep each sample's best matches only, as with {}.", "keep", 100)
        matrix = to_obsp(cohort, pearson(tumors, models), tumors.names, models.names)
    else:
        kept = best_pearson(tumors, models, keep)
        places = cohort.positions(tumors.names)[kept.row], cohort.positions(models.names)[kept.col]
        matrix = sparse.csr_matrix((kept.data, places), shape=(len(cohort.names),) * 2)
    # Only the default alignment centres its layer, so that unrelated samples correlate at zero, give or take this.
    info = {"noise": adata.n_vars**-0.5} if "frame" in fit else {}
    params = {"flavor": flavor, "keep": keep, "alignment": alignment, "modality": modality}
    store(
        cohort,
        step,
        params=params,
        info=info,
        needs=cohort.steps.writers("layers", alignment),
        obsp={key_added: matrix},
    )
    return cohort.result
