import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oncoalign as oa


@pytest.fixture(scope="module")
def fitted(_simulated):
    """A map without every fifth sample, its reference, and the samples that were held out."""
    rna = _simulated["rna"]
    known, held = rna[np.arange(rna.n_obs) % 5 > 0].copy(), rna[::5].copy()
    oa.tl.align(known)
    oa.tl.similarity(known)
    oa.tl.classify(known, "lineage")
    oa.tl.umap(known)
    return known, oa.tl.build_reference(known, labels=["lineage", "subtype"]), held


@pytest.fixture
def reference(fitted):
    return fitted[1]


@pytest.fixture
def lines(fitted):
    return fitted[2][fitted[2].obs["kind"] != "tumor"].copy()


def placed(query, reference, **options):
    return oa.tl.project(query, reference, copy=True, **options)


def test_a_maps_own_samples_land_where_they_are(fitted):
    known, reference, _ = fitted
    again = placed(ad.AnnData(known.X, obs=known.obs[["kind"]], var=known.var[[]]), reference)
    models = (known.obs["kind"] != "tumor").to_numpy()
    np.testing.assert_allclose(again.obsm["X_aligned"][models], known.obsm["X_aligned"][models], atol=1e-2)
    errors = np.linalg.norm(again.obsm["X_aligned"] - known.obsm["X_aligned"], axis=1)
    assert np.median(errors[~models]) < 0.05 * np.linalg.norm(known.obsm["X_aligned"], axis=1).mean()
    scores = oa.get.projected_similarity(again, kind="tumor")[models].T
    np.testing.assert_allclose(scores, oa.get.similarity(known), atol=0.02)
    assert np.median(np.linalg.norm(again.obsm["X_umap"] - known.obsm["X_umap"], axis=1)) < 1


def test_new_tumors_and_lines_are_called_without_labels(fitted):
    known, reference, held = fitted
    query = placed(ad.AnnData(held.X, obs=held.obs[[]], var=held.var[[]]), reference)
    present = held.obs["lineage"].isin(known.obs.loc[known.obs["kind"] == "tumor", "lineage"])
    assert (query.obs["lineage_pred"].astype(str) == held.obs["lineage"].astype(str))[present].mean() > 0.9
    assert (query.obs["correction"].astype(str) == held.obs["kind"].astype(str)).mean() > 0.95
    assert query.obs["remoteness"].between(0.5, 2).all()
    assert "subtype_pred" in query.obs


def test_a_sample_does_not_depend_on_the_rest_or_on_gene_order(fitted):
    _, reference, held = fitted
    together = placed(held, reference)
    for name in held.obs_names[[0, -1]]:
        alone = held[[name], ::-1].copy()
        alone.X = sparse.csr_matrix(alone.X)
        alone = placed(alone, reference)
        for key in ("X_aligned", "X_umap", "similarity"):
            np.testing.assert_allclose(alone.obsm[key], together[[name]].obsm[key], atol=1e-3)
        assert alone.obs.loc[name, "lineage_pred"] == together.obs.loc[name, "lineage_pred"]


def test_missing_genes_are_tolerated_then_refused(lines, reference):
    whole = placed(lines, reference)
    keep = np.random.default_rng(0).random(lines.n_vars) > 0.3
    part = placed(lines[:, keep], reference)
    assert part.obs["gene_coverage"].to_numpy() == pytest.approx(keep.mean())
    assert np.abs(part.obsm["similarity"] - whole.obsm["similarity"]).mean() < 0.02
    assert (part.obs["lineage_pred"] == whole.obs["lineage_pred"])[~whole.obs["lineage_unmatched"]].all()

    lines.X[:, ~keep] = np.nan
    np.testing.assert_allclose(placed(lines, reference).obsm["X_aligned"], part.obsm["X_aligned"], atol=1e-3)
    with pytest.raises(ValueError, match="at least half"):
        placed(lines[:, :500], reference)
    lines.X[0, 400:] = np.nan
    with pytest.raises(ValueError, match=f"missing in '{lines.obs_names[0]}'"):
        placed(lines, reference)


def test_another_platform_is_remote_and_a_bridge_brings_it_back(lines, reference, caplog):
    shifted = lines.copy()
    shifted.X += np.random.default_rng(0).normal(0, 3, size=lines.n_vars).astype("f4")
    far = placed(shifted, reference, kind="organoid")
    assert (far.obs["remoteness"] > 2).all()
    assert "no kind 'organoid'" in caplog.text
    assert "bridge=" in caplog.text
    bridged = placed(shifted[4:], reference, bridge=(shifted[:4], lines[:4].to_df().iloc[::-1, ::-1]))
    np.testing.assert_allclose(bridged.obsm["X_aligned"], placed(lines[4:], reference).obsm["X_aligned"], atol=1e-2)


def test_a_stated_kind_is_obeyed(lines, reference):
    assert set(placed(lines, reference, kind="tumor").obs["correction"]) == {"tumor"}


def test_a_reference_is_a_plain_file_without_other_annotation(lines, reference, tmp_path):
    reference.write_h5ad(tmp_path / "reference.h5ad")
    from_file = placed(lines, tmp_path / "reference.h5ad")
    pd.testing.assert_frame_equal(from_file.obs, placed(lines, reference).obs)
    assert "purity" not in reference.obs
    from_file.write_h5ad(tmp_path / "query.h5ad")


def test_bad_references_and_queries_are_named(fitted, lines):
    known, reference, _ = fitted
    with pytest.raises(ValueError, match="not a reference"):
        oa.tl.project(reference, lines)
    newer = reference.copy()
    newer.uns["reference"]["format_version"] = 99
    with pytest.raises(ValueError, match="Upgrade"):
        oa.tl.project(lines, newer)
    with pytest.raises(ValueError, match="counts or linear"):
        oa.tl.project(ad.AnnData(2 ** lines.to_df()), reference)
    assert list(oa.tl.build_reference(known[1:].copy()).obs_names) == list(reference.obs_names[1:])
    changed = known.copy()
    changed.X = changed.X + 1
    with pytest.raises(ValueError, match="out of date"):
        oa.tl.build_reference(changed)
    with pytest.raises(ValueError, match="without a flavor"):
        oa.tl.build_reference(oa.tl.align(known, flavor="celligner", copy=True))
