"""The real cohorts in pairs, and more questions with known answers than the shared trials put."""

from functools import cache

from benchmarks.common import load_trials

trials = load_trials()
load, only, without, Trial = trials.load, trials.only, trials.without, trials.Trial

PANELS = ["gdsc_lines", "ccle_array_top500_lines", "ccle_panel_lines", "pdxe_xenografts", "nci60_lines", "hpa_lines"]
NARROW_PANELS = ["marcotte_breast_lines", "crc_organoids"]
TUMORS = ["cptac_colon_tumors", "umccr_pdac_tumors", "lung_gordon_tumors", "sarcoma_nakayama_tumors"]
QUERIES = [*PANELS[3:], *NARROW_PANELS, *TUMORS]
CLEAR, ORPHANS = ("skin", "breast", "colorectal"), ("kidney_chromophobe", "adrenal")


def cohort_of(data):
    """Name the source of a table. All of TCGA is one, and so is all that shares the GDSC lines' arrays."""
    if data.obs_names[0].startswith("TCGA"):
        return "tcga"
    names = [*PANELS, *NARROW_PANELS, *TUMORS, "pdac_models", "pdac_tumors", "crc_liver_metastases"]
    same = (n for n in names if data.obs_names[0] in load(n).obs_names and data.n_vars == load(n).n_vars)
    return next(same, "gdsc_lines")


def pancreatic(kind):
    return load("pdac_models")[load("pdac_models").obs["kind"] == kind].copy()


@cache
def call_pairs():
    tcga = load("tcga_tumors")
    return {name: (tcga, load(name)) for name in [*PANELS, *NARROW_PANELS]} | {
        "pancreatic xenografts": (tcga, pancreatic("pdx")),
        "33 projects, gdsc_lines": (load("tcga_pancancer_tumors"), load("gdsc_lines")),
    }


def further_trials():
    """Yield pairs of cohorts that the shared trials do not have. Which lineages have a model is model-labelled."""
    tcga, projects, (gdsc, array, panel, pdxe, nci60, hpa) = (
        load("tcga_tumors"),
        load("tcga_pancancer_tumors"),
        map(load, PANELS),
    )
    colon, pancreas, metastases = load(TUMORS[0]), load(TUMORS[1]), load("crc_liver_metastases")
    marcotte, organoids = map(load, NARROW_PANELS)
    for models in (array, panel):
        yield Trial("broad", "", tcga, models, (*CLEAR, "lymphocyte", "lung"), ORPHANS)
    yield Trial("broad", "", tcga, nci60, CLEAR, ORPHANS)
    yield Trial("broad", "", tcga, hpa, ("skin", "lymphocyte"), ORPHANS)
    yield Trial("broad", "", projects, gdsc, (*CLEAR, "blood", "lymphocyte"), ("kidney_chromophobe",))
    for lineage in ("skin", "colorectal", "lymphocyte"):
        yield Trial("broad", "", tcga, without(panel, lineage), absent=(lineage,))

    lone = [(only(tcga, lineage), panel) for lineage in ("skin", "lymphocyte")]
    lone += [(colon, array), (colon, panel), (load("breast_tumors_rna"), panel), (pancreas, gdsc), (metastases, gdsc)]
    lone += [(only(projects, lineage), gdsc) for lineage in ("blood", "liver", "ovary", "kidney")]
    for tumors, models in lone:
        lineage = tumors.obs["lineage"].iloc[0]
        yield Trial("lone tumors", "", tumors, models, (lineage,))
        yield Trial("lone tumors", "", tumors, without(models, lineage), absent=(lineage,))
    for lineage in ORPHANS:
        yield Trial("lone tumors", "", only(tcga, lineage), panel, absent=(lineage,))
    yield Trial("lone tumors", "", only(tcga, "central_nervous_system"), pdxe, absent=("central_nervous_system",))

    yield Trial("lone models", "", tcga, pancreatic("fibroblast"), absent=("skin", "pancreas", "breast"))
    yield Trial("lone models", "", tcga, only(pdxe, "skin"), ("skin",), ("lung", "breast"))
    yield Trial("lone models", "", projects, organoids, ("colorectal",), ("skin", "lung", "kidney"))
    yield Trial("lone models", "", projects, marcotte, ("breast",), ("colorectal", "skin", "kidney"))

    yield Trial("both lone", "", colon, marcotte, absent=("colorectal",))
    yield Trial("both lone", "", load(TUMORS[3]), marcotte, absent=("soft_tissue",))
    yield Trial("both lone", "", load("breast_tumors_rna"), organoids, absent=("breast",))

    yield Trial("own study", "", pancreas, pancreatic("pdx"), ("pancreas",), background=tcga)
    yield Trial("own study", "", pancreas, pdxe, ("pancreas",), background=tcga)
    yield Trial("own study", "", colon, pdxe, ("colorectal",), background=tcga)
    yield Trial("own study", "", colon, without(pdxe, "colorectal"), absent=("colorectal",), background=tcga)
    yield Trial("own study", "", pancreas, marcotte, absent=("pancreas",), background=tcga)
    yield Trial("own study", "", load("pdac_tumors"), pancreatic("fibroblast"), absent=("pancreas",), background=tcga)

    for lineage in (*CLEAR, "lymphocyte", "lung", "central_nervous_system"):
        tumors, others = only(tcga, lineage), tcga[tcga.obs["lineage"] != lineage].copy()
        yield Trial("own study, new lineage", "", tumors, gdsc, (lineage,), background=others)
        yield Trial("own study, new lineage", "", tumors, without(gdsc, lineage), absent=(lineage,), background=others)
