"""The map of tumors and models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from oncoalign import get
from oncoalign._data import events, keys
from oncoalign._data.cohort import Cohort, Data, missing
from oncoalign._data.model_names import usual_names
from oncoalign._data.reference_samples import QUERY, SOURCE
from oncoalign._data.selection import Selection, select_models, select_tumors
from oncoalign._utils.docstrings import documented
from oncoalign.pl import _map, _style

_BASES = {False: keys.X_UMAP_UNALIGNED, True: keys.X_UMAP}
#: The most models, and the most projected samples, that are named.
MOST_MODELS, MOST_PROJECTED = 30, 12
_TITLES = {False: "Before alignment", True: "After alignment"}


def _coloring(cohort: Cohort, color: str | None, modality: str = keys.RNA, layer: str | None = None) -> _map.Coloring:
    """Colour by a column, or else by a gene's values, or else by an event such as `"KRAS mutated"`."""
    name = color or ("lineage" if cohort.has_column("lineage") else cohort.batch_key)
    if cohort.has_column(name):
        return _map.column_coloring(cohort, name)
    gene, _, change = name.rpartition(" ")
    if change in (events.MUTATED, events.AMPLIFIED, events.DELETED):
        events.check_measured(cohort, [gene])
        has = events.changes(cohort, [events.measured_genes(cohort)[gene.upper()]])[change].iloc[:, 0]
        palette = {name: _style.RED, f"not {change}": _style.BLUE}
        return _map.label_coloring(cohort, has.map({1: name, 0: f"not {change}"}).rename(name), palette)
    adata = cohort.modality(modality)
    found = np.flatnonzero(adata.var_names == name)
    if not len(found) and len(found := np.flatnonzero(adata.var_names.str.upper() == name.upper())) != 1:
        raise ValueError(f"{missing(name, 'obs', list(cohort.data.obs))} Nor is it a gene of modality {modality!r}.")
    sides = [side for side in cohort.sides(adata, layer) if len(side)]
    values = pd.concat([pd.Series(side.subset(columns=found).dense()[:, 0], side.names) for side in sides])
    title = f"{adata.var_names[found[0]]} ({layer or modality})"
    return _map.number_coloring(values.reindex(cohort.names).rename(title))


def _draw_maps(
    cohort: Cohort,
    colors: _map.Coloring,
    marks: _map.Marks,
    maps: dict[bool, pd.DataFrame],
    ax: Sequence[Axes] | None,
    annotate: bool,
) -> list[Axes]:
    if ax is None:
        from matplotlib import pyplot as plt

        size = (6.2 * len(maps) + _map.key_width(colors), 6.2)
        ax = plt.subplots(1, len(maps), figsize=size, layout="constrained", squeeze=False)[1][0]
    for panel, (aligned, coordinates) in zip(ax, maps.items(), strict=True):
        _map.draw_points(panel, cohort, coordinates, colors, marks)
        panel.set_title(_TITLES[aligned], loc="left", fontsize=11, color=_style.INK)
        panel.set_xlabel("UMAP 1", loc="left", fontsize=7, color=_style.MUTED)
        panel.set_ylabel("UMAP 2", loc="bottom", fontsize=7, color=_style.MUTED)
    _map.draw_key(ax[-1], cohort, colors, marks)
    if isinstance(figure := ax[0].figure, Figure) and (engine := figure.get_layout_engine()):
        engine.execute(figure)  # names are fitted to the size that the axes have beside their key
    groups = colors.palette if annotate and cohort.has_column(colors.title) else {}
    for panel, coordinates in zip(ax, maps.values(), strict=True):
        _map.write_names(panel, cohort, coordinates, groups, colors.values, marks.names)
    return list(ax)


def _marks(cohort: Cohort, tumors: Selection | None, models: Selection | None, projected: pd.Index) -> _map.Marks:
    """Decide which samples stand out, and which of them are named."""
    none = cohort.names[:0]
    named = none if models is None else select_models(cohort, models)
    chosen = none if tumors is None else select_tumors(cohort, tumors)
    limits = (named, MOST_MODELS), (projected, MOST_PROJECTED)
    names = [usual_names(cohort)[some] for some, most in limits if len(some) <= most]
    return _map.Marks(chosen, named, projected, {key: name for part in names for key, name in part.items()})


