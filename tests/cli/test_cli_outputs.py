"""Whatever happens to a command, the user's files and earlier results stay whole."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import oncoalign as oa
from oncoalign.cli import main

RUN = ["run", "--tumors", "tumor.h5ad", "--models", "cell_line.h5ad", "--out", "out", "--no-report"]
AGAIN = [*RUN, "--force", "--seed", "1"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def contents(folder="."):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    rna = oa.datasets.simulate(n_tumors=200, n_models=24, n_genes=300, modalities=["rna"])["rna"]
    for kind in ("tumor", "cell_line"):
        oa.io.write(rna[rna.obs["kind"] == kind].copy(), folder / f"{kind}.h5ad")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(RUN) == 0
    (folder / "out/notes.txt").write_text("mine")
    return folder


@pytest.fixture
def before(earlier, tmp_path, monkeypatch, capsys):
    """Work beside an earlier result, and return all that is there."""
    monkeypatch.chdir(shutil.copytree(earlier, tmp_path / "here"))
    capsys.readouterr()
    return contents()


def test_a_clash_is_refused_before_anything_is_read(before, capsys):
    assert main(RUN) == 1
    printed = capsys.readouterr()
    assert "--force" in printed.err and not printed.out
    assert contents() == before


def test_force_replaces_the_whole_result_and_nothing_else(before):
    Path("out/proportions.csv").write_text("mine too")
    assert main([*AGAIN, "--flavor", "celligner"]) == 0
    assert not Path("out/reference.h5ad").exists()
    assert Path("out/calls.csv").read_bytes() != before["out/calls.csv"]
    assert (Path("out/notes.txt").read_text(), Path("out/proportions.csv").read_text()) == ("mine", "mine too")
    assert not list(Path("out").glob(".*"))


@pytest.mark.parametrize("given", ["out/samples.csv", "link.csv"])
def test_an_input_is_never_replaced(given, before, capsys):
    Path("link.csv").symlink_to("out/samples.csv")
    before = contents()
    assert main([*AGAIN, "--tumor-sheet", given]) == 1
    assert "is an input" in capsys.readouterr().err
    assert contents() == before


def test_a_file_that_appears_meanwhile_is_kept(before, monkeypatch):
    umap = oa.tl.umap
    monkeypatch.setattr(oa.tl, "umap", lambda *a, **k: (Path("new/calls.csv").write_text("mine"), umap(*a, **k)))
    assert main([*RUN, "--out", "new"]) == 1
    assert contents("new") == {"new/calls.csv": b"mine"}


def test_a_failed_move_is_undone(before, monkeypatch):
    rename = Path.replace

    def failing(source, target):
        if target == Path("out/result.h5mu") and source.suffix != ".old":
            raise PermissionError(13, "Permission denied", str(target))
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    assert main(AGAIN) == 1
    assert contents() == before


@posix
def test_a_signal_during_the_moves_lets_them_finish(before, monkeypatch):
    rename = Path.replace

    def interrupted(source, target):
        if Path("out") in (source.parent, target.parent):
            signal.raise_signal(signal.SIGINT)
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    assert main(AGAIN) == 0
    assert contents().keys() == before.keys()
    assert '"seed": 1' in Path("out/run.json").read_text()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_signal_inside_a_destructor_still_stops_the_run(before, monkeypatch):
    write, dying = oa.io.write, type("Dying", (), {"__del__": lambda _: signal.raise_signal(signal.SIGINT)})
    monkeypatch.setattr(oa.io, "write", lambda *given, **more: (write(*given, **more), dying()))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        assert main([*AGAIN, "--quiet"]) == 130
    finally:
        signal.signal(signal.SIGINT, usual)
    assert contents() == before


def test_a_bug_gives_one_line_and_leaves_no_folder(before, monkeypatch, capsys):
    monkeypatch.setattr(oa.tl, "align", lambda *_, **__: {}["oops"])
    assert main([*RUN, "--out", "new/deeper"]) == 1
    assert [line[:37] for line in capsys.readouterr().err.splitlines()] == ["oncoalign: error: Unexpected KeyError"]
    assert contents() == before
    with pytest.raises(KeyError):
        main([*AGAIN, "--debug"])


@posix
@pytest.mark.parametrize(("stop", "after"), [(signal.SIGINT, "reading"), (signal.SIGTERM, "made rankings.csv")])
def test_a_signal_leaves_the_earlier_result(stop, after, before):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell that runs the tests in the background hands down an ignored SIGINT.
    listen = {"preexec_fn": lambda: signal.signal(stop, signal.SIG_DFL)}
    with subprocess.Popen([sys.executable, "-m", "oncoalign", *AGAIN], **pipes, **listen) as process:
        assert any(after in line for line in process.stdout)
        process.send_signal(stop)
        errors = process.communicate()[1]
    assert process.returncode == 128 + stop
    assert errors == "oncoalign: error: Interrupted. No result was written or changed.\n"
    assert contents() == before


@posix
def test_a_full_disk_leaves_the_earlier_result(before):
    import resource

    room = len(before["out/reference.h5ad"]) - 5_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run([sys.executable, "-m", "oncoalign", *AGAIN], capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 1 and "made map.png" in done.stdout
    assert done.stderr.startswith("oncoalign: error: Cannot write to out:") and done.stderr.count("\n") == 1
    assert contents() == before
