"""One browser, and a few pages that the tests share. `ONCOALIGN_BROWSER=firefox` takes Firefox for Chromium."""

import os
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import oncoalign as oa

from .reader import KEEP_DOWNLOADS, NO_WEBGL, Reader

QUIET = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="the browser tests need playwright")
    name = os.environ.get("ONCOALIGN_BROWSER", "chromium")
    if not (path := shutil.which(name) or shutil.which(f"{name}-esr")):
        pytest.skip(f"the browser tests need {name} on PATH")
    with sync_api.sync_playwright() as playwright:
        if name == "firefox":  # an ordinary Firefox, driven over WebDriver BiDi
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:  # with WebGL, even without a graphics card
            yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--enable-unsafe-swiftshader"])


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("this needs what only Chromium offers a test: touch, double clicks, downloads or WebGL")


@pytest.fixture(scope="package")
def visit(browser, tmp_path_factory):
    """Open a page from disk, and on leaving it check that it made no request and met no error."""

    @contextmanager
    def visit(text, before="", framed=False, **options):
        path = tmp_path_factory.mktemp("report") / "report.html"
        path.write_text(text, encoding="utf-8")
        page, requests, errors = browser.new_page(viewport={"width": 1280, "height": 720}, **options), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.add_init_script(before if framed else before + KEEP_DOWNLOADS)
        page.goto(path.as_uri())
        reader = Reader(page)
        if framed:
            page.frame_locator("iframe").locator("body[aria-busy=false]").wait_for()
        else:
            reader.wait()
        yield reader
        page.close()
        assert not [url for url in requests if not url.startswith(("blob:", "data:", path.as_uri()))]
        assert not errors

    return visit


@pytest.fixture(scope="package")
def cohort(_aligned):
    """A cohort whose map has one strip for each lineage, at 1, 2, ..., and its first model alone at (0, 1.5)."""
    mdata = _aligned.copy()
    shares = [0.6, 0.3, 0.01] * np.where(mdata.obs[["lineage"]] == "sim_01", [0.2, 3, 1], 1)
    mutated = (np.random.default_rng(0).random(shares.shape) < shares).astype(np.float32)
    mutated[-30:, 0] = np.nan  # a panel without TP53
    mdata.mod["mut"] = AnnData(pd.DataFrame(mutated, mdata.obs_names, ["TP53", "KRAS", "BRAF"]))
    mdata.update()
    oa.tl.classify(mdata, "subtype")
    oa.tl.pathway_similarity(mdata, gene_sets=mdata.uns["simulated"]["gene_sets"])
    places = np.random.default_rng(0).uniform([-0.2, -0.7], [0.2, 0.7], (mdata.n_obs, 2))
    places[:, 0] += mdata.obs["lineage"].cat.codes + 1
    places[np.argmax(mdata.obs["kind"] != "tumor")], places[-1] = (0, 1.5), (0, -1.5)
    mdata.obsm["X_umap"], mdata.obsm["X_umap_unaligned"] = places, places + 50
    return mdata


@pytest.fixture(scope="package")
def named(cohort):
    """Samples named as in TCGA and DepMap, with 110 subtypes, of which the tumors have the last five."""
    obs = cohort.obs[["kind", "lineage"]].astype(object).replace({"sim_01": "skin", "sim_02": "pancreas"})
    is_model, numbers = (obs["kind"] != "tumor").to_numpy(), np.arange(len(obs))
    usual = ["MCF-7", "PECAPJ15", "HCT116", "HCT-15", *(f"L{i * 37 % 150}" for i in range(4, 150))]
    obs = obs.join(pd.DataFrame({"name": usual, "depmap_id": [f"ACH-{i:06}" for i in range(150)]}, obs.index[is_model]))
    obs["subtype"] = [f"type {i:03}" for i in np.where(is_model, numbers % 105, 105 + numbers % 5)]
    obs.loc[~is_model & (obs["lineage"] == "pancreas"), "subtype"] = "adenocarcinoma"
    obs["project"] = obs["lineage"].where(~is_model).map({"pancreas": "P-ONE", "sim_03": "P-TWO"})
    obs["purity"] = np.where(is_model, np.nan, numbers % 100 / 100).astype(np.float32)
    obs["reads"] = 1234.567 * (numbers % 7)
    obs.index = np.where(is_model, obs.index, [f"TCGA-05-{i:04}-01" for i in numbers])
    return AnnData(obs=obs, obsm={"X_umap": cohort.obsm["X_umap"]}, obsp={"similarity": cohort.obsp["similarity"]})


@pytest.fixture(scope="package")
def query(cohort):
    """Three models as new samples, and one with its genes out of step. The star "a" lies on the name of sim_01."""
    values = cohort["rna"].X[-4:].copy()
    values[3] = np.random.default_rng(0).permutation(values[3])
    query = AnnData(values, obs=pd.DataFrame(index=["a", "b", "mine", "odd"]), var=cohort["rna"].var[[]])
    oa.tl.project(query, oa.tl.build_reference(cohort, labels="lineage"))
    query.obsm["X_umap"] = np.array([[1, 0.1], [3, 1.2], [5, 0], [7, -1.2]])
    return query


def shared_page(make, before=""):
    """Make a fixture that loads a page once. Each test gets it at its first view."""

    def loaded(visit, request):
        with visit(make(request.getfixturevalue).html, before) as reader:
            yield reader

    return pytest.fixture(scope="package")(loaded)


_page = shared_page(lambda get: oa.report.show(get("cohort")))
_named_page = shared_page(lambda get: oa.report.show(get("named")), NO_WEBGL)
_own_page = shared_page(lambda get: oa.report.show(get("cohort"), query=get("query")))


@pytest.fixture
def reader(_page):
    return _page.restart()


@pytest.fixture
def named_reader(_named_page):
    return _named_page.restart()


@pytest.fixture
def own_reader(_own_page):
    return _own_page.restart()