@documented
def embedding(
    data: Data,
    color: str | None = None,
    *,
    tumors: Selection | None = None,
    models: Selection | None = None,
    modality: str = keys.RNA,
    layer: str | None = None,
    aligned: bool = True,
    key: str | None = None,
    annotate: bool = True,
    ax: Axes | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Axes:
    """Draw the map from :func:`oncoalign.tl.umap`: tumors as small dots, and each kind of model as an outlined mark.

    Parameters
    ----------
    data
        A cohort or a reference. For a query that :func:`oncoalign.tl.project` has placed, its reference is drawn, and
        its own samples as stars in the colour of their label or call. Up to 12 are named.
    color
        What gives the colours: an `obs` column of labels or numbers, a gene, or a driver event such as
        `"KRAS mutated"`. By default `"lineage"`, or else the kind.
    tumors, models
        Samples to highlight, selected as in :func:`oncoalign.get.rank_models`; the others fade. Up to 30 models are
        named.
    modality, layer
        Where a gene's values are read. `layer="aligned"` takes out the difference between tumors and models.
    aligned
        Draw the map after the alignment, or the one before it.
    key
        The `key_added` that :func:`oncoalign.tl.umap` was given, if any.
    annotate
        Write each label beside its group. A label whose samples are scattered is only in the legend.
    %(ax)s
    %(kinds)s

    %(returns_axes)s

    Examples
    --------
    %(compared_example)s
    >>> oa.tl.umap(mdata)
    >>> best = oa.get.rank_models(mdata, {"lineage": "sim_01"}).index[:3]
    >>> oa.pl.embedding(mdata, "lineage", models=best).get_xlabel()
    'UMAP 1'
    """
    whole = get.cohort(data, background=True)
    cohort = Cohort(data, batch_key, tumor_label) if whole is data else Cohort(whole)
    is_query = keys.PROJECT not in whole.uns and keys.PROJECT in data.uns
    projected = cohort.names[cohort.column(SOURCE) == QUERY] if is_query else cohort.names[:0]
    maps = {aligned: cohort.obsm(key or _BASES[aligned])}
    colors, marks = _coloring(cohort, color, modality, layer), _marks(cohort, tumors, models, projected)
    if is_query and colors.palette and cohort.has_column(call := keys.pred(colors.title)):
        calls = cohort.labels(call)[projected].mask(cohort.column(keys.unmatched(colors.title))[projected].eq(True))
        colors = _map.label_coloring(cohort, colors.values.combine_first(calls).reindex(cohort.names), colors.palette)
    return _draw_maps(cohort, colors, marks, maps, None if ax is None else [ax], annotate)[0]


@documented
def before_after(
    data: Data,
    color: str | None = None,
    *,
    key: str | None = None,
    annotate: bool = True,
    ax: Sequence[Axes] | None = None,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> list[Axes]:
    """Draw the maps before and after the alignment side by side, as :func:`oncoalign.pl.embedding` draws one.

    Parameters
    ----------
    %(data)s
    color
        An `obs` column, a gene or a driver event that gives the colours. By default `"lineage"`, or else the kind.
    key
        The `key_added` that :func:`oncoalign.tl.umap` was given, if any.
    annotate
        Write each label beside its group.
    ax
        Two axes to draw on. By default a new figure is made.
    %(kinds)s

    Returns
    -------
    The two axes.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.align(mdata)
    >>> oa.tl.umap(mdata)
    >>> oa.tl.umap(mdata, aligned=False)
    >>> before, after = oa.pl.before_after(mdata, "lineage")
    """
    if ax is not None and np.shape(np.asarray(ax, dtype=object)) != (2,):
        raise ValueError("`ax` must be two axes, as from `plt.subplots(1, 2)`. For one map, use `oa.pl.embedding`.")
    cohort = Cohort(data, batch_key, tumor_label)
    maps = {False: cohort.obsm(_BASES[False]), True: cohort.obsm(key or _BASES[True])}
    return _draw_maps(
        cohort, _coloring(cohort, color), _marks(cohort, None, None, cohort.names[:0]), maps, ax, annotate
    )
