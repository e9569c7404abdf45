"""Preparing methylation and copy number."""

import anndata as ad
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncoalign as oa

BETAS = pd.DataFrame({"p1": [0.2, np.nan], "p2": [0.4, np.nan], "p3": [0.9, 0.5]}, index=["a", "b"])
MANIFEST = pd.DataFrame(
    [
        ("p1", "HLA-A", "TSS200"),
        ("p1", "HLA-A", "TSS1500"),
        ("p2", "HLA-A", "5'UTR"),
        ("p2", "MYC", "Body"),
        ("p3", "MYC", "5UTR"),
        ("p3", None, None),
        ("p9", "TP53", "TSS200"),
    ],
    columns=["probe", "gene", "region"],
)


@pytest.mark.parametrize("wrap", [np.asarray, lambda values: da.from_array(values, chunks=1)])
def test_a_probe_counts_once_and_only_for_its_promoters(wrap):
    adata = ad.AnnData(BETAS)
    adata.X = wrap(adata.X)
    genes = oa.pp.probes_to_genes(adata, MANIFEST)
    assert type(genes.X) is type(adata.X)
    assert genes.var["n_features"].to_dict() == {"HLA-A": 2, "MYC": 1}
    np.testing.assert_allclose(genes.X, [[0.3, 0.9], [np.nan, 0.5]])


def test_all_probes_count_on_27k():
    others = pd.DataFrame({"probe": [f"x{i}" for i in range(27_000)], "gene": "X", "region": "Body"})
    for manifest in (pd.concat([MANIFEST, others]), MANIFEST.drop(columns="region")):
        assert oa.pp.probes_to_genes(BETAS, manifest).to_df().loc["a", "MYC"] == pytest.approx(0.65)


def test_impute_and_m_values():
    np.testing.assert_allclose(oa.pp.impute_betas(BETAS).X, [[0.2, 0.4, 0.9], [0.2, 0.4, 0.5]])
    assert oa.pp.impute_betas(BETAS, max_missing=0.4).var_names.tolist() == ["p3"]
    m_values = oa.pp.m_values(pd.DataFrame([[0, 0.2, 0.8, 1]])).X[0]
    np.testing.assert_allclose(m_values, [-19.93157, -2, 2, 19.93157], rtol=1e-5)


@given(st.integers(0, 10**6))
def test_segments_equal_the_mean_over_bases(seed):
    rng = np.random.default_rng(seed)

    def intervals(n):
        starts = rng.integers(1, 60, n)
        return pd.DataFrame({"chrom": rng.choice([1, 23], n), "start": starts, "end": starts + rng.integers(0, 25, n)})

    segments = intervals(16).assign(sample=list("ab") * 8, value=rng.normal(size=16))
    genes = intervals(12).assign(gene=list("ABCDEFGHIJAB"))
    pairs = segments.merge(genes, on="chrom")
    bases = (np.minimum(pairs["end_x"], pairs["end_y"]) - np.maximum(pairs["start_x"], pairs["start_y"]) + 1).clip(0)
    sums = pairs.assign(bases=bases, total=bases * pairs["value"]).groupby(["sample", "gene"])[["total", "bases"]].sum()
    expected = (sums["total"] / sums["bases"]).unstack().dropna(axis=1, how="all")
    ours = oa.pp.segments_to_genes(segments, genes.assign(chrom=genes["chrom"].map({1: "chr1", 23: "chrX"}))).to_df()
    assert set(ours) == set(expected)
    np.testing.assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=1e-6)


def test_genes_in_one_segment_tie_exactly():
    segments = pd.DataFrame({"sample": "a", "chrom": ["1", "1", "2"], "start": [1, 10**8, 1], "value": [0.1, 0.7, 0]})
    genes = pd.DataFrame({"gene": list("ABCDEF"), "chrom": list("111222"), "start": np.arange(1, 7) * 1234567})
    ours = oa.pp.segments_to_genes(segments.eval("end = start + 9e7"), genes.eval("end = start + 777"))
    assert ours.X.tolist() == [[np.float32(0.1)] * 3 + [0] * 3]


SEGMENT = pd.DataFrame({"sample": ["a"], "chrom": "1", "start": 1, "end": 9, "value": 0.5})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: oa.pp.impute_betas(BETAS * 100), "percentages"),
        (lambda: oa.pp.m_values(BETAS - 0.5), "M-values"),
        (lambda: oa.pp.probes_to_genes(BETAS.T, MANIFEST), "None of the table's features"),
        (lambda: oa.pp.probes_to_genes(BETAS, MANIFEST[["probe"]]), "read_manifest"),
        (lambda: oa.pp.windows_to_genes(BETAS), "which gene each window"),
        (lambda: oa.pp.segments_to_genes(SEGMENT, SEGMENT), "no column 'gene'"),
        (lambda: oa.pp.segments_to_genes(SEGMENT, SEGMENT.assign(gene="A", chrom="2")), "one genome build"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_real_annotation_tables_work_as_they_are(shared):
    tumors = ad.read_h5ad(shared / "data/methylation/kirp_tumors_27k.h5ad")
    manifest = pd.read_csv(shared / "data/annotation/probes_27k.tsv.gz", sep="\t")
    probes = tumors.var_names.intersection(manifest.loc[manifest["Symbol"] == "MLH1", "probe"])
    ours = oa.pp.probes_to_genes(tumors, manifest).to_df()["MLH1"]
    np.testing.assert_allclose(ours, tumors[:, probes].to_df().mean(axis=1), rtol=1e-5)
    segments = pd.read_csv(shared / "data/formats/firehose_kirp_hg19.seg", sep="\t")
    positions = pd.read_csv(shared / "data/annotation/gene_positions_hg19.tsv.gz", sep="\t")
    ratios = oa.pp.segments_to_genes(segments, positions).to_df()
    assert ratios["MET"].mean() > 0.1  # papillary kidney cancers gain chromosome 7
