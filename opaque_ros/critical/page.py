"""Lays out briefings as one HTML page that needs no script, server or other file.

This module decides what goes where. The markup is in `briefing.html`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from opaque_ros.critical.briefing import ActionOption, BriefedState, Briefing
from opaque_ros.errors import InputError
from opaque_ros.io.html import render_page

MAX_OPTIONS_SHOWN = 12


@dataclass(frozen=True)
class _OptionRow:
    """A row of a card's table. `bar` is the bar's length, from 0 to 1."""

    action: str
    css_class: str
    text: str
    bar: float


@dataclass(frozen=True)
class _Card:
    """A state as one policy meets it. `policy` is 0 or 1, and `rank` counts from 1."""

    policy: int
    rank: int
    state: BriefedState

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for the same state. The picture tells apart two games' states with equal keys."""
        return self.state.key, self.state.picture

    @property
    def criticality(self) -> str:
        return _format_number(self.state.criticality)

    @property
    def table_caption(self) -> str:
        options = self.state.options
        caption = "What each action would cost, by the policy's own values"
        if options[0].cost is None:
            caption = "How likely each action is"
        if len(options) > MAX_OPTIONS_SHOWN:
            caption += f" ({len(self.rows)} of {len(options):,}, from best to worst)"
        return caption

    @property
    def rows(self) -> list[_OptionRow]:
        options = _options_shown(self.state)
        largest_cost = max(abs(option.cost or 0) for option in options) or 1
        return [
            _option_row(option, option.action == self.state.action, largest_cost)
            for option in options
        ]


@dataclass(frozen=True)
class _Section:
    """Either one policy's `cards`, whose label ends the heading, or `pairs` for both policies."""

    heading: str
    policy: int | None = None
    cards: Sequence[_Card] = ()
    pairs: Sequence[tuple[_Card, _Card]] | None = None


def briefing_html(*briefings: Briefing) -> str:
    """Return a self-contained HTML page for one briefing, or for two side by side.

    Raises:
        InputError: For any other number of briefings.
    """
    if not 1 <= len(briefings) <= 2:
        raise InputError(f"a page shows one briefing or two, not {len(briefings)}")
    sections = {}
    for part, pair_up in (
        ("critical", _pair_by_state),
        ("random", _pair_by_state),
        ("rollout", _pair_by_step),
    ):
        cards = [
            _cards(policy, getattr(briefing, part)) for policy, briefing in enumerate(briefings)
        ]
        if len(briefings) == 1:
            sections[part] = [_Section(briefings[0].title, cards=cards[0])]
        else:
            sections[part] = pair_up(*cards)
    title = f"Critical states: {' and '.join(briefing.title for briefing in briefings)}"
    return render_page("critical/briefing.html", title=title, briefings=briefings, **sections)


def _cards(policy: int, states: Sequence[BriefedState]) -> list[_Card]:
    return [_Card(policy, rank, state) for rank, state in enumerate(states, 1)]


def _pair_by_state(first: Sequence[_Card], second: Sequence[_Card]) -> list[_Section]:
    """Put the states that both policies show first, and then each policy's other states."""
    in_second = {card.identity: card for card in second}
    pairs = [(card, in_second[card.identity]) for card in first if card.identity in in_second]
    shared = {card.identity for card, _ in pairs}
    sections = [_Section("States shown for both", pairs=pairs)]
    for policy, cards in enumerate((first, second)):
        if rest := [card for card in cards if card.identity not in shared]:
            sections.append(_Section("States shown only for", policy, rest))
    return sections


def _pair_by_step(first: Sequence[_Card], second: Sequence[_Card]) -> list[_Section]:
    """Put two runs side by side for as long as they pass through the same states."""
    pairs = []
    for left, right in zip(first, second, strict=False):
        if left.identity != right.identity:
            break
        pairs.append((left, right))
    sections = [_Section("While both runs meet the same states", pairs=pairs)] if pairs else []
    heading = "The rest of the run of" if pairs else "The run of"
    for policy, cards in enumerate((first, second)):
        if rest := cards[len(pairs) :]:
            sections.append(_Section(heading, policy, rest))
    return sections


def _options_shown(state: BriefedState) -> Sequence[ActionOption]:
    """Return all options or, of too many, the one taken and an even sample from best to worst."""
    if len(state.options) <= MAX_OPTIONS_SHOWN:
        return state.options
    ranked = sorted(
        state.options, key=lambda option: (option.cost or 0, -(option.probability or 0))
    )
    last = len(ranked) - 1
    sample = {ranked[row * last // (MAX_OPTIONS_SHOWN - 1)] for row in range(MAX_OPTIONS_SHOWN)}
    return [option for option in ranked if option in sample or option.action == state.action]


def _option_row(option: ActionOption, is_taken: bool, largest_cost: float) -> _OptionRow:
    if option.cost is None:
        probability = option.probability or 0
        css_class = "taken" if is_taken else "better"
        return _OptionRow(option.action, css_class, f"{probability:.0%}", probability)
    bar, amount = abs(option.cost) / largest_cost, _format_number(abs(option.cost))
    if is_taken:
        return _OptionRow(option.action, "taken", "taken", bar)
    if option.cost < 0:
        return _OptionRow(option.action, "better", f"gains {amount}", bar)
    return _OptionRow(option.action, "", amount, bar)


def _format_number(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
