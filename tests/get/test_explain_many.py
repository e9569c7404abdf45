"""Explaining many models at once."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import oncoalign as oa

WANTED = {"sim_01": ["SIM-M001", "SIM-M002"], "sim_02": ["SIM-M001"]}


@pytest.mark.parametrize("pathways", [False, True])
def test_many_pairs_give_the_strongest_rows_of_each(aligned, pathways):
    sets = aligned.uns["simulated"]["gene_sets"]
    explain = partial(oa.get.explain_pathways, gene_sets=sets) if pathways else oa.get.explain_genes
    table = explain(aligned, WANTED, groupby="lineage", top=3).sort_index(level=[0, 1], sort_remaining=False)
    for group, models in WANTED.items():
        for model in models:
            one = explain(aligned, model, {"lineage": group}).query("status != 'neutral'")
            pd.testing.assert_frame_equal(table.loc[group, model], one.groupby("status", observed=True).head(3))


def test_the_others_are_all_but_the_model_and_the_tumors(aligned):
    table = oa.get.explain_genes(aligned, "SIM-M001", {"lineage": "sim_01"}, layer=None)
    values = aligned["rna"].to_df().astype(float)[table.index]
    others = values.drop(["SIM-M001", *aligned.obs.query("kind == 'tumor' and lineage == 'sim_01'").index])
    spread = np.sqrt(others.var() + 0.25 * others.var().median())
    np.testing.assert_allclose(table["model_score"], (values.loc["SIM-M001"] - others.mean()) / spread, atol=1e-4)


def test_groups_need_their_column(aligned):
    with pytest.raises(ValueError, match="groupby"):
        oa.get.explain_genes(aligned, WANTED)
