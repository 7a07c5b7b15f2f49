"""Sphinx settings for the book. The source root is the checkout, so links read as on GitHub."""

import re
from importlib.metadata import version as installed_version
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx

project = html_title = "reprobayes"
version = release = installed_version(project)
language = "en"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx-mathjax-offline"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "_build"]

nb_execution_mode = "off"
nb_render_markdown_format = "myst"
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "sphinx_book_theme"
html_theme_options = {"home_page_in_toc": True, "footer_content_items": [], "navbar_persistent": []}
html_static_path = ["static"]
html_css_files = ["book.css"]
html_extra_path = ["index.html"]
html_sourcelink_suffix = ""


def fold_solutions(app: Sphinx, docname: str, source: list[str]) -> None:
    """Put each run of cells tagged ``solution`` behind one fold."""
    if Path(app.env.doc2path(docname)).suffix != ".ipynb":
        return
    notebook = nbformat.reads(source[0], as_version=4)
    markdown = nbformat.v4.new_markdown_cell
    cells = []
    for solution, run in groupby(
        notebook.cells, lambda c: "solution" in c.metadata.get("tags", [])
    ):
        if solution:
            start = markdown('<details class="solution"><summary>Solution</summary>')
            cells += [start, *run, markdown("</details>")]
        else:
            cells += run
    notebook.cells = cells
    source[0] = nbformat.writes(notebook)


def keep_bars(app: Sphinx, *about: Any) -> None:
    """In a docstring, |x| is a modulus or a determinant, never a substitution."""
    lines = about[-1]
    lines[:] = [re.sub(r"(`+[^`]+`+)|\|", lambda m: m[1] or r"\|", line) for line in lines]


def setup(app: Sphinx) -> None:
    """Sphinx calls this once."""
    app.connect("source-read", fold_solutions)
    app.connect("autodoc-process-docstring", keep_bars)
    app.set_html_assets_policy("always")  # any page may list a title with mathematics in it
