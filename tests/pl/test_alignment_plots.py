import re
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from matplotlib.text import Text

import oncoalign as oa
from oncoalign._utils.colors import label_colors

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


def test_unmatched_models_have_their_own_column(data):
    data.obs["lineage_unmatched"] = pd.array([None] * 60 + [False] * 5 + [True], dtype="boolean")
    ax = oa.pl.classification(data)
    assert ax.get_xticklabels()[-1].get_text() == "unmatched"
    np.testing.assert_allclose(ax.images[0].get_array()[:, -1], [0, 0, 0, 1])


def test_map_highlights_tumors_and_names_models(data):
    data.obs["name"] = [None] * 60 + ["MCF7", *[None] * 5]
    ax = oa.pl.embedding(data, tumors={"lineage": "b"}, models=["mcf-7", model(data)], annotate=False)
    assert {text.get_text().replace(r"\$", "$") for text in ax.texts} == {"MCF7", model(data)}
    solid = np.vstack([points.get_offsets() for points in ax.collections if points.get_alpha() is None])
    np.testing.assert_allclose(np.sort(solid, axis=0), np.sort(data.obsm["X_umap"][[*range(20, 40), 60, 64]], axis=0))


def test_map_is_coloured_by_a_gene_or_an_event(data):
    data.var_names = [f"G{n}" for n in range(30)]
    tumors = oa.pl.embedding(data, "g0").collections[0]  # the gene is the map's first axis, and the scale gets lighter
    assert np.corrcoef(tumors.get_offsets()[:, 0], tumors.get_facecolors()[:, 1])[0, 1] > 0.99
    with pytest.raises(ValueError, match="Nor is it a gene"):
        oa.pl.embedding(data, "G99")
    mut = pd.DataFrame({"KRAS": [1, 0, np.nan]}, index=["t1", "t2", "m"])
    mdata = oa.pp.combine(tumor={"mut": mut[:2]}, cell_line={"mut": mut[2:]})
    mdata.obsm["X_umap"] = np.eye(3, 2)
    assert {"KRAS mutated", "not mutated", "other or unknown"} <= set(texts(oa.pl.embedding(mdata, "KRAS mutated")))


def test_a_label_has_one_colour_in_all_plots(data):
    data.obs["lineage"] = data.obs["lineage"].replace("a", "skin").astype("category")
    data.obs["lineage_pred"] = data.obs["lineage_pred"].replace("a", "skin")
    expected = label_colors(data.obs["lineage"])
    for column in ("lineage", "lineage_pred"):
        key = oa.pl.embedding(data, column).get_legend()
        drawn = {
            text.get_text(): to_hex(mark.get_mfc()) for text, mark in zip(key.texts, key.legend_handles, strict=True)
        }
        assert (drawn["skin"], drawn["b"]) == (expected["skin"], expected["b"])
    nearest = oa.pl.nearest_tumors(oa.get.nearest_tumors(data, data.obs_names[62], k=3))
    assert set(map(to_hex, nearest.collections[0].get_facecolors())) == {expected["b"]}


def test_projected_samples_are_named_stars_in_the_colour_of_their_call(aligned):
    aligned.obsm["X_umap"] = aligned.obsm["X_aligned"][:, :2]
    best = oa.get.rank_models(aligned, {"subtype": "sim_01a"}).index[0]
    new = ad.AnnData(aligned["rna"][[best]].to_df().set_axis(["mine"]))
    reference = oa.tl.build_reference(aligned, labels="lineage")
    oa.tl.project(new, reference, kind="cell_line")
    ax = oa.pl.embedding(new)
    np.testing.assert_allclose(ax.collections[-1].get_offsets(), new.obsm["X_umap"])
    assert to_hex(ax.collections[-1].get_facecolors()[0]) == label_colors(aligned.obs["lineage"])["sim_01"]
    assert {"mine", "projected"} <= set(texts(ax)) and "projected" not in texts(oa.pl.embedding(reference))
    assert list(oa.pl.choice(new, {"lineage": "sim_01"})) == ["similarity", "rank"]


def test_the_summary_draws_the_ranking_within_its_verdicts(_aligned):
    tumors, drivers = {"lineage": "sim_01"}, _aligned.uns["simulated"]["drivers"]
    ranking, axes = oa.get.rank_models(_aligned, tumors), oa.pl.choice(_aligned, tumors, n=40, drivers=drivers)
    assert list(axes) == ["similarity", "rank", "drivers", "explanation"]
    assert f"{ranking.index[0]} is the best of 150 models" in axes["rank"].figure.get_suptitle()
    drawn = axes["similarity"].collections[0].get_offsets()[:, 0]
    np.testing.assert_allclose(drawn, ranking["similarity"][:40])
    for verdict, band in zip(["good", "fair", "poor"], axes["similarity"].patches, strict=True):
        inside = (band.get_x() < drawn) & (drawn < band.get_x() + band.get_width())
        assert list(inside) == list(ranking["verdict"][:40] == verdict)
    assert "None of 150" in oa.pl.choice(_aligned, {"lineage": "sim_07"})["rank"].figure.get_suptitle()


def test_plots_claim_nothing_without_verdicts(data):
    axes = oa.pl.choice(data, {"lineage": ODD})
    assert "cannot say" in axes["rank"].figure.get_suptitle() and not axes["similarity"].patches
    assert any(ODD in text for text in texts(axes["explanation"]))
    gaps = oa.get.model_gaps(data)
    np.testing.assert_allclose(oa.pl.model_gaps(gaps).containers[0].datavalues, gaps["similarity"])
    assert "No model" in oa.pl.panel(oa.get.panel(data).models[:0]).get_title("left")


def test_the_summary_takes_the_place_of_given_axes(data):
    figure, (left, right) = plt.subplots(1, 2)
    axes = oa.pl.choice(data, {"lineage": "a"}, ax=right)
    assert figure.axes == [left, *axes.values()] and all(ax.get_position().x0 > 0.5 for ax in axes.values())


def test_the_gallery_shows_every_plot():
    page = (Path(__file__).parents[2] / "docs" / "gallery.md").read_text()
    assert set(re.findall(r"oa\.pl\.(\w+)\(", page)) == set(oa.pl.__all__)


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
