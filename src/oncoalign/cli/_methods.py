"""The methods paragraph for a paper, from what a run really did."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from anndata import AnnData
from mudata import MuData

import oncoalign as oa
from oncoalign._utils.verdict_limits import FAIR, GOOD
from oncoalign.cli._console import logger
from oncoalign.cli._tables import N_BOOT, groupings
from oncoalign.cli._values import Where
from oncoalign.cli._wording import counted

CITATIONS = {
    "Warren et al., 2021": "Warren A. et al. Global computational alignment of tumor and cell line transcriptional "
    "profiles. Nature Communications (2021). doi:10.1038/s41467-020-20294-x",
    "Bose and Bozdag, 2024": "Bose B., Bozdag S. Identifying cell lines across pan-cancer to be used in preclinical "
    "research as a proxy for patient tumor samples. Communications Biology (2024).",
}
OMICS = {"rna": "expression", "meth": "methylation", "cna": "copy number", "mut": "mutations"}


def write_methods(
    path: Path,
    cohort: MuData,
    labels: Sequence[str],
    seed: int,
    models: Where,
    *,
    query: MuData | None = None,
    reference: AnnData | None = None,
) -> None:
    """Save the paragraph, and below it the works that it cites."""
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("anndata", "numpy", "scipy"))
    sentences = [
        *["All data were simulated."] * ("simulated" in cohort.uns),
        f"Tumors and laboratory models were compared with oncoalign {oa.__version__} (Python "
        f"{platform.python_version()}, {versions}).",
        *(_fitted(cohort) if query is None or reference is None else _projected(query, reference)),
        *_ranked(cohort, groupings(cohort, labels), seed),
        *_candidates(models),
        *_multiomic(cohort.uns),
    ]
    text = " ".join(sentences)
    cited = [work for short, work in CITATIONS.items() if short in text]
    path.write_text("\n\n".join([text, *cited]) + "\n", encoding="utf-8")
    logger.info("made %s", path.name)


def _default_method(params: Mapping[str, Any]) -> str:
    return (
        "oncoalign's default method, which builds on Celligner (Warren et al., 2021) but is not the published one: it "
        f"takes out each study's offset and the tumors' normal cells, in a joint space of up to {params['n_pcs']} "
        f"dimensions (mutual nearest neighbours among {params['k_tumors']} tumors and {params['k_models']} models; "
        f"seed {params['seed']}). Similarity was the product of two samples' coordinates in that space."
    )


def _fitted(cohort: MuData) -> Iterator[str]:
    rna, uns = cohort["rna"], cohort.uns
    params = uns["aligned"]["params"]
    start = f"Expression of {rna.n_vars:,} shared genes, as log2(x + 1), was aligned for {counted(rna.obs['kind'])}"
    n_studies = len(uns["aligned"].get("studies", ()))
    start += f", from {n_studies} studies, by" if n_studies > rna.obs["kind"].nunique() else " by"
    if params["flavor"]:
        n_comps, n_top = uns["cpca"]["params"]["n_comps"], uns["selected"]["params"]["n_top"]
        yield (
            f"{start} oncoalign's implementation of Celligner (Warren et al., 2021), with {n_comps} contrastive "
            f"components, {n_top:,} selected genes of each kind, and mutual nearest neighbours among "
            f"{params['k_tumors']} tumors and {params['k_models']} models (seed {params['seed']}). Similarity was "
            "Pearson's correlation of the aligned genes."
        )
    else:
        yield f"{start} {_default_method(params)}"
    if keep := uns["similarity"]["params"]["keep"]:
        yield f"Only each sample's {keep} highest similarities were kept."


def _projected(query: MuData, reference: AnnData) -> Iterator[str]:
    contents = reference.uns["reference"]
    credit = f" It holds {reference.uns['atlas']['credit']}." if "atlas" in reference.uns else ""
    coverage = query.obs["gene_coverage"].min()
    yield (
        f"Expression of {counted(query.obs['kind'])}, as log2(x + 1), was projected on a reference of "
        f"{counted(reference.obs['kind'])}; at least {coverage:.0%} of its {len(contents['genes']):,} genes were "
        f"measured in each sample.{credit} The reference was aligned in oncoalign "
        f"{contents['version']} by {_default_method(contents['params']['align'])}"
    )
    if n_remote := len(query.uns["project"]["remote"]):
        yield f"Samples that lay far from all of the reference ({n_remote:,}) were left out."


def _ranked(cohort: MuData, labels: Sequence[str], seed: int) -> Iterator[str]:
    group = f"the tumors of each {' and each '.join(labels)}" if labels else "all tumors"
    yield (
        f"Models were ranked by their mean similarity to {group}, with 95% intervals from {N_BOOT} resamples of the "
        f"tumors that also allow for the error in a model's own measurement (seed {seed})."
    )
    if oa.get.rank_models(cohort, n_boot=1)["verdict"].notna().any():
        yield (
            f"A model was judged good if its relative distance to the tumors was at most {GOOD}, fair if at most "
            f"{FAIR}, and poor otherwise."
        )
    else:
        yield "The analysis gave ranks only, and no verdict on whether any model is a good match."


def _candidates(models: Where) -> Iterator[str]:
    if models:
        conditions = "; ".join(f"{name}: {' or '.join(values)}" for name, values in models.items())
        yield f"Only some models were candidates ({conditions})."


def _multiomic(uns: Mapping[str, Any]) -> Iterator[str]:
    def method(params: Mapping[str, Any]) -> str:
        return "as in" if params["flavor"] else "by oncoalign's default method, which departs from"

    if "proportions" in uns:
        params = uns["proportions"]["params"]
        yield (
            f"The tumors' methylation was deconvolved into {params['n_components']} components, {method(params)} "
            "CTDPathSim2.0 (Bose and Bozdag, 2024)."
        )
    if "pathway_similarity" in uns:
        params = uns["pathway_similarity"]["params"]
        omics = ", ".join(OMICS.get(name, name) for name in params["modalities"])
        yield (
            f"A second score compared pathways ({omics}), {method(params)} CTDPathSim2.0 (Bose and Bozdag, 2024)"
            + (f", within each {params['groupby']}." if params["groupby"] else ".")
        )
