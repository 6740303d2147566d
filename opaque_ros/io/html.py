"""Renders self-contained HTML pages from Jinja templates, escaping every value.

A template is a `.html` file beside the module that renders it. It extends `io/page.html` and fills
that page's `style` and `body` blocks.
"""

from pathlib import Path

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render_page(template: str, *, title: str, **values: object) -> str:
    """Render a template, named by its path within the package. `title` names the browser's tab."""
    return _TEMPLATES.get_template(template).render(title=title, **values)
