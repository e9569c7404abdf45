"""The floors of the alignment on the real cohorts. benchmarks/accuracy/alignment.py has the full tables."""

import anndata as ad
import numpy as np
import pytest

import oncoalign as oa


@pytest.fixture(scope="module")
def pairs(yardstick):
    return {name: yardstick.pan_cancer(name) for name in yardstick.PAN_CANCER}


def run(tumors, lines, flavor=None):
    mdata = oa.pp.combine(tumor=tumors, cell_line=lines)
    oa.tl.align(mdata, flavor=flavor)
    oa.tl.similarity(mdata, flavor=flavor)
    oa.tl.classify(mdata, "lineage", flavor=flavor)
    return mdata


def scores(yardstick, mdata):
    tumors, lines = (mdata.obs[mdata.obs["kind"] == kind] for kind in ("tumor", "cell_line"))
    agreement = yardstick.agreement(mdata.obs["lineage_pred"], tumors["lineage"], lines["lineage"])
    return *agreement, yardstick.purity_bias(oa.get.similarity(mdata), tumors, lines["lineage"])


@pytest.fixture(scope="module")
def defaults(pairs):
    return {name: run(pair.tumor, pair.model) for name, pair in pairs.items()}


@pytest.mark.parametrize(("name", "floor"), [("gdsc", 0.66), ("nci60", 0.6), ("hpa", 0.44)])
def test_the_published_flavor(yardstick, pairs, name, floor):
    assert scores(yardstick, run(pairs[name].tumor, pairs[name].model, "celligner"))[0] >= floor


def test_the_default(yardstick, defaults):
    overall, per_lineage, bias = np.mean([scores(yardstick, mdata) for mdata in defaults.values()], axis=0)
    assert overall >= 0.8
    assert per_lineage >= 0.77
    assert bias <= 0.12


def test_the_confidence(defaults):
    calls = oa.get.calls(defaults["gdsc"], "lineage")
    trusted = calls.nlargest(len(calls) // 3, "confidence")
    assert (trusted["call"] == trusted["annotation"]).mean() >= 0.71
    assert oa.metrics.calibration_error(defaults["gdsc"]) <= 0.08


def test_the_undifferentiated_cluster_is_found(defaults):
    obs = oa.tl.model_rich_clusters(defaults["gdsc"], copy=True).obs.dropna(subset="celligner_undifferentiated")
    published = obs["celligner_undifferentiated"] == "True"
    found = obs["model_rich"] == obs.loc[published, "model_rich"].mode()[0]
    assert (found & published).sum() / (found | published).sum() > 0.5
    assert obs.loc[obs["lineage"] == "colorectal", "model_rich"].notna().mean() < 0.3


def of(adata, lineages):
    return adata[adata.obs["lineage"].isin(lineages)]


@pytest.mark.parametrize(
    "narrow",
    [
        lambda t, m: (of(t, ["lung", "breast", "colorectal", "uterus", "bile_duct", "pancreas"]), m),
        lambda t, m: (of(t, ["skin", "breast", "colorectal"]), m),
        lambda t, m: (t, of(m, ["skin", "breast", "colorectal"])),
        lambda t, m: (t[t.obs.groupby("lineage", observed=True).head(50).index], m),
        lambda t, m: (t, m[:, ::4]),
        lambda t, m: (t, of(m, t.obs["lineage"].unique())[::24]),
    ],
    ids=["carcinomas", "few tumor lineages", "few line lineages", "50 a lineage", "few genes", "20 lines"],
)
def test_no_harm_when_the_sides_differ(yardstick, pairs, narrow):
    tumors, lines = narrow(pairs["gdsc"].tumor["rna"], pairs["gdsc"].model["rna"])
    mdata, labels = run(tumors, lines), (tumors.obs["lineage"], lines.obs["lineage"])
    oa.tl.rival_similarity(mdata, "uncorrected")
    plain = yardstick.agreement(yardstick.vote(oa.get.similarity(mdata, "uncorrected"), labels[0]), *labels)
    assert min(np.subtract(yardstick.agreement(mdata.obs["lineage_pred"], *labels), plain)) >= -0.02


def test_fibroblasts_do_not_stand_in_for_stroma_rich_tumors(shared):
    tumors, models = (ad.read_h5ad(shared / f"data/expression/pdac_{side}.h5ad") for side in ("tumors", "models"))
    kinds = {kind: models[models.obs["kind"] == kind] for kind in models.obs["kind"].unique()}
    for sides in ({"model": models}, kinds):
        mdata = oa.tl.similarity(oa.tl.align(oa.pp.combine(tumor=tumors, **sides), copy=True), copy=True)
        assert "fibroblast" not in set(models.obs.loc[oa.get.similarity(mdata).mean().nlargest(10).index, "kind"])


def test_held_out_lines_are_placed_as_well_as_refitted_ones(yardstick, pairs, defaults):
    tumors, lines = pairs["gdsc"].tumor["rna"], pairs["gdsc"].model["rna"]
    query = lines[::2].copy()
    oa.tl.project(query, oa.tl.build_reference(run(tumors, lines[1::2]), labels="lineage"))
    labels = tumors.obs["lineage"], query.obs["lineage"]
    refitted = yardstick.agreement(defaults["gdsc"].obs["lineage_pred"], *labels)[0]
    assert yardstick.agreement(query.obs["lineage_pred"], *labels)[0] >= refitted - 0.03


def test_lung_tumors_alone_rank_lung_lines_first(pairs):
    mdata = run(of(pairs["gdsc"].tumor["rna"], ["lung"]), pairs["gdsc"].model["rna"])
    assert (oa.get.rank_models(mdata).head(10)["lineage"] == "lung").sum() >= 7


@pytest.mark.parametrize(("lineage", "expected"), [("central_nervous_system", set()), ("breast", {"breast"})])
def test_a_lineage_that_the_background_lacks_gets_no_good_model_of_another(pairs, lineage, expected):
    tumors, lines = pairs["gdsc"].tumor["rna"], pairs["gdsc"].model["rna"]
    is_own = tumors.obs["lineage"] == lineage
    ranked = oa.get.rank_models(run([tumors[is_own], tumors[~is_own]], lines), {"lineage": lineage})
    assert set(ranked.loc[ranked["verdict"] == "good", "lineage"]) == expected
