"""Sphinx's settings for the manual, which `make docs` builds."""

import sys
from pathlib import Path
from typing import Any

import satisfice

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
from public_names import RETURNED

project, release = "satisfice", satisfice.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_copybutton"]
myst_heading_anchors = 3
smartquotes = False  # It would turn the two hyphens of a flag into a dash.

default_role = "literal"  # Docstrings mark code as Markdown does.
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
python_maximum_signature_line_length = 120

html_theme = "furo"
html_title = f"satisfice {release}"
html_static_path, html_css_files = ["_static"], ["manual.css"]
html_show_copyright = html_copy_source = False
copybutton_selector = "div:not(.highlight-text) > div.highlight > pre"


def hide_private_constructors(app: Any, what: str, name: str, *_: Any) -> tuple[str, None] | None:
    return ("", None) if what == "class" and name.removeprefix("satisfice.") in RETURNED else None


def setup(app: Any) -> None:
    app.connect("autodoc-process-signature", hide_private_constructors)
