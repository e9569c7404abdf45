"""Sphinx settings."""

from pathlib import Path

import oncoalign

project = "oncoalign"
author = "The oncoalign developers"
copyright = "2027, the oncoalign developers"
version = release = oncoalign.__version__

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon", "sphinx_copybutton"]
exclude_patterns = ["_build", "**/.ipynb_checkpoints"]
default_role = "literal"
nitpicky = True
# Other packages' types are not linked, so that the docs build offline.
nitpick_ignore_regex = [("py:class", ".*")]

autodoc_typehints = "none"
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


def write_api() -> None:
    """List every public function, so that the API page cannot miss one."""
    lines = ["API", "===", "", "Import the package as ``import oncoalign as oa``.", ""]
    for name in ("pp", "tl", "get", "metrics", "pl", "io", "datasets", "report"):
        module = getattr(oncoalign, name)
        lines += [name, "-" * len(name), "", module.__doc__, "", f".. currentmodule:: {module.__name__}", ""]
        lines += [".. autosummary::", "   :toctree: generated", "", *(f"   {item}" for item in module.__all__), ""]
    (Path(__file__).parent / "api.rst").write_text("\n".join(lines))


write_api()
