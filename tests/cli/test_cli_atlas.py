"""From an empty cache and the loopback server to the answers of the four commands."""

import json
import re
import shutil
from pathlib import Path

import anndata as ad
import pandas as pd
import pytest
from tests.loopback import files
from tests.loopback.server import serving

import oncoalign as oa
from oncoalign.cli import main


@pytest.fixture(scope="module")
def built(_simulated, tmp_path_factory):
    """The public files and their atlas, and some samples of one lineage that they lack."""
    folder, public = tmp_path_factory.mktemp("atlas"), files.simulated(_simulated["rna"])
    is_bowel = public.celligner.set_index("sampleID")["lineage"] == "colorectal"
    for side, n in (("tumors", 20), ("lines", 3)):
        table = getattr(public, side)
        own = table[is_bowel[table.index]][:n]
        own = own.set_axis([f"my_{side}_{i}" for i in range(n)]).set_axis(public.hgnc["ensembl_gene_id"], axis=1)
        own.to_csv(folder / f"{side}.csv", index_label="sample")
        setattr(public, side, table.drop(table[is_bowel[table.index]].index[:n]))
    files.write(public, folder / "served")
    with serving(folder / "served", folder / "cache"):
        assert main(["atlas", "--quiet"]) == 0
    return folder


@pytest.fixture
def server(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("tumors.csv", "lines.csv"):
        shutil.copy(built / name, name)
    Path("cache").mkdir()
    shutil.copy(built / "cache/atlas.h5ad", "cache")
    with serving(built / "served", tmp_path / "cache") as state:
        yield state


@pytest.fixture
def run(server, capsys):
    def run(line, status=0):
        code, printed = main(line.split()), capsys.readouterr()
        assert code == status, printed.err
        assert server.requests == [] or line.startswith("atlas")
        return printed.err if status else printed.out

    return run


def table(path):
    return pd.read_csv(path, index_col=0)


def test_ranking_needs_no_data(run):
    run("rank --where subtype=basal --out basal.csv")
    best = table("basal.csv").iloc[0]
    assert (best["lineage"], best["subtype"], best["verdict"]) == ("breast", "basal", "good")
    assert best["name"] in run("rank --where subtype=basal --top 1")
    assert "breast" in run("rank --where lineage=breast --panel 2")


def test_own_tumors_against_the_public_lines(run):
    said = run("run --tumors tumors.csv --out r")
    ranked = table("r/rankings.csv")
    assert set(ranked["lineage"][:5]) == {"colorectal"} and ranked["verdict"].iloc[0] == "good"
    assert len(ranked) == 147 and ranked["name"].iloc[0] in said
    assert list(table("r/samples.csv")["lineage_pred"]) == ["colorectal"] * 20
    assert "lineage calls: colorectal 20" in said
    run("rank r --out again.csv")
    assert list(table("again.csv").index) == list(ranked["model"])
    assert "my_tumors_0" in Path("r/report.html").read_text()
    methods = Path("r/methods.txt").read_text()
    assert all(fact in methods for fact in ("20 tumors", "580 tumors and 147 cell lines", "24Q4", oa.__version__))
    assert json.loads(Path("r/run.json").read_text())["outputs"] == sorted(p.name for p in Path("r").iterdir())
    assert "Give that reference" in run("project r --query lines.csv --out p", 1)


def test_own_models_among_the_public_lines(run):
    run("run --models organoid=lines.csv --out r --no-report")
    own = table("r/your_models.csv").query("label == 'lineage'")
    assert len(own) == 3 and set(own["group"]) == {"colorectal"} and set(own["of"]) == {150}
    ranked = table("r/rankings.csv").query("group == 'colorectal'").set_index("model")
    assert (own["rank"] == ranked["rank"][own.index]).all()
    assert own["rank"].max() <= (ranked["lineage"] == "colorectal").sum() + 3


def test_models_are_chosen_by_mutation_screen_and_name(run, _simulated):
    gene = _simulated["rna"].var_names[0]
    run("rank --where lineage=breast --out all.csv")
    run(f"rank --where lineage=breast --model-where {gene}=mutated --model-where crispr_screen=yes --out some.csv")
    everyone, some = table("all.csv"), table("some.csv")
    assert sorted(some.index) == [name for name in sorted(everyone.index) if int(name[4:]) % 6 == 0]
    assert list(some["verdict"]) == list(everyone["verdict"][some.index])
    first, second = "ACH-000600", "ACH-000601"
    spelled = everyone["name"][first].lower().replace("-", "")
    run(f"rank --models {spelled} {second} --drivers {gene} --out two.csv")
    assert table("two.csv")["carries"].fillna("").to_dict() == {first: f"{gene} mutated", second: ""}
    assert "--drivers" in run("rank --driver-gaps", 1)


def test_own_mutations_meet_those_of_the_lines(run):
    atlas = oa.datasets.atlas()
    atlas.uns["reference"]["events"]["mut"]["genes"][0] = "KRAS"
    oa.io.write(atlas, "cache/atlas.h5ad")
    rows = [f"KRAS\t{'Missense_Mutation' if i < 8 else 'Silent'}\tmy_tumors_{i}\n" for i in range(20)]
    Path("mine.maf").write_text("Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n" + "".join(rows))
    run("run --tumors tumors.csv --tumor-mut mine.maf --model-where crispr_screen=yes --out r --no-report")
    ranked = table("r/rankings.csv").set_index("model").sort_index()
    assert len(ranked) == 74 and list(ranked["carries"] == "KRAS mutated") == [
        int(n[4:]) % 3 == 0 for n in ranked.index
    ]
    assert set(table("r/panels.csv")["model"]) <= set(ranked.index[ranked["lineage"] == "colorectal"])
    assert table("r/driver_gaps.csv").set_index("events").loc["KRAS mutated", "n_tumors"] == 8
    run("rank r --where KRAS=mutated --out mutant.csv")
    assert set(table("mutant.csv")["n_tumors"]) == {8}
    assert "crispr_screen: yes" in Path("r/methods.txt").read_text()


def test_both_sides_on_any_reference(run):
    Path("cache/atlas.h5ad").rename("other.h5ad")
    run("run --tumors tumors.csv --models lines.csv --atlas other.h5ad --out r --no-report")
    assert set(table("r/your_models.csv")["n_tumors"]) == {20}
    assert "basal" in run("rank --atlas other.h5ad --where subtype=basal")


@pytest.mark.parametrize("line", ["rank", "run --tumors tumors.csv --out r"])
def test_only_the_atlas_command_downloads(run, line):
    Path("cache/atlas.h5ad").write_bytes(Path("cache/atlas.h5ad").read_bytes()[:5000])
    assert "`oncoalign atlas --force`" in run(line, 1)
    Path("cache/atlas.h5ad").unlink()
    assert "Run `oncoalign atlas` once" in run(line, 1)
    assert not Path("r").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "oncoalign rank"),
        ("--tumors tumors.csv --flavor celligner", "--flavor needs both"),
        ("--models lines.csv --tumor-sheet tumors.csv", "--tumor-sheet needs --tumors"),
        ("--tumors tumors.csv --label lineage", "--tumor-sheet"),
        ("--tumors tumors.csv --atlas lines.csv", "not a reference"),
        ("--models a=lines.csv b=lines.csv", "Several files"),
    ],
)
def test_what_cannot_work_is_refused(run, options, said):
    assert said in run(f"run {options} --out r", 1)


