"""Machines as clusters and containers have them: with limits on memory, and nowhere to cache."""

import os
import subprocess
import sys

import pytest

import oncoalign as oa
from oncoalign._utils import memory
from oncoalign._utils.checks import check_fits

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
MB = 10**6


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": 90 * MB, "memory.current": 70 * MB, "memory.stat": f"anon 5\ninactive_file {30 * MB}"}),
        (
            "0::/job/step",
            {
                "job/step/memory.max": "max",
                "job/memory.max": 90 * MB,
                "job/memory.current": 40 * MB,
                "job/memory.stat": "",
            },
        ),
        (
            "5:cpu:/docker/abc\n4:memory:/docker/abc\n0::/",
            {
                "memory/memory.limit_in_bytes": 90 * MB,
                "memory/memory.usage_in_bytes": 70 * MB,
                "memory/memory.stat": f"total_active_file {10 * MB}\ntotal_inactive_file {20 * MB}",
            },
        ),
    ],
    ids=["container", "Slurm job", "container with version 1"],
)
def test_a_control_groups_limit_is_seen(membership, files, tmp_path, monkeypatch):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n" if text else "")
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CONTROL_GROUPS", tmp_path)
    check_fits(49 * MB, "This", "Take less.")
    with pytest.raises(MemoryError, match=r"0\.05 GB is free under this container's or job's limit\. Take less\."):
        check_fits(51 * MB, "This", "Take less.")


@linux
@pytest.mark.parametrize(("name", "field", "flag"), [("RLIMIT_AS", "vms", "-v"), ("RLIMIT_DATA", "data", "-d")])
def test_a_ulimit_is_seen(name, field, flag):
    import resource

    import psutil

    kind = getattr(resource, name)
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (getattr(psutil.Process().memory_info(), field) + 300 * MB, before[1]))
    try:
        check_fits(200 * MB, "This", "")
        with pytest.raises(MemoryError, match=f"under ulimit {flag}"):
            check_fits(400 * MB, "This", "")
    finally:
        resource.setrlimit(kind, before)


def run_with_a_kernel(folder, before="", after=""):
    """Run a script whose folder and home take no cache: files are in the way, which stops even root."""
    (folder / "__pycache__").touch()
    (folder / "script.py").write_text(
        f"import numba\nfrom oncoalign._utils import compiled\n{before}\n"
        f"double = compiled.kernel()(lambda x: 2 * x)\nassert double(2) == 4\n{after}\n"
    )
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(folder / "__pycache__"))
    subprocess.run([sys.executable, "-B", folder / "script.py"], env=environment, cwd=folder, check=True)


@linux
def test_kernels_run_with_nowhere_to_cache(tmp_path):
    # From here on the package's own folder is out of reach too, and a library's cached kernel must still work.
    library = "compiled.provide_cache.__code__ = compiled.provide_cache.__code__.replace(co_filename=__file__)"
    run_with_a_kernel(tmp_path, after=f"{library}\ncompiled.provide_cache()\nnumba.njit(cache=True)(lambda: 1)()")


@linux
def test_kernels_are_cached_but_run_when_the_cache_is_full(tmp_path):
    choose = "numba.config.CACHE_DIR = 'cache'"
    run_with_a_kernel(tmp_path, f"{choose}\nimport resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))")
    assert not list(tmp_path.rglob("*.nbc"))
    run_with_a_kernel(tmp_path, choose)
    assert list(tmp_path.rglob("*.nbc"))


def test_free_memory_is_not_looked_up_for_each_small_read(tmp_path, monkeypatch):
    checks, path = [], tmp_path / "table.csv"
    path.write_text("gene,a,b\n" + "".join(f"G{i},1.2345,6.78901\n" for i in range(500_000)))
    monkeypatch.setattr("oncoalign.io._text.limits.check_fits", lambda *given: checks.append(given))
    assert oa.io.read_matrix(path, genes_in="rows").shape == (2, 500_000)
    assert 0 < len(checks) < 30
