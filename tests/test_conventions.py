"""The conventions that every public function keeps."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import oncoalign as oa

PACKAGES = ("pp", "tl", "get", "metrics", "pl", "io", "datasets", "report")
PUBLIC = {
    f"{package}.{name}": function
    for package in PACKAGES
    for name in getattr(oa, package).__all__
    if inspect.isfunction(function := getattr(getattr(oa, package), name))
}

#: An argument that means the same has the same default everywhere.
DEFAULTS = {"copy": False, "seed": 0, "flavor": None, "batch_key": None, "tumor_label": None, "ax": None}


def public(*packages):
    return pytest.mark.parametrize("name", [name for name in PUBLIC if name.split(".")[0] in packages])


def parameters(name):
    return inspect.signature(PUBLIC[name]).parameters


@public(*PACKAGES)
def test_the_docstring_describes_every_parameter(name):
    doc = inspect.getdoc(PUBLIC[name])
    section = re.search(r"^Parameters\n-+\n(.*?)(?=^\w+\n---|\Z)", doc, re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^\S.*", section[1], re.MULTILINE) if section else []
    assert {word.strip("* ") for heading in headings for word in heading.split(",")} == set(parameters(name))
    assert "%(" not in doc


@public(*PACKAGES)
def test_the_docstring_has_an_example_that_runs(name):
    """pytest runs the examples themselves. Only one that downloads may be skipped."""
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(PUBLIC[name]))
    calls = [example for example in examples if f"oa.{name}(" in example.source]
    downloads = name.startswith("datasets.") and name not in ("datasets.simulate", "datasets.cache_dir")
    assert any(downloads or not call.options.get(doctest.SKIP) for call in calls)


@public(*PACKAGES)
def test_shared_options_are_keywords_with_one_default(name):
    found = parameters(name)
    for option in DEFAULTS.keys() & found.keys():
        assert (found[option].kind, found[option].default) == (inspect.Parameter.KEYWORD_ONLY, DEFAULTS[option])
    assert ("batch_key" in found) == ("tumor_label" in found)
    assert not {"inplace", "random_state", "rng", "adata", "mdata"} & found.keys()
    assert name == "pp.combine" or all(p.kind != p.VAR_KEYWORD for p in found.values())


@public(*PACKAGES)
def test_a_numeric_argument_refuses_all_else_before_any_work(name):
    for option, parameter in parameters(name).items():
        kinds = set(inspect.formatannotation(parameter.annotation).split(" | "))
        if kinds <= {"int", "float", "None"}:
            wrong = ["3", [3], True, float("nan"), *[None] * ("None" not in kinds), *[2.5] * ("int" in kinds)]
            for value in wrong + [-1] * (option == "seed"):
                with pytest.raises(ValueError, match=f"`{option}` must be a"):
                    PUBLIC[name](**{option: value})


@public("tl")
def test_a_tool_that_stores_can_copy_and_lists_its_slots(name):
    stores = "None" in str(inspect.signature(PUBLIC[name]).return_annotation)
    assert ("copy" in parameters(name)) == stores
    assert not stores or re.search(r"Returns\n-+\n.*`(obs|var|layers)", inspect.getdoc(PUBLIC[name]), re.DOTALL)


@public("pl")
def test_a_plot_takes_axes_and_returns_them(name):
    assert "ax" in parameters(name)
    assert "Axes" in str(inspect.signature(PUBLIC[name]).return_annotation)


def test_the_api_page_lists_every_public_name_once():
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text()
    names = [f"{package}.{name}" for package in PACKAGES for name in getattr(oa, package).__all__]
    assert sorted(re.findall(r"^   (\w+\.\w+)$", page, re.MULTILINE)) == sorted(names)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, oncoalign, oncoalign.cli; sys.exit(', '.join({'numpy', 'pandas'} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)
