"""Renders a report's parts as one self-contained page, from the template `report.html`."""

from collections.abc import Sequence

from opaque_ros.io.html import render_page
from opaque_ros.study.analysis.report.parts import SYMBOL_HEADINGS, Heading, Part, split_symbols


def report_html(title: str, parts: Sequence[Part], simulated: bool) -> str:
    """Return the page. Its table of contents stands before the first heading."""
    headings = {index: part.text for index, part in enumerate(parts) if isinstance(part, Heading)}
    return render_page(
        "study/analysis/report/report.html",
        title=f"{title} (simulated)" if simulated else title,
        heading=title,
        parts=parts,
        headings=headings,
        split_symbols=split_symbols,
        symbol_headings=SYMBOL_HEADINGS,
    )
