"""A reference, or samples placed on one, as the cohort that the other functions read."""

from anndata import AnnData

from oncoalign import tl
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.reference_samples import of_query, of_reference
from oncoalign._data.references import read_reference


def cohort(data: Data, *, background: bool = False) -> Data:
    """Return the tumors and models that a reference, or a projected query, stands for.

    The functions that choose models, and the report, call this themselves. Call it for plots and metrics, or to save
    time over many rankings. Any other data is returned as it is.

    Parameters
    ----------
    data
        A reference gives its own tumors and models. A query that :func:`oncoalign.tl.project` has placed gives its
        samples together with the reference's models, and with the reference's tumors if it has none itself.
    background
        Keep the reference's tumors beside the query's.

    Returns
    -------
    A MuData with the samples' annotation, coordinates, similarity and driver events, but no expression. For a query,
    `obs["source"]` is `"query"` or `"reference"`, and a name that is in both gets ` (query)` added. Samples that lie
    far from all that the reference has seen have no similarity.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate(modalities=("rna",))
    >>> known, new = mdata[5:].copy(), mdata["rna"][:5].copy()
    >>> oa.tl.align(known)
    >>> oa.tl.project(new, oa.tl.build_reference(known))
    >>> oa.get.cohort(new).obs["kind"].value_counts().to_dict()
    {'cell_line': 150, 'tumor': 5}
    """
    uns = getattr(data, "uns", {})
    if isinstance(data, AnnData) and keys.REFERENCE in uns:
        is_old = "studies" not in uns[keys.REFERENCE]
        return of_reference(tl.build_reference(data) if is_old else read_reference(data))
    if keys.PROJECT in uns and not {keys.SIMILARITY, keys.PATHWAY_SIMILARITY} & {*data.obsp}:
        return of_query(Cohort(data, all_tumors_by_default=True), background=background)
    return data


def comparable(data: Data, batch_key: str | None, tumor_label: str | None) -> Cohort:
    """Open anything that holds tumors and models to compare."""
    own = cohort(data)
    return Cohort(data, batch_key, tumor_label) if own is data else Cohort(own)
