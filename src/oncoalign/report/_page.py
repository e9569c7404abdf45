"""Put the page together, for a file or a notebook."""

import html
from collections.abc import Sequence
from importlib.resources import files
from os import PathLike
from typing import Any
from urllib.parse import quote

import pandas as pd

from oncoalign import __version__, get
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort, Data
from oncoalign._utils.docstrings import documented
from oncoalign._utils.files import replacing
from oncoalign._utils.memo import unchanged
from oncoalign.report import _rankings, _samples
from oncoalign.report._calls import call_columns, calls
from oncoalign.report._query import own_samples, placement_check
from oncoalign.report._reasons import driver_events, reasons
from oncoalign.report._trust import trust

STYLES = ("page", "map", "panels")


class Page:
    """A report that a notebook displays. Its `html` is the whole page, as text."""

    def __init__(self, html: str, height: int) -> None:
        self.html, self.height = html, height

    def _repr_html_(self) -> str:
        return (
            '<iframe title="oncoalign report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {int(self.height)}px; border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


@documented
def write(
    data: Data,
    path: str | PathLike[str],
    *,
    label: str | None = "lineage",
    query: Data | None = None,
    title: str | None = None,
    groupby: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    explain: bool = True,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> None:
    """Write one HTML file to explore the map and choose models in. It needs no network and no server.

    It needs :func:`oncoalign.tl.umap`, and shows the map before alignment, the similarities and the calls where they
    are there. `data` is not changed. See :doc:`/report`.

    Parameters
    ----------
    %(data)s
    path
        The file to write. An earlier one is replaced only once the new one is whole.
    label
        The `obs` column that colours the map at first, and that the alignment is checked against. With `None`, or
        without that column, the page says that it could not be checked.
    query
        Your own samples, placed by :func:`oncoalign.tl.project` on a reference of `data`.
    title
        The page's heading.
    groupby
        The `obs` columns for whose groups of tumors the rankings are made beforehand. By default `label`, and
        `"subtype"` if it is there.
    columns
        The other `obs` columns to put in the page. By default all groups and amounts, but no identifiers, free text
        or dates.
    explain
        Name the genes, pathways and driver events behind the best matches. With `False` the page names no gene.
    %(kinds)s

    Examples
    --------
    >>> import oncoalign as oa
    >>> import pathlib, tempfile
    >>> mdata = oa.datasets.simulate(n_tumors=60, n_models=20, n_genes=300)
    >>> oa.tl.align(mdata)
    >>> oa.tl.similarity(mdata)
    >>> oa.tl.umap(mdata)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     oa.report.write(mdata, pathlib.Path(folder) / "report.html")
    """
    cohort = Cohort(get.cohort(data), batch_key, tumor_label)
    with replacing(path) as temporary:
        page = _render(cohort, label, query, title, groupby, columns, explain)
        temporary.write_text(page, encoding="utf-8")


@documented
def show(
    data: Data,
    *,
    label: str | None = "lineage",
    query: Data | None = None,
    title: str | None = None,
    groupby: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    explain: bool = True,
    height: int = 800,
    batch_key: str | None = None,
    tumor_label: str | None = None,
) -> Page:
    """Show the report in a notebook, which then holds the whole page: 5 MB or more.

    Parameters
    ----------
    %(data)s
    label, query, title, groupby, columns, explain
        As in :func:`write`.
    height
        The height of the frame, in pixels.
    %(kinds)s

    Returns
    -------
    An object that displays itself as the last line of a cell.

    Examples
    --------
    %(small_example)s
    >>> oa.tl.align(mdata)
    >>> oa.tl.similarity(mdata)
    >>> oa.tl.umap(mdata)
    >>> page = oa.report.show(mdata, title="My cohort")
    >>> "My cohort" in page.html
    True
    """
    cohort = Cohort(get.cohort(data), batch_key, tumor_label)
    return Page(_render(cohort, label, query, title, groupby, columns, explain), height)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


@unchanged()
def _render(
    cohort: Cohort,
    label: str | None,
    query: Data | None,
    title: str | None,
    groupby: str | Sequence[str] | None,
    columns: str | Sequence[str] | None,
    explain: bool,
) -> str:
    cohort.require_both()
    cohort.obsm(keys.X_UMAP)
    own = None if query is None else Cohort(query, all_tumors_by_default=True)
    placed = None if own is None else own_samples(own, cohort)
    if label is not None and not (cohort.has_column(label) and cohort.labels(label).notna().any()):
        label = None
    if groupby is None:
        groupby = [name for name in (label, "subtype") if name and cohort.has_column(name)]
    groupings = [name for name in _listed(groupby) if cohort.labels(name)[cohort.is_tumor].notna().any()]
    labels = _listed([*filter(None, [label]), *groupings])
    groupings = groupings or [cohort.batch_key]
    results = [name for each in labels for name in call_columns(each)]

    wanted = None if columns is None else _listed(columns)
    table = _samples.annotation(cohort, labels, list(filter(cohort.has_column, results)), wanted)
    data = _samples.slim(cohort, table, _rankings.similarity_keys(cohort))
    checked = trust(cohort, data, label, placement_check(own or cohort, label))
    similarities, rankings = _rankings.similarities(data, groupings)
    content = {
        "roles": {"kind": cohort.batch_key, "label": label},
        "groupings": groupings,
        "samples": _samples.samples(cohort, table, own, results),
        "calls": calls(cohort, labels),
        "events": driver_events(cohort, groupings) if explain else None,
        "similarities": similarities,
        "verdicts": _rankings.VERDICT_RULE,
        "reasons": reasons(cohort, rankings) if explain else None,
        "query": placed,
    }
    kinds = pd.Series(cohort.kind, cohort.names)
    if own and cohort.has_column("source"):  # `get.cohort` lists the user's samples too
        kinds = kinds[cohort.labels("source") != "query"]
    return _fill_template(
        title=title or "Which models stand in for these tumors?",
        counts=kinds.value_counts().to_dict() | ({_samples.QUERY_KIND: len(own.names)} if own else {}),
        simulated=keys.SIMULATED in cohort.data.uns,
        trust=checked,
        content=content,
    )


def _fill_template(**values: Any) -> str:
    import jinja2
    from plotly.offline import get_plotlyjs

    assets = {file.name: file.read_bytes() for file in (files(__package__) / "assets").iterdir()}
    # Each module becomes a data URL. That has no folder to be relative to, so the page's import map names them all.
    modules = {
        f"report/{name}": "data:text/javascript," + quote(text.replace(b' from "./', b' from "report/'))
        for name, text in assets.items()
        if name.endswith(".js")
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(assets["page.html"].decode()).render(
        plotly=get_plotlyjs(),
        modules=modules,
        style="\n".join(assets[f"{name}.css"].decode() for name in STYLES),
        version=__version__,
        **values,
    )
