import anndata as ad
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.text import Text

import oncoalign as oa

#: Read as mathematics, this would fail to draw; and legends skip labels that start with an underscore.
ODD = r"_costs $\nothing{$"


@pytest.fixture
def data():
    """Three lineages of 20 tumors, and six models of two kinds, with every stored result that a plot needs."""
    rng = np.random.default_rng(0)
    group = np.array([*np.repeat([0, 1, 2], 20), 0, 0, 1, 1, 2, 3])
    obs = pd.DataFrame(index=[f"{ODD}{i}" for i in range(66)])
    obs["kind"] = ["tumor"] * 60 + ["line"] * 4 + [ODD] * 2
    obs["lineage"] = np.array(["a", "b", ODD, "z"])[group]
    obs["lineage_pred"] = [None] * 60 + ["a", "b", "b", "b", ODD, "a"]
    obs["purity"] = [*rng.random(60), *[np.nan] * 6]
    points = 12 * np.eye(4, 30)[group] + rng.normal(size=(66, 30))
    adata = ad.AnnData(points, obs=obs, layers={"aligned": points})
    adata.obsm = {"X_aligned": points, "X_umap": points[:, :2], "X_umap_unaligned": points[:, 1:3]}
    adata.obsm["X_cpca"] = np.column_stack([points[:, 9], -obs["purity"].fillna(1)])
    adata.obsp = {"similarity": np.corrcoef(points), "pathway_similarity": -np.corrcoef(points)}
    adata.uns["cpca"] = {"eigenvalues": np.array([9.0, 4, 1, -1]), "params": {"n_comps": 2}}
    return adata


def texts(ax):
    ax.figure.canvas.draw()
    return [text.get_text().replace(r"\$", "$") for text in ax.findobj(Text) if text.get_text()]


def model(data):
    return data.obs_names[64]


PLOTS = {
    "embedding": lambda data: data,
    "classification": lambda data: data,
    "similarity_by_label": lambda data: data,
    "rank_models": lambda data: oa.get.rank_models(data, data.obs_names[0]),
    "model_gaps": oa.get.model_gaps,
    "panel": oa.get.panel,
    "nearest_tumors": lambda data: oa.get.nearest_tumors(data, model(data)),
    "consensus_ranking": oa.get.consensus_ranking,
    "explanation": lambda data: oa.get.explain_genes(data, model(data), {"lineage": ODD}).rename(lambda g: ODD + g),
}


@pytest.mark.parametrize("name", PLOTS)
def test_plots_use_the_given_axes_and_keep_names_literal(data, name):
    ax = plt.subplots()[1]
    assert getattr(oa.pl, name)(PLOTS[name](data), ax=ax) is ax
    assert any(ODD in text for text in texts(ax))
    assert len(plt.get_fignums()) == 1


def test_map_has_small_tumors_and_one_outlined_marker_for_each_kind(data):
    data.obsm["X_umap"] = np.where(np.arange(66)[:, None] == 0, np.nan, data.obsm["X_umap"])
    tumors, *models = oa.pl.embedding(data).collections
    assert len(tumors.get_offsets()) == 59 and sorted(len(marks.get_offsets()) for marks in models) == [2, 4]
    assert all(marks.get_sizes()[0] > tumors.get_sizes()[0] and marks.get_linewidths()[0] > 0 for marks in models)
    assert len({len(marks.get_paths()[0]) for marks in models}) == 2
    np.testing.assert_allclose(np.sort(models[0].get_offsets(), axis=0), np.sort(data.obsm["X_umap"][60:64], axis=0))


def test_before_and_after_share_colours_and_name_the_groups(data):
    before, after = oa.pl.before_after(data)
    np.testing.assert_array_equal(before.collections[0].get_facecolors(), after.collections[0].get_facecolors())
    assert not np.allclose(before.collections[0].get_offsets(), after.collections[0].get_offsets())
    assert {"a", "b"} <= {text.get_text() for text in after.texts} and "z" in texts(after)
    assert not oa.pl.embedding(data, annotate=False).texts


def test_map_takes_numbers_and_very_many_labels(data):
    assert "purity" in texts(oa.pl.embedding(data, "purity"))
    many = ad.concat([data, data], index_unique="-")
    many.obs["name"] = many.obs_names
    assert "other or unknown" in texts(oa.pl.embedding(many, "name"))


def test_heat_map_gives_each_annotations_share_of_calls(data):
    ax = oa.pl.classification(data)
    np.testing.assert_allclose(ax.images[0].get_array(), [[1, 0, 0], [0, 0.5, 0.5], [0, 0, 1], [0, 1, 0]])


def test_component_plots(data):
    removed, kept = oa.pl.cpc_eigenvalues(data).containers
    assert (list(removed.datavalues), list(kept.datavalues)) == ([9, 4], [1, -1])
    assert "r = -1.00, 60 tumors" in texts(oa.pl.cpc_purity(data, 2))


def test_similarity_by_label_sets_own_models_apart(data):
    own, other = (points.get_offsets()[:, 0] for points in oa.pl.similarity_by_label(data).collections)
    assert (len(own), len(other)) == (5, 13) and own.min() > other.max()


def test_coverage_curve_is_the_tables(data):
    chosen = oa.get.panel(data, k=3)
    np.testing.assert_allclose(oa.pl.panel(chosen).containers[0].datavalues, chosen.models["coverage"])


def test_wrong_input_names_the_cure(data):
    with pytest.raises(TypeError, match="oa.get.rank_models"):
        oa.pl.rank_models(data)
    with pytest.raises(ValueError, match="oa.get.model_gaps"):
        oa.pl.model_gaps(oa.get.rank_models(data))
    with pytest.raises(ValueError, match="between 1 and 2"):
        oa.pl.cpc_purity(data, 0)
    with pytest.raises(ValueError, match="two axes"):
        oa.pl.before_after(data, ax=plt.gca())
    del data.obsm["X_umap_unaligned"]
    with pytest.raises(ValueError, match="aligned=False"):
        oa.pl.before_after(data)
