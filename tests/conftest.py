"""Fixtures for all tests. Those built on the real data skip when `../shared` is absent."""

import importlib.util
import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import oncoalign as oa

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SHARED = Path(os.environ.get("ONCOALIGN_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real cohorts and the R outputs (../shared) are not here")
    return SHARED


@pytest.fixture(scope="session")
def oracle(shared):
    """Read a table of R's inputs or outputs. A name without a suffix is a Parquet file."""

    def read(name):
        path = shared / "oracles" / name
        return pd.read_csv(path, sep="\t") if path.suffix == ".tsv" else pd.read_parquet(path.with_suffix(".parquet"))

    return read


@pytest.fixture(scope="session")
def yardstick(shared):
    spec = importlib.util.spec_from_file_location("yardstick", shared / "yardstick.py")
    module = sys.modules["yardstick"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def _simulated():
    return oa.datasets.simulate()


@pytest.fixture
def simulated(_simulated):
    """A fresh copy of the simulated cohort."""
    return _simulated.copy()


@pytest.fixture(scope="session")
def _aligned(_simulated):
    mdata = _simulated.copy()
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    return mdata


@pytest.fixture
def aligned(_aligned):
    """A fresh copy of the simulated cohort, aligned, with its similarity and lineage calls."""
    return _aligned.copy()
