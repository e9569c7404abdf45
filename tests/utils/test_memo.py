import numpy as np
import pytest

import oncoalign as oa
from oncoalign._utils.memo import once, unchanged


def test_an_answer_is_kept_only_within_the_block_and_for_its_own_matrix():
    matrix = np.ones(3)
    with unchanged():
        assert once(matrix, "sum", matrix.sum) == 3
        assert once(matrix, "sum", lambda: 0) == 3
        assert once(matrix, "max", matrix.max) == 1
        assert [once(other := np.full(3, n), "sum", other.sum) for n in range(4)] == [0, 3, 6, 9]
    assert once(matrix, "sum", lambda: 0) == 0


def test_an_edit_after_a_report_is_seen(tmp_path):
    mdata = oa.datasets.simulate(n_tumors=80, n_models=30, n_genes=300, modalities=["rna"])
    oa.tl.align(mdata)
    oa.tl.similarity(mdata)
    oa.tl.umap(mdata)
    oa.report.write(mdata, tmp_path / "report.html")
    mdata["rna"].X[0, 0] += 1
    with pytest.raises(ValueError, match="out of date"):
        oa.get.similarity(mdata)


def test_a_step_within_the_block_outdates_what_was_known():
    mdata = oa.datasets.simulate(n_tumors=80, n_models=30, n_genes=300, modalities=["rna"])
    with unchanged():
        oa.tl.align(mdata)
        oa.tl.similarity(mdata)
        oa.get.similarity(mdata)
        oa.tl.align(mdata, n_pcs=5)
        with pytest.raises(ValueError, match="out of date"):
            oa.get.similarity(mdata)
