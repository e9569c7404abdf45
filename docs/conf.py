"""Sphinx settings."""

from docutils.nodes import document
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

import oncoalign

project = "oncoalign"
author = "The oncoalign developers"
copyright = "2027, the oncoalign developers"
version = release = oncoalign.__version__

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.intersphinx",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
]
exclude_patterns = ["_build", "**/.ipynb_checkpoints"]
default_role = "literal"
nitpicky = True
# Types are linked where an inventory has them, and are plain text elsewhere.
nitpick_ignore_regex = [("py:(class|data)", ".*"), ("py:obj", r"(typing|collections|numpy|os)\..*")]
# Only `sphinx-build -t online` fetches the inventories, so that the docs also build without a network.
if "online" in tags:  # noqa: F821
    intersphinx_mapping = {
        "anndata": ("https://anndata.readthedocs.io/en/stable/", None),
        "matplotlib": ("https://matplotlib.org/stable/", None),
        "mudata": ("https://mudata.scverse.org/stable/", None),
        "numpy": ("https://numpy.org/doc/stable/", None),
        "pandas": ("https://pandas.pydata.org/docs/", None),
        "python": ("https://docs.python.org/3/", None),
        "scanpy": ("https://scanpy.readthedocs.io/en/stable/", None),
    }

autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
python_use_unqualified_type_names = True
napoleon_google_docstring = False
napoleon_use_rtype = False
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 300
nb_output_stderr = "remove"

html_theme = "sphinx_book_theme"
html_title = project
html_static_path = ["_static"]
html_css_files = ["style.css"]


def find_short_names(app: Sphinx, doctree: document) -> None:
    """Let a summary on the API page name a function of its own package without that package."""
    if app.env.docname == "api":
        for node in doctree.findall(pending_xref):
            if node["reftype"] == "func":
                node["refspecific"] = True


def setup(app: Sphinx) -> None:
    """Register the hook."""
    app.connect("doctree-read", find_short_names)
