"""The score of `flavor="ctdpathsim"` against the plain version."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import oncoalign as oa

from . import ctdpathsim, edec

GENES = pd.Index([f"g{i}" for i in range(260)])
#: The sets overlap, and each has a gene that is not measured. The last genes are in none.
GENE_SETS = {f"set{i}": {*GENES[18 * i : 18 * i + 20 + i], f"absent{i}"} for i in range(12)}
DRIVERS = [gene for i, gene in enumerate(GENES) if i % 4]
TESTS = {False: {}, True: {"correction": "bonferroni", "background": sum(map(len, GENE_SETS.values()))}}


def draw_side(prefix, n, rng):
    """Linear expression with zeros and some disturbed pathways; betas and rounded copy number, both with gaps."""
    shape = (n, len(GENES))
    linear = np.random.default_rng(0).lognormal(3, 1, len(GENES)) * rng.lognormal(0, 0.7, shape)
    for row in linear[2:]:
        for name in rng.choice(list(GENE_SETS), 2, replace=False):
            hit = GENES.isin(GENE_SETS[name]) & (rng.random(len(GENES)) < rng.uniform(0.3, 0.9))
            row[hit] *= rng.choice([12, 1 / 12], hit.sum())
    linear[rng.random(shape) < np.where(np.arange(len(GENES)) % 25, 0.01, 0.7)] = 0
    betas = expit(rng.normal(0, 1, len(GENES)) + rng.normal(0, 1.5, shape))
    ratios = (rng.normal(-0.3, 0.5, len(GENES)) + rng.normal(0, 0.7, shape)).round(1) + np.pi / 1000 * rng.random(
        (n, 1)
    )
    for values in (betas, ratios):
        values[rng.random(shape) < 0.03] = np.nan
    names = [f"{prefix}{i}" for i in range(n)]
    rna, meth, cna = (pd.DataFrame(values, names, GENES) for values in (linear, betas, ratios))
    return {"rna": rna, "meth": meth.drop(names[3]), "cna": cna.drop(names[4])}


@pytest.fixture(scope="module")
def sides():
    rng = np.random.default_rng(1)
    return draw_side("t", 12, rng), draw_side("m", 7, rng)


@pytest.fixture
def mdata(sides):
    tumor, cell_line = ({**side, "rna": np.log2(side["rna"] + 1)} for side in sides)
    return oa.pp.combine(tumor=tumor, cell_line=cell_line)


@pytest.fixture(scope="module")
def calls(sides):
    tumors, models = sides
    return {
        "rna": ctdpathsim.expression_calls(tumors["rna"]) | ctdpathsim.expression_calls(models["rna"]),
        "meth": ctdpathsim.methylation_calls(tumors["meth"]) | ctdpathsim.methylation_calls(models["meth"]),
        "cna": ctdpathsim.tumor_copy_number_calls(tumors["cna"]) | ctdpathsim.model_copy_number_calls(models["cna"]),
    }


def test_differential_genes(mdata, calls):
    found = oa.get.differential_calls(mdata)
    for modality, expected in calls.items():
        own = found.loc[found["modality"] == modality, ["sample", "gene", "direction"]]
        assert set(own.itertuples(index=False, name=None)) == expected


@pytest.mark.parametrize("as_coded", TESTS)
def test_enriched_pathways(mdata, calls, as_coded):
    expected = {
        (sample, name): p
        for sample in mdata.obs_names
        for name, p in ctdpathsim.enriched(
            ctdpathsim.genes_of(sample, calls["rna"]) & set(DRIVERS), GENE_SETS, as_coded
        ).items()
    }
    found = oa.get.enriched_pathways(mdata, GENE_SETS, DRIVERS, **TESTS[as_coded])
    assert len(expected) > 10
    assert found.set_index(["sample", "pathway"])["q_value"].to_dict() == pytest.approx(expected, rel=1e-6)


def components(modality, bulk, shares):
    if shares is None or modality == "cna":
        return ()
    known = bulk[bulk.index.isin(shares.index)]
    fit = edec.expression_profiles if modality == "rna" else edec.methylation_profiles
    profiles = fit(known.fillna(known.mean()).to_numpy(), shares.loc[known.index].to_numpy())
    return shares, pd.DataFrame(profiles, shares.columns, GENES)


@pytest.mark.parametrize("deconvolved", [False, True])
def test_scores(sides, mdata, calls, deconvolved):
    (tumors, models), shares = sides, None
    if deconvolved:
        oa.tl.deconvolve_methylation(mdata, flavor="ctdpathsim", n_components=3, max_iter=10)
        shares = mdata.obsm["proportions"].dropna()
        assert (shares == 0).any(axis=None) and len(shares) < len(tumors["rna"])
    oa.tl.pathway_similarity(mdata, GENE_SETS, DRIVERS, flavor="ctdpathsim")

    in_pathways = {name: ctdpathsim.pathway_genes(name, calls["rna"], GENE_SETS, DRIVERS) for name in mdata.obs_names}
    expected = {}
    for modality, bulk in tumors.items():
        fitted = components(modality, bulk, shares)
        profiles = {tumor: ctdpathsim.sample_profiles(tumor, bulk, *fitted) for tumor in bulk.index}
        scores = ctdpathsim.pair_scores(profiles, models[modality], calls[modality], in_pathways)
        expected[f"_{modality}"] = scores.reindex(index=tumors["rna"].index, columns=models["rna"].index).to_numpy()
    expected["_mean"], expected[""] = ctdpathsim.combined(expected.values())
    assert 0 < np.isnan(expected[""]).mean() < 0.3
    for suffix, scores in expected.items():
        assert_allclose(oa.get.similarity(mdata, f"pathway_similarity{suffix}"), scores, atol=1e-5, err_msg=suffix)
