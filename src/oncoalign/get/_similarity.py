"""A stored similarity as a table."""

import pandas as pd

from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._data.similarities import from_obsp
from oncoalign._utils.checks import check_choice
from oncoalign._utils.docstrings import documented
from oncoalign.get._cohort import comparable


@documented
def similarity(
    data: Data, key: str = keys.SIMILARITY, *, batch_key: str | None = None, tumor_label: str | None = None
) -> pd.DataFrame:
    """Return a similarity as a table of tumors by models.

    Parameters
    ----------
    %(data)s
    %(key)s
    %(kinds)s

    Returns
    -------
    One row for each tumor and one column for each model. A pair that is undefined or was not kept is NaN.

    Examples
    --------
    %(compared_example)s
    >>> oa.get.similarity(mdata).shape
    (600, 150)
    """
    return from_obsp(comparable(data, batch_key, tumor_label), key)


def projected_similarity(query: Data, *, kind: str | None = None) -> pd.DataFrame:
    """Return the similarity of projected samples to the samples of their reference.

    Parameters
    ----------
    query
        Samples that :func:`oncoalign.tl.project` has placed.
    kind
        Keep the reference samples of this kind only, such as `"tumor"`.

    Returns
    -------
    One row for each projected sample and one column for each reference sample.

    Examples
    --------
    >>> import oncoalign as oa
    >>> mdata = oa.datasets.simulate(modalities=["rna"])
    >>> known, new = mdata[:-5].copy(), mdata["rna"][-5:].copy()
    >>> oa.tl.align(known)
    >>> oa.tl.project(new, oa.tl.build_reference(known))
    >>> oa.get.projected_similarity(new, kind="tumor").shape
    (5, 600)
    """
    cohort = Cohort(query, all_tumors_by_default=True)
    reference = cohort.uns(keys.PROJECT)
    check_choice("kind", kind, (None, *sorted(set(reference["kinds"]))))
    table = cohort.obsm(keys.SIMILARITY).set_axis(pd.Index(reference["samples"]), axis=1)
    return table if kind is None else table.loc[:, reference["kinds"] == kind]
