"""The plots of downstream tables draw the tables' numbers, and keep names literal."""

import numpy as np
import pandas as pd
import pytest

import oncoalign as oa

NAMES = ["a", r"$\bad{$", "c"]


def drawn(ax):
    ax.figure.canvas.draw()
    return ax


def points(ax, index=0):
    return ax.collections[index].get_offsets().tolist()


def test_volcano():
    table = pd.DataFrame({"effect": [1, -2, np.nan], "p_value": [0.1, 0, np.nan], "q_value": [0.1, 0, np.nan]}, NAMES)
    ax = drawn(oa.pl.volcano(table, n_labels=1))
    assert points(ax) == [[-2, 300], [1, 1]]
    assert [text.get_text() for text in ax.texts] == [r"\$\bad{\$"]


def test_gsea():
    table = pd.DataFrame({"nes": [3, -2, 1], "p_value": [0.5, 0.001, 0.01], "q_value": [0.5, 0.003, 0.06]}, NAMES)
    ax = drawn(oa.pl.gsea(table, n=2))
    assert [bar.get_width() for bar in ax.patches] == [1, -2]
    assert ax.get_yticklabels()[0].get_text() == "c"


def test_method_comparison():
    ax = drawn(oa.pl.method_comparison(pd.DataFrame({"x": [1, 3, 2], "y": [4, 5, 6]}, NAMES), scores=["x", "y"]))
    assert points(ax, 1) == [[5, 0], [6, 1], [4, 2]]


def test_response_concordance():
    table = pd.DataFrame({"group": list("xxy"), "drug": NAMES, "n_tumors": [5, 9, 7], "concordance_low": 0.25})
    assert points(drawn(oa.pl.response_concordance(table.assign(concordance_high=[0, 1, 0.5]), n=2)), 1) == [
        [1, 0],
        [0.5, 1],
    ]
    with pytest.raises(ValueError, match="filters=False"):
        oa.pl.response_concordance(table.assign(concordance_low=np.nan, concordance_high=np.nan))


def test_screen_predictions():
    table = pd.DataFrame({"tumor": NAMES, "feature": NAMES[1], "prediction": [2, 1, np.nan], "lower": 0, "upper": 3})
    ax = drawn(oa.pl.screen_predictions(table))
    assert points(ax, 1) == [[1, 1], [2, 2]]
    assert "1 more have no near model" in ax.get_xlabel()
    with pytest.raises(ValueError, match="feature="):
        oa.pl.screen_predictions(table.assign(feature=NAMES))


def test_transfer_validation():
    ax = drawn(oa.pl.transfer_validation(pd.DataFrame({"r2": [0.5, 0, np.nan], "r2_baseline": 0.25})))
    assert points(ax) == [[0.25, 0.5], [0.25, 0]]
    assert "1 of 2" in ax.get_title()
    with pytest.raises(ValueError, match="validate_transfer"):
        oa.pl.transfer_validation(pd.DataFrame({"r2": [1]}))
