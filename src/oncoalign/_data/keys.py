"""The names under which inputs are found and results are stored."""

REGISTRY = "oncoalign"

KIND = "kind"
INPUT_KIND = "input_kind"
STUDY = "study"
TUMOR = "tumor"

RNA = "rna"
METH = "meth"
METH_PROBES = "meth_probes"
CNA = "cna"
MUT = "mut"
GISTIC = "gistic"
MUT = "mut"

COMBINE = "combine"
KIND_CLUSTER = "kind_cluster"
SELECTED = "selected"
F_STATISTIC = "f_statistic"
CPCA = "cpca"
X_CPCA = "X_cpca"
CPCS = "cPCs"
ALIGNED = "aligned"
X_ALIGNED = "X_aligned"
MNN_PAIRS = "mnn_pairs"
MEAN_CORRECTION = "mean_correction"
SIMILARITY = "similarity"
UMAP = "umap"
X_UMAP = "X_umap"
UMAP_UNALIGNED = "umap_unaligned"
X_UMAP_UNALIGNED = "X_umap_unaligned"
X_UNALIGNED = "X_unaligned"
LEIDEN = "leiden"
MODEL_RICH = "model_rich"
TRUST = "trust"

REFERENCE = "reference"
PROJECT = "project"
GENE_COVERAGE = "gene_coverage"
CORRECTION = "correction"
REMOTENESS = "remoteness"

PROPORTIONS = "proportions"
CANCER_FRACTION = "cancer_fraction"
CANCER_FRACTION_LOW = "cancer_fraction_low"
CANCER_FRACTION_HIGH = "cancer_fraction_high"
METH_PROFILES = "meth_profiles"
RNA_PROFILES = "rna_profiles"
PATHWAY_SIMILARITY = "pathway_similarity"
PATHWAY_ALIGNED = "pathway_aligned"
PATHWAY_ACTIVITIES = "pathway_activities"

SIMULATED = "simulated"

#: Ends the key of the step that carries labels to the tumors, whose columns are those of the models' calls.
OF_TUMORS = "_of_tumors"


def pred(label: str) -> str:
    """Column of the calls for `label`."""
    return f"{label}_pred"


def confidence(label: str) -> str:
    """Column of the confidence in those calls."""
    return f"{label}_confidence"


def unmatched(label: str) -> str:
    """Column that flags samples which resemble none of the labelled ones."""
    return f"{label}_unmatched"


def embedding(alignment: str) -> str:
    """Key of an alignment's joint space."""
    return f"X_{alignment}"


def beside(key: str, usual: str, name: str) -> str:
    """Key of a step's side result: `name` itself under the step's `usual` key, and prefixed under another."""
    return name if key == usual else f"{key}_{name}"


def per_modality(key: str, modality: str) -> str:
    """Key of one modality's share of a result."""
    return f"{key}_{modality}"


def transferred(screen: str, part: str = "prediction") -> str:
    """Key of one part of a screen that was carried over to tumors."""
    return f"{screen}_{part}"


#: The call that makes each result, for the error that says it is missing.
MADE_BY = {
    KIND_CLUSTER: "oa.tl.cluster_kinds(data)",
    SELECTED: "oa.tl.select_genes(data)",
    CPCA: "oa.tl.cpca(data)",
    X_CPCA: "oa.tl.cpca(data)",
    CPCS: "oa.tl.cpca(data)",
    ALIGNED: "oa.tl.align(data)",
    X_ALIGNED: "oa.tl.align(data)",
    MEAN_CORRECTION: "oa.tl.align(data)",
    SIMILARITY: "oa.tl.similarity(data)",
    UMAP: "oa.tl.umap(data)",
    UMAP_UNALIGNED: "oa.tl.umap(data, aligned=False)",
    X_UMAP: "oa.tl.umap(data)",
    X_UMAP_UNALIGNED: "oa.tl.umap(data, aligned=False)",
    X_UNALIGNED: "oa.tl.umap(data, aligned=False)",
    LEIDEN: "oa.tl.leiden(data)",
    TRUST: "oa.metrics.trust(data)",
    PROJECT: "oa.tl.project(query, reference)",
    MODEL_RICH: "oa.tl.model_rich_clusters(data)",
    PROPORTIONS: "oa.tl.deconvolve_methylation(data)",
    CANCER_FRACTION: "oa.tl.deconvolve_methylation(data)",
    METH_PROFILES: "oa.tl.deconvolve_methylation(data)",
    RNA_PROFILES: "oa.tl.deconvolve_expression(data)",
    PATHWAY_SIMILARITY: "oa.tl.pathway_similarity(data, gene_sets=...)",
    PATHWAY_ALIGNED: f"oa.tl.align(data, key_added={PATHWAY_ALIGNED!r})",
    PATHWAY_ACTIVITIES: "oa.tl.pathway_activities(data, gene_sets=...)",
}

#: No other step's `key_added` may be one of these. Any similarity can take the place of another.
RESERVED = {REGISTRY, COMBINE, REFERENCE, *MADE_BY} - {SIMILARITY, PATHWAY_SIMILARITY}


def made_by(key: str) -> str | None:
    """Return the call that makes `key`, if it is one of our results."""
    for suffix in (pred(""), confidence(""), unmatched("")):
        if key.endswith(suffix):
            return f"oa.tl.classify(data, {key.removesuffix(suffix)!r})"
    return MADE_BY.get(key)


#: The key in `uns` for the unit that a file's or column's name mentions.
NAMED_UNIT = "named_unit"
