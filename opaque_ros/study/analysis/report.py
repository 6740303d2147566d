"""Builds a self-contained HTML report. Every piece of text is escaped on the way in."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from opaque_ros.study.analysis.inference import ALPHA, Difference, Effect
from opaque_ros.study.analysis.results import Results

COLOURS = ("#4A6FA5", "#F2A23A", "#009E73")
_DOTS_UP_TO = 120
_FIGURE_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
}
_STYLE = """
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #1b2230; font: 1rem/1.5 system-ui, sans-serif; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5dae1; }
table { margin: 1rem 0; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #e4e8ed; text-align: left; }
figure { margin: 1.2rem 0; } img { max-width: 100%; } figcaption { color: #55607a; font-size: .9rem; }
.warning { padding: .8rem 1rem; border-radius: .4rem; background: #ffe9a8; font-weight: 700; }
"""


class Report:
    """`summary` keeps the findings as plain sentences, for a terminal."""

    def __init__(self, results: Results, count: int) -> None:
        self.summary: list[str] = []
        self._results = results
        self._parts = [f"<h1>{escape(results.title)}</h1>"]
        if results.simulated:
            self.summary.append("SIMULATED participants: this is a rehearsal, and shows nothing about people.")
            self._parts.append(f'<p class="warning">{self.summary[0]}</p>')
        self._parts += [f'<p class="warning">{escape(warning)}</p>' for warning in results.warnings]
        self.finding(f"{count} complete participants. Each counts once in every test.")
        if results.withdrawals:
            self.text(f"{results.withdrawals} more withdrew, and their data was erased.")
        if results.incomplete:
            named = "; ".join(f"{name} ({why})" for name, why in results.incomplete.items())
            self.finding(f"Incomplete, and left out of the tests: {named}.")

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def finding(self, text: str) -> None:
        self.summary.append(text)
        self.text(text)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        def line(tag: str, cells: Sequence[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

        self._parts.append(f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>")

    def differences(self, label: str, tests: Mapping[str, Difference | None]) -> None:
        rows = [
            (
                name,
                _with_interval(test.difference, test.interval),
                t_text(test),
                _with_interval(test.d, test.d_interval),
            )
            for name, test in tests.items()
            if test
        ]
        self.table((label, "Difference [95% interval]", "Test", "Cohen's d [95% interval]"), rows)

    def anova(self, effects: Mapping[str, Effect]) -> None:
        rows = [
            (
                name.replace(":", " × "),
                f_text(effect),
                p_text(effect.p_corrected),
                _with_interval(effect.partial_eta_squared),
            )
            for name, effect in effects.items()
        ]
        self.table(("Effect", "Test", "Greenhouse-Geisser", "Partial η²"), rows)

    @contextmanager
    def figure(self, panels: int, caption: str) -> Iterator[list[Any]]:
        """Yield a row of axes to draw on."""
        with matplotlib.rc_context(_FIGURE_STYLE):
            figure = Figure(figsize=(min(10, max(4.5, 2.9 * panels)), 3.2), layout="constrained")
            yield list(figure.subplots(1, panels, squeeze=False)[0])
            if self._results.simulated:
                figure.suptitle("Simulated participants", color="#a33", fontsize=9)
            figure.savefig(svg := io.BytesIO(), format="svg", bbox_inches="tight")
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
        text = escape(caption)
        self._parts.append(f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>')

    def html(self) -> str:
        title = escape(self._results.title + " (simulated)" * self._results.simulated)
        head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
        return f'<!doctype html><html lang="en">{head}<style>{_STYLE}</style><body>{"".join(self._parts)}</html>\n'


def bars(axes: Any, title: str, samples: Mapping[str, Mapping[str, float]], p: float | None = None) -> None:
    """Means with standard errors, and a dot for each participant. A star marks `p` below 0.05."""
    for place, sample in enumerate(samples.values()):
        values = np.array(list(sample.values()))
        error = stats.sem(values) if len(values) > 1 else 0
        axes.bar(place, values.mean(), 0.65, yerr=error, capsize=4, color=COLOURS[place % len(COLOURS)])
        if len(values) <= _DOTS_UP_TO:
            axes.scatter(place + np.linspace(-0.22, 0.22, len(values)), values, 7, "#1b2230", alpha=0.35, zorder=3)
    axes.set_xticks(range(len(samples)), [name.capitalize() for name in samples])
    axes.set_xlim(-0.6, len(samples) - 0.4)
    axes.set_title(title + " *" * (p is not None and p < ALPHA))


def p_text(p: float | None) -> str:
    return "no test" if p is None else "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".")


def t_text(test: Difference) -> str:
    return "no variance to test" if test.t is None else f"t({test.df}) = {test.t:.3f}, {p_text(test.p)}"


def f_text(effect: Effect) -> str:
    if effect.F is None:
        return "no variance to test"
    return f"F({effect.df[0]}, {effect.df[1]}) = {effect.F:.3f}, {p_text(effect.p)}"


def equivalence_text(test: Difference, unit: str) -> str:
    shown = test.equivalence_p is not None and test.equivalence_p < ALPHA
    verdict = "are about equal" if shown else "are not shown to be about equal"
    return f"Within ±{test.margin:g} {unit}, the two {verdict} (two one-sided tests, {p_text(test.equivalence_p)})."


def _with_interval(value: float | None, interval: tuple[float, float] | None = None) -> str:
    return "" if value is None else f"{value:.3f}" + (f" [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else "")
