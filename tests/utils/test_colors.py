from oncoalign._utils.colors import label_colors


def test_a_lineage_keeps_its_colour_in_any_company():
    alone, mixed = label_colors(["Soft tissue"]), label_colors(["a", None, "soft_tissue", "lung", float("nan")])
    assert alone["Soft tissue"] == mixed["soft_tissue"] and list(mixed) == ["a", "lung", "soft_tissue"]


def test_no_two_labels_share_a_colour():
    labels = ["lung", "Lung", "skin", *(f"subtype {n}" for n in range(300))]
    assert len(set(label_colors(labels).values())) == len(labels)
    assert label_colors(labels) == label_colors(labels[::-1])
