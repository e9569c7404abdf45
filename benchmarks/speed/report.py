"""Build time, file size and time to open of the report, on a simulated cohort of the Celligner paper's size.

It has both similarities and 100 groups of tumors. The last rows show what the rounding of scores costs a lasso.
Opening needs playwright, and Chromium on PATH.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import oncoalign as oa
from benchmarks.common import PAPER_SIZE, seconds
from benchmarks.tables import markdown

N_GROUPS = 100
FLAGS = ["--disable-quic", "--disable-background-networking", "--enable-unsafe-swiftshader"]
DRAWN = "body[aria-busy=false]"


def cohort(n_tumors, n_models):
    """Simulate and analyse a cohort. The page holds no genes, so their number is left small."""
    mdata = oa.datasets.simulate(n_tumors=n_tumors, n_models=n_models)
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.classify(mdata, "lineage")
    oa.tl.pathway_similarity(mdata, gene_sets=mdata.uns["simulated"]["gene_sets"])
    oa.tl.umap(mdata)
    oa.tl.umap(mdata, aligned=False)
    tumors = mdata.obs[mdata.obs["kind"] == "tumor"].sort_values("subtype")
    parts = np.arange(n_tumors) * (N_GROUPS - tumors["lineage"].nunique()) // n_tumors
    mdata.obs["part"] = pd.Series(parts, index=tumors.index).astype(str)
    return mdata


def exported(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return pd.read_csv(download.value.path())


def in_browser(path, mdata):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        yield (
            "Open, until the map and a table are drawn (s)",
            seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector(DRAWN))),
        )
        # The clusters are not ranked beforehand, so the page ranks one as it does a lasso.
        page.select_option("#color", label="subtype")
        cluster = page.locator("#legend").get_by_role("button", name="sim_01a", exact=True)
        cluster.wait_for()
        yield (
            "Rank a first selection in the page (s)",
            seconds(lambda: (cluster.click(), page.wait_for_selector(DRAWN))),
        )
        found = exported(page, "Export CSV").set_index("model")
    exact = oa.get.rank_models(mdata, {"subtype": "sim_01a"}).head(20)
    yield "Its best 20: largest error in rank", (found["rank"] - exact["rank"]).abs().max()
    yield "Its best 20: largest error in similarity", (found["similarity"] - exact["similarity"]).abs().max()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tumors", type=int, default=PAPER_SIZE["n_tumors"])
    parser.add_argument("--models", type=int, default=PAPER_SIZE["n_models"])
    arguments = parser.parse_args()
    if not shutil.which("chromium"):
        sys.exit("This benchmark needs chromium on PATH.")
    mdata = cohort(arguments.tumors, arguments.models)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        figures = {"Build (s)": seconds(lambda: oa.report.write(mdata, path, groupby=["lineage", "part"]))}
        figures["File size (MB)"] = path.stat().st_size / 1e6
        figures.update(in_browser(path, mdata))
    table = pd.Series({name: f"{value:.3g}" for name, value in figures.items()}, name="value")
    markdown(f"{arguments.tumors:,} tumors by {arguments.models:,} models", table.rename_axis("figure").to_frame())
