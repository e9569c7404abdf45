"""The commands, from the user's files to their outputs."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oncoalign as oa
from oncoalign._utils.errors import InputError
from oncoalign.cli import main
from oncoalign.cli._wording import OPTIONS, worded

RUN = "run --tumors tumors.tsv --models lines.csv --out out --no-report --quiet"
SHEETS = "--tumor-sheet clinical.csv --model-sheet models.csv"
OMICS = (
    "--gene-sets sets.gmt --drivers drivers.txt --tumor-meth tumor_meth.csv --model-meth line_meth.csv "
    "--tumor-cna tumor_cna.csv --model-cna line_cna.csv"
)
#: Code in backticks other than our commands, a call, a keyword argument, a container or one of its slots.
PYTHON = re.compile(
    r"(?<!\S)`(?!oncoalign )|\boa\.|\w=['\"\[]|\b(obs[mp]?|var[mp]?|uns|AnnData|MuData|DataFrame)\b|\{\}"
)


@pytest.fixture(scope="module")
def cohort():
    return oa.datasets.simulate(n_tumors=90, n_models=24, n_genes=300)


def side(cohort, modality, kind):
    return cohort[modality][cohort[modality].obs["kind"] == kind].to_df()


@pytest.fixture(scope="module")
def downloads(cohort, tmp_path_factory):
    """The cohort as text files, with the result of running them in `done`."""
    folder, truth = tmp_path_factory.mktemp("downloads"), cohort.uns["simulated"]
    side(cohort, "rna", "tumor").T.to_csv(folder / "tumors.tsv", sep="\t", index_label="gene")
    side(cohort, "rna", "cell_line").to_csv(folder / "lines.csv", index_label="ModelID")
    for name, kind, sheet in (("tumor", "tumor", "clinical"), ("line", "cell_line", "models")):
        labels = cohort.obs.loc[cohort.obs["kind"] == kind, ["lineage", "subtype"]]
        labels.to_csv(folder / f"{sheet}.csv", index_label="sample")
        for modality in ("meth", "cna"):
            side(cohort, modality, kind).T.to_csv(folder / f"{name}_{modality}.csv", index_label="gene")
    cells = truth["reference"]
    cells.to_df().groupby(cells.obs["cell_type"], observed=True).mean().T.to_csv(
        folder / "cells.csv", index_label="gene"
    )
    sets = truth["gene_sets"].groupby("source", observed=True)["target"]
    (folder / "sets.gmt").write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets))
    (folder / "drivers.txt").write_text("\n".join(truth["drivers"]))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert (
            main(f"{RUN} {SHEETS} {OMICS} --meth-reference cells.csv --label lineage subtype --out done".split()) == 0
        )
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(downloads, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(downloads, tmp_path / "here"))


@pytest.fixture
def run(capsys):
    def run(line):
        status = main(line.split())
        printed = capsys.readouterr()
        assert status == 0, printed.err
        assert not PYTHON.search(printed.err + "".join(re.findall(r"^\[.*", printed.out, re.MULTILINE)))
        return printed

    return run


@pytest.fixture
def refused(capsys):
    def refused(line):
        try:
            status = main(line.split() if isinstance(line, str) else line)
        except SystemExit as stop:
            status = stop.code
        *before, error = capsys.readouterr().err.splitlines()
        assert status in (1, 2)
        assert all(line.startswith("oncoalign: warning: ") for line in before)
        assert error.startswith("oncoalign: error: ")
        assert not PYTHON.search(" ".join([*before, error])) and "Unexpected" not in error
        assert not Path("out").exists()
        return error

    return refused


def table(path):
    return pd.read_csv(path, index_col=0)


def record(folder="out"):
    return json.loads(Path(folder, "run.json").read_text())


def similarity(folder="out"):
    return oa.get.similarity(mudata.read_h5mu(f"{folder}/result.h5mu"))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "oncoalign", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--tumors" in done.stdout and "oncoalign.cli" in imported
    assert not imported & {"numpy", "pandas", "anndata", "matplotlib"}


def test_demo_runs_everything_and_says_that_it_is_simulated(run):
    progress = run("demo --out out").out
    assert "simulated" in progress.splitlines()[0] and "simulated" in progress.splitlines()[-1]
    assert "compared every tumor with every model" in progress
    assert record()["simulated"] and record()["outputs"] == sorted(path.name for path in Path("out").iterdir())
    assert {"multiomic_rankings.csv", "proportions.csv", "reference.h5ad"} < set(record()["outputs"])
    assert "Simulated" in Path("out/report.html").read_text(encoding="utf-8")
    assert Path("out/map.png").read_bytes().startswith(b"\x89PNG")
    assert "simulated" in run("rank out").err


def test_run_gives_what_the_library_gives(cohort):
    mdata, truth = cohort.copy(), cohort.uns["simulated"]
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    np.testing.assert_allclose(similarity("done"), oa.get.similarity(mdata), atol=1e-3)
    calls = table("done/calls.csv").query("label == 'lineage'")
    assert calls["call"].to_dict() == oa.get.calls(mdata, "lineage")["call"].to_dict()
    ranked = table("done/rankings.csv").query("group == 'sim_01'")
    assert list(ranked["model"]) == list(oa.get.rank_models(mdata, {"lineage": "sim_01"}).index)
    assert table("done/multiomic_rankings.csv").query("group == 'sim_01'")["lineage"].iloc[0] == "sim_01"
    assert table("done/samples.csv")["cancer_fraction"].corr(mdata.obs["purity"]) > 0.8
    assert set(truth["reference"].obs["cell_type"]) < set(table("done/proportions.csv"))
    stored = mudata.read_h5mu("done/result.h5mu").uns["pathway_similarity"]["drivers"]
    assert set(stored) == set(truth["drivers"])
    assert record("done")["versions"]["oncoalign"] == oa.__version__


def test_without_labels_all_tumors_are_one_group(run, refused):
    assert "--tumor-sheet" in run(RUN.replace("--no-report", "")).err
    assert len(table("out/rankings.csv")) == 24
    assert Path("out/report.html").exists() and not Path("out/calls.csv").exists()
    Path("out").rename("plain")
    assert "--gene-sets" in refused("rank plain --by multiomic")


def test_options_reach_the_steps(run):
    run(f"{RUN} {SHEETS} {OMICS} --flavor celligner ctdpathsim --seed 7 --keep 3 --score-by lineage")
    parameters = record()["parameters"]
    assert (parameters["aligned"]["flavor"], parameters["aligned"]["seed"]) == ("celligner", 7)
    assert parameters["pathway_similarity"]["flavor"] == parameters["proportions"]["flavor"] == "ctdpathsim"
    assert parameters["pathway_similarity"]["groupby"] == "lineage"
    assert 0.5 < similarity().isna().to_numpy().mean() < 1
    assert not Path("out/reference.h5ad").exists()


def test_each_file_is_a_study(cohort, run, refused):
    tumors, lines = side(cohort, "rna", "tumor"), side(cohort, "rna", "cell_line")
    for name, part in {"t1": tumors[:50], "t2": tumors[50:], "a": lines[:12], "b": lines[12:]}.items():
        part.to_csv(f"{name}.csv", index_label="ModelID")
    files = "run --tumors t1.csv t2.csv --models a.csv b.csv --out out"
    assert "Merge the two" in refused(f"{files} --model-cna line_cna.csv line_cna.csv")
    assert run(f"{files} {SHEETS} {OMICS}").out.count("checked the alignment") == 1
    assert '"groupings": ["lineage", "subtype", "study"]' in Path("out/report.html").read_text(encoding="utf-8")
    studies = table("out/samples.csv")["study"]
    assert list(studies[tumors.index]) == ["t1.csv"] * 50 + ["t2.csv"] * 40
    assert list(studies[lines.index]) == ["a.csv"] * 12 + ["b.csv"] * 12
    for name in ("rankings", "model_gaps"):
        assert set(pd.read_csv(f"out/{name}.csv").query("label == 'study'")["group"]) == {"t1.csv", "t2.csv"}
    assert mudata.read_h5mu("out/result.h5mu")["cna"].n_obs == cohort["cna"].n_obs


def test_an_unlabelled_study_goes_by_its_files_name(cohort, run, monkeypatch):
    tumors, drawn, embedding = side(cohort, "rna", "tumor"), [], oa.pl.embedding
    monkeypatch.setattr(oa.pl, "embedding", lambda data, *a, **k: (drawn.append(data.obs), embedding(data, *a, **k)))
    tumors[:20].iloc[:, 5:].rename(index="my_{}".format).assign(EXTRA=1.5).to_csv("mine.csv", index_label="ModelID")
    tumors[20:].to_csv("public.csv", index_label="ModelID")
    said = run(f"run --tumors mine.csv public.csv --models lines.csv {SHEETS} --out out --no-report")
    assert "1 from mine.csv, 5 from public.csv" in said.err
    assert list(drawn[0]["lineage"][:21] == "mine.csv") == [True] * 20 + [False]
    assert re.search("from 3 studies.*each lineage and each study", Path("out/methods.txt").read_text())
    assert "--where study=mine.csv" in run("rank out").err
    assert "subtype" not in run("rank out/reference.h5ad --where subtype=sim_01a").err


def test_a_warning_names_the_option_for_its_own_file(cohort, run):
    side(cohort, "rna", "cell_line").T.assign(p_value=0.5).to_csv("tested.csv", index_label="gene")
    assert "--skip-column tested.csv=gene" in run(RUN.replace("lines.csv", "tested.csv")).err


def test_kinds_come_from_the_option_or_the_column(cohort, run):
    lines = side(cohort, "rna", "cell_line")
    lines[:8].to_csv("a.csv", index_label="ModelID")
    lines[8:].assign(kind=["pdx"] * 8 + [None] * 8).to_csv("b.csv", index_label="ModelID")
    run(RUN.replace("lines.csv", "organoid=a.csv --models b.csv") + f" {OMICS}")
    kinds = table("out/samples.csv")["kind"]
    assert list(kinds[lines.index]) == ["organoid"] * 8 + ["pdx"] * 8 + ["cell_line"] * 8


def test_ids_units_barcodes_normals_and_gaps(cohort, run, refused):
    tumors, cna = side(cohort, "rna", "tumor"), side(cohort, "cna", "tumor")
    patients = {name: f"TCGA-AA-{number:04}" for number, name in enumerate(tumors.index)}
    ensembl = {gene: f"ENSG{number:011}" for number, gene in enumerate(tumors)}
    pd.DataFrame({"symbol": list(ensembl), "ensembl_gene_id": list(ensembl.values())}).to_csv("hgnc.csv", index=False)
    messy = (2**tumors - 1).rename(index=lambda name: f"{patients[name]}-01A-11R", columns=lambda g: f"{ensembl[g]}.3")
    messy = messy.reindex([*messy.index, "TCGA-AA-0000-11A-11R", "TCGA-AA-9999-01A-11R"])
    messy.iloc[-2] = messy.iloc[0]
    messy.iloc[3, 5] = np.nan
    messy.T.to_csv("tumors.tsv", sep="\t", index_label="gene_id")
    cna.rename(index=patients).T.to_csv("tumor_cna.csv", index_label="gene")
    command = f"{RUN} --gene-sets sets.gmt --tumor-cna tumor_cna.csv --model-cna line_cna.csv"

    assert "--unit tumors.tsv=" in refused(command)
    assert "--hgnc" in refused(f"{command} --unit tumors.tsv=linear")
    said = run(f"{command} --unit tumors.tsv=linear --hgnc hgnc.csv").err
    assert "normal tissue" in said and "TCGA-AA-9999-01" in said and f"missing values (1): {tumors.columns[5]}" in said
    result = mudata.read_h5mu("out/result.h5mu")
    expected = tumors.drop(columns=tumors.columns[5]).rename(index=lambda name: f"{patients[name]}-01")
    pd.testing.assert_frame_equal(
        side(result, "rna", "tumor"), expected, atol=1e-4, check_index_type=False, check_column_type=False
    )
    assert side(result, "cna", "tumor").index.isin(expected.index).all()


def test_options_for_one_file_leave_the_others_alone(cohort, run):
    lines, cells = table("lines.csv"), cohort.uns["simulated"]["reference"]
    with pd.ExcelWriter("lines.xlsx") as book:
        table("models.csv").to_excel(book, sheet_name="notes")
        (2**lines - 1).copy().assign(passage=3).to_excel(book, sheet_name="rna")
    table("models.csv").rename_axis("ours").assign(sample=lines.index[::-1]).to_csv("models.csv")
    cells.to_df().T.to_csv("cells.csv", index_label="gene")
    cells.obs.to_csv("types.csv", index_label="sample")
    run(
        f"{RUN.replace('lines.csv', 'lines.xlsx')} {SHEETS} {OMICS} --meth-reference cells.csv "
        "--meth-reference-sheet types.csv --id-column models.csv=ours --worksheet lines.xlsx=rna "
        "--unit lines.xlsx=tpm --genes-in lines.xlsx=columns --skip-column lines.xlsx=passage"
    )
    np.testing.assert_allclose(similarity(), similarity("done"), atol=1e-3)
    found = table("out/samples.csv")
    assert found["lineage"].to_dict() == cohort.obs["lineage"].to_dict() and found["passage"].count() == 24
    assert set(table("out/proportions.csv")) == set(table("done/proportions.csv"))


def test_probes_windows_and_segments(cohort, run, refused):
    betas, cna = side(cohort, "meth", "tumor"), side(cohort, "cna", "tumor")
    probes = {gene: f"cg{number:08}" for number, gene in enumerate(betas)}
    betas.rename(columns=probes).T.to_csv("tumor_meth.csv", index_label="probe")
    table("cells.csv").rename(index=probes).to_csv("cells.csv", index_label="probe")
    manifest = {"IlmnID": probes.values(), "UCSC_RefGene_Name": list(probes), "UCSC_RefGene_Group": "TSS200"}
    pd.DataFrame(manifest).to_csv("manifest.csv", index=False)
    windows = table("line_meth.csv").reset_index()
    windows.set_axis(windows["gene"] + "_1_100_1100").to_csv("line_meth.csv", index_label="TSS_id")
    places = pd.DataFrame({"gene": cna.columns, "chrom": 1, "start": np.arange(300) * 100 + 1}).eval("end = start + 50")
    places.to_csv("genes.csv", index=False)
    segments = cna.rename_axis("Sample").reset_index().melt("Sample", var_name="gene", value_name="Segment_Mean")
    segments.merge(places)[["Sample", "chrom", "start", "end", "Segment_Mean"]].to_csv("tumor_cna.csv", index=False)
    command = f"{RUN} {OMICS} --meth-reference cells.csv"

    assert "--manifest" in refused(command)
    assert "--gene-positions" in refused(f"{command} --manifest manifest.csv")
    run(f"{command} --manifest manifest.csv --gene-positions genes.csv")
    assert record()["parameters"]["proportions"]["modality"] == "meth_probes"
    found, expected = (mudata.read_h5mu(f"{folder}/result.h5mu") for folder in ("out", "done"))
    for modality in ("meth", "cna"):
        np.testing.assert_allclose(found[modality][:, expected[modality].var_names].X, expected[modality].X, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--models nowhere.csv", "nowhere.csv does not exist"),
        ("--models tumor=lines.csv", "cannot be a kind"),
        ("--keep 0", "--keep"),
        ("--seed -1", "--seed"),
        ("--flavor seurat", "celligner"),
        ("--unit tpm", "FILE=VALUE"),
        ("--unit lines.csv=reads", "'counts'"),
        ("--unit cells.csv=tpm", "none of the inputs"),
        ("--tumor-meth tumor_meth.csv", "--tumor-meth needs --gene-sets"),
        ("--flavor ctdpathsim", "--gene-sets"),
        ("--genes celligner", "--hgnc"),
        ("--tumor-sheet clinical.csv --label stage", "lineage, subtype"),
        ("--tumor-sheet models.csv", "models.csv: No column"),
        ("--tumors clinical.csv", "sheet options"),
        ("--gene-sets sets.gmt --drivers models.csv", "'symbol'"),
        ("--gene-sets sets.gmt --tumor-meth line_meth.csv", "--tumor-sheet"),
        ("--out lines.csv", "is a file"),
    ],
)
def test_bad_options_are_refused_before_the_work(options, said, refused, monkeypatch):
    monkeypatch.setattr(oa.tl, "align", lambda *_, **__: pytest.fail("the alignment was started"))
    assert said in refused(f"{RUN} {options}")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x,a,b\nc,1,2\nd,3,4\n", "--genes-in 'my file.csv'=VALUE"),
        ("gene\ta\tb\nTP53\t1,234\t2.5\nEGFR\t3.5\t4,567\n", "my file.csv"),
        ("Sample,chrom,start,end,Segment_Mean\na,1,1,50,0.1\na,2,1,50,0.3\n", "--tumor-cna"),
        ("gene,a,b\nTP53,-1.5,2.5\nEGFR,3.5,-400\n", "--unit 'my file.csv'="),
    ],
)
def test_a_refused_file_is_cured_by_an_option(text, said, refused):
    Path("my file.csv").write_text(text)
    assert said in refused([*RUN.split(), "--tumors", "my file.csv"])


def test_too_little_memory_is_cured_by_an_option(refused, monkeypatch):
    monkeypatch.setattr("oncoalign.tl._similarity.BYTES_PER_PAIR", 1e15)
    assert "--keep 100" in refused(RUN)


def test_only_the_cure_is_reworded_and_only_with_options_that_exist(capsys):
    cause = "Sample '`unit=` {} obs[1]' is odd."
    assert worded(InputError(cause, "Pass {}.", "labels", "a b")) == f"{cause} Pass --skip-column FILE='a b'."
    assert worded(InputError(cause, "Pass {}.", "no_such_option")) == cause
    for command in ("run", "rank", "project"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    assert set(re.findall(r"--[\w-]+", " ".join(OPTIONS.values()))) <= set(capsys.readouterr().out.split())


def test_swapped_files_and_mostly_missing_genes_are_refused(cohort, refused):
    lines = side(cohort, "rna", "cell_line")
    lines.assign(kind="tumor").to_csv("lines.csv", index_label="ModelID")
    assert "order of the files" in refused(RUN)
    lines.mask(np.random.default_rng(0).random(lines.shape) < 0.2).to_csv("lines.csv", index_label="ModelID")
    assert "most genes have missing values" in refused(RUN)


def test_an_input_keeps_its_own_clusters(run, refused):
    sheet = table("clinical.csv")
    sheet.rename(columns={"subtype": "leiden"}).to_csv("clinical.csv")
    assert "input_leiden" in refused(f"{RUN} {SHEETS} --label leiden")
    run(f"{RUN} {SHEETS} --label input_leiden")
    assert set(table("out/rankings.csv")["group"]) == set(sheet["subtype"])


def test_a_score_for_no_pair_does_not_lose_the_alignment(cohort, run):
    Path("sets.gmt").write_text("\t".join(["everything", "", *cohort["rna"].var_names]))
    assert "100% of the pairs" in run(f"{RUN} --gene-sets sets.gmt --flavor ctdpathsim".replace("--no-report", "")).err
    assert Path("out/rankings.csv").exists() and not Path("out/multiomic_rankings.csv").exists()


def test_names_stay_text_in_tables(cohort, run):
    lines = side(cohort, "rna", "cell_line")
    lines.rename(index={lines.index[0]: "=1+1"}).to_csv("lines.csv", index_label="ModelID")
    run(f"{RUN} --tumor-sheet clinical.csv")
    for name in ("calls", "rankings", "samples"):
        text = Path(f"out/{name}.csv").read_text()
        assert text.count("'=1+1") == text.count("=1+1") > 0


def test_rank(run, refused):
    ranked = table("done/rankings.csv").query("group == 'sim_02'")
    run("rank done --where lineage=sim_02 --out all.csv")
    pd.testing.assert_frame_equal(table("all.csv"), ranked.drop(columns="group").set_index("model"))
    shown = run("rank done/result.h5mu --where lineage=sim_02 --top 3").out.splitlines()
    assert [line.split()[0] for line in shown] == ["model", *ranked["model"][:3]]
    run("rank done --where lineage=sim_01 --where lineage=sim_02 --by multiomic --out two.csv")
    assert table("two.csv")["n_tumors"].max() == table("clinical.csv")["lineage"].isin(["sim_01", "sim_02"]).sum()
    assert "rank_pathway_similarity" in run(f"rank done --by consensus --tumors {table('clinical.csv').index[0]}").out
    assert len(run("rank done --panel 2").out.splitlines()) == 3
    assert "'sim_01'" in refused("rank done --where lineage=liver")
    assert "lineage" in refused("rank done --where tissue=liver")
    assert "samples.csv" in refused("rank done --tumors nobody")
    assert "--force" in refused("rank done --out all.csv")
    assert "not a result" in refused("rank lines.csv")


@pytest.mark.parametrize("result", ["done", "done/result.h5mu", "done/reference.h5ad"])
def test_project_gives_known_lines_their_calls(result, run):
    table("lines.csv").rename(index="new_{}".format, columns=str.lower).to_csv("new.csv")
    run(f"project {result} --query new.csv --kind cell_line --top 2 --out out")
    calls = table("done/calls.csv").query("label == 'lineage' and not unmatched").rename(index="new_{}".format)
    assert (table("out/projected.csv")["lineage_pred"][calls.index] == calls["call"]).all()
    nearest = table("out/projected_nearest.csv").query("kind == 'cell_line' and rank == 1")
    assert list("new_" + nearest["neighbor"]) == list(nearest.index) and len(nearest) == 24
    assert ad.read_h5ad("out/projected.h5ad").obsm["X_umap"].shape == (24, 2)
    assert Path("out/projected.html").exists()


def test_project_takes_off_the_offset_of_a_bridge(run, refused):
    lines = table("lines.csv")
    (lines + np.random.default_rng(0).uniform(0, 5, lines.shape[1])).to_csv("shifted.csv")
    assert "not a reference" in refused("project lines.csv --query lines.csv --out out")
    run("project done --query lines.csv --out plain --no-report")
    run("project done --query shifted.csv --bridge shifted.csv lines.csv --out out --no-report")
    pd.testing.assert_frame_equal(table("out/projected.csv"), table("plain/projected.csv"), atol=1e-2)


def test_a_dask_cluster_gives_the_same_result(cohort, run, monkeypatch):
    distributed = pytest.importorskip("distributed")
    tumors, lines = (ad.AnnData(side(cohort, "rna", kind).copy()) for kind in ("tumor", "cell_line"))
    tumors.X = np.where(np.arange(300) == 7, np.nan, tumors.X).astype(np.float32)
    lines.X = sparse.csr_matrix(lines.X)
    oa.io.write(tumors, "tumors.h5ad")
    oa.io.write(lines, "lines.zarr")
    command = "run --tumors tumors.h5ad --models lines.zarr --no-report"
    run(f"{command} --out plain")
    align, seen = oa.tl.align, []
    monkeypatch.setattr(oa.tl, "align", lambda data, **options: (seen.append(data["rna"].X), align(data, **options)))
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        run(f"{command} --out out --scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.n_tasks > 0
    assert hasattr(seen[0], "dask") and seen[0].shape == (114, 299)
    np.testing.assert_allclose(similarity(), similarity("plain"), atol=1e-3)


def test_real_models_of_several_kinds(shared, run):
    folder = shared / "data/expression"
    run(f"run --tumors {folder}/pdac_tumors.h5ad --models {folder}/pdac_models.h5ad --out out")
    assert table("out/calls.csv")["kind"].value_counts().to_dict() == {"pdx": 37, "fibroblast": 6, "cell_line": 3}


def test_real_breast_cohort(shared, run):
    files = {"--gene-sets": "annotation/reactome.gmt.gz", "--drivers": "annotation/intogen_drivers.tsv"}
    for option, name in (("--tumor", "breast_tumors"), ("--model", "lines")):
        files[f"{option}s"] = f"multiomic/{name}_rna.h5ad"
        files |= {f"{option}-{modality}": f"multiomic/{name}_{modality}.h5ad" for modality in ("meth", "cna")}
    run("run --out out --no-report " + " ".join(f"{option} {shared}/data/{file}" for option, file in files.items()))
    run("rank out --where pam50=Basal --by multiomic --top 3 --out best.csv")
    assert set(table("best.csv")["subtype"]) == {"basal"}
