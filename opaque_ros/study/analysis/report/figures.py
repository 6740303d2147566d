"""Creates Matplotlib figures in the report's style, and renders them fit for print."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from opaque_ros.fonts import fit_fonts
from opaque_ros.study.analysis.report.parts import Picture

_PRINT_DPI = 300
_SCREEN_DPI = 96
_HEIGHT_INCHES = 3.2
_PANEL_WIDTH_INCHES = 2.9
_MIN_WIDTH_INCHES, _MAX_WIDTH_INCHES = 5, 10
_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # TrueType. IEEE and ACM refuse the default, Type 3.
}


@contextmanager
def figure_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def draw_panels(count: int, draw: Callable[[Sequence[Any]], None], *, simulated: bool) -> Figure:
    """Create a figure with a row of axes, and have `draw` fill them."""
    width = min(_MAX_WIDTH_INCHES, max(_MIN_WIDTH_INCHES, _PANEL_WIDTH_INCHES * count))
    with figure_style():
        figure = Figure(figsize=(width, _HEIGHT_INCHES), layout="constrained")
        figure.subplots(1, count)
        draw(figure.axes)
        if simulated:
            figure.suptitle("Simulated participants", color="#a33", fontsize=9)
    return figure


def to_picture(figure: Figure, name: str, caption: str) -> Picture:
    """Make a finished figure a part of a report."""

    def render(**options: Any) -> bytes:
        content = io.BytesIO()
        with figure_style():
            layout = figure.get_layout_engine()
            # Left switched on, the layout would have every saved file drawn twice.
            if isinstance(layout, ConstrainedLayoutEngine):
                layout.execute(figure)
                figure.set_layout_engine(None)
            figure.savefig(content, **options)
        return content.getvalue()

    with figure_style():
        key_to_undrawable_names = fit_fonts(figure)
    return Picture(
        name,
        caption=f"{caption} {key_to_undrawable_names}".strip(),
        width=round(figure.get_figwidth() * _SCREEN_DPI),
        render_png=lambda: render(format="png", dpi=_PRINT_DPI, pil_kwargs={"compress_level": 3}),
        render_pdf=lambda: render(format="pdf", metadata={"CreationDate": None}),
    )
