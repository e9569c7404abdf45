"""Write the atlas's sources in their real layouts, with real or simulated values."""

from dataclasses import dataclass

import anndata as ad
import numpy as np
import pandas as pd

import oncoalign as oa
from oncoalign.datasets._download import sources

#: DepMap's words for the simulated lineages, and Celligner's.
SITES = {"Breast": "breast", "Bowel": "colorectal", "Lung": "lung", "Skin": "skin", "Pancreas": "pancreas"}
SITES |= {"Kidney": "kidney", "Liver": "liver", "Bone": "bone", "Prostate": "prostate", "Thyroid": "thyroid"}


@dataclass
class Public:
    """Tables of samples by genes, and the sheets in their publishers' own columns."""

    tumors: pd.DataFrame
    lines: pd.DataFrame
    hotspots: pd.DataFrame
    hgnc: pd.DataFrame
    celligner: pd.DataFrame
    models: pd.DataFrame
    crispr: pd.Index
    drugs: pd.Index


def real(shared):
    """TCGA stands in for Treehouse, and GDSC's arrays for DepMap's RNA-seq. The sheets are the published ones."""

    def matrix(name):
        return ad.read_h5ad(shared / f"data/{name}.h5ad")

    def sheet(name):
        return pd.read_table(shared / f"data/annotation/{name}.tsv.gz", dtype=str)

    lines = matrix("expression/gdsc_lines")
    ids = lines.obs["depmap_id"].astype(object)
    return Public(
        tumors=matrix("expression/tcga_tumors").to_df(),
        lines=lines.to_df().set_axis(ids)[(ids.notna() & ~ids.duplicated()).to_numpy()],
        hotspots=matrix("multiomic/ccle_hotspot_mutations").to_df(),
        hgnc=sheet("hgnc_2018-04"),
        celligner=sheet("celligner_published"),
        models=sheet("depmap_model"),
        crispr=matrix("screens/crispr_gene_effect").obs_names,
        drugs=matrix("screens/gdsc1_ln_ic50").obs_names,
    )


def simulated(rna):
    """Give the samples of a simulated `rna` modality public names. Every third line has the first gene mutated."""
    obs, genes = rna.obs[["kind", "lineage", "subtype"]].astype(object), rna.var_names
    is_tumor = (obs["kind"] == "tumor").to_numpy()
    site = obs["lineage"].map(dict(zip(sorted(obs["lineage"].dropna().unique()), [*SITES] * 9, strict=False)))
    names = pd.Index([f"TCGA-AA-{i:04X}-01" if tumor else f"ACH-{i:06}" for i, tumor in enumerate(is_tumor)])
    ids, values = names[~is_tumor], rna.to_df().set_axis(names)
    subtype = obs["subtype"].mask(obs["subtype"] == obs["subtype"][site == "Breast"].dropna().min(), "basal")
    celligner = {"sampleID": names, "lineage": site.map(SITES), "subtype": subtype}
    celligner |= {"type": np.where(is_tumor, "tumor", "CL"), "Primary/Metastasis": "Primary"}
    models = {"ModelID": ids, "PatientID": "PT-" + ids.str[4:], "CellLineName": "SIM-" + ids.str[4:].str.lstrip("0")}
    models |= {"OncotreeLineage": site[~is_tumor].to_numpy(), "OncotreeSubtype": "Simulated Carcinoma"}
    numbers = np.arange(1, len(genes) + 1)
    hgnc = {"hgnc_id": [f"HGNC:{i}" for i in numbers], "symbol": genes, "locus_group": "protein-coding gene"}
    hgnc |= {"entrez_id": numbers, "ensembl_gene_id": [f"ENSG{i:011}" for i in numbers]}
    return Public(
        tumors=values[is_tumor],
        lines=values[~is_tumor],
        hotspots=pd.DataFrame({genes[0]: np.arange(len(ids)) % 3 == 0}, ids),
        hgnc=pd.DataFrame(hgnc),
        celligner=pd.DataFrame(celligner),
        models=pd.DataFrame(models),
        crispr=ids[::2],
        drugs=ids[::4],
    )


def small():
    return simulated(oa.datasets.simulate()["rna"])


def write(public, folder):
    """Write each file under its name in the cache."""
    (folder / "24Q4").mkdir(parents=True)
    expression, sheet = sources.DEPMAP["24Q4"]
    entrez = public.hgnc.dropna(subset="entrez_id").drop_duplicates("symbol").set_index("symbol")["entrez_id"]
    lines = public.lines.loc[:, public.lines.columns.isin(entrez.index)]
    _matrix(lines.rename(columns=lambda gene: f"{gene} ({entrez[gene]})"), "", ",", folder / expression)
    _matrix(public.tumors.T, "Gene", "\t", folder / sources.TUMOR_EXPRESSION)
    public.hgnc.to_csv(folder / sources.HGNC, sep="\t", index=False)
    tables = {
        sheet: public.models,
        sources.CELLIGNER_SAMPLES: public.celligner,
        sources.MUTATIONS: _variants(public.hotspots),
        sources.CRISPR_LINES: pd.DataFrame({"ScreenID": "SC-" + public.crispr.str[4:], "ModelID": public.crispr}),
        sources.PRISM_LINES: pd.DataFrame({"row_id": public.drugs + "::P1", "depmap_id": public.drugs}),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)


def _matrix(table, corner, separator, path):
    """Write values below 32 with four decimals, many times faster than pandas does."""
    cells = np.array([f"{separator}{value / 1000:07.4f}" for value in range(32_000)], dtype="S8")
    with path.open("wb") as file:
        file.write(separator.join([corner, *table.columns]).encode() + b"\n")
        for name, row in zip(table.index, table.to_numpy(), strict=True):
            file.write(name.encode() + cells.take(np.rint(row * 1000).astype(int), mode="clip").tobytes() + b"\n")


def _variants(hotspots):
    """List the hotspots, and a passenger for each line, so that a line with no hotspot is known to be sequenced."""
    models, genes = np.nonzero(hotspots.to_numpy())
    table = pd.DataFrame(
        {
            "HugoSymbol": [*hotspots.columns[genes], *["TTN"] * len(hotspots)],
            "ModelID": [*hotspots.index[models], *hotspots.index],
        }
    )
    marks = {"TumorSuppressorHighImpact": False, "LikelyLoF": False, "Hotspot": table.index < len(genes)}
    place = pd.DataFrame({"Chrom": "chr1", "Pos": table.index + 1, "VariantInfo": "missense_variant"})
    return pd.concat([place, table], axis=1).assign(**marks)
