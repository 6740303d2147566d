"""A briefing as one HTML page that needs no script, no server and no other file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import takewhile

from opaque_ros.critical.briefing import ActionOption, BriefedState, Briefing
from opaque_ros.errors import InputError

MAX_OPTIONS_SHOWN = 12

_STYLE = """
:root { --ink: #1b2330; --quiet: #566174; --line: #d9dee6; --accent: #1559c7; --loss: #c4402f; --gain: #17784a; }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2rem 1.25rem; max-width: 78rem; background: #f4f6f9; color: var(--ink);
  font: 16px/1.4 Inter, system-ui, "Noto Sans", "Liberation Sans", sans-serif; overflow-wrap: anywhere; }
h1, h2, h3, h4, p { margin: 0 0 .4rem; }
h2 { font-size: 1.2rem; } h3, h4 { font-size: 1.05rem; }
header { margin-bottom: 1.5rem; } header p { max-width: 52rem; }
.quiet, caption { color: var(--quiet); font-size: .9rem; }
.cards { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 30rem), 1fr)); }
.pair { margin-bottom: 1rem; padding: .75rem; background: #e3e8f0; border-radius: .8rem; break-inside: avoid; }
.pair .cards { grid-template-columns: repeat(auto-fit, minmax(min(100%, 17rem), 1fr)); }
.policy { display: inline-block; padding: .1rem .5rem; border-radius: .3rem; color: #fff; font-weight: 700; }
.first { background: var(--accent); } .second { background: #0b6b63; }
section { margin-top: 1.25rem; }
article { display: flex; flex-wrap: wrap; gap: 1rem; padding: 1rem; background: #fff; align-items: flex-start;
  border: 1px solid var(--line); border-radius: .6rem; break-inside: avoid; }
article img { flex: 1 1 15rem; width: 15rem; max-width: 100%; border: 1px solid var(--line); border-radius: .4rem; }
article div { flex: 1 1 14rem; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
caption { text-align: left; }
th { text-align: left; font-weight: 400; width: 50%; }
td { text-align: right; white-space: nowrap; padding-left: .5rem; }
td.bar { width: 22%; } .bar i { display: block; height: .6rem; background: var(--loss); border-radius: .15rem; }
.taken, .taken th { color: var(--accent); font-weight: 700; } .better { color: var(--gain); font-weight: 700; }
.better .bar i { background: var(--gain); }
details { margin-top: 1.5rem; } summary { cursor: pointer; font-size: 1.2rem; font-weight: 700; margin-bottom: .6rem; }
"""


_Ranked = tuple[int, BriefedState]
"""A state with its place in its own policy's list."""


@dataclass(frozen=True)
class _Side:
    briefing: Briefing
    style: str

    @property
    def label(self) -> str:
        return f'<span class="policy {self.style}">{escape(self.briefing.title)}</span>'


def briefing_html(*briefings: Briefing) -> str:
    """A self-contained page for one policy, or for two side by side.

    Raises:
        InputError: for any other number of briefings.
    """
    if not 1 <= len(briefings) <= 2:
        raise InputError(f"a page shows one briefing or two, not {len(briefings)}")
    sides = [
        _Side(briefing, style)
        for briefing, style in zip(briefings, ("first", "second"), strict=False)
    ]
    methods = "".join(
        f'<p class="quiet">{side.label} {escape(side.briefing.method)}</p>' for side in sides
    )
    critical = _by_state(sides, [briefing.critical for briefing in briefings])
    random = _by_state(sides, [briefing.random for briefing in briefings])
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Critical states: {escape(" and ".join(each.title for each in briefings))}</title>
<style>{_STYLE}</style>
</head>
<body>
<header>
<h1>Critical states</h1>
<p>In most states it hardly matters what the robot does. These are the ones where its policy holds that it matters
most. Before you trust it, ask: does each of them matter, is the action right, and is any state missing?</p>
{methods}
</header>
<main>
{critical}
<details><summary>For comparison: random states</summary>{random}</details>
<details><summary>For comparison: one run, in order</summary>{_by_step(sides)}</details>
</main>
</body>
</html>
"""


def _by_state(sides: Sequence[_Side], lists: Sequence[Sequence[BriefedState]]) -> str:
    """The states that two policies share come first, each in a frame of its own."""
    if len(sides) == 1:
        return _section(escape(sides[0].briefing.title), _cards(sides[0], enumerate(lists[0], 1)))
    first, second = (
        {_state(each): (rank, each) for rank, each in enumerate(own, 1)} for own in lists
    )
    shared = [state for state in first if state in second]
    pairs = "".join(_pair(sides, first[state], second[state]) for state in shared)
    sections = [_section("States shown for both", pairs or "<p>They have none in common.</p>")]
    for side, own in zip(sides, (first, second), strict=True):
        if rest := [ranked for state, ranked in own.items() if state not in shared]:
            sections.append(_section(f"States shown only for {side.label}", _cards(side, rest)))
    return "".join(sections)


def _by_step(sides: Sequence[_Side]) -> str:
    """Two runs stand side by side for as long as they pass through the same states."""
    runs = [list(enumerate(side.briefing.rollout, 1)) for side in sides]
    if len(sides) == 1:
        return _section(escape(sides[0].briefing.title), _cards(sides[0], runs[0]))
    together = list(
        takewhile(lambda step: _state(step[0][1]) == _state(step[1][1]), zip(*runs, strict=False))
    )
    pairs = "".join(_pair(sides, *step) for step in together)
    sections = [_section("While both runs meet the same states", pairs)] if together else []
    for side, run in zip(sides, runs, strict=True):
        if rest := run[len(together) :]:
            sections.append(
                _section(
                    f"The {'rest of the ' * bool(together)}run of {side.label}", _cards(side, rest)
                )
            )
    return "".join(sections)


def _state(exhibit: BriefedState) -> tuple[str, str]:
    """The picture keeps two games' like-numbered states apart."""
    return exhibit.key, exhibit.picture


def _section(heading: str, content: str) -> str:
    return f"<section><h2>{heading}</h2>{content}</section>"


def _pair(sides: Sequence[_Side], first: _Ranked, second: _Ranked) -> str:
    verdict = "the same action" if first[1].action == second[1].action else "different actions"
    cards = "".join(
        _card(side, *ranked, "h4") for side, ranked in zip(sides, (first, second), strict=True)
    )
    return f'<div class="pair"><h3>One state, {verdict}</h3><div class="cards">{cards}</div></div>'


def _cards(side: _Side, exhibits: Iterable[_Ranked]) -> str:
    cards = "\n".join(_card(side, *ranked, "h3") for ranked in exhibits)
    return f'<div class="cards">{cards or "<p>There are none to show.</p>"}</div>'


def _card(side: _Side, number: int, exhibit: BriefedState, heading: str) -> str:
    caption, action = escape(exhibit.caption), escape(exhibit.action)
    return (
        f'<article><img src="{exhibit.acted}" alt="{caption} The action drawn: {action}."><div>'
        f"<p>{side.label}</p><{heading}>{number}. Action: {action}</{heading}><p>{caption}</p>"
        f'<p class="quiet">Criticality {_rounded(exhibit.criticality)}. {escape(exhibit.note)}</p>'
        f"{_options(exhibit)}</div></article>"
    )


def _options(exhibit: BriefedState) -> str:
    if not exhibit.options:
        return ""
    options, has_costs = exhibit.options, exhibit.options[0].cost is not None
    heading = (
        "What each action would cost, by the policy's own values"
        if has_costs
        else "How likely each action is"
    )
    if len(options) > MAX_OPTIONS_SHOWN:
        ranked = sorted(options, key=lambda each: (each.cost or 0, -(each.probability or 0)))
        spread = {
            ranked[n * (len(ranked) - 1) // (MAX_OPTIONS_SHOWN - 1)]
            for n in range(MAX_OPTIONS_SHOWN)
        }
        options = tuple(each for each in ranked if each in spread or each.action == exhibit.action)
        heading += f" ({len(options)} of {len(ranked):,}, from best to worst)"
    widest = max(abs(each.cost or 0) for each in options) or 1
    rows = "".join(_row(each, each.action == exhibit.action, widest) for each in options)
    return f"<table><caption>{heading}</caption>{rows}</table>"


def _row(option: ActionOption, taken: bool, widest: float) -> str:
    if option.cost is None:
        kind, share, words = "better", option.probability or 0, f"{option.probability or 0:.0%}"
    else:
        kind, share = "better" if option.cost < 0 else "", abs(option.cost) / widest
        words = (
            "taken"
            if taken
            else f"{'gains ' if option.cost < 0 else ''}{_rounded(abs(option.cost))}"
        )
    return (
        f'<tr class="{"taken" if taken else kind}"><th'
        f' scope="row">{escape(option.action)}</th><td>{words}</td><td class="bar"><i'
        f' style="width:{share:.0%}"></i></td></tr>'
    )


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
