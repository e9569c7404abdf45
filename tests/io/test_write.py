"""What is saved comes back whole, and a failure leaves the earlier file."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping

import anndata as ad
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oncoalign as oa
from oncoalign.io._hdf5 import _PatientFile

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

#: It runs in a process of its own, since a crash may come as late as the exit.
FILL_THE_DISK = """
import errno, os, resource, sys
import oncoalign as oa

mdata = oa.datasets.simulate(n_tumors=40, n_models=12, n_genes=150)
for name, data in {"x.h5mu": mdata, "x.h5ad": mdata["rna"]}.items():
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    oa.io.write(data, name)
    earlier = open(name, "rb").read()
    for room in [*range(0, len(earlier), len(earlier) // 11), len(earlier) - 1]:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        try:
            oa.io.write(data, name)
            sys.exit(f"{name} was written into {room} bytes")
        except OSError as error:
            assert (error.errno, error.filename) == (errno.EFBIG, name)
        assert open(name, "rb").read() == earlier
"""


def assert_equal(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, ad.AnnData):
        for slot in ("X", "obs", "var", "obsm", "varm", "obsp", "varp", "layers", "uns"):
            assert_equal(getattr(found, slot), getattr(expected, slot))
    elif isinstance(expected, Mapping):
        assert set(found) == set(expected)
        for key in expected:
            assert_equal(found[key], expected[key])
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected)
    else:
        np.testing.assert_array_equal(*(x.toarray() if sparse.issparse(x) else x for x in (found, expected)))


@pytest.fixture
def small():
    return oa.datasets.simulate(n_tumors=40, n_models=12, n_genes=150)


def test_the_files_hold_what_the_libraries_own_writers_save(aligned, tmp_path):
    aligned.obs["remark"] = pd.Series(["odd", "odd"], index=aligned.obs_names[:2], dtype=object)
    aligned["rna"].raw = aligned["rna"].copy()
    oa.io.write(aligned, tmp_path / "ours.h5mu")
    oa.io.write(aligned["rna"], tmp_path / "ours.h5ad")
    with ad.settings.override(allow_write_nullable_strings=True):
        aligned.write_h5mu(tmp_path / "theirs.h5mu")
    assert (tmp_path / "ours.h5mu").read_bytes().startswith(b"MuData (format-version=0.1.0;")
    ours, theirs = (mudata.read_h5mu(tmp_path / f"{name}.h5mu") for name in ("ours", "theirs"))
    assert list(ours.mod) == list(theirs.mod)
    for slot in ("obs", "var"):
        pd.testing.assert_frame_equal(getattr(ours, slot), getattr(theirs, slot), check_like=True)
    for slot in ("mod", "obsm", "varm", "obsp", "varp", "uns", "obsmap", "varmap"):
        assert_equal(dict(getattr(ours, slot)), dict(getattr(theirs, slot)))
    assert_equal(ad.read_h5ad(tmp_path / "ours.h5ad"), theirs["rna"])
    assert_equal(ours["rna"].raw.X, theirs["rna"].raw.X)
    assert mudata.read_h5mu(tmp_path / "ours.h5mu", backed=True)["rna"].X.shape == aligned["rna"].shape


@posix
def test_a_full_disk_is_a_plain_error_wherever_it_strikes(tmp_path):
    done = subprocess.run([sys.executable, "-Wignore", "-c", FILL_THE_DISK], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    assert sorted(os.listdir(tmp_path)) == ["x.h5ad", "x.h5mu"]


@posix
def test_an_interruption_inside_a_write_leaves_the_earlier_file(small, tmp_path, monkeypatch):
    (tmp_path / "x.h5mu").write_text("earlier")
    write, signals = _PatientFile.write, [signal.SIGINT]

    def interrupted(file, data):
        if signals and file.tell() > 20_000:
            os.kill(os.getpid(), signals.pop())
        return write(file, data)

    monkeypatch.setattr(_PatientFile, "write", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell hands it down ignored
    with pytest.raises(KeyboardInterrupt):
        oa.io.write(small, tmp_path / "x.h5mu")
    signal.signal(signal.SIGINT, handler)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("suffix", ["h5mu", "zarr"])
def test_a_kind_may_hold_a_slash(small, suffix, tmp_path):
    table = small["rna"].to_df()
    kinds = {"tumor": table[:40], "PDX/organoid": table[40:46], "PDX_organoid": table[46:].iloc[:, 3:]}
    mdata = oa.pp.combine(**kinds)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.io.write(mdata, tmp_path / f"x.{suffix}")
    found = getattr(mudata, f"read_{suffix}")(tmp_path / f"x.{suffix}")
    assert found.obs["kind"].value_counts().to_dict() == {kind: len(part) for kind, part in kinds.items()}
    np.testing.assert_equal(dict(found.uns["combine"]), dict(mdata.uns["combine"]))
    assert oa.get.rank_models(found).to_csv() == oa.get.rank_models(mdata).to_csv()
    shifts = [oa.get.gene_statistic(found, "correction", which=kind) for kind in list(kinds)[1:]]
    assert not np.allclose(*shifts)


def test_thousands_of_columns_come_back(tmp_path):
    obs = pd.DataFrame(np.arange(8400.0).reshape(2, -1), index=["a", "b"]).add_prefix("measurement_")
    oa.io.write(ad.AnnData(obs=obs), tmp_path / "wide.h5ad")
    assert ad.read_h5ad(tmp_path / "wide.h5ad").obs.to_dict() == obs.to_dict()


def test_a_table_is_what_its_name_says(tmp_path):
    table = pd.DataFrame({"a": [1], "b": [2]})
    for name in ("x.xlsx", "x.XLS", "x.parquet"):
        with pytest.raises(ValueError, match=r"\.csv or \.tsv"):
            oa.io.write_table(table, tmp_path / name)
    assert not list(tmp_path.iterdir())
    for name, separator in (("x.csv", ","), ("x.TSV", "\t"), ("x.tsv.gz", "\t"), ("x.txt", ",")):
        oa.io.write_table(table, tmp_path / name)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name, sep=separator), table)


@pytest.mark.parametrize("name", ["x.h5mu", "x.zarr"])
def test_other_work_runs_meanwhile_and_its_failure_saves_nothing(name, tmp_path):
    mdata, done = oa.datasets.simulate(n_tumors=40, n_models=12, n_genes=150), []
    with pytest.raises(ZeroDivisionError):
        oa.io.write(mdata, tmp_path / name, meanwhile=lambda: 1 / 0)
    assert not any(tmp_path.iterdir())
    oa.io.write(mdata, tmp_path / name, meanwhile=lambda: done.append((tmp_path / name).exists()))
    assert done == [False]
    read = mudata.read_zarr if name.endswith("zarr") else mudata.read_h5mu
    np.testing.assert_array_equal(read(str(tmp_path / name))["rna"].X, mdata["rna"].X)
