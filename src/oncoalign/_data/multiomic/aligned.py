"""Find and open the alignment on which the default multi-omic score rests."""

from oncoalign._core.multiomic.profiles import AlignedGenes
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort
from oncoalign._data.trust import has_space


def covers(cohort: Cohort, alignment: str, modality: str) -> bool:
    """Say whether a default alignment is stored that still holds, for all of the modality's samples and genes."""
    fit, adata = cohort.data.uns.get(alignment, {}), cohort.modality(modality)
    return (
        has_space(fit)
        and cohort.params(alignment).get("modality") == modality
        and not cohort.steps.stale(alignment)
        and alignment in adata.layers
        and keys.embedding(alignment) in cohort.data.obsm
        and set(fit["genes"]) == set(adata.var_names)
        and bool(adata.obs_names.isin(cohort.obsm(keys.embedding(alignment)).index).all())
    )


def open_alignment(cohort: Cohort, alignment: str, *, whole: bool) -> AlignedGenes:
    """Return a stored alignment, ready to give profiles."""
    return AlignedGenes(cohort.uns(alignment), cohort.obsm(keys.embedding(alignment)), whole=whole)
