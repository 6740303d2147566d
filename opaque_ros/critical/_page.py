"""A briefing as one HTML page that needs no script, no server and no other file."""

from collections.abc import Sequence
from html import escape

from opaque_ros.critical._briefing import Briefing, Exhibit, Option
from opaque_ros.errors import InputError

MAX_OPTIONS_SHOWN = 12

_STYLE = """
:root { --ink: #1b2330; --quiet: #566174; --line: #d9dee6; --accent: #1559c7; --loss: #c4402f; --gain: #17784a; }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2rem 1.25rem; max-width: 78rem; background: #f4f6f9; color: var(--ink);
  font: 16px/1.4 Inter, system-ui, "Noto Sans", "Liberation Sans", sans-serif; overflow-wrap: anywhere; }
h1, h2, h3, p { margin: 0 0 .4rem; }
h2 { font-size: 1.2rem; } h3 { font-size: 1.05rem; }
header { margin-bottom: 1.5rem; } header p { max-width: 52rem; }
.quiet, caption { color: var(--quiet); font-size: .9rem; }
.cards { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 30rem), 1fr)); }
.pair { display: grid; gap: 1rem; grid-template-columns: 1fr 1fr; grid-auto-flow: dense; }
.pair section, .pair .cards { display: contents; }
.pair :is(.heading, .cards > *) { grid-column: 1; min-width: 0; }
.pair section + section :is(.heading, .cards > *) { grid-column: 2; }
article { display: flex; flex-wrap: wrap; gap: 1rem; padding: 1rem; background: #fff; align-items: flex-start;
  border: 1px solid var(--line); border-radius: .6rem; break-inside: avoid; }
article img { flex: 1 1 15rem; width: 15rem; border-radius: .4rem; }
article div { flex: 1 1 14rem; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
caption { text-align: left; }
th { text-align: left; font-weight: 400; width: 50%; }
td { text-align: right; white-space: nowrap; padding-left: .5rem; }
td.bar { width: 22%; } .bar i { display: block; height: .6rem; background: var(--loss); border-radius: .15rem; }
.taken, .taken th { color: var(--accent); font-weight: 700; } .better { color: var(--gain); font-weight: 700; }
.better .bar i { background: var(--gain); }
.shared { background: #fff3cd; border-radius: .3rem; padding: .1rem .4rem; font-size: .9rem; }
details { margin-top: 1.5rem; } summary { cursor: pointer; font-size: 1.2rem; font-weight: 700; margin-bottom: .6rem; }
"""


def briefing_html(*briefings: Briefing) -> str:
    """A self-contained page for one policy, or for two side by side.

    Raises:
        InputError: for any other number of briefings.
    """
    if not 1 <= len(briefings) <= 2:
        raise InputError(f"a page shows one briefing or two, not {len(briefings)}")
    others = [briefings[1].critical, briefings[0].critical] if len(briefings) == 2 else [()]
    critical = [_column(b.title, b.method, b.critical, other) for b, other in zip(briefings, others, strict=True)]
    random = [_column(each.title, "", each.random) for each in briefings]
    rollout = [_column(each.title, "", each.rollout) for each in briefings]
    layout = "pair" if len(briefings) == 2 else "single"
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
</header>
<main>
<div class="{layout}">{"".join(critical)}</div>
<details><summary>For comparison: random states</summary><div class="{layout}">{"".join(random)}</div></details>
<details><summary>For comparison: one run, in order</summary><div class="{layout}">{"".join(rollout)}</div></details>
</main>
</body>
</html>
"""


def _column(title: str, method: str, exhibits: Sequence[Exhibit], others: Sequence[Exhibit] = ()) -> str:
    # The picture keeps two games' like-numbered states apart.
    rivals = {(other.key, other.picture): other.action for other in others}
    cards = "\n".join(_card(n, each, rivals.get((each.key, each.picture))) for n, each in enumerate(exhibits, 1))
    heading = f'<div class="heading"><h2>{escape(title)}</h2><p class="quiet">{escape(method)}</p></div>'
    return f'<section>{heading}<div class="cards">{cards or "<p>There are none to show.</p>"}</div></section>'


def _card(number: int, exhibit: Exhibit, rival: str | None) -> str:
    caption, action = escape(exhibit.caption), escape(exhibit.action)
    verdict = "does the same" if rival == exhibit.action else f"chooses {escape(rival or '')}"
    shared = "" if rival is None else f'<p class="shared">Critical for the other policy too, which {verdict}.</p>'
    return (
        f'<article><img src="{exhibit.acted}" alt="{caption} The action drawn: {action}."><div>'
        f"<h3>{number}. Action: {action}</h3><p>{caption}</p>"
        f'<p class="quiet">Criticality {_rounded(exhibit.criticality)}. {escape(exhibit.note)}</p>'
        f"{shared}{_options(exhibit)}</div></article>"
    )


def _options(exhibit: Exhibit) -> str:
    if not exhibit.options:
        return ""
    options, has_costs = exhibit.options, exhibit.options[0].cost is not None
    heading = "What each action would cost, by the policy's own values" if has_costs else "How likely each action is"
    if len(options) > MAX_OPTIONS_SHOWN:
        ranked = sorted(options, key=lambda each: (each.cost or 0, -(each.probability or 0)))
        spread = {ranked[n * (len(ranked) - 1) // (MAX_OPTIONS_SHOWN - 1)] for n in range(MAX_OPTIONS_SHOWN)}
        options = tuple(each for each in ranked if each in spread or each.action == exhibit.action)
        heading += f" ({len(options)} of {len(ranked):,}, from best to worst)"
    widest = max(abs(each.cost or 0) for each in options) or 1
    rows = "".join(_row(each, each.action == exhibit.action, widest) for each in options)
    return f"<table><caption>{heading}</caption>{rows}</table>"


def _row(option: Option, taken: bool, widest: float) -> str:
    if option.cost is None:
        kind, share, words = "better", option.probability or 0, f"{option.probability or 0:.0%}"
    else:
        kind, share = "better" if option.cost < 0 else "", abs(option.cost) / widest
        words = "taken" if taken else f"{'gains ' if option.cost < 0 else ''}{_rounded(abs(option.cost))}"
    return (
        f'<tr class="{"taken" if taken else kind}"><th scope="row">{escape(option.action)}</th><td>{words}</td>'
        f'<td class="bar"><i style="width:{share:.0%}"></i></td></tr>'
    )


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