def test_the_atlas_is_built_once_and_from_a_folder_offline(run, server, built):
    assert "580 tumors and 147 cell lines" in run("atlas")
    before = oa.datasets.atlas()
    said = run(f"atlas --force --files {built / 'served'}")
    assert server.requests == []
    pd.testing.assert_frame_equal(oa.datasets.atlas().obs, before.obs)
    assert "aligned the tumors and models" in said and not re.search(r"\w_(pred|cluster|rich)|cpca|umap", said)


def test_real_values(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files.write(files.real(shared), tmp_path / "served")
    for name in ("cptac_colon_tumors", "crc_organoids"):
        ad.read_h5ad(shared / f"data/expression/{name}.h5ad").to_df().T.to_csv(f"{name}.csv", index_label="gene")
    with serving(tmp_path / "served", tmp_path / "cache"):
        for line in (
            "atlas",
            "rank --where subtype=basal --out basal.csv",
            "run --tumors cptac_colon_tumors.csv --out tumors --no-report",
            "run --models organoid=crc_organoids.csv --out models --no-report",
        ):
            assert main(line.split()) == 0
    basal = table("basal.csv")[:10]
    assert set(basal["lineage"]) == {"breast"} and basal["subtype"].str.startswith("basal").sum() >= 8
    assert set(table("tumors/rankings.csv")["lineage"][:15]) == {"colorectal"}
    own = table("models/your_models.csv").query("label == 'lineage'")
    assert (own["group"] == "colorectal").sum() >= 20 and own["rank"].median() < 60
